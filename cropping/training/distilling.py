"""Teaches cropping networks to score boxes as their teachers do, on random views of the photos."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.stats import trim_mean
from torch import Tensor, nn
from torch.nn import functional

from cropping.datasets import Sample
from cropping.geometry.boxes import sides, to_fractions
from cropping.geometry.candidates import candidates
from cropping.networks.model import COARSE, FINE, MIDDLE, CropNet
from cropping.networks.torch_engine import torch_device
from cropping.training import losses
from cropping.training.cropper import PHOTOS_TO_STANDARDISE_BY, standardise
from cropping.training.encoder import opened_photo
from cropping.training.loop import fit, low_precision
from cropping.training.run import Run
from cropping.training.settings import Settings
from cropping.training.sizing import size_bias, within_reach
from cropping.training.teachers.maps import EMBEDDING, SUBJECT_MAPS, Maps
from cropping.training.teachers.panel import Panel
from cropping.training.views import is_upright, random_views

TRIMMED = 0.1  # of people's widths and heights, at each end: a few crops are tiny


class Students(nn.Module):
    """Cropping networks that share one trunk, so that together they cost little more than one."""

    def __init__(self, names: Sequence[str], dropout: float) -> None:
        super().__init__()
        self.nets = {name: CropNet(pretrained=True, dropout=dropout) for name in names}
        self.trunk = self.nets[names[0]].trunk
        for net in self.nets.values():
            net.trunk = self.trunk
        self.branches = nn.ModuleList(net.branch for net in self.nets.values())
        # Only for training: a target at every cell teaches far more than the boxes' labels do.
        self.imitators = nn.ModuleList(
            nn.Conv2d(FINE + MIDDLE + COARSE, SUBJECT_MAPS + EMBEDDING, 1) for _ in names
        )


def distil(run: Run, panel: Panel, settings: Settings) -> dict[str, CropNet]:
    """A trained network for each teacher of the panel, by name."""
    names, device = list(panel.sources), torch_device(run.device)
    torch.manual_seed(settings.seed)
    students = run.placed(Students(names, settings.dropout))
    students.trunk.requires_grad_(not settings.frozen_trunk)
    # The first blocks cost the most, and their edges and textures serve as they are.
    students.trunk.early.requires_grad_(False)

    def loss_of(batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
        views = random_views(batch, rng, device)
        lesson = panel.lesson(views, rng)
        terms = []
        with low_precision(device):
            scales = students.trunk(views.pixels)
            for (name, net), imitator in zip(
                students.nets.items(), students.imitators, strict=True
            ):
                features = net.branch.joined(*scales)
                scores = net.branch.scores(features, lesson.boxes)
                imitation = _imitation_loss(imitator(features).float(), lesson.maps)
                terms.append(
                    losses.of_boxes(scores, lesson.labels[name], settings)
                    + settings.imitation * imitation
                )
        return torch.stack(terms).mean()

    fit(students, run.training, loss_of, settings, run.checkpoint("-".join(names)), is_upright)
    return students.nets


@torch.no_grad()
def calibrate(run: Run, net: CropNet, grid: str, to_peoples_size: bool) -> None:
    """Standardises the scores of the training photos' candidates, after setting the size bias."""
    samples = run.with_crops()
    scores, lengths = [], []
    for sample in samples[:: max(1, len(samples) // PHOTOS_TO_STANDARDISE_BY)]:
        boxes = to_fractions(candidates(sample.size, grid=grid), sample.size)
        scales = net.trunk.of_images([opened_photo(sample.path).preview])
        scores.append(net.branch(*scales, run.tensor(boxes[None]))[0].cpu().numpy().astype(float))
        lengths.append(sides(boxes))
    bias = np.zeros(2)
    if to_peoples_size:
        crops = [to_fractions(np.asarray(sample.best_crop), sample.size) for sample in samples]
        peoples = np.asarray(trim_mean(sides(crops), TRIMMED))
        bias = size_bias(scores, lengths, within_reach(peoples, np.concatenate(lengths)))
    net.branch.size_bias.copy_(run.tensor(bias))
    standardise(net.branch, run.tensor(np.concatenate(scores) + np.concatenate(lengths) @ bias))


def _imitation_loss(guesses: Tensor, maps: Maps) -> Tensor:
    """How far each cell's guess is from the teachers' maps of the subject and their embedding."""
    subject, patches = guesses.split([SUBJECT_MAPS, EMBEDDING], dim=1)
    misplaced = functional.kl_div(
        subject.flatten(2).log_softmax(dim=2), maps.subject.flatten(2), reduction="batchmean"
    )
    return misplaced / SUBJECT_MAPS + 1 - functional.cosine_similarity(patches, maps.patches).mean()
