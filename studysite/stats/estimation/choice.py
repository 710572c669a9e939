"""Luce's choice model with features: an option's log-strength is its features times weights."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats

_KEEPS_FINITE = 1e-9
_SLOPE_A_PICK = 1e-6
MAX_STEPS = 200


class NoConvergence(InputError):
    """A fit stopped short of its optimum, so its numbers mean nothing."""


@dataclass
class Choices:
    features: "sparse.csr_array[np.float64]"  # (set x slot, feature)
    offered: Flags  # (set, slot)
    picks: Floats  # (set, slot): how often each option was chosen

    def log_chances(self, weights: Floats) -> Floats:
        strengths = np.asarray(self.features @ weights).reshape(self.offered.shape)
        return np.asarray(special.log_softmax(np.where(self.offered, strengths, -1e9), axis=1))

    def expected_features(self, weights: Floats) -> "sparse.csr_array[np.float64]":
        """(set, feature)"""
        chances = np.exp(self.log_chances(weights))
        starts = np.arange(len(chances) + 1) * chances.shape[1]
        spread = sparse.csr_array((chances.ravel(), np.arange(chances.size), starts))
        return sparse.csr_array(spread @ self.features)

    def information(self, weights: Floats) -> Floats:
        totals = self.picks.sum(axis=1, keepdims=True)
        expected = self.expected_features(weights)
        shares = (totals * np.exp(self.log_chances(weights))).reshape(-1, 1)
        squares = self.features.T @ self.features.multiply(shares)
        return np.asarray((squares - expected.T @ expected.multiply(totals)).toarray())

    def fit(self, prior_mean: Floats | float = 0, prior_precision: float = _KEEPS_FINITE) -> Floats:
        """The weights of highest likelihood, pulled toward `prior_mean` if asked."""
        totals = self.picks.sum(axis=1, keepdims=True)
        count = self.features.shape[1]

        def cost(weights: Floats) -> tuple[float, Floats]:
            log_chances, away = self.log_chances(weights), weights - prior_mean
            surprise = (totals * np.exp(log_chances) - self.picks).ravel()
            return (
                float(prior_precision * away @ away / 2 - (self.picks * log_chances).sum()),
                prior_precision * away + self.features.T @ surprise,
            )

        found = optimize.minimize(  # type: ignore[call-overload]
            cost,
            np.zeros(count) + prior_mean,
            jac=True,
            hess=lambda weights: self.information(weights) + prior_precision * np.eye(count),
            method="trust-exact",
            options={"gtol": 1e-6, "maxiter": MAX_STEPS},
        )
        # The optimiser also reports failure where only rounding keeps it from its tolerance.
        if not np.abs(found.jac).max() <= _SLOPE_A_PICK * max(totals.sum(), 100):
            raise NoConvergence("the fit did not converge")
        return np.asarray(found.x)
