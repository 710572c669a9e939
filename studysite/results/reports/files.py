"""Every file that is made from an analysis alone."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from cropping.common.writing import drafting
from studysite.results.reports import figures, latex, spreadsheets
from studysite.results.reports.tables import tables_of
from studysite.stats.estimation.analysis import Analysis

_RESULTS_FILE, _LIST_FILE = "results.json", "report_files.txt"
_REPORT_FILE = re.compile(r"figures/[a-z0-9-]+\.(svg|pdf|png)|[a-z0-9_-]+\.(tex|csv)")
_FIGURES_BEFORE_LISTS = ("head-to-head", "shares-by-dataset", "shares", "differences")


def report_files(analysis: Analysis) -> Iterator[tuple[str, Iterable[bytes]]]:
    """The name and the content of each table and figure of an analysis, and of a list of them."""
    texts = {
        name: spreadsheets.spreadsheet(analysis, name) for name in spreadsheets.names(analysis)
    }
    texts[_RESULTS_FILE] = json_text(analysis.as_json())
    for name, table in tables_of(analysis).items():
        texts[f"{name}.tex"] = latex.typeset(table, name, analysis.simulated)
    for name, text in texts.items():
        yield name, [text.encode()]
    drawings = _figure_files(figures.names(analysis))
    for file, (name, kind) in drawings.items():
        yield file, [figures.draw(analysis, name, kind)]
    yield _LIST_FILE, [f"{name}\n".encode() for name in (*texts, *drawings)]


def _figure_files(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """By its path, the figure and the format of each file of these figures."""
    return {f"figures/{name}.{kind}": (name, kind) for name in names for kind in figures.FORMATS}


def write_files(files: Iterable[tuple[str, Iterable[bytes]]], folder: Path) -> None:
    """Writes a report into a folder, and removes the files that only an earlier report had."""
    stale = _earlier_report(folder)
    # Each file takes its place only once all are whole, so a failure leaves the earlier report.
    with ExitStack() as report:
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            draft = report.enter_context(drafting(folder / name))
            with draft.open("wb") as file:
                file.writelines(content)
            stale.discard(name)
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def _earlier_report(folder: Path) -> set[str]:
    """The tables and figures that an earlier report wrote into this folder."""
    if (folder / _LIST_FILE).is_file():
        names = (folder / _LIST_FILE).read_text(encoding="utf-8", errors="replace").splitlines()
        return set(filter(_REPORT_FILE.fullmatch, names))
    return set(_figure_files(_FIGURES_BEFORE_LISTS)) if (folder / _RESULTS_FILE).exists() else set()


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
