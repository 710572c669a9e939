"""A drawing study, as its page and a researcher use it."""

import pytest

from studysite.participation.simulated import simulate_crowd
from studysite.studies.models import Stimulus, Study
from tests.site.actors import add_photos, opened, results, table
from tests.site.drawing import Drawer

pytestmark = pytest.mark.one_machine
CORNERS = ["x1", "y1", "x2", "y2"]


def stimulus_of(trial):
    token = trial["reference"][0].split("/")[-1].removesuffix(".jpg")
    return Stimulus.objects.get(reference__file=token)


def test_a_crop_is_stored_once_with_the_photos_size_and_no_option_reaches_the_page(photos, admin):
    opened(task="draw", images_per_set=1)
    drawer = Drawer().begin()
    assert drawer.page.select_one("form[data-next] [name=y2]")
    assert "needs JavaScript" in drawer.text
    assert [(trial["size"], trial["options"]) for trial in drawer.trials] == [([480, 360], [])] * 2
    tokens = [option["file"] for one in Stimulus.objects.all() for option in one.options]
    assert not any(token and token in str(drawer.page) for token in tokens)

    stale = Drawer(drawer.url, drawer.client)
    drawer.draw(0, 0, 100, 100).undo().draw(0, 20, 480, 300)
    stale.draw(5, 5, 200, 200)
    drawer.draw(10, 20, 310, 360)
    votes = table(admin)
    assert votes[CORNERS].to_numpy().tolist() == [[0, 20, 480, 300], [10, 20, 310, 360]]
    assert set(zip(votes["width"], votes["height"], strict=True)) == {(480, 360)}
    assert sorted(votes["shown"][0].split("|")) == ["left", "right", "source"]


def test_near_twins_are_each_scored_by_their_own_box(photos, admin):
    opened(task="draw", methods=["left", "twin"], images_per_set=1)
    Drawer().begin().draw(0, 0, 360, 360).draw(0, 0, 360, 360)
    means = {name: one["mean"] for name, one in results(admin)["overall"]["methods"].items()}
    assert means == pytest.approx({"left": 1, "twin": 358 / 360})


def test_a_box_that_is_outside_tiny_or_of_another_shape_is_refused(photos, admin):
    opened(task="draw", methods=["center"], aspects=["1:1"], images_per_set=1)
    drawer = Drawer().begin()
    for box in (
        ("", "", "", ""),
        (-5, 0, 195, 200),
        (0.5, 0, 200, 200),
        (200, 100, 500, 400),
        (200, 200, 100, 100),
        (0, 0, 10, 10),
        (0, 0, 300, 200),
    ):
        assert drawer.reload().draw(*box).response.status_code == 400, box
    drawer.reload().draw(100, 0, 460, 360)
    assert table(admin)[[*CORNERS, "aspect"]].to_numpy().tolist() == [[100, 0, 460, 360, "1:1"]]


def test_careless_drawing_is_flagged_and_careful_drawing_is_not(admin):
    add_photos(3)
    opened(task="draw", checks=1, repeats=3, too_fast_ms=0)

    def careful(trial):
        stimulus = stimulus_of(trial)
        if stimulus.role == "check":
            return stimulus.options[0]["box"]
        start = 30 * int(stimulus.name[0])
        return start, 20, start + 300, 320

    seen = set()

    def forgetful(trial):
        stimulus = stimulus_of(trial)
        is_repeat = stimulus.pk in seen
        seen.add(stimulus.pk)
        return (380, 260, 480, 360) if is_repeat else careful(trial)

    def same(trial):
        return careful(trial) if stimulus_of(trial).role == "check" else (50, 50, 400, 300)

    for box_for in (careful, lambda trial: (0, 0, 480, 360), same, forgetful):
        Drawer().begin().draw_all(box_for)
    flags = Study.objects.get().visits.order_by("number").values_list("flags", flat=True)
    assert list(flags) == [[], ["checks", "uncropped"], ["same_box"], ["redrawn"]]


def test_simulated_people_draw_boxes_of_each_trials_shape(photos, admin):
    methods, aspects = ["center", "source"], ["free", "16:9"]
    opened(task="draw", methods=methods, aspects=aspects, images_per_set=2, participants=3)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    votes = table(admin)
    shapes = (votes["x2"] - votes["x1"]) / (votes["y2"] - votes["y1"])
    assert (shapes[votes["aspect"] == "16:9"] - 16 / 9).abs().max() < 0.02
    assert shapes[votes["aspect"] == "free"].nunique() > 1
