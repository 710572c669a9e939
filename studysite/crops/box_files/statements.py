"""What a user or a file says of a convention, which together have to settle it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cropping.common.errors import InputError
from cropping.geometry.layouts import layout_named
from studysite.crops.box_files.conventions import LAYOUTS, SIZES, Convention
from studysite.crops.box_files.rows import Row
from studysite.stats.wording import listed

_EXAMPLE = "xyxy pixels upright original"


class Unstated(InputError):
    """Neither the user nor the file says all of what the numbers mean."""

    def __init__(self, stated: "Statement", cell: str) -> None:
        super().__init__(stated, cell)
        self.stated, self.cell = stated, cell

    def __str__(self) -> str:
        parts = listed(self.stated.missing)
        if self.cell:
            return (
                f"the file's convention, {self.cell[:80]!r}, is not like {_EXAMPLE!r}; mend it, or"
                f" give the numbers' {parts}"
            )
        return f"the file does not say what its numbers mean, so give their {parts}"


class Statement(NamedTuple):
    """The parts of a convention that are given. The others are empty."""

    layout: str = ""
    units: str = ""
    frame: str = ""
    size: str = ""

    @property
    def missing(self) -> list[str]:
        needed = self._fields if self.units != "fractions" else self._fields[:-1]
        return [part for part in needed if not getattr(self, part)]

    def with_cell(self, cell: str) -> "Statement":
        """This, and what a file's `convention` cell adds. A contradiction is refused."""
        stated = _read(cell)
        for part, given, own in zip(self._fields, self, stated, strict=True):
            if given and own and given != own:
                raise InputError(
                    f"the file gives its {part} as {own}, and not {given}; leave out the {part}"
                )
        return Statement(*(given or own for given, own in zip(self, stated, strict=True)))

    def settled(self, cell: str = "") -> Convention:
        """The convention, if this and a file's `convention` cell give all of it."""
        whole = self.with_cell(cell)
        if whole.missing:
            raise Unstated(whole, cell)
        size = whole.size if whole.units == "pixels" else "original"
        return Convention(whole.layout, whole.units, whole.frame, size)


def check_statements(rows: Sequence[Row], given: Statement, convention: Convention) -> None:
    """Refuses a file whose rows state different conventions. One that states none is faulty."""
    statements = {cell: given.with_cell(cell) for cell in {row.convention for row in rows}}
    settled = {cell: whole.settled() for cell, whole in statements.items() if not whole.missing}
    for row in rows:
        if row.convention not in settled:
            row.fault = row.fault or "it does not state its convention, as the first row does"
        elif settled[row.convention] != convention:
            raise InputError(
                f"{row.place} states another convention than the first; import each from a file"
                " of its own"
            )


@lru_cache(maxsize=100)
def _read(cell: str) -> Statement:
    """A cell like `xyxy pixels upright original`. One with any other word states nothing."""
    parts: dict[str, str] = {}
    for word in cell.casefold().split():
        if (layout := layout_named(word)) in LAYOUTS:
            part, word = "layout", str(layout)
        elif word in ("pixels", "fractions"):
            part = "units"
        elif word in ("upright", "stored"):
            part = "frame"
        elif SIZES.fullmatch(word):
            part = "size"
        else:
            return Statement()
        if parts.setdefault(part, word) != word:
            return Statement()
    return Statement(**parts)
