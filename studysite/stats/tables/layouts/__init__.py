"""The columns of each task's answers, and which task a table's columns tell."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from cropping.tables.reading import MissingColumns, column_name, read_table, read_text
from cropping.tables.sniffing import top_rows
from studysite.stats.tables.layouts.base import WHO_AND_WHAT, Layout
from studysite.stats.tables.layouts.choices import Choices
from studysite.stats.tables.layouts.drawings import Drawings
from studysite.stats.tables.layouts.rankings import Rankings
from studysite.stats.tables.layouts.ratings import Ratings

LAYOUTS = (Choices(), Rankings(), Ratings(), Drawings())  # a table has the first that fits it
_TASKS_COLUMNS = "The columns tell the task: " + "; ".join(
    f"{', '.join(layout.columns)} to {layout.task}" for layout in LAYOUTS
)


def layout_of(columns: Iterable[str]) -> Layout:
    """The layout whose columns these are, or else the one that they come nearest to."""
    return _nearest(LAYOUTS, [set(columns)], {})


def read_columns(
    source: Path | bytes, names: Mapping[str, str], optional: Sequence[str]
) -> pd.DataFrame:
    """Reads the columns of whichever task a table holds. `names` has its names for ours."""
    text = read_text(source)
    headers = [set(map(column_name, row.cells)) for row in top_rows(text)]
    # Someone who names a task's own columns means that task.
    named = {layout: len(names.keys() & layout.columns) for layout in LAYOUTS}
    meant = [layout for layout in LAYOUTS if named[layout] == max(named.values())]
    layout, content = _nearest(meant, headers, names), text.encode()
    del text
    try:
        return read_named(content, layout.columns, names, (*layout.optional, *optional))
    except MissingColumns as error:
        raise MissingColumns(f"{error}. {_TASKS_COLUMNS}") from error


def read_named(
    source: Path | bytes, columns: Sequence[str], names: Mapping[str, str], optional: Sequence[str]
) -> pd.DataFrame:
    """Reads these columns, and the optional ones that are there, under our names for them."""
    required = {name: names.get(name, name) for name in (*WHO_AND_WHAT, *columns, *names)}
    others = {
        name: column_name(name) for name in optional if name not in (*required, *required.values())
    }
    table = read_table(source, list(dict.fromkeys(required.values())), list(others.values()))
    return pd.DataFrame(
        {ours: table[theirs] for ours, theirs in (others | required).items() if theirs in table}
    )


def _nearest(
    layouts: Sequence[Layout], headers: Sequence[Collection[str]], names: Mapping[str, str]
) -> Layout:
    """The first layout with the largest part of its columns in one of these headers."""

    def part_found(layout: Layout) -> float:
        wanted = {names.get(name, name) for name in layout.columns}
        found = max((len(wanted.intersection(header)) for header in headers), default=0)
        return found / len(wanted)

    return max(layouts, key=part_found)
