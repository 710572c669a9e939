"""A large study's pages share one stored computation, which may be old but is never wrong."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.db.models import F
from django.utils import timezone

from studysite.core import backups
from studysite.participation.models import Visit
from studysite.results import computing, refreshing, snapshots
from studysite.results.models import Refresh, Snapshot
from studysite.results.reports import figures
from studysite.work.models import Worker
from tests.site.actors import Participant, content, opened, results, table, text, work
from tests.site.test_results import crowd

pytestmark = pytest.mark.usefixtures("photos")
DASHBOARD, GALLERY = "/studies/test/results/", "/studies/test/photos/"


@pytest.fixture(autouse=True)
def computations(monkeypatch):
    """Makes every study large. Lists the number of votes in each computation of results."""
    sizes = []

    def counting(study):
        computed = computing.compute_results(study)
        sizes.append(computed.analysis.overall.votes)
        return computed

    def quick_figure(analysis, name, kind):
        return f"{name}.{kind} of {analysis.overall.votes}".encode()

    monkeypatch.setattr(refreshing, "LARGE", 1)
    monkeypatch.setattr(snapshots, "compute_results", counting)
    monkeypatch.setattr(figures, "draw", quick_figure)
    return sizes


@pytest.fixture
def worker():
    """One that pages count on, and that does nothing until a test calls `work`."""
    later = timezone.now() + timedelta(hours=1)
    Worker.objects.create(name="elsewhere", device="cpu", queues=["cpu"], last_seen=later)


def computed(admin):
    """The dashboard, once the worker has done what opening it asks for."""
    admin.get(DASHBOARD)
    work()
    return admin.get(DASHBOARD)


def figure_links(response):
    page = BeautifulSoup(response.content, "html.parser")
    return [tag.get("src") or tag["href"] for tag in page.select(".chart img, .files a")]


def pass_seconds(seconds):
    """Makes snapshots older, with the visits that had finished before them."""
    gone = timedelta(seconds=seconds)
    Snapshot.objects.update(time=F("time") - gone)
    Visit.objects.update(completed=F("completed") - gone)


def test_the_page_its_figures_the_gallery_and_the_api_share_one(admin, worker, computations):
    opened(participants=5)
    crowd(2)
    waiting = admin.get(DASHBOARD)
    assert "being computed" in text(waiting) and b"data-live>" in waiting.content
    assert "being computed" in text(admin.get(GALLERY))
    page = computed(admin)
    assert "UTC, with 16 choices" in text(page) and "More has happened" not in text(page)
    assert all(content(admin.get(link)).endswith(b" of 16") for link in figure_links(page))
    assert "left: 2 of 2" in text(admin.get(GALLERY))
    assert results(admin)["overall"]["votes"] == 16
    assert len(table(admin, "shares.csv")) and len(table(admin, "comparisons.csv"))
    pass_seconds(3600)
    computed(admin)
    assert computations == [16]


def test_an_earlier_computation_says_so_and_keeps_its_own_figures(admin, worker, computations):
    opened(participants=5)
    crowd(1)
    computed(admin)
    voter = Participant().begin().pick()
    earlier = computed(admin)
    assert "with 8 choices. More has happened" in text(earlier) and b"data-live>" in earlier.content
    assert results(admin)["overall"]["votes"] == len(table(admin)) == 9
    assert all(content(admin.get(link)).endswith(b" of 8") for link in figure_links(earlier))

    voter.pick()
    Snapshot.objects.update(seconds=10)
    pass_seconds(30)
    assert "with 9 choices" in text(computed(admin))  # the worker is left to others for a while
    pass_seconds(30)
    assert "with 10 choices" in text(computed(admin))
    assert computations == [8, 9, 10]


CHANGES = {
    "erasure": lambda admin, person: person.follow("Withdraw").send(),
    "exclusion": lambda admin, _: admin.post("/studies/test/participants/1/", {"reason": "late"}),
    "exclusion by a rule": lambda *_: Visit.objects.filter(number=1).update(excluded="an address"),
    "close": lambda admin, _: admin.post("/studies/test/act/", {"action": "close"}),
    "reveal": lambda admin, _: admin.post("/studies/test/act/", {"action": "reveal"}),
    "the last place": lambda *_: crowd(1),
}


@pytest.mark.one_machine
@pytest.mark.parametrize("change", CHANGES)
def test_results_that_have_become_wrong_are_not_shown(admin, worker, change):
    opened(participants=3)
    person = Participant().begin().finish()
    crowd(1)
    links = figure_links(computed(admin))
    CHANGES[change](admin, person)
    if change == "erasure":
        assert not Snapshot.objects.exists()
    for page in (DASHBOARD, GALLERY):
        shown = text(admin.get(page))
        assert "being computed" in shown and "16 choices" not in shown and "left:" not in shown
    assert {admin.get(link).status_code for link in links} == {404}
    choices = results(admin)["overall"]["choices"]
    assert f"with {choices} choices" in text(admin.get(DASHBOARD))


def test_a_computation_that_an_erasure_overtakes_is_not_stored(admin, worker, monkeypatch):
    opened(participants=5)
    person = Participant().begin().finish()
    crowd(1)

    def overtaken(study):
        with_their_votes = computing.compute_results(study)
        person.follow("Withdraw").send()
        return with_their_votes

    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "compute_results", overtaken)
        assert "being computed" in text(computed(admin))
    assert not Snapshot.objects.exists()
    assert "with 8 choices" in text(computed(admin))


def test_a_snapshot_is_read_only_by_the_release_and_site_that_took_it(
    admin, monkeypatch, computations
):
    opened(participants=5)
    crowd(1)
    assert "with 8 choices" in text(admin.get(DASHBOARD))  # with no worker
    monkeypatch.setattr(computing, "_RELEASE", "a later one")
    assert "with 8 choices" in text(admin.get(DASHBOARD))
    Snapshot.objects.update(content="Y29zCnN5c3RlbQo:not-our-signature")
    assert "with 8 choices" in text(admin.get(DASHBOARD))
    assert computations == [8, 8, 8]
    tables = {model._meta.model for model in backups._tables(backups.apps)}
    assert Visit in tables and not tables & {Snapshot, Refresh}


def test_a_study_that_nobody_watches_is_computed_now_and_then(admin, worker, computations):
    opened(participants=5)
    for seconds in (0, 60, 600):
        crowd(1)
        pass_seconds(seconds)
        refreshing.keep_snapshots_fresh()
        work()
    assert computations == [8, 24]
    assert "with 24 choices" in text(admin.get(DASHBOARD))


def test_a_page_says_that_computing_failed_and_later_asks_again(admin, worker, monkeypatch):
    def out_of_memory(study):
        raise MemoryError

    opened(participants=5)
    crowd(1)
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "compute_results", out_of_memory)
        assert "could not be computed, because there was not enough memory" in text(computed(admin))
    assert "could not be computed" in text(computed(admin))
    Refresh.objects.update(asked=F("asked") - timedelta(minutes=3))
    assert "with 8 choices" in text(computed(admin))
