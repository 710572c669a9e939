"""photos.csv: a row for each photo of a study's trials."""

from studysite.results.reports.spreadsheets import csv_text
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL


def photos_csv(study: Study) -> str:
    stimuli = study.opened_stimuli.filter(role=TRIAL)
    photos = sorted(set(stimuli.values_list("name", "photo__width", "photo__height")))
    header = ("study", "image", "width", "height")
    return csv_text([header, *((study.slug, *photo) for photo in photos)])
