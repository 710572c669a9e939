"""Results and downloads of a large study, while its participants go on voting."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import httpx
import numpy as np
from bs4 import BeautifulSoup

from benchmarks.common import installation, measured, row, run_parts
from benchmarks.votes import MANY_VISITS, _join, _ours, _session, _vote, open_study
from tests.live.installation import Installation
from tests.services import wait_until

VOTERS, SECONDS_BETWEEN_VOTES = 20, 0.2
DASHBOARD, API = "/studies/test/results/", "/api/studies/test/"
SECONDS_BETWEEN_REFRESHES, REST, SECONDS_LEFT_OPEN = 1.5, 9, 30  # the first two as in live.js
IS_REFRESHING = 'print(Refresh.objects.exclude(state="done").exists())'
COPY_VISITS = """
from django.db import connection, transaction
first = Visit.objects.exclude(completed=None).first()
kept = [field for field in Vote._meta.fields if field.name not in ("id", "visit")]
columns = ", ".join(f'"{{field.column}}"' for field in kept)
with transaction.atomic(), connection.cursor() as cursor:
    originals = list(Visit.objects.exclude(completed=None).values_list("pk", flat=True)[:32])
    last = Visit.objects.count()
    for n in range(last, last + ({votes} - Vote.objects.count()) // 100):
        first.pk, first.number, first.token = None, n + 1, f"{{n:032x}}"
        first.place = Place.objects.create(study_id=first.study_id, number=n)
        first.save()
        Place.objects.filter(pk=first.place_id).update(holder=first, filled_by=first)
        copied = f"SELECT %s, {{columns}} FROM voting_vote WHERE visit_id = %s"
        original = originals[n % len(originals)]
        insert = f"INSERT INTO voting_vote (visit_id, {{columns}}) {{copied}}"
        cursor.execute(insert, [first.pk, original])
"""


@contextmanager
def steady_voters(site: Installation) -> Iterator[list[float]]:
    """Keeps people voting at an even pace. Gives the list to which each vote's seconds go."""
    seconds: list[float] = []
    stopped = threading.Event()

    async def voter(number: int) -> None:
        await asyncio.sleep(SECONDS_BETWEEN_VOTES * number / VOTERS)
        async with _session(site) as session:
            while True:
                url, trials = await _join(session)
                for trial in trials:
                    if stopped.is_set():
                        return
                    seconds.append(await _vote(session, url, trial))
                    await asyncio.sleep(SECONDS_BETWEEN_VOTES)

    async def everyone() -> None:
        await asyncio.gather(*map(voter, range(VOTERS)))

    thread = threading.Thread(target=asyncio.run, args=[everyone()])
    thread.start()
    try:
        time.sleep(3)  # for all to join
        yield seconds
        assert thread.is_alive(), "a vote failed"
    finally:
        stopped.set()
        thread.join()


def show(admin: httpx.Client, address: str, wanted: str) -> None:
    """Loads a page and its figures, and refreshes it as its script does until `wanted` is there."""
    while True:
        page = BeautifulSoup(admin.get(address).raise_for_status().text, "html.parser")
        if page.select(wanted):
            break
        time.sleep(SECONDS_BETWEEN_REFRESHES)
    for figure in page.select(".chart img"):
        admin.get(figure["src"]).raise_for_status()


def leave_open(admin: httpx.Client) -> None:
    end = time.monotonic() + SECONDS_LEFT_OPEN
    while (start := time.monotonic()) < end:
        admin.get("/studies/test/pulse/").raise_for_status()
        show(admin, DASHBOARD, ".verdict")
        time.sleep(max(SECONDS_BETWEEN_REFRESHES, REST * (time.monotonic() - start)))


def exclude_someone(admin: httpx.Client, reason: str) -> None:
    """Makes the stored results void, and waits for the dashboard to have numbers again."""
    exclusion = admin.post(
        "/studies/test/participants/1/", data={"reason": reason}, follow_redirects=False
    )
    assert exclusion.is_redirect
    show(admin, DASHBOARD, ".verdict")


def download(admin: httpx.Client, name: str) -> None:
    with admin.stream("GET", API + name, timeout=600) as response:
        for _ in response.raise_for_status().iter_raw():
            pass


def cpu_seconds(site: Installation) -> float:
    """Of the server and its worker, with the processes that they started and that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in site.children())


def beside_votes(site: Installation, admin: httpx.Client, label: str) -> None:
    """Prints a row for each thing that a researcher does."""
    actions: dict[str, Callable[[], None]] = {
        "nothing": partial(time.sleep, 3),
        "the dashboard with its figures, first": partial(show, admin, DASHBOARD, ".verdict"),
        "the dashboard with its figures, again": partial(show, admin, DASHBOARD, ".verdict"),
        "the gallery": partial(show, admin, "/studies/test/photos/", ".gallery"),
        "the dashboard, left open": partial(leave_open, admin),
        "the dashboard, after an exclusion": partial(exclude_someone, admin, label),
        "results.json": partial(download, admin, "results.json"),
        "votes.csv": partial(download, admin, "votes.csv"),
        "archive.zip": partial(download, admin, "archive.zip"),
    }
    with steady_voters(site) as vote_seconds:
        time_beside_votes(site, label, actions, vote_seconds)


def time_beside_votes(
    site: Installation,
    label: str,
    actions: dict[str, Callable[[], None]],
    vote_seconds: list[float],
) -> None:
    for name, action in actions.items():
        first_vote, cpu, started = len(vote_seconds), cpu_seconds(site), time.perf_counter()
        action()
        elapsed, cpu = time.perf_counter() - started, cpu_seconds(site) - cpu
        time.sleep(0.5)  # for the votes that it held up
        p99 = np.quantile(vote_seconds[first_vote:], 0.99) * 1000
        row(label, name, f"{elapsed:.2f} s", f"{cpu:.1f} CPU s", f"a vote's p99 {p99:.0f} ms")


def stored() -> None:
    """The stored votes are copies of those that the first round cast."""
    with installation(MANY_VISITS) as site:
        admin = open_study(site).serve().admin()
        empty = _ours(site)
        row("an empty database")
        admin.post("/studies/test/act/", data={"action": "reveal"})
        for votes in (100_000, 1_000_000):
            site.shell(COPY_VISITS.format(votes=votes))
            beside_votes(site, admin, f"{votes:,} votes")
        wait_until(lambda: site.shell(IS_REFRESHING) == "False")  # which would take a core
        row(f"{_ours(site) / empty:.0%} of the empty one's", "with 1,000,000 stored")
        for command in ("export test --out=out", "analyse out --json", "backup all.zip"):
            seconds, megabytes = measured(*command.split(), site=site)
            row(command, f"{seconds:.1f} s", f"{megabytes:.0f} MB")


def small() -> None:
    """Below 50,000 trials, the process that serves votes also computes the dashboard."""
    with installation(MANY_VISITS) as site:
        admin = open_study(site).serve().admin()
        admin.post("/studies/test/act/", data={"action": "reveal"})
        with steady_voters(site) as vote_seconds:
            while site.shell("print(Visit.objects.exclude(completed=None).exists())") != "True":
                time.sleep(5)
            show(admin, DASHBOARD, ".verdict")
            for votes in (4_000, 35_000):
                site.shell(COPY_VISITS.format(votes=votes))
                actions = {
                    "nothing": partial(time.sleep, 10),
                    "the dashboard, left open": partial(leave_open, admin),
                }
                time_beside_votes(site, f"{votes:,} votes", actions, vote_seconds)


if __name__ == "__main__":
    run_parts({"stored": stored, "small": small})
