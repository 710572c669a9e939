from studysite.studies.models.options import Layout, Stimulus
from studysite.studies.models.study import Arm, Event, Source, Study

__all__ = ["Arm", "Event", "Layout", "Source", "Stimulus", "Study"]
