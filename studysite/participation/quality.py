"""Signs that a completed visit was careless. The study's rules say which of them exclude."""

import itertools
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from statistics import median

from scipy import special

from studysite.participation.models import Vote
from studysite.stats.tables.table import CHECK, PRACTICE, REPEAT, TIE, VOTE
from studysite.studies.models import Study
from studysite.studies.rendering import INTACT

POSITION_P = 0.001
MIN_REPEATS = 3


def flags_of(study: Study, votes: Sequence[Vote], duration: timedelta) -> list[str]:
    """`duration` is the time from consent to the last vote, by the server's clock."""
    answered = [vote for vote in votes if vote.kind not in (TIE, PRACTICE)]
    failed = sum(vote.kind == CHECK and vote.chosen != INTACT for vote in answered)
    raised = {
        "checks": failed > study.allowed_failed_checks,
        "speed": _typical_milliseconds(answered, duration) < study.too_fast_ms,
        "position": _position_p(answered) < POSITION_P,
        "repeats": _repeats_at_chance(answered),
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def _chance(vote: Vote) -> float:
    return 1 / (vote.shown.count("|") + 1)


def _typical_milliseconds(votes: Sequence[Vote], duration: timedelta) -> float:
    """The median by the browser's clock, as far as the visit's whole duration bears it out.

    Votes that waited offline arrive in a burst, so the gaps between them stand in only where
    there is no JavaScript.
    """
    if not votes:
        return float("inf")
    available = duration.total_seconds() * 1000
    times = [vote.milliseconds for vote in votes if vote.milliseconds is not None]
    gaps = [(b.time - a.time).total_seconds() * 1000 for a, b in itertools.pairwise(votes)]
    credible = min(1, available / max(sum(times), 1))
    return min(median(times or gaps or [available]) * credible, available / len(votes))


def _position_p(votes: Sequence[Vote]) -> float:
    """How likely someone who ignores position is to favour one position this much."""
    if not votes:
        return 1
    counts, chance = Counter(vote.position for vote in votes), sum(map(_chance, votes)) / len(votes)
    return float(special.bdtrc(max(counts.values()) - 1, len(votes), chance) / chance)


def _repeats_at_chance(votes: Sequence[Vote]) -> bool:
    first = {vote.stimulus_id: vote.chosen for vote in votes if vote.kind == VOTE}
    repeats = [vote for vote in votes if vote.kind == REPEAT]
    same = sum(vote.chosen == first[vote.stimulus_id] for vote in repeats)
    return len(repeats) >= MIN_REPEATS and same <= sum(map(_chance, repeats))
