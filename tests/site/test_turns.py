"""With SQLite, participants' threads take turns, and votes go before pages."""

import threading
from concurrent.futures import ThreadPoolExecutor

from studysite.participation.turns import Turns
from tests.services import PATIENCE, wait_until


def test_votes_go_before_pages_that_came_earlier():
    turns, order = Turns(votes_before_a_page=6), []

    def take(turn, name):
        with turn():
            order.append(name)

    with ThreadPoolExecutor(8) as threads, turns.for_vote():
        pages = [threads.submit(take, turns.for_page, "page") for _ in range(4)]
        wait_until(lambda: all(page.running() for page in pages))
        for _ in range(4):
            threads.submit(take, turns.for_vote, "vote")
        wait_until(lambda: turns.votes == 5)
        assert not order
    assert order == 4 * ["vote"] + 4 * ["page"]


def test_a_page_gets_its_turn_though_votes_never_pause():
    turns, has_had_turn = Turns(votes_before_a_page=6), threading.Event()

    def vote_on_and_on():
        while not has_had_turn.is_set():
            with turns.for_vote():
                wait_until(lambda: turns.votes > 1 or has_had_turn.is_set())

    def show_page():
        with turns.for_page():
            has_had_turn.set()

    with ThreadPoolExecutor(3) as threads:
        for _ in range(2):
            threads.submit(vote_on_and_on)
        wait_until(lambda: turns.votes == 2)
        threads.submit(show_page)
        in_time = has_had_turn.wait(PATIENCE)
        has_had_turn.set()
    assert in_time
