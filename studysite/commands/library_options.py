"""Options that the library's commands share, and what they do with a dataset's path."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from studysite.commands.output import FILE, PATH, note

if TYPE_CHECKING:
    from cropping.datasets import Dataset

method_names = click.option(
    "--method",
    "names",
    multiple=True,
    default=["acs"],
    help="A built-in or imported method, or weights; may repeat.",
)
dataset_images = click.option(
    "--images", type=PATH, help="The photos' folder, if it is not within DATASET."
)
given_people = click.option(
    "--people", type=FILE, help="A CSV of people's boxes, in place of the detector."
)


def on_device(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--device`, and a plain message for when even one photo does not fit in its memory."""

    @click.option(
        "--device", help="auto or cpu; with the extra `torch`, cuda, cuda:N or torch-cpu."
    )
    @wraps(command)
    def with_device(**options: Any) -> None:
        from cropping.common.halving import is_out_of_memory

        try:
            command(**options)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            raise click.ClickException(
                "there is too little memory even for one photo at a time; free some, or choose"
                " another --device"
            ) from error

    return with_device


def loader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that a `Loader` takes."""
    weights = click.option(
        "--weights", type=PATH, help="A folder from `train`, in place of the shipped weights."
    )
    return weights(on_device(command))


def unpacked(dataset: Path) -> Path:
    """The dataset's own path or, if it is a ZIP, a folder that holds it until the command ends."""
    from cropping.images.sources import is_zip, unpack_zip

    if not (is_zip(dataset.name) and dataset.is_file()):
        return dataset
    folder = Path(click.get_current_context().with_resource(TemporaryDirectory()), dataset.stem)
    folder.mkdir()
    unpack_zip(dataset, folder)
    return folder


def warn_if_simulated(dataset: "Dataset") -> None:
    if dataset.is_simulated:
        note(f"The labels of {dataset.title} are simulated: no person gave them.")
