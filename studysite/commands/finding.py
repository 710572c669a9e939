"""Finds the method that a command names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cropping.methods.base import Method
    from cropping.methods.registry import Loader


def load_method(name: str, loader: "Loader") -> "Method":
    return loader.load(name)
