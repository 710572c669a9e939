"""Stores the methods that admins bring. Each change is a new version."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.db import transaction

from cropping.common.errors import InputError
from cropping.methods.registry import Loader
from cropping.methods.specs import Spec
from cropping.weights.cards import Card
from studysite.core import files
from studysite.crops.models import Method, MethodVersion, People
from studysite.crops.specs import library_names, version_digest, version_fields

MAX_WEIGHTS_BYTES = 500_000_000


def check_name(name: str) -> str:
    """Gives the name as it is stored, or refuses one that an admin's method can't have."""
    name = name.strip().casefold()
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise InputError("a method's name is up to 40 letters, digits, '-', '_' and '.'")
    if name in library_names():
        raise InputError(f"{name} is a built-in method; choose another name, such as {name}-own")
    return name


def people_in_force() -> People | None:
    """The boxes of people that an admin gave last, which a new version uses."""
    return People.objects.only("pk").last()


def locked_method(name: str) -> Method:
    """The method of that name, which is made if there is none, for this transaction to change."""
    return Method.objects.select_for_update().get_or_create(name=name)[0]


@transaction.atomic
def add_version(
    name: str,
    card: Card,
    content: object = None,
    staged: MethodVersion | None = None,
    **fields: Any,
) -> MethodVersion:
    """Adds a version to a method, as the one that new studies use. Open studies keep theirs.

    The same again gives the same version, so `content` has to hold whatever else sets it apart.
    A `staged` version, which has its crops already, is named in place of making one.
    """
    _check_is_text(card)
    method = locked_method(name)
    erased = method.versions.filter(erased=True).count()
    digest = version_digest(method.pk, name, erased, card, fields.get("library_version"), content)
    fields |= {"family": method, "card_json": card.to_json()}
    if staged and not MethodVersion.objects.filter(name=name, digest=digest).exists():
        MethodVersion.objects.filter(pk=staged.pk).update(name=name, digest=digest, **fields)
    version, _ = MethodVersion.objects.get_or_create(fields, name=name, digest=digest)
    Method.objects.filter(pk=method.pk).update(current=version, retired=False)
    return version


def _check_is_text(card: Card) -> None:
    """Refuses the stray bytes that a command's argument can hold. No page could show them."""
    try:
        " ".join([card.title, *card.sections().values()]).encode()
    except UnicodeEncodeError as error:
        raise InputError("the title or the description is not in UTF-8; convert it") from error


def add_copy(name: str, card: Card, version: MethodVersion) -> MethodVersion:
    """Adds a version that computes the same, under another name or card."""
    same = ("recipe", "library_version", "weights", "people_id", "uses_network", "training_marks")
    fields = {field: getattr(version, field) for field in same}
    return add_version(name, card, version.people_id, **fields)


def add_weights(name: str, path: Path, title: str = "") -> MethodVersion:
    """Stores a weights file from `cropstudy train` as a version of the method `name`."""
    name = check_name(name)
    if path.is_file() and path.stat().st_size > MAX_WEIGHTS_BYTES:
        raise InputError(f"weights can be up to {MAX_WEIGHTS_BYTES // 10**6} MB")
    return store_weights(name, path, title)


def store_weights(name: str, path: Path, title: str) -> MethodVersion:
    """Like `add_weights`, for a name and a size that have been checked."""
    spec = Spec.of(Loader().trained(path))
    content = path.read_bytes()
    stored = files.write(f"weights/{hashlib.sha256(content).hexdigest()}.safetensors", content)
    card = replace(spec.card, title=title or f"{spec.card.title} (own weights: {name})")
    people = people_in_force() if spec.uses_people else None
    return add_version(
        name, card, people and people.pk, weights=stored, people=people, **version_fields(spec)
    )


def ready_for_studies(version: MethodVersion) -> str:
    """The message that an import ends with. It tells a new method from a new version."""
    others = MethodVersion.objects.filter(family=version.family_id).exclude(pk=version.pk)
    if others.filter(origin=None).exists():
        return f"{version} has a new version for new studies. Its page can go back to the last."
    return f"{version} is ready for studies."
