"""Correcting a method that an admin brought. Studies that were opened keep their version of it."""

from contextlib import nullcontext
from dataclasses import replace

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from cropping.common.errors import InputError
from cropping.weights.cards import Card
from studysite.crops import catalogue, own_methods
from studysite.crops.holdings import versions_of
from studysite.crops.models import COMPUTED, Crop, Method, MethodVersion
from studysite.crops.staging import staged
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT
from studysite.upkeep.clearing import DELETED_MARK
from studysite.upkeep.deletions import Deletion, refuse_if_used

MAX_TITLE = 80


def own_method(name: str) -> Method:
    """The admin's method of that name. A built-in or unknown one is refused."""
    if method := Method.objects.filter(name=name.strip().casefold()).exclude(current=None).first():
        return method
    raise InputError(f"the method {catalogue.look_up(name)} is built in, so it can't be changed")


def describe_method(method: Method, name: str = "", title: str = "", description: str = "") -> str:
    """Gives it another name, title or description, as a new version. What is empty stays."""
    version = _usable(method.current)
    name, title = name.strip().casefold() or method.name, " ".join(title.split())
    if len(title) > MAX_TITLE:
        raise InputError(f"a title can be up to {MAX_TITLE} characters")
    if title in ("", method.name) and version.card.title == method.name:
        title = name  # it never had a title of its own
    card = replace(
        version.card,
        title=title or version.card.title,
        training=description.strip() or version.card.training,
    )
    _use(method, name, version, card)
    return f"The method is named {name}, and titled “{card.title}”. Opened studies keep theirs."


def use_version(method: Method, number: int) -> str:
    """Makes the version with this number the one that new studies use."""
    assert method.current
    versions = {version.number: version.row for version in versions_of(method.current)}
    if number not in versions:
        raise InputError(f"the method {method} has the versions 1 to {len(versions)}")
    version = _usable(versions[number])
    has_title = version.card.title != version.name
    card = version.card if has_title else replace(version.card, title=method.name)
    _use(method, method.name, version, card)
    return f"New studies of {method} get what version {number} has. Refresh a draft to follow."


def set_retired(method: Method, is_retired: bool) -> str:
    """Takes the method off the list for new studies, or offers it again."""
    Method.objects.filter(pk=method.pk).update(retired=is_retired)
    if not is_retired:
        return f"{method} is offered for new studies."
    drafts = _studies_of(method).filter(state=DRAFT)
    message = f"{method} is retired: no new study can use it, and its crops are kept."
    if slugs := sorted(set(drafts.values_list("slug", flat=True))):
        message += f" Take it out of {listed(slugs, 5)} before opening."
    return message


def method_deletion(method: Method) -> Deletion:
    """What deleting the method would lose, and the way to do it. One in use is refused."""

    def check() -> None:
        refuse_if_used(_studies_of(method), f"the method {method}", "retire the method instead")

    def carry_out() -> str:
        row = Method.objects.filter(pk=method.pk)
        with transaction.atomic():
            row.select_for_update().first()
            check()
            row.update(name=f"{DELETED_MARK}{method.pk}", current=None)
        return f"The method {method} was deleted."

    check()
    versions = method.versions.filter(origin=None)
    cropped = Crop.objects.filter(method__family=method).aggregate(n=Count("photo", distinct=True))
    effects = [
        f"Its {counted(versions.count(), 'version')} will be deleted for good, with their crops of"
        f" {counted(cropped['n'], 'photo')}."
    ]
    if versions.exclude(weights="").exists():
        effects.append("So will its weights.")
    if MethodVersion.objects.filter(parts__family=method).exists():
        effects.append("So will the crops of fusions that it is part of.")
    return Deletion(method.pk, f"Delete the method {method}?", effects, carry_out)


def _studies_of(method: Method) -> QuerySet[Study]:
    """The studies that have the method, by itself or in a fusion."""
    has_it = Q(arms__method__family=method) | Q(arms__method__parts__family=method)
    return Study.objects.filter(has_it)


def _usable(version: MethodVersion | None) -> MethodVersion:
    """The version, unless its weights were erased or are still being fitted."""
    if not version or version.erased:
        raise InputError("those weights were erased with a participant")
    if version.kind == COMPUTED and not version.library_version:
        raise InputError("those weights are still being fitted; try again when they are")
    return version


def _use(method: Method, name: str, version: MethodVersion, card: Card) -> None:
    """Names a method, and makes a version current. Another name or card takes a copy of it."""
    _check_is_free(name, method)
    needs_copy = (version.name, version.card) != (name, card)
    copies_crops = needs_copy and version.kind != COMPUTED
    staging = (
        staged(version.crops.order_by("pk"), version.notes_shapes)
        if copies_crops
        else nullcontext()
    )
    row = Method.objects.filter(pk=method.pk)
    with staging as stage, transaction.atomic():
        latest = row.select_for_update().first()
        if not latest or (latest.name, latest.current_id) != (method.name, method.current_id):
            raise InputError(f"the method {method} has just been changed, renamed or deleted")
        _check_is_free(name, method)
        row.update(name=name)
        version = _usable(MethodVersion.objects.get(pk=version.pk))  # it may have been erased since
        if stage:
            version = stage.publish(name, card)
        elif needs_copy:
            version = own_methods.add_copy(name, card, version)
        row.update(current=version, retired=latest.retired)


def _check_is_free(name: str, method: Method) -> None:
    if name != method.name and Method.objects.filter(name=own_methods.check_name(name)).exists():
        raise InputError(f"there is already a method named {name}")
