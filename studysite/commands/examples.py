"""The command that draws the figure of examples."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import click

from studysite.commands.output import PATH, note

_NAME_FOR_LATEX = re.compile(r"[A-Za-z0-9._+-]+")


@click.command("export_examples")
@click.argument("slug")
@click.option(
    "--out", type=PATH, required=True, help="A folder, or a name that ends in .pdf, .png or .zip."
)
@click.option(
    "--rule",
    type=click.Choice(["random", "wins", "loses"]),
    help="How rows are found. Default: random.",
)
@click.option("--method", help="The one that wins or loses. Default: the study's main method.")
@click.option("--rows", type=int, help="How many, up to 12. Default: 5.")
@click.option("--seed", type=int, help="Of the random draw. Default: the study's.")
@click.option(
    "--photo",
    multiple=True,
    metavar="NAME",
    help="A row of your own choice, like cat.jpg or cat.jpg@16:9@2 (shape, wave); may repeat.",
)
@click.option(
    "--show", multiple=True, metavar="METHOD", help="A column; may repeat. Default: all methods."
)
@click.option("--aspect", help="Only this shape.")
@click.option("--group", help="Only this group's answers.")
@click.option("--wave", type=int, help="Only this wave.")
@click.option(
    "--width",
    type=click.Choice(["column", "page"]),
    help="Default: a column for up to two crops a row.",
)
def export_examples(slug: str, out: Path, **options: Any) -> None:
    """Draw the figure of examples: photos, their crops and votes.

    It writes a PDF, a PNG, the LaTeX that includes the PDF, and the caption as text.
    """
    asked = {key: value for key, value in options.items() if value not in (None, ())}
    _check_together(asked)
    from studysite.core.database import open_database

    open_database()
    from django.http import QueryDict

    from cropping.common.writing import replacing
    from studysite.results.current import results_of
    from studysite.results.examples.choice import read_choice
    from studysite.results.examples.figure import PICTURES, TEXTS, figure_of
    from studysite.results.reports.files import write_together
    from studysite.studies.study_files import study_named

    kind = out.suffix.casefold().removeprefix(".")
    if kind in (*PICTURES, *TEXTS) and not _NAME_FOR_LATEX.fullmatch(out.stem):
        raise click.UsageError(
            "so that LaTeX can include it, name it with letters, digits, - and _"
        )
    study = study_named(slug)
    choice = read_choice(study, QueryDict(urlencode(asked, doseq=True)))
    figure = figure_of(study, results_of(study).by_photo, choice)
    if kind == "zip":
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as file:
            file.writelines(figure.download(kind))
        written = [out]
    elif kind in (*PICTURES, *TEXTS):
        written = write_together(figure.files(out.stem, folder=""), out.parent)
    else:
        written = write_together(figure.files(choice.name), out)
    click.echo(figure.caption)
    for line in (*figure.remarks(), *(f"Wrote {path}." for path in written)):
        note(line)


def _check_together(asked: dict[str, Any]) -> None:
    """Refuses an option that the rule would ignore."""
    if "photo" in asked and asked.keys() & {"rule", "rows", "seed", "method"}:
        raise click.UsageError(
            "--photo chooses the rows, so give no --rule, --rows, --seed or --method"
        )
    is_random = asked.get("rule", "random") == "random"
    if is_random and "method" in asked:
        raise click.UsageError("--method goes with --rule wins or loses; --show chooses columns")
    if not is_random and "seed" in asked:
        raise click.UsageError("--seed goes with --rule random")
