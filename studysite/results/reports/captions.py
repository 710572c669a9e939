"""What a table or figure says of itself, so that it is true when it is cut out."""

from collections import defaultdict
from collections.abc import Sequence

from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.result import Result
from studysite.stats.wording import choices_and_ties, counted, listed

_MOST_CAVEATS = 3


def sample(result: Result) -> str:
    """Says how many participants, photos, choices and ties a result rests on."""
    text = (
        f"{counted(result.participants, 'participant')} on {counted(result.images, 'photo')}:"
        f" {choices_and_ties(result.choices, result.ties)}."
    )
    return (
        f"{text} A tie was skipped, because all its crops were the same." if result.ties else text
    )


def picks(analysis: Analysis) -> str:
    """Says what the numbers by method are."""
    return analysis.overall.measure.caption


def has_shared_picks(analysis: Analysis) -> bool:
    """Whether any method was ever picked as part of a merged option."""
    methods = analysis.overall.methods.values()
    return any(method.picks.is_ever_shared for method in methods)


def wins(analysis: Analysis) -> str:
    """Says what counts as a win."""
    return analysis.overall.measure.win_rule


def intervals(analysis: Analysis) -> str:
    """Says what the intervals allow for. It is empty while they are held back."""
    if analysis.rules.held:
        return ""
    return "95% intervals allow for participants and photos, and are not adjusted for many tests."


def findings(analysis: Analysis, mark: str) -> str:
    """Says what this mark on a comparison means. It is empty while tests are held back."""
    if analysis.rules.held:
        return ""
    return f"{mark}: a finding at the level {analysis.rules.level:.2g}, after Holm's correction."


def by_dataset(analysis: Analysis) -> str:
    """Says what limits the datasets' own results. It is empty with only one dataset."""
    if len(analysis.datasets) < 2:
        return ""
    datasets_by_caveat = defaultdict(list)
    for name, result in analysis.datasets.items():
        for caveat in result.caveats:
            if caveat not in analysis.caveats:
                datasets_by_caveat[caveat].append(name)
    sentences = [f"In {listed(names, 4)}: {caveat}" for caveat, names in datasets_by_caveat.items()]
    if len(sentences) > _MOST_CAVEATS:
        sentences[_MOST_CAVEATS:] = ["Other datasets have such limits too; see results.json."]
    return " ".join(["Results by dataset are exploratory.", *sentences])


def note(analysis: Analysis, *sentences: str) -> str:
    """Joins these sentences, then the sample, then every caveat."""
    return " ".join(filter(None, [*sentences, sample(analysis.overall), *analysis.caveats]))


def in_each_group(analysis: Analysis, pairs: Sequence[Comparison]) -> list[list[Comparison | None]]:
    """For each of the overall pairs, its comparison in each of `analysis.groups()`."""
    groups = [
        {(pair.a, pair.b): pair for pair in result.comparisons} for _, result in analysis.groups()
    ]
    return [[group.get((pair.a, pair.b)) for group in groups] for pair in pairs]
