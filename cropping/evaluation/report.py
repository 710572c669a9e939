"""How well methods do on a dataset, beside the floors, with intervals from resampling photos."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.stats import bootstrap
from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.datasets import Dataset, Sample
from cropping.evaluation import metrics
from cropping.evaluation.floors import floors
from cropping.geometry.boxes import Floats, area, as_boxes, iou
from cropping.images.fingerprints import fingerprint, was_trained_on
from cropping.images.photos import Photo
from cropping.methods.base import Batch, Method, Scorer
from cropping.methods.batches import open_many

RESAMPLES, RESAMPLES_AT_ONCE = 2000, 100
IOU, DISPLACEMENT, AREA = "IoU", "boundary displacement", "crop area"
EQUAL_PAIRS, ALL_PAIRS = "equal-area pairs", "all pairs"
HEADLINES = (IOU, DISPLACEMENT, AREA, EQUAL_PAIRS, ALL_PAIRS, "PLCC", "SROCC", "Acc1/5", "Acc1/10")


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None
    n: int  # photos, or pairs

    def __str__(self) -> str:
        interval = "" if self.low is None else f" ({self.low:.3f} to {self.high:.3f})"
        return f"{self.value:.3f}{interval}"


@dataclass
class Report:
    """What each row, a method or a floor, scored on each photo.

    `tallies[row][metric][photo]` is a total and the count of things that it adds up.
    """

    tallies: dict[str, dict[str, dict[str, tuple[float, int]]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    floors: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    boxes: dict[str, dict[str, Floats]] = field(default_factory=lambda: defaultdict(dict))

    def estimates(self, row: str) -> dict[str, Estimate]:
        """A row's value and interval on each metric."""
        return {
            metric: _bootstrap(np.array(list(by_photo.values())))
            for metric, by_photo in self.tallies[row].items()
        }

    def difference(self, row: str, other: str, metric: str) -> Estimate:
        """One row's metric less another's, with both judged on the same resampled photos."""
        theirs = self.tallies[other][metric]
        mine = self.tallies[row][metric].items()
        return _bootstrap(np.array([(total - theirs[name][0], n) for name, (total, n) in mine]))

    def card_scores(self, row: str, where: str) -> dict[str, str]:
        """The row's headline figures, each with the best floor's."""
        by_floor = [self.estimates(floor) for floor in self.floors]
        scores = {}
        for metric, estimate in self.estimates(row).items():
            if metric in HEADLINES:
                values = [floor[metric].value for floor in by_floor if metric in floor]
                best = min(values) if metric == DISPLACEMENT else max(values)
                beside = "" if metric == AREA else f"; without looking at the photo, {best:.3f}"
                scores[f"{metric}, {where}"] = f"{estimate}{beside}"
        return scores


def evaluate(
    methods: Sequence[Method],
    dataset: Dataset,
    samples: Sequence[Sample],
    keep_trained: bool = False,
) -> Report:
    """Measures the methods and the floors on these samples, one photo at a time.

    A photo that any of the methods was trained on is left out for all, unless `keep_trained`.
    """
    samples = [sample for sample in samples if sample.can_judge]
    if not samples:
        raise InputError(
            f"this split of {dataset.title} has no crops, ratings or pairs to judge by"
        )
    report = Report()
    opened = open_many(samples if methods else (), lambda sample: sample.path or b"")
    for outcome in tqdm(opened, "evaluating", len(samples), leave=False, disable=None):
        sample, photo = outcome.source, outcome.photo
        if not photo:
            report.left_out[sample.name] = str(outcome.error)
        elif not keep_trained and (seen := _trained_on(photo, methods)):
            report.left_out[sample.name] = f"{seen} was trained on it"
        else:
            _judge_methods(report, methods, sample, photo, dataset.same_annotators)
    samples = [sample for sample in samples if sample.name not in report.left_out]
    if not samples:
        name, cause = next(iter(report.left_out.items()))
        raise InputError(f"no photo is left to judge by; {name}, for one: {cause}")
    for floor, sample in itertools.product(floors(dataset), samples):
        box = None if floor.box is None else floor.box * (*sample.size, *sample.size)
        annotated = _annotated_boxes(sample)
        scores = floor.score(sample, annotated) if floor.score and len(annotated) else None
        _record(report, floor.name, sample, box, scores, dataset.same_annotators)
    report.floors = [
        row for row in report.tallies if row not in {method.name for method in methods}
    ]
    return report


def _trained_on(photo: Photo, methods: Sequence[Method]) -> str:
    """The name of a method that was trained on the photo, or an empty text."""
    mark = fingerprint(photo)
    return next(
        (method.name for method in methods if was_trained_on(mark, method.training_photos)), ""
    )


def _annotated_boxes(sample: Sample) -> Floats:
    """The boxes that people rated, and then those of the pairs that they voted on."""
    return np.concatenate([sample.rated, sample.pairs.reshape(-1, 4)])


def _judge_methods(
    report: Report, methods: Sequence[Method], sample: Sample, photo: Photo, by_annotator: bool
) -> None:
    annotated = _annotated_boxes(sample)
    if len(sample.people):
        photo.people = sample.people
    cropping = Batch([photo])
    scoring = Batch([photo], given_boxes=[annotated], features=cropping.features)
    for method in methods:
        box = as_boxes(method.crop_batch(cropping)[0][0].box) if len(sample.crops) else None
        scores = (
            method.score_batch(scoring)[0]
            if isinstance(method, Scorer) and len(annotated)
            else None
        )
        _record(report, method.name, sample, box, scores, by_annotator)


def _record(
    report: Report,
    row: str,
    sample: Sample,
    box: Floats | None,
    scores: Floats | None,
    by_annotator: bool,
) -> None:
    """Tallies every metric that a row's box and scores allow on this photo."""
    measures: list[tuple[str, Floats | float]] = []
    if box is not None and len(sample.crops) and sample.path:
        report.boxes[row][sample.name] = box
        measures += _measure_box(sample, box, by_annotator)
    if scores is not None:
        measures += _measure_ratings(sample, scores[: len(sample.rated)])
        measures += _measure_pairs(sample, scores[len(sample.rated) :].reshape(-1, 2))
    for metric, values in measures:
        if count := np.size(values):
            report.tallies[row][metric][sample.name] = (float(np.sum(values)), count)


def _measure_box(sample: Sample, box: Floats, by_annotator: bool) -> Iterator[tuple[str, float]]:
    overlaps = iou(sample.crops, box)
    shifts = metrics.boundary_displacement(box, sample.crops, sample.size)
    yield IOU, overlaps.max()
    yield DISPLACEMENT, shifts[overlaps.argmax()]
    yield AREA, float(area(box) / np.prod(sample.size))
    if by_annotator:
        for number, (overlap, shift) in enumerate(zip(overlaps, shifts, strict=True), start=1):
            yield f"{IOU}, photographer {number}", overlap
            yield f"{DISPLACEMENT}, photographer {number}", shift


def _measure_ratings(sample: Sample, scores: Floats) -> Iterator[tuple[str, float]]:
    if len(scores) < 2:
        return
    yield "PLCC", metrics.plcc(scores, sample.ratings)
    yield "SROCC", metrics.srocc(scores, sample.ratings)
    for weighted, n, k in itertools.product((False, True), (5, 10), (1, 2, 3, 4)):
        accuracy = metrics.top_accuracy(scores, sample.ratings, k, n, weighted)
        prefix = "weighted " if weighted else ""
        yield f"{prefix}Acc{k}/{n}", accuracy


def _measure_pairs(sample: Sample, scores: Floats) -> Iterator[tuple[str, Floats]]:
    decided = sample.votes[:, 0] != sample.votes[:, 1]
    credit = metrics.pair_credit(scores, sample.votes)[decided]
    equal = metrics.has_equal_area(sample.pairs)[decided]
    yield ALL_PAIRS, credit
    yield EQUAL_PAIRS, credit[equal]
    yield "unequal-area pairs", credit[~equal]


def _bootstrap(tallies: Floats) -> Estimate:
    """The mean of what the photos' tallies add up, with a 95% interval from resampling photos."""
    total, count = tallies.sum(axis=0)
    if len(tallies) < 2:
        return Estimate(float(total / count), None, None, int(count))

    def mean(totals: Floats, counts: Floats, axis: int) -> Floats:
        return np.asarray(totals.sum(axis) / counts.sum(axis))

    low, high = bootstrap(
        (tallies[:, 0], tallies[:, 1]),
        mean,
        n_resamples=RESAMPLES,
        batch=RESAMPLES_AT_ONCE,
        vectorized=True,
        paired=True,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(float(total / count), float(low), float(high), int(count))
