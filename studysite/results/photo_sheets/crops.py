"""crops.csv: a row for each method's own box, on each photo of a study's trials at each shape."""

from collections.abc import Sequence

from cropping.tables.reading import CORNERS
from studysite.results.models import PhotoScores
from studysite.results.own_boxes import OwnBox, own_boxes, trial_stimuli
from studysite.results.reports.spreadsheets import csv_text
from studysite.results.scoring import stored_scores
from studysite.stats.estimation.metrics.measuring import SCORE_COLUMNS
from studysite.stats.tables.table import FREE
from studysite.studies.models import Study

_HEADER = ("study", "image", "aspect", "method", *CORNERS, *SCORE_COLUMNS)
_NO_BOX = ("",) * len(CORNERS)
_VERSION_LENGTH = 12  # of the scorers' hash, which every row repeats


def crops_csv(study: Study) -> str:
    scores = stored_scores(study)
    rows = [
        (
            *(study.slug, box.image, box.aspect or FREE, box.method),
            *(box.corners or _NO_BOX),
            *_score_cells(box, scores.get(box.photo)),
        )
        for box in own_boxes(study, trial_stimuli(study))
    ]
    return csv_text([_HEADER, *rows])


def _score_cells(box: OwnBox, of_photo: PhotoScores | None) -> Sequence[object]:
    if of_photo and box.corners and (scores := of_photo.of_box(box.corners)):
        return *scores, of_photo.is_trained_on, of_photo.scorers[:_VERSION_LENGTH]
    return [None] * len(SCORE_COLUMNS)
