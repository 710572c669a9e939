from studysite.studies.models.options import Layout, Stimulus
from studysite.studies.models.preparations import Preparation
from studysite.studies.models.study import Arm, Event, Source, Study

__all__ = ["Arm", "Event", "Layout", "Preparation", "Source", "Stimulus", "Study"]
