"""Sentences on how a study's answers were estimated and tested."""

from collections.abc import Iterator

from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.result import Result
from studysite.stats.tables.votes import CHOOSE, DRAW, RANK, RATE
from studysite.stats.wording import listed
from studysite.studies.models import Study

_COMPARED = {
    CHOOSE: "on the trials that showed both, each with full credit for a merged option, and we"
    " report the part of their wins that went to each",
    RANK: "on the trials that showed both, where the methods of a merged option shared the mean of"
    " the places that they took up",
    RATE: "paired within each participant's ratings of one photo at one shape, where a merged"
    " option's one rating went to each of its methods",
    DRAW: "paired on each drawn crop for which both had a box",
}


def inference(study: Study, analysis: Analysis) -> Iterator[str]:
    """Sentences on the estimators, on which tests were primary, and on the splits."""
    measure = study.task.measure
    if len(study.methods) > 1:
        yield (
            f"Two methods were compared by their difference in {measure.quantity},"
            f" {_COMPARED[measure.task]}."
        )
    else:
        yield f"We report the method's {measure.quantity}."
    yield from _other_estimates(analysis.overall)
    if len(study.methods) > 1 or analysis.overall.yardsticks:
        yield (
            "Intervals (95%) and two-sided t tests used variances clustered by both participant"
            " and photo. With ten or fewer of either, a difference also had to pass an exact test"
            " that reverses the signs of their sums."
        )
    else:
        yield "Its interval (95%) used a variance clustered by both participant and photo."
    if len(study.shapes) > 1 or study.wave > 1:
        yield "A photo was one cluster, however often it was cropped or shown."
    if len(study.methods) > 1:
        yield from _families(study, analysis)
    if study.looks:
        level = analysis.stages[0].level if analysis.stages else analysis.rules.level
        whose = "first stage's" if analysis.stages else "reported"
        yield (
            f"Early looks were planned at {listed(map(str, study.looks))} participants, with"
            f" O'Brien-Fleming error spending; the {whose} tests used the level {level:.2g},"
            " and intervals are not adjusted for the looks."
        )
    yield from _splits(analysis)


def _other_estimates(result: Result) -> Iterator[str]:
    if result.no_preference:
        yield "An answer of no preference stayed among the trials, and credited no method."
    if result.task == RANK and any(each.strength is not None for each in result.methods.values()):
        yield "Strengths are those of the Plackett-Luce model."
    if result.scale:
        yield "Ratings were averaged as the numbers of their points."
    if result.yardsticks and not result.yardsticks.why_no_people:
        yield "We give the mean IoU between two people's crops of a photo for comparison."
    if result.yardsticks and result.yardsticks.floors:
        yield (
            "To count as above the boxes that never look at the photo, a method had to be above"
            f" each: {listed(result.yardsticks.floors)}."
        )


def _families(study: Study, analysis: Analysis) -> Iterator[str]:
    """Which comparisons were primary, and on which waves."""
    family = (
        f"{study.titles[study.primary]} against each other method"
        if study.primary
        else "every pair of methods"
    )
    parts = {"datasets": True, "shapes": len(study.shapes) > 1, "groups": bool(study.groups)}
    over = listed(name for name, applies in parts.items() if applies)
    yield (
        f"The primary comparisons, fixed at opening, were {family} over all {over}, with"
        " Holm's correction; all others are exploratory."
    )
    if analysis.stages:
        yield from _stages(analysis)
    elif study.wave > 1:
        yield "No test was seen between the waves, so the primary tests pool them all."


def _stages(analysis: Analysis) -> Iterator[str]:
    first, *later = analysis.stages
    yield (
        f"Because tests had been seen before the study was extended, those of {first.title.lower()}"
        " stand as the primary ones of its methods, and later or pooled tests of the same"
        " comparisons are exploratory."
    )
    for stage in later:
        if stage.added:
            yield (
                f"The planned comparisons of {listed(map(analysis.title, stage.added))} were a new"
                f" primary family, with a correction of its own, on {stage.title.lower()} alone."
            )


def _splits(analysis: Analysis) -> Iterator[str]:
    splits = analysis.splits.values()
    if splits:
        yield f"Results were also split by {listed(split.subject for split in splits)}."
    if any(contrast.p is not None for split in splits for contrast in split.contrasts):
        measure = analysis.overall.measure
        gap = "part of a pair's wins" if measure.counts_picks else f"lead in {measure.quantity}"
        yield (
            f"Whether a method's {gap} differed between a split's values was tested"
            " for each two values,"
            " by a t test with a jackknife variance clustered by participant and photo, with"
            " Bonferroni's correction for the pairs of values and Holm's for the split's"
            " comparisons. These tests are exploratory."
        )
