"""Says what a set's references are, and what replacing or clearing them would lose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from django.db import transaction

from cropping.common.errors import InputError
from studysite.crops.reference_plans import Plan
from studysite.imagesets.models import ImageSet, Reference, ReferenceSource
from studysite.imagesets.references import store_references
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT


def in_words(references: Iterable[Reference]) -> str:
    """How many there are at each shape, like `12 reference crops of 4 photos at 1:1`."""
    by_shape = defaultdict(list)
    for reference in references:
        by_shape[reference.aspect].append(len(reference.boxes))
    return listed(
        f"{counted(sum(counts), 'reference crop')} of {counted(len(counts), 'photo')}"
        f" at {aspect or 'a free shape'}"
        for aspect, counts in sorted(by_shape.items())
    )


def gains(plan: Plan) -> Iterator[str]:
    """Says what the set would get, and how many of its photos would still have nothing."""
    image_set = plan.source.image_set
    if not plan.new:
        raise InputError(f"nothing matched a photo of {image_set}, so there is nothing to import")
    yield f"{image_set} gets {in_words(plan.new)}. Their source: {plan.source}."
    bare = image_set.members.exclude(photo__in=image_set.references.values("photo"))
    left = set(bare.values_list("photo", flat=True)) - {new.photo_id for new in plan.new}
    if left:
        yield f"{counted(len(left), 'photo')} of the set will still have none."


def losses(image_set: ImageSet, going: Sequence[Reference]) -> Iterator[str]:
    """Says which references would go, by their source, and whose metrics would change."""
    by_source = defaultdict(list)
    for reference in going:
        by_source[reference.source_id].append(reference)
    for source in ReferenceSource.objects.filter(pk__in=by_source).order_by("pk"):
        yield f"{in_words(by_source[source.pk])} will be deleted for good. Their source: {source}."
    studies = Study.objects.filter(image_sets=image_set).exclude(state=DRAFT)
    if going and (slugs := sorted(studies.values_list("slug", flat=True))):
        yield f"This can change the metrics in the results of {listed(slugs, 5)}."


def store(plan: Plan) -> str:
    """Stores what was planned, and says so."""
    store_references(plan.source, plan.new)
    return f"{plan.source.image_set} got {in_words(plan.new)}."


def clearing_losses(image_set: ImageSet) -> list[str]:
    return list(losses(image_set, list(image_set.references.order_by("pk"))))


@transaction.atomic
def clear(image_set: ImageSet) -> str:
    """Deletes all the set's references, and says so."""
    ImageSet.objects.filter(pk=image_set.pk).note_change()
    image_set.reference_sources.all().delete()
    return f"{image_set} has no reference crops."
