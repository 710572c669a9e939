"""The command that measures methods against people's crops, ratings and votes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from studysite.commands.finding import load_method
from studysite.commands.library_options import (
    dataset_images,
    loader_options,
    method_names,
    unpacked,
    warn_if_simulated,
)
from studysite.commands.output import PATH, as_json, note, print_json, print_table


@click.command()
@click.argument("dataset", type=PATH)
@method_names
@click.option("--split", type=click.Choice(["test", "val", "train", "all"]), default="test")
@dataset_images
@click.option("--floors-only", is_flag=True, help="Judge no method, which needs no photos.")
@click.option(
    "--keep-trained", is_flag=True, help="Also judge on photos that a method was trained on."
)
@loader_options
@as_json
def evaluate(
    dataset: Path,
    names: Sequence[str],
    split: str,
    images: Path | None,
    floors_only: bool,
    keep_trained: bool,
    as_json: bool,
    **loading: Any,
) -> None:
    """Measure methods on a dataset, beside the floors."""
    from cropping.datasets import read_dataset
    from cropping.evaluation import report as evaluation
    from cropping.methods.registry import Loader

    loader = Loader(**loading)
    data = read_dataset(unpacked(dataset), images, with_photos=not floors_only)
    warn_if_simulated(data)
    judged = [] if floors_only else list(dict.fromkeys(load_method(name, loader) for name in names))
    report = evaluation.evaluate(judged, data, data.split(split), keep_trained)
    for name, cause in (data.skipped | report.left_out).items():
        note(f"{name} is left out: {cause}")
    for method in judged:
        if method.name not in report.tallies:
            note(f"{method.name} has no figures: only a scorer can be judged by ratings or pairs.")
    estimates = {row: report.estimates(row) for row in list(report.tallies)}
    if as_json:
        plain = {
            row: {metric: estimate._asdict() for metric, estimate in by_metric.items()}
            for row, by_metric in estimates.items()
        }
        floors = {row: plain.pop(row) for row in report.floors}
        people = plain.pop(evaluation.PEOPLE, {})
        about = {"dataset": data.marked_title, "split": split, "simulated": data.is_simulated}
        print_json({**about, "methods": plain, "floors": floors, "people": people})
        return
    for metric in dict.fromkeys(metric for by_metric in estimates.values() for metric in by_metric):
        rows = [
            (
                f"floor: {row}" if row in report.floors else row,
                by_metric[metric],
                by_metric[metric].n,
            )
            for row, by_metric in estimates.items()
            if metric in by_metric
        ]
        heading = f"{metric} (simulated labels)" if data.is_simulated else metric
        print_table([(heading, "value (95% interval)", "n"), *rows])
