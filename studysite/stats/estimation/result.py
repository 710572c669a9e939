"""The estimates, tests and checks of one set of votes."""

from dataclasses import dataclass, field

from studysite.stats.estimation import diagnostics
from studysite.stats.estimation.caveats import caveats_of
from studysite.stats.estimation.comparisons import (
    Comparison,
    add_holm_correction,
    compare,
)
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.shares import MethodResult, shares
from studysite.stats.estimation.strengths import add_strengths
from studysite.stats.estimation.verdict import verdict
from studysite.stats.measures import BEST, Measure, measure_of
from studysite.stats.tables.votes import Votes

_HELD = "tests are held back until the planned sample is in"


@dataclass
class Result:
    """The numbers of one set of votes: all of a table, or one dataset of it."""

    votes: int = 0  # the two below together
    choices: int = 0  # the answers that people really gave
    ties: int = 0  # the trials that were skipped, because all their crops were one
    participants: int = 0
    images: int = 0
    shows_every_method: bool = True  # in every trial; if not, only pairs can be compared
    uses_worst: bool = False
    methods: dict[str, MethodResult] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    agreement: diagnostics.Agreement | None = None
    position: diagnostics.PositionBias | None = None
    merging: diagnostics.Merging | None = None
    size: diagnostics.SizeBias | None = None
    verdict: str = "Nothing can be estimated, because there are no votes that count."
    caveats: list[str] = field(default_factory=list)  # they end the verdict too
    measure: Measure = BEST

    def strengths_fit_the_pairs(self) -> bool:
        """Whether no two methods' strengths are in the opposite order to their wins."""
        for pair in self.comparisons:
            of_a, of_b = self.methods[pair.a].strength, self.methods[pair.b].strength
            if of_a is None or of_b is None:
                continue
            if (of_a - of_b) * (pair.a_wins - pair.b_wins) < 0:
                return False
        return True


def result_of(votes: Votes, rules: Rules, is_overall: bool = True) -> Result:
    """Estimates, tests and checks these votes. Only an overall result has primary comparisons."""
    if not len(votes):
        return Result()
    measure = measure_of(votes)
    by_name = shares(votes, measure)
    order = dict.fromkeys([*rules.titles, *sorted(by_name, key=str.casefold)])
    methods = {name: by_name[name] for name in order if name in by_name}
    add_strengths(votes, methods)
    primary_first = sorted(methods, key=lambda name: name != rules.primary)
    comparisons = compare(votes, measure, primary_first)
    for pair in comparisons:
        pair.primary = is_overall and rules.primary in ("", pair.a)
    if rules.held:
        for pair in comparisons:
            pair.hold_back(_HELD)
        for method in methods.values():
            method.hold_back()
    add_holm_correction(comparisons, rules.level)
    choices = int(votes.is_choice.sum())
    caveats = list(caveats_of(votes, comparisons, rules.titles, rules.level))
    finding = (
        f"No verdict yet: {_HELD}, because looking early finds gaps that are not there."
        if rules.held
        else verdict(comparisons, rules.titles)
    )
    return Result(
        votes=len(votes),
        choices=choices,
        ties=len(votes) - choices,
        participants=votes.clusters.participants,
        images=votes.images,
        shows_every_method=all(method.shown == len(votes) for method in methods.values()),
        uses_worst=measure.uses_worst,
        measure=measure,
        methods=methods,
        comparisons=comparisons,
        agreement=diagnostics.agreement(votes),
        position=diagnostics.position_bias(votes),
        merging=diagnostics.merging(votes),
        size=diagnostics.size_bias(votes),
        verdict=" ".join([finding, *caveats]),
        caveats=caveats,
    )
