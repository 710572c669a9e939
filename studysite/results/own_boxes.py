"""Each method's own box on a study's photos. A merged option shows only one of its methods'."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import QuerySet

from studysite.crops.requesting import crops_of
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.options import TRIAL


class OwnBox(NamedTuple):
    image: str  # the photo's name in the study
    aspect: str  # empty for a free shape
    method: str
    photo: int
    corners: list[int] | None  # a finished image has none


def trial_stimuli(study: Study) -> QuerySet[Stimulus]:
    """Those of its latest wave, which has all the photos, shapes and methods of earlier ones."""
    return study.wave_stimuli.filter(role=TRIAL)


def own_boxes(study: Study, stimuli: QuerySet[Stimulus]) -> Iterator[OwnBox]:
    """The box of each method on each of these `trial_stimuli`."""
    for shape in study.shapes:
        of_shape = stimuli.filter(aspect=shape)
        stored = {
            (photo, method.pk): corners
            for method in study.methods  # one at a time, or SQLite reads every photo's crops
            for photo, corners in crops_of([method], shape)
            .filter(photo__in=of_shape.values("photo"))
            .values_list("photo", "corners")
        }
        for name, photo, options in sorted(of_shape.values_list("name", "photo", "options")):
            shown = {method: option["box"] for option in options for method in option["methods"]}
            for method in study.methods:
                if method.name in shown:
                    # A fit's crops are erased with a voter's votes. What was shown for it stays.
                    corners = stored.get((photo, method.pk), shown[method.name])
                    yield OwnBox(name, shape, method.name, photo, corners)
