"""What a method has: its versions, and their crops by set and shape."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count

from studysite.crops.models import MethodVersion
from studysite.imagesets.models import ImageSet
from studysite.stats.tables.table import FREE
from studysite.work.models import DONE


class Holding(NamedTuple):
    image_set: ImageSet
    aspect: str
    crops: int
    photos: int  # that the set has

    @property
    def shape(self) -> str:
        return self.aspect or FREE


@dataclass
class Version:
    number: int  # from 1, in the order that they were made
    row: MethodVersion
    crops: int


def holdings(version: MethodVersion) -> list[Holding]:
    """How many finished crops the version has of each set, at each shape."""
    if not version.pk:
        return []
    sets = ImageSet.objects.annotate(photos=Count("members")).in_bulk()
    done = version.crops.filter(state=DONE, photo__members__isnull=False)
    counts = done.values_list("photo__members__image_set", "aspect").annotate(Count("pk"))
    return sorted(
        (Holding(sets[pk], aspect, count, sets[pk].photos) for pk, aspect, count in counts),
        key=lambda holding: (holding.image_set.name, holding.aspect),
    )


def versions_of(version: MethodVersion) -> list[Version]:
    """The stored versions of its method, oldest first, without those that a release made."""
    if version.family_id:
        rows = MethodVersion.objects.filter(family=version.family_id, origin=None)
    else:
        rows = MethodVersion.objects.filter(name=version.name, is_built_in=True)
    return [
        Version(number, row, row.crops.filter(state=DONE).count())
        for number, row in enumerate(rows.order_by("pk"), start=1)
    ]
