"""Commands that correct and delete. Each does what its button does."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from studysite.commands.output import ask_first, note, print_table, without_asking

if TYPE_CHECKING:
    from studysite.upkeep.deletions import Deletion


def _on_the_site(command: Callable[..., str | None]) -> Callable[..., None]:
    """Opens the installation first, and prints what the command says that it did."""

    @wraps(command)
    def opening(**options: Any) -> None:
        from studysite.core.database import open_database

        open_database()
        if outcome := command(**options):
            note(outcome)

    return opening


def _ask_first(deletion: "Deletion", yes: bool) -> str:
    from studysite.upkeep.clearing import clear_away

    ask_first(deletion.effects, deletion.question, yes)
    outcome = deletion.carry_out()
    clear_away()
    return outcome


@click.command("rename_set")
@click.argument("name")
@click.argument("new_name")
@_on_the_site
def rename_set(name: str, new_name: str) -> str:
    """Rename an image set. Opened studies keep the old name."""
    from studysite.imagesets.importing import existing_image_set
    from studysite.upkeep import sets

    return sets.rename_set(existing_image_set(name), new_name)


@click.command("remove_photos")
@click.argument("name", metavar="SET")
@click.argument("photos", nargs=-1, required=True)
@without_asking
@_on_the_site
def remove_photos(name: str, photos: Sequence[str], yes: bool) -> str:
    """Take photos or finished images out of a set."""
    from studysite.imagesets.importing import existing_image_set
    from studysite.upkeep import sets

    image_set = existing_image_set(name)
    return _ask_first(sets.photo_removal(image_set, sets.members_named(image_set, photos)), yes)


@click.command("clear_left_out")
@click.argument("name", metavar="SET")
@without_asking
@_on_the_site
def clear_left_out(name: str, yes: bool) -> str:
    """Empty a set's list of files that were left out."""
    from studysite.imagesets.importing import existing_image_set
    from studysite.upkeep import sets

    return _ask_first(sets.left_out_clearing(existing_image_set(name)), yes)


@click.command("delete_set")
@click.argument("name")
@without_asking
@_on_the_site
def delete_set(name: str, yes: bool) -> str:
    """Delete an image set, after saying what goes with it."""
    from studysite.imagesets.importing import existing_image_set
    from studysite.upkeep import sets

    return _ask_first(sets.set_deletion(existing_image_set(name)), yes)


@click.command("show_method")
@click.argument("name")
@_on_the_site
def show_method(name: str) -> None:
    """List a method's versions, and its crops by set and shape."""
    from studysite.crops import catalogue
    from studysite.crops.holdings import holdings, versions_of

    version = catalogue.look_up(name, or_retired=True)
    versions = [
        (
            stored.number,
            "yes" if stored.row.pk in (version.pk, version.origin_id) else "",
            f"{stored.row.created:%Y-%m-%d %H:%M}",
            stored.row.name,
            stored.row.card.title,
            stored.crops,
        )
        for stored in versions_of(version)
    ]
    print_table([("version", "in use", "made (UTC)", "name", "title", "crops"), *versions])
    held = [
        (holding.image_set.name, holding.shape, holding.crops, holding.photos)
        for holding in holdings(version)
    ]
    print_table([("set", "shape", "crops", "photos"), *held])


@click.command("rename_method")
@click.argument("name")
@click.argument("new_name", default="")
@click.option("--title", default="", help="Its name in figures and tables.")
@click.option("--description", default="", help="What it is and was trained on, for its card.")
@_on_the_site
def rename_method(name: str, new_name: str, title: str, description: str) -> str:
    """Give a method another name, title or description."""
    from studysite.upkeep import methods

    if not (new_name or title or description):
        raise click.UsageError("give a new name, a --title or a --description")
    return methods.describe_method(methods.own_method(name), new_name, title, description)


@click.command("revert_method")
@click.argument("name")
@click.argument("version", type=int)
@_on_the_site
def revert_method(name: str, version: int) -> str:
    """Go back to a version that `show_method` lists."""
    from studysite.upkeep import methods

    return methods.use_version(methods.own_method(name), version)


@click.command("retire_method")
@click.argument("name")
@click.option("--undo", is_flag=True, help="Offer it again.")
@_on_the_site
def retire_method(name: str, undo: bool) -> str:
    """Stop offering a method for new studies."""
    from studysite.upkeep import methods

    return methods.set_retired(methods.own_method(name), not undo)


@click.command("delete_method")
@click.argument("name")
@without_asking
@_on_the_site
def delete_method(name: str, yes: bool) -> str:
    """Delete a method that no study uses."""
    from studysite.upkeep import methods

    return _ask_first(methods.method_deletion(methods.own_method(name)), yes)


@click.command("archive_study")
@click.argument("slug")
@click.option("--undo", is_flag=True, help="List it again.")
@_on_the_site
def archive_study(slug: str, undo: bool) -> str:
    """Take a closed study or a draft off the list."""
    from studysite.studies.study_files import study_named
    from studysite.upkeep import studies

    return studies.set_archived(study_named(slug), not undo)


@click.command("delete_study")
@click.argument("slug")
@without_asking
@_on_the_site
def delete_study(slug: str, yes: bool) -> str:
    """Delete a draft, or a closed pilot with its votes."""
    from studysite.studies.study_files import study_named
    from studysite.upkeep import studies

    return _ask_first(studies.study_deletion(study_named(slug)), yes)


@click.command()
@click.argument("action", required=False, type=click.Choice(["retry", "cancel", "dismiss"]))
@click.argument("work", metavar="[ID]", default="")
@_on_the_site
def queue(action: str | None, work: str) -> str | None:
    """List waiting and failed work, or act on some of it.

    ID is as it is listed: like 20 for all work of a kind, or 20/315 for one piece.
    """
    from studysite.work.queues import change_queue, queues

    if action:
        number, is_single, row = work.partition("/")
        if not number.isdecimal() or (is_single and not row.isdecimal()):
            raise click.UsageError("give an ID that `cropstudy queue` lists, like 20 or 20/315")
        return change_queue(int(number), action, int(row) if row else None)
    lines: list[Sequence[object]] = [("ID", "work", "state")]
    for kind in queues():
        counts = ", ".join(f"{count:,} {state}" for state, count in sorted(kind.counts.items()))
        lines.append((kind.job.number, kind.job.title, counts))
        lines += [(f"{kind.job.number}/{row.pk}", str(row), row.trouble) for row in kind.troubled]
    print_table(lines)
    return None


@click.command("unlock_account")
@click.argument("username")
@_on_the_site
def unlock_account(username: str) -> str:
    """Let someone sign in again after too many wrong passwords."""
    from django.contrib.auth.models import User

    from studysite.accounts.changes import unlock

    if not (person := User.objects.filter(username=username).first()):
        raise click.ClickException(f"there is no account named {username}")
    return unlock(person)
