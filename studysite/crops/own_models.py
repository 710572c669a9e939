"""Makes a method of an ONNX model, once it has been tried on a few photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

import cropping
from cropping.geometry.boxes import Box
from cropping.methods.onnx_model import architecture, packed
from cropping.onnx_models.conventions import ModelConvention
from cropping.onnx_models.rehearsal import Rehearsal, rehearse
from studysite.core import aside, files
from studysite.crops import own_methods
from studysite.crops.matching import Matches
from studysite.crops.models import COMPUTED, Method, MethodVersion
from studysite.crops.sorting import UNTOLD
from studysite.imagesets.models import ImageSet, Member
from studysite.imagesets.renditions import StoredPhoto

_PHOTOS = 6
_NICENESS = 10  # in the web server, where votes come first


@dataclass
class ModelImport:
    """A model that was tried, and what storing it under a name would do."""

    name: str
    rehearsal: Rehearsal
    photos: dict[Member | Path, cropping.Photo]  # of the sets, or else the demo's
    earlier: MethodVersion | None

    def boxes(self) -> list[tuple[Member | Path, Box]]:
        """The photos that got a box, each with it."""
        tried = zip(self.photos, self.rehearsal.boxes, strict=True)
        return [(source, box) for source, box in tried if isinstance(box, Box)]

    def faults(self) -> list[str]:
        """Why the other photos got none."""
        tried = zip(self.photos, self.rehearsal.boxes, strict=True)
        return [f"{source.name}: {box}" for source, box in tried if not isinstance(box, Box)]

    def matches(self) -> Matches:
        """The boxes of the sets' photos, as the preview of imported boxes takes them."""
        matches = Matches([], architecture(self.rehearsal), faults=self.faults())
        matches.by_shape[UNTOLD] = {
            source: box for source, box in self.boxes() if isinstance(source, Member)
        }
        return matches

    def effects(self) -> str:
        """Says what would be added, and what it would replace."""
        if not self.earlier:
            return f"{self.name} becomes a method that can crop any set."
        replaced = "weights" if self.earlier.kind == COMPUTED else f"imported {self.earlier.kind}"
        return (
            f"The model takes the place of the {replaced} of {self.name}. Opened studies keep"
            " theirs, and the method's page can go back to that version."
        )

    def save(self, title: str = "", description: str = "") -> MethodVersion:
        """Stores the model with its convention, as the version for new studies."""
        title = " ".join(title.split()) or (self.earlier.card.title if self.earlier else self.name)
        with files.scratch_folder() as folder:
            path = folder / "model.safetensors"
            path.write_bytes(packed(self.rehearsal, title, description.strip() or "Not stated."))
            return own_methods.store_weights(self.name, path, title)


def try_model(
    name: str, path: Path, stated: ModelConvention, image_sets: Sequence[ImageSet]
) -> ModelImport:
    """Runs an ONNX file on a few photos of the sets, or of the demo if they have none."""
    name = own_methods.check_name(name)
    photos: dict[Member | Path, cropping.Photo] = {
        member: StoredPhoto(member.photo) for member in _some_members(image_sets)
    }
    if not photos:
        bundled = sorted((settings.ASSETS / "fixtures" / "demo").glob("*/*.jpg"))
        photos = {
            file: cropping.Photo(file) for file in bundled[:: len(bundled) // _PHOTOS][:_PHOTOS]
        }
    niceness = _NICENESS if aside.serves_votes.is_set() else 0
    rehearsal = rehearse(path, stated, list(photos.values()), niceness)
    method = Method.objects.filter(name=name, current__erased=False).first()
    return ModelImport(name, rehearsal, photos, method.current if method else None)


def _some_members(image_sets: Sequence[ImageSet]) -> list[Member]:
    """A few photos, spread evenly over the sets."""
    members = Member.objects.filter(image_set__in=image_sets).order_by("pk")
    keys = list(members.values_list("pk", flat=True))
    spread = keys[:: max(1, len(keys) // _PHOTOS)][:_PHOTOS]
    return list(members.filter(pk__in=spread).select_related("photo"))
