"""Trains a network to score the boxes of a photo (Celona et al. 2021, sections 3.1 and 4.3)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cropping.datasets import Sample
from cropping.evaluation.metrics import has_equal_area
from cropping.geometry.boxes import Floats, mirrored, to_fractions
from cropping.geometry.candidates import candidates
from cropping.images.photos import preview_size
from cropping.networks.model import Branch, CropNet, Scales, ViewBranch
from cropping.training import losses
from cropping.training.encoder import View
from cropping.training.loop import fit
from cropping.training.run import Run
from cropping.training.settings import Settings
from cropping.training.targets import BOXES_A_PHOTO, Targets

PAIRS_A_PHOTO = 6
PHOTOS_TO_STANDARDISE_BY = 300


class Cropper:
    """Trains `net` in place on the run's photos that have crops or ratings."""

    def __init__(self, run: Run, net: CropNet, settings: Settings) -> None:
        self.run, self.net, self.settings = run, run.placed(net), settings
        self.samples = run.with_crops()
        self.encode = run.encoder(net.trunk, settings)
        self.targets = Targets(self.samples)

    def train(self, name: str) -> None:
        checkpoint = self.run.checkpoint(name)
        fit(
            self.net,
            self.samples,
            self.loss,
            self.settings,
            checkpoint,
            lambda sample: preview_size(sample.size),
        )
        self._standardise()

    def scores(self, batch: Sequence[Sample], flips: Sequence[bool], boxes: Floats) -> Tensor:
        """The network's scores of `boxes`, on photos that are mirrored where `flips` says.

        `boxes` are (photo, box, 4), in fractions of the photos as they were before flipping.
        """
        scores: Tensor = self.net.branch(*self.scales(batch, flips), self.flipped(boxes, flips))
        return scores

    def scales(self, batch: Sequence[Sample], flips: Sequence[bool]) -> Scales:
        """The trunk's features of each photo, or of its mirror image."""
        views = [View(sample.path, flip) for sample, flip in zip(batch, flips, strict=True)]
        return self.encode(views)

    def flipped(self, boxes: Floats, flips: Sequence[bool]) -> Tensor:
        return self.run.tensor(np.where(np.array(flips)[:, None, None], mirrored(boxes), boxes))

    def loss(self, batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
        drawn, wanted = zip(*(self.targets.draw(sample, rng) for sample in batch), strict=True)
        pairs, votes = zip(*(_draw_pairs(sample, rng) for sample in batch), strict=True)
        flips = (rng.random(len(batch)) < 0.5).tolist()
        scores = self.scores(batch, flips, np.concatenate([drawn, pairs], axis=1))
        targets, counts = self.run.tensor(wanted), self.run.tensor(votes).view(-1, 2)
        voted = counts.sum(dim=1) > 0
        pair_scores = scores[:, BOXES_A_PHOTO:].reshape(-1, 2)
        return self.box_loss(scores[:, :BOXES_A_PHOTO], targets) + (
            self.settings.pairs * losses.vote_shares(pair_scores[voted], counts[voted])
        )

    def box_loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return losses.of_boxes(scores, targets, self.settings)

    def describe(self) -> str:
        """How the network was trained, for its card."""
        settings = self.settings
        is_rated = any(len(sample.rated) for sample in self.samples)
        weights = {"smooth L1": settings.regression, "a listwise loss": settings.listwise}
        used = [loss for loss, weight in weights.items() if weight]
        aim = "people's ratings" if is_rated else "overlap with a person's crop"
        if self.run.has_only_pairs:
            aim = "the share of people's votes on its pairs that each box won"
        has_pairs = settings.pairs and any(len(sample.pairs) for sample in self.samples)
        return (
            f"Trained to crop on {len(self.samples):,} photos of {self.run.dataset.title},"
            f" by {' and '.join(used)} on {aim}"
            f"{', and by the votes on pairs of equal area' if has_pairs else ''}:"
            f" {settings.describe()}."
        )

    @torch.no_grad()
    def _standardise(self) -> None:
        step = max(1, len(self.samples) // PHOTOS_TO_STANDARDISE_BY)
        scores = []
        for sample in self.samples[::step]:
            boxes = to_fractions(candidates(sample.size, grid=self.settings.grid), sample.size)
            scores.append(self.scores([sample], [False], boxes[None])[0])
        standardise(self.net.branch, torch.cat(scores))


def standardise(branch: Branch | ViewBranch, scores: Tensor) -> None:
    """Sets a branch's constants, so that these raw scores get mean 0 and spread 1."""
    branch.score_mean.fill_(scores.mean())
    branch.score_spread.fill_(scores.std().clamp(min=1e-6))


def _draw_pairs(sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Some of a photo's voted pairs and their votes, padded with pairs that have no votes.

    Only pairs of equal area are drawn: others mostly teach that larger is better.
    """
    boxes, votes = np.tile([0.0, 0, 1, 1], (PAIRS_A_PHOTO, 2, 1)), np.zeros((PAIRS_A_PHOTO, 2))
    picked = rng.permutation(np.flatnonzero(has_equal_area(sample.pairs)))[:PAIRS_A_PHOTO]
    boxes[: len(picked)] = to_fractions(sample.pairs[picked], sample.size)
    votes[: len(picked)] = sample.votes[picked]
    return boxes.reshape(-1, 4), votes
