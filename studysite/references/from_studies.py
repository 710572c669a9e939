"""References that the participants of a drawing study drew.

They follow the study: whoever is erased or excluded drops out, and whoever fills the place joins.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from cropping.common.errors import InputError
from studysite.crops.reference_plans import Plan, one_a_shape, plan_references
from studysite.imagesets.models import ImageSet, Reference, ReferenceSource
from studysite.participation.models import Vote
from studysite.participation.rules import note_tests_seen, rules_of
from studysite.participation.standings import COMPLETED, standings
from studysite.references import changes
from studysite.references.models import Evaluation, StudyLink
from studysite.results.collected.labels import check_group
from studysite.results.models import Snapshot
from studysite.stats.tables.table import VOTE
from studysite.stats.wording import counted
from studysite.studies.lifecycle import locked
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.models.study import DRAFT
from studysite.trials.draw import Draw


@dataclass
class StudyImport:
    plan: Plan
    link: StudyLink  # not yet saved

    def gains(self) -> Iterator[str]:
        yield from changes.gains(self.plan)
        people = len({place for new in self.plan.new for place in new.drawn_in})
        yield (
            f"They are by {counted(people, 'participant')} of {self.link.study}. Every researcher"
            " here will see the crops, but neither the study's name nor who drew them. They follow"
            " the study's erasures and exclusions, and go if it is deleted."
        )

    def store(self) -> str:
        """Stores what was planned, and says so."""
        study = self.link.study
        note_tests_seen(study)  # the methods' overlap with these crops is what it tests
        with transaction.atomic():
            locked(study)
            self.plan.source.save()
            self.link.source = self.plan.source
            self.link.save()
        try:
            return changes.store(self.plan)
        finally:
            with transaction.atomic():
                latest = locked(study)
                if latest.revision != study.revision:  # someone may have been erased meanwhile
                    _follow(self.link, latest, set(latest.places.values_list("pk", flat=True)))


def is_drawing_study(study: Study) -> bool:
    return study.state != DRAFT and isinstance(study.task, Draw)


def plan_study(image_set: ImageSet, study: Study, group: str = "") -> StudyImport:
    """The crops on the set's photos by all who finished and count, or by one group of them."""
    if not is_drawing_study(study):
        raise InputError(f"nobody has drawn in {study}: it is not a drawing study that was opened")
    check_group(study, group or None)
    if rules_of(study).held:
        raise InputError(
            f"the tests of {study} are held back, and its crops would give them away; wait until it"
            " is full, or close it"
        )
    shown = study.opened_stimuli.filter(role=TRIAL).values("photo")
    photos = list(image_set.members.filter(photo__in=shown).values_list("photo", flat=True))
    if not photos:
        raise InputError(f"{study} showed no photo of {image_set}")
    link = StudyLink(study=study, group=group, wave=study.wave, photos=photos)
    if not (references := _drawn(link, study)):
        raise InputError(f"nobody who finished {study} and counts has drawn on {image_set}")
    who = f"The group {group}" if group else "The participants"
    source = ReferenceSource(
        image_set=image_set, words=f"{who} of a drawing study", simulated=study.simulated
    )
    return StudyImport(plan_references(source, references), link)


def _drawn(link: StudyLink, study: Study, places: Collection[int] | None = None) -> list[Reference]:
    """The crops that the link takes from all places, or from these."""
    counting = {
        visit
        for visit, standing in standings(study).items()
        if standing.status == COMPLETED
        and standing.wave <= link.wave
        and link.group in ("", standing.group)
    }
    votes = Vote.objects.filter(visit__study=study, kind=VOTE)
    if places is not None:
        votes = votes.filter(visit__place__in=places)
    photos, crops = set(link.photos), defaultdict(list)
    for visit, place, photo, aspect, answer in votes.values_list(
        "visit", "visit__place", "stimulus__photo", "stimulus__aspect", "answer"
    ):
        if visit in counting and photo in photos:
            crops[photo, aspect].append((answer["box"], place))
    references = []
    for (photo, aspect), drawn in sorted(crops.items()):
        references.append(Reference(photo_id=photo, aspect=aspect))
        _put(references[-1], drawn)
    return references


def _put(reference: Reference, drawn: list[tuple[list[int], int]]) -> None:
    """Gives it these boxes and places, in an order by which nobody can be traced across photos."""
    drawn.sort()
    reference.boxes = [box for box, _ in drawn]
    reference.drawn_in = [place for _, place in drawn]


def follow_place(study: Study, place: int, **signal: Any) -> None:
    """Puts the crops of whoever now counts in a place into the references that its study gave."""
    for link in StudyLink.objects.filter(study=study.pk).order_by("source__image_set"):
        if study.places.filter(pk=place, wave__lte=link.wave).exists():
            _follow(link, study, {place})


def _follow(link: StudyLink, study: Study, places: set[int]) -> None:
    """Takes these places' crops anew. Call it under the study's lock."""
    image_set = ImageSet.objects.filter(reference_sources=link.source_id)
    if not (its_set := image_set.select_for_update(no_key=True, of=["self"]).first()):
        return
    fresh = one_a_shape(its_set.pk, _drawn(link, study, places))
    changed = []
    for reference in Reference.objects.filter(source=link.source_id):
        before = list(zip(reference.boxes, reference.drawn_in, strict=True))
        drawn = [(box, place) for box, place in before if place not in places]
        if new := fresh.pop((reference.photo_id, reference.aspect), None):
            drawn += zip(new.boxes, new.drawn_in, strict=True)
        if sorted(drawn) != sorted(before):
            _put(reference, drawn)
            changed.append(reference)
    Reference.objects.filter(pk__in=[each.pk for each in changed if not each.boxes]).delete()
    Reference.objects.bulk_update([each for each in changed if each.boxes], ["boxes", "drawn_in"])
    for new in fresh.values():
        new.image_set, new.source_id = its_set, link.source_id
    # References from elsewhere have taken the place of those that conflict.
    Reference.objects.bulk_create(fresh.values(), ignore_conflicts=True)
    if changed or fresh:
        _void_figures(its_set.pk)


def _void_figures(image_set: int) -> None:
    """Deletes what was worked out from a set's references, since someone may have been erased."""
    ImageSet.objects.filter(pk=image_set).note_change()
    Snapshot.objects.filter(study__image_sets=image_set).delete()
    Evaluation.objects.filter(image_set=image_set).update(summary="")


def losses(study: Study) -> Iterator[str]:
    """Says which references would go with the study. It names no other study."""
    for image_set in ImageSet.objects.filter(reference_sources__link__study=study).distinct():
        if going := list(image_set.references.filter(source__link__study=study)):
            others = Study.objects.filter(image_sets=image_set).exclude(pk=study.pk)
            yield f"The set {image_set} will lose {changes.in_words(going)}, which they drew."
            if others.exclude(state=DRAFT).exists():
                yield "Other studies of that set will lose the metrics that rest on those crops."


def withdraw(study: Study) -> None:
    """Deletes the references that a study gave, which no erasure could reach once it is gone."""
    for source in ReferenceSource.objects.filter(link__study=study).order_by("image_set"):
        _void_figures(source.image_set_id)
        source.delete()
