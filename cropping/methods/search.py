"""Looks for the best of many boxes while scoring only a few: Bayesian optimisation.

Boxes that lie close together score alike. So a Gaussian process through the scores so far predicts
the other boxes' scores, and those that could plausibly be the highest are scored next.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cropping.geometry.boxes import Floats


@dataclass(frozen=True)
class Search:
    """The defaults were chosen on FCDB's training photos."""

    budget: int = 20  # how many boxes are scored
    first_round: int = 6
    later_rounds: int = 2
    reach: float = 0.35  # the distance over which scores are alike, in fractions of the photo
    noise: float = 0.02  # the share of the scores' variance that no neighbour predicts
    optimism: float = 2.0  # in standard deviations of a prediction

    def run(
        self, boxes: Floats, score: Callable[[Floats], Floats]
    ) -> tuple[NDArray[np.int_], Floats]:
        """Which of the boxes it scored, and their scores. Boxes are in fractions of the photo."""
        budget = min(self.budget, len(boxes))
        prior = posterior = self._covariance(boxes)
        tried: list[int] = []
        scores, expected = np.empty(0), np.zeros(len(boxes))
        while len(tried) < budget:
            count = min(self.later_rounds if tried else self.first_round, budget - len(tried))
            for _ in range(count):
                hopes = expected + self.optimism * np.sqrt(posterior.diagonal())
                # Rounding settles ties between mirror-image boxes alike on every machine.
                hopes = hopes.round(6)
                hopes[tried] = -np.inf
                tried.append(int(hopes.argmax()))
                # What a score will settle does not depend on its value, so a round spreads out.
                column = posterior[tried[-1]]
                posterior = posterior - np.outer(column, column) / (column[tried[-1]] + self.noise)
            scores = np.append(scores, score(boxes[tried[-count:]]))
            among_tried = prior[np.ix_(tried, tried)] + self.noise * np.eye(len(tried))
            standardised = (scores - scores.mean()) / (scores.std() or 1)
            expected = prior[:, tried] @ np.linalg.solve(among_tried, standardised)
        return np.array(tried), scores

    def _covariance(self, boxes: Floats) -> Floats:
        """Matérn's kernel of order 3/2, and a constant for the photo's unknown mean score."""
        distances = np.linalg.norm(boxes[:, None] - boxes, axis=2) / self.reach
        return np.asarray((1 + distances) * np.exp(-distances) + 1)
