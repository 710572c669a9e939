"""All the numbers of a vote table. The dashboard, the exports, the API and `analyse` call this."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from cropping.common.errors import InputError
from studysite.stats.clusters import LEVEL
from studysite.stats.estimation import diagnostics
from studysite.stats.estimation.caveats import caveats_of
from studysite.stats.estimation.comparisons import (
    Comparison,
    add_holm_correction,
    compare,
    planned_among,
)
from studysite.stats.estimation.shares import MethodResult, shares
from studysite.stats.estimation.strengths import add_strengths
from studysite.stats.estimation.verdict import verdict
from studysite.stats.measures import BEST, Measure, measure_of
from studysite.stats.tables.table import VoteTable
from studysite.stats.tables.votes import Votes

MAX_DATASETS = 1000
_HELD = "tests are held back until the planned sample is in"
_INTERIM = "Interim numbers: the study is still running, and its tests are held back."
_WITH_EXCLUDED = "Includes people who were excluded or did not finish."


@dataclass(frozen=True)
class Rules:
    """What was fixed before the votes came in."""

    primary: str = ""  # the method that is compared with each other one; empty for every pair
    level: float = LEVEL  # lower where early looks have spent some of it
    held: bool = False
    titles: dict[str, str] = field(default_factory=dict)  # also gives the methods' order
    caveats: list[str] = field(default_factory=list)  # what a reader must know of how it was run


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


@dataclass
class Analysis:
    """A table's results, overall and by dataset, with the rules that they were reached by."""

    overall: Result
    datasets: dict[str, Result]
    simulated: bool
    set_aside: dict[str, int]
    rules: Rules
    caveats: list[str]  # all that has to go with each of its tables and figures
    includes_excluded: bool = False
    with_excluded: "Analysis | None" = None

    @property
    def planned(self) -> list[Comparison]:
        """The overall comparisons that the study set out to make."""
        return planned_among(self.overall.comparisons)

    @property
    def study_caveats(self) -> list[str]:
        """The caveats that hold for every dataset too, and are not in the overall verdict."""
        return [caveat for caveat in self.caveats if caveat not in self.overall.caveats]

    def groups(self) -> list[tuple[str, Result]]:
        """Each dataset's result if there are several, and then the overall one."""
        datasets = list(self.datasets.items()) if len(self.datasets) > 1 else []
        return [*datasets, ("Overall", self.overall)]

    def title(self, method: str) -> str:
        """What readers see in place of a method's name."""
        return self.rules.titles.get(method, method)

    def as_json(self) -> dict[str, Any]:
        """All of it as plain values, but for the measures, which are code."""
        return asdict(self, dict_factory=_without_measure)


def _without_measure(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in items if not isinstance(value, Measure)}


def analyse(table: VoteTable, rules: Rules | None = None) -> Analysis:
    """Analyses a table's votes. If some are excluded, `with_excluded` is the analysis of all."""
    rules, votes = rules or Rules(), table.votes
    if len(votes.datasets) > MAX_DATASETS:
        raise InputError(f"the table has more than {MAX_DATASETS:,} datasets, which is the limit")
    if rules.primary and not rules.titles and len(votes) and rules.primary not in votes.methods:
        raise InputError(f"{rules.primary} is not among the methods: {', '.join(votes.methods)}")
    votes, caveats = measure_of(votes).usable_votes(votes)
    rules = replace(rules, caveats=[*rules.caveats, *caveats])
    of_everyone = _analysis_of(votes, table, rules)
    if not table.excluded.any():
        return of_everyone
    analysis = _analysis_of(votes.where(~table.excluded), table, rules)
    analysis.with_excluded = of_everyone
    of_everyone.includes_excluded = True
    of_everyone.caveats.insert(0, _WITH_EXCLUDED)
    of_everyone.set_aside = {
        reason: count for reason, count in table.set_aside.items() if reason != "excluded"
    }
    return analysis


def _analysis_of(votes: Votes, table: VoteTable, rules: Rules) -> Analysis:
    """The result of these votes of the table, overall and in each dataset."""
    datasets = {
        votes.datasets[index]: result_of(
            votes.where(votes.dataset == index), rules, is_overall=False
        )
        for index in sorted(np.unique(votes.dataset), key=lambda index: votes.datasets[index])
    }
    overall = result_of(votes, rules)
    if table.simulated:
        for result in (overall, *datasets.values()):
            result.verdict = f"Simulated votes. {result.verdict}"
    caveats = [*rules.caveats, *overall.caveats]
    if rules.held:
        caveats.insert(0, _INTERIM)
    return Analysis(overall, datasets, table.simulated, table.set_aside, rules, caveats)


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
