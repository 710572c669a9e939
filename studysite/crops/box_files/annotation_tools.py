"""Reads COCO's and Label Studio's JSON, which have conventions of their own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from cropping.common.errors import InputError
from studysite.crops.box_files.conventions import Convention
from studysite.crops.box_files.rows import Cell, Row, as_cell, as_text, photo_name

_EDGES = ("x", "y", "width", "height")
# Label Studio serves a file from one of these, and puts eight characters before an upload's name.
_SERVED_FROM = re.compile(r".*/data/(upload/\d+/([0-9a-f]{8}-)?|local-files/\?d=)")
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def annotation_rows(
    data: Any, convention: Convention, contradiction: str
) -> tuple[list[Row], Convention] | None:
    """The boxes and their convention, if the data is in one of these formats.

    They link their parts by ids and nesting, so a `contradiction` anywhere stops the file.
    """
    entries = data if isinstance(data, list) else [data]
    records = [entry for entry in entries if isinstance(entry, dict)]
    if isinstance(data, dict) and {"images", "annotations"} <= set(data):
        title, rows = "COCO", _coco_rows(data)
        convention = replace(convention, layout="x,y,w,h", units="pixels")
    elif any(_is_task(record) for record in records):
        title, rows = "Label Studio", _label_studio_rows(entries)
        # A browser shows a photo upright.
        convention = Convention("x,y,w,h", "fractions", "upright", "original")
    elif records and {"image_id", "category_id", "bbox"} <= set(records[0]):
        raise InputError(
            "these are COCO results, which give only the photos' ids; put them as the annotations"
            " of a COCO file that lists the images"
        )
    else:
        return None
    if contradiction:
        raise InputError(contradiction)
    try:
        return list(rows), convention
    except _MALFORMED as error:
        raise InputError(f"the file looks like {title}'s, but is not laid out like it") from error


def _coco_rows(data: dict[str, Any]) -> Iterator[Row]:
    images: dict[str, Any] = {}
    for image in data["images"]:
        if images.setdefault(image["id"], image) != image:
            images[image["id"]] = None
    labels = {category["id"]: category["name"] for category in data.get("categories") or ()}
    for number, annotation in enumerate(data["annotations"], start=1):
        place, image_id = f"annotation {number}", annotation.get("image_id")
        if not (image := images.get(image_id)):
            yield Row(place, "", fault=f"no image, or more than one, has the id {image_id}")
            continue
        is_crowd = annotation.get("iscrowd") in ("1", True)
        category, box = annotation.get("category_id"), annotation.get("bbox")
        label = "crowd" if is_crowd else as_text(as_cell(labels.get(category, category)))
        row = Row(
            place,
            photo_name(as_cell(image.get("file_name"))),
            [as_cell(value) for value in box] if isinstance(box, list) else (),
            kind=label,
            labels=(label,) if label else (),
            score_cell=as_cell(annotation.get("score")),
        )
        yield _with_size(row, image.get("width"), image.get("height"))


def _is_task(record: dict[str, Any]) -> bool:
    is_full = "data" in record and not {"annotations", "predictions"}.isdisjoint(record)
    return is_full or bool(_short_regions(record))


def _label_studio_rows(tasks: list[dict[str, Any]]) -> Iterator[Row]:
    for number, task in enumerate(tasks, start=1):
        place, name = f"task {number}", _task_name(task.get("data", task))
        regions = _regions(task) if "data" in task else _short_regions(task)
        if not regions:
            yield Row(place, name, fault="it has no rectangle")
        for at, region in enumerate(regions, start=1):
            row = Row(
                f"{place}, box {at}" if len(regions) > 1 else place,
                name,
                [_fraction(region.get(edge)) for edge in _EDGES],
                kind=" ".join(region.get("rectanglelabels") or ()),
                labels=tuple(region.get("rectanglelabels") or ()),
                score_cell=as_cell(region.get("score")),
            )
            if region.get("rotation") not in (None, 0, "0"):
                row.fault = "the rectangle is rotated"
            yield _with_size(row, region.get("original_width"), region.get("original_height"))


def _regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """The rectangles that people drew or, if nobody did the task, those that a model predicted."""
    done = [entry for entry in task.get("annotations") or () if not entry.get("was_cancelled")]
    predicted = [entry for entry in task.get("predictions") or () if isinstance(entry, dict)]
    return [
        result | result["value"]
        for annotation in done or predicted
        for result in annotation["result"]
        if result.get("type") in ("rectangle", "rectanglelabels")
    ]


def _short_regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """The rectangles of a task in the export that is called JSON-MIN."""
    return [
        region
        for value in task.values()
        if isinstance(value, list)
        for region in value
        if isinstance(region, dict) and {*_EDGES, "rotation", "original_width"} <= set(region)
    ]


def _task_name(data: dict[str, Any]) -> str:
    texts = [value for value in data.values() if isinstance(value, str) and "/" in value]
    address = str(data.get("image") or next(iter(texts), ""))
    served = _SERVED_FROM.match(address)
    return unquote(address[served.end() :]) if served else photo_name(address)


def _fraction(percent: Any) -> Cell:
    try:
        return as_cell(float(percent) / 100)
    except _MALFORMED:
        return as_cell(percent)


def _with_size(row: Row, width: Any, height: Any) -> Row:
    """The row with the size that the file states for its photo, if it states one."""
    try:
        size = round(float(width or 0)), round(float(height or 0))
        row.seen_size = size if min(size) > 0 else None
    except _MALFORMED:
        row.fault = f"the photo's size is given as {width} x {height}"
    return row
