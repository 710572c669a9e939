"""Sentences on who took part in a study, and whose answers count."""

from collections import Counter
from collections.abc import Iterator, Mapping

from studysite.participation import standings as status
from studysite.participation.crowding import MANY_VISITS
from studysite.participation.standings import Standing, tally
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study, Wave
from studysite.studies.models.quality import FLAGS


def exclusion_rules(study: Study) -> dict[str, str]:
    """By flag, the rules that the study excludes by and that can apply, with their thresholds."""
    thresholds = study.task.habit_rules(study.repeats)
    if study.checks:
        thresholds["checks"] = f"more than {study.allowed_failed_checks} of {study.checks}"
    if study.too_fast_ms:
        thresholds["speed"] = f"a median under {study.too_fast_ms} ms"
    if not study.service.shares_computer:
        thresholds["address"] = f"{MANY_VISITS} or more visits in a day"
    applying = [flag for flag in study.exclude_on if flag in thresholds]
    return {flag: f"{FLAGS[flag]} ({thresholds[flag]})" for flag in applying}


def participants(study: Study, analysis: Analysis, people: dict[int, Standing]) -> Iterator[str]:
    """Sentences on how many were planned, what became of those who came, and what they gave."""
    totals = tally(people)
    counts = totals.by_status
    planned = (
        f"We planned {counted(study.participants, 'participant')}{by_group(dict(study.groups))}"
        if study.participants
        else "No sample size was fixed"
    )
    joint = " at first; over all waves," if study.wave > 1 else ";"
    yield f"{planned}{joint} {len(people):,} consented, {study.service.recruited}."
    fates = {
        status.COMPLETED: "completed, and analysed",
        status.UNDER_WAY: "still under way, with their votes so far analysed",
        status.SURPLUS: "set aside for completing after their place was filled or the"
        " study stopped",
        status.UNFINISHED: "did not finish",
        status.LATE: "finished after the close, and not analysed",
        status.SCREENED_OUT: "screened out by an answer",
        status.EXCLUDED: "excluded",
        status.ERASED: "withdrawn or erased",
    }
    if met := [f"{counts[key]:,} {fate}" for key, fate in fates.items() if counts[key]]:
        yield f"Of them: {'; '.join(met)}."
    if study.groups:
        analysed = Counter(standing.group for standing in people.values() if standing.counts)
        sizes = listed(f"{name} {analysed[name]:,}" for name, _ in study.groups)
        yield (
            "Each group had its own link and places, and was balanced by itself. Those analysed"
            f" were, by group: {sizes}."
        )
    rules = exclusion_rules(study).values()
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
    undecided = (
        f", {result.no_preference:,} of them for no preference" if result.no_preference else ""
    )
    answers = counted(result.choices, study.task.measure.answer_noun)
    yield f"Those who count made {answers}{undecided}{ties}."
    undos = dict(study.visits.filter(undos__gt=0).values_list("pk", "undos"))
    if undone := sum(count for pk, count in undos.items() if pk in people and people[pk].counts):
        yield f"They took back {counted(undone, 'answer')}; only the final answers were analysed."


def waves(study: Study, people: dict[int, Standing], when: str) -> Iterator[str]:
    """A sentence for each wave of a study that has several. `when` is the format of a date."""
    if study.wave == 1:
        return
    yield f"The study ran in {study.wave} waves, with the same photos and boxes and new people."
    analysed = Counter(standing.wave for standing in people.values() if standing.counts)
    for wave in study.waves.filter(number__lte=study.wave).defer("roles"):
        places = counted(wave.participants, "place") if wave.participants else "no fixed size"
        methods = listed(study.as_in_wave(wave.number).titles.values())
        yield (
            f"Wave {wave.number} opened {wave.opened or study.opened:{when}}{_after(wave)},"
            f" with {places}{by_group(dict(wave.places))} and {methods};"
            f" we analysed {analysed[wave.number]:,} of its participants."
        )


def _after(wave: Wave) -> str:
    """The clause on whether tests had been seen before a wave."""
    if wave.number == 1:
        return ""
    tests = f"test that included wave {wave.number - 1} had been seen"
    return f", after a {tests}" if wave.follows_a_look else f", before any {tests}"


def by_group(counts: Mapping[str, int | None]) -> str:
    """A bracket like ` (expert 10 and novice 30)`. It is empty without groups."""
    groups = listed(f"{name} {count or 0:,}" for name, count in counts.items() if name)
    return f" ({groups})" if groups else ""
