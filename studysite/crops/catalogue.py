"""The methods that a study can name: the library's, those that admins brought, and fusions.

Only `current` writes. Pages use `look_up` and `listing`.
"""

from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from cropping.common.errors import InputError, UnavailableError
from cropping.weights.cards import Card
from studysite.crops import fusions
from studysite.crops.loading import source_of
from studysite.crops.models import COMPUTED, Method, MethodVersion
from studysite.crops.own_methods import people_in_force
from studysite.crops.recipe_versions import version_of
from studysite.crops.recipes import is_recipe, read_recipe
from studysite.crops.specs import library_names, spec_of, version_digest, version_fields

DEFAULT_METHODS = ("aesthetic", "composition", "semantic", "acs", "source")
SOURCE = "source"


@dataclass
class Listing:
    """Some methods by name: the versions of those that can be used, and why the others can't."""

    versions: dict[str, MethodVersion]
    unavailable: dict[str, str]

    def choices(self) -> list[tuple[str, str]]:
        """Each name with its label, for a form."""
        return [
            *((name, version.card.title) for name, version in self.versions.items()),
            *((name, f"{name} (unavailable: {cause})") for name, cause in self.unavailable.items()),
        ]


def method_names() -> list[str]:
    """The names of the methods that are offered for new studies."""
    own = _own_methods().filter(retired=False).order_by("name")
    return list(dict.fromkeys([*library_names(), *own.values_list("name", flat=True)]))


def retired_names() -> list[str]:
    return sorted(_own_methods().filter(retired=True).values_list("name", flat=True))


def is_offered(version: MethodVersion) -> bool:
    """Whether its method can be in a new study. A built-in one may have taken over its name."""
    if is_recipe(version.name):
        return all(map(is_offered, version.own_parts))
    return (
        not version.family_id or _own_methods().filter(pk=version.family_id, retired=False).exists()
    )


def name_today(version: MethodVersion) -> str:
    """The name of the version's method, which may have been renamed since."""
    if is_recipe(version.name):
        names = {part.name: name_today(part) for part in version.own_parts}
        return str(read_recipe(version.name).renamed(names))
    return version.family.name if version.family else version.name


def listing(names: list[str] | None = None, or_retired: bool = False) -> Listing:
    """Looks up these methods, or all that are offered. One that is broken spoils no other."""
    methods = Listing({}, {})
    for name in method_names() if names is None else names:
        try:
            methods.versions[name] = look_up(name, or_retired)
        except UnavailableError as error:
            methods.unavailable[name] = error.cause
    return methods


def look_up(name: str, or_retired: bool = False) -> MethodVersion:
    """The version of a method that new studies and sheets use.

    Nothing is written: a version that no action has needed yet comes unsaved, without a `pk`.
    """
    if is_recipe(name):
        return _fusion(name, or_retired)
    name = name.replace("\0", "").strip().casefold()  # PostgreSQL can't look for a NUL
    method = _own_methods().select_related("current").filter(name=name).first()
    if method and (own := method.current):
        if or_retired or not method.retired:
            return _in_this_release(own) if own.kind == COMPUTED else own
        if name not in library_names():
            raise InputError(f"the method {name} is retired; an admin can offer it again")
    if name not in library_names():
        raise InputError(
            f"there is no method named {name!r}; there are {', '.join(method_names())}"
        )
    return _built_in(name)


def current(name: str, or_retired: bool = False) -> MethodVersion:
    """Gives what `look_up` does, and stores it if it is new, so that rows can refer to it."""
    return _saved(look_up(name, or_retired))


def _saved(version: MethodVersion) -> MethodVersion:
    if version.pk:
        return version
    fields = {
        field.attname: getattr(version, field.attname)
        for field in MethodVersion._meta.concrete_fields
    }
    with transaction.atomic():
        stored, is_new = MethodVersion.objects.get_or_create(
            fields, name=version.name, digest=version.digest
        )
        if is_new and version.own_parts:
            stored.parts.set([_saved(part) for part in version.own_parts])
        if is_new and not stored.library_version:
            fusions.request_refit(stored)
    return stored


def _own_methods() -> QuerySet[Method]:
    return Method.objects.filter(current__erased=False)


def _built_in(name: str) -> MethodVersion:
    spec = spec_of(name)
    people = people_in_force() if spec.uses_people else None
    digest = version_digest(spec.version, people.pk) if people else spec.version
    return _stored(name, digest) or MethodVersion(
        name=name,
        digest=digest,
        is_built_in=True,
        recipe=name,
        people=people,
        **version_fields(spec),
    )


def _fusion(text: str, or_retired: bool) -> MethodVersion:
    recipe = read_recipe(text)
    version = version_of(recipe, {name: look_up(name, or_retired) for name in recipe.weights})
    return _stored(version.name, version.digest) or version


def _in_this_release(origin: MethodVersion) -> MethodVersion:
    """An admin's weights or saved fit, as a new version where this release computes it anew."""
    if not origin.library_version:
        return origin  # it has yet to be fitted
    try:
        spec = spec_of(source_of(origin))
    except (InputError, FileNotFoundError):
        return origin  # it can still be listed, and cropping with it says what is wrong
    if spec.version == origin.library_version:
        return origin
    if origin.weights:
        # The architecture also says how this release crops with the weights.
        card = replace(origin.card, architecture=spec.card.architecture)
        fields = version_fields(spec) | {"weights": origin.weights, "card_json": card.to_json()}
    else:
        # Weights that were fitted to other scorers mean nothing for these.
        fields = version_fields(spec, origin.training_photos) | {
            "library_version": "",
            "card_json": Card(origin.card.title, fusions.UNFITTED).to_json(),
        }
    digest = version_digest(origin.digest, spec.version)
    return _stored(origin.name, digest) or MethodVersion(
        name=origin.name,
        digest=digest,
        origin=origin,
        family_id=origin.family_id,
        people_id=origin.people_id,
        **fields,
    )


def _stored(name: str, digest: str) -> MethodVersion | None:
    return MethodVersion.objects.filter(name=name, digest=digest).first()
