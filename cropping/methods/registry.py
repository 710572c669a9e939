"""Methods by name: ours, those of other packages, weights files, and fusions of any of them."""

import copy
import importlib
import os
import pkgutil
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TypeVar

import cropping.methods
from cropping.common.errors import InputError, UnavailableError
from cropping.methods.base import Method, Scorer
from cropping.methods.fusion import RULES, Fusion
from cropping.methods.source_code import code_digest
from cropping.methods.trained import RUNNERS, can_be_fused
from cropping.weights.cards import Card
from cropping.weights.files import SHIPPED, SUFFIX, Weights

ENTRY_POINTS = "cropping.methods"
_FILE_SUFFIXES = (SUFFIX, ".onnx")

Factory = type[Method] | Callable[["Loader"], Method]
SomeFactory = TypeVar("SomeFactory", bound=Factory)
_factories: dict[str, Factory | Method] = {}  # a decorated function is a method already


def register(name: str) -> Callable[[SomeFactory], SomeFactory]:
    """Registers a `Method` class, or a function that builds a method from a `Loader`."""
    _check_name(name)

    def add(factory: SomeFactory) -> SomeFactory:
        if _factories.setdefault(name, factory) is not factory:
            raise InputError(f"two methods are named {name}")
        return factory

    return add


def register_function(method: Method) -> None:
    """Lets `load` find a decorated function, in place of any earlier one of its name."""
    name = method.name
    _check_name(name)
    _import_built_ins()
    if not isinstance(_factories.get(name, method), Method):
        raise InputError(
            f'there is already a method named {name}; write @cropping.method("{name}-own")'
        )
    _factories[name] = method


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name):
        raise InputError(f"{name!r} can't name a method: use a-z, digits, '-', '_' and '.'")


def register_trained(*names: str) -> None:
    """Registers methods that are nothing but a weights file of that name."""
    for name in names:
        register(name)(partial(_from_weights, name))


def _from_weights(name: str, loader: "Loader") -> Method:
    return loader.trained(loader.weights / f"{name}{SUFFIX}")


def names() -> list[str]:
    """The names of the registered methods, and then of installed plug-ins. None is imported."""
    _import_built_ins()
    return list(dict.fromkeys([*_factories, *sorted(_plug_ins())]))


def _plug_ins() -> dict[str, EntryPoint]:
    """The installed ones, by their names in lower case, as all names are looked up."""
    return {plug_in.name.casefold(): plug_in for plug_in in entry_points(group=ENTRY_POINTS)}


def is_plug_in(name: str) -> bool:
    """Whether loading this method would import another package."""
    _import_built_ins()
    return name not in _factories and name in _plug_ins()


def _is_ours(factory: Factory | Method) -> bool:
    """Whether it builds a shipped method. An imported plug-in can be registered as they are."""
    defined = factory.func if isinstance(factory, partial) else factory
    return str(defined.__module__).startswith(f"{cropping.methods.__name__}.")


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turns whatever a method's own code raises, even by `sys.exit`, into a plain message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
        raise UnavailableError(name, cause) from error


def load(
    name: "str | os.PathLike[str]",
    weights: "str | os.PathLike[str] | None" = None,
    device: str | None = None,
) -> Method:
    """A method by its name, by the path of its weights, or as a fusion like `min:semantic:mine`.

    `weights` is a folder from `cropstudy train`, to use in place of the shipped weights.
    """
    return Loader(weights, device).load(os.fspath(name))


class Loader:
    """Builds each method once, so that methods loaded together share their components."""

    def __init__(
        self, weights: "str | os.PathLike[str] | None" = None, device: str | None = None
    ) -> None:
        self.weights = Path(weights) if weights else SHIPPED
        self.device = device
        self._loaded: dict[str, Method] = {}

    def load(self, name: str) -> Method:
        """A method by its name, by the path of its weights, or as a fusion."""
        name = _as_looked_up(name)
        if name not in self._loaded:
            self.add(name, self.trained(Path(name)) if _is_file(name) else self._build(name))
        return self._loaded[name]

    def add(self, name: str, method: Method) -> None:
        """Gives a method this name, by which it can then be loaded and fused."""
        method.name = name
        self._loaded[name] = method

    def unknown_names(self, name: str) -> list[str]:
        """This name, or those in this recipe, where they stand for no method or file."""
        name = _as_looked_up(name)
        if parts := weighted_parts(name):
            return [unknown for part, _ in parts for unknown in self.unknown_names(part)]
        return [] if name in self._loaded or _is_file(name) or name in names() else [name]

    def trained(self, path: Path) -> Method:
        """The method that runs a weights file."""
        _import_built_ins()
        if _is_onnx(path):
            raise InputError(
                f"{path} is an ONNX model, which does not say how it takes a photo or writes a box;"
                " import it under Methods, or with `cropstudy import_model FILE --name NAME"
                " --layout LAYOUT --units UNITS`, and then use that name"
            )
        weights = Weights(path)
        if weights.kind not in RUNNERS:
            raise InputError(f"{path} holds a {weights.kind}, which can't crop by itself")
        return RUNNERS[weights.kind](weights, self.device)

    def scorer(self, name: str) -> Scorer:
        """Like `load`, but refuses a method that can't score boxes."""
        method = self.load(name)
        if not isinstance(method, Scorer):
            raise InputError(f"{name} gives one crop and can't score boxes")
        return method

    def _build(self, name: str) -> Method:
        if parts := weighted_parts(name):
            return self._fuse(name.partition(":")[0], parts)
        _import_built_ins()
        if name not in _factories and not is_plug_in(name):
            raise InputError(
                f"there is no method named {name!r}; the methods are {', '.join(names())}"
            )
        with blamed_on(name):
            factory = _factories.get(name) or _plug_ins()[name].load()
            if isinstance(factory, Method):  # a decorated function, which keeps its own name
                method = copy.copy(factory)
            else:
                method = factory() if isinstance(factory, type) else factory(self)
            if not isinstance(method, Method):
                raise UnavailableError(name, "it is not a `cropping.Method`")
            if not isinstance(getattr(method, "card", None), Card):
                raise UnavailableError(name, "it has no model card; give its class a `card`")
            if not _is_ours(factory) and (plug_in := _plug_ins().get(name)):
                method = self._with_code(method, plug_in)
        return method

    def _with_code(self, method: Method, plug_in: EntryPoint) -> Method:
        """The plug-in's method, with a version that changes with its code."""
        if method in self._loaded.values():  # another method, which must keep its version
            method = copy.copy(method)
        method.code_digest = code_digest(plug_in.module)
        vars(method).pop("version", None)
        return method

    def _fuse(self, rule: str, parts: list[tuple[str, float]]) -> Fusion:
        scorers = [self.scorer(name) for name, _ in parts]
        if unfit := [scorer.name for scorer in scorers if not can_be_fused(scorer)]:
            raise InputError(f"{unfit[0]} scores on a scale of its own, so it can't be fused")
        return Fusion(scorers, rule, weights=[weight for _, weight in parts])


def _is_file(name: str) -> bool:
    return name.casefold().endswith(_FILE_SUFFIXES) and name.partition(":")[0] not in RULES


def _is_onnx(path: Path) -> bool:
    """Whether the file starts with ONNX's version field, and has no header of safetensors."""
    if not path.is_file():
        return path.suffix.casefold() == ".onnx"
    with path.open("rb") as file:
        start = file.read(9)
    return start[:1] == b"\x08" and start[8:] != b"{"


def _as_looked_up(name: str) -> str:
    """A name in lower case. A path, or a recipe with one, stays as it is."""
    has_path = _is_file(name) or any(suffix in name for suffix in _FILE_SUFFIXES)
    return name if has_path else name.strip().casefold()


def weighted_parts(name: str) -> list[tuple[str, float]]:
    """The names and weights in a fusion's recipe. Any other name has none."""
    rule, *terms = name.split(":")
    parts = [re.fullmatch(r"(.*?)(?:=(-?\d*\.?\d+))?", term) for term in terms if rule in RULES]
    return [(part[1], float(part[2] or 1)) for part in parts if part]


@cache
def _import_built_ins() -> None:
    for module in pkgutil.iter_modules(cropping.methods.__path__):
        importlib.import_module(f"{cropping.methods.__name__}.{module.name}")
