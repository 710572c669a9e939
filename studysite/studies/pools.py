"""Which photos of its sets a study can use, and which of them it draws."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from cropping.images.fingerprints import was_trained_on
from studysite.crops.models import COMPUTED
from studysite.crops.requesting import crops_of
from studysite.crops.shapes import is_of_shape
from studysite.imagesets.models import ImageSet, Member
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.work.models import GIVEN_UP


class Candidate(NamedTuple):
    photo: int
    name: str
    dataset: str


@dataclass
class Pool:
    sampled: list[Candidate] = field(default_factory=list)
    spare: list[Candidate] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by the reason


def pool_of(study: Study, image_sets: Iterable[ImageSet]) -> Pool:
    """Draws in a seeded order that leaving one photo out doesn't change for the others.

    The study need not be saved, so that the planner can ask about a form as it stands.
    """
    members = Member.objects.filter(image_set__in=image_sets).order_by("image_set__name")
    lacking = _lacking(study, members) if study.leave_out_missing else {}
    trained = (
        [] if study.keep_trained_photos else [m for m in study.methods if len(m.training_photos)]
    )
    pool, by_set, seen = Pool(), defaultdict(list), set()
    columns = ("photo", "name", "image_set__name", "photo__digest", "photo__fingerprint")
    for photo, name, dataset, digest, mark in members.values_list(*columns):
        if photo in seen:
            pool.left_out["it is in two of the sets, and counts in the first"] += 1
        elif taught := [
            m.name for m in trained if was_trained_on(int(mark, 16), m.training_photos)
        ]:
            pool.left_out[f"it was used to train or fit {', '.join(taught)}"] += 1
        elif without := [method for method, photos in lacking.items() if photo in photos]:
            pool.left_out[f"it has no crop by {', '.join(without)}"] += 1
        else:
            luck = hashlib.sha256(f"{study.seed} {digest}".encode()).digest()
            by_set[dataset].append((luck, Candidate(photo, name, dataset)))
        seen.add(photo)
    for dataset, photos in by_set.items():
        usable = judged = [candidate for _, candidate in sorted(photos)]
        original = study.same_photos_as
        if original and original.image_sets.filter(name=dataset).exists():
            roles = set(original.stimuli.values_list("photo", "role"))
            its_photos = {photo for photo, _ in roles}
            usable = [one for one in usable if one.photo in its_photos]
            judged = [one for one in usable if (one.photo, TRIAL) in roles]
        drawn = judged[: study.images_per_set]
        is_drawn = set(drawn)
        pool.sampled += drawn
        pool.spare += [one for one in usable if one not in is_drawn]
    return pool


def _lacking(study: Study, members: QuerySet[Member]) -> dict[str, set[int]]:
    """By method, the photos that it has no crop of and will get none of."""
    everything = set(members.values_list("photo", flat=True))
    lacking = {}
    for method in study.methods:
        photos = crops_of([method], study.aspect).values_list("photo", flat=True)
        if method.kind == COMPUTED:
            lacking[method.name] = set(photos.filter(state__in=GIVEN_UP))
        else:
            crops = method.crops.select_related("image")
            lacking[method.name] = everything - {
                c.photo_id for c in crops if is_of_shape(c.size, study.aspect)
            }
    return lacking
