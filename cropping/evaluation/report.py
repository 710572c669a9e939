"""How well methods do on a dataset, beside the floors, with intervals from resampling photos."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy
from tqdm import tqdm

from cropping.common.errors import InputError, PhotoError
from cropping.datasets import Dataset, Sample
from cropping.evaluation import metrics
from cropping.evaluation.floors import floors
from cropping.evaluation.given import GivenCrops, cropped_shapes
from cropping.geometry.boxes import Floats, Size, area, as_boxes, iou, reshaped, whole_pixels
from cropping.geometry.candidates import parse_aspect
from cropping.images.fingerprints import fingerprint, was_trained_on
from cropping.images.photos import Photo, PhotoLike
from cropping.methods.base import Batch, Method, Scorer
from cropping.methods.batches import Outcome, open_many

RESAMPLES, RESAMPLES_AT_ONCE = 2000, 100
IOU, DISPLACEMENT, AREA = "IoU", "boundary displacement", "crop area"
EQUAL_PAIRS, ALL_PAIRS = "equal-area pairs", "all pairs"
MEAN_IOU, BEST_BOX = "mean IoU", "Acc1/1"
HEADLINES = (
    IOU, MEAN_IOU, DISPLACEMENT, AREA, EQUAL_PAIRS, ALL_PAIRS, "PLCC", "SROCC", BEST_BOX, "Acc1/5",
    "Acc1/10",
)  # fmt: skip
PEOPLE = "people with each other"  # a row that is neither a method nor a floor
TOP_RANKS = (5, 10)  # the N of Acc K/N


def metric_at(metric: str, aspect: str) -> str:
    """The name of a metric's figure for one of several shapes."""
    return f"{metric}, {aspect or 'free shape'}"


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

    `tallies[row][metric][photo]` is a total and the count of things that it adds up. A
    photo's shapes add up too, so that they are resampled together.
    """

    tallies: dict[str, dict[str, dict[str, tuple[float, int]]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    floors: list[str] = field(default_factory=list)
    photos: int = 0  # that were judged
    left_out: dict[str, str] = field(default_factory=dict)
    circular: list[str] = field(default_factory=list)  # methods whose crops are mostly people's own
    boxes: dict[str, dict[str, Floats]] = field(default_factory=lambda: defaultdict(dict))
    same_annotators: bool = False
    has_several_shapes: bool = False

    def tally(self, row: str, metric: str, photo: str, aspect: str, values: Floats | float) -> None:
        """Adds values to a metric, and to its figure for this shape if that is a headline."""
        names = [metric]
        if self.has_several_shapes and metric in HEADLINES:
            names.append(metric_at(metric, aspect))
        for name in names if np.size(values) else ():
            total, count = self.tallies[row][name].get(photo, (0, 0))
            self.tallies[row][name][photo] = total + float(np.sum(values)), count + np.size(values)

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
    methods: Sequence[Method | GivenCrops],
    dataset: Dataset,
    samples: Sequence[Sample],
    keep_trained: bool = False,
    opener: Callable[[Sample], PhotoLike] = lambda sample: sample.path or b"",
) -> Report:
    """Measures the methods and the floors on these samples, one photo at a time.

    A photo is left out for all if any of the methods has no crop of it or, unless
    `keep_trained`, was trained on it.
    """
    samples = [sample for sample in samples if sample.can_judge]
    if not samples:
        raise InputError(
            f"this split of {dataset.title} has no crops, ratings or pairs to judge by"
        )
    shapes = {aspect for sample in samples for aspect in sample.by_shape()}
    report = Report(same_annotators=dataset.same_annotators, has_several_shapes=len(shapes) > 1)
    given = _admit_given(
        report, [each for each in methods if isinstance(each, GivenCrops)], samples
    )
    run = [method for method in methods if not isinstance(method, GivenCrops)]
    trained = [] if keep_trained else [each for each in methods if len(each.training_photos)]
    wanted = [sample for sample in samples if sample.name not in report.left_out]
    needs_photos = run or (trained and any(sample.fingerprint is None for sample in wanted))
    outcomes = open_many(wanted, opener) if needs_photos else map(Outcome, wanted)
    for outcome in tqdm(outcomes, "evaluating", len(wanted), leave=False, disable=None):
        sample, photo = outcome.source, outcome.photo
        if outcome.error:
            report.left_out[sample.name] = str(outcome.error)
        elif trained and (seen := _trained_on(sample, photo, trained)):
            report.left_out[sample.name] = f"{seen} was trained on it"
        else:
            try:
                if photo:
                    _judge_methods(report, run, sample, photo)
                _judge_given(report, given, sample)
            except PhotoError as error:
                report.left_out[sample.name] = str(error)
    samples = [sample for sample in samples if sample.name not in report.left_out]
    if not samples:
        name, cause = next(iter(report.left_out.items()))
        raise InputError(f"no photo is left to judge by; {name}, for one: {cause}")
    report.photos = len(samples)
    at_shapes = [at_shape for sample in samples for at_shape in sample.by_shape().items()]
    for floor, (aspect, sample) in itertools.product(floors(dataset), at_shapes):
        box = None
        if floor.box is not None and sample.has_size:
            box = _in_shape(floor.box * (*sample.size, *sample.size), aspect, sample.size)
        annotated = _annotated_boxes(sample)
        scores = floor.score(sample, annotated) if floor.score and len(annotated) else None
        _record(report, floor.name, sample, aspect, box, scores)
    report.floors = [
        row for row in report.tallies if row not in {method.name for method in methods}
    ]
    for aspect, sample in at_shapes:
        if len(sample.crops) > 1:
            report.tally(PEOPLE, MEAN_IOU, sample.name, aspect, metrics.mutual_iou(sample.crops))
    return report


def _in_shape(box: Floats, aspect: str, size: Size) -> Floats:
    """The box itself if the shape is free, and else the most similar box of that shape."""
    ratio = parse_aspect(aspect or None)
    return as_boxes(reshaped(whole_pixels(box, size), ratio, size)) if ratio else box


def _admit_given(
    report: Report, methods: Sequence[GivenCrops], samples: Sequence[Sample]
) -> list[GivenCrops]:
    """Leaves out the photos that given crops can't be judged on, and gives the methods that can.

    An annotator is never measured against their own crop.
    """
    admitted = []
    for method in methods:
        repeats = method.repeats(samples)
        if len(repeats) > len({name for name, _ in method.boxes}) / 2:
            report.circular.append(method.name)
            if method.is_by_annotators:
                continue
        admitted.append(method)
        for sample in samples:
            cause = method.lack(sample)
            if method.is_by_annotators and sample.name in repeats:
                cause = f"the crop of {method.name} is one of its references"
            if cause:
                report.left_out.setdefault(sample.name, cause)
    return admitted


def _judge_given(report: Report, methods: Sequence[GivenCrops], sample: Sample) -> None:
    for (aspect, at_shape), method in itertools.product(cropped_shapes(sample).items(), methods):
        box = as_boxes(method.boxes[sample.name, aspect])
        _record(report, method.name, at_shape, aspect, box, None)


def _trained_on(sample: Sample, photo: Photo | None, methods: Sequence[Method | GivenCrops]) -> str:
    """The name of a method that was trained on the photo, or an empty text."""
    mark = fingerprint(photo) if photo else sample.fingerprint
    assert mark is not None
    return next(
        (method.name for method in methods if was_trained_on(mark, method.training_photos)), ""
    )


def _annotated_boxes(sample: Sample) -> Floats:
    """The boxes that people rated, and then those of the pairs that they voted on."""
    return np.concatenate([sample.rated, sample.pairs.reshape(-1, 4)])


def _judge_methods(report: Report, methods: Sequence[Method], sample: Sample, photo: Photo) -> None:
    """Runs the methods on the photo. If one fails on it, nothing is tallied for any."""
    if len(sample.people):
        photo.people = sample.people
    features: dict[str, Any] = {}
    rows = []
    for aspect, at_shape in sample.by_shape().items():
        annotated = _annotated_boxes(at_shape)
        cropping = Batch([photo], parse_aspect(aspect or None), features=features)
        scoring = Batch([photo], given_boxes=[annotated], features=features)
        for method in methods:
            box = scores = None
            try:
                if len(at_shape.crops):
                    box = as_boxes(method.crop_batch(cropping)[0][0].box)
                if isinstance(method, Scorer) and len(annotated):
                    scores = method.score_batch(scoring)[0]
            except PhotoError as error:
                raise PhotoError(f"{method.name} has no crop of it: {error}") from error
            rows.append((method.name, at_shape, aspect, box, scores))
    for row in rows:
        _record(report, *row)


def _record(
    report: Report,
    row: str,
    sample: Sample,
    aspect: str,
    box: Floats | None,
    scores: Floats | None,
) -> None:
    """Tallies every metric that a row's box and scores allow on this photo, at this shape."""
    measures: list[tuple[str, Floats | float]] = []
    if box is not None and len(sample.crops) and sample.has_size:
        report.boxes[row][sample.name] = box
        measures += _measure_box(sample, box, report.same_annotators)
    if scores is not None:
        measures += _measure_ratings(sample, scores[: len(sample.rated)])
        measures += _measure_pairs(sample, scores[len(sample.rated) :].reshape(-1, 2))
    for metric, values in measures:
        report.tally(row, metric, sample.name, aspect, values)


def _measure_box(sample: Sample, box: Floats, by_annotator: bool) -> Iterator[tuple[str, float]]:
    overlaps = iou(sample.crops, box)
    shifts = metrics.boundary_displacement(box, sample.crops, sample.size)
    yield IOU, overlaps.max()
    if len(overlaps) > 1:  # the nearest of many people's crops is near any box
        yield MEAN_IOU, overlaps.mean()
    yield DISPLACEMENT, shifts[overlaps.argmax()]
    yield AREA, float(area(box) / np.prod(sample.size))
    if by_annotator:
        for number, (overlap, shift) in enumerate(zip(overlaps, shifts, strict=True), start=1):
            yield f"{IOU}, photographer {number}", overlap
            yield f"{DISPLACEMENT}, photographer {number}", shift


def _measure_ratings(sample: Sample, scores: Floats) -> Iterator[tuple[str, float]]:
    if len(np.unique(sample.ratings)) < 2:  # there is no order to find
        return
    yield "PLCC", metrics.plcc(scores, sample.ratings)
    yield "SROCC", metrics.srocc(scores, sample.ratings)
    # Of no more than N boxes, any is among the best N.
    ranks = [n for n in TOP_RANKS if n < len(scores)]
    if len(ranks) < len(TOP_RANKS):
        yield BEST_BOX, metrics.top_accuracy(scores, sample.ratings, 1, 1)
    for weighted, n, k in itertools.product((False, True), ranks, (1, 2, 3, 4)):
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

    low, high = scipy.stats.bootstrap(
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
