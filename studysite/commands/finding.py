"""Finds the method that a command names: in the library, or else in the installation."""

import os
from typing import TYPE_CHECKING

from studysite.core.locations import SQLITE_FILE, data_folder

if TYPE_CHECKING:
    from cropping.methods.base import Method
    from cropping.methods.registry import Loader


def load_method(name: str, loader: "Loader") -> "Method":
    """The method of that name, path or recipe. The database is opened only for an unknown name."""
    if (unknown := loader.unknown_names(name)) and open_installation():
        from studysite.crops.installed import installed_method

        for own in unknown:
            loader.add(own, installed_method(own, loader.device))
    return loader.load(name)


def open_installation() -> bool:
    """Opens the installation's database if there is one, and says whether. It makes none."""
    if not os.environ.get("DATABASE_URL") and not (data_folder() / SQLITE_FILE).exists():
        return False
    from studysite.core.database import open_database

    open_database()
    return True
