"""Luce's choice model with features: an option's log-strength is its features times weights."""

from dataclasses import dataclass

import numpy as np
import scipy

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats

_WEAKEST_PRIOR = 1e-9  # a precision that only keeps the weights finite
_MAX_SLOPE_A_PICK = 1e-6
MAX_STEPS = 200


class NoConvergence(InputError):
    """A fit stopped short of its optimum, so its numbers mean nothing."""


@dataclass
class Choices:
    """Sets of options, with the features of each option and how often it was picked (Luce 1959)."""

    features: "scipy.sparse.csr_array[np.float64]"  # (set x slot, feature)
    offered: Flags  # (set, slot)
    picks: Floats  # (set, slot): how often each option was chosen

    def log_chances(self, weights: Floats) -> Floats:
        """The log of the chance that each option is picked from its set, as (set, slot)."""
        strengths = np.asarray(self.features @ weights).reshape(self.offered.shape)
        return np.asarray(
            scipy.special.log_softmax(np.where(self.offered, strengths, -1e9), axis=1)
        )

    def expected_features(self, weights: Floats) -> "scipy.sparse.csr_array[np.float64]":
        """The mean features of the option that the model picks, as (set, feature)."""
        chances = np.exp(self.log_chances(weights))
        starts = np.arange(len(chances) + 1) * chances.shape[1]
        chances_by_set = scipy.sparse.csr_array((chances.ravel(), np.arange(chances.size), starts))
        return scipy.sparse.csr_array(chances_by_set @ self.features)

    def information(self, weights: Floats) -> Floats:
        """The Fisher information at these weights, as (feature, feature)."""
        totals = self.picks.sum(axis=1, keepdims=True)
        expected = self.expected_features(weights)
        shares = (totals * np.exp(self.log_chances(weights))).reshape(-1, 1)
        squares = self.features.T @ self.features.multiply(shares)
        return np.asarray((squares - expected.T @ expected.multiply(totals)).toarray())

    def fit(
        self, prior_mean: Floats | float = 0, prior_precision: float = _WEAKEST_PRIOR
    ) -> Floats:
        """The weights of highest likelihood, pulled toward `prior_mean` if asked.

        Raises NoConvergence if the optimiser stops short of them.
        """
        totals = self.picks.sum(axis=1, keepdims=True)
        feature_count = self.features.shape[1]

        def cost(weights: Floats) -> tuple[float, Floats]:
            log_chances, from_prior = self.log_chances(weights), weights - prior_mean
            surprise = (totals * np.exp(log_chances) - self.picks).ravel()
            return (
                float(
                    prior_precision * from_prior @ from_prior / 2 - (self.picks * log_chances).sum()
                ),
                prior_precision * from_prior + self.features.T @ surprise,
            )

        optimum = scipy.optimize.minimize(  # type: ignore[call-overload]
            cost,
            np.zeros(feature_count) + prior_mean,
            jac=True,
            hess=lambda weights: (
                self.information(weights) + prior_precision * np.eye(feature_count)
            ),
            method="trust-exact",
            options={"gtol": 1e-6, "maxiter": MAX_STEPS},
        )
        # The optimiser also reports failure where only rounding keeps it from its tolerance.
        if not np.abs(optimum.jac).max() <= _MAX_SLOPE_A_PICK * max(totals.sum(), 100):
            raise NoConvergence("the fit did not converge")
        return np.asarray(optimum.x)
