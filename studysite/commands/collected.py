"""The command that makes a dataset of a study's answers."""

from pathlib import Path

import click

from studysite.commands.output import PATH, note

_PART = click.FloatRange(0, 1)


@click.command("export_dataset")
@click.argument("slug")
@click.option("--out", type=PATH, required=True, help="A new folder, or a name that ends in .zip.")
@click.option("--test", type=_PART, default=0.2, help="The share of photos in the test split.")
@click.option("--val", type=_PART, default=0.1, help="The share in the validation split.")
@click.option("--seed", type=click.IntRange(0), help="Of the split. Default: the study's.")
@click.option("--group", help="Only this group's answers.")
def export_dataset(
    slug: str, out: Path, test: float, val: float, seed: int | None, group: str | None
) -> None:
    """Write a study's answers as a dataset for train and evaluate."""
    from studysite.core.database import open_database

    open_database()
    from cropping.common.writing import replacing
    from studysite.core.zipping import zipped
    from studysite.results.collected.files import Split, StudyDataset
    from studysite.results.reports.files import write_files
    from studysite.studies.study_files import study_named

    is_zip = out.suffix.casefold() == ".zip"
    if not is_zip and out.exists() and (out.is_file() or any(out.iterdir())):
        # What it holds would be read as part of the dataset, erased answers included.
        raise click.ClickException(f"{out} is not an empty folder; name a new one")
    dataset = StudyDataset(study_named(slug), Split(test, val, seed), group)
    if is_zip:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as file:
            file.writelines(zipped(dataset.files()))
    else:
        write_files(dataset.files(), out)
    note("\n".join([dataset.card.origin(), *dataset.card.notes(), f"Wrote {out}."]))
