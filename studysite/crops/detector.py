"""Refuses work that needs the person detector, where no process that would do it has one."""

from collections.abc import Iterable, Sequence

from cropping.common.errors import InputError
from cropping.common.installed import has_extra
from cropping.methods.people import missing_detector
from studysite.crops.loading import source_of
from studysite.crops.models import COMPUTED, Crop, MethodVersion
from studysite.crops.recipes import is_recipe, read_recipe
from studysite.crops.specs import spec_of
from studysite.imagesets.models import Photo
from studysite.stats.wording import counted
from studysite.work.models import DONE, Worker


def has_detector() -> bool:
    """Whether a worker has it or, while none is up, this machine."""
    workers = list(Worker.objects.listening().values_list("has_detector", flat=True))
    return any(workers) if workers else has_extra("people")


def check_people_are_known(
    methods: Sequence[MethodVersion],
    photos: Iterable[int],
    shapes: Sequence[str],
    leave_out_missing: bool = False,
) -> None:
    """Refuses a method that would need a missing detector to crop one of these photos.

    If such photos are to be left out, it is refused only where no boxes were given at all.
    """
    if has_detector():
        return
    for method in filter(_uses_people, methods):
        if leave_out_missing and method.people:
            continue
        if unknown := set(photos) - _photos_served_without_detector(method, shapes):
            raise missing_detector(f"for {method} in {counted(len(unknown), 'photo')}")


def _uses_people(method: MethodVersion) -> bool:
    if method.kind != COMPUTED:
        return False
    if is_recipe(method.name):
        own = {part.name: source_of(part) for part in method.own_parts}
        terms = read_recipe(method.recipe).weights
        return any(spec_of(own.get(name, name)).uses_people for name in terms)
    try:
        return spec_of(source_of(method)).uses_people
    except (InputError, FileNotFoundError):
        return False  # cropping with it says what is wrong


def _photos_served_without_detector(method: MethodVersion, shapes: Sequence[str]) -> set[int]:
    """The photos whose people were given, and those that it has cropped at every shape."""
    given = method.people.boxes if method.people else {}
    crops = Crop.objects.filter(method=method.pk, state=DONE).values_list("photo", flat=True)
    cropped = set.intersection(*(set(crops.filter(aspect=shape)) for shape in shapes))
    digests = Photo.objects.values_list("pk", "digest")
    return cropped | {pk for pk, digest in digests if given.get(digest)}
