"""Sentences on what a study showed and asked. They hold for a draft too."""

from collections.abc import Iterator

from django.db.models import Count
from django.utils.translation import get_language_info

from studysite.results.methods_paragraph.tenses import Tense
from studysite.stats.estimation.caveats import TRAINED_PHOTOS
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.questions import AFTER, BEFORE, Question, questions_of
from studysite.studies.readiness import readiness
from studysite.studies.rendering import MIN_PIXELS


def materials(study: Study, tense: Tense = Tense.PAST) -> Iterator[str]:
    """Sentences on the methods, the photos and their shapes, and how crops became options."""
    sizes = _photos_by_dataset(study)
    sets = listed(f"{name} ({size:,})" for name, size in sizes.items())
    sampled = f", sampled at random with seed {study.seed}" if study.images_per_set else ""
    verb = tense.of("compared", "will compare")
    if len(study.methods) == 1:
        verb = tense.of("evaluated", "will evaluate")
    yield (
        f"We {verb} {listed(study.titles.values())}"
        f" on {counted(sum(sizes.values()), 'photo')} from {sets}{sampled}."
    )
    if study.same_photos_as or "same_photos_as" in study.deleted_links:
        yield tense.of(
            "From the sets that it shared with an earlier study, it used that study's photos.",
            "From the sets that it shares with an earlier study, it will use that study's photos.",
        )
    for reason, count in sorted(study.left_out.items()):
        yield (
            f"Left out beforehand, for all methods: {counted(count, 'photo')}, each because"
            f" {reason}."
        )
    if study.keep_trained_photos:
        yield tense.of(TRAINED_PHOTOS, "Photos that a method was trained on will not be left out.")
    kept = tense.of("kept", "will keep")
    but_source = f"; the uncropped source {kept} its own" if "source" in study.titles else ""
    if len(study.shapes) > 1:
        shapes = listed(study.aspects)
        yield f"Each photo {tense.was} cropped to each of the shapes {shapes}{but_source}."
    elif aspect := study.shapes[0]:
        yield f"All crops {tense.of('had', 'will have')} the aspect ratio {aspect}{but_source}."
    if not study.task.shows_options:
        return
    if len(study.methods) > 1:
        yield from _merging(study, tense)
    if tense is Tense.PAST:  # a plan must read the same before and after its options are rendered
        yield from _as_rendered(study)


def procedure(study: Study, tense: Tense = Tense.PAST) -> Iterator[str]:
    """Sentences on what each participant saw and was asked."""
    yield from _allotment(study, tense)
    first = study.as_in_wave(1) if study.wave > 1 else study
    described = _trial(first, tense)
    yield described
    for number in range(2, study.wave + 1):
        before, described = described, _trial(study.as_in_wave(number), tense)
        if described != before:
            yield f"From wave {number} on, a{described.removeprefix('A')}"
    if question := study.task.values["question"]:
        yield f"Its heading {tense.was} “{question}”."
    extras = {
        "practice trial": study.practice_trials,
        "attention check": study.checks,
        "repeated trial": study.repeats,
    }
    if any(extras.values()):
        yield (
            f"A visit {tense.of('also had', 'will also have')} up to"
            f" {listed(counted(n, what) for what, n in extras.items() if n)}, which"
            f" {tense.of('were not', 'will not be')} counted as votes."
        )
    if examples := study.examples.count():
        showed = tense.of("showed", "will show")
        yield f"The instructions {showed} {counted(examples, 'example image')}."
    if study.language != "en":
        yield f"Participants' pages {tense.were} in {get_language_info(study.language)['name']}."


def questions(study: Study, tense: Tense = Tense.PAST) -> Iterator[str]:
    """Sentences on what was asked besides the trials, and on who was screened out by it."""
    if study.ask_background:
        could = tense.of("could", "will be able to")
        yield f"Participants {could} give their age band and their experience with photography."
    for when in (BEFORE, AFTER):
        if asked := questions_of(study, when):
            texts = listed(map(_with_choices, asked))
            yield f"{when.capitalize()} the trials, they {tense.were} asked {texts}."
    for question in questions_of(study):
        if question.screens:
            answers = " or ".join(f"“{text}”" for text in question.let_in or question.screen_out)
            who = tense.of("answered", "answers")
            if question.let_in:
                who = tense.of("did not answer", "does not answer")
            yield f"Whoever {who} {answers} to “{question.text}” {tense.was} screened out."


def _with_choices(question: Question) -> str:
    return f"“{question.text}” ({'; '.join(question.choices) or 'free text'})"


def _photos_by_dataset(study: Study) -> dict[str, int]:
    """How many photos each dataset has. One at several shapes, or in several waves, is one."""
    datasets = study.wave_stimuli.filter(role=TRIAL).values_list("dataset")
    return dict(datasets.annotate(Count("name", distinct=True)).order_by("dataset"))


def _merging(study: Study, tense: Tense) -> Iterator[str]:
    yield (
        f"Crops that all {tense.of('overlapped', 'overlap')} at IoU {study.merge_iou:g} or more"
        f" {tense.were} shown as one option."
    )
    if study.task.skips_ties:
        yield tense.of(
            "A trial whose options all merged was not shown, and counted as a tie.",
            "A trial whose options all merge will not be shown, and will count as a tie.",
        )


def _as_rendered(study: Study) -> Iterator[str]:
    """How many options the merging left, and on how many photos a crop was enlarged."""
    state = readiness(study)
    if len(study.methods) > 1 and state.option_counts:
        yield state.describe_options()
        if study.wave > 1:
            yield f"Each wave merged its own options, and those counts are wave {study.wave}'s."
    enlarged = study.opened_stimuli.filter(role=TRIAL, is_enlarged=True)
    if photos := enlarged.values("name").distinct().count():
        yield f"On {counted(photos, 'photo')}, a crop was enlarged to reach {MIN_PIXELS:,} pixels."


def _allotment(study: Study, tense: Tense) -> Iterator[str]:
    """Which photos a participant got, and whether any came at a second shape."""
    pool = sum(_photos_by_dataset(study).values())
    visit, shapes = study.photos_per_visit, len(study.shapes)
    allotted, but_ties = f"{tense.was} allotted", ""
    if study.task.skips_ties:
        but_ties = f", and {tense.of('saw those that were', 'will see those that are')} not ties"
    if visit < pool:
        yield f"Each participant {allotted} {visit:,} photos, rotating through the pool{but_ties}."
        if study.photos_for_everyone:
            went = tense.of("went", "will go")
            yield f"Of those, {study.photos_for_everyone} {went} to everyone."
    else:
        yield f"Each participant {allotted} every photo{but_ties}."
    if shapes == 1:
        return
    could = tense.of("could", "may")
    if visit <= pool:
        took = tense.of("took", "will take")
        yield f"Nobody {allotted} a photo at more than one shape, and the shapes {took} turns."
    elif visit < pool * shapes:
        had = tense.of("had", "will have")
        yield f"They {had} {visit:,} trials, so they {could} see a photo again at another shape."
    else:
        came = tense.of("came", "will come")
        yield f"Each photo {came} at every shape, so a participant {could} see it more than once."


def _trial(study: Study, tense: Tense) -> str:
    """What one trial showed and asked for."""
    task = study.task
    showed, asked = tense.of("showed", "will show"), tense.of("asked", "will ask")
    if not task.shows_options:
        shape = ", held to the trial's shape" if any(study.shapes) else ""
        return (
            f"A trial {showed} the photo alone, and {asked} for {task.asked_for}{shape}. No"
            f" method's crop {tense.was} shown."
        )
    if len(study.methods) == 1:
        original = "beside" if task.shows_original else "without"
        return (
            f"A trial {showed} the crop {original} the original, on grey, and {asked} for"
            f" {task.asked_for}."
        )
    options = "the options of all methods"
    if study.trial_size < len(study.methods):
        options = f"the options of {study.trial_size} methods, drawn in blocks"
        if study.primary:
            options += f" that always {tense.of('held', 'hold')} {study.titles[study.primary]}"
    shown = (
        f"the original and {options}" if task.shows_original else f"{options}, without the original"
    )
    if task.shows_one_at_a_time:
        shown += ", one option at a time"
    return (
        f"A trial {showed} {shown}, unlabelled, in balanced random order, at equal area and pixel"
        f" count on grey, and {asked} for {task.asked_for}."
    )
