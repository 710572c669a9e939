"""Answers a question from the photos and crops that there are now, by simulating its design."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.crops.models import Crop
from studysite.crops.requesting import crops_of, is_usable
from studysite.imagesets.models import ImageSet
from studysite.participation.models import Vote
from studysite.participation.vote_frames import table_of
from studysite.planning.models import PlanRequest, Simulation
from studysite.planning.questions import Question
from studysite.stats.power import planner
from studysite.stats.power.pilot import tastes_of
from studysite.stats.power.simulation import Design, Merging
from studysite.studies.forecast import simulated_design
from studysite.studies.merging import option_numbers
from studysite.studies.models import Study
from studysite.studies.pools import describe_left_out, pool_of
from studysite.studies.rendering import merged_methods
from studysite.work.models import DONE, PENDING

_PHOTOS_TO_MERGE, _FEWEST_TO_MERGE = 300, 30


def answer(request_id: int) -> None:
    """Stores the answer to a request, unless it has one or has been superseded."""
    pending = PlanRequest.objects.filter(pk=request_id, state=PENDING)
    if not (request := pending.first()):
        return
    sentences, refusal = [], ""
    try:
        sentences = _sentences(request.question)
    except InputError as error:
        refusal = str(error)
    except Study.DoesNotExist:
        refusal = "a study that the form names has just been deleted"
    with transaction.atomic():
        pending.update(state=DONE, error="", sentences=sentences, refusal=refusal)


def _sentences(question: Question) -> list[str]:
    """The plan in words, after any reasons why it has fewer photos than the sets."""
    study = Study(**question["settings"])
    study.methods = [catalogue.look_up(name) for name in question["methods"]]
    pool = pool_of(study, ImageSet.objects.filter(pk__in=question["image_sets"]))
    photos = [candidate.photo for candidate in pool.sampled]
    left_out = describe_left_out(pool.left_out)
    if len(photos) < 2:
        too_few = "The study can use fewer than two photos of these sets."
        raise InputError(" ".join([too_few, *left_out]))
    design = simulated_design(study, len(photos), _known_merging(study, photos))
    return [*left_out, *_plan_of(design, question)]


def _plan_of(design: Design, question: Question) -> list[str]:
    """The design's plan. It is simulated once for the same gap, pay and pilot's votes."""
    task, hourly_rate = design.simulated_task, question["hourly_rate"]
    gap = None if question["gap"] is None else task.read_gap(question["gap"])
    pilot = Study.objects.get(pk=question["pilot"]) if question["pilot"] else None
    inputs = (design, gap, hourly_rate, _votes_mark(pilot) if pilot else None)
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
    if earlier := Simulation.objects.filter(digest=digest).first():
        return list(earlier.sentences)
    tastes = tastes_of(table_of(pilot), task) if pilot else None
    sentences = planner.plan(design, gap, tastes, hourly_rate).sentences()
    Simulation.objects.get_or_create({"sentences": sentences}, digest=digest)
    return sentences


def _votes_mark(pilot: Study) -> tuple[int, ...]:
    """A value that changes with the pilot's votes, and with who counts in it."""
    return pilot.pk, pilot.revision, Vote.objects.filter(visit__study=pilot).count()


def _known_merging(study: Study, photos: list[int]) -> Merging:
    """How crops merge on a sample of the photos that have all of theirs, unless too few do."""
    sample = random.Random(0).sample(photos, min(len(photos), _PHOTOS_TO_MERGE))
    merging = [options for shape in study.shapes for options in _merging_at(study, shape, sample)]
    is_known = len(merging) >= min(len(photos), _FEWEST_TO_MERGE) * len(study.shapes)
    return tuple(merging) if is_known else ()


def _merging_at(study: Study, shape: str, photos: list[int]) -> Iterator[tuple[int, ...]]:
    """Each method's option on each of these photos that has all its crops of this shape."""
    methods = {method.pk: method for method in study.methods}
    crops: dict[int, dict[str, Crop]] = defaultdict(dict)
    done = crops_of(study.methods, shape).filter(photo__in=photos, state=DONE)
    for crop in done.select_related("photo", "image"):
        method = methods[crop.method_id]
        if is_usable(crop, method, shape, study.shapes):
            crops[crop.photo_id][method.name] = crop
    for by_method in crops.values():
        if len(by_method) == len(methods):
            yield option_numbers(merged_methods(study, by_method), study.titles)
