"""Signs of careless answering that several tasks look for."""

from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import mean

import scipy

from studysite.stats.tables.table import REPEAT, VOTE
from studysite.trials.base import AnsweredTrial

POSITION = {"position": "kept to one position"}
REPEATS = {"repeats": "answered repeats at chance"}
SAMENESS_P = 0.001
FEWEST_REPEATS = 3


def sameness_p(answers: Sequence[tuple[Hashable, int]]) -> float:
    """How likely someone who ignores position is to give one answer this often.

    Each answer comes with the number of answers that its trial allowed.
    """
    if not answers:
        return 1
    most = max(Counter(answer for answer, _ in answers).values())
    chance = mean(1 / allowed for _, allowed in answers)
    return float(scipy.special.bdtrc(most - 1, len(answers), chance) / chance)


def repeated(trials: Sequence[AnsweredTrial]) -> list[tuple[AnsweredTrial, AnsweredTrial]]:
    """Each trial that was shown again, with its repeat."""
    firsts = {_subject(trial): trial for trial in trials if trial.kind == VOTE}
    return [(firsts[_subject(trial)], trial) for trial in trials if trial.kind == REPEAT]


def _subject(trial: AnsweredTrial) -> Hashable:
    """What a trial showed, in whatever order."""
    return trial.stimulus, frozenset(map(tuple, trial.shown))
