"""The command that measures methods against people's crops, ratings and votes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from studysite.commands.library_options import dataset_images, loader_options, warn_if_simulated
from studysite.commands.output import PATH, as_json, note, print_json, print_table

if TYPE_CHECKING:
    from studysite.references.summaries import Summary

_NAMED_FOR_A_CAUSE = 10
_IN_JSON = (
    "dataset", "split", "simulated", "methods", "floors", "people", "photos", "left_out", "remarks",
)  # fmt: skip


@click.command()
@click.argument("dataset", metavar="DATASET_OR_SET")
@click.option(
    "--method",
    "names",
    multiple=True,
    default=["acs"],
    help="A name, a weights file or a CSV that `crop` wrote; may repeat.",
)
@click.option(
    "--split",
    type=click.Choice(["test", "val", "train", "all"]),
    help="Of a dataset. Default: test.",
)
@click.option("--aspect", help="Only this shape, like 16:9 or free. Default: all that it has.")
@dataset_images
@click.option("--floors-only", is_flag=True, help="Judge no method, which needs no photos.")
@click.option(
    "--keep-trained", is_flag=True, help="Also judge on photos that a method was trained on."
)
@click.option("--out", type=PATH, help="A folder for the figures as CSV and as a LaTeX table.")
@loader_options
@as_json
def evaluate(
    dataset: str,
    names: Sequence[str],
    split: str | None,
    aspect: str | None,
    images: Path | None,
    floors_only: bool,
    keep_trained: bool,
    out: Path | None,
    as_json: bool,
    **loading: Any,
) -> None:
    """Measure methods on a dataset or a set, beside the floors."""
    from cropping.methods.registry import Loader
    from studysite.commands.judged import find_judging, find_methods
    from studysite.references.summaries import summarise

    if out:
        out.mkdir(parents=True, exist_ok=True)  # first, so that a wrong path costs no cropping
    judging = find_judging(dataset, images, split, aspect, with_photos=not floors_only)
    benchmark = judging.benchmark
    warn_if_simulated(benchmark.dataset)
    methods = [] if floors_only else find_methods(names, judging, Loader(**loading))
    summary = summarise(methods, benchmark, keep_trained)
    _name_left_out(summary.left_out | benchmark.dataset.skipped)
    for line in (summary.sample(), *summary.remarks):
        note(line)
    if out:
        _write_files(summary, out)
    if as_json:
        print_json({key: getattr(summary, key) for key in _IN_JSON})
    else:
        _print_figures(summary)


def _name_left_out(causes: Mapping[str, str]) -> None:
    seen: Counter[str] = Counter()
    for name, cause in causes.items():
        seen[cause] += 1
        if seen[cause] <= _NAMED_FOR_A_CAUSE:
            note(f"{name} is left out: {cause}")
    for cause, count in seen.items():
        if count > _NAMED_FOR_A_CAUSE:
            note(f"So are {count - _NAMED_FOR_A_CAUSE:,} more: {cause}")


def _print_figures(summary: "Summary") -> None:
    """Prints a table for each metric."""
    from cropping.evaluation.report import PEOPLE, Estimate

    floors = {f"floor: {name}": figures for name, figures in summary.floors.items()}
    rows = {**summary.methods, **floors, PEOPLE: summary.people}
    for metric in dict.fromkeys(metric for figures in rows.values() for metric in figures):
        lines = [
            (name, Estimate(**figures[metric]), figures[metric]["n"])
            for name, figures in rows.items()
            if metric in figures
        ]
        heading = f"{metric} (simulated labels)" if summary.simulated else metric
        print_table([(heading, "value (95% interval)", "n"), *lines])


def _write_files(summary: "Summary", folder: Path) -> None:
    from cropping.common.writing import replacing
    from studysite.references.tables import evaluation_files

    files = evaluation_files(summary)
    for name, text in files.items():
        with replacing(folder / name) as file:
            file.write(text.encode())
    note(f"Wrote {' and '.join(files)} to {folder}.")
