"""Combines the scores of several criteria (Celona et al. 2021, equations 7 to 10)."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from cropping.methods.base import Batch, Scorer
from cropping.methods.network import JointNetworks
from cropping.weights.cards import Card

RULES: dict[str, tuple[str, Callable[..., Floats]]] = {
    "mean": ("average", np.mean),
    "min": ("minimum", np.min),
    "max": ("maximum", np.max),
}


class Fusion(Scorer):
    """Scores a box by the mean, minimum or maximum of its components' weighted scores."""

    def __init__(
        self,
        components: Sequence[Scorer],
        rule: str = "mean",
        weights: Sequence[float] | None = None,
        title: str = "",
        scores: dict[str, str] | None = None,
    ) -> None:
        if rule not in RULES:
            raise InputError(f"{rule!r} is not a fusion rule; choose {', '.join(RULES)}")
        self._components = tuple(components)
        self._rule = rule
        self._weights = tuple(map(float, weights or [1] * len(components)))
        if not components or len(self._weights) != len(components):
            raise InputError("a fusion needs at least one scorer, and one weight for each")
        # A network was standardised on its own candidates, where a plug-in seldom minds which.
        self.grid = next((part for part in components if part.uses_network), components[0]).grid
        self.uses_network = any(component.uses_network for component in components)
        self.uses_people = any(component.uses_people for component in components)
        self.card = self._describe(title, scores or {})

    @property
    def algorithm(self) -> str:
        return "fusion"

    @property
    def components(self) -> Sequence[Scorer]:
        return self._components

    @property
    def batch_size(self) -> int:
        return max(component.batch_size for component in self.components)

    @cached_property
    def _joint_networks(self) -> JointNetworks:
        return JointNetworks(self.components, self.grid)

    def compute_scores(self, batch: Batch) -> list[Floats]:
        self._joint_networks.score_ahead(batch)
        _, combine = RULES[self._rule]
        weights = np.array(self._weights)[:, None]
        on_our_grid = Batch(batch.photos, batch.aspect, batch.boxes(self.grid), batch.features)
        by_component = [
            component.score_batch(batch if component.grid == self.grid else on_our_grid)
            for component in self.components
        ]
        return [
            combine(np.stack(scores) * weights, axis=0)
            for scores in zip(*by_component, strict=True)
        ]

    def identity(self) -> tuple[object, ...]:
        versions = [component.version for component in self.components]
        return (*super().identity(), self._rule, self._weights, versions)

    def _describe(self, title: str, scores: dict[str, str]) -> Card:
        """A card that is made of the components' cards."""
        cards = [component.card for component in self.components]
        terms = ", ".join(
            card.title if weight == 1 else f"{_written(weight)} x {card.title}"
            for card, weight in zip(cards, self._weights, strict=True)
        )
        rule, _ = RULES[self._rule]
        grids = [component.grid for component in self.components]
        whose = cards[grids.index(self.grid)].title
        candidates = f", on the candidates of {whose}" if len(set(grids)) > 1 else ""

        def gathered(texts: list[str]) -> str:
            if len(set(texts)) == 1:
                return texts[0]
            pairs = zip(cards, texts, strict=True)
            return "\n\n".join(f"{card.title}: {text}" for card, text in pairs if text)

        return Card(
            title=title or f"{rule.capitalize()} of {terms}",
            architecture=f"The {rule} of the standardised scores of {terms}{candidates}.\n\n"
            + gathered([card.architecture for card in cards]),
            training=gathered([card.training for card in cards]),
            differences=gathered([card.differences for card in cards]),
            scores=scores,
        )


def _written(weight: float) -> str:
    """A weight in full if it was typed, and to three digits if it was fitted."""
    return f"{weight:g}" if float(f"{weight:g}") == weight else f"{weight:.3g}"


def least_squares_weights(scores: Sequence[Floats], targets: Sequence[Floats]) -> list[float]:
    """Weights that average 1, from each photo's (box, criterion) scores and its boxes' targets.

    Only the order within a photo matters for cropping, so each photo is centred first.
    """
    design = np.concatenate([photo - photo.mean(axis=0) for photo in scores])
    wanted = np.concatenate([photo - photo.mean() for photo in targets])
    weights = np.linalg.lstsq(design, wanted)[0]
    if weights.sum() <= 0:
        raise InputError("the scorers don't predict these targets, so they can't be weighted")
    return [float(weight) for weight in weights / weights.mean()]
