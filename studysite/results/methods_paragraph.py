"""The methods paragraph: what was really done, from the study's own settings and counts."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Count

from studysite.participation import standings as status
from studysite.participation.crowding import MANY_VISITS
from studysite.participation.standings import Standing, tally
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.caveats import TRAINED_PHOTOS
from studysite.stats.estimation.verdict import head_to_head
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.models.quality import FLAGS
from studysite.studies.models.study import CLOSED
from studysite.studies.readiness import readiness
from studysite.studies.rendering import MIN_PIXELS


def methods_text(study: Study, analysis: Analysis, people: dict[int, Standing]) -> str:
    """The text of `methods.md`, from the design to the result and the methods' cards."""
    parts = [f"# Methods: {study.title}"]
    if study.simulated:
        parts.append("**These votes are simulated. No person took part.**")
    if study.state != CLOSED and not study.revealed:
        parts.append("The study was still open when this was written.")
    parts += [
        *(
            " ".join(sentences)
            for sentences in (
                materials(study),
                procedure(study),
                _people(study, analysis, people),
                _tests(study, analysis),
            )
        ),
        " ".join(event.text for event in study.events.filter(reported=True)),
        f"## Result\n\n{analysis.overall.verdict}",
        "\n".join(f"- {head_to_head(pair, study.titles)}" for pair in analysis.planned),
        "## Instructions\n\n"
        + "\n".join(f"> {line}".rstrip() for line in study.instructions.splitlines()),
        "## The methods",
        *(
            f"{method.card.to_markdown(3)}\nName in the votes: `{method.name}`. Version:"
            f" `{method.digest}`."
            for method in study.methods
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def materials(study: Study) -> Iterator[str]:
    """Sentences on the methods, the photos, and how crops became options."""
    stimuli = study.stimuli.filter(role=TRIAL)
    sizes = dict(stimuli.values_list("dataset").annotate(Count("pk")).order_by("dataset"))
    sets = listed(f"{name} ({size:,})" for name, size in sizes.items())
    sampled = f", sampled at random with seed {study.seed}" if study.images_per_set else ""
    yield (
        f"We compared {listed(study.titles.values())} on {counted(sum(sizes.values()), 'photo')}"
        f" from {sets}{sampled}."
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
    if aspect := study.shapes[0]:
        yield f"All crops had the aspect ratio {aspect}; the uncropped source kept its own."
    yield (
        f"Crops that all overlapped at IoU {study.merge_iou:g} or more were shown as one option."
        " A trial whose options all merged was not shown, and counted as a tie."
    )
    if (state := readiness(study)).option_counts:
        yield state.describe_options()
    if enlarged := stimuli.filter(is_enlarged=True).count():
        yield (
            f"On {counted(enlarged, 'photo')}, a crop was enlarged to reach {MIN_PIXELS:,} pixels."
        )


def procedure(study: Study) -> Iterator[str]:
    """Sentences on what each participant saw and was asked."""
    pool = study.stimuli.filter(role=TRIAL).count()
    if study.photos_per_visit < pool:
        yield (
            f"Each participant was allotted {study.photos_per_visit:,} photos, rotating through the"
            f" pool, and saw those that were not ties; {study.photos_for_everyone} of them were"
            " allotted to everyone."
        )
    else:
        yield "Each participant was allotted every photo, and saw those that were not ties."
    options = "the options of all methods"
    if study.trial_size < len(study.methods):
        options = f"the options of {study.trial_size} methods, drawn in blocks"
        options += f" that always held {study.titles[study.primary]}" if study.primary else ""
    yield (
        f"A trial showed the original and {options}, unlabelled, in balanced random order, at"
        f" equal area and pixel count on grey, and asked for {study.task.asked_for}."
    )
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


def exclusion_rules(study: Study) -> list[str]:
    """The rules that the study excludes by and that can apply, each with its threshold."""
    thresholds = study.task.habit_rules(study.repeats)
    if study.checks:
        thresholds["checks"] = f"more than {study.allowed_failed_checks} of {study.checks}"
    if study.too_fast_ms:
        thresholds["speed"] = f"a median under {study.too_fast_ms} ms"
    if not study.service.shares_computer:
        thresholds["address"] = f"{MANY_VISITS} or more visits in a day"
    return [
        f"{FLAGS[flag]} ({thresholds[flag]})" for flag in study.exclude_on if flag in thresholds
    ]


def _people(study: Study, analysis: Analysis, people: dict[int, Standing]) -> Iterator[str]:
    totals = tally(people)
    counts = totals.by_status
    planned = (
        f"We planned {counted(study.participants, 'participant')}"
        if study.participants
        else "No sample size was fixed"
    )
    yield f"{planned}; {len(people):,} consented, {study.service.recruited}."
    fates = {
        status.COMPLETED: "completed, and analysed",
        status.UNDER_WAY: "still under way, with their votes so far analysed",
        status.SURPLUS: "set aside for completing after their place was filled or the"
        " study stopped",
        status.UNFINISHED: "did not finish",
        status.LATE: "finished after the close, and not analysed",
        status.EXCLUDED: "excluded",
        status.ERASED: "withdrawn or erased",
    }
    if met := [f"{counts[key]:,} {fate}" for key, fate in fates.items() if counts[key]]:
        yield f"Of them: {'; '.join(met)}."
    rules = exclusion_rules(study)
    yield (
        f"By rules fixed before opening, we excluded whoever {' or '.join(rules)}."
        if rules
        else "No rule excluded participants."
    )
    if reasons := Counter(
        standing.reason for standing in people.values() if standing.status == status.EXCLUDED
    ):
        yield (
            "The exclusions were:"
            f" {'; '.join(f'{why} ({count})' for why, count in reasons.items())}."
        )
    if totals.sharing_addresses:
        yield (
            f"Of those who count, {totals.sharing_addresses:,} came from network addresses that"
            f" each sent {MANY_VISITS} or more visits in a day, and so may not all be different"
            " people."
        )
    result = analysis.overall
    ties = f"; a further {counted(result.ties, 'trial')} were ties" if result.ties else ""
    yield f"Those who count made {counted(result.choices, 'choice')}{ties}."
    undos = dict(study.visits.filter(undos__gt=0).values_list("pk", "undos"))
    if undone := sum(count for pk, count in undos.items() if pk in people and people[pk].counts):
        yield f"They took back {counted(undone, 'answer')}; only the final answers were analysed."


def _tests(study: Study, analysis: Analysis) -> Iterator[str]:
    yield (
        f"Two methods were compared by their difference in {study.task.measure.quantity} on the"
        " trials that showed both,"
        " each with full credit for a merged option, and we report the part of their wins that"
        " went to each. Intervals (95%) and two-sided t tests used variances clustered by both"
        " participant and photo. With ten or fewer of either, a difference also had to pass an"
        " exact test that reverses the signs of their sums."
    )
    family = (
        f"{study.titles[study.primary]} against each other method"
        if study.primary
        else "every pair of methods"
    )
    yield (
        f"The primary comparisons, fixed at opening, were {family} over all datasets, with"
        " Holm's correction; all others are exploratory."
    )
    if study.looks:
        yield (
            f"Early looks were planned at {listed(map(str, study.looks))} participants, with"
            " O'Brien-Fleming error spending; the reported tests used the level"
            f" {analysis.rules.level:.2g},"
            " and intervals are not adjusted for the looks."
        )
