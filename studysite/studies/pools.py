"""Which photos of its sets a study can use, and which of them it draws."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from cropping.images.fingerprints import was_trained_on
from studysite.crops.models import COMPUTED, Crop, MethodVersion
from studysite.crops.requesting import crops_of, is_usable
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
    """Draws the study's photos, in a seeded order that leaving one out doesn't change.

    The study need not be saved, so that the planner can ask about a form as it stands.
    """
    members = Member.objects.filter(image_set__in=image_sets).order_by("image_set__name")
    lacking = _lacking(study, members) if study.leave_out_missing else {}
    trained = [method for method in study.methods if len(method.training_photos)]
    if study.keep_trained_photos:
        trained = []
    pool, by_set, seen = Pool(), defaultdict(list), set()
    columns = ("photo", "name", "image_set__name", "photo__digest", "photo__fingerprint")
    for photo, name, dataset, digest, fingerprint in members.values_list(*columns):
        if photo in seen:
            pool.left_out["it is in two of the sets, and counts in the first"] += 1
        elif trained_on_it := _trained_on(int(fingerprint, 16), trained):
            pool.left_out[f"it was used to train or fit {', '.join(trained_on_it)}"] += 1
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
            usable = [candidate for candidate in usable if candidate.photo in its_photos]
            judged = [candidate for candidate in usable if (candidate.photo, TRIAL) in roles]
        drawn = judged[: study.images_per_set]
        is_drawn = set(drawn)
        pool.sampled += drawn
        pool.spare += [candidate for candidate in usable if candidate not in is_drawn]
    return pool


def describe_left_out(left_out: Mapping[str, int]) -> list[str]:
    """A sentence for each reason why photos were left out."""
    return [f"Photos left out: {count:,}, each because {why}." for why, count in left_out.items()]


def photos_served_by(method: MethodVersion, shapes: Sequence[str]) -> set[int]:
    """The photos that it has a usable crop of at every shape, or is still working on."""
    served = []
    for shape in shapes:
        crops = crops_of([method], shape).exclude(state__in=GIVEN_UP).select_related("image")
        served.append(
            {crop.photo_id for crop in crops.iterator() if is_usable(crop, method, shape, shapes)}
        )
    return set.intersection(*served)


def _trained_on(fingerprint: int, methods: Iterable[MethodVersion]) -> list[str]:
    return [
        method.name for method in methods if was_trained_on(fingerprint, method.training_photos)
    ]


def _lacking(study: Study, members: QuerySet[Member]) -> dict[str, set[int]]:
    """By method, the photos that it has no crop of and will get none of."""
    photos = set(members.values_list("photo", flat=True))
    lacking = {}
    for method in study.methods:
        if method.kind == COMPUTED:
            failed = Crop.objects.filter(
                method=method.pk, aspect__in=study.shapes, state__in=GIVEN_UP
            )
            lacking[method.name] = set(failed.values_list("photo", flat=True))
        else:
            lacking[method.name] = photos - photos_served_by(method, study.shapes)
    return lacking
