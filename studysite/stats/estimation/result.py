"""The estimates, tests and checks of one set of votes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from studysite.stats.arrays import joint_codes
from studysite.stats.estimation import agreement, diagnostics, score_verdict
from studysite.stats.estimation.agreement import Agreement
from studysite.stats.estimation.caveats import caveats_of
from studysite.stats.estimation.comparisons import Comparison, add_holm_correction, compare
from studysite.stats.estimation.drawings import Yardsticks, overlaps
from studysite.stats.estimation.method_results import UNIT_RANGE, Limits, MethodResult
from studysite.stats.estimation.ranks import ranks
from studysite.stats.estimation.ratings import ScalePoint, labels_fit, ratings, scale_of
from studysite.stats.estimation.rules import HELD, Rules
from studysite.stats.estimation.shares import shares
from studysite.stats.estimation.strengths import add_strengths
from studysite.stats.estimation.verdict import verdict
from studysite.stats.measures import BEST, Best, Measure, measure_of
from studysite.stats.tables.table import ASPECT, GROUP, WAVE
from studysite.stats.tables.votes import CHOOSE, DRAW, RANK, RATE, Votes


@dataclass
class Result:
    """The numbers of one set of votes: all of a table, or a part of it."""

    votes: int = 0  # the two below together
    choices: int = 0  # the answers that people really gave: choices, rankings, ratings or crops
    ties: int = 0  # the trials that were skipped, because all their crops were one
    participants: int = 0
    images: int = 0
    shows_every_method: bool = True  # in every trial; if not, only pairs can be compared
    uses_worst: bool = False
    methods: dict[str, MethodResult] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    agreement: Agreement | None = None
    position: diagnostics.PositionBias | None = None
    merging: diagnostics.Merging | None = None
    size: diagnostics.SizeBias | None = None
    verdict: str = "Nothing can be estimated, because there are no votes that count."
    caveats: list[str] = field(default_factory=list)  # they end the verdict too
    task: str = CHOOSE
    trials: int = 0  # like `votes`, but one person's ratings of one stimulus are one
    no_preference: int = 0  # of `choices`, those that picked no option
    means_are_comparable: bool = True  # whether the methods' headlines may stand side by side
    limits: Limits = UNIT_RANGE  # of a method's headline
    scale: list[ScalePoint] = field(default_factory=list)  # of ratings, worst first
    scale_is_known: bool = False  # if not, `scale` has only the ratings that the table holds
    yardsticks: Yardsticks | None = None  # of drawn crops
    measure: Measure = BEST

    def strengths_fit_the_pairs(self) -> bool:
        """Whether no two methods' strengths are in the opposite order to their own meetings."""
        for pair in self.comparisons:
            of_a, of_b = self.methods[pair.a].strength, self.methods[pair.b].strength
            if of_a is not None and of_b is not None and (of_a - of_b) * (pair.lead or 0) < 0:
                return False
        return True

    def hold_back(self) -> None:
        """Removes the tests, and the intervals from which they could be guessed."""
        for pair in self.comparisons:
            pair.hold_back(HELD)
        for method in self.methods.values():
            method.hold_back(HELD)
        if self.yardsticks:
            self.yardsticks.hold_back()
        if self.size:
            self.size.p = None  # where one method's crop is always the largest, it is that one's


def result_of(
    votes: Votes,
    rules: Rules,
    is_overall: bool = True,
    may_be_primary: Callable[[str, str], bool] = lambda a, b: True,
) -> Result:
    """Estimates, tests and checks these votes. Only an overall result has primary comparisons.

    Those are the ones that the rules planned, but for any two methods that `may_be_primary` denies.
    """
    measure = measure_of(votes)
    result = Result(task=votes.task, measure=measure)
    if not len(votes):
        return result
    _add_counts(result, votes)
    _ADD_ESTIMATES[votes.task](result, votes, rules)
    order = dict.fromkeys([*rules.titles, *sorted(result.methods, key=str.casefold)])
    result.methods = {name: result.methods[name] for name in order if name in result.methods}
    primary_first = sorted(result.methods, key=lambda name: name != rules.primary)
    result.comparisons = compare(votes, measure, primary_first)
    for pair in result.comparisons:
        pair.primary = is_overall and rules.is_planned(pair.a) and may_be_primary(pair.a, pair.b)
    result.shows_every_method = all(
        method.shown in (0, len(votes)) for method in result.methods.values()
    )
    result.means_are_comparable = result.shows_every_method or _means_stand_alone(result, votes)
    if rules.held:
        result.hold_back()
    add_holm_correction(result.comparisons, rules.level)
    result.caveats = list(caveats_of(votes, result.comparisons, rules.titles, rules.level))
    result.verdict = " ".join([*_findings(result, rules, is_overall), *result.caveats])
    return result


def _add_counts(result: Result, votes: Votes) -> None:
    result.choices, result.ties = result.measure.answers(votes), int((~votes.is_choice).sum())
    result.votes, result.trials = result.choices + result.ties, len(votes)
    result.participants, result.images = votes.clusters.participants, votes.images
    result.uses_worst = result.measure.uses_worst
    result.limits = Limits(*result.measure.limits(votes))


def _add_choices(result: Result, votes: Votes, rules: Rules) -> None:
    assert isinstance(result.measure, Best)
    result.methods = shares(votes, result.measure)
    add_strengths(votes, result.methods)
    result.no_preference = int((votes.is_choice & ~votes.has_pick).sum())
    result.agreement = agreement.agreement_of_choices(votes)
    _add_checks_of_picks(result, votes)


def _add_rankings(result: Result, votes: Votes, rules: Rules) -> None:
    result.methods = ranks(votes, result.measure, result.limits)
    result.agreement = agreement.agreement_of_rankings(votes)
    _add_checks_of_picks(result, votes)


def _add_checks_of_picks(result: Result, votes: Votes) -> None:
    result.position, result.size = diagnostics.position_bias(votes), diagnostics.size_bias(votes)
    result.merging = diagnostics.merging(votes)


def _add_ratings(result: Result, votes: Votes, rules: Rules) -> None:
    result.scale = scale_of(votes, rules.scale)
    result.scale_is_known = labels_fit(votes, rules.scale)
    if result.scale:
        result.limits = Limits(result.scale[0].value, result.scale[-1].value)
    result.methods = ratings(votes, result.measure, result.limits, result.scale)
    result.agreement = agreement.agreement_of_ratings(votes)
    if len(result.methods) > 1:
        result.merging = diagnostics.merging(votes)


def _add_drawings(result: Result, votes: Votes, rules: Rules) -> None:
    result.methods, result.yardsticks = overlaps(votes, result.measure, rules.level)
    if len(result.methods) > 1:
        result.merging = diagnostics.merging(votes)


_ADD_ESTIMATES = {
    CHOOSE: _add_choices,
    RANK: _add_rankings,
    RATE: _add_ratings,
    DRAW: _add_drawings,
}


def _means_stand_alone(result: Result, votes: Votes) -> bool:
    """Whether means can be compared although some votes lack a method.

    They must not depend on the rivals, must each cover every dataset, shape, group and wave, and
    must not say anything else than the pairs do.
    """
    if result.measure.depends_on_rivals:
        return False
    if not all(_fits_the_means(pair, result.methods) for pair in result.comparisons):
        return False
    factors = [votes.factors[name].codes for name in (ASPECT, GROUP, WAVE) if name in votes.factors]
    part = joint_codes(votes.dataset, *factors)
    return all(
        np.bincount(part, result.measure.is_scored(votes, votes.methods.index(name))).all()
        for name, method in result.methods.items()
        if method.shown
    )


def _fits_the_means(pair: Comparison, methods: dict[str, MethodResult]) -> bool:
    """Whether two methods have met, and the gap between their means is in the pair's interval."""
    of_a, of_b = methods[pair.a].mean, methods[pair.b].mean
    if of_a is None or of_b is None:
        return True
    if pair.low is None or pair.high is None:
        return bool(pair.trials)
    return pair.low <= of_a - of_b <= pair.high


def _findings(result: Result, rules: Rules, is_overall: bool) -> Iterator[str]:
    """The sentences of the verdict."""
    if rules.held:
        yield f"No verdict yet: {HELD}, because looking early finds gaps that are not there."
        return
    if result.comparisons or result.measure.depends_on_rivals:
        yield verdict(result.comparisons, rules.titles)
    else:
        scale = result.scale if result.scale_is_known else []
        yield from score_verdict.on_lone_method(result.methods, result.measure, scale, rules.titles)
    if result.yardsticks:
        is_main_question = is_overall and not result.comparisons
        yield from score_verdict.on_floors(result.methods, rules.titles, is_main_question)
        if not result.comparisons:
            yield score_verdict.on_people(result.yardsticks)
