"""The command that draws the figure of examples."""

import click


@click.command("export_examples")
def export_examples() -> None:
    raise NotImplementedError
