"""One person can't fill a public link unnoticed, nor block it."""

from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F
from django.test import Client
from PIL import Image

from cropping.images.sources import folder_entries
from studysite.core import files
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.participation.forgetting import forget
from studysite.participation.models import Arrival, Visit
from studysite.studies.models.options import option_file
from tests.helpers import DEMO
from tests.site.actors import Participant, opened, pass_minutes, statuses, table, text

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]


def from_address(address):
    return Participant(client=Client(REMOTE_ADDR=address))


def flags(admin):
    return list(table(admin, "participants.csv")["flags"])


@pytest.mark.parametrize(
    ("seconds", "claims", "is_flagged"),
    [
        (0, [2000] * 8, True),
        (0, [9000] + [""] * 7, True),
        (7, [2000] * 5 + [60_000] * 3, True),  # more than the visit took
        (60, [300] * 8, True),
        (60, [2000] * 8, False),  # they waited offline, and came in a burst
    ],
)
def test_speed_is_judged_by_the_servers_clock_too(admin, seconds, claims, is_flagged):
    opened(too_fast_ms=1500)
    person = Participant().begin()
    pass_minutes(seconds / 60)
    for step, milliseconds in enumerate(claims):
        person.send(option=1 + step % 3, milliseconds=milliseconds)
    assert flags(admin) == ["speed" if is_flagged else ""]


def test_many_visits_from_one_address_are_flagged_but_count_and_the_address_is_forgotten(admin):
    opened(too_fast_ms=0)
    for address in ["192.0.2.1"] * 4 + [f"2001:db8::{n}" for n in range(6)]:
        from_address(address).begin().pick()
    assert flags(admin) == [""] * 4 + ["address"] * 6
    assert set(statuses(admin)) == {"under way"}
    assert "6 came from a network address" in text(admin.get("/studies/test/results/"))
    assert "192.0.2.1" not in str(list(Arrival.objects.values()))
    forget()
    assert Arrival.objects.exists()
    Arrival.objects.update(time=F("time") - timedelta(hours=23.5))
    forget()
    assert not Arrival.objects.exists()
    from_address("192.0.2.1").begin()
    assert flags(admin) == [""] * 4 + ["address"] * 6 + [""]


def test_a_study_can_choose_to_exclude_for_the_address_but_a_lab_is_never_flagged(admin):
    opened(exclude_on=["address"], participants=6)
    for _ in range(5):
        Participant().begin().finish()
    from_address("192.0.2.1").begin().finish()
    assert statuses(admin) == ["excluded"] * 5 + ["completed"]
    opened(slug="lab", recruitment="lab")
    for _ in range(6):
        Participant("/s/lab/").send()
    assert not Visit.objects.filter(study__slug="lab", shares_address=True).exists()


def test_a_place_that_nobody_starts_is_soon_offered_again(admin):
    opened(participants=2)
    Participant().begin().pick()
    Participant().begin()
    assert "All places are taken" in Participant().text
    pass_minutes(3)
    Participant().begin().finish()
    assert "All places are taken" in Participant().text
    assert statuses(admin) == ["under way", "did not finish", "completed"]


@pytest.mark.parametrize("options_per_trial", [2, 3])
def test_checks_look_like_trials_and_file_size_does_not_give_the_answer(options_per_trial):
    for folder in ("outdoors", "close-ups"):
        list(import_entries(image_set_named("real"), folder_entries(DEMO / folder)))
    study = opened(
        image_sets=["real"],
        methods=["center", "source", "smartcrop"],
        aspect="1:1",
        options_per_trial=options_per_trial,
        checks=20,
    )
    trials = {one.photo_id: one for one in study.stimuli.filter(role="trial")}
    is_largest = []
    for check in study.stimuli.filter(role="check"):
        trial = trials[check.photo_id]
        assert 2 <= len(check.options) <= max(2, min(options_per_trial, len(trial.options)))
        shapes = [np.divide(*option["size"]) for option in trial.options]
        for option in check.options:
            assert np.abs(np.divide(*option["size"]) / shapes - 1).min() < 0.05
        sizes = [len(files.read(option_file(option["file"]))) for option in check.options]
        assert max(sizes) / min(sizes) < 1.5
        is_largest.append(sizes[0] == max(sizes))
        intact, *ruined = (seams(option) for option in check.options)
        assert min(ruined) > 1.2 * intact
    assert len(is_largest) == 20
    assert sum(is_largest) < 14


def seams(option):
    """How much sharper the edges between JPEG's blocks are than those within them."""
    with files.default_storage.open(option_file(option["file"])) as file:
        steps = np.diff(np.asarray(Image.open(file).convert("L"), float), axis=1) ** 2
    return steps[:, 15::16].mean() / steps[:, 7::16].mean()
