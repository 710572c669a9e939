"""A clock that a slow machine does not advance, so that no lease or visit runs out by itself."""

import itertools
from datetime import UTC, datetime, timedelta

from django.db.models import Value
from django.db.models.functions import Now
from django.utils import timezone

TICK = timedelta(milliseconds=1)


class _AnyDatetime(type):
    def __instancecheck__(cls, value):
        return isinstance(value, datetime)


def steady_the_clock(monkeypatch):
    """Django's time and the database's go on by one tick whenever either is read."""
    start, readings = datetime.now(UTC), itertools.count()

    class Steady(datetime, metaclass=_AnyDatetime):
        @classmethod
        def now(cls, tz):
            return (start + next(readings) * TICK).astimezone(tz)

    def as_value(self, compiler, connection):
        return compiler.compile(Value(timezone.now()))

    # Replacing `timezone.now` itself would miss the fields that have it as their default.
    monkeypatch.setattr(timezone, "datetime", Steady)
    for database in ("sqlite", "postgresql"):
        monkeypatch.setattr(Now, f"as_{database}", as_value)
