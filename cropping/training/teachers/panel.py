"""Fits a teacher for each scorer to what people chose, and has them label the boxes of any view."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_iou
from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, iou, to_fractions
from cropping.methods.consensus import CONSENSUS
from cropping.networks.torch_engine import torch_device
from cropping.training.run import Run
from cropping.training.settings import Settings
from cropping.training.targets import OVERLAP_MEAN, OVERLAP_SPREAD
from cropping.training.teachers.cues import CUES, area_cues
from cropping.training.teachers.drawn import DrawnCrops
from cropping.training.teachers.linear import Choices, fit_linear_model
from cropping.training.teachers.maps import Maps, Viewer
from cropping.training.views import Views

PAIRS, CROPS = "pairs", "crops"
# What each teacher is fitted to, and with which weight.
SOURCES = {
    "aesthetic": {PAIRS: 1.0},
    "composition": {CROPS: 1.0},
    "semantic": {PAIRS: 1.0, CROPS: 0.5},
    CONSENSUS: {CROPS: 1.0},
}
# These bound the memory that fitting takes.
MAX_PHOTOS, MAX_PAIRS_A_PHOTO = 2000, 20
RIVAL_CROPS = 64  # of other photos, among which a teacher looks for the person's own
OVERLAP_TEMPERATURE = 0.04
# Shared among near-equal crops, a choice looks less sure than it is.
CONSENSUS_SHARPNESS = 1.75
RANDOM_BOXES, DRAWN_BOXES, LIKELY_CROPS = 96, 32, 128
PHOTOS_TO_STANDARDISE_BY = 100


class Lesson(NamedTuple):
    """Boxes as (view, box, 4) in fractions, each teacher's labels for them, and the views' maps."""

    boxes: Tensor
    labels: dict[str, Tensor]
    maps: Maps


class Panel:
    """The named teachers, fitted to the run's training photos."""

    def __init__(self, run: Run, names: Sequence[str], settings: Settings) -> None:
        self._run, self._prior = run, settings.prior
        self._drawn = DrawnCrops(run.with_crops())
        has_pairs = any(sample.votes.any() for sample in run.training)
        self.sources = {
            name: [source for source in SOURCES[name] if source == CROPS or has_pairs]
            for name in names
        }
        if not all(self.sources.values()):
            raise InputError(
                "`aesthetic` learns from voted pairs, and this dataset has no pairs.csv; train"
                " `composition` and `semantic` by themselves, `aesthetic` with a --backbone from"
                " `cropstudy train aesthetic-backbone`, and then `fusion`"
            )
        self._viewer = Viewer(torch_device(run.device))
        rng = np.random.default_rng(settings.seed)
        samples = [run.training[index] for index in rng.permutation(len(run.training))]
        voted = [sample for sample in samples if sample.votes.any()]
        cropped = [sample for sample in samples if sample.best_crop is not None]
        fitted_on = list(dict.fromkeys([*voted[:MAX_PHOTOS], *cropped[:MAX_PHOTOS]]))
        self.photos = len(fitted_on)
        choices = self._choices(fitted_on, rng)
        self._models = {name: fit_linear_model(choices[name]) for name in names}
        self._spreads = self._merit_spreads(samples[:PHOTOS_TO_STANDARDISE_BY], rng)

    def lesson(self, views: Views, rng: np.random.Generator) -> Lesson:
        """Labels boxes of all sizes and shapes in each view."""
        count = len(views.windows)
        drawn = self._drawn.draw(views.size, count * (DRAWN_BOXES + LIKELY_CROPS), rng)
        shown, likely = (
            self._run.tensor(drawn).view(count, -1, 4).split([DRAWN_BOXES, LIKELY_CROPS], dim=1)
        )
        boxes = torch.cat([self._run.tensor(_random_boxes(count, rng)), shown], dim=1)
        maps = self._viewer.of_views(views)
        overlaps = (torch.vmap(box_iou)(boxes, likely) - OVERLAP_MEAN) / OVERLAP_SPREAD
        labels = {}
        for name, model in self._models.items():
            if name == CONSENSUS:
                log_odds = model.log_odds(CUES[name](maps, likely), likely)
                chances = (CONSENSUS_SHARPNESS * log_odds).softmax(dim=1)
                labels[name] = (overlaps * chances[:, None]).sum(dim=2)
            else:
                merit = self._merit(name, maps, boxes) / self._spreads[name]
                labels[name] = merit + self._prior * overlaps.mean(dim=2)
        return Lesson(boxes, labels, maps)

    def _merit(self, name: str, maps: Maps, boxes: Tensor) -> Tensor:
        """How much better each box is than the view's random boxes of the same area."""
        merit = self._models[name].merit(CUES[name](maps, boxes))[..., None]
        terms = torch.cat([torch.ones_like(merit), area_cues(boxes)], dim=2)
        trend = torch.linalg.pinv(terms[:, :RANDOM_BOXES]) @ merit[:, :RANDOM_BOXES]
        return (merit - terms @ trend)[..., 0]

    def _merit_spreads(
        self, samples: Sequence[Sample], rng: np.random.Generator
    ) -> dict[str, Tensor]:
        merits = defaultdict(list)
        criteria = [name for name in self._models if name != CONSENSUS]
        if not criteria:
            return {}
        for sample in samples:
            maps = self._viewer.of_photo(sample)
            boxes = self._run.tensor(_random_boxes(1, rng))
            for name in criteria:
                merits[name].append(self._merit(name, maps, boxes))
        return {name: torch.cat(values).std().clamp(min=1e-6) for name, values in merits.items()}

    def _choices(
        self, samples: Sequence[Sample], rng: np.random.Generator
    ) -> dict[str, list[Choices]]:
        """For each teacher, the choices of each of its sources."""
        by_photo = defaultdict(list)
        for sample in tqdm(samples, "fitting teachers", leave=False, disable=None):
            maps = self._viewer.of_photo(sample)
            for source, sets in self._sets(sample, rng).items():
                boxes, shares = map(self._run.tensor, sets)
                for name in (name for name, used in self.sources.items() if source in used):
                    cues = CUES[name](maps, boxes.view(1, -1, 4))
                    cues = [cue.view(*shares.shape, -1) for cue in cues]
                    by_photo[name, source].append((*cues, boxes, shares))
        choices = defaultdict(list)
        for name, sources in self.sources.items():
            for source in (source for source in sources if (name, source) in by_photo):
                *cues, all_boxes, all_shares = map(
                    torch.cat, zip(*by_photo.pop((name, source)), strict=True)
                )
                choices[name].append(Choices(cues, all_boxes, all_shares, SOURCES[name][source]))
        return choices

    def _sets(self, sample: Sample, rng: np.random.Generator) -> dict[str, tuple[Floats, Floats]]:
        """By source, a photo's sets of boxes as (set, box, 4), and how the choice was shared."""
        sets = {}
        if len(voted := np.flatnonzero(sample.votes.sum(axis=1))[:MAX_PAIRS_A_PHOTO]):
            shares = sample.votes[voted] / sample.votes[voted].sum(axis=1, keepdims=True)
            sets[PAIRS] = to_fractions(sample.pairs[voted], sample.size), shares
        if sample.best_crop is not None:
            # All of these are people's crops, so large and safe boxes gain nothing by being so.
            rivals = self._drawn.draw(sample.size, RIVAL_CROPS, rng)
            overlaps = iou(rivals, to_fractions(sample.best_crop, sample.size))
            nearness = np.exp(overlaps / OVERLAP_TEMPERATURE)
            sets[CROPS] = rivals[None], nearness[None] / nearness.sum()
        return sets


def _random_boxes(views: int, rng: np.random.Generator) -> Floats:
    """Random boxes, as (view, box, 4). Many lie on an edge, as candidates and people's crops do."""
    shape = (views, RANDOM_BOXES, 2)
    lengths = rng.triangular(0.2, 0.8, 1.25, shape).clip(max=1)
    near = rng.uniform(-0.2, 1.2, shape).clip(0, 1) * (1 - lengths)
    return np.concatenate([near, near + lengths], axis=2)
