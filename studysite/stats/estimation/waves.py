"""Which tests of a study with several waves are primary, and the verdict that tells so.

Waves that no look separates are one stage. A comparison has its one primary test in the first
stage that had both its methods. Any later test of it was chosen after seeing that one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cropping.common.errors import InputError
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.result import Result, result_of
from studysite.stats.estimation.rules import HELD, Rules, WaveRules
from studysite.stats.estimation.split_limits import MAX_VALUES
from studysite.stats.estimation.splits import headlines, split_of
from studysite.stats.estimation.verdict import verdict
from studysite.stats.tables.table import GROUP, WAVE
from studysite.stats.tables.votes import Votes
from studysite.stats.wording import listed


@dataclass
class Stage:
    """Waves that were tested together, because no test was seen between them."""

    title: str  # like "Wave 1" or "Waves 2 and 3"
    waves: list[int]
    added: list[str]  # the methods that joined in it
    level: float
    held: bool
    result: Result  # of its own votes

    @property
    def planned(self) -> list[Comparison]:
        """The comparisons that have their primary test in it."""
        return [pair for pair in self.result.comparisons if pair.primary]


def stages_of(votes: Votes, rules: Rules) -> list[Stage]:
    """The stages of a study that was extended after a look. Any other study has none."""
    runs = _runs(rules.waves)
    if len(runs) < 2:
        return []
    if len(votes) and WAVE not in votes.factors:
        raise InputError("the study has several waves, but its votes have no column wave")
    stages: list[Stage] = []
    for waves in runs:
        own_rules = (
            rules if waves is runs[-1] else replace(rules, level=waves[-1].level, held=False)
        )
        numbers = [wave.number for wave in waves]
        added = [method for wave in waves for method in wave.added]
        earlier = [method for stage in stages for method in stage.added]
        own_votes = _of_waves(votes, numbers)
        result = _result_after(own_votes, own_rules, earlier, added)
        if not stages:
            _add_differing_groups(result, own_votes, own_rules)
        title = f"{'Waves' if len(waves) > 1 else 'Wave'} {listed(map(str, numbers))}"
        stages.append(Stage(title, numbers, added, own_rules.level, own_rules.held, result))
    return stages


def pooled_result(votes: Votes, rules: Rules, stages: Sequence[Stage]) -> Result:
    """The result of all waves, with a verdict that tells each stage's first.

    Only the last stage's new comparisons are primary in it, as all their trials are that stage's.
    """
    earlier = [method for stage in stages[:-1] for method in stage.added]
    result = _result_after(votes, rules, earlier, stages[-1].added)
    if len(votes):
        told = " ".join([*_by_stage(stages, rules), *_pooled(result, rules, earlier)])
        result.verdict = " ".join([told, *(text for text in result.caveats if text not in told)])
    return result


def stage_caveat(stages: Sequence[Stage]) -> str:
    """What any table of such a study must say of its tests."""
    first, *later = stages
    places = [f"of {first.title.lower()} alone"] + [
        f"of {stage.title.lower()} alone for what was added then" for stage in later if stage.added
    ]
    return (
        "The study was extended after its tests had been seen. Its primary tests are those"
        f" {listed(places)}; all others, pooled ones too, are exploratory."
    )


def _runs(waves: Sequence[WaveRules]) -> list[list[WaveRules]]:
    """The waves of each stage."""
    runs: list[list[WaveRules]] = []
    for wave in waves:
        if wave.follows_a_look or not runs:
            runs.append([])
        runs[-1].append(wave)
    return runs


def _of_waves(votes: Votes, numbers: Sequence[int]) -> Votes:
    if not len(votes):
        return votes
    factor, names = votes.factors[WAVE], list(map(str, numbers))
    codes = [code for code, value in enumerate(factor.values) if value in names]
    return votes.where(np.isin(factor.codes, codes))


def _result_after(
    votes: Votes, rules: Rules, earlier: Sequence[str], added: Sequence[str]
) -> Result:
    """A result that is primary only for the added methods, and not between earlier ones."""
    return result_of(
        votes,
        rules,
        is_overall=bool(added),
        may_be_primary=lambda a, b: a not in earlier or b not in earlier,
    )


def _add_differing_groups(result: Result, votes: Votes, rules: Rules) -> None:
    """Says again in the first stage's verdict what it said of groups that differ."""
    if GROUP in votes.factors and 1 < len(votes.factors[GROUP].values) <= MAX_VALUES:
        groups = split_of(votes, GROUP, result, rules, {})
        result.verdict = " ".join([result.verdict, *headlines([groups], rules)])


def _by_stage(stages: Sequence[Stage], rules: Rules) -> Iterator[str]:
    """The verdict of each stage that has primary comparisons."""
    first, *later = stages
    among = f", of {_named(first.added, rules)}" if any(stage.added for stage in later) else ""
    yield f"{first.title} (primary{among}): {first.result.verdict}"
    yield "The study was then extended, after those tests had been seen."
    for stage in later:
        if stage.added and not stage.held:
            added = _named(stage.added, rules)
            yield f"{stage.title} (primary for {added}, newly added): {stage.result.verdict}"


def _pooled(result: Result, rules: Rules, earlier: Sequence[str]) -> Iterator[str]:
    """What all waves together show of the comparisons that had been tested before."""
    if rules.held:
        yield f"No further verdict yet: {HELD}."
        return
    again = [pair for pair in result.comparisons if not pair.primary and rules.is_planned(pair.a)]
    among = f", of {_named(earlier, rules)}" if len(earlier) < len(result.methods) else ""
    if again:
        finding = verdict(again, rules.titles).removeprefix("Exploratory: ")
        yield f"All waves pooled (exploratory{among}): {finding}"
    elif not result.comparisons:
        yield f"All waves pooled (exploratory): {result.verdict}"


def _named(methods: Sequence[str], rules: Rules) -> str:
    return listed((rules.titles.get(name, name) for name in methods), 6, "more methods")
