"""The library's commands. They need a database only to find a method that was imported."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from studysite.commands.finding import load_method, open_installation
from studysite.commands.library_options import (
    dataset_images,
    given_people,
    loader_options,
    method_names,
    on_device,
    unpacked,
    warn_if_simulated,
)
from studysite.commands.output import FILE, PATH, note, print_csv, print_table


@click.command()
@click.argument("photos", nargs=-1, required=True, type=PATH)
@method_names
@click.option("--aspect", help="A fixed shape, like 16:9.")
@click.option(
    "--top", "-k", type=click.IntRange(1, 1000), default=1, help="How many crops of each photo."
)
@click.option("--out", type=PATH, help="A folder to write the crops to.")
@given_people
@loader_options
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
    from cropping.methods.box_writing import MEANING_COLUMNS, meaning_cells
    from cropping.methods.people import with_given_people
    from cropping.methods.registry import Loader
    from cropping.methods.saving import CropWriter

    loader, entries = Loader(**loading), named_entries(photos)
    methods = list(dict.fromkeys(load_method(name, loader) for name in names))
    opener = with_given_people(people, entries, any(method.uses_people for method in methods))
    outcomes = crop_many(entries, methods, parse_aspect(aspect), top, opener)
    if out:
        outcomes = map_ahead(CropWriter(out, [entry.name for entry in entries]), outcomes)
    print_csv([("image", "method", "x1", "y1", "x2", "y2", "score", *MEANING_COLUMNS)])
    failed = False
    for outcome in tqdm(
        outcomes, "cropping", len(entries), leave=False, disable=sys.stdout.isatty() or None
    ):
        if outcome.error or not outcome.photo:
            note(f"{outcome.source.name}: {outcome.error}")
            failed = True
            continue
        name, meaning = outcome.source.name, meaning_cells(outcome.photo.size)
        for method, crops in outcome.crops.items():
            print_csv((name, method, *crop.box, _rounded(crop.score), *meaning) for crop in crops)
    if failed:
        sys.exit(1)


@click.command()
@click.argument("boxes", type=FILE)
@click.option("--images", type=PATH, required=True, help="The photos' folder.")
@click.option("--method", "name", default="acs", help="A built-in or imported method, or weights.")
@loader_options
def score(boxes: Path, images: Path, name: str, **loading: Any) -> None:
    """Score given boxes: a CSV of image,x1,y1,x2,y2."""
    from cropping.methods.box_writing import SIZE_COLUMNS
    from cropping.methods.given_boxes import score_rows
    from cropping.methods.registry import Loader
    from cropping.tables.numbers import numbers, parse_numbers
    from cropping.tables.reading import CORNERS, read_table

    loader = Loader(**loading)
    load_method(name, loader)
    scorer, table = loader.scorer(name), read_table(boxes, ["image", *CORNERS], SIZE_COLUMNS)
    names, corners = table["image"].tolist(), numbers(table, CORNERS)
    size_cells = table.reindex(columns=SIZE_COLUMNS, fill_value="").to_numpy(object)
    sizes, _ = parse_numbers(size_cells.ravel().tolist())
    scores = score_rows(scorer, names, corners, sizes.reshape(-1, 2), images)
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
        click.echo(load_method(name, loader).card.to_markdown())
        return
    print_table([(method, title_of(method)) for method in cropping.names()])
    if open_installation():
        from studysite.crops.installed import installed_titles

        print_table(list(installed_titles().items()))


@click.command()
@click.argument("recipe")
@click.argument("dataset", type=PATH)
@click.option(
    "--out", type=PATH, required=True, help="A folder for weights, cards and checkpoints."
)
@dataset_images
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
@on_device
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
    composition-backbone, gaic, ven, vfn, a2rl or human-centric. It needs the extra `torch`.
    """
    from cropping.common.installed import require_extra

    require_extra("torch", "training")
    from cropping.datasets import read_dataset
    from cropping.training.settings import parse_overrides

    named = [
        f"{key}={value}" for key, value in (("epochs", epochs), ("seed", seed)) if value is not None
    ]
    overrides, data = parse_overrides([*changes, *named]), read_dataset(unpacked(dataset), images)
    data.title = title or data.title
    warn_if_simulated(data)
    for name, cause in data.skipped.items():
        note(f"{name}: {cause}")
    from cropping.training import recipes
    from cropping.training.run import Run

    recipes.train(recipe, Run(data, overrides=overrides, **run))
    note(f"The weights and their cards are in {run['out']}.")


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 5)
