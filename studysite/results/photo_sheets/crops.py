"""crops.csv: a row for each method's own box, on each photo of a study's trials at each shape."""

from cropping.tables.reading import CORNERS
from studysite.results.own_boxes import own_boxes, trial_stimuli
from studysite.results.reports.spreadsheets import csv_text
from studysite.stats.tables.table import FREE
from studysite.studies.models import Study


def crops_csv(study: Study) -> str:
    rows = [
        (study.slug, box.image, box.aspect or FREE, box.method, *(box.corners or [""] * 4))
        for box in own_boxes(study, trial_stimuli(study))
    ]
    return csv_text([("study", "image", "aspect", "method", *CORNERS), *rows])
