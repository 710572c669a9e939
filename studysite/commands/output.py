"""Data goes to standard output. Progress and errors go to standard error."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

PATH = click.Path(path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
without_asking = click.option("--yes", is_flag=True, help="Delete without asking.")


def note(text: object) -> None:
    """Prints to standard error."""
    click.echo(text, err=True)


def ask_first(losses: Sequence[str], question: str, yes: bool) -> None:
    """Says what would be lost and, if anything would, ends the command unless the user agrees."""
    for loss in losses:
        note(loss)
    if losses and not yes:
        click.confirm(question, abort=True, err=True)


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False))


def print_csv(rows: Iterable[Sequence[object]]) -> None:
    """Prints rows as CSV, in which a spreadsheet runs no text as a formula."""
    from cropping.tables.formulas import as_text_cell

    for row in rows:
        # Told to end rows with "\n", Python 3.11 would leave a cell's own "\r" unquoted.
        line = io.StringIO()
        cells = [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]
        csv.writer(line).writerow(cells)
        sys.stdout.write(line.getvalue().removesuffix("\r\n") + "\n")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Prints the rows in columns, and then an empty line. Each cell stays as it is written."""
    from tabulate import tabulate

    texts = [[str(cell) for cell in row] for row in rows]
    if texts:
        click.echo(tabulate(texts, tablefmt="plain", disable_numparse=True))
    click.echo()
