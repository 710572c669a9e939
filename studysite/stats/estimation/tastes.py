"""Which mix of criteria predicts people's choices, for the group and for each person."""

from dataclasses import dataclass

import numpy as np
import scipy

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats, Ints, finite_or_none, first_rows, joint_codes
from studysite.stats.clusters import Clusters
from studysite.stats.estimation.choice import Choices

FOLDS = 5
MIN_CHOICES = 30
_GROUP_PRECISION = 0.1


@dataclass(frozen=True)
class ScoredChoices:
    """Choices, with each option's score on each criterion."""

    participant: Ints  # from 0 up, like `image`
    image: Ints
    scores: Floats  # (choice, option, criterion), NaN past the last option
    chosen: Ints

    def model(self, rows: Flags | Ints) -> Choices:
        """These rows as Luce's model, with the criteria as features."""
        scores = self.scores[rows]
        picks = np.arange(scores.shape[1]) == self.chosen[rows, None]
        features = scipy.sparse.csr_array(np.nan_to_num(scores).reshape(-1, scores.shape[2]))
        return Choices(features, np.isfinite(scores[:, :, 0]), picks.astype(float))

    def hits(self, weights: Floats) -> Floats:
        """1 for each choice of the option that scores highest, by weights as (choice, criterion).

        Options that tie for highest share the 1.
        """
        totals = np.einsum("noc,nc->no", self.scores, weights)
        is_highest = totals == np.nanmax(totals, axis=1, keepdims=True)
        is_hit = is_highest[np.arange(len(is_highest)), self.chosen]
        return np.where(is_hit, 1 / is_highest.sum(axis=1), 0)


@dataclass
class Accuracy:
    """The part of the choices that some weights predict, with the interval of their gain."""

    value: float
    gain: float = 0.0  # over equal weights
    low: float | None = None
    high: float | None = None


@dataclass
class TasteFit:
    """The weights of the group and of each person, and how well they predict."""

    group: list[float]
    personal: list[list[float]]
    spread: float  # the SD of a person's weights around the group's
    choices: int
    chance: float
    equal: Accuracy  # all three are on photos that the weights were not fitted on
    fitted: Accuracy
    personalised: Accuracy


def fit_tastes(choices: ScoredChoices) -> TasteFit:
    """Fits the weights of the criteria, and cross-validates them by photo."""
    count, photos = len(choices.chosen), len(np.unique(choices.image))
    if count < MIN_CHOICES or photos < FOLDS:
        raise InputError(
            f"weights need at least {MIN_CHOICES} votes on {FOLDS} photos, each of which puts one"
            " method's box before all other boxes"
        )
    fold = np.random.default_rng(0).permutation(choices.image.max() + 1)[choices.image] % FOLDS
    of_group, of_person = np.empty((2, count, choices.scores.shape[2]))
    for number in range(FOLDS):
        held_out = fold == number
        group, personal, _ = _fit(choices, ~held_out)
        of_group[held_out], of_person[held_out] = group, personal[choices.participant[held_out]]
    equal_hits = choices.hits(np.ones_like(of_group))
    # With one participant, as in a table of pooled votes, only the photos vary.
    people = choices.participant if choices.participant.any() else choices.image
    clusters = Clusters(people, choices.image)

    def accuracy(weights: Floats) -> Accuracy:
        hits = choices.hits(weights)
        gain = clusters.means(hits - equal_hits)
        margin = gain.margin()
        low, high = finite_or_none(gain.value - margin), finite_or_none(gain.value + margin)
        return Accuracy(float(hits.mean()), float(gain.value[0]), low, high)

    group, personal, spread = _fit(choices, np.ones(count, dtype=bool))
    chance = float((1 / np.isfinite(choices.scores[:, :, 0]).sum(axis=1)).mean())
    accuracies = Accuracy(float(equal_hits.mean())), accuracy(of_group), accuracy(of_person)
    return TasteFit(group.tolist(), personal.tolist(), spread, count, chance, *accuracies)


def _fit(choices: ScoredChoices, rows: Flags) -> tuple[Floats, Floats, float]:
    """The group's weights, each person's, and their spread, which sets how far they are shrunk."""
    group = choices.model(rows).fit(prior_precision=_GROUP_PRECISION)
    personal = np.tile(group, (choices.participant.max() + 1, 1))
    participant = choices.participant[rows]
    people = participant[first_rows(joint_codes(participant))]
    models = [choices.model(rows & (choices.participant == person)) for person in people]
    spread = _spread(models, group) if len(people) > 1 else 0.0
    if spread:
        for person, model in zip(people, models, strict=True):
            personal[person] = model.fit(group, 1 / spread**2)
    return group, personal, spread


def _spread(models: list[Choices], group: Floats) -> float:
    """The SD of people's weights around the group's, by the method of moments.

    It is how much more than by chance their slopes at the group's weights vary.
    """
    excess = scale = 0.0
    for model in models:
        slope = model.features.T @ (model.picks - np.exp(model.log_chances(group))).ravel()
        information = model.information(group)
        excess += slope @ slope - np.trace(information)
        scale += np.square(information).sum()
    return float(np.sqrt(max(excess, 0) / scale)) if scale else 0.0
