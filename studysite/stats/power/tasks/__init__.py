"""Each task as the planner knows it: how people answer, how long that takes, and what a gap is."""

from studysite.stats.power.tasks.base import Cast, Option, SimulatedTask
from studysite.stats.power.tasks.choose import Choose
from studysite.stats.power.tasks.draw import Draw
from studysite.stats.power.tasks.rank import Rank
from studysite.stats.power.tasks.rate import Rate

__all__ = ["Cast", "Choose", "Draw", "Option", "Rank", "Rate", "SimulatedTask"]
