"""Typesets a table for a paper, to fit one column of two. It needs only the booktabs package."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from studysite.results.reports import captions
from studysite.results.reports.latex_text import Lines, number, number_width, paragraph, width_of
from studysite.results.reports.table import Cell, Row, Table

NARROWEST_COLUMN = 225  # points, like every length here; two-column papers have 229 to 252
_GAP = 2
_LINES_A_TABLE, _LINES_A_PAGE = 36, 50
# Parts of the line: for all columns of numbers together, and for one.
_ALL_COLUMNS, _ALL_WIDE_COLUMNS, _NARROW, _ROOMY = 0.675, 0.78, 0.135, 0.26


class Tabular(NamedTuple):
    """A column specification, the lines above and below the rows, and the rows."""

    columns: str
    head: Lines
    rows: list[Lines]
    foot: Sequence[str] = ()


def typeset(table: Table, label: str, is_simulated: bool) -> str:
    """The table as floats, each with the caption and the note, so that any can stand alone."""
    mark = "Simulated votes." if is_simulated else ""
    if not table.rows:
        return f"% {captions.joined(mark, 'There is nothing for this table to show.')}\n"
    # A caption's type is larger, and a note's smaller, than the table's.
    caption = paragraph(captions.joined(mark, table.caption), NARROWEST_COLUMN * 0.65)
    note = paragraph(captions.joined(table.note, table.key, table.basis), NARROWEST_COLUMN)
    room = min(_LINES_A_TABLE, _LINES_A_PAGE - 1.2 * caption.height - 0.6 * note.height)
    tabulars = [_labels_above(table)] if table.has_labels_above else _labels_beside(table)
    pages = [(tabular, page) for tabular in tabulars for page in _pages(tabular, room)]
    lines = [r"% Needs \usepackage{booktabs}"]
    for index, (tabular, page) in enumerate(pages, start=1):
        part = f" Part {index} of {len(pages)}." if len(pages) > 1 else ""
        key = label if index == 1 else f"{label}-{index}"
        lines += [
            r"\begin{table}[tp]",
            rf"\caption{{{caption.source}{part}}}",
            rf"\label{{tab:{key}}}",
            rf"\smallskip\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}",
            r"\begin{tabular*}{\linewidth}{@{\extracolsep{\fill}}" + tabular.columns + "@{}}",
            r"\toprule",
            tabular.head.source,
            r"\midrule",
            *page,
            *tabular.foot,
            r"\bottomrule",
            r"\end{tabular*}",
            r"\par\smallskip\raggedright\fontsize{7}{8}\selectfont",
            note.source + r"\par",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _labels_beside(table: Table) -> Iterator[Tabular]:
    """Columns of one width beside the labels, in as many tabulars as it takes for all to fit."""
    widest = max(_cell_width(cell) for row in (*table.rows, *table.counts) for cell in row.cells)
    needed, count = widest / NARROWEST_COLUMN, len(table.headings)
    most = max(1, int(_ALL_WIDE_COLUMNS / max(needed, _NARROW)))
    for columns in np.array_split(np.arange(count), math.ceil(count / most)):
        share = max(needed, min(_ROOMY, _ALL_COLUMNS / len(columns)))
        yield _some_columns(table, columns.tolist(), share)


def _some_columns(table: Table, columns: Sequence[int], share: float) -> Tabular:
    """The labels with these columns, which each take this part of the line."""
    rest, gaps = 1 - share * len(columns), _GAP * len(columns)
    width = rf"{share:.3f}\linewidth"

    def line(row: Row, cells: Sequence[str], height: int) -> Lines:
        label = _label(row, NARROWEST_COLUMN * rest - gaps)
        # Boxes of the columns' own width, so that a long number can't widen the table.
        boxes = [rf"\makebox[{width}]{{{cell}}}" for cell in cells]
        return Lines(_line([rf"\raggedright {label.source}", *boxes]), max(label.height, height))

    rows = []
    for row in table.rows:
        stacks = [_cell_lines(row.cells[column]) for column in columns]
        rows.append(line(row, list(map(_stacked, stacks)), max(map(len, stacks))))
    foot = [
        line(row, [_small(number(row.cells[column].text)) for column in columns], 1).source
        for row in table.counts
    ]
    # Headings are smaller than the bold type that widths are estimated for.
    headings = [paragraph(table.headings[at], NARROWEST_COLUMN * share * 1.2) for at in columns]
    head = [rf"\parbox[b]{{{width}}}{{\centering {_small(each.source)}}}" for each in headings]
    return Tabular(
        rf"p{{\dimexpr{rest:.3f}\linewidth-{gaps + 1}pt\relax}}" + "c" * len(columns),
        Lines(_line(["", *head]), max(heading.height for heading in headings)),
        rows,
        [r"\midrule", *foot] if foot else [],
    )


def _labels_above(table: Table) -> Tabular:
    """Each label on a line of its own, with the numbers below. Only a first cell has details."""
    words = [textwrap.wrap(heading, 7, break_long_words=False) for heading in table.headings]
    height = max(map(len, words))
    head = [
        _line([paragraph(word, NARROWEST_COLUMN).source for word in line])
        for line in zip(*([""] * (height - len(each)) + each for each in words), strict=True)
    ]
    others = sum(
        max(
            *(0.85 * width_of(word) for word in words[column]),
            *(_cell_width(row.cells[column]) for row in table.rows),
        )
        + 2 * _GAP
        for column in range(1, len(words))
    )
    firsts = [row.cells[0] for row in table.rows]
    in_one_line = max(_cell_width(cell) + number_width(cell.text, 8) for cell in firsts)
    rows = [_row_below_label(row, others + in_one_line < NARROWEST_COLUMN) for row in table.rows]
    return Tabular("l" + "r" * (len(words) - 1), Lines("\n".join(head), height), rows)


def _row_below_label(row: Row, has_room: bool) -> Lines:
    """A label, and below it the cells. Without room, the first one's details go below again."""
    label = _label(row, NARROWEST_COLUMN)
    (first, *details), *others = map(_cell_lines, row.cells)
    if has_room:
        first, details = " ".join([first, *details]), []
    # Without a width of their own, so that the columns share all the spare room.
    lines = [
        rf"\rlap{{\parbox[t]{{\linewidth}}{{\raggedright {label.source}\strut}}}} \\",
        _line([first, *(text for text, *_ in others)]),
        *(rf"\rlap{{{detail}}} \\" for detail in details),
    ]
    return Lines("\n".join(lines), label.height + len(lines) - 1)


def _label(row: Row, width: float) -> Lines:
    sources = [_bold(paragraph(text, width).source, is_strong) for text, is_strong in row.label]
    height = paragraph(" ".join(words.text for words in row.label), width).height
    return Lines(r"\ ".join(sources), height)


def _cell_lines(cell: Cell) -> list[str]:
    details = (_small(number(detail.brief)) for detail in cell.details)
    return [_bold(number(cell.text), cell.is_strong), *details]


def _cell_width(cell: Cell) -> float:
    return max(
        [number_width(cell.text, 8), *(number_width(each.brief, 7) for each in cell.details)]
    )


def _pages(tabular: Tabular, room: float) -> Iterator[list[str]]:
    """The rows' lines, in as many tables as it takes for each to fit this many lines."""
    lines: list[str] = []
    height = fixed_height = tabular.head.height + len(tabular.foot)
    for row in tabular.rows:
        with_space = row.height + 1
        if lines and height + with_space > room:
            yield lines[:-1]
            lines, height = [], fixed_height
        lines += [row.source, r"\addlinespace[3pt]"]
        height += with_space
    yield lines[:-1]


def _stacked(lines: Sequence[str]) -> str:
    """The lines as one cell, centred above each other."""
    return r"\begin{tabular}[t]{@{}c@{}}" + r" \\ ".join(lines) + r"\end{tabular}"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _bold(text: str, is_bold: bool) -> str:
    return rf"\textbf{{{text}}}" if is_bold else text


def _small(text: str) -> str:
    return rf"{{\fontsize{{7}}{{8}}\selectfont {text}}}"
