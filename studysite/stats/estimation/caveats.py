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
    """A sentence for each limit that these votes show.

    `titles` are known where the votes are a study's own, and not a table that was typed.
    """
    planned = planned_among(comparisons)
    if votes.images == 1:
        yield "There is only one photo, so this holds for this photo alone."
    yield from _too_few([pair for pair in planned if pair.p is not None], votes.images == 1, level)
    if uneven := _met_unevenly(votes, planned):
        names = listed(titles.get(name, name) for name in uneven[0])
        others = f", like {counted(len(uneven) - 1, 'other pair')}," if len(uneven) > 1 else ""
        yield (
            f"The design is unbalanced: {names}{others} met more often in some datasets"
            " than in others. An overall gap may then be one between datasets, so go by each"
            " dataset's own result."
        )
    if titles:
        return
    if twins := next((pair for pair in comparisons if _never_apart(votes, pair)), None):
        yield (
            f"{twins.a} and {twins.b} never appear apart. In a vote table, + joins two methods"
            " whose crops were the same; if this is one method, take the + out of its name."
        )


def _too_few(tested: Sequence[Comparison], has_one_photo: bool, level: float) -> Iterator[str]:
    """A sentence, if participants or photos are too few for any of these tests to be a finding."""
    if not tested:
        return
    needed = clusters_needed(level, len(tested))
    counts = {"participant": max(pair.participants for pair in tested)}
    if not has_one_photo:
        counts["photo"] = max(pair.images for pair in tested)
    if lacking := [counted(count, noun) for noun, count in counts.items() if count < needed]:
        yield (
            f"{listed(lacking)} are too few for any finding, however the votes fall: with"
            f" {counted(len(tested), 'comparison')}, it takes at least {needed}."
        )


def _met_unevenly(votes: Votes, comparisons: Sequence[Comparison]) -> list[tuple[str, str]]:
    """The pairs whose meetings are spread over the datasets unlike the trials as a whole."""
    dataset_shares = np.bincount(votes.dataset) / len(votes)
    was_shown = dict(zip(votes.methods, votes.option_of != NONE, strict=True))
    uneven = []
    for pair in comparisons:
        if 0 < pair.trials < len(votes):
            datasets = votes.dataset[was_shown[pair.a] & was_shown[pair.b]]
            meetings = np.bincount(datasets, minlength=len(dataset_shares))
            off_by = np.abs(meetings - dataset_shares * pair.trials)
            misplaced = (off_by - MAX_SPREAD).clip(min=0).sum() / 2
            if misplaced > MAX_MISPLACED * pair.trials:
                uneven.append((pair.a, pair.b))
    return uneven


def _never_apart(votes: Votes, pair: Comparison) -> bool:
    """Whether the two methods were only ever shown as one option."""
    first, second = (votes.option_of[votes.methods.index(name)] for name in (pair.a, pair.b))
    return pair.merged == 1 and bool((first == second).all())
