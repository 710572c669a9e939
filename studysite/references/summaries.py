"""The figures of an evaluation as plain data, which the command prints and the page stores."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cropping.common.errors import InputError
from cropping.datasets import TRAIN, Dataset, Sample
from cropping.evaluation.given import GivenCrops
from cropping.evaluation.report import PEOPLE, Report, evaluate
from cropping.images.photos import PhotoLike
from cropping.methods.base import Method
from studysite.crops.shapes import are_alike, stored_shape
from studysite.stats.tables.table import FREE
from studysite.stats.wording import counted, listed

Figures = dict[str, dict[str, Any]]  # by metric, the fields of an `Estimate`
_MOST_CAUSES = 4


@dataclass
class Benchmark:
    """The photos to judge on, and what people said of them."""

    dataset: Dataset
    split: str
    samples: list[Sample]
    left_out: dict[str, str] = field(default_factory=dict)  # the cause, by the photo's name
    opener: Callable[[Sample], PhotoLike] = lambda sample: sample.path or b""
    sources: list[str] = field(default_factory=list)  # of a set's references

    @property
    def shapes(self) -> list[str]:
        return sorted({aspect for sample in self.samples for aspect in sample.by_shape()})


def benchmark_of(dataset: Dataset, split: str, aspect: str | None = None) -> Benchmark:
    """A dataset's split, at all its shapes or at one."""
    unusable = (sample.name for sample in dataset.unusable if sample.is_in(split))
    left_out = dict.fromkeys(unusable, "its file is missing or can't be used")
    benchmark = Benchmark(dataset, split, dataset.split(split), left_out)
    if aspect is not None:
        shape = chosen_shape(aspect, benchmark.shapes, dataset.title)
        benchmark.samples = [
            sample.only_at(shape) for sample in benchmark.samples if shape in sample.by_shape()
        ]
    return benchmark


def chosen_shape(aspect: str, shapes: Sequence[str], title: str) -> str:
    """The one of a dataset's or a set's shapes that `aspect` names."""
    for shape in shapes:
        if are_alike(shape, stored_shape(aspect)):
            return shape
    known = listed(shape or FREE for shape in shapes) or "none"
    raise InputError(f"{title} has no crops at the shape {aspect or FREE}; it has {known}")


@dataclass
class Summary:
    dataset: str
    split: str
    simulated: bool
    methods: dict[str, Figures]
    floors: dict[str, Figures]
    people: Figures  # with each other
    titles: dict[str, str]  # of the methods
    shapes: list[str]
    photos: int  # that every row was judged on
    left_out: dict[str, str]  # the cause, by the photo's name
    sources: list[str]  # of a set's references
    circular: list[str]  # methods whose crops are mostly references
    has_own_fixed_box: bool  # fitted to its training split, and not to FCDB's
    remarks: list[str]

    def sample(self) -> str:
        """Says how many photos were judged, and how many were left out and why."""
        judged = f"All rows are of the same {counted(self.photos, 'photo')}."
        if not self.left_out:
            return f"{judged} None was left out."
        causes = Counter(self.left_out.values()).most_common()
        parts = [f"{counted(count, 'photo')} ({cause})" for cause, count in causes[:_MOST_CAUSES]]
        if others := sum(count for _, count in causes[_MOST_CAUSES:]):
            parts.append(f"{others:,} for other causes")
        return f"{judged} Left out: {listed(parts)}."


def summarise(
    methods: Sequence[Method | GivenCrops], benchmark: Benchmark, keep_trained: bool = False
) -> Summary:
    """Measures the methods beside the floors, all on the same photos."""
    dataset = benchmark.dataset
    report = evaluate(methods, dataset, benchmark.samples, keep_trained, benchmark.opener)

    def figures(row: str) -> Figures:
        return {metric: estimate._asdict() for metric, estimate in report.estimates(row).items()}

    judged = [method for method in methods if method.name in report.tallies]
    return Summary(
        dataset=dataset.marked_title,
        split=benchmark.split,
        simulated=dataset.is_simulated,
        methods={method.name: figures(method.name) for method in judged},
        floors={floor: figures(floor) for floor in report.floors},
        people=figures(PEOPLE),
        titles=_titles(judged),
        shapes=benchmark.shapes,
        photos=report.photos,
        left_out=benchmark.left_out | report.left_out,
        sources=benchmark.sources,
        circular=report.circular,
        has_own_fixed_box=any(
            sample.split == TRAIN and sample.best_crop is not None for sample in dataset.samples
        ),
        remarks=list(_remarks(methods, judged, report, keep_trained)),
    )


def _titles(methods: Sequence[Method | GivenCrops]) -> dict[str, str]:
    """Each method's title, with its name where another has the same."""
    titles = {
        method.name: method.title if isinstance(method, GivenCrops) else method.card.title
        for method in methods
    }
    counts = Counter(titles.values())
    return {
        name: title if counts[title] == 1 else f"{title} ({name})" for name, title in titles.items()
    }


def _remarks(
    methods: Sequence[Method | GivenCrops],
    judged: Sequence[Method | GivenCrops],
    report: Report,
    keep_trained: bool,
) -> Iterator[str]:
    """What a reader has to know of the methods, and why some have no figures."""
    for method in methods:
        if method not in judged:
            cause = "only a scorer can be judged by ratings or pairs"
            if method.name in report.circular:
                cause = "its crops are among the references, so it would be measured against itself"
            yield f"{method.name} has no figures: {cause}."
            continue
        if method.name in report.circular:
            yield (
                f"Most crops of {method.name} are among the references. If they came from there,"
                " its figures are no result."
            )
        if isinstance(method, GivenCrops):
            yield from method.remarks
    if keep_trained and any(len(method.training_photos) for method in judged):
        yield "Any photos that a method was trained on were kept, which flatters it."
