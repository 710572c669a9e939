"""The checks on a result, and the reasons for what is missing from it, in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from studysite.stats.estimation.agreement import Agreement
from studysite.stats.estimation.diagnostics import Merging, PositionBias, SizeBias
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import HELD
from studysite.stats.estimation.score_verdict import on_yardsticks
from studysite.stats.wording import counted, decimal, listed, p_is, percent


def remarks(result: Result, titles: Mapping[str, str]) -> Iterator[str]:
    """A remark on any numbers that are missing, and then one for each check."""
    yield from _on_strengths(result, titles)
    yield from _on_missing_means(result, titles)
    if result.no_preference:
        yield (
            f"No preference: {result.no_preference:,} of {counted(result.choices, 'choice')}"
            f" ({percent(result.no_preference / result.choices)}), which credit no method."
            " Strengths, agreement, position and size go by the other choices."
        )
    if result.yardsticks:
        yield from on_yardsticks(result.yardsticks)
    if result.agreement:
        yield _on_agreement(result.agreement)
    if result.position:
        yield _on_position(result.position, result.measure.pick_noun)
    if result.merging:
        yield _on_merging(result.merging, result.measure.depends_on_rivals)
    if result.size:
        yield _on_size(result.size, result.measure.answer_noun)


def _on_strengths(result: Result, titles: Mapping[str, str]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for name, method in result.methods.items():
        if method.why_no_strength:
            by_reason[method.why_no_strength].append(titles.get(name, name))
    for reason, names in by_reason.items():
        yield f"The strength of {listed(names, 6)} can't be estimated, because {reason}."
    if not result.strengths_fit_the_pairs():
        yield (
            "Strengths are given only in the CSV and JSON, because they put two methods in another"
            " order than their own meetings do."
        )


def _on_missing_means(result: Result, titles: Mapping[str, str]) -> Iterator[str]:
    if result.measure.counts_picks:
        return
    lacking = defaultdict(list)
    for name, method in result.methods.items():
        if method.why_no_interval and method.why_no_interval != HELD:
            what = result.measure.heading if method.mean is None else "interval"
            lacking[what, method.why_no_interval].append(titles.get(name, name))
    for (what, reason), names in lacking.items():
        yield f"The {what} of {listed(names, 6)} can't be estimated, because {reason}."


def _on_agreement(agreement: Agreement) -> str:
    if agreement.why_not:
        return f"Agreement can't be estimated, because {agreement.why_not}."
    return (
        f"Agreement: Krippendorff's alpha is {decimal(agreement.alpha)} (0 is chance, 1 is"
        " everyone alike)."
    )


def _on_position(position: PositionBias, noun: str) -> str:
    wins = ", ".join(map(str, position.wins))
    expected = ", ".join(f"{count:.0f}" for count in position.expected)
    test = "too few to test" if position.p is None else p_is(position.p)
    return f"Position: {noun}s were {wins}, where chance gives {expected} ({test})."


def _on_merging(merging: Merging, skips_ties: bool) -> str:
    text = f"Merging: crops merged in {percent(merging.merged)} of all trials."
    if skips_ties:
        text += (
            f" In {percent(merging.ties)}, all were one, so the trial was a tie and was skipped."
        )
    if merging.overlap is not None:
        text += f" The options overlapped at a mean IoU of {decimal(merging.overlap)}."
    return text


def _on_size(size: SizeBias, noun: str) -> str:
    if size.largest_chosen is None:
        return f"A liking for larger crops can't be estimated, because {size.why_not}."
    test = "" if size.p is None else f" ({p_is(size.p)})"
    return (
        f"Size: the largest crop won {percent(size.largest_chosen)} of {noun}s, where"
        f" chance gives {percent(size.chance)}{test}."
    )
