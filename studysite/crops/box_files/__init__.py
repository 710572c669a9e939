"""Reads boxes from CSV, JSON or a workbook, by the convention that the user or the file states."""

from dataclasses import astuple

from cropping.common.errors import InputError
from cropping.tables.reading import read_text
from studysite.crops.box_files.conventions import LAYOUTS, UPRIGHT_CORNERS, Convention
from studysite.crops.box_files.json_files import json_rows
from studysite.crops.box_files.rows import Row, read_numbers
from studysite.crops.box_files.statements import Statement, check_statements
from studysite.crops.box_files.tables import text_rows
from studysite.crops.box_files.workbooks import workbook_rows

__all__ = [
    "LAYOUTS",
    "MAX_BYTES",
    "UPRIGHT_CORNERS",
    "Convention",
    "Row",
    "Statement",
    "check_size",
    "read_boxes",
]

MAX_BYTES = 100_000_000
_FORMATS = "give CSV, .xlsx, or JSON with nothing before its first bracket"


def check_size(size: int) -> None:
    """Refuses a file of boxes by its size, which callers can ask before they read it."""
    if size > MAX_BYTES:
        raise InputError(
            f"that file has {size / 1e6:,.0f} MB, and a file of boxes can be up to"
            f" {MAX_BYTES // 10**6} MB"
        )


def read_boxes(content: bytes, given: Convention | Statement) -> tuple[list[Row], Convention]:
    """A row for each box, and their convention: what is given, with what the file states.

    The formats of annotation tools have their own, whatever is given.
    """
    check_size(len(content))
    if isinstance(given, Convention):
        given = Statement(*astuple(given))
    if content.startswith(b"PK\x03\x04"):
        found = workbook_rows(content, given)
    elif (text := read_text(content)).lstrip().startswith(("[", "{")):
        found = json_rows(text, given.settled())
    else:
        found = text_rows(text, given)
    rows = found[0] if found else []
    if not found or not any(row.cells for row in rows):
        cause = f"{rows[0].place}: {rows[0].fault or 'the box is empty'}" if rows else _FORMATS
        raise InputError(f"the file has no rows of an image's name and four numbers; {cause}")
    if any(row.convention for row in rows):
        check_statements(rows, given, found[1])
    read_numbers(*found)
    return found
