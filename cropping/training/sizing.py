"""Gives every scorer's crops the size that people's have, so that none has a habit of its own."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from cropping.geometry.boxes import Floats

TEMPERATURE = 0.02  # small enough for a softmax to stand in for the best box
RIDGE = 1e-4  # keeps the bias finite
_USUAL = (0.15, 0.85)  # quantiles of the candidates


def within_reach(wanted: Floats, lengths: Floats) -> Floats:
    """The nearest width and height that are usual among the candidates, whose `lengths` these are.

    To reach a size at the edge of theirs, the bias would have to drown what the photo says.
    """
    area = np.clip(wanted.prod(), *np.quantile(lengths.prod(axis=1), _USUAL))
    return np.clip(wanted * np.sqrt(area / wanted.prod()), *np.quantile(lengths, _USUAL, axis=0))


def size_bias(scores: Sequence[Floats], lengths: Sequence[Floats], wanted: Floats) -> Floats:
    """What to add to a score for each unit of width and height, so the best boxes average `wanted`.

    For each photo, `scores` holds its candidates' scores and `lengths` their widths and heights.
    """

    def cost_and_gradient(bias: Floats) -> tuple[float, Floats]:
        best, chosen = [], []
        for photo_scores, photo_lengths in zip(scores, lengths, strict=True):
            logits = (photo_scores + photo_lengths @ bias) / TEMPERATURE
            best.append(logsumexp(logits) * TEMPERATURE)
            chosen.append(softmax(logits) @ photo_lengths)
        cost = np.mean(best) - wanted @ bias + RIDGE * bias @ bias / 2
        return float(cost), np.mean(chosen, axis=0) - wanted + RIDGE * bias

    return minimize(cost_and_gradient, np.zeros(2), jac=True).x
