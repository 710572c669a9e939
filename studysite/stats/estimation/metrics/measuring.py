"""Reads each method's own box on the photos with references, and measures it against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.evaluation.metrics import boundary_displacement
from cropping.geometry.boxes import area, iou
from cropping.tables.reading import BLANKS, CORNERS
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.tables.cells import is_among, numbers, refuse_rows
from studysite.stats.tables.photo_tables import (
    CROPS_FILE,
    PHOTO_FILES,
    PHOTOS_FILE,
    REFERENCES_FILE,
    STIMULUS,
    PhotoTables,
)
from studysite.stats.tables.photos import boxes_in, naming, with_columns
from studysite.stats.tables.table import ASPECT, NO, YES
from studysite.stats.tables.votes import NONE, Votes

IOU, DISPLACEMENT, AREA = "iou", "displacement", "area"
SCORERS = ("aesthetic", "composition", "semantic", "acs")
TRAINED, VERSION = "scorers_trained_on_it", "scorers_version"
SCORE_COLUMNS = (*(f"{name}_score" for name in SCORERS), TRAINED, VERSION)  # of crops.csv
_SIZE = ("width", "height")


@dataclass
class Origin:
    """What the references are."""

    sources: list[str]
    simulated: bool  # any of them
    most_a_photo: int


@dataclass(frozen=True)
class Boxes:
    """The methods' own boxes. They are NaN on a stimulus without references, and for an image."""

    shape: list[str]  # of each stimulus; empty where crops.csv lacks it
    has_references: Flags  # by stimulus
    corners: Floats  # (stimulus, method, 4)
    values: dict[str, Floats]  # by metric or scorer, as (stimulus, method)
    is_trained_on: Flags  # by stimulus: whether the scorers were trained on its photo
    scorers_versions: list[str]
    origin: Origin

    @property
    def has_box(self) -> Flags:
        """As (stimulus, method)."""
        return np.asarray(np.isfinite(self.corners[:, :, 0]))


def measure_boxes(votes: Votes, tables: PhotoTables) -> Boxes | None:
    """The boxes on these votes' stimuli, unless none of those has references of its own shape."""
    if not len(votes) or any(name not in tables for name in PHOTO_FILES):
        return None
    with naming(PHOTOS_FILE):
        size = _sizes(tables[PHOTOS_FILE], len(votes.stimuli))
    with naming(CROPS_FILE):
        crops = _crops_of(votes, tables[CROPS_FILE])
    shape = np.full(len(size), "", dtype=object)
    shape[crops[STIMULUS]] = _folded(crops[ASPECT])
    with naming(REFERENCES_FILE):
        references = _cells(tables[REFERENCES_FILE], (ASPECT, *CORNERS), ("source", "simulated"))
        stimulus = references[STIMULUS].to_numpy()
        is_usable = (_folded(references[ASPECT]) == shape[stimulus]) & (size[stimulus, 0] > 0)
        references = references[is_usable & np.isin(stimulus, votes.stimulus)]
        truths = boxes_in(references, CORNERS)
        refuse_rows(references, np.isnan(truths[:, 0]), "x1", "every row needs a box")
    if references.empty:
        return None
    counts = np.bincount(references[STIMULUS], minlength=len(size))
    crops = crops[(counts[crops[STIMULUS]] > 0) & ~is_among(crops["x1"], "")]
    with naming(CROPS_FILE):
        own, values = boxes_in(crops, CORNERS), _scores(crops)
        refuse_rows(crops, ~is_among(crops[TRAINED], *YES, *NO), TRAINED, "write true or false")
    stimulus = crops[STIMULUS].to_numpy()
    values |= _measured(own, stimulus, truths, references[STIMULUS].to_numpy(), size[stimulus])

    def spread_out(by_crop: Floats) -> Floats:
        dense = np.full((len(size), len(votes.methods), *by_crop.shape[1:]), np.nan)
        dense[stimulus, crops["number"]] = by_crop
        return dense

    return Boxes(
        shape=shape.tolist(),
        has_references=counts > 0,
        corners=spread_out(own),
        values={name: spread_out(by_crop) for name, by_crop in values.items()},
        is_trained_on=np.isin(np.arange(len(size)), stimulus[is_among(crops[TRAINED], *YES)]),
        scorers_versions=_texts(crops[VERSION]),
        origin=Origin(
            sources=_texts(references["source"]),
            simulated=bool(is_among(references["simulated"], *YES).any()),
            most_a_photo=int(counts.max()),
        ),
    )


def _measured(
    own: Floats, stimulus: Ints, truths: Floats, of_truths: Ints, size: Floats
) -> dict[str, Floats]:
    """Each box's metrics, against the reference of its stimulus that it overlaps most."""
    order = np.argsort(of_truths, kind="stable")
    first, end = (np.searchsorted(of_truths[order], stimulus, side) for side in ("left", "right"))
    overlap, nearest = np.full(len(own), -1.0), np.zeros_like(own)
    for step in range((end - first).max(initial=0)):
        rows = np.flatnonzero(first + step < end)
        truth = truths[order[first[rows] + step]]
        candidate = iou(truth, own[rows])
        is_nearer = candidate > overlap[rows]
        overlap[rows[is_nearer]], nearest[rows[is_nearer]] = candidate[is_nearer], truth[is_nearer]
    scale = np.tile(size, 2)
    return {
        IOU: overlap,
        DISPLACEMENT: boundary_displacement(own / scale, nearest / scale, (1, 1)),
        AREA: area(own) / size.prod(axis=1),
    }


def _crops_of(votes: Votes, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the votes' methods at each stimulus's own shape, with the method's `number`."""
    crops = _cells(table, (ASPECT, "method", *CORNERS), SCORE_COLUMNS)
    methods = {name.casefold(): number for number, name in enumerate(votes.methods)}
    crops["number"] = [methods.get(name, NONE) for name in _folded(crops["method"])]
    shapes = np.array([key.aspect.casefold() for key in votes.stimuli], dtype=object)
    shape = shapes[crops[STIMULUS]]
    # The votes of a study with one shape don't name it.
    is_at_its_shape = (shape == "") | (shape == _folded(crops[ASPECT]))
    crops = crops[is_at_its_shape & (crops["number"] != NONE)]
    is_repeated = crops.duplicated([STIMULUS, "number"]).to_numpy()
    refuse_rows(crops, is_repeated, "method", "an earlier row has its box on this photo")
    return crops


def _sizes(table: pd.DataFrame, stimuli: int) -> Floats:
    """The width and height of each stimulus's photo, or zeros."""
    photos, size = _cells(table, _SIZE), np.zeros((stimuli, 2))
    for axis, name in enumerate(_SIZE):
        lengths = numbers(photos, name)
        refuse_rows(photos, ~(lengths > 0), name, f"write the photo's {name} in pixels")
        size[photos[STIMULUS], axis] = lengths
    return size


def _scores(crops: pd.DataFrame) -> dict[str, Floats]:
    """By scorer, each box's score, or NaN where it has none."""
    scores = {}
    for name, column in zip(SCORERS, SCORE_COLUMNS, strict=False):
        scores[name] = numbers(crops, column)
        is_faulty = np.isnan(scores[name]) & ~is_among(crops[column], *BLANKS)
        refuse_rows(crops, is_faulty, column, "write a number, or leave it empty")
    return scores


def _cells(
    table: pd.DataFrame, required: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns as categoricals, beside each row's stimulus. An absent one is empty."""
    if missing := [name for name in required if name not in table]:
        raise InputError(f"it has no column {missing[0]}")
    cells = with_columns(table, [*required, *optional])
    return cells.assign(**{STIMULUS: table[STIMULUS].to_numpy(int)})


def _folded(column: "pd.Series[str]") -> np.ndarray:
    """The cells of a categorical column, whatever their letter case."""
    texts = np.array([str(text).casefold() for text in column.cat.categories], dtype=object)
    return np.asarray(texts[column.cat.codes.to_numpy()])


def _texts(column: "pd.Series[str]") -> list[str]:
    """The distinct cells that are not empty."""
    return sorted(filter(None, column.unique()))
