"""Tables for a paper, which fit one column of two. They need only the booktabs package."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from pylatexenc.latexencode import unicode_to_latex

from studysite.results.reports import captions
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.result import Result
from studysite.stats.wording import p_value, side_of_half

NARROWEST_COLUMN = 225  # points, like every length here; two-column papers have 229 to 252
_GAP = 2
_GROUPS_A_TABLE, _LINES_A_TABLE = 5, 36
_ALL_GROUPS, _WIDEST_GROUP = 0.675, 0.19  # of the line
# Commands that need no package and no other font encoding: accents, letters and common signs.
_PLAIN_COMMAND = re.compile(
    "[HbcdruvijlLoOSP]|aa|AA|ae|AE|oe|OE|ss|dag|ensuremath|times|pm|leq|geq"
    "|alpha|beta|gamma|delta|theta|lambda|mu|pi|sigma|tau|varphi|omega|Delta"
    "|text(backslash|asciitilde|asciicircum|bar|less|greater|e[nm]dash|quote(dbl)?(left|right)"
    "|ellipsis|dagger|degree|copyright|registered|euro|times)"
)


class Row(NamedTuple):
    """Lines of a table that stay together, and how many lines they take in a narrow column."""

    source: str
    height: int


class Table(NamedTuple):
    """A tabular's column specification, and its lines."""

    columns: str
    lines: list[str]


def by_dataset_tables(analysis: Analysis) -> str:
    """LaTeX tables with a column for each dataset.

    Their rows are methods where every trial showed every method, and otherwise pairs.
    """
    groups = analysis.groups()
    if analysis.overall.shows_every_method:
        labels = [analysis.title(name) for name in analysis.overall.methods]
        cells = [
            [_picks_cell(result, name, analysis) for _, result in groups]
            for name in analysis.overall.methods
        ]
    else:
        labels = [
            f"{analysis.title(pair.a)} over {analysis.title(pair.b)}" for pair in analysis.planned
        ]
        by_pair = captions.in_each_group(analysis, analysis.planned)
        cells = [list(map(_preference_cell, row)) for row in by_pair]
    tables: list[Table] = []
    for part in np.array_split(np.arange(len(groups)), math.ceil(len(groups) / _GROUPS_A_TABLE)):
        columns = slice(part[0], part[-1] + 1)
        tables += _group_tables(groups[columns], labels, [row[columns] for row in cells])
    return _floats(analysis, tables, *_by_dataset_texts(analysis), label="shares")


def _group_tables(
    groups: Sequence[tuple[str, Result]], labels: Sequence[str], cells: Sequence[list[list[str]]]
) -> Iterator[Table]:
    """Tables with a column for each group, and a row for each label. A cell is a stack of lines."""
    share = min(_WIDEST_GROUP, _ALL_GROUPS / len(groups))
    rest, gaps = 1 - share * len(groups), _GAP * len(groups)
    headings = [_paragraph(title, NARROWEST_COLUMN * share) for title, _ in groups]
    width = rf"{share:.3f}\linewidth"
    head = [
        rf"\parbox[b]{{{width}}}{{\centering {_small(heading.source)}}}" for heading in headings
    ]
    rows = []
    for label, stacks in zip(labels, cells, strict=True):
        title = _paragraph(label, NARROWEST_COLUMN * rest - gaps)
        # Boxes of the columns' own width, so that a long number can't widen the table.
        boxes = [rf"\makebox[{width}]{{{_stacked(stack)}}}" for stack in stacks]
        rows.append(Row(_line(title.source, boxes), 1 + max(title.height, *map(len, stacks))))
    counts = {"Choices": [result.choices for _, result in groups]}
    if any(result.ties for _, result in groups):
        counts["Ties"] = [result.ties for _, result in groups]
    foot = [_line(name, [_small(f"{count:,}") for count in row]) for name, row in counts.items()]
    columns = rf"p{{\dimexpr{rest:.3f}\linewidth-{gaps + 1}pt\relax}}" + "c" * len(groups)
    for page in _pages(rows, max(heading.height for heading in headings)):
        yield Table(columns, [_line("", head), r"\midrule", *page, r"\midrule", *foot])


def _by_dataset_texts(analysis: Analysis) -> tuple[str, str]:
    """The caption and the note of the tables by dataset."""
    ending = captions.intervals(analysis), captions.by_dataset(analysis)
    if not analysis.overall.shows_every_method:
        caption = "How often the first method of each pair was preferred, in % of their wins."
        bold = captions.findings(analysis, "Bold")
        return caption, captions.note(analysis, captions.wins(analysis), bold, *ending)
    keys = [analysis.overall.measure.breakdown_key]
    if captions.has_shared_picks(analysis):
        keys.append(
            "A crop that several methods gave counts for each, so columns may add up to more than"
            " 100. In parentheses: the part of the best picks that was shared in this way."
        )
    return captions.picks(analysis), captions.note(analysis, *keys, *ending)


def head_to_head_tables(analysis: Analysis) -> str:
    """LaTeX tables with the wins, the losses and the test of each planned pair."""
    pairs = analysis.planned
    head = [
        r"First & & Same & & Photos & $p$ \\",
        r"preferred & Wins & crop & Losses & won:lost & (Holm) \\",
        r"\midrule",
    ]
    rows = [_pair_row(pair, analysis) for pair in pairs]
    tables = [Table("lrrrrr", [*head, *page]) for page in _pages(rows, head_height=2)]
    dagger = "†: the method with fewer wins won more photos, by smaller margins."
    note = captions.note(
        analysis,
        captions.wins(analysis),
        "Same crop includes the ties." if analysis.overall.ties else "",
        captions.findings(analysis, "Bold"),
        dagger if any(map(_photos_disagree, pairs)) else "",
        captions.intervals(analysis),
    )
    caption = "Head to head: how often the first method was preferred, in % of the pair's wins."
    return _floats(analysis, tables, caption, note, label="comparisons")


def _pair_row(pair: Comparison, analysis: Analysis) -> Row:
    """The two names on a line of their own, with a winner in bold, and the numbers below."""
    titles = [_paragraph(analysis.title(name), NARROWEST_COLUMN) for name in (pair.a, pair.b)]
    first, second = (
        rf"\textbf{{{title.source}}}" if name == pair.winner else title.source
        for name, title in zip((pair.a, pair.b), titles, strict=True)
    )
    cells = [
        " ".join(_preference_cell(pair)),
        *(f"{count:,}" for count in (pair.a_wins, pair.same_crop, pair.b_wins)),
        f"{pair.a_photos}:{pair.b_photos}"
        + (r"\rlap{$^\dagger$}" if _photos_disagree(pair) else ""),
        "--" if pair.p_adjusted is None else f"${p_value(pair.p_adjusted)}$".replace("<", "{<}"),
    ]
    # Without a width of its own, so that the columns below share all the spare room.
    names = rf"\rlap{{\parbox[t]{{\linewidth}}{{\raggedright {first} vs.\ {second}\strut}}}} \\"
    return Row(f"{names}\n{' & '.join(cells)} \\\\", 1 + sum(title.height for title in titles))


def _photos_disagree(pair: Comparison) -> bool:
    """Whether the method with fewer wins won more photos."""
    return (pair.a_wins - pair.b_wins) * (pair.a_photos - pair.b_photos) < 0


def _picks_cell(result: Result, name: str, analysis: Analysis) -> list[str]:
    """The lines of a method's cell."""
    method = result.methods.get(name)
    if not method or method.picks.net is None:
        return ["--"]
    picks = method.picks
    lines = [_percent(picks.net, 1)]
    if picks.low is not None:
        lines.append(_small(f"[{_percent(picks.low)},\\,{_percent(picks.high)}]"))
    if breakdown := result.measure.breakdown(picks):
        lines.append(_small(r"\,/\,".join(map(_percent, breakdown.values()))))
    if captions.has_shared_picks(analysis):
        lines.append(_small(f"({_percent(picks.best_shared, 1)})"))
    return lines


def _preference_cell(pair: Comparison | None) -> list[str]:
    """The lines of a pair's cell: its preference, in bold if a finding, and its interval."""
    if not pair or pair.preference is None:
        return ["--"]
    value = side_of_half(pair.preference)
    lines = [rf"\textbf{{{value}}}" if pair.significant else value]
    if pair.preference_low is not None and pair.preference_high is not None:
        ends = map(side_of_half, (pair.preference_low, pair.preference_high))
        lines.append(_small("[{},\\,{}]".format(*ends)))
    return lines


def _stacked(lines: Sequence[str]) -> str:
    """The lines as one cell, centred above each other."""
    return r"\begin{tabular}[t]{@{}c@{}}" + r" \\ ".join(lines) + r"\end{tabular}"


def _line(label: str, cells: Sequence[str]) -> str:
    """One line of a table, with its label first."""
    return " & ".join([rf"\raggedright {label}", *cells]) + r" \\"


def _pages(rows: Sequence[Row], head_height: int) -> Iterator[list[str]]:
    """The rows' lines, in as many tables as it takes for each to fit a page."""
    lines: list[str] = []
    height = head_height
    for row in rows:
        if lines and height + row.height > _LINES_A_TABLE:
            yield lines[:-1]
            lines, height = [], head_height
        lines += [row.source, r"\addlinespace[3pt]"]
        height += row.height
    yield lines[:-1]


def _floats(
    analysis: Analysis,
    tables: Sequence[Table],
    caption: str,
    note: str,
    label: str,
) -> str:
    """The tables as floats, each with the caption and the note, so that any can stand alone."""
    if analysis.simulated:
        caption = f"Simulated votes. {caption}"
    lines = [r"% Needs \usepackage{booktabs}"]
    for number, table in enumerate(tables, start=1):
        part = f" Part {number} of {len(tables)}." if len(tables) > 1 else ""
        key = label if number == 1 else f"{label}-{number}"
        lines += [
            r"\begin{table}[tp]",
            rf"\caption{{{_escaped(caption + part)}}}",
            rf"\label{{tab:{key}}}",
            rf"\smallskip\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}",
            rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{table.columns}@{{}}}}",
            r"\toprule",
            *table.lines,
            r"\bottomrule",
            r"\end{tabular*}",
            r"\par\smallskip\raggedright\fontsize{7}{8}\selectfont",
            _paragraph(note, NARROWEST_COLUMN).source + r"\par",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _paragraph(text: str, width: float) -> Row:
    """The text as LaTeX. A word that may be wider than the column can break anywhere."""
    words = [
        r"\-".join(map(_escaped, word)) if _width(word) > width else _escaped(word)
        for word in text.split()
    ]
    # The braces keep a leading [ or * from being read as part of the line break before it.
    return Row(f"{{{' '.join(words)}}}", math.ceil(_width(text) / width * 1.1) or 1)


def _width(text: str) -> float:
    """The width of a text at 8 points in bold, by an estimate that is seldom too small.

    A letter that pdfLaTeX lacks is as wide as its code point.
    """

    def of_letter(letter: str) -> float:
        if "U+" in _escaped(letter):
            return 36
        if letter in " fijlrt().,-'":
            return 3.6
        if letter in "mwMW@%" or not letter.isascii():
            return 10
        return 5.2 if letter.islower() or letter.isdigit() else 7.6

    return sum(map(of_letter, text))


def _escaped(text: str) -> str:
    return "".join(map(_escaped_letter, text))


@cache
def _escaped_letter(letter: str) -> str:
    """A letter as LaTeX, or as its code point if it needs a package or another font encoding."""
    latex: str = unicode_to_latex(letter, unknown_char_policy="unihex", unknown_char_warning=False)
    is_plain = all(map(_PLAIN_COMMAND.fullmatch, re.findall(r"\\([A-Za-z]+)", latex)))
    if is_plain and letter.isprintable() and "U+" not in latex:
        return latex
    return rf"\texttt{{<U+{ord(letter):04X}>}}"


def _percent(rate: float | None, digits: int = 0) -> str:
    """A rate in percent, without the sign for that, and with a true minus."""
    return "--" if rate is None else f"{100 * rate:z.{digits}f}".replace("-", "$-$")


def _small(text: str) -> str:
    return rf"{{\fontsize{{7}}{{8}}\selectfont {text}}}"
