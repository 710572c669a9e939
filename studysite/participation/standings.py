"""Whose votes count. Each place counts once, however many people started it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from studysite.participation.models.visits import early_stop
from studysite.studies.models import Study
from studysite.studies.models.study import CLOSED

COMPLETED, UNDER_WAY, SURPLUS, EXCLUDED, UNFINISHED, LATE, SCREENED_OUT, ERASED = STATUSES = (
    "completed", "under way", "surplus", "excluded", "did not finish", "finished after the close",
    "screened out", "erased",
)  # fmt: skip


class Standing(NamedTuple):
    number: int
    status: str
    reason: str = ""  # as in the vote table's `excluded`
    shares_address: bool = False
    group: str = ""
    wave: int = 1

    @property
    def counts(self) -> bool:
        return self.status in (COMPLETED, UNDER_WAY)


def standings(study: Study, only: Collection[int] | None = None) -> dict[int, Standing]:
    """Each visit's standing, by its id. Of a look's wave, `only` its visits count."""
    if only is None and (look := early_stop(study)):
        only = look.visits
    only = None if only is None else set(only)
    columns = ("pk", "number", "erased", "excluded", "completed", "after_close", "shares_address")
    visits = study.visits.order_by("number").values_list(
        *columns,
        "place__holder",
        "place__filled_by",
        "screened_out",
        "place__group",
        "place__wave",
        named=True,
    )
    people = {}
    for visit in visits:
        at_look = only if visit.place__wave == 1 else None
        if visit.erased:
            status, reason = ERASED, ""
        elif visit.screened_out:
            status, reason = SCREENED_OUT, SCREENED_OUT
        elif visit.excluded:
            status, reason = EXCLUDED, visit.excluded
        elif visit.completed and visit.after_close:
            status, reason = LATE, UNFINISHED  # as it stood at the close
        elif visit.completed:
            counts = visit.pk == visit.place__filled_by if at_look is None else visit.pk in at_look
            status, reason = COMPLETED if counts else SURPLUS, ""
        elif (
            visit.pk == visit.place__holder
            and study.state != CLOSED
            and not visit.after_close
            and at_look is None
        ):
            status, reason = UNDER_WAY, ""
        else:
            status, reason = UNFINISHED, UNFINISHED
        people[visit.pk] = Standing(
            visit.number,
            status,
            reason,
            visit.shares_address,
            visit.place__group,
            visit.place__wave,
        )
    return people


@dataclass
class Tally:
    by_status: dict[str, int]
    sharing_addresses: int  # of those who count


def tally(people: dict[int, Standing]) -> Tally:
    counts = Counter(standing.status for standing in people.values())
    sharing = [
        standing for standing in people.values() if standing.counts and standing.shares_address
    ]
    return Tally({status: counts[status] for status in STATUSES}, len(sharing))
