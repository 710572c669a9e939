"""Every file that is made from an analysis alone."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from cropping.common.writing import drafting
from studysite.results.reports import figures, latex, spreadsheets
from studysite.results.reports.breakdowns import figures_to_export
from studysite.results.reports.tables import tables_of
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.exports.archive import DESIGN_FILE

_RESULTS_FILE, _LIST_FILE = "results.json", "report_files.txt"
_REPORT_FILE = re.compile(r"figures/[a-z0-9-]+\.(svg|pdf|png|tex)|[a-z0-9_-]+\.(tex|csv)")
# A study's export lists its images apart, since `analyse` can report into its folder and has none.
IMAGES, _IMAGE_LIST_FILE = "images", "image_files.txt"
_IMAGE_FILE = re.compile(
    rf"{IMAGES}(/[^./\\:][^/\\:]*)+\.jpg|figures/examples\.(pdf|png)|examples\.(tex|txt)"
)
_TOKEN = re.compile(r'"(?:file": "|options/)([0-9a-f]{32})\b')
_FIGURES_BEFORE_LISTS = ("head-to-head", "shares-by-dataset", "shares", "differences")


def report_files(analysis: Analysis) -> Iterator[tuple[str, Iterable[bytes]]]:
    """The name and the content of each table and figure of an analysis, and of a list of them."""
    texts = {
        name: spreadsheets.spreadsheet(analysis, name) for name in spreadsheets.names(analysis)
    }
    texts[_RESULTS_FILE] = json_text(analysis.as_json())
    for name, table in tables_of(analysis).items():
        texts[f"{name}.tex"] = latex.typeset(table, name, analysis.simulated)
    captions = figures.captions_of(analysis)
    drawn = list(figures_to_export(analysis, list(captions)))
    for name in drawn:
        pdf = _figure_file(name, "pdf")
        texts[_figure_file(name, "tex")] = latex.figure(pdf, captions[name], name, is_wide=True)
    for name, text in texts.items():
        yield name, [text.encode()]
    for name in drawn:
        for kind, content in figures.draw_as(analysis, name, figures.FORMATS).items():
            yield _figure_file(name, kind), [content]
    yield _LIST_FILE, [f"{name}\n".encode() for name in (*texts, *_figure_files(drawn))]


def _figure_file(name: str, kind: str) -> str:
    return f"figures/{name}.{kind}"


def _figure_files(names: Iterable[str]) -> list[str]:
    return [_figure_file(name, kind) for name in names for kind in figures.FORMATS]


def with_their_list(
    images: Iterable[tuple[str, Iterable[bytes]]],
) -> Iterator[tuple[str, Iterable[bytes]]]:
    """An export's images and figure of examples and, if there are any, a list of them."""
    names = []
    for name, content in images:
        names.append(name)
        yield name, content
    if names:
        yield _IMAGE_LIST_FILE, [f"{name}\n".encode() for name in names]


def write_files(files: Iterable[tuple[str, Iterable[bytes]]], folder: Path) -> None:
    """Writes a report into a folder, and removes the files that only an earlier report had."""
    earlier, images = _earlier_report(folder), _earlier_images(folder)
    written = write_together(files, folder)
    if folder / DESIGN_FILE in written:
        earlier |= images
    by_folded_name = {str(path).casefold(): path for path in written}
    for path in (folder / name for name in earlier):
        # On a disk that ignores letter case, the earlier name can be the new file's.
        new = by_folded_name.get(str(path).casefold())
        if path.is_file() and not (new and new.samefile(path)):
            path.unlink()
            _remove_empty(path.parent, folder)


def write_together(files: Iterable[tuple[str, Iterable[bytes]]], folder: Path) -> list[Path]:
    """Writes files, and gives their paths. Each takes its place only once all are whole."""
    paths = []
    with ExitStack() as drafts:
        for name, content in files:
            paths.append(path := folder / name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts.enter_context(drafting(path)).open("wb") as file:
                file.writelines(content)
    return paths


def _remove_empty(inner: Path, folder: Path) -> None:
    """Removes a folder within another, and those that hold it, as far as they are empty."""
    with suppress(OSError):
        while inner != folder:
            inner.rmdir()
            inner = inner.parent


def _earlier_report(folder: Path) -> set[str]:
    """The tables and figures that an earlier report wrote into this folder."""
    if (folder / _LIST_FILE).is_file():
        return set(filter(_REPORT_FILE.fullmatch, _text_of(folder / _LIST_FILE).splitlines()))
    return set(_figure_files(_FIGURES_BEFORE_LISTS)) if (folder / _RESULTS_FILE).exists() else set()


def _earlier_images(folder: Path) -> set[str]:
    """The images that an earlier export wrote into this folder. Before format 3, it had no list."""
    names = set(filter(_IMAGE_FILE.fullmatch, _text_of(folder / _IMAGE_LIST_FILE).splitlines()))
    if (folder / "options").is_dir():
        names |= {
            f"options/{token}.jpg" for token in _TOKEN.findall(_text_of(folder / DESIGN_FILE))
        }
    return {*names, _IMAGE_LIST_FILE}


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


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
