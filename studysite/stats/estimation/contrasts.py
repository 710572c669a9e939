"""For each comparison, the test that it differs between the values of a column."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from studysite.stats.estimation.comparisons import Comparison, holm
from studysite.stats.estimation.differences import Differences, ValueClusters, of_any
from studysite.stats.estimation.rules import HELD, Rules
from studysite.stats.tables.votes import Factor, Votes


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
    votes: Votes, factor: Factor, comparisons: Sequence[Comparison], rules: Rules, by_wins: bool
) -> list[Contrast]:
    """A contrast for each of these comparisons, with Holm's correction. All votes have a value.

    `by_wins` tests each method's part of the two's wins, in place of its mean lead.
    """
    if not len(votes):
        return [Contrast(pair.a, pair.b, why_no_test="no vote has a value") for pair in comparisons]
    clusters = ValueClusters(votes.clusters, factor.codes, len(factor.values))
    contrasts = [
        _contrast(votes, factor, clusters, pair, rules, by_wins)
        if pair.paired
        else Contrast(pair.a, pair.b, why_no_test="most people judged only one of two methods")
        for pair in comparisons
    ]
    tested = [contrast for contrast in contrasts if contrast.p is not None]
    for contrast, p in zip(tested, holm(np.array([each.p for each in tested])), strict=True):
        contrast.p_adjusted, contrast.significant = float(p), bool(p < rules.level)
    return contrasts


def _contrast(
    votes: Votes,
    factor: Factor,
    clusters: ValueClusters,
    pair: Comparison,
    rules: Rules,
    by_wins: bool,
) -> Contrast:
    """One comparison's mean lead under each value, and its test."""
    contrast = Contrast(pair.a, pair.b)
    a, b = votes.methods.index(pair.a), votes.methods.index(pair.b)
    met = pair.measure.met(votes, a, b)
    leads = np.asarray(pair.measure.lead(votes, a, b), dtype=float)
    trials, means = clusters.means(leads, met)
    for code in np.flatnonzero(trials):
        contrast.leads[factor.values[code]] = float(means[code])
        contrast.trials[factor.values[code]] = int(trials[code])
    if rules.held:
        contrast.why_no_test = HELD
    elif len(contrast.leads) < 2:
        contrast.why_no_test = "no two values have answers on both methods"
    elif by_wins:
        _add_test(contrast, clusters.differences(np.sign(leads), met & (leads != 0)), factor.values)
    else:
        _add_test(contrast, clusters.differences(leads, met), factor.values)
    return contrast


def _add_test(contrast: Contrast, differences: Differences, values: list[str]) -> None:
    """Fills in the p that any two values differ, and the two that differ most surely."""
    if not (p := differences.p):
        contrast.why_no_test = "it takes two values that each have two participants and two photos"
        return
    surest = sorted(min(p, key=p.__getitem__), key=lambda code: differences.means[code])
    contrast.lower, contrast.higher = (values[code] for code in surest)
    contrast.tested = [values[code] for code in sorted({code for two in p for code in two})]
    contrast.p = of_any(p)
