"""Writes text into a CSV so that no spreadsheet runs it as a formula, and reads it back."""

import re

_STARTS_FORMULA = re.compile(r"'*\s*[=+\-@]")
# A spreadsheet that splits at semicolons or tabs honours a quote only at the start of one of its
# own cells. So quoting ours protects nothing, and each of these starts a new cell.
_BREAK = r"[;\t\r\n]"
_FORMULA = r'(?:"|[^\S\t\r\n])*[=+\-@]'
_INNER_FORMULA = re.compile(f"{_BREAK}{_FORMULA}")
_MARKABLE = re.compile(f"({_BREAK})(?='*{_FORMULA})")
_MARKED = re.compile(f"({_BREAK})'(?='*{_FORMULA})")


def as_text_cell(text: str) -> str:
    """Adds the apostrophes that stop a spreadsheet from running a cell, or a part of it.

    A text that gets any also gets one in front, which tells `from_text_cell` to take them off.
    """
    looks_marked = text.lstrip().startswith("'") and _MARKED.search(text)
    if _STARTS_FORMULA.match(text) or _INNER_FORMULA.search(text) or looks_marked:
        return "'" + _MARKABLE.sub(r"\1'", text)
    return text


def from_text_cell(cell: str) -> str:
    """The text that `as_text_cell` was given."""
    if cell.startswith("'") and (_STARTS_FORMULA.match(cell) or _MARKED.search(cell)):
        return _MARKED.sub(r"\1", cell[1:])
    return cell
