"""Idempotent writes: a task stores a result only while the row still names it as its holder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from studysite.work.models import DONE, FAILED, PENDING, Leased

Row = TypeVar("Row", bound=Leased)
UNTRIED: dict[str, Any] = {"state": PENDING, "holder": "", "due": None, "attempts": 0, "error": ""}


@dataclass
class Lease(Generic[Row]):
    """The rows that a task works on."""

    model: type[Row]
    task_id: str
    rows: list[Row]

    def held(self, *rows: Row) -> QuerySet[Row]:
        """Of these rows, or of all, those that nobody has cancelled, reset or sent again."""
        keys = [row.pk for row in rows or self.rows]
        return self.model._default_manager.filter(pk__in=keys, holder=self.task_id, state=PENDING)

    def finish(self, row: Row, **fields: Any) -> bool:
        """Stores the row's result, and says whether it was still held.

        In a transaction, other results can be stored with it if it was.
        """
        return bool(self.held(row).update(state=DONE, holder="", error="", **fields))

    def fail(self, row: Row, error: str) -> None:
        self.held(row).update(state=FAILED, holder="", error=error)

    def postpone(self, seconds: float, error: str, *rows: Row) -> None:
        """Has these rows, or all, sent again later. This attempt does not count against them."""
        due = Now() + timedelta(seconds=seconds)
        self.held(*rows).update(holder="", due=due, attempts=F("attempts") - 1, error=error)

    @contextmanager
    def storing(self) -> Iterator[list[Row]]:
        """Gives the rows that are still held, locked, for storing many results in one commit."""
        with transaction.atomic():
            held = set(self.held().select_for_update().values_list("pk", flat=True))
            yield [row for row in self.rows if row.pk in held]
