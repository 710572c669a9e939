"""A file's boxes by the names that it gives, for a caller that has no database."""

from typing import NamedTuple

from cropping.common.errors import InputError
from cropping.geometry.boxes import Box, Size
from studysite.crops.box_files import UPRIGHT_CORNERS, Convention, Row, Statement, read_boxes
from studysite.crops.box_files.ranking import best_rows
from studysite.crops.box_files.statements import Unstated
from studysite.crops.shapes import stored_shape
from studysite.stats.tables.table import FREE


class NamedBox(NamedTuple):
    photo: str
    shape: str  # "free" or like "16:9"; empty if the row names none
    method: str  # empty if the row names none
    row: Row
    convention: Convention

    def box(self, size: Size, orientation: int = 1) -> Box:
        """The box in pixels of the upright photo of this size. `PhotoError` if it does not fit."""
        return self.row.box(self.convention, size, orientation)


def read_named_boxes(content: bytes) -> tuple[list[NamedBox], list[str]]:
    """The best box of each photo, method and shape, and why the other rows can't be used.

    A file that states no convention is read as `cropstudy crop` writes it.
    """
    try:
        rows, convention = read_boxes(content, Statement())
    except Unstated as error:
        if error.cell:
            raise
        rows, convention = read_boxes(content, UPRIGHT_CORNERS)
    claims: dict[tuple[str, str, str], list[Row]] = {}
    faults = []
    for row in best_rows(rows, lambda row: row.name):
        try:
            claims.setdefault(_names(row), []).append(row)
        except InputError as error:
            faults.append(row.describe_fault(error))
    boxes = []
    for names, (row, *others) in claims.items():
        if rivals := [other for other in others if (other.values != row.values).any()]:
            faults.append(f"{row.place} and {rivals[0].place}: two crops of {row.name}")
        else:
            boxes.append(NamedBox(*names, row, convention))
    return boxes, faults


def _names(row: Row) -> tuple[str, str, str]:
    """The photo, shape and method of a row that can be used."""
    if row.fault or not row.name:
        raise InputError(row.fault or "no photo is named; names go in a column called image")
    shape = (stored_shape(row.aspect) or FREE) if row.aspect else ""
    return row.name, shape, row.method
