"""What a table or figure says of itself, so that it is true when it is cut out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from studysite.results.reports.breakdowns import Breakdown, Part
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.result import Result
from studysite.stats.tables.table import WAVE
from studysite.stats.wording import UNKNOWN, choices_and_ties, counted, listed

_MOST_CAVEATS = 3
SIMULATED = "Simulated votes."
ONLY_PAIRS = "The methods were not all shown in the same trials, so only pairs can be compared."
RATED_ONCE = "A crop that several methods gave was rated once, and counts for each."


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def answers(result: Result) -> str:
    """Counts a result's answers and ties in words."""
    return choices_and_ties(result.choices, result.ties, result.measure.answer_noun)


def sample(result: Result) -> str:
    """Says how many participants, photos, answers and ties a result rests on."""
    people, photos = counted(result.participants, "participant"), counted(result.images, "photo")
    sentences = [f"{people} on {photos}: {answers(result)}."]
    if result.no_preference:
        sentences.append(
            f"No preference, which credits no method: {result.no_preference:,} of the choices."
        )
    if result.ties:
        sentences.append("A tie was skipped, because all its crops were the same.")
    return joined(*sentences)


def basis(analysis: Analysis, part: Part) -> str:
    """The sample of a part or of the whole, and every caveat."""
    if not part.value:
        return _basis_of_all(analysis)
    caveats = *analysis.study_caveats, *part.result.caveats
    return joined(f"{part.label} alone: {sample(part.result)}", *caveats)


def _basis_of_all(analysis: Analysis) -> str:
    scope = "All waves pooled:" if WAVE in analysis.splits else ""
    return joined(scope, sample(analysis.overall), *analysis.caveats)


def basis_of_planned(analysis: Analysis) -> str:
    """The samples that the planned comparisons rest on, and every caveat."""
    stages = [stage for stage in analysis.stages if stage.planned]
    if not stages:
        return _basis_of_all(analysis)
    samples = [
        joined(f"{stage.title}:", sample(stage.result), *stage.result.caveats) for stage in stages
    ]
    return joined(*samples, *analysis.study_caveats)


def means(result: Result) -> str:
    """Says what the numbers by method are."""
    if len(result.scale) < 2:
        return result.measure.caption
    return joined(result.measure.caption, on_scale(result))


def on_scale(result: Result) -> str:
    """Says where the scale ends, or that only the ratings that were given are known."""
    ends = f"from {result.scale[0]} to {result.scale[-1]}"
    if result.scale_is_known:
        return f"The scale runs {ends}."
    return f"The ratings given run {ends}; the scale may be wider."


def has_shared_picks(result: Result) -> bool:
    """Whether picks are counted, and any method was picked as part of a merged option."""
    methods = result.methods.values()
    return result.measure.counts_picks and any(method.picks.is_ever_shared for method in methods)


def on_shared_picks(result: Result) -> str:
    """Says why the rates of picks or of first places may add up to more than all."""
    if not any(method.picks.is_ever_shared for method in result.methods.values()):
        return ""
    return (
        "A crop that several methods gave counts for each, so percentages may add up to over 100."
    )


def on_means(analysis: Analysis, parts: Sequence[Part]) -> Iterator[str]:
    """Says what stands beside the methods' mean scores, and why any is missing."""
    whole = parts[-1].result
    if yardsticks := whole.yardsticks:
        if yardsticks.why_no_floors:
            yield f"There are no floors, because {yardsticks.why_no_floors}."
        else:
            yield "A floor is a box that never looks at the photo."
        if yardsticks.why_no_people:
            yield f"People's overlap is unknown, because {yardsticks.why_no_people}."
    if unscored := [name for name, method in whole.methods.items() if not method.shown]:
        yield f"No box to score, as with a finished image: {listed(map(analysis.title, unscored))}."
    if unlike := [part.label for part in parts if not part.result.means_are_comparable]:
        yield f"Left empty, because only pairs can be compared there: {listed(unlike, 4)}."


def intervals(analysis: Analysis) -> str:
    """Says what the intervals allow for. It is empty while they are held back."""
    if not _levels(analysis):
        return ""
    return "95% intervals allow for participants and photos, and are not adjusted for many tests."


def findings(analysis: Analysis, mark: str) -> str:
    """Says what this mark on a comparison means. It is empty while tests are held back."""
    levels = {scope: f"{level:.2g}" for scope, level in _levels(analysis).items()}
    if not levels:
        return ""
    if len(set(levels.values())) > 1:
        level = listed(f"{level} in {scope}" for scope, level in levels.items())
    else:
        level = next(iter(levels.values()))
    return f"{mark}: a finding at the level {level}, after Holm's correction."


def _levels(analysis: Analysis) -> dict[str, float]:
    """By what they cover, the levels of the tests that are not held back."""
    levels = {stage.title.lower(): stage.level for stage in analysis.stages if not stage.held}
    if not analysis.rules.held:
        levels["all else"] = analysis.rules.level
    return levels


def on_pairs(analysis: Analysis, pairs: Sequence[Comparison]) -> Iterator[str]:
    """Says which of these pairs have no test or no paired answers, and why."""
    by_reason = defaultdict(list)
    for pair in pairs:
        if pair.why_no_test:
            by_reason[pair.why_no_test].append(pair)
    for reason, untested in by_reason.items():
        subject = "" if len(untested) == len(pairs) else f" of {_named(analysis, untested)}"
        yield f"No test{subject}, because {reason}."
    if unpaired := [pair for pair in pairs if not pair.paired]:
        yield (
            "Mostly judged by different people, so the means are compared and no wins are counted"
            f" ({UNKNOWN}): {_named(analysis, unpaired)}."
        )


def on_missing_intervals(pairs: Sequence[tuple[str, Comparison]]) -> Iterator[str]:
    """Says why these pairs have no interval. Their labels tell them apart where reasons differ."""
    by_reason = defaultdict(list)
    for label, pair in pairs:
        by_reason[pair.why_no_interval].append(label)
    for reason, labels in by_reason.items():
        subject = f" for {listed(dict.fromkeys(labels), 3)}" if len(by_reason) > 1 else ""
        yield f"No interval{subject}, because {reason}."


def _named(analysis: Analysis, pairs: Sequence[Comparison]) -> str:
    names = (f"{analysis.title(pair.a)} against {analysis.title(pair.b)}" for pair in pairs)
    return listed(names, 3, "more pairs")


def on_parts(analysis: Analysis, breakdown: Breakdown) -> str:
    """Says what limits the parts' own results. It is empty with only one part."""
    if len(breakdown.parts) < 2:
        return ""
    parts_by_caveat = defaultdict(list)
    for part in breakdown.parts:
        for caveat in part.result.caveats:
            if caveat not in analysis.caveats:
                parts_by_caveat[caveat].append(part.label)
    sentences = [f"In {listed(names, 4)}: {caveat}" for caveat, names in parts_by_caveat.items()]
    if len(sentences) > _MOST_CAVEATS:
        sentences[_MOST_CAVEATS:] = ["Others have such limits too; see results.json."]
    return joined(exploratory(analysis, breakdown), *sentences)


def exploratory(analysis: Analysis, breakdown: Breakdown) -> str:
    """Says that the parts' results are exploratory. Of stages, the study's caveat says which."""
    if breakdown.column == WAVE and analysis.stages:
        return ""
    return f"Results by {breakdown.subject} are exploratory."


def on_primary_marks(analysis: Analysis) -> str:
    """Says how to tell the primary tests where the pooled ones are not those."""
    return "Only those marked as primary are primary tests." if analysis.stages else ""


def basis_of_parts(analysis: Analysis, breakdown: Breakdown) -> str:
    """Whether the parts are shown to differ, the sample, and every caveat."""
    verdict = breakdown.split.verdict if breakdown.split else ""
    return joined(verdict.removeprefix(SIMULATED).strip(), basis(analysis, breakdown.whole))
