"""From a stored version of a method to the library's method that runs it."""

from functools import cache, lru_cache
from pathlib import Path

from django.conf import settings

import cropping
from cropping.common.errors import InputError
from cropping.methods.registry import Loader
from studysite.core import files
from studysite.core.stored import files_of
from studysite.crops.models import MethodVersion, Refit
from studysite.crops.recipes import is_recipe, read_recipe
from studysite.work.models import DONE


@cache
def loader() -> Loader:
    """This process's loader, through which all methods share their networks."""
    return Loader()


@lru_cache(maxsize=64)
def loaded(pk: int) -> tuple[MethodVersion, cropping.Method]:
    """A version with its method, which must compute here what the version stands for."""
    if refit := Refit.objects.filter(method=pk).exclude(state=DONE).first():
        raise InputError(f"{refit} could not be fitted again: {refit.trouble or refit.state}")
    version = MethodVersion.objects.get(pk=pk)
    method = _fusion(version) if is_recipe(version.name) else loader().load(source_of(version))
    if method.version != version.library_version:
        raise InputError(
            f"this crop was asked of another release of {version}; save the draft again, or crop"
            " the set again from its page, and run one release on every machine; after a"
            " plug-in has changed, restart the site and its workers"
        )
    return version, method


def _fusion(version: MethodVersion) -> cropping.Fusion:
    """A recipe's fusion, with the very versions of admins' scorers that it was made of."""
    recipe = read_recipe(version.recipe)
    own = {part.name: source_of(part) for part in version.own_parts}
    scorers = [loader().scorer(own.get(name, name)) for name in recipe.weights]
    return cropping.Fusion(scorers, recipe.rule, list(recipe.weights.values()))


def source_of(version: MethodVersion) -> str:
    """What `cropping.load` takes for it: its recipe, or the path of a copy of its weights."""
    if not version.weights:
        return version.recipe
    path = _cache() / version.weights
    if not path.exists():
        drop_unused_copies()  # a machine that only runs workers has no other occasion
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.scratch_folder() as folder:
            (folder / "weights").write_bytes(files.read(version.weights))
            (folder / "weights").replace(path)
    return str(path)


def drop_unused_copies() -> None:
    """Deletes this machine's copies of the weights and models of deleted methods."""
    copies = set((_cache() / MethodVersion.FOLDER).glob("*"))  # first, or a new one might go
    for copy in copies - {_cache() / name for name in files_of(MethodVersion.objects.all())}:
        copy.unlink(missing_ok=True)


def _cache() -> Path:
    return Path(settings.DATA) / "cache"
