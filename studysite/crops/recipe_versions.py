"""Describes a recipe's fusion from its scorers' specs, without loading any of them."""

from collections.abc import Mapping
from dataclasses import replace

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from cropping.images.fingerprints import Fingerprints
from cropping.methods.acs import FUSIONS, WEIGHTED
from cropping.methods.base import Batch, Scorer
from cropping.methods.fusion import Fusion
from cropping.methods.specs import Spec
from studysite.crops.loading import source_of
from studysite.crops.models import COMPUTED, MethodVersion
from studysite.crops.own_methods import people_in_force
from studysite.crops.recipes import Recipe
from studysite.crops.specs import spec_of, version_digest, version_fields


class _Described(Scorer):
    """All that a `Fusion` asks of a scorer for its own card and version. Workers do the scoring."""

    def __init__(self, stored: MethodVersion) -> None:
        spec = _scorer_spec(stored)
        self.stored, self.name, self.grid = stored, stored.name, spec.grid
        self.version, self.card = spec.version, replace(stored.card, title=_term_title(stored))
        self.uses_network, self.uses_people = spec.uses_network, spec.uses_people

    @property
    def training_photos(self) -> Fingerprints:
        return self.stored.training_photos

    def compute_scores(self, batch: Batch) -> list[Floats]:
        raise TypeError(f"{self.name} is only described in this process")


def version_of(recipe: Recipe, versions: Mapping[str, MethodVersion]) -> MethodVersion:
    """The unsaved version that fuses these versions of the recipe's scorers."""
    parts = [_Described(versions[name]) for name in recipe.weights]
    # The order matters only in that it decides whose candidates are scored.
    grid = Fusion(parts).grid
    parts.sort(key=lambda part: (part.grid != grid, part.name))
    recipe = Recipe(recipe.rule, {part.name: recipe.weights[part.name] for part in parts})
    fusion = Fusion(parts, recipe.rule, list(recipe.weights.values()), _title(recipe, parts))
    spec, own = Spec.of(fusion), [part.stored for part in parts if part.stored.family_id]
    people = people_in_force() if spec.uses_people else None
    version = MethodVersion(
        name=str(recipe),
        digest=version_digest(spec.version, people and people.pk, [part.digest for part in own]),
        is_built_in=not own,
        recipe=str(recipe),
        people=people,
        **version_fields(spec),
    )
    version.own_parts = own
    return version


def _scorer_spec(version: MethodVersion) -> Spec:
    if version.kind == COMPUTED and version.family_id and not version.weights:
        # Its weights go when a participant is erased, which a copy in a fusion would not.
        raise InputError(f"{version} was fitted to votes, and can't be part of a fusion")
    spec = spec_of(source_of(version)) if version.kind == COMPUTED else None
    if not spec or not spec.grid:
        raise InputError(
            f"{version} can't be fused, because it gives no standardised scores of boxes"
        )
    return spec


def _term_title(version: MethodVersion) -> str:
    """Its title, with its name too where an admin may have given that title to several."""
    title = version.card.title
    is_told = not version.family_id or version.name in title.casefold()
    return title if is_told else f"{title} [{version.name}]"


def _title(recipe: Recipe, parts: list[_Described]) -> str:
    """The rule and its weighted terms, and then any method that gives the same crops."""
    terms = ", ".join(
        part.card.title if weight == 1 else f"{weight:g} × {part.card.title}"
        for part, weight in zip(parts, recipe.weights.values(), strict=True)
    )
    twin = _twin(recipe.in_proportion(), parts)
    return f"{recipe.rule.capitalize()} ({terms})" + (f" = {twin}" if twin else "")


def _twin(recipe: Recipe, parts: list[_Described]) -> str:
    """The title of the scorer or the built-in fusion that the recipe comes down to, if any."""
    counted = [part for part in parts if part.name in recipe.weights]
    if set(recipe.weights.values()) != {1} or counted[0].grid != parts[0].grid:
        return ""
    if len(counted) == 1:
        return counted[0].card.title
    for name, (title, rule, criteria) in FUSIONS.items():
        if name != WEIGHTED and (rule, set(criteria)) == (recipe.rule, set(recipe.weights)):
            return title
    return ""
