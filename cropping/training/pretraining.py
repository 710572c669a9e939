"""Teaches the backbone a criterion before it learns to crop (Celona et al. 2021, section 3.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.datasets import Sample
from cropping.datasets.published import AVA_RATINGS, COMPOSITION_CLASSES
from cropping.evaluation import metrics
from cropping.geometry.boxes import Floats, to_fractions
from cropping.networks.model import ViewNet
from cropping.training import composition_labels, losses
from cropping.training.encoder import View
from cropping.training.loop import fit
from cropping.training.run import Run
from cropping.weights.cards import Card
from cropping.weights.files import BACKBONE

WHOLE = np.array([[0.0, 0, 1, 1]])


@dataclass
class Task:
    """What a backbone is pretrained on, and how it is judged.

    `examples` gives a photo's views, as fractions, and what the network should say of them.
    """

    description: str
    outputs: int
    examples: Callable[[Sample], tuple[Floats, Floats] | None]
    loss: Callable[[Tensor, Tensor], Tensor]
    measure: str
    judge: Callable[[Tensor, Floats], float]


def pretrain(run: Run, criterion: str) -> Path:
    """Trains a backbone for `aesthetic` or `composition`, and gives its weights file."""
    name = f"{criterion}-backbone"
    settings = run.settings(criterion, criterion)
    task = _aesthetic_task(run) if criterion == "aesthetic" else _composition_task(run)
    torch.manual_seed(settings.seed)
    net = run.placed(ViewNet(True, task.outputs, settings.dropout))
    encode = run.encoder(net.trunk, settings)

    def predict(batch: Sequence[Sample], flipped: bool = False) -> tuple[Tensor, Floats]:
        examples = [(sample, example) for sample in batch if (example := task.examples(sample))]
        views = [
            View(sample.path, flipped, settings.view_side, tuple(box))
            for sample, (boxes, _) in examples
            for box in boxes
        ]
        return net.branch(encode(views)[2]), np.concatenate([labels for _, (_, labels) in examples])

    def loss_of(batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
        # Mirroring would double what a frozen trunk has to compute and keep.
        outputs, labels = predict(batch, not settings.frozen_trunk and rng.random() < 0.5)
        return task.loss(outputs, run.tensor(labels))

    samples = [sample for sample in run.training if task.examples(sample)]
    fit(net, samples, loss_of, settings, run.checkpoint(name))
    scores = {}
    if judged := [sample for sample in run.judged if task.examples(sample)]:
        with torch.no_grad():
            outputs, labels = zip(*(predict([sample]) for sample in judged), strict=True)
        value = task.judge(torch.cat(outputs).cpu(), np.concatenate(labels))
        scores[f"{task.measure}, {run.judged_title}"] = f"{value:.3f}"
    card = Card(
        title=f"{criterion.capitalize()} backbone",
        architecture="MobileNetV2, average pooling and one linear layer.",
        training=f"From ImageNet weights, pretrained on {task.description}"
        f" ({len(samples):,} photos of {run.dataset.title}): {settings.describe()}.",
        scores=scores,
    )
    return run.save(name, net, card, samples, kind=BACKBONE)


def _has_labels(run: Run, count: int) -> bool:
    return any(sample.labels is not None and len(sample.labels) == count for sample in run.training)


def _whole_photo(sample: Sample) -> tuple[Floats, Floats] | None:
    return None if sample.labels is None else (WHOLE, sample.labels[None])


def _voted_pairs(sample: Sample) -> tuple[Floats, Floats] | None:
    if not len(sample.pairs):
        return None
    return to_fractions(sample.pairs.reshape(-1, 4), sample.size), sample.votes


def _aesthetic_task(run: Run) -> Task:
    if _has_labels(run, AVA_RATINGS):
        return Task(
            "the distribution of people's ratings, by the earth mover's loss",
            AVA_RATINGS,
            _whole_photo,
            losses.earth_movers,
            "SROCC of the mean rating",
            _mean_rating_srocc,
        )
    if any(len(sample.pairs) for sample in run.training):
        return Task(
            "which of two views people voted more pleasing",
            1,
            _voted_pairs,
            lambda outputs, votes: losses.vote_shares(outputs.view(-1, 2), votes),
            "majority's choice of a pair",
            lambda outputs, votes: metrics.pair_credit(outputs.view(-1, 2).numpy(), votes).mean(),
        )
    raise InputError(
        "aesthetic pretraining needs AVA's ratings or a pairs.csv, and this dataset has neither;"
        " give --backbone from `cropstudy train aesthetic-backbone`, or train `semantic` alone"
    )


def _mean_rating_srocc(logits: Tensor, counts: Floats) -> float:
    ratings = np.arange(AVA_RATINGS)
    return metrics.srocc(logits.softmax(1).numpy() @ ratings, counts @ ratings / counts.sum(axis=1))


def _composition_task(run: Run) -> Task:
    count = len(COMPOSITION_CLASSES)
    description, examples = "nine composition classes as people labelled them", _whole_photo
    if not _has_labels(run, count):
        description = (
            "the paper's nine composition classes, model-labelled from lines, symmetry,"
            " repetition and the subject's position"
        )
        examples = _model_labelled([*run.training, *run.judged]).get  # type: ignore[assignment]
    return Task(
        description,
        count,
        examples,
        binary_cross_entropy_with_logits,
        "top class among the photo's labels",
        lambda logits, flags: flags[np.arange(len(flags)), logits.argmax(1)][flags.any(1)].mean(),
    )


def _views_to_label(sample: Sample) -> Floats:
    """The whole photo, people's crops of it and a few of its voted views, as fractions."""
    parts = np.concatenate([sample.crops, sample.pairs[:4, 0]])
    return np.concatenate([WHOLE, to_fractions(parts, sample.size)])


def _model_labelled(samples: Sequence[Sample]) -> dict[Sample, tuple[Floats, Floats]]:
    """Each photo's views, with composition classes from `composition_labels`."""
    boxes = [_views_to_label(sample) for sample in samples]
    cues = [
        composition_labels.cues(
            View(sample.path, False, composition_labels.SIDE, tuple(box)).pixels()
        )
        for sample, views in zip(
            tqdm(samples, "labelling", leave=False, disable=None), boxes, strict=True
        )
        for box in views
    ]
    labels = np.split(
        composition_labels.label(np.array(cues)), np.cumsum([len(views) for views in boxes])[:-1]
    )
    return dict(zip(samples, zip(boxes, labels, strict=True), strict=True))
