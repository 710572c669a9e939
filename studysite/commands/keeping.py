"""Backing an installation up, and restoring it."""

from pathlib import Path

import click

from studysite.commands.output import FILE, PATH, note


@click.command()
@click.argument("archive", type=PATH)
def backup(archive: Path) -> None:
    """Write everything to one ZIP, even while a study is live."""
    from studysite.core.database import open_database

    open_database()
    from studysite.core.backups import back_up

    back_up(archive)
    note(f"Wrote {archive}. It holds recruitment ids and password hashes, so keep it private.")


@click.command()
@click.argument("archive", type=FILE)
@click.option("--allow-missing", is_flag=True, help="Also if it lacks files that its rows name.")
def restore(archive: Path, allow_missing: bool) -> None:
    """Load a backup into an empty installation."""
    from studysite.core import backups
    from studysite.core.database import start_django

    start_django()
    backups.restore(archive, allow_missing)
    note("Restored.")
