"""The study form's field for example images. Its value names each by its stored file."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from django import forms
from django.core.files.uploadedfile import UploadedFile

from cropping.common.errors import InputError
from studysite.studies.examples import (
    GONE,
    LONGEST_SIDE,
    MAX_CAPTION,
    MAX_EXAMPLES,
    check_bytes,
    store_example,
    stored_example,
)
from studysite.studies.questions_check import keyed, line
from studysite.studies.row_editors import Row, RowEditor, RowError

# A form reads its uploads both to check them and to show them again.
_STORED_AS: "WeakKeyDictionary[UploadedFile[bytes], str]" = WeakKeyDictionary()


class ExamplesEditor(RowEditor):
    noun, row_template, most = "an example", "studies/example_row.html", MAX_EXAMPLES
    needs_multipart_form = True

    def read_row(self, inputs: Mapping[str, Any]) -> Row | None:
        upload = inputs.get("upload")
        row = {
            "image": upload if isinstance(upload, UploadedFile) else inputs.get("image", ""),
            "caption": inputs.get("caption", "").strip(),
        }
        return row if any(row.values()) else None

    def row_context(self, row: Row) -> dict[str, Any]:
        image = row.get("image", "")
        return {
            "summary": row.get("caption") or "No caption",
            "caption": row.get("caption", ""),
            "example": stored_example(image) if image and isinstance(image, str) else None,
            "most": MAX_CAPTION,
        }


class ExamplesField(forms.Field):
    widget: Any = ExamplesEditor  # a class here, and an instance in each field

    def __init__(self) -> None:
        super().__init__(
            label="Example images",
            help_text=f"Up to {MAX_EXAMPLES}, shown below the instructions at up to"
            f" {LONGEST_SIDE:,} pixels a side. Use none of the study's own photos.",
            required=False,
        )

    def from_file(self, value: Any, folder: Path) -> list[Row]:
        """Stores the images that a study file names by their paths from its own folder."""
        if not isinstance(value, list) or not all(isinstance(table, dict) for table in value):
            raise InputError("are written as tables, each under [[examples]], in double brackets")
        try:
            _check_count(value)
            return [_from_table(table, number, folder) for number, table in enumerate(value, 1)]
        except InputError as error:
            raise InputError(f"are not right: {error}") from error

    def to_file(self, stored: Any) -> list[Row]:
        return [{"image": example.file, "caption": example.caption} for example in stored.all()]

    def bound_data(self, data: Any, initial: Any) -> list[Row]:
        """Stores the uploads, which a browser would forget if the form is shown again."""
        rows = [dict(row) for row in data or []]
        for row in rows[:MAX_EXAMPLES]:
            with suppress(InputError):  # `clean` says what is wrong with it
                row["image"] = _stored_file(row["image"])
        return rows

    def clean(self, value: Any) -> list[Row]:
        try:
            _check_count(value or [])
            return [_checked(row, number) for number, row in enumerate(value or [], 1)]
        except InputError as error:
            raise self.widget.refusal(error) from error


def _check_count(rows: list[Row]) -> None:
    if len(rows) > MAX_EXAMPLES:
        raise InputError(f"the instructions can show up to {MAX_EXAMPLES} examples")


def _from_table(table: Row, number: int, folder: Path) -> Row:
    try:
        row = keyed(table, ["image", "caption"])
        return row | {"image": _store_path(row.get("image"), folder)}
    except InputError as error:
        raise RowError("example", number, error) from error


def _checked(row: Row, number: int) -> Row:
    try:
        caption = line(row.get("caption", ""), "its caption", MAX_CAPTION)
        return {"image": _stored_file(row["image"]), "caption": caption}
    except InputError as error:
        raise RowError("example", number, error) from error


def _stored_file(image: "UploadedFile[bytes] | str") -> str:
    """The stored file of an upload, or of an example that the form had already."""
    if isinstance(image, str):
        if not stored_example(image):
            raise InputError(GONE if image else "it needs an image")
        return image
    if image not in _STORED_AS:
        check_bytes(image.size or 0)
        image.seek(0)
        try:
            _STORED_AS[image] = store_example(image.read()).file
        except InputError as error:
            raise InputError(f"{image.name}: {error}") from error
    return _STORED_AS[image]


def _store_path(image: object, folder: Path) -> str:
    if not isinstance(image, str) or not image.strip() or "\0" in image:
        raise InputError('it needs an image, like image = "good.jpg"')
    if stored_example(image):  # as a clone names it
        return image
    path = folder / image.strip().replace("\\", "/")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    check_bytes(path.stat().st_size)
    try:
        return store_example(path).file
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
