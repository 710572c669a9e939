"""Asks for crops. Each is computed once for a photo, a method version and a shape."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When

from studysite.core.batches import ROWS_A_WRITE, write_batches
from studysite.crops import catalogue
from studysite.crops.models import BACKGROUND, COMPUTED, URGENT, Crop, MethodVersion
from studysite.crops.shapes import are_alike, is_of_shape
from studysite.imagesets.models import Photo
from studysite.work.models import CANCELLED, PENDING
from studysite.work.reconciler import send_soon

_PHOTOS_AT_ONCE = 500


def crops_of(methods: Sequence[MethodVersion], aspect: str) -> QuerySet[Crop]:
    """Each photo's crop by each method. Imported ones have the shapes that they came with."""
    computed = [method.pk for method in methods if method.kind == COMPUTED]
    wanted = Q(method__in=computed, aspect=aspect)
    for method in methods:
        if method.kind != COMPUTED:
            wanted |= _imported(method, aspect)
    return Crop.objects.filter(wanted).defer("candidate_scores")


def is_usable(crop: Crop, method: MethodVersion, aspect: str, shapes: Sequence[str]) -> bool:
    """Whether the crop has that one of a study's `shapes`, as a computed one always does.

    Where the free shape is compared with fixed ones, no crop of a fixed shape stands in for it.
    """
    if method.kind == COMPUTED:
        return True
    if not aspect and len(shapes) > 1:
        return not crop.aspect
    return is_of_shape(crop.size, aspect)


def _imported(method: MethodVersion, aspect: str) -> Q:
    """Of each photo's crops, the one of that shape, or else the free one, or else the newest."""
    shapes = list(method.crops.values_list("aspect", flat=True).distinct())
    # Naming the shapes lets the index find a photo's crops, in place of reading all the method's.
    its_own = Q(method=method, aspect__in=shapes)
    if len(shapes) < 2:
        return its_own
    alike = [shape for shape in shapes if are_alike(shape, aspect)]
    rank = Case(When(aspect__in=alike, then=0), When(aspect="", then=1), default=2)
    of_photo = Crop.objects.filter(its_own, photo=OuterRef("photo"))
    return its_own & Q(pk=Subquery(of_photo.order_by(rank, "-pk").values("pk")[:1]))


def request_crops(
    photos: Iterable[int],
    methods: Sequence[MethodVersion],
    aspect: str = "",
    priority: int = URGENT,
    part_of: int = 0,
) -> None:
    """Adds the crops that are missing, and takes over those that wait less urgently.

    A request that is made in parts says with `part_of` how many photos it has in all.
    """
    computed, photo_ids = [method for method in methods if method.kind == COMPUTED], list(photos)
    size = (part_of or len(photo_ids)) if priority == URGENT else 0  # sheets take no turns
    place = {"priority": priority, "request_size": size}
    is_behind = Q(priority__gt=priority) | Q(priority=priority, request_size__gt=size)
    for start in range(0, len(photo_ids), _PHOTOS_AT_ONCE):
        part = photo_ids[start : start + _PHOTOS_AT_ONCE]
        known = crops_of(computed, aspect).filter(photo__in=part)
        existing = set(known.values_list("photo", "method"))
        missing = [
            Crop(photo_id=photo, method_id=method, aspect=aspect, **place)
            for photo, method in itertools.product(part, [method.pk for method in computed])
            if (photo, method) not in existing
        ]
        Crop.objects.bulk_create(missing, ignore_conflicts=True)
        if existing:
            waiting = known.filter(Q(state=CANCELLED) | (Q(state=PENDING) & is_behind))
            waiting.update(state=PENDING, **place)
    send_soon()


def photo_batches(photos: Iterable[int], methods: Sequence[MethodVersion]) -> Iterator[list[int]]:
    """Parts a large request, so that asking for each part's crops is one short write."""
    computed = [method for method in methods if method.kind == COMPUTED]
    if computed:
        yield from write_batches(photos, max(1, ROWS_A_WRITE // len(computed)))


def crop_new_photos(photos: Sequence[Photo], **signal: Any) -> None:
    """Asks for the crops that a set's sheet shows at first."""
    if photos:
        methods = [catalogue.current(name) for name in catalogue.DEFAULT_METHODS]
        request_crops([photo.pk for photo in photos], methods, priority=BACKGROUND)
