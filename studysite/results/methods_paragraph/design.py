"""Sentences on what a study showed and asked. They hold for a draft too."""

from collections.abc import Iterator

from django.db.models import Count
from django.utils.translation import get_language_info

from studysite.stats.estimation.caveats import TRAINED_PHOTOS
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.questions import AFTER, BEFORE, Question, questions_of
from studysite.studies.readiness import readiness
from studysite.studies.rendering import MIN_PIXELS


def materials(study: Study) -> Iterator[str]:
    """Sentences on the methods, the photos and their shapes, and how crops became options."""
    sizes = _photos_by_dataset(study)
    sets = listed(f"{name} ({size:,})" for name, size in sizes.items())
    sampled = f", sampled at random with seed {study.seed}" if study.images_per_set else ""
    verb = "compared" if len(study.methods) > 1 else "evaluated"
    yield (
        f"We {verb} {listed(study.titles.values())}"
        f" on {counted(sum(sizes.values()), 'photo')} from {sets}{sampled}."
    )
    if study.same_photos_as or "same_photos_as" in study.deleted_links:
        yield "From the sets that it shared with an earlier study, it used that study's photos."
    for reason, count in sorted(study.left_out.items()):
        yield (
            f"Left out beforehand, for all methods: {counted(count, 'photo')}, each because"
            f" {reason}."
        )
    if study.keep_trained_photos:
        yield TRAINED_PHOTOS
    but_source = "; the uncropped source kept its own" if "source" in study.titles else ""
    if len(study.shapes) > 1:
        yield f"Each photo was cropped to each of the shapes {listed(study.aspects)}{but_source}."
    elif aspect := study.shapes[0]:
        yield f"All crops had the aspect ratio {aspect}{but_source}."
    if len(study.methods) > 1:
        yield from _merging(study)
    if study.task.shows_options and (enlarged := _enlarged_photos(study)):
        yield (
            f"On {counted(enlarged, 'photo')}, a crop was enlarged to reach {MIN_PIXELS:,} pixels."
        )


def procedure(study: Study) -> Iterator[str]:
    """Sentences on what each participant saw and was asked."""
    yield from _allotment(study)
    first = study.as_in_wave(1) if study.wave > 1 else study
    described = _trial(first)
    yield described
    for number in range(2, study.wave + 1):
        before, described = described, _trial(study.as_in_wave(number))
        if described != before:
            yield f"From wave {number} on, a{described.removeprefix('A')}"
    if question := study.task.values["question"]:
        yield f"Its heading was “{question}”."
    extras = {
        "practice trial": study.practice_trials,
        "attention check": study.checks,
        "repeated trial": study.repeats,
    }
    if any(extras.values()):
        yield (
            "A visit also had up to"
            f" {listed(counted(n, what) for what, n in extras.items() if n)}, which were not"
            " counted as votes."
        )
    if examples := study.examples.count():
        yield f"The instructions showed {counted(examples, 'example image')}."
    if study.language != "en":
        yield f"Participants' pages were in {get_language_info(study.language)['name']}."


def questions(study: Study) -> Iterator[str]:
    """Sentences on what was asked besides the trials, and on who was screened out by it."""
    if study.ask_background:
        yield "Participants could give their age band and their experience with photography."
    for when in (BEFORE, AFTER):
        if asked := questions_of(study, when):
            texts = listed(map(_with_choices, asked))
            yield f"{when.capitalize()} the trials, they were asked {texts}."
    for question in questions_of(study):
        if question.screens:
            answers = " or ".join(f"“{text}”" for text in question.let_in or question.screen_out)
            who = "did not answer" if question.let_in else "answered"
            yield f"Whoever {who} {answers} to “{question.text}” was screened out."


def _with_choices(question: Question) -> str:
    return f"“{question.text}” ({'; '.join(question.choices) or 'free text'})"


def _photos_by_dataset(study: Study) -> dict[str, int]:
    """How many photos each dataset has. One at several shapes, or in several waves, is one."""
    datasets = study.wave_stimuli.filter(role=TRIAL).values_list("dataset")
    return dict(datasets.annotate(Count("name", distinct=True)).order_by("dataset"))


def _enlarged_photos(study: Study) -> int:
    enlarged = study.opened_stimuli.filter(role=TRIAL, is_enlarged=True)
    return enlarged.values("name").distinct().count()


def _merging(study: Study) -> Iterator[str]:
    if not study.task.shows_options:
        return
    yield f"Crops that all overlapped at IoU {study.merge_iou:g} or more were shown as one option."
    if study.task.skips_ties:
        yield "A trial whose options all merged was not shown, and counted as a tie."
    if (state := readiness(study)).option_counts:
        yield state.describe_options()
        if study.wave > 1:
            yield f"Each wave merged its own options, and those counts are wave {study.wave}'s."


def _allotment(study: Study) -> Iterator[str]:
    """Which photos a participant got, and whether any came at a second shape."""
    pool = sum(_photos_by_dataset(study).values())
    visit, shapes = study.photos_per_visit, len(study.shapes)
    but_ties = ", and saw those that were not ties" if study.task.skips_ties else ""
    if visit < pool:
        yield (
            f"Each participant was allotted {visit:,} photos, rotating through the pool{but_ties}."
        )
        if study.photos_for_everyone:
            yield f"Of those, {study.photos_for_everyone} went to everyone."
    else:
        yield f"Each participant was allotted every photo{but_ties}."
    if shapes == 1:
        return
    if visit <= pool:
        yield "Nobody was allotted a photo at more than one shape, and the shapes took turns."
    elif visit < pool * shapes:
        yield f"They had {visit:,} trials, so they could see a photo again at another shape."
    else:
        yield "Each photo came at every shape, so a participant could see it more than once."


def _trial(study: Study) -> str:
    """What one trial showed and asked for."""
    task = study.task
    if not task.shows_options:
        shape = ", held to the trial's shape" if any(study.shapes) else ""
        return (
            f"A trial showed the photo alone, and asked for {task.asked_for}{shape}. No method's"
            " crop was shown."
        )
    if len(study.methods) == 1:
        original = "beside" if task.shows_original else "without"
        return (
            f"A trial showed the crop {original} the original, on grey, and asked for"
            f" {task.asked_for}."
        )
    options = "the options of all methods"
    if study.trial_size < len(study.methods):
        options = f"the options of {study.trial_size} methods, drawn in blocks"
        options += f" that always held {study.titles[study.primary]}" if study.primary else ""
    shown = (
        f"the original and {options}" if task.shows_original else f"{options}, without the original"
    )
    if task.shows_one_at_a_time:
        shown += ", one option at a time"
    return (
        f"A trial showed {shown}, unlabelled, in balanced random order, at equal area and pixel"
        f" count on grey, and asked for {task.asked_for}."
    )
