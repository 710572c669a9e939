"""The commands that write the report and the preregistration."""

import click


@click.command("export_report")
def export_report() -> None:
    raise NotImplementedError


@click.command("preregister")
def preregister() -> None:
    raise NotImplementedError
