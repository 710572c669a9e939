"""Asks for crops. Each is computed once for a photo, a method version and a shape."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When

from studysite.crops import catalogue
from studysite.crops.models import BACKGROUND, COMPUTED, URGENT, Crop, MethodVersion
from studysite.crops.shapes import are_alike, is_of_shape
from studysite.imagesets.models import Photo
from studysite.work.doorbell import ring
from studysite.work.models import CANCELLED, PENDING

_PHOTOS_AT_ONCE = 500


def crops_of(methods: Sequence[MethodVersion], aspect: str) -> QuerySet[Crop]:
    """A crop a photo and method. Imported ones have the shapes that they came with."""
    computed = [method.pk for method in methods if method.kind == COMPUTED]
    wanted = Q(method__in=computed, aspect=aspect)
    for method in methods:
        if method.kind != COMPUTED:
            wanted |= _imported(method, aspect)
    return Crop.objects.filter(wanted).defer("candidate_scores")


def is_usable(crop: Crop, method: MethodVersion, aspect: str) -> bool:
    """A computed crop was made for the shape that was asked. An imported one has to have it."""
    return method.kind == COMPUTED or is_of_shape(crop.size, aspect)


def _imported(method: MethodVersion, aspect: str) -> Q:
    """Of each photo's crops, the one of that shape, or else the free one, or else the newest."""
    shapes = list(method.crops.values_list("aspect", flat=True).distinct())
    if len(shapes) < 2:
        return Q(method=method)
    alike = [shape for shape in shapes if are_alike(shape, aspect)]
    rank = Case(When(aspect__in=alike, then=0), When(aspect="", then=1), default=2)
    # Naming the shapes lets the index find a photo's crops, in place of reading all the method's.
    of_photo = Crop.objects.filter(method=method, aspect__in=shapes, photo=OuterRef("photo"))
    return Q(method=method, pk=Subquery(of_photo.order_by(rank, "-pk").values("pk")[:1]))


def request_crops(
    photos: Iterable[int],
    methods: Sequence[MethodVersion],
    aspect: str = "",
    priority: int = URGENT,
) -> None:
    methods, photos = [method for method in methods if method.kind == COMPUTED], iter(photos)
    while some := list(itertools.islice(photos, _PHOTOS_AT_ONCE)):
        known = crops_of(methods, aspect).filter(photo__in=some)
        have = set(known.values_list("photo", "method"))
        missing = [
            Crop(photo_id=photo, method_id=method, aspect=aspect, priority=priority)
            for photo, method in itertools.product(some, [method.pk for method in methods])
            if (photo, method) not in have
        ]
        Crop.objects.bulk_create(missing, ignore_conflicts=True)
        if have:
            waiting = Q(state=CANCELLED) | Q(state=PENDING, priority__gt=priority)
            known.filter(waiting).update(state=PENDING, priority=priority)
    ring()


def crop_new_photos(photos: Sequence[Photo], **signal: Any) -> None:
    if photos:
        methods = [catalogue.current(name) for name in catalogue.DEFAULT_METHODS]
        request_crops([photo.pk for photo in photos], methods, priority=BACKGROUND)
