"""Lets participants' threads take turns, because SQLite has one writer.

They then finish sooner than in a scramble, which the votes benchmark's rate and p99 need.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from typing import Any

from django.db import connection
from django.http import HttpResponse

_lock = threading.Lock()


def turn() -> AbstractContextManager[object]:
    """Waits for this process's turn. Nothing in a turn may wait for the network."""
    return _lock if connection.vendor == "sqlite" else nullcontext()


def in_turn(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def taking_turns(*args: Any, **kwargs: Any) -> HttpResponse:
        with turn():
            return view(*args, **kwargs)

    return taking_turns
