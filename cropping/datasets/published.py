"""Each public dataset, in the layout that its authors published."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cropping.datasets.samples import TEST, TRAIN, Sample
from cropping.geometry.boxes import Floats, as_boxes
from cropping.images.sources import has_photo_suffix
from cropping.tables.reading import read_text

COMPOSITION_CLASSES = (
    "rule of thirds",
    "vertical",
    "horizontal",
    "diagonal",
    "curved",
    "triangle",
    "center",
    "symmetric",
    "pattern",
)
AVA_RATINGS = 10
_NOT_RATED = -2
_UNKNOWN_SPLIT = "unknown"
_FLICKR_NAME = re.compile(r"(\d+)_[0-9a-f]{6,}(_\w+)?\.\w+")  # the photo's id, a secret, a size

Files = dict[str, Path]  # by their names within the dataset's folder


class Layout(NamedTuple):
    title: str
    marker: str  # a pattern for the file that tells this layout from the others
    read: Callable[[Files], Iterator[Sample]]


def matching(files: Files, pattern: str) -> list[Path]:
    return [path for name, path in files.items() if Path(name.casefold()).match(pattern)]


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def _rows(lines: list[str]) -> Floats:
    return as_boxes([line.split() for line in lines])


def _read_fcdb(files: Files) -> Iterator[Sample]:
    """Reads FCDB. A photo with votes and no crop is for training, unless it may be a test photo."""
    pairs_of: dict[str, list[Any]] = defaultdict(list)
    for name, entry in _fcdb_entries(files, "ranking_annotation.json"):
        pairs_of[name] += entry["crops"]
    samples = [
        Sample(name, split, crops=_corners([entry["crop"]]))
        for split, word in ((TRAIN, "training"), (TEST, "testing"))
        for name, entry in _fcdb_entries(files, f"cropping_{word}_set.json")
    ]
    tested = {_flickr_id(sample.name) for sample in samples if sample.split == TEST}
    samples = [
        sample
        for sample in samples
        if sample.split == TEST or _flickr_id(sample.name) not in tested
    ]
    cropped = {sample.name for sample in samples}
    other_split = TRAIN if matching(files, "cropping_testing_set.json") else _UNKNOWN_SPLIT
    for name, pairs in pairs_of.items():
        if pairs and name not in cropped:
            samples.append(Sample(name, TEST if _flickr_id(name) in tested else other_split))
    for sample in samples:
        if pairs := pairs_of[sample.name]:
            sample.pairs = _corners([[pair["crop_0"], pair["crop_1"]] for pair in pairs])
            sample.votes = as_boxes([[pair["vote_for_0"], pair["vote_for_1"]] for pair in pairs])
        yield sample


def _fcdb_entries(files: Files, pattern: str) -> Iterator[tuple[str, Any]]:
    """Each entry with its photo's file name. One file may be listed under several hosts."""
    for path in matching(files, pattern):
        for entry in json.loads(read_text(path)):
            yield str(entry["url"]).rpartition("/")[2], entry


def _flickr_id(name: str) -> str:
    """The id in a Flickr file's name, which is the same for every size of one photo."""
    match = _FLICKR_NAME.fullmatch(name)
    return match[1] if match else name


def fcdb_placeholders(paths: dict[str, Path]) -> set[str]:
    """The names whose files have the same bytes as one with another Flickr id."""
    by_length = defaultdict(list)
    for name, path in paths.items():
        with suppress(OSError):  # the photo's loader reports it
            by_length[path.stat().st_size].append(name)
    by_content = defaultdict(list)
    for name in (name for names in by_length.values() if len(names) > 1 for name in names):
        with suppress(OSError), paths[name].open("rb") as file:
            by_content[hashlib.file_digest(file, "sha256").digest()].append(name)
    copies = [names for names in by_content.values() if len(set(map(_flickr_id, names))) > 1]
    return {name for names in copies for name in names}


def _corners(sized: object) -> Floats:
    """Boxes given as x, y, width and height, as their corners."""
    boxes = np.array(sized, dtype=float)
    boxes[..., 2:] += boxes[..., :2]
    return boxes


def _read_gaicd(files: Files) -> Iterator[Sample]:
    notes = matching(files, "annotations/*.txt") + matching(files, "annotations/*/*.txt")
    by_stem = {path.stem: path for path in notes}
    for name, path in files.items():
        if has_photo_suffix(name) and path.stem in by_stem:
            rows = _rows(_lines(by_stem[path.stem]))
            rows = rows[rows[:, 4] != _NOT_RATED]
            split = path.parent.name.casefold()
            yield Sample(name, split, rated=rows[:, [1, 0, 3, 2]], ratings=rows[:, 4])


def _read_flms(files: Files) -> Iterator[Sample]:
    from scipy.io import loadmat

    for name, boxes in loadmat(matching(files, "500_image_dataset.mat")[0])["img_gt"].ravel():
        crops = as_boxes(boxes)[:, [1, 0, 3, 2]]
        yield Sample(str(name[0]), crops=crops[(crops >= 0).all(axis=1)])


def _read_icdb(files: Files) -> Iterator[Sample]:
    lines = _lines(matching(files, "cropping parameters.txt")[0])
    for start in range(0, len(lines), 4):
        crops = _rows(lines[start + 1 : start + 4])[:, [2, 0, 3, 1]]
        yield Sample(lines[start].rpartition("\\")[2], crops=crops)


def _read_ava(files: Files) -> Iterator[Sample]:
    for row in _rows(_lines(matching(files, "ava.txt")[0])):
        yield Sample(f"{row[1]:.0f}.jpg", labels=row[2 : 2 + AVA_RATINGS])


def _read_ku_pcp(files: Files) -> Iterator[Sample]:
    for split in (TRAIN, TEST):
        for label_file in matching(files, f"{split}_label.txt"):
            flags = _rows(_lines(label_file)).reshape(-1, len(COMPOSITION_CLASSES))
            # Line n is the photo numbered n. Counting files would slip where one is missing.
            for path in matching(files, f"{split}_img/*[0-9].*"):
                yield Sample(f"{split}_img/{path.name}", split, labels=flags[int(path.stem) - 1])


FCDB = Layout("FCDB (Chen et al. 2017)", "cropping_t*ing_set.json", _read_fcdb)
ICDB = Layout("ICDB (Yan et al. 2013)", "cropping parameters.txt", _read_icdb)
LAYOUTS = (
    FCDB,
    ICDB,
    Layout("FLMS (Fang et al. 2014)", "500_image_dataset.mat", _read_flms),
    Layout("AVA (Murray et al. 2012)", "ava.txt", _read_ava),
    Layout("KU-PCP (Lee et al. 2018)", "train_label.txt", _read_ku_pcp),
    Layout("GAICD (Zeng et al. 2019)", "annotations/*.txt", _read_gaicd),
    Layout("GAICD (Zeng et al. 2020)", "annotations/*/*.txt", _read_gaicd),
)
