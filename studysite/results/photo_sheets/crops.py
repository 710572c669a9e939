"""crops.csv"""

from studysite.studies.models import Study


def crops_csv(study: Study) -> str:
    return ""
