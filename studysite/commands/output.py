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
    from cropping.tables.reading import as_text_cell

    for row in rows:
        # Told to end rows with "\n", Python 3.11 would leave a cell's own "\r" unquoted.
        line = io.StringIO()
        csv.writer(line).writerow(as_text_cell(c) if isinstance(c, str) else c for c in row)
        sys.stdout.write(line.getvalue().removesuffix("\r\n") + "\n")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo(
            "  ".join(
                f"{cell!s:<{width}}" for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )
    click.echo()
