"""All the numbers of a vote table. The dashboard, the exports, the API and `analyse` call this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from cropping.common.errors import InputError
from studysite.stats.estimation.comparisons import (
    Comparison,
    planned_among,
)
from studysite.stats.estimation.main_person import Audit, audit_of
from studysite.stats.estimation.metrics import Metrics, metrics_of
from studysite.stats.estimation.result import Result, result_of
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.split_limits import MAX_DATASETS_SPLIT, columns_to_split
from studysite.stats.estimation.splits import Split, headlines, on_weights, split_of
from studysite.stats.estimation.waves import Stage, pooled_result, stage_caveat, stages_of
from studysite.stats.measures import Measure, measure_of
from studysite.stats.tables.table import GROUP, WAVE, VoteTable
from studysite.stats.tables.votes import Votes

MAX_DATASETS = 1000
_INTERIM = "Interim numbers: the study is still running, and its tests are held back."
_INTERIM_WAVE = (
    "Interim numbers: a further wave is running, and all tests that use it are held back."
)
_WITH_EXCLUDED = "Includes people who were excluded or did not finish."


@dataclass
class Analysis:
    """A table's results, overall and in parts, with the rules that they were reached by."""

    overall: Result
    datasets: dict[str, Result]
    simulated: bool
    set_aside: dict[str, int]
    rules: Rules
    caveats: list[str]  # all that has to go with each of its tables and figures
    includes_excluded: bool = False
    with_excluded: "Analysis | None" = None
    splits: dict[str, Split] = field(default_factory=dict)  # by column
    unsplit: dict[str, str] = field(default_factory=dict)  # by column, a sentence on why
    stages: list[Stage] = field(default_factory=list)  # only if it was extended after a look
    asked: str = ""  # the column that it was told to split by
    in_datasets: dict[str, Split] = field(default_factory=dict)  # each one's split by that column
    metrics: Metrics | None = None  # only if the photos have reference crops
    main_person: Audit | None = None  # only if any photo is known to show people

    @property
    def planned(self) -> list[Comparison]:
        """The comparisons that the study set out to make, each with its primary test.

        With stages, each is its own stage's, and so may rest on fewer votes than the overall one.
        """
        if by_stage := [pair for stage in self.stages for pair in stage.planned]:
            return by_stage
        return planned_among(self.overall.comparisons)

    @property
    def study_caveats(self) -> list[str]:
        """The caveats that hold for every dataset too, and are not in the overall verdict."""
        return [caveat for caveat in self.caveats if caveat not in self.overall.caveats]

    def groups(self) -> list[tuple[str, Result]]:
        """Each dataset's result if there are several, and then the overall one."""
        datasets = list(self.datasets.items()) if len(self.datasets) > 1 else []
        return [*datasets, ("Overall", self.overall)]

    def results(self) -> Iterator[Result]:
        """Each of its results, once."""
        splits = [*self.splits.values(), *self.in_datasets.values()]
        in_splits = [result for split in splits for result in split.results.values()]
        in_stages = [stage.result for stage in self.stages]
        results = [self.overall, *self.datasets.values(), *in_splits, *in_stages]
        yield from {id(result): result for result in results}.values()

    def title(self, method: str) -> str:
        """What readers see in place of a method's name."""
        return self.rules.titles.get(method, method)

    def as_json(self) -> dict[str, Any]:
        """All of it as plain values, but for the measures, which are code."""
        data = asdict(replace(self, with_excluded=None), dict_factory=_without_measure)
        data["with_excluded"] = self.with_excluded and self.with_excluded.as_json()
        asked = [(data["datasets"][name], split) for name, split in data.pop("in_datasets").items()]
        if column := data.pop("asked"):
            asked.append((data["overall"], data["splits"][column]))
        for result, split in asked:
            result.update(by=split["results"], contrasts=split["contrasts"])
        return data


def _without_measure(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in items if not isinstance(value, Measure)}


def analyse(table: VoteTable, rules: Rules | None = None, by: str = "") -> Analysis:
    """Analyses a table's votes. If some are excluded, `with_excluded` is the analysis of all.

    It is split by those of its columns that limits allow, and by the column `by` in any case.
    """
    rules, votes = rules or Rules(), table.votes
    if len(votes.datasets) > MAX_DATASETS:
        raise InputError(f"the table has more than {MAX_DATASETS:,} datasets, which is the limit")
    if rules.primary and not rules.titles and len(votes) and rules.primary not in votes.methods:
        raise InputError(f"{rules.primary} is not among the methods: {', '.join(votes.methods)}")
    votes, caveats = measure_of(votes).usable_votes(votes)
    rules = replace(rules, caveats=[*rules.caveats, *caveats])
    of_everyone = _analysis_of(votes, table, rules, by)
    of_everyone.main_person = audit_of(table.photos, rules)
    if not table.excluded.any():
        return of_everyone
    analysis = _analysis_of(votes.where(~table.excluded), table, rules, by)
    analysis.with_excluded, analysis.main_person = of_everyone, of_everyone.main_person
    of_everyone.includes_excluded = True
    of_everyone.caveats.insert(0, _WITH_EXCLUDED)
    of_everyone.set_aside = {
        reason: count for reason, count in table.set_aside.items() if reason != "excluded"
    }
    return analysis


def _analysis_of(votes: Votes, table: VoteTable, rules: Rules, by: str) -> Analysis:
    """The result of these votes of the table, overall and in each dataset, split and stage."""
    stages = stages_of(votes, rules)
    overall = (
        pooled_result(votes, rules, stages)
        if stages
        else result_of(votes, rules, is_overall=not rules.exploratory)
    )
    columns, unsplit = columns_to_split(votes, len(overall.comparisons), rules, by)
    splits = {
        column: split_of(votes, column, overall, rules, _known(column, stages))
        for column in columns
    }
    remarks = list(_on_splits(splits, rules))
    overall.caveats = [*overall.caveats, *remarks]
    overall.verdict = " ".join([overall.verdict, *remarks])
    caveats = [*rules.caveats, *overall.caveats]
    if stages:
        caveats.insert(0, stage_caveat(stages))
    if rules.held:
        caveats.insert(0, _INTERIM_WAVE if stages else _INTERIM)
    analysis = Analysis(overall, {}, table.simulated, table.set_aside, rules, caveats, asked=by)
    analysis.splits, analysis.unsplit, analysis.stages = splits, unsplit, stages
    _add_datasets(analysis, votes)
    analysis.metrics = metrics_of(votes, table.photo_tables, overall, rules)
    if table.simulated:
        parts: list[Result | Split] = [*analysis.results(), *splits.values()]
        for part in parts:
            part.verdict = f"Simulated votes. {part.verdict}"
    return analysis


def _on_splits(splits: Mapping[str, Split], rules: Rules) -> Iterator[str]:
    """What a reader of the overall result must know of its parts.

    Splits of photos have no say, or tags that came later could change a study's verdict.
    """
    yield from headlines([split for split in splits.values() if not split.photo_column], rules)
    if GROUP in splits and len(splits[GROUP].results) > 1:
        yield on_weights(splits[GROUP])


def _add_datasets(analysis: Analysis, votes: Votes) -> None:
    """Fills in each dataset's result and, unless they are many, its split by the column asked."""
    indexes = sorted(np.unique(votes.dataset), key=lambda index: votes.datasets[index])
    rules, column = analysis.rules, analysis.asked
    for index in indexes:
        name, own_votes = votes.datasets[index], votes.where(votes.dataset == index)
        analysis.datasets[name] = result = result_of(own_votes, rules, is_overall=False)
        if column and len(indexes) <= MAX_DATASETS_SPLIT:
            analysis.in_datasets[name] = split_of(own_votes, column, result, rules, {})


def _known(column: str, stages: Sequence[Stage]) -> dict[str, Result]:
    """By value, the results that a split takes over: a wave that is a stage has only one."""
    if column != WAVE:
        return {}
    return {str(stage.waves[0]): stage.result for stage in stages if len(stage.waves) == 1}
