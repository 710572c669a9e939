"""The command that makes a method of an ONNX model."""

import click


@click.command("import_model")
def import_model() -> None:
    raise NotImplementedError
