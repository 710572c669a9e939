"""The commands that write the report and the preregistration."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from studysite.commands.output import note
from studysite.results.supplement.choices import (
    FEWEST_MEGABYTES,
    MOST_MEGABYTES,
    USUAL_MEGABYTES,
    Choices,
)

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("export_report")
@click.argument("slug")
@click.option("--out", type=_NEW_FILE, required=True, help="A name that ends in .html.")
@click.option("--hide", metavar="WORD", multiple=True, help="A further name to mask; may repeat.")
@click.option("--keep", metavar="WORD", multiple=True, help="A word that is no name; may repeat.")
@click.option("--named", is_flag=True, help="For after review: mask nothing that you wrote.")
@click.option(
    "--megabytes",
    type=click.IntRange(FEWEST_MEGABYTES, MOST_MEGABYTES),
    default=USUAL_MEGABYTES,
    show_default=True,
    help="Photos that do not fit are left out at random.",
)
def export_report(
    slug: str, out: Path, hide: Sequence[str], keep: Sequence[str], named: bool, megabytes: int
) -> None:
    """Write one anonymous HTML file for a paper's supplement."""
    if out.suffix.casefold() not in (".html", ".htm"):
        raise click.UsageError("--out needs a name that ends in .html, or no browser will open it")
    choices = Choices.of(named, hide, keep, megabytes)
    from studysite.core.database import open_database

    open_database()
    from studysite.results.scoring import wait_for_scores
    from studysite.results.supplement.own_words import OwnWords
    from studysite.results.supplement.report import check_has_opened, make_report
    from studysite.studies.study_files import study_named

    study = study_named(slug)
    check_has_opened(study)
    if trouble := wait_for_scores(study):
        note(trouble)
    words = OwnWords(study, choices)
    report = make_report(words)
    _write(report.parts, out)
    if named:
        note("This report is not anonymous: it has your title, texts and cards as you wrote them.")
    else:
        note(
            "Your title, contact, consent, debrief and the photos' names are left out. Check that"
            " the photos and these words of yours do not name you, and mask more with --hide:\n"
        )
        for place, text in words.remaining():
            note(f"{place}:\n{textwrap.indent(text, '  ')}\n")
    if report.photos_shown < report.photos:
        note(
            f"Only {report.photos_shown:,} of {report.photos:,} photos fit in {megabytes} MB. They"
            " were drawn at random, and the report says so."
        )
    held = "" if study.revealed else " Tests are held back until the study is full or closed."
    note(f"Wrote {out} ({sum(map(len, report.parts)) / 1e6:.1f} MB).{held}")


@click.command()
@click.argument("slug")
@click.option("--out", type=_NEW_FILE, help="A file to write, in place of printing the text.")
def preregister(slug: str, out: Path | None) -> None:
    """Write a draft's plan, to lodge with a registry before opening.

    For a study that has opened, this gives the text that was stored then.
    """
    from studysite.core.database import open_database

    open_database()
    from studysite.results.supplement import registering
    from studysite.studies.study_files import study_named

    study = registering.brought_up_to_date(study_named(slug))
    registration = registering.preregistration(study)
    if out:
        _write([registration.text.encode()], out)
        note(f"Wrote {out}.")
    else:
        click.echo(registration.text, nl=False)
    if earlier := registering.note_handed_out(registration, None, registering.handed_out(study)):
        note(f"This replaces the plan of the design {earlier}. If you registered that, update it.")
    if study.opened:
        note(f"This is the text that was stored when {study} opened, as design {registration}.")
    else:
        note(f"The design's fingerprint is {registration}. Any edit of the design gives another.")


def _write(parts: Iterable[bytes], out: Path) -> None:
    from cropping.common.writing import replacing

    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        file.writelines(parts)
