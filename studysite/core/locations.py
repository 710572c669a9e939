"""Where an installation is. Unlike loading the settings, asking this makes nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SQLITE_FILE = "cropstudy.sqlite3"


def data_folder() -> Path:
    return Path(os.environ.get("CROPSTUDY_DATA") or "cropstudy-data").expanduser().resolve()


@contextmanager
def data_folder_at(path: str) -> Iterator[None]:
    """Makes this the data folder of settings that are loaded within the block."""
    usual = data_folder()
    os.environ["CROPSTUDY_DATA"] = path
    try:
        yield
    finally:
        os.environ["CROPSTUDY_DATA"] = str(usual)
