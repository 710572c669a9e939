"""Claiming rows. A result is stored only under a lease that is still its own."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from studysite.work.models import DONE, FAILED, PENDING, Leased

Row = TypeVar("Row", bound=Leased)
LEASE = timedelta(seconds=15)
MAX_ATTEMPTS = 3
UNTRIED: dict[str, Any] = {"state": PENDING, "holder": "", "due": None, "attempts": 0, "error": ""}


@dataclass
class Lease(Generic[Row]):
    model: type[Row]
    token: str
    rows: list[Row]

    def held(self, *rows: Row) -> QuerySet[Row]:
        keys = [row.pk for row in rows or self.rows]
        return self.model._default_manager.filter(pk__in=keys, holder=self.token, state=PENDING)

    def renew(self) -> None:
        self.held().update(due=Now() + LEASE)

    def finish(self, row: Row, **fields: Any) -> bool:
        """In a transaction, other results can be stored with it if this returns true."""
        return bool(self.held(row).update(state=DONE, holder="", error="", **fields))

    def fail(self, row: Row, error: str) -> None:
        self.held(row).update(state=FAILED, holder="", error=error)

    def postpone(self, seconds: float, error: str, *rows: Row, counts: bool = False) -> None:
        """Unless it `counts`, the attempt is forgotten: the fault was not the row's."""
        self.held(*rows).update(
            holder="",
            due=Now() + timedelta(seconds=seconds),
            attempts=F("attempts") - int(not counts),
            error=error,
        )

    @contextmanager
    def storing(self) -> Iterator[list[Row]]:
        """The rows that are still held, locked, for storing many results in one commit."""
        with transaction.atomic():
            held = set(self.held().select_for_update().values_list("pk", flat=True))
            yield [row for row in self.rows if row.pk in held]


def claimable(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(Q(due=None) | Q(due__lte=Now()), state=PENDING)


def claim(rows: QuerySet[Row], count: int) -> Lease[Row] | None:
    """A row that was tried before is claimed alone, so that it can't take others down again."""
    if not claimable(rows).exists():  # an idle worker takes no write lock
        return None
    lease = Lease(rows.model, secrets.token_hex(16), [])
    with transaction.atomic():
        found = list(claimable(rows).select_for_update(skip_locked=True, of=["self"])[:count])
        if not found:
            return None
        lease.rows = found[:1] if found[0].attempts else [row for row in found if not row.attempts]
        claimed = rows.model._default_manager.filter(pk__in=[row.pk for row in lease.rows])
        if found[0].attempts >= MAX_ATTEMPTS:
            cause = f"it stopped its worker {MAX_ATTEMPTS} times, perhaps for lack of memory"
            claimed.update(state=FAILED, holder="", error=cause)
            lease.rows = []
        else:
            claimed.update(holder=lease.token, due=Now() + LEASE, attempts=F("attempts") + 1)
    return lease
