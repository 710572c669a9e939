"""What ratings say of each method: its mean, and how they spread over the scale."""

from dataclasses import dataclass

import numpy as np

from studysite.stats.estimation.method_results import Limits, MethodResult, mean_scores
from studysite.stats.measures import Measure
from studysite.stats.tables.votes import Votes

MAX_POINTS = 21  # finer ratings, such as a slider's, get no distribution


@dataclass
class ScalePoint:
    """A rating that can be given."""

    value: float
    label: str

    def __str__(self) -> str:
        """Its number with any label, like `1 (Bad)`."""
        number = f"{self.value:zg}"
        return number if self.label == number else f"{number} ({self.label})"


def labels_fit(votes: Votes, labels: list[str]) -> bool:
    """Whether the ratings are points of the scale that has these labels."""
    return bool(votes.scale) and set(votes.scale) <= set(range(1, len(labels) + 1))


def scale_of(votes: Votes, labels: list[str]) -> list[ScalePoint]:
    """The points of the scale, worst first. It has none if they would be too many to show.

    They are the study's own if its labels fit the ratings, and else those that the table holds.
    """
    if labels_fit(votes, labels):
        return [ScalePoint(value, label) for value, label in enumerate(labels, start=1)]
    if len(votes.scale) > MAX_POINTS:
        return []
    return [ScalePoint(value, f"{value:zg}") for value in votes.scale]


def ratings(
    votes: Votes, measure: Measure, limits: Limits, scale: list[ScalePoint]
) -> dict[str, MethodResult]:
    """By name, the numbers of each method that was rated."""
    results = mean_scores(votes, measure, limits)
    if scale:
        for name, result in results.items():
            marks = votes.marks_of(votes.methods.index(name))
            result.distribution = [int(np.sum(marks == point.value)) for point in scale]
    return results
