"""The `cropstudy` command. Names that it doesn't know go to Django."""

import sys
from typing import Any

import click

from studysite.commands import cropper, importing, keeping, running, statistics, studies, upkeep

SECTIONS = {
    "Run the site": (running.demo, running.serve, running.worker),
    "Bring photos and methods": (
        importing.import_images,
        importing.import_boxes,
        importing.import_crops,
        importing.import_weights,
        importing.import_dataset,
        importing.import_people,
    ),
    "Studies": (
        statistics.plan,
        studies.create_study,
        studies.close_study,
        studies.import_prolific,
        studies.export,
        statistics.analyse,
    ),
    "Correct mistakes": (
        upkeep.rename_set,
        upkeep.remove_photos,
        upkeep.clear_left_out,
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
        cropper.evaluate,
    ),
    "Keep the data": (keeping.backup, keeping.restore),
}
# Of Django's commands, those that need no installation, and those that may make one.
_WITHOUT_DATA = ("check", "compilemessages", "makemessages", "makemigrations", "showmigrations")
_FROM_NOTHING = ("createsuperuser", "migrate", "shell")


class Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name.replace("-", "_")) or _of_django(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(str(one.name), one.get_short_help_str(62)) for one in commands]
                )
        formatter.write_paragraph()
        formatter.write_text(
            "Django's commands work too, such as changepassword and check --deploy."
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename or 'a file'}: {error.strerror or error}"
            ) from error
        except Exception as error:
            from django.core.exceptions import ImproperlyConfigured
            from django.db import OperationalError

            from cropping.common.errors import InputError

            if isinstance(error, InputError | ImproperlyConfigured):
                raise click.ClickException(str(error)) from error
            if isinstance(error, OperationalError):
                raise click.ClickException(f"the database can't be used: {error}") from error
            from studysite.core.troubles import in_plain_words, is_storage_failure

            if is_storage_failure(error):
                raise click.ClickException(in_plain_words(error)) from error
            raise


def _of_django(name: str) -> click.Command | None:
    import django
    from django.core.management import execute_from_command_line, find_commands

    folders = ("core", "contrib/auth", "contrib/sessions", "contrib/staticfiles")
    known = [
        found
        for folder in folders
        for found in find_commands(f"{django.__path__[0]}/{folder}/management")
    ]
    if name not in (*known, "axes_reset"):
        return None

    @click.command(name, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def forward(arguments: tuple[str, ...]) -> None:
        from studysite.core.database import open_database, start_django

        if name in _WITHOUT_DATA:
            start_django()
        else:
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
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
