"""Any text as LaTeX that stays text and needs no package, and how much room it takes."""

import math
import re
from functools import cache
from typing import NamedTuple

from pylatexenc.latexencode import unicode_to_latex

# Commands that need no package and no other font encoding: accents, letters and common signs.
_PLAIN_COMMAND = re.compile(
    "[HbcdruvijlLoOSP]|aa|AA|ae|AE|oe|OE|ss|dag|ensuremath|times|pm|leq|geq"
    "|alpha|beta|gamma|delta|theta|lambda|mu|pi|sigma|tau|varphi|omega|Delta"
    "|text(backslash|asciitilde|asciicircum|bar|less|greater|e[nm]dash|quote(dbl)?(left|right)"
    "|ellipsis|dagger|degree|copyright|registered|euro|times)"
)


class Lines(NamedTuple):
    """LaTeX that stays together, and how many lines it takes in a narrow column."""

    source: str
    height: int


def paragraph(text: str, width: float) -> Lines:
    """The text as LaTeX. A word that may be wider than the column can break anywhere."""
    words = [
        r"\-".join(map(escaped, word)) if width_of(word) > width else escaped(word)
        for word in text.split()
    ]
    # The braces keep a leading [ or * from being read as part of the line break before it.
    return Lines(f"{{{' '.join(words)}}}", math.ceil(width_of(text) / width * 1.1) or 1)


def width_of(text: str) -> float:
    """The width of a text at 8 points in bold, by an estimate that is seldom too small.

    A letter that pdfLaTeX lacks is as wide as its code point.
    """

    def of_letter(letter: str) -> float:
        if "U+" in escaped(letter):
            return 36
        if letter in " fijlrt().,-'":
            return 3.6
        if letter in "mwMW@%" or not letter.isascii():
            return 10
        return 5.2 if letter.islower() or letter.isdigit() else 7.6

    return sum(map(of_letter, text))


def escaped(text: str) -> str:
    return "".join(map(_escaped_letter, text))


@cache
def _escaped_letter(letter: str) -> str:
    """A letter as LaTeX, or as its code point if it needs a package or another font encoding."""
    latex: str = unicode_to_latex(letter, unknown_char_policy="unihex", unknown_char_warning=False)
    is_plain = all(map(_PLAIN_COMMAND.fullmatch, re.findall(r"\\([A-Za-z]+)", latex)))
    if is_plain and letter.isprintable() and "U+" not in latex:
        return latex
    return rf"\texttt{{<U+{ord(letter):04X}>}}"


def number_width(text: str, size: int) -> float:
    """The width of a cell's digits, signs and small letters, at 7 or 8 points."""
    ems = sum(0.3 if sign in " .,:[]()" else 0.85 if sign in "+-<" else 0.57 for sign in text)
    return ems * size


def number(text: str) -> str:
    """A cell's text, with a true minus and thin spaces."""
    return escaped(text).replace("-", "$-$").replace(" ", r"\,")
