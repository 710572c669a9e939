"""Finds what `evaluate` names: a dataset or a set, and methods to run, to look up or to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cropping.common.errors import InputError
from cropping.datasets import NoDatasetError, read_dataset
from cropping.evaluation.given import GivenCrops
from cropping.methods.base import Method
from cropping.methods.people import require_detector
from cropping.methods.registry import Loader
from cropping.weights.files import SHIPPED
from studysite.commands.finding import load_method, open_installation
from studysite.commands.importing import read_box_file
from studysite.commands.library_options import unpacked
from studysite.commands.output import note
from studysite.references.file_crops import file_crops
from studysite.references.summaries import Benchmark, benchmark_of

if TYPE_CHECKING:
    from studysite.crops.models import MethodVersion
    from studysite.imagesets.models import ImageSet, Photo

_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


@dataclass
class Judging:
    """What to judge on. Of a set, it also has the stored photos by their samples' names."""

    benchmark: Benchmark
    image_set: "ImageSet | None" = None
    photos: "dict[str, Photo] | None" = None


def find_judging(
    dataset: str, images: Path | None, split: str | None, aspect: str | None, with_photos: bool
) -> Judging:
    """The dataset at this path or, where there is none, the set of this name."""
    try:
        read = read_dataset(unpacked(Path(dataset)), images, with_photos)
    except NoDatasetError as error:
        if not open_installation():
            raise
        from studysite.imagesets.importing import find_image_set
        from studysite.references.set_benchmarks import set_benchmark

        if not (image_set := find_image_set(dataset)):
            raise InputError(f"{error}, and no set has that name") from error
        if split not in (None, "all"):
            raise InputError(
                f"the set {image_set} has no splits; leave out --split to judge all its photos, or"
                " name the dataset's folder"
            ) from error
        benchmark, photos = set_benchmark(image_set, aspect)
        return Judging(benchmark, image_set, photos)
    return Judging(benchmark_of(read, split or "test", aspect))


def find_methods(
    names: Sequence[str], judging: Judging, loader: Loader
) -> list[Method | GivenCrops]:
    """The methods in the order that they were named. A file can hold several."""
    named = [name if _is_table(name) else _find(name, judging, loader) for name in names]
    found = list(dict.fromkeys(named))
    if any(isinstance(each, Method) and each.uses_people for each in found):
        samples = judging.benchmark.samples
        require_detector([each.name for each in samples if each.can_judge and not len(each.people)])
    versions = [each for each in found if not isinstance(each, str | Method)]
    if judging.image_set and versions:
        _await_crops(judging.image_set, versions, judging.benchmark.shapes)
    taken = {each.name for each in found if not isinstance(each, str)}
    methods: list[Method | GivenCrops] = []
    for each in found:
        if isinstance(each, str):
            methods += _read(Path(each), judging.benchmark, loader, taken)
        else:
            methods.append(each if isinstance(each, Method) else _stored(each, judging))
    return methods


def _is_table(name: str) -> bool:
    return name.casefold().endswith(_TABLES)


def _find(name: str, judging: Judging, loader: Loader) -> "Method | MethodVersion":
    """The method to run, or the version whose crops the installation has or can compute."""
    is_own = loader.unknown_names(name) == [name.strip().casefold()]
    is_as_on_site = judging.image_set and loader.weights == SHIPPED and not loader.device
    if (is_own or is_as_on_site) and open_installation():
        from studysite.crops import catalogue
        from studysite.crops.models import COMPUTED
        from studysite.references.stored_crops import check_has_boxes

        if is_own or name.strip().casefold() in catalogue.method_names():
            version = catalogue.look_up(name, or_retired=True)
            check_has_boxes(version)
            if version.kind != COMPUTED or is_as_on_site:
                return catalogue.current(name, or_retired=True)
    return load_method(name, loader)


def _await_crops(
    image_set: "ImageSet", versions: "Sequence[MethodVersion]", shapes: Sequence[str]
) -> None:
    from studysite.references.stored_crops import ask_for_crops, check_can_crop, wanted_crops
    from studysite.work.models import PENDING
    from studysite.work.waiting import wait_for

    def remaining() -> int:
        crops = (wanted_crops(image_set, versions, shape) for shape in shapes)
        return sum(of_shape.filter(state=PENDING).count() for of_shape in crops)

    for shape in shapes:
        check_can_crop(image_set, versions, shape)
    for shape in shapes:
        ask_for_crops(image_set, versions, shape)
    if remaining():
        wait_for(remaining, "cropping")


def _stored(version: "MethodVersion", judging: Judging) -> GivenCrops:
    from studysite.references.stored_crops import imported_crops, stored_crops

    if judging.photos is None:
        return imported_crops(version, judging.benchmark)
    return stored_crops(version, judging.benchmark, judging.photos)


def _read(file: Path, benchmark: Benchmark, loader: Loader, taken: set[str]) -> list[GivenCrops]:
    """A file's methods. One whose name is `taken` is also named by the file."""
    if not file.is_file():
        raise InputError(f"there is no file {file}")
    methods, faults = file_crops(file, read_box_file(file), benchmark, loader)
    for fault in faults:
        note(fault)
    for method in methods:
        if method.name in taken:
            short = f"{method.name} ({file.name})"
            method.name = method.title = f"{method.name} ({file})" if short in taken else short
        taken.add(method.name)
    return methods
