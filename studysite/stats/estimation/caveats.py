"""What the votes themselves show to limit their result. A reader of any table has to know it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from studysite.stats.clusters import clusters_needed
from studysite.stats.design.meetings import MAX_SPREAD
from studysite.stats.estimation.comparisons import Comparison, planned_among
from studysite.stats.tables.votes import NONE, Votes
from studysite.stats.wording import counted, listed

LATE_CHANGE = "Who counts was changed by hand after the tests were shown."
TRAINED_PHOTOS = "Photos that a method was trained on were not left out."
MAX_MISPLACED = 0.05  # of a pair's meetings, those that belong in another dataset


def caveats_of(
    votes: Votes, comparisons: Sequence[Comparison], titles: Mapping[str, str], level: float
) -> Iterator[str]:
    """`titles` are known where the votes are a study's own, and not a table that was typed."""
    planned = planned_among(comparisons)
    if votes.images == 1:
        yield "There is only one photo, so this holds for this photo alone."
    yield from _too_few([one for one in planned if one.p is not None], votes.images == 1, level)
    if uneven := _met_unevenly(votes, planned):
        pair = listed(titles.get(name, name) for name in uneven[0])
        others = f", like {counted(len(uneven) - 1, 'other pair')}," if len(uneven) > 1 else ""
        yield (
            f"The design is unbalanced: {pair}{others} met more often in some datasets"
            " than in others. An overall gap may then be one between datasets, so go by each"
            " dataset's own result."
        )
    twins = [one for one in comparisons if not titles and _never_apart(votes, one)]
    for one in twins[:1]:
        yield (
            f"{one.a} and {one.b} never appear apart. In a vote table, + joins two methods whose"
            " crops were the same; if this is one method, take the + out of its name."
        )


def _too_few(tested: Sequence[Comparison], has_one_photo: bool, level: float) -> Iterator[str]:
    if not tested:
        return
    needed = clusters_needed(level, len(tested))
    counts = {"participant": max(one.participants for one in tested)}
    if not has_one_photo:
        counts["photo"] = max(one.images for one in tested)
    if lacking := [counted(count, noun) for noun, count in counts.items() if count < needed]:
        yield (
            f"{listed(lacking)} are too few for any finding, however the votes fall: with"
            f" {counted(len(tested), 'comparison')}, it takes at least {needed}."
        )


def _met_unevenly(votes: Votes, comparisons: Sequence[Comparison]) -> list[tuple[str, str]]:
    """The pairs whose meetings are spread over the datasets unlike the trials as a whole."""
    parts = np.bincount(votes.dataset) / len(votes)
    was_shown = dict(zip(votes.methods, votes.option_of != NONE, strict=True))
    uneven = []
    for one in comparisons:
        if 0 < one.trials < len(votes):
            met = np.bincount(votes.dataset[was_shown[one.a] & was_shown[one.b]], None, len(parts))
            misplaced = (np.abs(met - parts * one.trials) - MAX_SPREAD).clip(min=0).sum() / 2
            if misplaced > MAX_MISPLACED * one.trials:
                uneven.append((one.a, one.b))
    return uneven


def _never_apart(votes: Votes, pair: Comparison) -> bool:
    first, second = (votes.option_of[votes.methods.index(name)] for name in (pair.a, pair.b))
    return pair.merged == 1 and bool((first == second).all())
