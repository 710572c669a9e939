"""What all the stages of one `cropstudy train` share: photos, device, features and the folder."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.datasets import TEST, TRAIN, Dataset, Sample
from cropping.evaluation.report import evaluate
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints, fingerprint
from cropping.methods.base import Method
from cropping.methods.batches import open_many
from cropping.networks.model import Trunk
from cropping.networks.torch_engine import torch_device
from cropping.training.encoder import Encoder, FrozenEncoder, learning_encoder
from cropping.training.origins import with_origin
from cropping.training.settings import PRESETS, Settings
from cropping.weights.cards import Card
from cropping.weights.files import SUFFIX, save_weights

Net = TypeVar("Net", bound=nn.Module)


@dataclass
class Run:
    dataset: Dataset
    out: Path
    preset: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    holdout: float = 0.0  # the share of the training split to judge by, in place of the test split
    backbone: Path | None = None
    device: str | None = None
    stages: list[str] = field(default_factory=list)  # those that have been started
    _marks: dict[Sample, int] = field(default_factory=dict)
    _encoders: dict[bytes, FrozenEncoder] = field(default_factory=dict)

    def settings(self, stage: str, name: str = "") -> Settings:
        """A stage's settings, from the preset and the overrides.

        Each `name` gets a seed of its own, so that the three scorers err differently.
        """
        settings = replace(PRESETS[self.preset_name][stage], **self.overrides)
        return replace(settings, seed=settings.seed + sum(name.encode()))

    @property
    def preset_name(self) -> str:
        """The preset that was asked for, or else the paper's for its kinds of data or a study's."""
        is_papers_kind = any(
            sample.labels is not None or len(sample.rated) for sample in self.dataset.samples
        )
        return self.preset or ("paper" if is_papers_kind or self.dataset.origin else "light")

    @cached_property
    def has_only_pairs(self) -> bool:
        """Whether nobody drew or rated a box, so that the votes on pairs have to rate them."""
        samples = self.dataset.samples
        has_pairs = any(len(sample.pairs) for sample in samples)
        return has_pairs and all(sample.best_crop is None for sample in samples)

    @cached_property
    def training(self) -> list[Sample]:
        """The training photos that can be read, without those that are held out."""
        held_out = set(self.judged) if self.holdout else set()
        samples = [sample for sample in self.dataset.split(TRAIN) if sample not in held_out]
        if self.has_only_pairs:
            samples = [sample.rated_by_votes() for sample in samples]
        opened = open_many(samples, lambda sample: sample.path or b"")
        for outcome in tqdm(opened, "checking photos", len(samples), leave=False, disable=None):
            if outcome.photo:
                self._marks[outcome.source] = fingerprint(outcome.photo)
            else:
                print(f"{outcome.source.name}: {outcome.error}", file=sys.stderr)
        if not self._marks:
            raise InputError(f"{self.dataset.title} has no photos in its training split")
        return list(self._marks)

    @cached_property
    def judged(self) -> list[Sample]:
        """The photos that the cards' scores are measured on."""
        if not self.holdout:
            return [sample for sample in self.dataset.samples if sample.split == TEST]
        samples = self.dataset.split(TRAIN)
        picked = np.random.default_rng(0).permutation(len(samples))
        return [samples[index] for index in picked[: round(self.holdout * len(samples))]]

    @cached_property
    def judged_title(self) -> str:
        part = "held-out training photos" if self.holdout else "test split"
        return f"{self.dataset.marked_title}, {part}"

    def judge_only_people(self) -> None:
        self.judged = [sample for sample in self.judged if len(sample.people)]
        self.judged_title += f", {len(self.judged)} photos of people"

    def with_crops(self) -> list[Sample]:
        """The training photos that have a crop or rated boxes."""
        if samples := [sample for sample in self.training if sample.best_crop is not None]:
            return samples
        raise InputError(f"{self.dataset.title} has no crops or rated boxes to learn from")

    def tensor(self, values: object) -> Tensor:
        return torch.as_tensor(
            np.asarray(values), dtype=torch.float32, device=torch_device(self.device)
        )

    def placed(self, net: Net) -> Net:
        placed: Net = net.to(torch_device(self.device), memory_format=torch.channels_last)  # type: ignore[call-overload]
        return placed

    def encoder(self, trunk: Trunk, settings: Settings) -> Encoder:
        """What turns views into this trunk's features. Equal frozen trunks share one."""
        if not settings.frozen_trunk:
            return learning_encoder(trunk)
        with torch.no_grad():
            for parameter in trunk.requires_grad_(False).parameters():
                if parameter.ndim == 4:  # as it will be stored, so that equal trunks stay equal
                    parameter.copy_(parameter.half())
        key = b"".join(value.cpu().numpy().tobytes() for value in trunk.parameters())
        return self._encoders.setdefault(key, FrozenEncoder(trunk))

    def path(self, name: str) -> Path:
        return self.out / f"{name}{SUFFIX}"

    def checkpoint(self, name: str) -> Path:
        """The path of a stage's checkpoint. The stage is noted, to delete it at the end."""
        self.out.mkdir(parents=True, exist_ok=True)
        self.stages = list(dict.fromkeys([*self.stages, name]))
        return self.out / f"{name}.checkpoint"

    def save(
        self,
        name: str,
        net: nn.Module,
        card: Card,
        samples: Sequence[Sample],
        earlier_photos: Fingerprints = NO_PHOTOS,
        **metadata: str,
    ) -> Path:
        """Writes a weights file, with the fingerprints of all the photos that it learned from.

        Its card is told who labelled them, where the dataset says.
        """
        card = with_origin(card, self.dataset)
        marks = np.array([self._marks[sample] for sample in samples], dtype=np.uint64)
        arrays = {key: value.cpu().numpy() for key, value in net.state_dict().items()}
        save_weights(self.path(name), arrays, card, np.union1d(marks, earlier_photos), **metadata)
        return self.path(name)

    def scores(self, methods: Sequence[Method]) -> dict[str, dict[str, str]]:
        """Each method's scores for its card. A dataset with nothing to judge by gives none."""
        if not any(sample.can_judge for sample in self.judged):
            return {method.name: {} for method in methods}
        try:
            report = evaluate(methods, self.dataset, self.judged)
        except InputError as error:
            print(f"No scores for the card: {error}", file=sys.stderr)
            return {method.name: {} for method in methods}
        return {
            method.name: report.card_scores(method.name, self.judged_title) for method in methods
        }
