"""How a vote table's cells are written: `a+b|c` is two options, of which one has two methods.

The `boxes` cell has `x1 y1 x2 y2` for each option, in the same order, and nothing for an option
that is a finished image. Only this module knows these signs.
"""

from collections.abc import Iterable, Sequence

_BETWEEN_METHODS, _BETWEEN_OPTIONS = "+", "|"
NO_PREFERENCE = "(none)"  # in place of the option that was chosen


def write_option(methods: Iterable[str]) -> str:
    """The text of an option that stands for these methods, like `a+b`."""
    return _BETWEEN_METHODS.join(methods)


def write_options(options: Iterable[Iterable[str]]) -> str:
    """The text of a trial's options, in their order, like `a+b|c`."""
    return join_cell(map(write_option, options))


def read_option(text: str) -> list[str]:
    """The methods of an option, without spaces around their names. Empty text has none."""
    return [name.strip() for name in text.split(_BETWEEN_METHODS)] if text else []


def write_boxes(boxes: Sequence[Sequence[float] | None]) -> str:
    """The text of each option's box. It is empty if no option has one."""
    if not any(boxes):
        return ""
    return join_cell(" ".join(map(str, box or ())) for box in boxes)


def read_box(text: str) -> list[float] | None:
    """One option's corners, or None for blank text. Raises ValueError unless they are four."""
    if not text.strip():
        return None
    x1, y1, x2, y2 = map(float, text.split())
    return [x1, y1, x2, y2]


def read_boxes(text: str) -> list[list[float] | None]:
    """Each option's corners, or None where it has no box. Empty text gives an empty list."""
    return [read_box(box) for box in split_cell(text)] if text else []


def count_options(text: str) -> int:
    """How many parts `split_cell` gives."""
    return text.count(_BETWEEN_OPTIONS) + 1


def join_cell(parts: Iterable[str]) -> str:
    """A `shown` or `boxes` cell, from the text of each option's part."""
    return _BETWEEN_OPTIONS.join(parts)


def split_cell(text: str) -> list[str]:
    """Each option's part of a `shown` or `boxes` cell, still as text."""
    return text.split(_BETWEEN_OPTIONS)


def split_cells(texts: Iterable[str]) -> list[str]:
    """The parts of many cells in one list, far sooner than `split_cell` would give them."""
    return split_cell(join_cell(texts))
