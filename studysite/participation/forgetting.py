"""Removes the traces that deleting a row leaves, and those that may be kept only for a day."""

import sqlite3
from contextlib import closing, suppress

from django.db import connection

from studysite.participation.crowding import forget_old_arrivals

_SECONDS_TO_WAIT = 0.1  # votes wait as long


def forget() -> None:
    forget_old_arrivals()
    empty_the_log()


def empty_the_log() -> None:
    """Cuts short SQLite's write-ahead log, which keeps earlier versions of rows.

    A long reader, like a backup, prevents that. The running site tries again every minute.
    """
    if connection.vendor != "sqlite":
        return
    path = connection.settings_dict["NAME"]
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, _SECONDS_TO_WAIT)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
