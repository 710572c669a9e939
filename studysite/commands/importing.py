"""The commands that bring in photos, and other methods' crops and weights."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from studysite.commands.output import FILE, PATH, ask_first, note, without_asking

if TYPE_CHECKING:
    from studysite.crops.imports import Import
    from studysite.crops.matching import Matches
    from studysite.imagesets.importing import Arrival
    from studysite.imagesets.models import ImageSet

_FLAGS_FOR_CROP = (
    "For the output of `cropstudy crop`, they are --layout x1,y1,x2,y2 --units pixels"
    " --frame upright --size original."
)
_sets = click.option("--set", "sets", multiple=True, help="An image set to match. Default: all.")
_title = click.option("--title", default="", help="The method's name in figures and tables.")


def convention_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say what a box's numbers mean."""
    options = (
        click.option(
            "--layout",
            type=click.Choice(
                ["x1,y1,x2,y2", "x,y,w,h", "y1,x1,y2,x2", "y,x,h,w"], case_sensitive=False
            ),
            help="This and the next three are needed unless the file states its convention.",
        ),
        click.option("--units", type=click.Choice(["pixels", "fractions"])),
        click.option(
            "--frame",
            type=click.Choice(["upright", "stored"]),
            help="Whether the method applied EXIF rotation.",
        ),
        click.option("--size", default="", help="For pixels: original, long:N, short:N or WxH."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@contextmanager
def asking_for_flags() -> Iterator[None]:
    """Names the options that are missing, where a file turns out not to state its convention."""
    from studysite.crops.box_files.statements import Unstated

    try:
        yield
    except Unstated as error:
        flags = ", ".join(f"--{part}" for part in error.stated.missing)
        raise click.UsageError(f"{error} ({flags}). {_FLAGS_FOR_CROP}") from error


def _method_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option(
            "--name", required=True, help="The method's name. One that exists gets a new version."
        ),
        _title,
        click.option(
            "--description", default="", help="What it is and was trained on, for its card."
        ),
        _sets,
        click.option(
            "--aspect",
            default="",
            help="Their shape, like 16:9, or free. Default: as the file says, or as they show.",
        ),
        click.option("--afresh", is_flag=True, help="Keep none of the method's earlier crops."),
        click.option(
            "--skip-faulty", is_flag=True, help="Import the rest when some can't be used."
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command("import_images")
@click.argument("source", metavar="FOLDER_OR_ZIP", type=PATH)
@click.option("--name", required=True, help="The set's name. One that exists is added to.")
@click.option(
    "--replace",
    "replaces",
    is_flag=True,
    help="Delete the set's photos of the same names, with the crops imported for them.",
)
@without_asking
def import_images(source: Path, name: str, replaces: bool, yes: bool) -> None:
    """Make an image set of a folder or a ZIP."""
    _report(*_import_folder(source, name, holds_crops=False, replaces=replaces, yes=yes))


@click.command("import_boxes")
@click.argument("file", type=FILE)
@convention_options
@_method_options
@click.option("--preview", type=PATH, default="boxes-preview.jpg", help="Where to draw some boxes.")
@click.option("--yes", is_flag=True, help="Import without the preview and the question.")
def import_boxes(
    file: Path,
    layout: str | None,
    units: str | None,
    frame: str | None,
    size: str,
    name: str,
    title: str,
    description: str,
    sets: Sequence[str],
    aspect: str,
    afresh: bool,
    skip_faulty: bool,
    preview: Path,
    yes: bool,
) -> None:
    """Add a method from its boxes, in CSV, JSON or a workbook."""
    image_sets = image_sets_named(sets)
    from studysite.crops.box_files import Statement
    from studysite.crops.matching import match_boxes
    from studysite.crops.previews import draw_examples

    given = Statement(layout or "", units or "", frame or "", size.casefold())
    with asking_for_flags():
        matches = match_boxes(read_box_file(file), given, image_sets)
    plan = _checked_plan(matches, name, aspect, afresh, skip_faulty)
    if matches.crops and not yes:
        draw_examples(matches).save(preview)
        # Where the file states it all, a script has no convention to vouch for.
        if any(given) or sys.stdin.isatty():
            click.confirm(f"Are the boxes in {preview} where they should be?", abort=True, err=True)
        else:
            note(f"Some of the boxes are drawn in {preview}.")
    _save(plan, title, description)


@click.command("import_crops")
@click.argument("source", metavar="FOLDER_OR_ZIP", type=PATH)
@_method_options
def import_crops(
    source: Path,
    name: str,
    title: str,
    description: str,
    sets: Sequence[str],
    aspect: str,
    afresh: bool,
    skip_faulty: bool,
) -> None:
    """Add a method from its finished images, named as the photos."""
    image_sets = image_sets_named(sets)
    import secrets

    from studysite.crops.matching import match_images
    from studysite.imagesets.removing import delete_image_set

    finished, _ = _import_folder(
        source, f"finished images {secrets.token_hex(4)}", holds_crops=True
    )
    try:
        matches = match_images(finished, image_sets)
        _save(_checked_plan(matches, name, aspect, afresh, skip_faulty), title, description)
    finally:
        delete_image_set(finished)


@click.command("import_weights")
@click.argument("file", type=FILE)
@click.option(
    "--name", required=True, help="The method's name. One that exists gets a new version."
)
@_title
def import_weights(file: Path, name: str, title: str) -> None:
    """Add a method from weights that `train` made."""
    from studysite.core.database import open_database

    open_database(create=True)
    from studysite.crops.own_methods import add_weights, ready_for_studies

    note(ready_for_studies(add_weights(name, file, title)))


@click.command("import_dataset")
@click.argument("source", type=PATH)
@click.option("--name", required=True, help="The image set's name.")
@click.option("--split", type=click.Choice(["test", "val", "train", "all"]), default="test")
@click.option("--images", type=PATH, help="The photos' folder, if it is not within SOURCE.")
def import_dataset(source: Path, name: str, split: str, images: Path | None) -> None:
    """Add FCDB, FLMS, ICDB or GAICD, with its reference crops."""
    from studysite.core.database import open_database

    open_database(create=True)
    from studysite.crops import datasets
    from studysite.imagesets.importing import image_set_named

    image_set = image_set_named(name)
    try:
        arrivals = datasets.import_dataset(source, image_set, split, images)
    finally:
        _drop_if_empty(image_set)
    _report(image_set, arrivals)


@click.command("import_people")
@click.argument("file", type=FILE)
@_sets
def import_people(file: Path, sets: Sequence[str]) -> None:
    """Give people's boxes, in place of the detector's."""
    image_sets = image_sets_named(sets)
    from studysite.crops import imports

    outcome, faults = imports.import_people(read_box_file(file), image_sets)
    for line in (*faults, outcome):
        note(line)


def read_box_file(file: Path) -> bytes:
    from studysite.crops.box_files import check_size

    check_size(file.stat().st_size)
    return file.read_bytes()


def _import_folder(
    source: Path, name: str, holds_crops: bool, replaces: bool = False, yes: bool = False
) -> tuple["ImageSet", list["Arrival"]]:
    from tqdm import tqdm

    from cropping.images.sources import clean_name, entries_of
    from studysite.core.database import open_database

    folder = clean_name(source.resolve().name if source.is_dir() else source.stem)
    with entries_of(source) as entries:
        open_database(create=True)
        from studysite.imagesets.importing import image_set_named, import_entries

        image_set = image_set_named(name, holds_crops)
        if replaces:
            from studysite.upkeep.sets import replacement_losses

            losses = replacement_losses(image_set, [entry.name for entry in entries], folder)
            ask_first(losses, "Replace them?", yes)
        arrivals = import_entries(image_set, entries, folder, replaces)
        return image_set, list(tqdm(arrivals, "importing", len(entries), leave=False, disable=None))


def _report(image_set: "ImageSet", arrivals: Sequence["Arrival"]) -> None:
    for arrival in arrivals:
        if arrival.cause or arrival.remark:
            note(f"{arrival.name}: {arrival.cause or arrival.remark}")
    refused = [arrival for arrival in arrivals if arrival.cause]
    if len(refused) == len(arrivals):
        _drop_if_empty(image_set)
        raise click.ClickException("there was no photo that could be added")
    left_out = f"; left out: {len(refused):,}" if refused else ""
    note(f"{image_set} has {image_set.members.count():,} photos{left_out}.")


def _drop_if_empty(image_set: "ImageSet") -> None:
    if image_set.pk and not image_set.members.exists() and not image_set.uploads.exists():
        image_set.delete()


def image_sets_named(names: Sequence[str], create: bool = False) -> list["ImageSet"]:
    """Opens the database, and gives the sets of these names, or all if there are no names."""
    from studysite.core.database import open_database

    open_database(create=create)
    from studysite.imagesets.importing import existing_image_set
    from studysite.imagesets.models import ImageSet

    return [existing_image_set(name) for name in names] or list(
        ImageSet.objects.filter(holds_crops=False)
    )


def _checked_plan(
    matches: "Matches", name: str, aspect: str, afresh: bool, skip_faulty: bool
) -> "Import":
    """Plans the import, and says what can't be used and what importing the rest would do."""
    from studysite.crops.imports import plan_import

    plan = plan_import(name, matches, aspect, afresh)
    for line in (*matches.faults, *(f"{photo}: it has no crop" for photo in plan.missing())):
        note(line)
    if matches.faults and not skip_faulty:
        raise click.ClickException(
            "nothing was imported; mend the faults above, or add --skip-faulty"
        )
    if matches.crops:
        note(" ".join(plan.effects()))
    return plan


def _save(plan: "Import", title: str, description: str) -> None:
    from studysite.crops.imports import save_import

    version = save_import(plan, title, description)
    photos = version.crops.values("photo").distinct().count()
    note(f"{version} has crops of {photos:,} photos.")
