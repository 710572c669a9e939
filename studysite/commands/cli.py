"""The `cropstudy` command. Names that it doesn't know go to Django."""

import sys
from collections.abc import Collection
from tempfile import TemporaryDirectory
from typing import Any

import click

from studysite.commands import (
    analysing,
    collected,
    contents,
    cropper,
    evaluating,
    examples,
    importing,
    keeping,
    own_models,
    planning,
    references,
    running,
    studies,
    supplement,
    upkeep,
)
from studysite.core.locations import data_folder, data_folder_at

SECTIONS = {
    "Run the site": (running.demo, running.serve, running.worker),
    "Bring photos and methods": (
        importing.import_images,
        importing.import_boxes,
        importing.import_crops,
        importing.import_weights,
        own_models.import_model,
        importing.import_dataset,
        references.import_references,
        contents.import_tags,
        importing.import_people,
        contents.find_people,
    ),
    "Studies": (
        planning.plan,
        studies.create_study,
        supplement.preregister,
        studies.close_study,
        studies.extend_study,
        studies.import_prolific,
        studies.export,
        examples.export_examples,
        supplement.export_report,
        collected.export_dataset,
        analysing.analyse,
    ),
    "Correct mistakes": (
        upkeep.rename_set,
        upkeep.remove_photos,
        upkeep.clear_left_out,
        contents.clear_tags,
        upkeep.delete_set,
        upkeep.show_method,
        upkeep.rename_method,
        upkeep.revert_method,
        upkeep.retire_method,
        upkeep.delete_method,
        upkeep.archive_study,
        upkeep.delete_study,
        upkeep.queue,
        upkeep.unlock_account,
    ),
    "Crop without the site": (
        cropper.crop,
        cropper.score,
        cropper.methods,
        cropper.train,
        evaluating.evaluate,
    ),
    "Keep the data": (keeping.backup, keeping.restore),
}
# Django's commands need an installation, except those that never use one and those that make one.
_WITHOUT_DATA = ("check", "compilemessages", "makemessages", "makemigrations", "showmigrations")
_FROM_NOTHING = ("createsuperuser", "migrate", "shell")


class Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := super().get_command(ctx, cmd_name.replace("-", "_")):
            return command
        if cmd_name in _FROM_NOTHING or cmd_name in _django_commands(ctx):
            return _forwarded_to_django(cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(str(command.name), command.get_short_help_str(62)) for command in commands]
                )
        formatter.write_paragraph()
        formatter.write_text(
            "Django's commands work too, such as changepassword and check --deploy."
        )

    def invoke(self, ctx: click.Context) -> Any:
        """Runs the command. A failure that is no bug ends it with one line, and no traceback."""
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            if message := _message_for(error):
                raise click.ClickException(message) from error
            raise


def _message_for(error: Exception) -> str | None:
    """What to tell the user of a failure, or None if it is a bug."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from cropping.common.errors import InputError
    from studysite.core.troubles import in_plain_words, is_storage_failure

    if isinstance(error, OSError):
        return f"{error.filename or 'a file'}: {error.strerror or error}"
    if isinstance(error, InputError | ImproperlyConfigured):
        return str(error)
    if isinstance(error, OperationalError):
        return f"the database can't be used: {error}"
    return in_plain_words(error) if is_storage_failure(error) else None


def _django_commands(ctx: click.Context) -> Collection[str]:
    """Starts Django, and gives the names of its commands and its apps'.

    Starting makes the data folder. Where there is none, a temporary one stands in until the
    command ends, so that a mistyped name leaves nothing behind.
    """
    from django.core.management import get_commands

    from cropping.common.installed import is_posix
    from studysite.core.database import start_django

    if not is_posix():
        return ()
    if data_folder().exists():
        start_django()
    else:
        with data_folder_at(ctx.with_resource(TemporaryDirectory())):
            start_django()
    return get_commands()


def _forwarded_to_django(name: str) -> click.Command:
    @click.command(name, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def forward(arguments: tuple[str, ...]) -> None:
        from django.core.management import execute_from_command_line

        from studysite.core.database import open_database

        if name not in _WITHOUT_DATA:
            open_database(create=name in _FROM_NOTHING)
        execute_from_command_line(["cropstudy", name, *arguments])

    return forward


@click.group(
    "cropstudy",
    cls=Commands,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="cropstudy")
def main() -> None:
    """Crop photos with many methods, and learn which crops people prefer."""
    # The same bytes on every system: Windows would write its own code page and line ends.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # type: ignore[union-attr]
