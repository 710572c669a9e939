"""What a study's photos are, and each method's boxes on them, whether or not anyone has voted."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.geometry.boxes import area
from cropping.tables.reading import CORNERS
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.tables.cells import (
    as_categories,
    cell_codes,
    factor_of,
    is_among,
    numbers,
    refuse_rows,
)
from studysite.stats.tables.photo_tables import CROPS_FILE, KEYS, PHOTOS_FILE, PhotoTables
from studysite.stats.tables.votes import NONE, Factor, PhotoColumn

DIGEST = "photo digest"  # no file's column: what tells that pooled studies share a photo
ORIENTATION, PEOPLE, PEOPLE_SOURCE = "orientation", "people", "people_source"
PERSON = tuple(f"person_{corner}" for corner in CORNERS)
# Those of photos.csv, where every further column is a tag.
OWN_COLUMNS = (*KEYS, "width", "height", ORIENTATION, PEOPLE, PEOPLE_SOURCE, *PERSON)
WITH, WITHOUT = "yes", "no"  # people, or a tag that a photo has or lacks
GIVEN, MODEL_LABELLED = "given", "model-labelled"


@dataclass(frozen=True)
class MethodBoxes:
    """A row for each method's crop of a photo at a shape."""

    row: Ints  # of `Photos`
    aspect: Factor
    method: Factor
    boxes: Floats  # NaN for a finished image


@dataclass(frozen=True)
class Photos:
    """A row for each photo of each study."""

    keys: pd.MultiIndex  # its study and its name
    photo: Ints  # the same in every study that has the photo
    columns: dict[str, Factor]  # orientation, people and each tag
    person: Floats  # the main person's box, or NaN
    is_model_labelled: Flags  # the detector looked for its people
    crops: MethodBoxes

    def for_votes(self, stimuli: pd.DataFrame, taken: Collection[str]) -> dict[str, PhotoColumn]:
        """Its columns for these stimuli, by the names that `split_names` gives them."""
        rows = _rows_of(self.keys, stimuli)
        is_detected = bool(self.is_model_labelled[rows[rows != NONE]].any())
        columns = {}
        for column, name in split_names(self.columns, taken).items():
            codes, values = self.columns[name]
            by_stimulus = Factor(np.append(codes, NONE)[rows], values)
            columns[column] = PhotoColumn(name, by_stimulus, name == PEOPLE and is_detected)
        return columns


def split_names(names: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """Columns of photos.csv, by what their splits are called. A question keeps its own name."""
    columns: dict[str, str] = {}
    for name in names:
        column = name
        while column in (*taken, *columns) or (column != name and column in names):
            column = f"photo_{column}"
        columns[column] = name
    return columns


def columns_that_split(tables: PhotoTables) -> list[str]:
    """The columns of photos.csv that say what a photo is."""
    names = list(tables[PHOTOS_FILE].columns) if PHOTOS_FILE in tables else []
    return [
        name
        for name in names
        if name in (ORIENTATION, PEOPLE) or name not in (*OWN_COLUMNS, DIGEST)
    ]


def read_photos(tables: PhotoTables) -> Photos | None:
    """Checks photos.csv, with the boxes of crops.csv. Gives nothing if there is no such table."""
    if PHOTOS_FILE not in tables:
        return None
    names = columns_that_split(tables)
    with naming(PHOTOS_FILE):
        table = with_columns(tables[PHOTOS_FILE], [*OWN_COLUMNS, DIGEST, *names])
        keys = pd.MultiIndex.from_frame(table[KEYS].astype(object))
        refuse_rows(table, keys.duplicated(), "image", "an earlier row is of this photo too")
        person = boxes_in(table, PERSON)
    photo, digests = cell_codes(table[DIGEST])
    return Photos(
        keys=keys,
        photo=photo if all(digests) else np.arange(len(table)),
        columns={name: factor_of(table[name]) for name in names},
        person=person,
        is_model_labelled=is_among(table[PEOPLE_SOURCE], MODEL_LABELLED),
        crops=_method_boxes(tables.get(CROPS_FILE, pd.DataFrame()), keys),
    )


def _method_boxes(crops: pd.DataFrame, keys: pd.MultiIndex) -> MethodBoxes:
    table = with_columns(crops, [*KEYS, "aspect", "method", *CORNERS])
    rows = _rows_of(keys, table)
    table = table[rows != NONE]
    with naming(CROPS_FILE):
        for name in ("aspect", "method"):
            refuse_rows(table, is_among(table[name], ""), name, "every row needs one")
        boxes = boxes_in(table, CORNERS)
    return MethodBoxes(
        rows[rows != NONE], factor_of(table["aspect"]), factor_of(table["method"]), boxes
    )


def with_columns(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """These columns as categoricals. One that the table lacks is empty."""
    cells = table.reindex(columns=list(dict.fromkeys(names)), fill_value="")
    return pd.DataFrame({name: as_categories(cells[name]) for name in cells.columns})


def _rows_of(keys: pd.MultiIndex, table: pd.DataFrame) -> Ints:
    """Where the photo of each of the table's rows is among the keys, or NONE."""
    return np.asarray(keys.get_indexer(pd.MultiIndex.from_frame(table[KEYS].astype(object))))


def boxes_in(table: pd.DataFrame, corners: tuple[str, ...]) -> Floats:
    """Each row's box, or NaN where its cells are empty."""
    boxes = np.column_stack([numbers(table, name) for name in corners])
    is_empty = np.all([is_among(table[name], "") for name in corners], axis=0)
    remedy = f"{', '.join(corners)} must be the corners of a box, or all be empty"
    refuse_rows(table, ~is_empty & ~(area(boxes) > 0), corners[0], remedy)
    return boxes


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Puts the file's name before the message of a fault that is found in it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
