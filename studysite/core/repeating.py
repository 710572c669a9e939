"""For threads that have to outlast a restart of the database or a full disk."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error as DatabaseError
from django.db import connection

log = logging.getLogger(__name__)


@contextmanager
def outlasting_faults() -> Iterator[None]:
    """Logs a failure, and goes on after the block."""
    try:
        yield
    except (DatabaseError, OSError) as error:
        log.warning("The database can't be used just now: %s", error)
        connection.close()
    except Exception:
        log.exception("A background thread met an unexpected error")


def repeat(action: Callable[[], object], seconds: float, stopped: threading.Event) -> None:
    """Calls `action` with that pause between calls, until `stopped` is set."""
    while not stopped.is_set():
        with outlasting_faults():
            action()
        stopped.wait(seconds)
    connection.close()
