"""How long a vote takes while a researcher does something large to another study.

One web process serves them all, so that no vote escapes to a process that is idle. Votes are sent
on a timetable, and each is timed from when it was due: a stall counts for all that it holds up.
With `--no-worker`, only the planner is measured, which the web process then runs itself.
"""

import secrets
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import httpx
import numpy as np
from bs4 import BeautifulSoup

from benchmarks.common import installation, row
from tests.live.crowd import Voter
from tests.live.installation import Installation

PHOTOS, VISITS, TRIALS = 20_000, 10_000, 100
VOTERS, SECONDS_BETWEEN_VOTES, SECONDS_BETWEEN_TICKS = 20, 0.5, 0.3
METHODS = (
    "aesthetic", "composition", "semantic", "acs", "source", "center", "gaic", "ven", "vfn", "a2rl",
    "left",
)  # fmt: skip

ADD_PHOTOS = f"""
import os, random
from django.conf import settings
real, rng = Photo.objects.first(), random.Random(0)
photos = Photo.objects.bulk_create(
    Photo(digest=rng.randbytes(32).hex(), fingerprint=rng.randbytes(8).hex(), width=480, height=360)
    for _ in range({PHOTOS})
)
many = ImageSet.objects.create(name="many")
Member.objects.bulk_create(
    Member(image_set=many, photo=photo, name=f"m{{n}}.jpg") for n, photo in enumerate(photos)
)
for photo in photos:
    for rendition in ("master.jpg", "preview.png", "thumbnail.jpg"):
        link = settings.MEDIA_ROOT / photo.file(rendition)
        link.parent.mkdir(exist_ok=True)
        os.link(settings.MEDIA_ROOT / real.file(rendition), link)
"""
SKIP_CROPPING = """
study = Study.objects.get(slug="large")
picture = {"file": "0" * 32, "size": [400, 300]}
options = [picture | {"methods": [m], "drawn": m, "box": [0, 0, 400, 300]} for m in study.titles]
study.stimuli.update(state="done", problem="", reference=picture, options=options)
Crop.objects.filter(state="pending").update(state="done", corners=[0, 0, 400, 300])
"""
ADD_VOTES = f"""
from django.db import connection, transaction
study, vote = Study.objects.get(slug="large"), Vote.objects.select_related("visit").first()
stimuli, visit = sorted(study.stimuli.values_list("pk", flat=True)), vote.visit
own = ("id", "visit_id", "step", "stimulus_id")
columns = ", ".join(f'"{{f.column}}"' for f in Vote._meta.fields if f.column not in own)
insert = (
    f"INSERT INTO {{Vote._meta.db_table}} (visit_id, step, stimulus_id, {{columns}})"
    f" SELECT %s, %s, %s, {{columns}} FROM {{Vote._meta.db_table}} WHERE id = {{vote.pk}}"
)
with transaction.atomic(), connection.cursor() as cursor:
    for n in range({VISITS}):
        visit.pk, visit.study, visit.number, visit.token = None, study, n + 1, f"{{n:032x}}"
        visit.place = Place.objects.create(study=study, number=n)
        visit.completed = vote.time
        visit.save()
        steps = range({TRIALS})
        rows = [(visit.pk, step, stimuli[(n * {TRIALS} + step) % len(stimuli)]) for step in steps]
        cursor.executemany(insert, rows)
Study.objects.filter(slug="large").update(state="closed")
"""


def measure(site: Installation, label: str, action: Callable[[], object]) -> None:
    """Prints the votes' times during an action, and how long the action took."""
    voters = [Voter(site).join() for _ in range(VOTERS)]
    stopped, start = threading.Event(), time.perf_counter()

    def vote(number: int) -> list[float]:
        voter, seconds = voters[number], []
        due = start + SECONDS_BETWEEN_VOTES * number / VOTERS
        while True:
            for trial in voter.trials:
                if stopped.wait(due - time.perf_counter()) and due > end:
                    return seconds
                ballot = {"step": trial["step"], "option": 1, "milliseconds": 2000}
                receipt = voter.client.post(
                    voter.url, data=ballot, headers={"Accept": "application/json"}
                )
                assert receipt.json()["step"] > trial["step"]
                seconds.append(time.perf_counter() - due)
                due += SECONDS_BETWEEN_VOTES
            voter, due = Voter(site).join(), time.perf_counter()

    with ThreadPoolExecutor(VOTERS) as pool:
        voting = pool.map(vote, range(VOTERS))
        try:
            action()
        finally:
            end = time.perf_counter()
            stopped.set()
        times = np.concatenate(list(voting)) * 1000
    p50, p99, worst = (f"{value:,.0f}" for value in np.quantile(times, (0.5, 0.99, 1)))
    row(label, f"{end - start:.1f}", len(times), p50, p99, worst)


def form_on(admin: httpx.Client, address: str) -> dict[str, Any]:
    """The values of a page's form, as a browser would send them."""
    form = BeautifulSoup(admin.get(address).text, "html.parser").select_one("main form")
    values: dict[str, Any] = {}
    for field in form.select("input, select"):
        if field.name == "select":
            values[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
        elif field.get("type") not in ("checkbox", "radio", "file"):
            values[field["name"]] = field.get("value", "")
        elif field.has_attr("checked"):
            values.setdefault(field["name"], []).append(field.get("value", "on"))
    return values


def watch_until(admin: httpx.Client, words: str) -> None:
    """Reloads the large study's page, as its script does, until it says this."""
    while words not in admin.get("/studies/large/").text:
        time.sleep(1.5)


def tick_methods(admin: httpx.Client) -> None:
    """Abandons each request at the next tick, as the form does, and waits for the last answer."""
    form = form_on(admin, "/new-study/") | {"plan": "alone", "options_per_trial": 4}
    form["seed"] = secrets.randbelow(10**6)
    for count in range(1, len(METHODS) + 1):
        form["methods"], next_tick = METHODS[:count], time.perf_counter() + SECONDS_BETWEEN_TICKS
        with suppress(httpx.TimeoutException):
            admin.post("/new-study/", data=form, timeout=SECONDS_BETWEEN_TICKS)
        time.sleep(max(0, next_tick - time.perf_counter()))
    while "data-pending" in (panel := admin.post("/new-study/", data=form).text):
        time.sleep(0.4)
    assert "Power" in panel, panel


def save_draft(admin: httpx.Client) -> None:
    changes = {"slug": "large", "image_sets": [2], "images_per_set": "", "participants": VISITS}
    admin.post("/new-study/", data=form_on(admin, "/new-study/") | changes)
    watch_until(admin, "Cropping and rendering")


def open_draft(admin: httpx.Client) -> None:
    admin.post("/studies/large/act/", data={"action": "open"})
    watch_until(admin, "Opened.")


def import_boxes(admin: httpx.Client) -> None:
    boxes = "\n".join(f"m{n}.jpg,0,0,{200 + n % 200},300" for n in range(PHOTOS))
    form = {"name": "mine", "image_sets": [2], "size": "original"}
    form |= {"layout": "x1,y1,x2,y2", "units": "pixels", "frame": "upright"}
    preview = admin.post("/methods/boxes/", data=form, files={"file": ("mine.csv", boxes)})
    page = BeautifulSoup(preview.text, "html.parser")
    form |= {name: page.select_one(f"[name={name}]")["value"] for name in ("stored", "confirm")}
    press(admin, "/methods/boxes/", "Imported.", **form)


def delete(admin: httpx.Client, address: str) -> None:
    """Deletes, and waits until the rows and files are gone too."""
    press(admin, address, "was deleted")
    while "Nothing is waiting" not in admin.get("/status/").text:
        time.sleep(1.5)


def press(admin: httpx.Client, address: str, outcome: str, /, **values: object) -> None:
    assert outcome in admin.post(address, data=values).text


def main(has_worker: bool) -> None:
    with installation({"CROPSTUDY_VISITS_AN_HOUR": "1000000"}) as site:
        site.study(TRIALS).shell(ADD_PHOTOS)
        site.web_processes = 1
        admin = (site.serve() if has_worker else site.serve("--no-worker")).admin()
        admin.timeout = httpx.Timeout(200)
        admin.get("/new-study/")
        row("While a researcher", "seconds", "votes", "p50, ms", "p99, ms", "worst, ms")
        measure(site, "does nothing", lambda: time.sleep(4))
        measure(site, f"ticks {len(METHODS)} methods", lambda: tick_methods(admin))
        if not has_worker:
            return
        measure(site, f"saves a draft of {PHOTOS:,} photos", lambda: save_draft(admin))
        site.shell(SKIP_CROPPING)
        measure(site, "opens it", lambda: open_draft(admin))
        measure(site, "previews it", lambda: admin.get("/studies/large/preview/"))
        measure(site, f"imports {PHOTOS:,} boxes", lambda: import_boxes(admin))
        renamed = {"name": "ours", "title": "Ours", "description": "A method."}
        measure(
            site,
            "renames that method",
            lambda: press(admin, "/method/mine/describe/", "named ours", **renamed),
        )
        sheet = partial(admin.post, "/sets/2/crop/", data={"method": ["center", "gaic", "ven"]})
        measure(site, "asks for three methods' crops of the set", sheet)
        measure(site, "cancels them", lambda: press(admin, "/status/90/", "cancelled", cancel=""))
        site.shell(ADD_VOTES)
        for what, address in (
            ("that method", "/method/ours/delete/"),
            (f"the study, with {VISITS * TRIALS:,} votes", "/studies/large/delete/"),
            ("the set", "/sets/2/delete/"),
        ):
            measure(site, f"deletes {what}", partial(delete, admin, address))


if __name__ == "__main__":
    main(has_worker="--no-worker" not in sys.argv)
