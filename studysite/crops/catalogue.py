"""The methods that a study can name: the library's, and those that admins brought."""

import hashlib
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

import cropping
from cropping.common.errors import InputError
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints
from cropping.methods.registry import Loader
from cropping.weights.cards import Card
from studysite.core import files
from studysite.crops.loading import source_of
from studysite.crops.models import COMPUTED, Method, MethodVersion, People, Refit
from studysite.work.doorbell import ring

DEFAULT_METHODS = ("aesthetic", "composition", "semantic", "acs", "source")
SOURCE = "source"
MAX_WEIGHTS_BYTES = 500_000_000
_UNFITTED = "A weighted fusion, still to be refitted to its votes."
_ERASED = "A fusion that was fitted to votes. Its weights were erased with a participant's votes."


def method_names() -> list[str]:
    """Those that a new study can use."""
    own = _own_methods().filter(retired=False).order_by("name")
    return list(dict.fromkeys([*_library_names(), *own.values_list("name", flat=True)]))


def retired_names() -> list[str]:
    return sorted(_own_methods().filter(retired=True).values_list("name", flat=True))


def is_offered(version: MethodVersion) -> bool:
    """Whether its method can be in a new study. A built-in one may have taken over its name."""
    return (
        not version.family_id or _own_methods().filter(pk=version.family_id, retired=False).exists()
    )


def name_today(version: MethodVersion) -> str:
    """Its method may have been renamed since."""
    return version.family.name if version.family else version.name


def current(name: str, or_retired: bool = False) -> MethodVersion:
    """The version of a method that new studies and sheets use."""
    name = name.strip().casefold()
    method = _own_methods().select_related("current").filter(name=name).first()
    if method and (own := method.current):
        if or_retired or not method.retired:
            return _in_this_release(own) if own.kind == COMPUTED else own
        if name not in _library_names():
            raise InputError(f"the method {name} is retired; an admin can offer it again")
    if name not in _library_names():
        raise InputError(
            f"there is no method named {name!r}; there are {', '.join(method_names())}"
        )
    fields, uses_people = _described(name)
    people = People.objects.only("pk").last() if uses_people else None
    digest = _digest(fields["library_version"], people.pk) if people else fields["library_version"]
    defaults = {**fields, "is_built_in": True, "recipe": name, "people": people}
    return MethodVersion.objects.get_or_create(defaults, name=name, digest=digest)[0]


def library_version(name: str) -> str:
    """The version of one of the library's methods, whatever admins have brought."""
    fields, _ = _described(name)
    return str(fields["library_version"])


def check_name(name: str) -> str:
    name = name.strip().casefold()
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise InputError("a method's name is up to 40 letters, digits, '-', '_' and '.'")
    if name in _library_names():
        raise InputError(f"{name} is a built-in method; choose another name, such as {name}-own")
    return name


def locked_method(name: str) -> Method:
    """The method of that name, which is made if there is none, for this transaction to change."""
    return Method.objects.select_for_update().get_or_create(name=name)[0]


@transaction.atomic
def add_version(name: str, card: Card, content: object = None, **fields: Any) -> MethodVersion:
    """It becomes the one that new studies use. Open studies keep theirs.

    The same again gives the same version, so `content` has to hold whatever else sets it apart.
    """
    method = locked_method(name)
    erased = method.versions.filter(erased=True).count()
    digest = _digest(method.pk, name, erased, card, fields.get("library_version"), content)
    fields |= {"family": method, "card_json": card.to_json()}
    version, _ = MethodVersion.objects.get_or_create(fields, name=name, digest=digest)
    Method.objects.filter(pk=method.pk).update(current=version, retired=False)
    return version


def add_copy(name: str, card: Card, version: MethodVersion) -> MethodVersion:
    """A version that computes the same, under another name or card."""
    same = ("recipe", "library_version", "weights", "people_id", "uses_network", "training_marks")
    fields = {field: getattr(version, field) for field in same}
    return add_version(name, card, version.people_id, **fields)


def add_weights(name: str, path: Path, title: str = "") -> MethodVersion:
    name = check_name(name)
    if path.is_file() and path.stat().st_size > MAX_WEIGHTS_BYTES:
        raise InputError(f"weights can be up to {MAX_WEIGHTS_BYTES // 10**6} MB")
    method = Loader().trained(path)
    content = path.read_bytes()
    stored = files.write(f"weights/{hashlib.sha256(content).hexdigest()}.safetensors", content)
    card = replace(method.card, title=title or f"{method.card.title} (own weights: {name})")
    people = People.objects.only("pk").last() if method.uses_people else None
    return add_version(
        name, card, people and people.pk, weights=stored, people=people, **_fields(method)
    )


def ready_for_studies(version: MethodVersion) -> str:
    """Says so, and what it has taken the place of."""
    others = MethodVersion.objects.filter(family=version.family_id).exclude(pk=version.pk)
    if others.filter(origin=None).exists():
        return f"{version} has a new version for new studies. Its page can go back to the last."
    return f"{version} is ready for studies."


def add_fusion(name: str, recipe: str, training: str, fitted_on: Fingerprints) -> MethodVersion:
    name = check_name(name)
    fields = fusion_fields(f"{name} (fitted ACS)", recipe, training, fitted_on)
    return add_version(name, Card.from_json(fields["card_json"]), **fields)


def fusion_fields(
    title: str, recipe: str, training: str, fitted_on: Fingerprints
) -> dict[str, Any]:
    """The fields of a version that fuses this release's scorers with weights fitted to votes."""
    method = Loader().load(recipe)
    card = replace(method.card, title=title, training=f"{training}\n\n{method.card.training}")
    return _fields(method, fitted_on) | {"recipe": recipe, "card_json": card.to_json()}


def add_unfitted(method: Method, earlier: MethodVersion) -> MethodVersion:
    """A new version of a saved fit, which a worker completes."""
    title = method.current.card.title if method.current else earlier.card.title
    fields = {"uses_network": True, "training_marks": earlier.training_marks}
    version = add_version(method.name, Card(title, _UNFITTED), **fields)
    Method.objects.filter(pk=method.pk).update(retired=method.retired)
    Refit.objects.create(method=version)
    ring()
    return version


def erase_versions(method: Method) -> None:
    """Erases a saved fit's weights and crops. Opened studies keep its title and their options."""
    for version in method.versions.filter(weights="", kind=COMPUTED, erased=False):
        Refit.objects.filter(method=version).delete()
        version.crops.all().delete()
        version.card_json = Card(version.card.title, _ERASED).to_json()
        version.erased, version.recipe, version.library_version = True, "", ""
        version.save()


def is_for_this_release(version: MethodVersion) -> bool:
    """Whether a version with an `origin` is the one that this release makes of it."""
    assert version.origin
    fields, _ = _described(source_of(version.origin))
    return version.digest == _digest(version.origin.digest, fields["library_version"])


def _own_methods() -> QuerySet[Method]:
    return Method.objects.filter(current__erased=False)


def _in_this_release(origin: MethodVersion) -> MethodVersion:
    """An admin's weights or saved fit, as a new version where this release computes it anew."""
    if not origin.library_version:
        return origin  # it has yet to be fitted
    try:
        fields, _ = _described(source_of(origin))
    except (InputError, FileNotFoundError):
        return origin  # it can still be listed, and cropping with it says what is wrong
    if fields["library_version"] == origin.library_version:
        return origin
    key = {"name": origin.name, "digest": _digest(origin.digest, fields["library_version"])}
    if known := MethodVersion.objects.filter(**key).first():
        return known
    if origin.weights:
        fields = fields | {"weights": origin.weights, "card_json": origin.card_json}
    else:
        # Weights that were fitted to other scorers mean nothing for these.
        card = Card(origin.card.title, _UNFITTED)
        seen = np.union1d(origin.training_photos, np.frombuffer(fields["training_marks"], "<u8"))
        fields = {
            "uses_network": True,
            "card_json": card.to_json(),
            "training_marks": seen.astype("<u8").tobytes(),
        }
    with transaction.atomic():
        inherited = {"origin": origin, "family_id": origin.family_id, "people_id": origin.people_id}
        version, is_new = MethodVersion.objects.get_or_create(fields | inherited, **key)
        if is_new and not origin.weights:
            Refit.objects.create(method=version)
            ring()
    return version


@cache
def _library_names() -> list[str]:
    return cropping.names()


@cache
def _described(source: str) -> tuple[dict[str, Any], bool]:
    """The fields of what `cropping.load` gives for this, and whether it uses people's boxes."""
    method = Loader().load(source)
    return _fields(method), method.uses_people


def _fields(method: cropping.Method, also_seen: Fingerprints = NO_PHOTOS) -> dict[str, Any]:
    return {
        "library_version": method.version,
        "uses_network": method.uses_network,
        "card_json": method.card.to_json(),
        "training_marks": np.union1d(method.training_photos, also_seen).astype("<u8").tobytes(),
    }


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
