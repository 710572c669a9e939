"""What the tables and figures of mean scores list: the methods, and what to read them beside."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, zip_longest
from typing import NamedTuple

from studysite.crops.colours import colours
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.method_results import Estimate
from studysite.stats.estimation.result import Result
from studysite.stats.measures import Picks


class Score(NamedTuple):
    """An entry's number in one result."""

    estimate: Estimate
    picks: Picks | None = None  # of a method


class Entry(NamedTuple):
    """A row of a table, or a series of a figure."""

    label: str
    colour: str
    scores: list[Score]  # one for each result
    marker: str = "o"
    is_method: bool = False


def entries_of(analysis: Analysis, results: Sequence[Result]) -> list[Entry]:
    """The methods of the last result, which has all the others' votes, and then any yardsticks."""
    palette = palette_of(analysis)
    entries = [
        Entry(
            analysis.title(name),
            palette[name],
            [_score(result, name) for result in results],
            is_method=True,
        )
        for name in results[-1].methods
    ]
    if results[-1].no_preference:
        rates = [each.no_preference / each.choices if each.choices else None for each in results]
        entries.append(Entry("No preference", "#d9d9d9", [Score(Estimate(rate)) for rate in rates]))
    return [*entries, *_yardsticks(results)]


def palette_of(analysis: Analysis) -> Mapping[str, str]:
    """Each method's colour, also counting the study's methods that have no votes."""
    return colours(list(dict.fromkeys([*analysis.rules.titles, *analysis.overall.methods])))


def _score(result: Result, name: str) -> Score:
    method = result.methods.get(name)
    if not method or not result.means_are_comparable:
        return Score(Estimate())
    return Score(method.headline, method.picks)


def _yardsticks(results: Sequence[Result]) -> Iterator[Entry]:
    """People's overlap with each other and each blind floor, where crops were drawn."""
    yardsticks = [result.yardsticks for result in results if result.yardsticks]
    if len(yardsticks) < len(results):
        return
    people = [Score(each.people) for each in yardsticks]
    yield Entry("People, with each other", "#222222", people, marker="D")
    # By their place, because a free shape has its own name for the largest box.
    floors = zip_longest(*(each.floors.values() for each in yardsticks), fillvalue=Estimate())
    for name, marker, overlaps in zip(yardsticks[-1].floors, cycle("sv^"), floors):
        yield Entry(f"Floor: {name}", "#ffffff", list(map(Score, overlaps)), marker)
