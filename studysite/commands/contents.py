"""The commands that say what a set's photos show."""

import click


@click.command("import_tags")
def import_tags() -> None:
    raise NotImplementedError


@click.command("find_people")
def find_people() -> None:
    raise NotImplementedError
