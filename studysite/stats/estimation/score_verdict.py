"""In plain words, what scores say without a rival: how good a method is, and beside what."""

from collections.abc import Iterator, Mapping, Sequence

from studysite.stats.estimation.drawings import Yardsticks
from studysite.stats.estimation.method_results import Estimate, MethodResult
from studysite.stats.estimation.ratings import ScalePoint
from studysite.stats.measures import OVERLAP, Measure
from studysite.stats.wording import listed, with_interval


def written(score: Estimate, measure: Measure) -> str:
    """A mean score with its interval, like `3.42 [3.10, 3.74]`."""
    return with_interval(measure.write, score.mean, score.low, score.high)


def on_lone_method(
    methods: Mapping[str, MethodResult],
    measure: Measure,
    scale: Sequence[ScalePoint],
    titles: Mapping[str, str],
) -> Iterator[str]:
    """The score of a study's only method, if it has a method."""
    for name, method in methods.items():
        subject = f"The {measure.heading} of {titles.get(name, name)}"
        if method.mean is None:
            yield f"{subject} can't be estimated, because {method.why_no_interval}."
        else:
            ends = f", from {scale[0]} to {scale[-1]}" if len(scale) > 1 else ""
            yield f"{subject} is {written(method.headline, measure)}{ends}."


def on_floors(
    methods: Mapping[str, MethodResult], titles: Mapping[str, str], is_main_question: bool
) -> Iterator[str]:
    """Which methods are shown to be above every blind floor, and which are not."""
    gaps = {titles.get(name, name): method.over_floor for name, method in methods.items()}
    prefix = "" if is_main_question else " (exploratory)"
    for is_above, opening in ((True, "Above"), (False, "Not shown to be above")):
        if names := [name for name, gap in gaps.items() if gap and bool(gap.is_above) == is_above]:
            yield f"{opening} the boxes that never look at the photo{prefix}: {listed(names, 6)}."


def on_people(yardsticks: Yardsticks) -> str:
    """How well people overlap each other."""
    if yardsticks.why_no_people:
        return f"People's overlap can't be estimated, because {yardsticks.why_no_people}."
    return (
        "Two people's crops of the same photo overlap at a mean IoU of"
        f" {written(yardsticks.people, OVERLAP)}."
    )


def on_yardsticks(yardsticks: Yardsticks) -> Iterator[str]:
    """The remarks on people's overlap and on the floors."""
    yield f"Agreement: {on_people(yardsticks)}"
    if yardsticks.why_no_floors:
        yield f"The blind floors can't be estimated, because {yardsticks.why_no_floors}."
    else:
        floors = [f"{name} {written(floor, OVERLAP)}" for name, floor in yardsticks.floors.items()]
        yield f"Floors, which never look at the photo, have these mean IoUs: {listed(floors)}."
