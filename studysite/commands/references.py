"""The command that gives a set its reference crops."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from studysite.commands.importing import asking_for_flags, convention_options, read_box_file
from studysite.commands.library_options import dataset_images, unpacked
from studysite.commands.output import PATH, ask_first, note

if TYPE_CHECKING:
    from studysite.crops.box_files import Statement
    from studysite.crops.reference_plans import Plan
    from studysite.imagesets.models import ImageSet, ReferenceSource


@click.command("import_references")
@click.argument("name", metavar="SET")
@click.argument(
    "path",
    metavar="[DATASET_OR_FILE]",
    type=click.Path(exists=True, path_type=Path),
    required=False,
)
@click.option("--study", "slug", help="Take the crops that people drew in this study.")
@click.option("--group", default="", help="Only this group's, with --study.")
@click.option("--clear", is_flag=True, help="Delete all the set's reference crops.")
@dataset_images
@convention_options
@click.option("--aspect", default="", help="A file's shape, like 16:9. Default: its own, or free.")
@click.option("--source", "words", default="", help="Who made a file's crops, in words.")
@click.option("--simulated", is_flag=True, help="No person made a file's crops.")
@click.option("--skip-faulty", is_flag=True, help="Import the rest when some rows can't be used.")
@click.option("--preview", type=PATH, default="boxes-preview.jpg", help="Where to draw some boxes.")
@click.option("--yes", is_flag=True, help="Import, replace or delete without asking.")
def import_references(
    name: str,
    path: Path | None,
    slug: str | None,
    group: str,
    clear: bool,
    images: Path | None,
    layout: str | None,
    units: str | None,
    frame: str | None,
    size: str,
    aspect: str,
    words: str,
    simulated: bool,
    skip_faulty: bool,
    preview: Path,
    yes: bool,
) -> None:
    """Give a set people's crops, from a dataset, a file or a study."""
    from cropping.images.sources import is_zip

    if [bool(path), bool(slug), clear].count(True) != 1:
        raise click.UsageError("give one of these: a dataset or a file, --study, or --clear")
    is_file = bool(path and path.is_file() and not is_zip(path.name))
    if not is_file and any((layout, units, frame, size, aspect, words, simulated)):
        raise click.UsageError("a convention, --aspect, --source and --simulated are for a file")
    if group and not slug:
        raise click.UsageError("--group goes with --study")
    image_set = _photo_set(name)
    from studysite.crops.box_files import Statement
    from studysite.imagesets.models import ReferenceSource
    from studysite.references import changes, from_files

    if slug:
        _from_study(image_set, slug, group, yes)
    elif not path:
        ask_first(changes.clearing_losses(image_set), "Delete them?", yes)
        note(changes.clear(image_set))
    elif is_file:
        words = from_files.source_words(words, path.name)
        source = ReferenceSource(image_set=image_set, words=words, simulated=simulated)
        given = Statement(layout or "", units or "", frame or "", size.casefold())
        _from_file(path, given, source, aspect, skip_faulty, None if yes else preview)
    else:
        _from_dataset(image_set, path, images, yes)


def _photo_set(name: str) -> "ImageSet":
    from studysite.core.database import open_database

    open_database()
    from studysite.imagesets.importing import existing_image_set

    image_set = existing_image_set(name)
    if image_set.holds_crops:
        raise click.ClickException(f"{image_set} holds a method's finished images, and no photos")
    return image_set


def _from_study(image_set: "ImageSet", slug: str, group: str, yes: bool) -> None:
    from studysite.references.from_studies import plan_study
    from studysite.studies.study_files import study_named

    found = plan_study(image_set, study_named(slug), group)
    note(" ".join(found.gains()))
    _ask_to_replace(found.plan, yes)
    note(found.store())


def _from_file(
    file: Path,
    given: "Statement",
    source: "ReferenceSource",
    aspect: str,
    skip_faulty: bool,
    preview: Path | None,
) -> None:
    from studysite.crops.previews import draw_examples
    from studysite.references import changes, from_files

    with asking_for_flags():
        found = from_files.plan_file(read_box_file(file), given, source, aspect)
    for fault in found.matches.faults:
        note(fault)
    if found.matches.faults and not skip_faulty:
        raise click.ClickException(
            "nothing was imported; mend the faults above, or add --skip-faulty"
        )
    note(" ".join(found.gains()))
    if preview:
        draw_examples(found.matches).save(preview)
        click.confirm(f"Are the boxes in {preview} where they should be?", abort=True, err=True)
    _ask_to_replace(found.plan, yes=not preview)
    note(changes.store(found.plan))


def _from_dataset(image_set: "ImageSet", path: Path, images: Path | None, yes: bool) -> None:
    from cropping.datasets import read_dataset
    from studysite.crops.datasets import plan_dataset_references
    from studysite.imagesets.models import Photo
    from studysite.references import changes
    from studysite.references.same_photos import SamePhotos

    dataset = read_dataset(unpacked(path), images)
    cropped = [sample for sample in dataset.samples if sample.best_crop is not None]
    same = SamePhotos(cropped, Photo.objects.filter(members__image_set=image_set))
    for name in same.mistakable:
        note(f"{name}: the set's photo of that name is another picture, or of another size")
    plan = plan_dataset_references(dataset, image_set, same.photos)
    note(" ".join(changes.gains(plan)))
    _ask_to_replace(plan, yes)
    note(changes.store(plan))


def _ask_to_replace(plan: "Plan", yes: bool) -> None:
    from studysite.references.changes import losses

    ask_first(list(losses(plan.source.image_set, plan.replaced)), "Replace them?", yes)
