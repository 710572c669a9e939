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
from cropping.geometry.boxes import Floats, centres, iou, sides, to_fractions
from cropping.networks.model import ViewNet
from cropping.training import composition_labels, losses
from cropping.training.encoder import View
from cropping.training.loop import fit
from cropping.training.run import Run
from cropping.weights.cards import Card
from cropping.weights.files import BACKBONE

WHOLE = np.array([[0.0, 0, 1, 1]])
VIEWS_A_PHOTO = 4  # of those that people drew, rated or voted on
MAX_RIVALS_OVERLAP = 0.9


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


def _rated_pairs(sample: Sample) -> tuple[Floats, Floats] | None:
    """The photo's best boxes, each against one of its worst."""
    order = np.argsort(-sample.ratings, kind="stable")
    better, worse = order[:VIEWS_A_PHOTO], order[::-1][:VIEWS_A_PHOTO]
    boxes = to_fractions(sample.rated, sample.size)
    differ = sample.ratings[better] > sample.ratings[worse]
    return _won_pairs(boxes[better[differ]], boxes[worse[differ]])


def _drawn_pairs(sample: Sample) -> tuple[Floats, Floats] | None:
    """People's crops, each against a box of its size in the farthest corner."""
    crops = to_fractions(sample.crops[:VIEWS_A_PHOTO], sample.size)
    near = np.where(centres(crops) < 0.5, 1 - sides(crops), 0)
    rivals = np.hstack([near, near + sides(crops)])
    differ = iou(crops, rivals) < MAX_RIVALS_OVERLAP
    return _won_pairs(crops[differ], rivals[differ])


def _won_pairs(winners: Floats, losers: Floats) -> tuple[Floats, Floats] | None:
    if not len(winners):
        return None
    return np.hstack([winners, losers]).reshape(-1, 4), np.tile([1.0, 0], (len(winners), 1))


# What stands in for AVA, best first: what the backbone learns to tell, and what it is judged by.
_PAIRS = {
    _voted_pairs: ("which of two views people voted more pleasing", "majority's choice of a pair"),
    _rated_pairs: ("which of two views people rated higher", "higher rated view of a pair"),
    _drawn_pairs: (
        "telling a person's crop from a box of its size in the farthest corner",
        "drawn view of a pair",
    ),
}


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
    for pairs_of, (description, measure) in _PAIRS.items():
        if any(map(pairs_of, run.training)):
            return Task(description, 1, pairs_of, _pair_loss, measure, _pair_accuracy)
    raise InputError(
        "aesthetic pretraining needs AVA's ratings, or boxes that people voted on, rated or drew;"
        " give --backbone from `cropstudy train aesthetic-backbone`, or train `semantic` alone"
    )


def _pair_loss(outputs: Tensor, votes: Tensor) -> Tensor:
    return losses.vote_shares(outputs.view(-1, 2), votes)


def _pair_accuracy(outputs: Tensor, votes: Floats) -> float:
    return float(metrics.pair_credit(outputs.view(-1, 2).numpy(), votes).mean())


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
    """The whole photo, and a few of people's crops of it and of its voted views, as fractions."""
    parts = np.concatenate([sample.crops[:VIEWS_A_PHOTO], sample.pairs[:VIEWS_A_PHOTO, 0]])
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
