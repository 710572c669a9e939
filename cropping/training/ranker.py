"""Trains the Siamese ranking networks. VFN and VEN differ in the views that they compare."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, as_boxes, sides, to_fractions
from cropping.networks.model import ViewNet
from cropping.training import losses
from cropping.training.cropper import PHOTOS_TO_STANDARDISE_BY, standardise
from cropping.training.encoder import View
from cropping.training.loop import fit
from cropping.training.run import Run
from cropping.training.settings import Settings
from cropping.training.targets import overlap_targets

MARGIN = 1.0
DENSE_VIEWS, PARTS = 8, 4
WHOLE = as_boxes((0, 0, 1, 1))

Ranking = tuple[Floats, Floats]  # views as fractions of the photo, and which should be ahead
Rankings = Callable[[Sample, np.random.Generator], list[Ranking]]


def vfn_rankings(sample: Sample, rng: np.random.Generator) -> list[Ranking]:
    """The pairs that VFN learns from: a person's crop against parts of it, and voted pairs."""
    if sample.best_crop is None:
        return _voted(sample)
    good = to_fractions(sample.best_crop, sample.size)
    beats_a_part = [(np.vstack([good, part]), as_boxes([1, 0])) for part in _parts(good, rng)]
    return [*beats_a_part, *_voted(sample)]


def _voted(sample: Sample) -> list[Ranking]:
    return list(zip(to_fractions(sample.pairs, sample.size), sample.votes, strict=True))


def _parts(view: Floats, rng: np.random.Generator) -> Floats:
    """Random crops of a view."""
    lengths = rng.uniform(0.5, 0.8, (PARTS, 1)) * sides(view)
    near = view[:2] + rng.uniform(-0.3, 1.3, lengths.shape).clip(0, 1) * (sides(view) - lengths)
    return np.hstack([near, near + lengths])


def ven_rankings(sample: Sample, rng: np.random.Generator) -> list[Ranking]:
    """Dense views of one photo: the pairs that people voted on, and views near their crop."""
    if sample.best_crop is None:
        return _voted(sample)
    good = to_fractions(sample.best_crop, sample.size)
    views = np.vstack([good, WHOLE, rng.uniform(0, 0.3, (DENSE_VIEWS, 4)) * (1, 1, -1, -1) + WHOLE])
    return [(views, overlap_targets(views, good[None]).round()), *_voted(sample)]


def train_ranker(
    run: Run,
    name: str,
    net: ViewNet,
    samples: Sequence[Sample],
    rankings: Rankings,
    settings: Settings,
) -> None:
    """Trains `net` in place on the rankings of each photo, and standardises its scores."""
    encode = run.encoder(run.placed(net).trunk, settings)

    def ranked(batch: Sequence[Sample]) -> list[tuple[Tensor, Floats]]:
        # The same views in every epoch, so that the trunk sees each of them once.
        photo_rankings = [
            (sample.path, *ranking)
            for sample in batch
            for ranking in rankings(
                sample, np.random.default_rng([settings.seed, zlib.crc32(sample.name.encode())])
            )
        ]
        views = [
            View(path, False, settings.view_side, tuple(box))
            for path, boxes, _ in photo_rankings
            for box in boxes
        ]
        targets = [wanted for _, _, wanted in photo_rankings]
        scores = net.branch(encode(views)[2])[:, 0].split([len(wanted) for wanted in targets])
        return list(zip(scores, targets, strict=True))

    def loss_of(batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
        terms = [
            losses.ranking_hinge(scores[None], run.tensor(wanted)[None], MARGIN) * (len(scores) - 1)
            for scores, wanted in ranked(batch)
        ]
        return torch.stack(terms).mean()

    fit(net, samples, loss_of, settings, run.checkpoint(name))
    with torch.no_grad():
        first_scores = [ranked([sample])[0][0] for sample in samples[:PHOTOS_TO_STANDARDISE_BY]]
        standardise(net.branch, torch.cat(first_scores))
