"""Votes under load, on loopback. The load comes from this process, on the same cores.

`beside_otree` needs oTree in an environment of its own, named by OTREE, like /opt/otree/bin/otree.
DURATION is the seconds for which each rate is measured.
"""

import asyncio
import os
import random
import shutil
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import httpx
import numpy as np

from benchmarks.common import FCDB, installation, row, run_parts
from tests.live.crowd import Voter, stalled, stalling_requests, ticket_on, trials_on
from tests.live.installation import Installation
from tests.services import QUIET, wait_until

CLIENTS, TRIALS, SECONDS = 32, 100, int(os.environ.get("DURATION", 10))
ROUNDS = 5
JSON = {"Accept": "application/json"}
MANY_VISITS = {"CROPSTUDY_VISITS_AN_HOUR": "1000000"}

# For each task, an answer to a trial as the page's script has it.
ANSWERS: dict[str, Callable[[dict], dict[str, int]]] = {
    "choose": lambda trial: {"option": random.randint(1, len(trial["options"]))},
    "rank": lambda trial: {
        f"rank-{position}": rank + 1
        for position, rank in enumerate(np.random.permutation(len(trial["options"])).tolist(), 1)
    },
    "rate": lambda trial: {
        f"rating-{position + 1}": random.randint(1, 5) for position in range(len(trial["options"]))
    },
    "draw": lambda trial: {
        "x1": random.randint(0, 60),
        "y1": random.randint(0, 60),
        "x2": trial["size"][0] - random.randint(0, 60),
        "y2": trial["size"][1] - random.randint(0, 60),
    },
}


def _slug(task: str) -> str:
    return "test" if task == "choose" else task


def open_study(site: Installation, tasks: Iterable[str] = ("choose",)) -> Installation:
    """The default five methods on 100 real photos, in a study of each task."""
    (photos := site.folder / "photos").mkdir()
    for line in [
        line for line in (FCDB / "crops.csv").read_text().splitlines() if ",test," in line
    ][:TRIALS]:
        (photos / line.split(",")[0]).symlink_to(FCDB / "images" / line.split(",")[0])
    commands = [["import_images", "photos", "--name=fcdb"]]
    for task in tasks:
        file = f"{_slug(task)}.toml"
        (site.folder / file).write_text(f'participants = 50_000\ntask = "{task}"')
        commands.append(["create_study", file, "--open"])
    site.run_together(*commands)
    return site


def _session(site: Installation) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        site.url, raise_for_status=True, cookie_jar=aiohttp.DummyCookieJar(), read_bufsize=2**20
    )


async def _text(request: Awaitable[aiohttp.ClientResponse]) -> tuple[str, str]:
    response = await request
    return response.url.path, await response.text("utf-8")


async def _join(session: aiohttp.ClientSession, task: str = "choose") -> tuple[str, list[dict]]:
    link = f"/s/{_slug(task)}/"
    ticket = ticket_on((await _text(session.get(link)))[1])
    url, _ = await _text(session.post(link, data={"ticket": ticket}))
    return url, trials_on((await _text(session.post(url)))[1])


async def _vote(
    session: aiohttp.ClientSession,
    url: str,
    trial: dict,
    scripted: bool = True,
    task: str = "choose",
) -> float:
    started = time.perf_counter()
    ballot = {"step": trial["step"], "milliseconds": 3000, **ANSWERS[task](trial)}
    response = await session.post(url, data=ballot, headers=JSON if scripted else None)
    assert (await response.json())["step"] > trial["step"] if scripted else await response.read()
    return time.perf_counter() - started


async def _flat_out(site: Installation, client: Callable) -> float:
    """`client` yields the seconds of each vote, for as long as it has trials."""
    times, started = [], time.perf_counter()

    async def run(number: int) -> None:
        async with _session(site) as session:
            async for seconds in client(session, number):
                times.append(seconds)
                if time.perf_counter() - started > SECONDS:
                    return

    await asyncio.gather(*map(run, range(CLIENTS)))
    rate = len(times) / (time.perf_counter() - started)
    print(f"| {rate:.0f} votes a second | p99 {np.quantile(times, 0.99) * 1000:.0f} ms", end=" ")
    return rate


def _ours(site: Installation, scripted: bool = True, task: str = "choose") -> float:
    async def client(session: aiohttp.ClientSession, number: int) -> AsyncIterator[float]:
        while True:  # joining counts against us; oTree's participants are made beforehand
            url, trials = await _join(session, task)
            for trial in trials:
                yield await _vote(session, url, trial, scripted, task)

    return asyncio.run(_flat_out(site, client))


def _start_otree(site: Installation) -> None:
    project = shutil.copytree(Path(__file__).with_name("otree_app"), site.folder / "otree")
    (project / "_static").mkdir()
    otree = Path(os.environ["OTREE"])
    environment = os.environ | {
        "OTREE_PRODUCTION": "1",
        "PATH": f"{otree.parent}:{os.environ['PATH']}",
    }
    command = [otree, "prodserver", f"127.0.0.1:{site.port}"]
    site.processes.append(
        subprocess.Popen(command, cwd=project, env=environment, start_new_session=True, **QUIET)
    )


def _otree() -> float:
    """The rate of a new oTree server, so that no earlier round's participants slow it."""
    with installation() as site:
        _start_otree(site)
        web = site.client()
        made = {"session_config_name": "vote", "num_participants": CLIENTS}
        code = wait_until(
            lambda: web.post("/api/sessions", json=made).json()["code"],
            ignoring=httpx.TransportError,
        )
        people = web.post(f"/api/get_session/{code}", json={}).json()["participants"]

        async def client(session: aiohttp.ClientSession, number: int) -> AsyncIterator[float]:
            url, _ = await _text(session.get(f"/InitializeParticipant/{people[number]['code']}"))
            for _ in range(TRIALS - 1):
                started, before = time.perf_counter(), url
                url, page = await _text(session.post(url, data={"option": 2}))
                assert url != before and 'name="option"' in page
                yield time.perf_counter() - started

        return asyncio.run(_flat_out(site, client))


def beside_otree() -> None:
    """The contenders take turns, because a machine's speed drifts by more than they differ."""
    with installation(MANY_VISITS) as site:
        open_study(site, ANSWERS).serve()
        contenders = {"oTree": _otree}
        for task in ANSWERS:
            contenders[f"{task}, with JavaScript"] = partial(_ours, site, True, task)
            if task != "draw":
                contenders[f"{task}, without JavaScript"] = partial(_ours, site, False, task)
        rates = {name: [] for name in contenders}
        for _ in range(ROUNDS):
            for name, measure in contenders.items():
                rates[name].append(measure())
                row(name)
    print(f"\nThe medians of {ROUNDS} rounds:\n")
    for name, of_rounds in rates.items():
        rate = np.median(of_rounds)  # oTree's first round can be far slower than its others
        row(name, f"{rate:.0f} votes a second", f"{rate / np.median(rates['oTree']):.1f} x")


def pages_beside_votes() -> None:
    """What others wait for while scripts vote as fast as they can."""
    waits: dict[str, list[float]] = {"joining": [], "a vote without JavaScript": [], "health": []}

    async def timed(name: str, request: Awaitable) -> Any:
        started = time.perf_counter()
        answer = await request
        waits[name].append(time.perf_counter() - started)
        return answer

    async def visit(site: Installation) -> None:
        async with _session(site) as session:
            url, trials = await timed("joining", _join(session))
            await timed("a vote without JavaScript", _vote(session, url, trials[0], False))
            await timed("health", _text(session.get("/health/")))

    async def arrive(site: Installation) -> None:
        visits = []
        for _ in range(5 * SECONDS):
            await asyncio.sleep(0.2)
            visits.append(asyncio.create_task(visit(site)))
        await asyncio.gather(*visits)

    with installation(MANY_VISITS) as site, ThreadPoolExecutor(1) as thread:
        voting = thread.submit(_ours, open_study(site).serve())
        asyncio.run(arrive(site))
        voting.result()
    row("while five people arrive a second")
    for name, seconds in waits.items():
        row(name, "p50 {:.0f}, the worst {:.0f} ms".format(*np.quantile(seconds, (0.5, 1)) * 1000))


def _crowd(site: Installation, label: str, people: int = 1000, votes: int = 10) -> None:
    times, joins, loaded = [], [], []

    async def participant() -> None:
        await asyncio.sleep(random.uniform(0, 10))
        async with _session(site) as session:
            started = time.perf_counter()
            url, trials = await _join(session)
            joins.append(time.perf_counter() - started)
            for trial in trials[:votes]:
                due = time.perf_counter() + 3
                for address, *_ in (trial["reference"], *trial["options"]):
                    loaded.append(len(await (await session.get(address)).read()))
                await asyncio.sleep(due - time.perf_counter())
                times.append(await _vote(session, url, trial))

    async def everyone() -> list:
        return await asyncio.gather(*(participant() for _ in range(people)), return_exceptions=True)

    errors = [error for error in asyncio.run(everyone()) if error]
    vote, join = (np.quantile(seconds, (0.5, 0.99)) * 1000 for seconds in (times, joins))
    row(
        label,
        f"{len(times)} votes",
        f"{len(errors)} errors {errors[:1] or ''}",
        "vote p50 {:.0f}, p99 {:.0f} ms".format(*vote),
        "join p50 {:.0f}, p99 {:.0f} ms".format(*join),
        f"{sum(loaded) / 1e9:.1f} GB of images",
    )


def crowd() -> None:
    with installation(MANY_VISITS) as site:
        admin = open_study(site).serve().admin()
        _crowd(site, "1,000 participants")
        for aspect in ("", "1:1", "4:3", "16:9", "9:16"):  # enough to outlast the crowd
            rivals = {"method": ["ven", "vfn", "a2rl", "gaic"], "aspect": aspect}
            admin.post("/sets/1/crop/", data=rivals)
        stopped, exports = threading.Event(), []

        def export() -> None:
            while not stopped.wait(2):
                exports.append(admin.get("/api/studies/test/archive.zip").raise_for_status())

        researcher = threading.Thread(target=export)
        researcher.start()
        _crowd(site, "while a worker crops and a researcher exports")
        stopped.set()
        researcher.join()
        assert exports and "Nothing is waiting" not in admin.get("/status/").text


def beside_stalled() -> None:
    with installation(MANY_VISITS) as site, ExitStack() as connections:
        alone = _ours(open_study(site).serve())
        row("alone")
        voter = Voter(site).join()
        for request in 200 * stalling_requests(voter):
            connections.enter_context(stalled(site, request))
        row(f"{_ours(site) / alone:.0%}", "beside 200 votes without a body, and 200 slow readers")


if __name__ == "__main__":
    run_parts(
        {
            "beside_otree": beside_otree,
            "pages_beside_votes": pages_beside_votes,
            "crowd": crowd,
            "beside_stalled": beside_stalled,
        }
    )
