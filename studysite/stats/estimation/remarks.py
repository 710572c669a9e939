"""The checks on a result, and the reasons for what is missing from it, in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from studysite.stats.estimation.analysis import Result
from studysite.stats.wording import decimal, listed, p_is, percent


def remarks(result: Result, titles: Mapping[str, str]) -> Iterator[str]:
    missing = defaultdict(list)
    for name, method in result.methods.items():
        missing[method.why_no_strength].append(titles.get(name, name))
    for why, names in missing.items():
        if why:
            yield f"The strength of {listed(names, 6)} can't be estimated, because {why}."
    if not result.strengths_fit_the_pairs():
        yield (
            "Strengths are given only in the CSV and JSON, because they put two methods in another"
            " order than their own meetings do."
        )
    if agreement := result.agreement:
        if agreement.why_not:
            yield f"Agreement can't be estimated, because {agreement.why_not}."
        else:
            yield (
                f"Agreement: Krippendorff's alpha is {decimal(agreement.alpha)} (0 is chance, 1"
                " is everyone alike)."
            )
    if position := result.position:
        wins, expected = (
            ", ".join(f"{n:.0f}" for n in row) for row in (position.wins, position.expected)
        )
        test = "too few to test" if position.p is None else p_is(position.p)
        yield f"Position: wins were {wins}, where chance gives {expected} ({test})."
    if merging := result.merging:
        overlap = (
            ""
            if merging.overlap is None
            else f" The options overlapped at a mean IoU of {decimal(merging.overlap)}."
        )
        yield (
            f"Merging: crops merged in {percent(merging.merged)} of all trials. In"
            f" {percent(merging.ties)}, all were one, so the trial was a tie and was skipped."
            f"{overlap}"
        )
    if size := result.size:
        if size.largest_chosen is None:
            yield f"A liking for larger crops can't be estimated, because {size.why_not}."
        else:
            test = "" if size.p is None else f" ({p_is(size.p)})"
            yield (
                f"Size: the largest crop won {percent(size.largest_chosen)} of choices, where"
                f" chance gives {percent(size.chance)}{test}."
            )
