"""Evaluations that a page asks for. A worker awaits the crops, and then works out the figures."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version as release

from django.db import transaction
from django.db.models import Count, Sum, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.crops.models import COMPUTED, MethodVersion
from studysite.imagesets.models import ImageSet
from studysite.references import stored_crops
from studysite.references.models import Evaluation
from studysite.references.set_benchmarks import set_benchmark
from studysite.references.summaries import Summary, summarise
from studysite.work.leases import UNTRIED, Lease
from studysite.work.models import DONE, PENDING
from studysite.work.reconciler import send_soon

_KEPT = 20  # of a set's finished evaluations


@dataclass
class Question:
    """Some methods, to be measured against a set's references at one shape."""

    image_set: ImageSet
    versions: Sequence[MethodVersion]
    aspect: str

    @property
    def names(self) -> list[str]:
        return [catalogue.name_today(version) for version in self.versions]

    @property
    def key(self) -> str:
        return _hash(self.names, self.aspect)

    def find(self) -> Evaluation | None:
        return self.image_set.evaluations.filter(key=self.key).first()

    @transaction.atomic
    def ask(self) -> None:
        """Has it worked out, unless that is under way or its figures still hold."""
        stored_crops.check_can_crop(self.image_set, self.versions, self.aspect)
        wanted = {"names": self.names, "aspect": self.aspect, "asked": timezone.now()}
        evaluation, _ = self.image_set.evaluations.get_or_create(key=self.key, defaults=wanted)
        done, needed = self.progress()
        is_whole = done == needed and self.summary_of(evaluation)
        if evaluation.state != PENDING and not is_whole:
            again = {**UNTRIED, **wanted, "has_asked_for_crops": False, "summary": ""}
            Evaluation.objects.filter(pk=evaluation.pk).update(**again)
        ended = self.image_set.evaluations.exclude(state=PENDING).order_by("-asked")
        Evaluation.objects.filter(pk__in=list(ended.values_list("pk", flat=True)[_KEPT:])).delete()
        send_soon()

    def summary_of(self, evaluation: Evaluation) -> Summary | None:
        """Its figures, unless the set, its references or a method has changed since."""
        if evaluation.summary and evaluation.basis == self.basis():
            return Summary(**json.loads(evaluation.summary))
        return None

    def progress(self) -> tuple[int, int]:
        """How many of the crops that workers compute are done, and how many it needs."""
        crops = stored_crops.wanted_crops(self.image_set, self.versions, self.aspect)
        photos = stored_crops.referenced_photos(self.image_set, self.aspect).count()
        computed = [version for version in self.versions if version.kind == COMPUTED]
        return crops.filter(state=DONE).count(), photos * len(computed)

    def basis(self) -> str:
        """A hash of all that its figures rest on. Tags, people and scores are no part of it."""
        references = self.image_set.references.of_members().filter(aspect=self.aspect)
        boxes = Cast("boxes", TextField())  # parsing them would take longer than all the rest
        return _hash(
            release("cropstudy"),
            ImageSet.objects.filter(pk=self.image_set.pk).values_list("name").first(),
            list(references.order_by("photo").values_list("photo", "source", boxes)),
            self.image_set.members.aggregate(Count("pk"), Sum("pk")),
            [version.digest for version in self.versions],
            self.progress(),
        )


def _hash(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def work_out(lease: Lease[Evaluation]) -> None:
    """Asks for an evaluation's crops. When it is sent again, it measures those that came."""
    (evaluation,) = lease.rows
    image_set, aspect = evaluation.image_set, evaluation.aspect
    try:
        versions = [catalogue.current(name, or_retired=True) for name in evaluation.names]
        if not evaluation.has_asked_for_crops:
            stored_crops.ask_for_crops(image_set, versions, aspect)
            with lease.storing() as held:
                if held:
                    evaluation.awaits.set(versions)
                    lease.held().update(has_asked_for_crops=True, **UNTRIED)
                    send_soon()
            return
        basis = Question(image_set, versions, aspect).basis()  # before what it is a hash of
        benchmark, photos = set_benchmark(image_set, aspect)
        given = [stored_crops.stored_crops(version, benchmark, photos) for version in versions]
        summary = json.dumps(asdict(summarise(given, benchmark)))
        lease.finish(evaluation, basis=basis, summary=summary)
    except InputError as error:
        # It is an answer for whoever asked, and no failure for an admin to retry.
        lease.held().update(state=DONE, holder="", error=str(error))
