"""The two simplest uses of a person's box (Zhang et al. 2022, supplement, section 4)."""

import numpy as np

from cropping.geometry.boxes import Floats, as_boxes, centres, iou, to_fractions, to_pixels
from cropping.geometry.candidates import candidates
from cropping.images.photos import Photo
from cropping.methods import people
from cropping.methods.base import OneBox
from cropping.methods.registry import Loader, register
from cropping.weights.cards import Card


class PersonBox(OneBox):
    uses_network = uses_people = True
    card = Card(
        title="Person box",
        architecture="Baseline A of Zhang et al. 2022: the main person's box, or the whole photo"
        f" where there is nobody. {people.CARD_TEXT}",
    )

    def __init__(self, device: str | None = None) -> None:
        self.device = device

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        person = people.main_person(photo, self.device)
        return to_pixels(as_boxes((0, 0, 1, 1)) if person is None else person, photo.size)

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), people.CARD_TEXT)


class PersonCentered(PersonBox):
    card = Card(
        title="Person centered",
        architecture="Baseline B of Zhang et al. 2022: the candidate whose overlap with the main"
        " person, less the distance between their centres, is highest. Where there is nobody,"
        f" the whole photo takes the person's place. {people.CARD_TEXT}",
        differences="The candidates are a grid of 194 boxes, which can keep the photo's edges.",
    )

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        person = to_fractions(super().propose(photo, aspect), photo.size)
        boxes = candidates(photo.size, aspect, "wide")
        fractions = to_fractions(boxes, photo.size)
        distance = np.hypot(*(centres(fractions) - centres(person)).T)
        return as_boxes(boxes[np.argmax(iou(fractions, person) - distance)])


@register("person-box")
def _person_box(loader: Loader) -> PersonBox:
    return PersonBox(loader.device)


@register("person-centered")
def _person_centered(loader: Loader) -> PersonCentered:
    return PersonCentered(loader.device)
