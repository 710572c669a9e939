"""The command that gives a set its reference crops."""

import click


@click.command("import_references")
def import_references() -> None:
    raise NotImplementedError
