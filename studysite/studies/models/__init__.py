from studysite.studies.models.examples import Example
from studysite.studies.models.options import Stimulus
from studysite.studies.models.preparations import Preparation
from studysite.studies.models.registrations import DraftPlan, Registration
from studysite.studies.models.study import Arm, Event, Source, Study
from studysite.studies.models.waves import Extension, Wave

__all__ = [
    "Arm",
    "DraftPlan",
    "Event",
    "Example",
    "Extension",
    "Preparation",
    "Registration",
    "Source",
    "Stimulus",
    "Study",
    "Wave",
]
