"""references.csv"""

from studysite.studies.models import Study


def references_csv(study: Study) -> str:
    return ""
