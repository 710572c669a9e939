"""Every address that the site knows, as an admin and a participant first ask for it."""

from collections.abc import Iterator
from http import HTTPStatus
from itertools import product

from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver, reverse

from benchmarks.everything.commands import STUDY
from benchmarks.everything.stopwatch import Stopwatch
from studysite.imagesets.models import ImageSet
from studysite.references.models import Evaluation
from studysite.results import current, exports
from studysite.results.examples.figure import DOWNLOADS
from studysite.results.reports import figures, spreadsheets
from studysite.studies.models import Study
from studysite.work.models import PENDING
from studysite.work.waiting import wait_for
from tests.site.actors import Participant

_OF_THE_OPEN_STUDY = ("enter", "declined", "too-small", "resume", "edit-study", "codes", "payments")
_OF_A_VISIT = ("visit", "withdraw", "option")
_EVALUATION = "?method=mine&method=model&method=center&aspect=free"
_QUERIES = {
    "evaluate": [_EVALUATION],
    "evaluation-file": [_EVALUATION],
    "preview": ["", "?page=trials"],
    "results-splits": ["", "?by=group", "?by=scene"],
    "image-set": ["", "?page=2"],
}


def time_pages(watch: Stopwatch) -> None:
    admin = Client()
    user = User.objects.create_user("ada", is_staff=True)
    admin.force_login(user, "django.contrib.auth.backends.ModelBackend")
    admin.get(reverse("results", args=[STUDY]))  # loads what a server loads once
    current._results.cache_clear()
    _get(watch, admin, reverse("results", args=[STUDY]), ", after a vote")
    with watch.timing("an evaluation that a page asks for"):
        address = reverse("evaluate", args=[ImageSet.objects.get(name="many").pk])
        admin.post(address, _EVALUATION.lstrip("?"), "application/x-www-form-urlencoded")
        wait_for(Evaluation.objects.filter(state=PENDING).count, "evaluating")
    for address in _addresses():
        _get(watch, admin, address)
    _time_visit(watch)


def _get(watch: Stopwatch, client: Client, address: str, remark: str = "") -> None:
    name = address.replace(STUDY, "SLUG") + remark
    with watch.timing(name):
        response = client.get(address)
        response.getvalue()
    assert response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR, address
    if response.status_code != HTTPStatus.OK:
        del watch.timings[name]
        watch.untimed[name] = f"a GET gives: {response.reason_phrase}"


def _addresses() -> Iterator[str]:
    """Those of every name in the URL resolver, so that no page is missed."""
    study, image_set = Study.objects.get(slug=STUDY), ImageSet.objects.get(name="many")
    usual = {
        "slug": [STUDY],
        "pk": [image_set.pk],
        "number": [1],
        "name": ["mine"],
        "key": ["none"],
        "ticket": ["none"],
    }
    files = ("results.json", "design.json", "archive.zip", "dataset.zip")
    particular = {
        "api": {"name": [*files, *exports.SHEETS, *spreadsheets.SPREADSHEETS]},
        "api-examples": {"kind": DOWNLOADS},
        "evaluation-file": {"kind": ["csv", "tex"]},
        "figure": {"name": figures.names(current.results_of(study).analysis), "kind": ["svg"]},
        **{name: {"slug": ["live"]} for name in _OF_THE_OPEN_STUDY},
    }
    routes = get_resolver().reverse_dict
    for name in sorted(key for key in routes if isinstance(key, str) and key not in _OF_A_VISIT):
        ((_, parameters),) = routes[name][0]
        choices = usual | particular.get(name, {})
        for values in product(*(choices[parameter] for parameter in parameters)):
            for query in _QUERIES.get(name, [""]):
                yield reverse(name, args=values) + query


def _time_visit(watch: Stopwatch) -> None:
    """Without JavaScript. Its times include reading the page; see benchmarks.votes for rates."""
    for number, turn in enumerate(("first", "next")):
        with watch.timing(f"the {turn} participant joins"):
            participant = Participant(f"/s/live/?PROLIFIC_PID=p{number}").begin()
    with watch.timing("a vote, and the next page"):
        participant.send(option=1, milliseconds=2000)
    with watch.timing("an option's picture"):
        participant.client.get(participant.options[0]).getvalue()
    with watch.timing("an undo, and the next page"):
        participant.undo()
    with watch.timing("the page for withdrawing"):
        participant.client.get(f"{participant.url}withdraw/")
