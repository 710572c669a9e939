"""The library's commands. They need no database."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from studysite.commands.output import FILE, PATH, as_json, note, print_csv, print_json, print_table

if TYPE_CHECKING:
    from cropping.datasets import Dataset

_methods = click.option(
    "--method",
    "names",
    multiple=True,
    default=["acs"],
    help="A name or a weights file; may repeat.",
)
_images = click.option(
    "--images", type=PATH, help="The photos' folder, if it is not within DATASET."
)
_people = click.option(
    "--people", type=FILE, help="A CSV of people's boxes, in place of the detector."
)


def _device(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--device`, and a plain message for when even one photo does not fit in its memory."""

    @click.option("--device", help="auto, cpu, cuda, cuda:N or torch-cpu.")
    @wraps(command)
    def on_device(**options: Any) -> None:
        from cropping.common.halving import is_out_of_memory

        try:
            command(**options)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            raise click.ClickException(
                "there is too little memory even for one photo at a time; free some, or choose"
                " another --device"
            ) from error

    return on_device


def _loading(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that a `Loader` takes."""
    weights = click.option(
        "--weights", type=PATH, help="A folder from `train`, in place of the shipped weights."
    )
    return weights(_device(command))


@click.command()
@click.argument("photos", nargs=-1, required=True, type=PATH)
@_methods
@click.option("--aspect", help="A fixed shape, like 16:9.")
@click.option(
    "--top", "-k", type=click.IntRange(1, 1000), default=1, help="How many crops of each photo."
)
@click.option("--out", type=PATH, help="A folder to write the crops to.")
@_people
@_loading
def crop(
    photos: Sequence[Path],
    names: Sequence[str],
    aspect: str | None,
    top: int,
    out: Path | None,
    people: Path | None,
    **loading: Any,
) -> None:
    """Crop photos or folders, and print the boxes as CSV."""
    from tqdm import tqdm

    from cropping.common.parallel import map_ahead
    from cropping.geometry.candidates import parse_aspect
    from cropping.images.sources import named_entries
    from cropping.methods.batches import crop_many
    from cropping.methods.people import with_given_people
    from cropping.methods.registry import Loader
    from cropping.methods.saving import CropWriter

    loader, entries = Loader(**loading), named_entries(photos)
    methods = list(dict.fromkeys(loader.load(name) for name in names))
    outcomes = crop_many(
        entries, methods, parse_aspect(aspect), top, with_given_people(people, entries)
    )
    if out:
        outcomes = map_ahead(CropWriter(out, [entry.name for entry in entries]), outcomes)
    print_csv([("image", "method", "x1", "y1", "x2", "y2", "score")])
    failed = False
    for outcome in tqdm(
        outcomes, "cropping", len(entries), leave=False, disable=sys.stdout.isatty() or None
    ):
        if outcome.error:
            note(f"{outcome.source.name}: {outcome.error}")
            failed = True
            continue
        for method, crops in outcome.crops.items():
            name = outcome.source.name
            print_csv((name, method, *crop.box, _rounded(crop.score)) for crop in crops)
    if failed:
        sys.exit(1)


@click.command()
@click.argument("boxes", type=FILE)
@click.option("--images", type=PATH, required=True, help="The photos' folder.")
@click.option("--method", "name", default="acs", help="A name or a weights file.")
@_loading
def score(boxes: Path, images: Path, name: str, **loading: Any) -> None:
    """Score given boxes: a CSV of image,x1,y1,x2,y2."""
    from cropping.methods.given_boxes import score_rows
    from cropping.methods.registry import Loader
    from cropping.tables.numbers import numbers
    from cropping.tables.reading import CORNERS, read_table

    scorer, table = Loader(**loading).scorer(name), read_table(boxes, ["image", *CORNERS])
    names, corners = table["image"].tolist(), numbers(table, CORNERS)
    scores = score_rows(scorer, names, corners, images)
    print_csv([("image", *CORNERS, "score")])
    for row, image, box, result in zip(table.index, names, corners.tolist(), scores, strict=True):
        if isinstance(result, str):
            note(f"row {row}, {image}: {result}")
        edges = (int(edge) if edge.is_integer() else edge for edge in box)
        print_csv([(image, *edges, None if isinstance(result, str) else _rounded(result))])
    if any(isinstance(result, str) for result in scores):
        sys.exit(1)


@click.command()
@click.argument("name", required=False)
def methods(name: str | None) -> None:
    """List the methods, or print one's model card."""
    import cropping
    from cropping.common.errors import UnavailableError
    from cropping.methods.registry import Loader
    from cropping.methods.specs import read_spec

    loader = Loader()

    def title_of(method: str) -> str:
        try:
            return read_spec(method, loader).card.title
        except UnavailableError as error:
            return f"unavailable: {error.cause}"

    if name:
        click.echo(loader.load(name).card.to_markdown())
    else:
        print_table([(method, title_of(method)) for method in cropping.names()])


@click.command()
@click.argument("recipe")
@click.argument("dataset", type=PATH)
@click.option(
    "--out", type=PATH, required=True, help="A folder for weights, cards and checkpoints."
)
@_images
@click.option(
    "--preset",
    type=click.Choice(["paper", "light"]),
    help="Default: paper for AVA, KU-PCP, rated boxes and a study's export.",
)
@click.option(
    "--backbone", type=FILE, help="From a *-backbone recipe; for a2rl, its reward's network."
)
@click.option(
    "--holdout",
    type=click.FloatRange(0, 0.9),
    default=0.0,
    help="Judge by this share of the training split.",
)
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting, like learning_rate=0.001.",
)
@click.option("--epochs", type=click.IntRange(1))
@click.option("--seed", type=click.IntRange(0))
@click.option("--title", help="The dataset's name on the cards.")
@_device
def train(
    recipe: str,
    dataset: Path,
    images: Path | None,
    changes: Sequence[str],
    epochs: int | None,
    seed: int | None,
    title: str | None,
    **run: Any,
) -> None:
    """Train a method. Repeat the command to resume it.

    RECIPE is acs, aesthetic, composition, semantic, consensus, fusion, aesthetic-backbone,
    composition-backbone, gaic, ven, vfn, a2rl or human-centric.
    """
    from cropping.datasets import read_dataset
    from cropping.training.settings import parse_overrides

    named = [
        f"{key}={value}" for key, value in (("epochs", epochs), ("seed", seed)) if value is not None
    ]
    overrides, data = parse_overrides([*changes, *named]), read_dataset(_unpacked(dataset), images)
    data.title = title or data.title
    _warn_if_simulated(data)
    for name, cause in data.skipped.items():
        note(f"{name}: {cause}")
    from cropping.training import recipes
    from cropping.training.run import Run

    recipes.train(recipe, Run(data, overrides=overrides, **run))
    note(f"The weights and their cards are in {run['out']}.")


@click.command()
@click.argument("dataset", type=PATH)
@_methods
@click.option("--split", type=click.Choice(["test", "val", "train", "all"]), default="test")
@_images
@click.option("--floors-only", is_flag=True, help="Judge no method, which needs no photos.")
@click.option(
    "--keep-trained", is_flag=True, help="Also judge on photos that a method was trained on."
)
@_loading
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
    data = read_dataset(_unpacked(dataset), images, with_photos=not floors_only)
    _warn_if_simulated(data)
    judged = [] if floors_only else list(dict.fromkeys(map(loader.load, names)))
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


def _unpacked(dataset: Path) -> Path:
    """The dataset's own path or, if it is a ZIP, a folder that holds it until the command ends."""
    from cropping.images.sources import is_zip, unpack_zip

    if not (is_zip(dataset.name) and dataset.is_file()):
        return dataset
    folder = Path(click.get_current_context().with_resource(TemporaryDirectory()), dataset.stem)
    folder.mkdir()
    unpack_zip(dataset, folder)
    return folder


def _warn_if_simulated(dataset: "Dataset") -> None:
    if dataset.is_simulated:
        note(f"The labels of {dataset.title} are simulated: no person gave them.")


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 5)
