"""What the votes themselves show to limit their result. A reader of any table has to know it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from studysite.stats.arrays import Ints, first_rows, joint_codes
from studysite.stats.clusters import clusters_needed
from studysite.stats.design.meetings import MAX_SPREAD
from studysite.stats.estimation.comparisons import Comparison, planned_among
from studysite.stats.tables.table import ASPECT, GROUP, WAVE
from studysite.stats.tables.votes import Votes
from studysite.stats.wording import counted, listed

LATE_CHANGE = "Who counts was changed by hand after the tests were shown."
TRAINED_PHOTOS = "Photos that a method was trained on were not left out."
MAX_MISPLACED = 0.05  # of a pair's meetings, those that belong in another dataset, shape or group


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
    for noun, part in _parts(votes):
        if uneven := _met_unevenly(votes, planned, part):
            names = listed(titles.get(name, name) for name in uneven[0])
            others = f", like {counted(len(uneven) - 1, 'other pair')}," if len(uneven) > 1 else ""
            yield (
                f"The design is unbalanced: {names}{others} met more often in some {noun}s"
                f" than in others. An overall gap may then be one between {noun}s, so go by each"
                f" {noun}'s own result."
            )
    if not all(pair.paired for pair in comparisons):
        yield (
            "Most people rated only one method on a photo, so those means are compared unpaired."
            " That holds only if chance decided who rated which method, and a finding takes at"
            f" least {clusters_needed(level, len(planned))} participants for each method."
        )
    if titles:
        return
    if returning := _in_several_waves(votes):
        yield (
            f"The same name in several waves is taken to be one person ({returning:,} of"
            f" {counted(votes.clusters.participants, 'participant')}). If the numbers start again"
            " in each wave, give each person a name of their own."
        )
    if twins := next((pair for pair in comparisons if _never_apart(votes, pair)), None):
        yield (
            f"{twins.a} and {twins.b} never appear apart. In a vote table, + joins two methods"
            " whose crops were the same; if this is one method, take the + out of its name."
        )


def _in_several_waves(votes: Votes) -> int:
    """How many participants have votes in more than one wave."""
    if WAVE not in votes.factors:
        return 0
    visits = first_rows(joint_codes(votes.participant, votes.factors[WAVE].codes))
    return int((np.bincount(votes.participant[visits]) > 1).sum())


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


def _parts(votes: Votes) -> Iterator[tuple[str, Ints]]:
    """What meetings should be balanced over: a noun, and each vote's number from 0 up."""
    yield "dataset", votes.dataset
    for column, noun in ((ASPECT, "shape"), (GROUP, "group")):
        if column in votes.factors:
            yield noun, joint_codes(votes.factors[column].codes)


def _met_unevenly(
    votes: Votes, comparisons: Sequence[Comparison], part: Ints
) -> list[tuple[str, str]]:
    """The pairs whose meetings are spread over the parts unlike the trials of their waves."""
    suspects = [pair for pair in comparisons if pair.paired and 0 < pair.trials < len(votes)]
    if not suspects or not np.ptp(part):
        return []
    has_waves = WAVE in votes.factors
    wave = joint_codes(votes.factors[WAVE].codes) if has_waves else np.zeros_like(part)
    wave_sizes = np.bincount(wave)
    uneven = []
    for pair in suspects:
        met = pair.measure.met(votes, votes.methods.index(pair.a), votes.methods.index(pair.b))
        rate = np.bincount(wave[met], minlength=len(wave_sizes)) / wave_sizes
        due = np.bincount(part, rate[wave])
        off_by = np.abs(np.bincount(part[met], minlength=len(due)) - due)
        misplaced = (off_by - MAX_SPREAD * np.count_nonzero(rate)).clip(min=0).sum() / 2
        if misplaced > MAX_MISPLACED * pair.trials:
            uneven.append((pair.a, pair.b))
    return uneven


def _never_apart(votes: Votes, pair: Comparison) -> bool:
    """Whether the two methods were only ever shown as one option."""
    first, second = (votes.option_of[votes.methods.index(name)] for name in (pair.a, pair.b))
    return pair.merged == 1 and bool((first == second).all())
