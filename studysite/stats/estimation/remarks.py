"""The checks on a result, and the reasons for what is missing from it, in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from studysite.stats.estimation.diagnostics import Agreement, Merging, PositionBias, SizeBias
from studysite.stats.estimation.result import Result
from studysite.stats.wording import decimal, listed, p_is, percent


def remarks(result: Result, titles: Mapping[str, str]) -> Iterator[str]:
    """A remark on any strengths that are missing, and then one for each check."""
    yield from _on_strengths(result, titles)
    if result.agreement:
        yield _on_agreement(result.agreement)
    if result.position:
        yield _on_position(result.position)
    if result.merging:
        yield _on_merging(result.merging)
    if result.size:
        yield _on_size(result.size)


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


def _on_agreement(agreement: Agreement) -> str:
    if agreement.why_not:
        return f"Agreement can't be estimated, because {agreement.why_not}."
    return (
        f"Agreement: Krippendorff's alpha is {decimal(agreement.alpha)} (0 is chance, 1 is"
        " everyone alike)."
    )


def _on_position(position: PositionBias) -> str:
    wins = ", ".join(map(str, position.wins))
    expected = ", ".join(f"{count:.0f}" for count in position.expected)
    test = "too few to test" if position.p is None else p_is(position.p)
    return f"Position: wins were {wins}, where chance gives {expected} ({test})."


def _on_merging(merging: Merging) -> str:
    text = (
        f"Merging: crops merged in {percent(merging.merged)} of all trials. In"
        f" {percent(merging.ties)}, all were one, so the trial was a tie and was skipped."
    )
    if merging.overlap is not None:
        text += f" The options overlapped at a mean IoU of {decimal(merging.overlap)}."
    return text


def _on_size(size: SizeBias) -> str:
    if size.largest_chosen is None:
        return f"A liking for larger crops can't be estimated, because {size.why_not}."
    test = "" if size.p is None else f" ({p_is(size.p)})"
    return (
        f"Size: the largest crop won {percent(size.largest_chosen)} of choices, where"
        f" chance gives {percent(size.chance)}{test}."
    )
