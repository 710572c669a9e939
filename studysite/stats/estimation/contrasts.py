"""For each comparison, the test that it differs between the values of a column."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from studysite.stats.arrays import Flags
from studysite.stats.estimation.comparisons import Comparison, holm
from studysite.stats.estimation.differences import (
    Differences,
    ValueClusters,
    as_wins,
    in_both,
    of_any,
)
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import HELD, Rules
from studysite.stats.tables.votes import Factor, Votes

_UNPAIRED = "most people judged only one of two methods"


@dataclass
class Contrast:
    """Whether method `a` leads method `b` by more under some values than under others."""

    a: str
    b: str
    # By value, what is tested: a's part of the wins less b's for choices, and else its mean lead.
    leads: dict[str, float] = field(default_factory=dict)
    trials: dict[str, int] = field(default_factory=dict)  # by value, those that showed both
    tested: list[str] = field(default_factory=list)  # the values that had enough votes
    higher: str | None = None  # of the two values that differ most surely, where a leads by more
    lower: str | None = None
    p: float | None = None  # corrected for the number of pairs of values
    p_adjusted: float | None = None  # and for all the comparisons of the split
    significant: bool | None = None
    why_no_test: str | None = None


def contrasts_of(
    votes: Votes,
    factor: Factor,
    whole: Result,
    parts: Sequence[Result],
    rules: Rules,
    by_wins: bool,
) -> list[Contrast]:
    """A contrast for each comparison of the whole, with Holm's correction. All votes have a value.

    `parts` has each value's result. With `by_wins`, a gap must also differ in the pair's wins.
    """
    pairs = whole.comparisons
    if not len(votes):
        return [Contrast(pair.a, pair.b, why_no_test="no vote has a value") for pair in pairs]
    clusters = ValueClusters(votes.clusters, factor.codes, len(factor.values))
    unpaired = [{(own.a, own.b) for own in part.comparisons if not own.paired} for part in parts]
    contrasts = []
    for pair in pairs:
        is_paired = np.array([(pair.a, pair.b) not in names for names in unpaired])
        contrasts.append(
            _contrast(votes, factor, clusters, pair, is_paired, rules, by_wins)
            if pair.paired
            else Contrast(pair.a, pair.b, why_no_test=_UNPAIRED)
        )
    tested = [contrast for contrast in contrasts if contrast.p is not None]
    for contrast, p in zip(tested, holm(np.array([each.p for each in tested])), strict=True):
        contrast.p_adjusted, contrast.significant = float(p), bool(p < rules.level)
    return contrasts


def _contrast(
    votes: Votes,
    factor: Factor,
    clusters: ValueClusters,
    pair: Comparison,
    is_paired: Flags,
    rules: Rules,
    by_wins: bool,
) -> Contrast:
    """One comparison's lead under each value that `is_paired`, and its test."""
    contrast = Contrast(pair.a, pair.b)
    a, b = votes.methods.index(pair.a), votes.methods.index(pair.b)
    met = pair.measure.met(votes, a, b) & is_paired[factor.codes]
    leads = np.where(met, pair.measure.lead(votes, a, b), 0.0)
    scores, weights = as_wins(leads) if pair.measure.counts_picks else (leads, met.astype(float))
    totals, means = clusters.means(scores, weights)
    trials = np.bincount(factor.codes[met])
    contrast.trials = {factor.values[code]: int(trials[code]) for code in np.flatnonzero(trials)}
    contrast.leads = {factor.values[code]: float(means[code]) for code in np.flatnonzero(totals)}
    if rules.held:
        contrast.why_no_test = HELD
    elif len(contrast.trials) < 2:
        lacking = "no two values have answers on both methods"
        contrast.why_no_test = lacking if is_paired.all() else _UNPAIRED
    elif len(contrast.leads) < 2:
        contrast.why_no_test = "no two values have a win of either method"
    else:
        differences = clusters.differences(scores, weights)
        if by_wins:
            differences = in_both(differences, clusters.differences(*as_wins(np.sign(leads))))
        _add_test(contrast, differences, factor.values)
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
