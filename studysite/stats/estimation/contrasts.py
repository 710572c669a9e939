"""For each comparison, the test that it differs between the values of a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from studysite.stats.estimation.comparisons import Comparison, holm
from studysite.stats.estimation.differences import ValueClusters, of_any
from studysite.stats.estimation.rules import HELD, Rules
from studysite.stats.measures import measure_of
from studysite.stats.tables.votes import NONE, Factor, Votes

_TOO_FEW = "it takes two values that each have two participants and two photos"


@dataclass
class Contrast:
    """Whether method `a` leads method `b` by more under some values than under others."""

    a: str
    b: str
    leads: dict[str, float] = field(default_factory=dict)  # by value, in the unit that is tested
    trials: dict[str, int] = field(default_factory=dict)  # by value, those that showed both
    tested: list[str] = field(default_factory=list)  # the values that had enough votes
    higher: str | None = None  # of the two values that differ most surely, where a leads by more
    lower: str | None = None
    p: float | None = None  # corrected for the number of pairs of values
    p_adjusted: float | None = None  # and for all the comparisons of the split
    significant: bool | None = None
    why_no_test: str | None = None


def contrasts_of(
    votes: Votes, factor: Factor, comparisons: Sequence[Comparison], rules: Rules
) -> list[Contrast]:
    """A contrast for each of these comparisons, with Holm's correction. All votes have a value."""
    contrasts = [Contrast(pair.a, pair.b) for pair in comparisons]
    if not len(votes):
        return [replace(contrast, why_no_test="no vote has a value") for contrast in contrasts]
    measure = measure_of(votes)
    clusters = ValueClusters(votes.clusters, factor.codes, len(factor.values))
    was_shown = votes.option_of != NONE
    for contrast in contrasts:
        a, b = votes.methods.index(contrast.a), votes.methods.index(contrast.b)
        leads = np.asarray(measure.lead(votes, a, b), dtype=float)
        differences = clusters.differences(leads, was_shown[a] & was_shown[b])
        for code in np.flatnonzero(differences.votes):
            contrast.leads[factor.values[code]] = float(differences.means[code])
            contrast.trials[factor.values[code]] = int(differences.votes[code])
        if rules.held:
            contrast.why_no_test = HELD
        else:
            _add_test(contrast, differences.p, factor.values)
    tested = [contrast for contrast in contrasts if contrast.p is not None]
    for contrast, p in zip(tested, holm(np.array([each.p for each in tested])), strict=True):
        contrast.p_adjusted, contrast.significant = float(p), bool(p < rules.level)
    return contrasts


def _add_test(contrast: Contrast, p: Mapping[tuple[int, int], float], values: list[str]) -> None:
    """Fills in the p that any two values differ, and the two that differ most surely."""
    if len(contrast.leads) < 2:
        contrast.why_no_test = "the two were not shown together under two values"
    elif not p:
        contrast.why_no_test = _TOO_FEW
    else:
        surest = min(p, key=p.__getitem__)
        contrast.tested = [values[code] for code in sorted({code for two in p for code in two})]
        contrast.lower, contrast.higher = sorted(
            (values[code] for code in surest), key=contrast.leads.__getitem__
        )
        contrast.p = of_any(p)
