"""A fusion that a researcher names by its recipe, like `mean:aesthetic=2:composition`.

The recipe, in one spelling, is the method's name. Its terms are only ever looked up as the names
of methods, so none can reach a file.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cropping.common.errors import InputError
from cropping.methods.fusion import RULES
from cropping.methods.registry import weighted_parts
from studysite.crops.models import LONGEST_RECIPE

MAX_TERMS = 6
EXAMPLE = "mean:aesthetic=2:composition"
_LIGHTEST, _HEAVIEST = 0.0001, 10_000  # between these, a weight is written without an exponent
_NAME = re.compile(r"\w[\w.-]*")


class Recipe(NamedTuple):
    rule: str
    weights: dict[str, float]  # by the scorers' names, in order

    def __str__(self) -> str:
        terms = (
            name if weight == 1 else f"{name}={weight:g}" for name, weight in self.weights.items()
        )
        return ":".join([self.rule, *terms])

    def renamed(self, names: Mapping[str, str]) -> "Recipe":
        weights = {names.get(name, name): weight for name, weight in self.weights.items()}
        return Recipe(self.rule, weights)

    def in_proportion(self) -> "Recipe":
        """The one recipe that stands for all that differ from it only in scale."""
        heaviest = max(map(abs, self.weights.values()))
        weights = {
            name: _rounded(weight / heaviest)
            for name, weight in self.weights.items()
            if weight or self.rule != "mean"
        }
        return Recipe(self.rule if len(weights) > 1 else "mean", weights)


def is_recipe(name: str) -> bool:
    """Whether a name is meant as a recipe. No other method's has a colon."""
    return ":" in name


def read_recipe(text: str) -> Recipe:
    """The recipe as a person typed it, in any letter case, with spaces or with decimal commas."""
    packed = re.sub(r"(?<=\d),(?=\d)", ".", "".join(text.casefold().split())).replace("−", "-")
    _check_length(packed)
    rule, terms = packed.partition(":")[0], weighted_parts(packed)
    if not terms or not all(_NAME.fullmatch(name) for name, _ in terms):
        raise InputError(
            f"{text.strip()!r} is not a recipe; write one of {', '.join(RULES)}, and then the names"
            f" of scorers with any weights, like {EXAMPLE}"
        )
    weights = {name: _rounded(weight) for name, weight in terms}
    if len(weights) < len(terms):
        raise InputError(f"{packed} names a scorer twice; name it once, with a weight")
    if len(weights) > MAX_TERMS:
        raise InputError(f"a recipe can fuse up to {MAX_TERMS} scorers")
    sizes = [abs(weight) for weight in weights.values() if weight]
    if not sizes or min(sizes) < _LIGHTEST or max(sizes) > _HEAVIEST:
        raise InputError(
            f"in {packed}, give weights from {_LIGHTEST:g} to {_HEAVIEST}, of either sign;"
            " some can be 0, but not all"
        )
    recipe = Recipe(rule, weights)
    _check_length(str(recipe))  # `.5` has become `0.5`
    return recipe


def check_differ(names: Iterable[str]) -> None:
    """Refuses two of a study's recipes that can only ever give the same crops."""
    seen: dict[str, str] = {}
    for name in filter(is_recipe, names):
        first = seen.setdefault(str(read_recipe(name).in_proportion()), name)
        if first != name:
            raise InputError(
                f"{first} and {name} are one fusion, since only the ratios of weights matter"
            )


def _check_length(text: str) -> None:
    if len(text) > LONGEST_RECIPE:
        raise InputError(f"a recipe can be up to {LONGEST_RECIPE} characters")


def _rounded(weight: float) -> float:
    """The weight as a recipe writes it: to six digits, and with no minus before a zero."""
    return float(f"{weight:g}") or 0.0
