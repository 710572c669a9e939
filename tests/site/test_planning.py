"""The study form's planner, with a worker up."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.db.models.functions import Now

from studysite.planning.models import PlanRequest, Simulation
from studysite.stats.power import planner
from studysite.work.models import Worker
from tests.site.actors import form_data, text, work

pytestmark = pytest.mark.usefixtures("photos")


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    """The numbers of participants of the designs that have been simulated."""
    Worker.objects.create(name="idle", queues=["cpu"], last_seen=Now() + timedelta(hours=1))
    participants, plan = [], planner.plan

    def noting(design, *arguments):
        participants.append(design.participants)
        return plan(design, *arguments)

    monkeypatch.setattr(planner, "plan", noting)
    return participants


def new_form(client):
    form = form_data(client.get("/new-study/"), "#study")
    return form | {"methods": ["left", "right"], "participants": 5, "plan": "alone"}


def panel(client, form, **changes):
    return client.post("/new-study/", form | changes).text


def test_only_a_forms_latest_question_is_simulated_and_each_design_once(admin, simulated):
    form, other_tab = new_form(admin), new_form(admin)
    for participants in (3, 4, 5, 5):
        assert "data-pending" in panel(admin, form, participants=participants)
    assert "data-pending" in panel(admin, other_tab)
    assert not simulated
    work()
    assert "Power: " in (answer := panel(admin, form))
    assert panel(admin, other_tab) == answer
    assert simulated == [5]

    panel(admin, form, participants=6)
    for model in (PlanRequest, Simulation):
        model.objects.update(created=F("created") - timedelta(hours=2))
    panel(admin, other_tab)
    assert (PlanRequest.objects.count(), Simulation.objects.count()) == (1, 0)


def test_without_javascript_pressing_plan_again_shows_the_answer(admin):
    waiting = admin.post("/new-study/", new_form(admin) | {"plan": "page"})
    assert "Press Plan again" in text(waiting)
    work()
    again = form_data(waiting, "#study") | {"plan": "page"}
    assert "Power: " in text(admin.post("/new-study/", again))


def test_a_refusal_a_cancellation_and_a_lost_worker_all_end_the_wait(admin):
    form = new_form(admin)
    assert "Choose from 2" in panel(admin, form, methods=["left"])
    panel(admin, form, participants=1)
    work()
    assert "at least two each" in panel(admin, form, participants=1)
    panel(admin, form)
    admin.post("/status/3/", {"cancel": ""})
    assert "an admin cancelled it" in panel(admin, form)
    assert "data-pending" in panel(admin, form)
    Worker.objects.all().delete()
    assert "Power: " in panel(admin, form)


def test_the_tasks_own_settings_reach_the_worker(admin):
    form, minutes = new_form(admin) | {"methods": ["left", "right", "source"]}, []
    form.pop("best_and_worst", None)
    for settings in ({}, {"best_and_worst": "on"}):
        panel(admin, form, **settings)
        work()
        minutes.append(float(re.search(r"([\d.]+) minutes", panel(admin, form, **settings))[1]))
    assert minutes[0] < minutes[1]


def test_each_task_is_planned_in_its_own_units_with_the_forms_shapes_and_groups(admin):
    Worker.objects.all().delete()
    form = new_form(admin) | {"photos_per_visit": 4}
    assert "a gap of 10 points in how often" in panel(admin, form)
    assert "a gap of 0.5 places in mean rank" in panel(admin, form, task="rank", gap=0.5)
    assert "lies between 0 and 1 here" in panel(admin, form, task="rank", gap=10)
    assert "One method has nothing" in panel(admin, form, task="draw", methods=["left"])
    rated = panel(
        admin,
        form,
        task="rate",
        scale="Bad\nFair\nGood",
        aspects=["free", "1:1"],
        groups="expert = 3, novice = 9",
    )
    assert "mean rating on a scale of 3" in rated
    assert "The group novice alone (9 participants)" in rated
    assert "On 8 photos at 2 shapes" in rated
