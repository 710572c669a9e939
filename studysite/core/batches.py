"""Large writes, cut into short transactions. SQLite has one writer, and votes wait for it."""

import itertools
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet

from studysite.core.stored import delete_rows

Item = TypeVar("Item")

ROWS_A_WRITE = 125
_UPDATES_A_WRITE = 1000
_LONGEST_PAUSE = 0.2  # seconds


def write_batches(items: Iterable[Item], size: int = ROWS_A_WRITE) -> Iterator[list[Item]]:
    """Gives the items in lists, each for one transaction, and lets others write in between.

    It pauses for as long as a list took, because a lock that is taken again at once goes to
    whoever just had it. Use it outside a transaction, or the lock is held throughout.
    """
    remaining = iter(items)
    batch = list(itertools.islice(remaining, size))
    while batch:
        started = time.monotonic()
        yield batch
        if batch := list(itertools.islice(remaining, size)):
            time.sleep(min(time.monotonic() - started, _LONGEST_PAUSE))


def update_in_batches(rows: QuerySet[Any], **values: Any) -> int:
    """Updates those of the rows there are now that still match in their turn, and counts them."""
    count = 0
    for keys in write_batches(rows.values_list("pk", flat=True), _UPDATES_A_WRITE):
        with transaction.atomic():
            count += rows.filter(pk__in=keys).update(**values)
    return count


def delete_in_batches(rows: QuerySet[Any], size: int = ROWS_A_WRITE) -> None:
    """Deletes the rows that there are now, with their files. Readers see them go bit by bit."""
    for keys in write_batches(rows.values_list("pk", flat=True), size):
        delete_rows(rows.model._base_manager.filter(pk__in=keys))
