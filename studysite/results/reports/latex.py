"""Typesets a table for a paper, to fit one column of two, and a figure with its caption."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from studysite.results.reports import captions
from studysite.results.reports.latex_text import Lines, number, number_width, paragraph, width_of
from studysite.results.reports.table import Cell, Row, Table
from studysite.stats.arrays import Floats

NARROWEST_COLUMN = 225  # points, like every length here; two-column papers have 229 to 252
_GAP = 2
_FITTED = r"width=\linewidth,height=0.76\textheight,keepaspectratio"
_LINES_A_TABLE, _LINES_A_PAGE = 36, 58
_SPACE_BETWEEN_ROWS = 0.35  # in lines
# Parts of the line: the most for all columns of numbers, beside their labels and below them.
_BESIDE_LABELS, _BELOW_LABELS = 0.72, 0.93
_USUAL_BESIDE_LABELS = 0.66  # narrow columns are widened up to this
_MOST_FOR_A_HEADING, _MOST_SPARE = 0.135, 0.1  # of one column


class Tabular(NamedTuple):
    """A column specification, the lines above and below the rows, and the rows."""

    columns: str
    head: Lines
    rows: list[Lines]
    foot: Sequence[Lines] = ()


def typeset(table: Table, label: str, is_simulated: bool) -> str:
    """The table as floats, each with the caption and the note, so that any can stand alone."""
    mark = captions.SIMULATED if is_simulated else ""
    if not table.rows:
        return f"% {captions.joined(mark, 'There is nothing for this table to show.')}\n"
    # A caption's type is larger, and a note's smaller, than the table's.
    caption = paragraph(captions.joined(mark, table.caption), NARROWEST_COLUMN * 0.65)
    note = paragraph(captions.joined(table.key, table.note, table.basis), NARROWEST_COLUMN)
    room = min(_LINES_A_TABLE, _LINES_A_PAGE - 1.2 * caption.height - 0.6 * note.height)
    tabulars = [_list(table)] if table.is_list else _grids(table)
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
            *(each.source for each in tabular.foot),
            r"\bottomrule",
            r"\end{tabular*}",
            r"\par\smallskip\raggedright\fontsize{7}{8}\selectfont",
            note.source + r"\par",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def figure(pdf: str, caption: str, label: str, is_wide: bool, comments: Sequence[str] = ()) -> str:
    """A float that includes a picture, across one column or the page."""
    environment = "figure*" if is_wide else "figure"
    lines = [
        r"% Needs \usepackage{graphicx}",
        *(f"% {comment}" for comment in comments),
        rf"\begin{{{environment}}}[!tp]",
        r"\centering",
        rf"\includegraphics[{_FITTED}]{{{pdf}}}",
        rf"\caption{{{paragraph(caption, NARROWEST_COLUMN * 0.65).source}}}",
        rf"\label{{fig:{label}}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _grids(table: Table) -> Iterator[Tabular]:
    """Columns of stacked cells, in as few tabulars as they fit in.

    Labels stand beside them, unless it takes fewer tabulars to give each a line of its own.
    """
    needs = np.array([_column_need(table, column) for column in range(len(table.headings))])
    beside, below = (_runs(needs, room) for room in (_BESIDE_LABELS, _BELOW_LABELS))
    is_beside = len(beside) == len(below)
    for columns in beside if is_beside else below:
        spare = (_USUAL_BESIDE_LABELS if is_beside else _BELOW_LABELS) - needs[columns].sum()
        shares = needs[columns] + np.clip(spare / len(columns), 0, _MOST_SPARE)
        yield _grid(table, dict(zip(columns, shares.tolist(), strict=True)), is_beside)


def _column_need(table: Table, column: int) -> float:
    """The part of the line that a column's numbers take, or its heading if that is not long."""
    numbers = max(_cell_width(row.cells[column]) for row in (*table.rows, *table.counts))
    word = max(map(width_of, table.headings[column].split()), default=0)
    return max(numbers / NARROWEST_COLUMN, min(word / NARROWEST_COLUMN, _MOST_FOR_A_HEADING), 0.1)


def _runs(needs: Floats, room: float) -> list[list[int]]:
    """The columns in the fewest runs of like length that each fit this part of the line."""
    for count in range(math.ceil(needs.sum() / room), len(needs)):
        runs = np.array_split(np.arange(len(needs)), count)
        if all(needs[run].sum() <= room for run in runs):
            return [run.tolist() for run in runs]
    return [[column] for column in range(len(needs))]


def _grid(table: Table, shares: Mapping[int, float], is_beside_labels: bool) -> Tabular:
    """The labels with some of the columns. By column, `shares` are their parts of the line."""
    rest, gaps = 1 - sum(shares.values()), _GAP * len(shares)
    widths = [rf"{share:.3f}\linewidth" for share in shares.values()]

    def lines(row: Row, cells: Sequence[str], height: int) -> Lines:
        # Boxes of the columns' own width, so that a long number can't widen the table.
        boxes = [rf"\makebox[{width}]{{{cell}}}" for width, cell in zip(widths, cells, strict=True)]
        if is_beside_labels:
            label = _label(row, NARROWEST_COLUMN * rest - gaps)
            return Lines(
                _line([rf"\raggedright {label.source}", *boxes]), max(label.height, height)
            )
        label = _label_line(row)
        return Lines(f"{label.source}\n{_line(['', *boxes])}", label.height + height)

    rows = []
    for row in table.rows:
        stacks = [_cell_lines(row.cells[column]) for column in shares]
        rows.append(lines(row, list(map(_stacked, stacks)), max(map(len, stacks))))
    counts = [
        lines(row, [_small(number(row.cells[column].text)) for column in shares], 1)
        for row in table.counts
    ]
    # Headings are smaller than the bold type that widths are estimated for.
    headings = [
        paragraph(table.headings[column], NARROWEST_COLUMN * share * 1.1)
        for column, share in shares.items()
    ]
    head = [
        rf"\parbox[b]{{{width}}}{{\centering {_small(heading.source)}}}"
        for width, heading in zip(widths, headings, strict=True)
    ]
    first = rf"p{{\dimexpr{rest:.3f}\linewidth-{gaps + 1}pt\relax}}" if is_beside_labels else "l"
    return Tabular(
        first + "c" * len(shares),
        Lines(_line(["", *head]), max(heading.height for heading in headings)),
        rows,
        [Lines(r"\midrule", 0), *counts] if counts else [],
    )


def _list(table: Table) -> Tabular:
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
    label = _label_line(row)
    (first, *details), *others = map(_cell_lines, row.cells)
    if has_room:
        first, details = " ".join([first, *details]), []
    lines = [
        label.source,
        _line([first, *(text for text, *_ in others)]),
        *(rf"\rlap{{{detail}}} \\" for detail in details),
    ]
    return Lines("\n".join(lines), label.height + len(lines) - 1)


def _label_line(row: Row) -> Lines:
    """A label on lines of its own. It takes no width, so that the columns share all the room."""
    source, height = _label(row, NARROWEST_COLUMN)
    return Lines(rf"\rlap{{\parbox[t]{{\linewidth}}{{\raggedright {source}\strut}}}} \\", height)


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
    fixed_height = tabular.head.height + sum(each.height for each in tabular.foot)
    height: float = fixed_height
    for row in tabular.rows:
        with_space = row.height + _SPACE_BETWEEN_ROWS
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
