"""Reads a table's columns of text, each distinct cell once, and refuses rows by their number."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.tables.votes import NONE, Factor

_PERHAPS_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def as_categories(column: "pd.Series[str]") -> "pd.Series[Any]":
    """A column as a categorical, with empty text where a cell is missing."""
    return (column.astype(object).fillna("") if column.hasnans else column).astype("category")


def cell_codes(column: "pd.Series[str]") -> tuple[Ints, list[str]]:
    """A code for each cell, and the text of each code, in order of appearance.

    Texts that only rows set aside had are left out.
    """
    codes, used = pd.factorize(column.cat.codes.to_numpy())
    return codes, column.cat.categories[used].astype(str).tolist()


def factor_of(column: "pd.Series[str]") -> Factor:
    """A column's values, whatever their letter case."""
    codes, texts = cell_codes(column)
    spellings: dict[str, str] = {}
    for text in filter(None, texts):
        spellings.setdefault(text.casefold(), text)
    numbers = {folded: number for number, folded in enumerate(spellings)}
    of_texts = np.array([numbers.get(text.casefold(), NONE) for text in texts], dtype=int)
    return Factor(of_texts[codes], list(spellings.values()))


def is_among(column: "pd.Series[str]", *words: str) -> Flags:
    """Which cells of a categorical column are one of these lower-case words."""
    matches = column.cat.categories.astype(str).str.lower().isin(words)
    return np.asarray(matches[column.cat.codes.to_numpy()])


def refuse_rows(frame: pd.DataFrame, is_faulty: Flags, column: str, remedy: str) -> None:
    """Raises an error that names the first faulty row, if there is one."""
    if is_faulty.any():
        first, others = int(is_faulty.argmax()), int(is_faulty.sum()) - 1
        value = str(frame[column].iloc[first])
        cell = f"{value[:200]!r}" if value else "empty"
        more = f" (and {others:,} more rows like it)" if others else ""
        raise InputError(f"row {frame.index[first]}: {column} is {cell}; {remedy}{more}")


def numbers(frame: pd.DataFrame, column: str) -> Floats:
    """A column's numbers, with a point or a comma as the decimal mark. Other cells are NaN."""
    codes, texts = cell_codes(frame[column])
    with_comma = [text for text in texts if "," in text]
    if with_comma and all(map(_PERHAPS_THOUSANDS.fullmatch, with_comma)):
        remedy = "its comma could mark thousands or decimals; leave it out, or write a point"
        refuse_rows(frame, is_among(frame[column], *with_comma), column, remedy)
    with_points = [text.replace(",", ".").replace("−", "-") for text in texts]
    values = pd.to_numeric(pd.Series(with_points, dtype=object), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(values), values, np.nan)[codes]
