"""Lets participants' threads take turns, because SQLite has one writer. Votes go before pages.

They then finish sooner than in a scramble, which the votes benchmark's rate and p99 need.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import wraps
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse

from studysite.core.addresses import asks_for_json


class Turns:
    """A page takes several votes' time, so in one queue a joining crowd would hold votes up."""

    def __init__(self, votes_before_a_page: int) -> None:
        self._votes_before_a_page = votes_before_a_page
        self._turn, self._next_page = threading.Lock(), threading.Lock()
        self.votes = 0  # that have the turn or wait for it
        self._votes_to_let_by = 0  # before the page that is next in line
        self._counts = threading.Condition()

    @contextmanager
    def for_vote(self) -> Iterator[None]:
        with self._counts:
            self.votes += 1
        try:
            with self._turn:
                yield
        finally:
            with self._counts:
                self.votes -= 1
                self._votes_to_let_by -= 1
                if self._page_is_due():
                    self._counts.notify()

    @contextmanager
    def for_page(self) -> Iterator[None]:
        with self._next_page:
            with self._counts:
                self._votes_to_let_by = self._votes_before_a_page
                self._counts.wait_for(self._page_is_due)
            with self._turn:
                yield

    def _page_is_due(self) -> bool:
        return not self.votes or self._votes_to_let_by <= 0


_turns = Turns(votes_before_a_page=4)  # so that pages move even if votes never pause


def turn(request: HttpRequest) -> AbstractContextManager[None]:
    """Waits for the request's turn in this process. Nothing in a turn may wait for the network."""
    if connection.vendor != "sqlite":
        return nullcontext()
    return _turns.for_vote() if asks_for_json(request.META) else _turns.for_page()


def in_turn(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def taking_turns(request: HttpRequest, **arguments: Any) -> HttpResponse:
        with turn(request):
            return view(request, **arguments)

    return taking_turns
