"""Who was left out of a study's results, and where the study departed from its plan."""

from collections import Counter

from studysite.participation import standings as status
from studysite.participation.exclusions import BY_HAND, without_reason
from studysite.participation.standings import Standing, standings
from studysite.results.methods_paragraph import exclusion_rules
from studysite.results.reports.table import Table, count_cell, row
from studysite.studies.models import Study
from studysite.studies.models.quality import FLAGS

_BY_HAND = "by hand"
_PLANNED_LOOK = "The planned look at "  # starts its entry in the log
_FATES = {
    status.UNFINISHED: "Did not finish",
    status.LATE: "Finished after the close",
    status.SURPLUS: "Finished after their place was filled, or the study stopped",
    status.SCREENED_OUT: "Screened out by an answer",
    status.ERASED: "Withdrew, or were erased",
}


def standings_to_publish(study: Study) -> dict[int, Standing]:
    """Each visit's standing, without what a researcher wrote about anyone."""
    return {
        pk: standing._replace(reason=_BY_HAND) if standing.reason.startswith(BY_HAND) else standing
        for pk, standing in standings(study).items()
    }


def exclusions_table(study: Study, people: dict[int, Standing]) -> Table:
    """How many people each rule excluded, and what became of the others who don't count."""
    fates = Counter(standing.status for standing in people.values())
    reasons = Counter(
        reason
        for standing in people.values()
        if standing.status == status.EXCLUDED
        for reason in standing.reason.split(", ")
    )
    counts = {
        f"Excluded by rule: {rule}": reasons.pop(FLAGS[flag], 0)
        for flag, rule in exclusion_rules(study).items()
    }
    counts |= {f"Excluded: {reason}": count for reason, count in sorted(reasons.items())}
    counts |= {label: fates[fate] for fate, label in _FATES.items() if fates[fate]}
    analysed = sum(standing.counts for standing in people.values())
    totals = {"Consented": len(people), "Left out": len(people) - analysed, "Analysed": analysed}
    return Table(
        caption="Simulated participants who were left out."
        if study.simulated
        else "Participants who were left out.",
        corner="Reason",
        headings=["Participants"],
        rows=[row(label, [count_cell(count)]) for label, count in counts.items()],
        counts=[row(label, [count_cell(count)]) for label, count in totals.items()],
        note="The rules were fixed before opening. Whoever broke several is counted under each.",
        basis="",
    )


def reported_events(study: Study) -> tuple[list[str], list[str]]:
    """What the log has to report: the looks that were planned, and all that was not."""
    entries = study.events.filter(reported=True).values_list("text", flat=True)
    texts = list(map(without_reason, entries))
    looks = [text for text in texts if text.startswith(_PLANNED_LOOK)]
    return looks, [text for text in texts if text not in looks]
