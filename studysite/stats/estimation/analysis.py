"""All the numbers of a vote table. The dashboard, the exports, the API and `analyse` call this."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from cropping.common.errors import InputError
from studysite.stats.clusters import LEVEL
from studysite.stats.estimation import diagnostics
from studysite.stats.estimation.caveats import caveats_of
from studysite.stats.estimation.comparisons import Comparison, compare, correct, planned_among
from studysite.stats.estimation.shares import MethodResult, shares
from studysite.stats.estimation.strengths import add_strengths
from studysite.stats.estimation.verdict import verdict
from studysite.stats.measures import Measure, measure_for, measure_of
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

    @property
    def measure(self) -> Measure:
        return measure_for(self.uses_worst)

    def strengths_fit_the_pairs(self) -> bool:
        """Whether no two methods' strengths are in the opposite order to their wins."""
        for one in self.comparisons:
            first, second = self.methods[one.a].strength, self.methods[one.b].strength
            if (
                first is not None
                and second is not None
                and (first - second) * (one.a_wins - one.b_wins) < 0
            ):
                return False
        return True


@dataclass
class Analysis:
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
        return planned_among(self.overall.comparisons)

    @property
    def study_caveats(self) -> list[str]:
        """Those that are not already in the overall verdict, and hold for every dataset too."""
        return [caveat for caveat in self.caveats if caveat not in self.overall.caveats]

    def groups(self) -> list[tuple[str, Result]]:
        """Each dataset's result if there are several, and then the overall one."""
        datasets = list(self.datasets.items()) if len(self.datasets) > 1 else []
        return [*datasets, ("Overall", self.overall)]

    def title(self, method: str) -> str:
        return self.rules.titles.get(method, method)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def analyse(table: VoteTable, rules: Rules | None = None) -> Analysis:
    rules, votes = rules or Rules(), table.votes
    if len(votes.datasets) > MAX_DATASETS:
        raise InputError(f"the table has more than {MAX_DATASETS:,} datasets, which is the limit")
    if rules.primary and not rules.titles and len(votes) and rules.primary not in votes.methods:
        raise InputError(f"{rules.primary} is not among the methods: {', '.join(votes.methods)}")
    votes, caveats = measure_of(votes).usable_votes(votes)
    rules = replace(rules, caveats=[*rules.caveats, *caveats])
    everyone = _analyse(votes, table, rules)
    if not table.excluded.any():
        return everyone
    analysis = _analyse(votes.where(~table.excluded), table, rules)
    analysis.with_excluded = everyone
    everyone.includes_excluded = True
    everyone.caveats.insert(0, _WITH_EXCLUDED)
    everyone.set_aside = {why: n for why, n in table.set_aside.items() if why != "excluded"}
    return analysis


def _analyse(votes: Votes, table: VoteTable, rules: Rules) -> Analysis:
    datasets = {
        votes.datasets[index]: result(votes.where(votes.dataset == index), rules, False)
        for index in sorted(np.unique(votes.dataset), key=lambda index: votes.datasets[index])
    }
    overall = result(votes, rules)
    for one in (overall, *datasets.values()) if table.simulated else ():
        one.verdict = f"Simulated votes. {one.verdict}"
    caveats = [*([_INTERIM] if rules.held else []), *rules.caveats, *overall.caveats]
    return Analysis(overall, datasets, table.simulated, table.set_aside, rules, caveats)


def result(votes: Votes, rules: Rules, is_overall: bool = True) -> Result:
    if not len(votes):
        return Result()
    measure = measure_of(votes)
    found = shares(votes, measure)
    order = dict.fromkeys([*rules.titles, *sorted(found, key=str.casefold)])
    methods = {name: found[name] for name in order if name in found}
    add_strengths(votes, methods)
    comparisons = compare(votes, measure, sorted(methods, key=lambda name: name != rules.primary))
    for one in comparisons:
        one.primary = is_overall and rules.primary in ("", one.a)
        if rules.held:
            one.hold_back(_HELD)
    correct(comparisons, rules.level)
    for method in methods.values() if rules.held else ():
        method.strength_low = method.strength_high = method.picks.low = method.picks.high = None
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
        shows_every_method=all(one.shown == len(votes) for one in methods.values()),
        uses_worst=measure.uses_worst,
        methods=methods,
        comparisons=comparisons,
        agreement=diagnostics.agreement(votes),
        position=diagnostics.position_bias(votes),
        merging=diagnostics.merging(votes),
        size=diagnostics.size_bias(votes),
        verdict=" ".join([finding, *caveats]),
        caveats=caveats,
    )
