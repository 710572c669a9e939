"""Correcting a method that an admin brought. Studies that were opened keep their version of it."""

from dataclasses import replace

from django.db import transaction
from django.db.models import Count

from cropping.common.errors import InputError
from cropping.weights.cards import Card
from studysite.core.stored import delete_rows, files_of
from studysite.crops import catalogue, own_methods
from studysite.crops.holdings import versions_of
from studysite.crops.imports import add_imported
from studysite.crops.models import COMPUTED, Crop, Method, MethodVersion
from studysite.imagesets.removing import drop_unused_photos
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT
from studysite.upkeep.deletions import Deletion, refuse_if_used

MAX_TITLE = 80


def own_method(name: str) -> Method:
    """The admin's method of that name. A built-in or unknown one is refused."""
    if method := Method.objects.filter(name=name.strip().casefold()).exclude(current=None).first():
        return method
    raise InputError(f"the method {catalogue.look_up(name)} is built in, so it can't be changed")


@transaction.atomic
def describe_method(method: Method, name: str = "", title: str = "", description: str = "") -> str:
    """Gives it another name, title or description, as a new version. What is empty stays."""
    method = own_methods.locked_method(method.name)
    version = _usable(method.current)
    name, title = name.strip().casefold() or method.name, " ".join(title.split())
    if name != method.name and Method.objects.filter(name=own_methods.check_name(name)).exists():
        raise InputError(f"there is already a method named {name}")
    if len(title) > MAX_TITLE:
        raise InputError(f"a title can be up to {MAX_TITLE} characters")
    if title in ("", method.name) and version.card.title == method.name:
        title = name  # it never had a title of its own
    card = replace(
        version.card,
        title=title or version.card.title,
        training=description.strip() or version.card.training,
    )
    method.name = name
    method.save()
    _use(method, version, card)
    return f"The method is named {name}, and titled “{card.title}”. Opened studies keep theirs."


@transaction.atomic
def use_version(method: Method, number: int) -> str:
    """Makes the version with this number the one that new studies use."""
    method = own_methods.locked_method(method.name)
    if not method.current:
        raise InputError(f"the method {method} has just been renamed or deleted")
    versions = {version.number: version.row for version in versions_of(method.current)}
    if number not in versions:
        raise InputError(f"the method {method} has the versions 1 to {len(versions)}")
    version = _usable(versions[number])
    has_title = version.card.title != version.name
    _use(method, version, version.card if has_title else replace(version.card, title=method.name))
    return f"New studies of {method} get what version {number} has. Refresh a draft to follow."


def set_retired(method: Method, is_retired: bool) -> str:
    """Takes the method off the list for new studies, or offers it again."""
    Method.objects.filter(pk=method.pk).update(retired=is_retired)
    if not is_retired:
        return f"{method} is offered for new studies."
    drafts = Study.objects.filter(state=DRAFT, arms__method__family=method)
    message = f"{method} is retired: no new study can use it, and its crops are kept."
    if slugs := sorted(drafts.values_list("slug", flat=True)):
        message += f" Take it out of {listed(slugs, 5)} before opening."
    return message


def method_deletion(method: Method) -> Deletion:
    """What deleting the method would lose, and the way to do it. One in use is refused."""

    def check() -> None:
        users = Study.objects.filter(arms__method__family=method)
        refuse_if_used(users, f"the method {method}", "retire the method instead")

    def carry_out() -> str:
        with transaction.atomic():
            own_methods.locked_method(method.name)
            check()
            others = MethodVersion.objects.exclude(family=method)  # they may share its weights
            delete_rows(Method.objects.filter(pk=method.pk), keep=set(files_of(others)))
        drop_unused_photos()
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
    return Deletion(method.pk, f"Delete the method {method}?", effects, carry_out)


def _usable(version: MethodVersion | None) -> MethodVersion:
    """The version, unless its weights were erased or are still being fitted."""
    if not version or version.erased:
        raise InputError("those weights were erased with a participant")
    if version.kind == COMPUTED and not version.library_version:
        raise InputError("those weights are still being fitted; try again when they are")
    return version


def _use(method: Method, version: MethodVersion, card: Card) -> None:
    """Makes a version current. It never changes, so another name or card takes a copy of it."""
    if (version.name, version.card) == (method.name, card):
        copy = version
    elif version.kind == COMPUTED:
        copy = own_methods.add_copy(method.name, card, version)
    else:
        copy = add_imported(method.name, card, list(version.crops.order_by("pk")))
    Method.objects.filter(pk=method.pk).update(current=copy, retired=method.retired)
