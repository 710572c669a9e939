"""The commands that say what a set's photos show."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from studysite.commands.output import FILE, ask_first, note, without_asking
from studysite.stats.wording import counted

if TYPE_CHECKING:
    from studysite.imagesets.models import ImageSet

_set = click.option("--set", "name", required=True, help="The image set's name.")


@click.command("import_tags")
@click.argument("file", type=FILE)
@_set
@click.option("--yes", is_flag=True, help="Replace tags without asking.")
def import_tags(file: Path, name: str, yes: bool) -> None:
    """Tag a set's photos from a CSV, to split results by."""
    image_set = _image_set(name)
    from studysite.contents import tag_files, tagging

    tag_files.check_size(file.stat().st_size)
    plan = tagging.plan_import(file.read_bytes(), image_set)
    for line in (*plan.faults, *plan.additions):
        note(line)
    ask_first(plan.losses, "Replace them?", yes)
    note(plan.carry_out())
    if plan.faults:
        note(f"Left out: {counted(len(plan.faults), 'row')}, as listed above.")


@click.command("clear_tags")
@click.argument("tags", metavar="[TAG]...", nargs=-1)
@_set
@without_asking
def clear_tags(tags: Sequence[str], name: str, yes: bool) -> None:
    """Take some tags, or all, off a set's photos."""
    image_set = _image_set(name)
    from studysite.contents.tagging import plan_clearing

    clearing = plan_clearing(image_set, tags)
    ask_first(clearing.effects, "Clear them?", yes)
    note(clearing.carry_out())


@click.command("find_people")
@click.argument("name", metavar="SET")
def find_people(name: str) -> None:
    """Run the detector on a set's photos whose people are unknown."""
    image_set = _image_set(name)
    from studysite.contents import people
    from studysite.work.models import PENDING
    from studysite.work.waiting import wait_for

    people.request_detections(image_set)
    unfinished = people.unfinished_detections(image_set)
    wait_for(unfinished.filter(state=PENDING).count, "finding people")
    census = people.census(image_set)
    note(census)
    if census.unknown and (causes := Counter(row.trouble for row in unfinished)):
        raise click.ClickException(
            "; ".join(
                f"{counted(count, 'photo')} failed: {cause}" for cause, count in causes.items()
            )
        )


def _image_set(name: str) -> "ImageSet":
    from studysite.core.database import open_database

    open_database()
    from studysite.imagesets.importing import existing_image_set

    return existing_image_set(name)
