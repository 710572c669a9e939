"""Gives every scorer's crops the size that people's have, so that none has a habit of its own."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from cropping.boxes import Floats

TEMPERATURE = 0.02  # small enough for a softmax to stand in for the best box
RIDGE = 1e-4  # keeps the bias finite where no candidates have the size that is wanted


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
