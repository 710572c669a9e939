from studysite.studies.models.options import Layout, Stimulus
from studysite.studies.models.study import Arm, Event, Source, Study
from studysite.studies.models.visits import (
    Arrival,
    Bar,
    Invitation,
    Look,
    Place,
    UncountedAnswer,
    Visit,
    Vote,
)

__all__ = [
    "Arm",
    "Arrival",
    "Bar",
    "Event",
    "Invitation",
    "Layout",
    "Look",
    "Place",
    "Source",
    "Stimulus",
    "Study",
    "UncountedAnswer",
    "Visit",
    "Vote",
]
