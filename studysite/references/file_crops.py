"""The crops in a file that `crop` or `write_boxes` wrote, to be judged. It needs no database."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cropping.common.errors import InputError, PhotoError
from cropping.datasets import Sample
from cropping.evaluation.given import GivenCrops, cropped_shapes
from cropping.geometry.boxes import Box
from cropping.images.sources import NameIndex, clean_name
from cropping.methods.registry import Loader
from cropping.methods.specs import read_spec
from studysite.crops import shapes
from studysite.crops.box_files.named_boxes import NamedBox, read_named_boxes
from studysite.references.summaries import Benchmark


def file_crops(
    file: Path, content: bytes, benchmark: Benchmark, loader: Loader
) -> tuple[list[GivenCrops], list[str]]:
    """Each method in a file, with its best box of each photo, and the faults of unusable rows."""
    try:
        boxes, faults = read_named_boxes(content)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
    if not boxes:
        raise InputError(f"{file.name} has no row that can be used; {faults[0]}")
    by_method = defaultdict(list)
    for box in boxes:
        by_method[(box.method or file.stem).casefold()].append(box)
    finder = _SampleFinder(benchmark.dataset.samples)
    methods = [
        _given(own[0].method or file.stem, finder.claims(own), benchmark)
        for own in by_method.values()
    ]
    for method in methods:
        # A method of the library keeps its training photos out, as it does when it is run.
        if not loader.unknown_names(method.name):
            with suppress(InputError):
                method.training_photos = read_spec(method.name, loader).training_photos
    return methods, [f"{file.name}, {fault}" for fault in faults]


class _SampleFinder:
    """Tells which samples a file's name may mean: those whose path ends as it does."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._by_name = {sample.name: sample for sample in samples}
        self._by_path = {clean_name(str(sample.path or sample.name)): sample for sample in samples}
        self._index = NameIndex(self._by_path, "the dataset")

    def claims(self, boxes: Sequence[NamedBox]) -> dict[str, list[NamedBox] | None]:
        """By sample, the boxes of the name that fits it best, or None if that is in doubt."""
        by_photo, rivals = defaultdict(list), defaultdict(list)
        for box in boxes:
            by_photo[box.photo].append(box)
        for name in by_photo:
            length, samples = self._meant(name)
            for sample in samples:
                rivals[sample.name].append((length, name if len(samples) == 1 else ""))
        claims: dict[str, list[NamedBox] | None] = {}
        for sample_name, names in rivals.items():
            longest = max(length for length, _ in names)
            best, *others = (name for length, name in names if length == longest)
            claims[sample_name] = by_photo[best] if best and not others else None
        return claims

    def _meant(self, name: str) -> tuple[int, list[Sample]]:
        """How many parts of the name fit, and the samples. None is in another folder."""
        length, paths = self._index.nearest(name)
        if name in self._by_name:
            return length, [self._by_name[name]]
        samples = (self._by_path[path] for path in paths)
        folders = clean_name(name).count("/")
        return length, [each for each in samples if length > min(folders, each.name.count("/"))]


def _given(name: str, claims: dict[str, list[NamedBox] | None], benchmark: Benchmark) -> GivenCrops:
    given = GivenCrops(name, name)
    for sample in (sample for sample in benchmark.samples if sample.name in claims):
        if not (boxes := claims[sample.name]):
            given.faults[sample.name] = f"the names of {name} don't tell it from a namesake"
            continue
        try:
            for aspect in cropped_shapes(sample):
                if box := _box_at(aspect, boxes, sample):
                    given.boxes[sample.name, aspect] = box
        except PhotoError:
            given.faults[sample.name] = f"the box of {name} is of a photo of another size"
    free = [sample for sample in benchmark.samples if (sample.name, "") in given.boxes]
    crops = [given.boxes[sample.name, ""] for sample in free]
    sizes = [(box.width, box.height) for box in crops], [sample.size for sample in free]
    if shape := shapes.shape_of(*sizes):
        given.remarks.append(f"All crops of {name} are {shape}, and are judged as free ones.")
    return given


def _box_at(aspect: str, boxes: Sequence[NamedBox], sample: Sample) -> Box | None:
    """The box whose row names this shape, or else one that names none and has it."""
    for named in sorted(boxes, key=lambda named: not named.shape):
        if named.shape and not shapes.are_alike(shapes.stored_shape(named.shape), aspect):
            continue
        stated = named.row.size_beside
        if stated and named.convention.size == "original" and stated != sample.size:
            raise PhotoError("it is of another size")
        box = named.box(sample.size, sample.orientation)
        if shapes.is_of_shape((box.width, box.height), aspect):
            return box
    return None
