"""The command that analyses answers. It needs no database, and imports NumPy only when it runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from studysite.commands.output import PATH, as_json, note, print_json, print_table
from studysite.stats.wording import UNKNOWN, counted, decimal, p_value, percent

if TYPE_CHECKING:
    from studysite.stats.estimation.result import Result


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
    "--by", metavar="COLUMN", default="", help="Split by a column, and test for differences."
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
        return
    for caveat in analysis.study_caveats:
        click.echo(f"{caveat}\n")
    *datasets, overall = analysis.groups()
    for name, result in (overall, *datasets):
        _print_result(name, result)
    if analysis.with_excluded:
        _print_result("Overall, with the excluded participants", analysis.with_excluded.overall)


def _print_result(title: str, result: "Result") -> None:
    """Prints a verdict, the tables by pair and by method, and the checks."""
    from studysite.results.reports.captions import sample
    from studysite.stats.estimation.remarks import remarks
    from studysite.stats.estimation.verdict import preference

    click.echo(f"== {title}. {sample(result)}\n\n{result.verdict}\n")
    if not result.votes:
        return
    rows = [
        (
            pair.a,
            pair.b,
            preference(pair),
            *(f"{count:,}" for count in (pair.a_wins, pair.same_crop, pair.b_wins)),
            f"{pair.a_photos:,} : {pair.b_photos:,}",
            p_value(pair.p),
            p_value(pair.p_adjusted),
            "primary" if pair.primary else "exploratory",
        )
        for pair in result.comparisons
    ]
    header = "a", "b", "a preferred", "wins", "same crop", "losses", "photos", "p", "Holm", ""
    print_table([header, *rows])
    columns = _method_columns(result)
    if columns:
        print_table([("method", *columns), *zip(result.methods, *columns.values(), strict=True)])
    click.echo("\n".join(remarks(result, {})) + "\n")


def _method_columns(result: "Result") -> dict[str, list[str]]:
    """By heading, those numbers by method that can't contradict the pairs."""
    columns: dict[str, list[str]] = defaultdict(list)
    has_shared_picks = any(method.picks.best_shared for method in result.methods.values())
    if result.shows_every_method:
        for method in result.methods.values():
            picks = method.picks
            columns[result.measure.heading].append(percent(picks.net))
            columns["95% interval"].append(
                UNKNOWN if picks.low is None else f"{percent(picks.low)} to {percent(picks.high)}"
            )
            for heading, rate in result.measure.breakdown(picks).items():
                columns[heading].append(percent(rate))
            if has_shared_picks:
                columns["best, shared"].append(percent(picks.best_shared))
    if result.strengths_fit_the_pairs():
        columns["strength"] = [decimal(method.strength) for method in result.methods.values()]
    return columns
