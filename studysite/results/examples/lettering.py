"""Fits the figure's words to their room. It measures in the font that is in force."""

from collections.abc import Sequence
from typing import NamedTuple

from studysite.results.reports.canvas import text_height, text_width, wrapped

_LABEL_SIZE, _SMALL_LABEL_SIZE = 8.0, 6.5  # points, like every size here
_NARROW = 0.7  # inches of a column, below which labels are small
_HEADING_SIZES = (8.5, 8, 7.5, 7, 6.5, 6)
_MOST_LINES = 4  # of a heading; one fewer at all but the smallest size
_LONGEST_WORD = 12  # a longer one may be broken
_UPRIGHT_LENGTH = 0.8  # inches, from which an upright heading grows until its lines fit


class Headings(NamedTuple):
    texts: list[str]
    size: float
    are_upright: bool  # turned to read from the bottom up

    @property
    def height(self) -> float:
        measure = text_width if self.are_upright else text_height
        return max(measure(text, self.size) for text in self.texts)


def fitted_headings(texts: Sequence[str], widths: Sequence[float]) -> Headings:
    """The headings in the largest type at which each fits its column, or else upright."""
    columns = list(zip(texts, widths, strict=True))
    for size in _HEADING_SIZES:
        lines = [wrapped(text, width, size) for text, width in columns]
        most = _MOST_LINES if size == _HEADING_SIZES[-1] else _MOST_LINES - 1
        if all(_is_readable(*pair, most) for pair in zip(texts, lines, strict=True)):
            return Headings(lines, size, False)
    return Headings([_upright(text, width, size) for text, width in columns], size, True)


def _is_readable(text: str, lines: str, most_lines: int) -> bool:
    words = [word for word in text.replace("-", " ").split() if len(word) <= _LONGEST_WORD]
    return lines.count("\n") < most_lines and all(word in lines for word in words)


def _upright(text: str, width: float, size: float) -> str:
    length = _UPRIGHT_LENGTH
    while "\n" in (lines := wrapped(text, length, size)) and text_height(lines, size) > width:
        length *= 1.2
    return lines


def size_for(texts: Sequence[str], width: float) -> float:
    """The size, up to the usual one, at which none of the texts is wider than this."""
    size = _SMALL_LABEL_SIZE if width < _NARROW else _LABEL_SIZE
    widest = max((text_width(text, size) for text in {*texts} if text), default=width)
    return size * min(1, width / widest)


def stacked(labels: Sequence[str], length: float, size: float) -> str:
    """The labels on one line if they fit this length, and else on a line each."""
    line = ", ".join(labels)
    return line if not line or text_width(line, size) <= length else "\n".join(labels)
