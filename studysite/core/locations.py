"""Where an installation is. Unlike loading the settings, asking this makes nothing."""

import os
from pathlib import Path

SQLITE_FILE = "cropstudy.sqlite3"


def data_folder() -> Path:
    return Path(os.environ.get("CROPSTUDY_DATA") or "cropstudy-data").expanduser().resolve()
