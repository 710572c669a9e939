"""Reads boxes from JSON, in the shapes that scripts write."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cropping.common.errors import InputError
from cropping.images.sources import has_photo_suffix, without_suffix
from studysite.crops.box_files import headers
from studysite.crops.box_files.annotation_tools import annotation_rows
from studysite.crops.box_files.columns import meanings
from studysite.crops.box_files.conventions import Convention
from studysite.crops.box_files.rows import Row, as_cell, photo_name
from studysite.crops.box_files.tables import split_box
from studysite.stats.tables.table import FREE

_EXAMPLE = 'it should be like {"image": "a.jpg", "box": [1, 2, 3, 4]}'
_WRAPPERS = ("results", "predictions", "detections", "outputs", "images", "photos", "data")
_RATIO = re.compile(r"[\d.]+:[\d.]+")
_SPACE = re.compile(r"\s*")


@dataclass
class _Repeated:
    """Stands for the values of a key that one object has twice."""

    key: str

    def __str__(self) -> str:
        return f"the key {self.key} is given twice, with different values"


def json_rows(text: str, convention: Convention) -> tuple[list[Row], Convention]:
    """The boxes in JSON or JSON Lines, and their convention."""
    try:
        data, repeated = _parse(text)
        if annotated := annotation_rows(data, convention, "".join(map(str, repeated[:1]))):
            return annotated
        if isinstance(data, dict) and not _is_record(data) and not _is_by_shape(data):
            entries = [(_key_name(key, value), value) for key, value in data.items()]
        else:
            entries = [("", value) for value in (data if isinstance(data, list) else [data])]
        return [
            row
            for number, (name, value) in enumerate(entries, start=1)
            for row in _rows(f"row {number}", name, value, convention)
        ], convention
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"the file is not valid JSON: {error}") from error


def _parse(text: str) -> tuple[Any, list[_Repeated]]:
    """The data, and the keys that contradict themselves. Several documents make one list."""
    repeated = []

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for key, value in pairs:
            if merged.setdefault(key, value) is not value and merged[key] != value:
                merged[key] = _Repeated(key)
                repeated.append(merged[key])
        return merged

    # As text, a whole number can be a name, and can't be too large to convert.
    decoder = json.JSONDecoder(object_pairs_hook=as_object, parse_int=str)
    documents, at = [], 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        document, at = decoder.raw_decode(text, space.end())
        documents.append(document)
    return documents[0] if len(documents) == 1 else documents, repeated


def _rows(place: str, name: str, value: Any, convention: Convention) -> Iterator[Row]:
    """The boxes in any value. `name` is what the keys and records around it call the photo."""
    if isinstance(value, _Repeated):
        yield Row(place, name, fault=str(value))
    elif isinstance(value, dict) and _is_record(value):
        yield from _record_rows(place, name, value, convention)
    elif isinstance(value, dict) and _is_by_shape(value):
        for shape, inner in value.items():
            for row in _rows(place, name, inner, convention):
                headers.describe(row, "aspect", shape)
                yield row
    elif isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _keyed_rows(place, name, _key_name(key, inner), inner, convention)
    elif isinstance(value, list) and any(isinstance(inner, list | dict) for inner in value):
        if len(value) == 2 and isinstance(value[0], str):
            yield from _rows(place, photo_name(value[0]), value[1], convention)
            return
        for number, inner in enumerate(value, start=1):
            within = f"{place}, box {number}" if len(value) > 1 else place
            yield from _rows(within, name, inner, convention)
    elif isinstance(value, list):
        cells = [as_cell(inner) for inner in value]
        if len(cells) == 5 and (not name or has_photo_suffix(photo_name(cells[0]))):
            name = photo_name(cells.pop(0))
        yield Row(place, name, cells)
    elif name and isinstance(value, str | None):
        yield Row(place, name, split_box(value) if value else ())
    else:
        yield Row(place, name, fault=_EXAMPLE)


def _keyed_rows(
    place: str, outer: str, key: str, value: Any, convention: Convention
) -> Iterator[Row]:
    """The boxes under an inner key, which may be a photo, or only a rank or shape of `outer`."""
    name = outer if has_photo_suffix(outer) else f"{outer}/{key}".strip("/")
    for row in _rows(place, name, value, convention):
        if key and row.name == name and not has_photo_suffix(name):
            row.outer_key = outer
        yield row


def _key_name(key: str, value: Any) -> str:
    """The photo or folder that a key names. One like `results` around entries names neither."""
    has_entries = isinstance(value, dict) and not _is_record(value)
    has_records = isinstance(value, list) and any(isinstance(inner, dict) for inner in value)
    return "" if key.casefold() in _WRAPPERS and (has_entries or has_records) else photo_name(key)


def _is_record(value: dict[str, Any]) -> bool:
    """Whether the keys name the parts of one photo's entry, and not photos."""
    keys = tuple(value)
    return headers.has_edges(keys) or "box" in meanings(keys)


def _is_by_shape(value: dict[str, Any]) -> bool:
    """Whether the keys are shapes, like `16:9` and `free`."""
    ratios = [key for key in value if key.casefold() != FREE]
    return bool(ratios) and all(map(_RATIO.fullmatch, ratios))


def _describe_each(boxes: list[Row], meaning: str, values: list[Any]) -> None:
    """Gives each box its score, rank, shape or label from a list beside the boxes."""
    for at, row in enumerate(boxes):
        if len(values) == len(boxes):
            headers.describe(row, meaning, as_cell(values[at]))
        else:
            row.fault = f"there are {len(values)} {meaning}s for {len(boxes)} boxes"


def _record_rows(
    place: str, name: str, record: dict[str, Any], convention: Convention
) -> Iterator[Row]:
    keys, values = tuple(record), list(record.values())
    cells = ["" if isinstance(value, list | dict) else as_cell(value) for value in values]
    own = headers.labelled_row(place, keys, cells)
    is_photo = has_photo_suffix(own.name) or "image" in meanings(keys)
    if not name:
        name = own.name
    elif is_photo and not has_photo_suffix(name):
        name = f"{name}/{own.name}"  # the key around the record may be its set
    elif not is_photo and "name" in meanings(keys) and own.name not in without_suffix(name):
        own.labels += (own.name,)
    own.name = name
    if repeated := [value for value in values if isinstance(value, _Repeated)]:
        yield Row(place, name, fault=str(repeated[0]))
    elif own.fault:
        yield own
    elif headers.has_box_column(keys):
        boxes = list(_rows(place, name, values[headers.box_column(keys, convention)], convention))
        for row in boxes:
            row.kind, row.labels = row.kind or own.kind, row.labels or own.labels
            row.aspect, row.method = row.aspect or own.aspect, row.method or own.method
            row.convention = row.convention or own.convention
            row.size_cells = row.size_cells or own.size_cells
            if len(boxes) == 1 and row.score_cell == row.rank_cell == "":
                row.score_cell, row.rank_cell = own.score_cell, own.rank_cell
        for meaning, value in zip(meanings(keys), values, strict=True):
            if meaning in ("score", "rank", "aspect", "label") and isinstance(value, list):
                _describe_each(boxes, meaning, value)
        yield from boxes
    else:
        try:
            own.cells = [cells[at] for at in headers.edge_columns(keys, convention)]
        except headers.MissingEdges as error:
            own.fault = str(error)
        yield own
