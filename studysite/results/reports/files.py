"""Every file that is made from an analysis alone."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from cropping.common.writing import drafting
from studysite.results.reports import figures, latex, spreadsheets
from studysite.stats.estimation.analysis import Analysis

_FIGURES_OF_ANY_RELEASE = (*figures.FIGURES, "differences")


def report_files(analysis: Analysis) -> Iterator[tuple[str, Iterable[bytes]]]:
    """The name and the content of each table and figure of an analysis."""
    texts = {
        "shares.csv": spreadsheets.shares_csv(analysis),
        "comparisons.csv": spreadsheets.comparisons_csv(analysis),
        "results.json": json_text(analysis.as_json()),
        "shares.tex": latex.by_dataset_tables(analysis),
        "comparisons.tex": latex.head_to_head_tables(analysis),
    }
    for name, text in texts.items():
        yield name, [text.encode()]
    for name in figures.names(analysis):
        for kind in figures.FORMATS:
            yield f"figures/{name}.{kind}", [figures.draw(analysis, name, kind)]


def write_files(files: Iterable[tuple[str, Iterable[bytes]]], folder: Path) -> None:
    """Writes a report into a folder, and removes the figures that only an earlier report had."""
    written = set()
    # Each file takes its place only once all are whole, so a failure leaves the earlier report.
    with ExitStack() as report:
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            draft = report.enter_context(drafting(folder / name))
            with draft.open("wb") as file:
                file.writelines(content)
            written.add(name)
    figure_files = {
        f"figures/{name}.{kind}" for name in _FIGURES_OF_ANY_RELEASE for kind in figures.FORMATS
    }
    for name in figure_files - written:
        (folder / name).unlink(missing_ok=True)


def json_text(data: object, sort_keys: bool = False) -> str:
    """The data as the JSON of an export, with times in ISO 8601. They must be in UTC."""
    text = json.dumps(
        data,
        indent=1,
        sort_keys=sort_keys,
        ensure_ascii=False,
        default=lambda time: f"{time:%Y-%m-%dT%H:%M:%SZ}",
    )
    return text + "\n"
