"""The command that analyses answers. It needs no database, and imports NumPy only when it runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from studysite.commands.output import PATH, as_json, note, print_json
from studysite.stats.wording import counted


@click.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--primary", help="The method that was planned against each other one.")
@click.option(
    "--column",
    "columns",
    metavar="OURS=YOURS",
    multiple=True,
    help="Your table's name for a column, like participant=observer.",
)
@click.option(
    "--by",
    metavar="COLUMN",
    default="",
    help="Split by a column or a tag, and test for differences.",
)
@click.option("--out", type=PATH, help="A folder for the tables and figures, as in an export.")
@as_json
def analyse(
    paths: Sequence[Path],
    primary: str | None,
    columns: Sequence[str],
    by: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Analyse vote tables, or exports' folders or ZIPs. Several are pooled."""
    from cropping.tables.reading import column_name
    from studysite.stats.estimation.analysis import analyse as analyse_table
    from studysite.stats.exports.pooling import read_studies
    from studysite.stats.tables.columns import parse_columns

    table, rules = read_studies(paths, parse_columns(columns), column_name(by))
    if primary and rules.titles:
        raise click.UsageError("an export's primary comparisons were fixed when its study opened")
    if primary:
        rules = replace(rules, primary=primary)
    analysis = analyse_table(table, rules, column_name(by))
    for reason, count in analysis.set_aside.items():
        note(f"Not counted: {counted(count, 'row')} ({reason}).")
    if out:
        from studysite.results.reports.files import report_files, write_files

        write_files(report_files(analysis), out)
        note(f"Wrote {out}.")
    if as_json:
        print_json(analysis.as_json())
    else:
        from studysite.commands.printed_results import print_analysis

        print_analysis(analysis)
