"""A study of several shapes, or of several groups, as its participants and its tables show it."""

import itertools
from collections import Counter

import pytest
from django.test import Client

from cropping.common.errors import InputError
from studysite.imagesets.models import ImageSet
from studysite.participation.frozen import design_of
from studysite.studies.models import Stimulus
from tests.site.actors import (
    Participant,
    add_boxes,
    add_photos,
    draft,
    open_study,
    opened,
    results,
    statuses,
    table,
    text,
)

pytestmark = pytest.mark.one_machine

SHAPES = {"aspects": ["free", "1:1", "16:9"], "methods": ["center", "source"]}
GROUPS = {"groups": {"expert": 1, "novice": 2}}


def test_each_person_sees_a_photo_once_and_each_photo_is_seen_at_each_shape(admin, photos):
    opened(**SHAPES, photos_per_visit=8, participants=3)
    for _ in range(3):
        Participant().begin().finish("center")
    votes = table(admin)
    assert not votes.duplicated(["participant", "image"]).any()
    assert len(votes.drop_duplicates(["image", "aspect"])) == len(votes) == 24
    assert set(votes.groupby(["participant", "aspect"]).size()) <= {2, 3}
    assert results(admin)["overall"]["images"] == 8
    for stimulus in Stimulus.objects.exclude(aspect=""):
        (width, height), *_ = (
            option["size"] for option in stimulus.options if "center" in option["methods"]
        )
        assert width / height == pytest.approx({"1:1": 1, "16:9": 16 / 9}[stimulus.aspect], 0.02)


def test_a_long_visit_goes_through_all_photos_before_it_comes_back_to_one(photos):
    design = design_of(opened(**SHAPES).pk, 1)
    for place in range(30):
        steps = design.schedule(place)
        names = [design.stimuli[step.stimulus].name for step in steps]
        assert len({step.stimulus for step in steps}) == len(steps) == 24
        assert [len(set(names[start : start + 8])) for start in (0, 8, 16)] == [8, 8, 8]
        assert all(first != second for first, second in itertools.pairwise(names))


def test_an_imported_method_shows_its_box_of_each_shape_and_a_missing_one_is_named(photos):
    names = [f"{number}.jpg" for number in range(8)]
    add_boxes("mine", dict.fromkeys(names, "0,0,300,300"), photos)
    settings = {"aspects": ["1:1", "2:1"], "methods": ["mine", "source"]}
    with pytest.raises(InputError, match=r"mine.*2:1"):
        open_study(draft(**settings))
    add_boxes("mine", dict.fromkeys(names, "0,0,400,200"), photos)
    boxes = {(one.aspect, *one.options[0]["box"]) for one in opened(**settings).stimuli.all()}
    assert boxes == {("1:1", 0, 0, 300, 300), ("2:1", 0, 0, 400, 200)}


def test_methods_meet_evenly_within_each_dataset_shape_and_group():
    add_photos(3)
    methods = ["center", "source", "corner"]
    add_boxes_of_two_shapes(methods[-1])
    study = opened(
        aspects=["1:1", "2:1"],
        methods=methods,
        options_per_trial=2,
        photos_per_visit=4,
        groups={"expert": 5, "novice": 14},
    )
    design = design_of(study.pk, 1)
    for group, places in study.groups:
        for place in range(places):
            firsts, seconds = zip(
                *(step.methods for step in design.schedule(place, group)), strict=True
            )
            assert all(abs(firsts.count(name) - seconds.count(name)) <= 2 for name in methods)
        meetings = Counter(
            (design.stimuli[step.stimulus][3:5], frozenset(step.methods))
            for place in range(places)
            for step in design.schedule(place, group)
        )
        for kind in itertools.product(("street", "nature"), ("1:1", "2:1")):
            counts = [
                meetings[kind, frozenset(pair)] for pair in itertools.combinations(methods, 2)
            ]
            assert max(counts) - min(counts) <= 1 <= min(counts)


def add_boxes_of_two_shapes(name):
    for box in ("0,0,200,200", "0,0,200,100"):
        boxes = {f"{number}.jpg": box for number in range(6)}
        add_boxes(name, boxes, list(ImageSet.objects.all()))


def test_each_group_has_its_own_link_and_places(admin, photos):
    opened(admin.user, **GROUPS)
    overview = admin.get("/studies/test/").content.decode()
    assert "/s/test/?group=expert" in overview and "/s/test/?group=novice" in overview
    for link in ("/s/test/", "/s/test/?group=other"):
        assert "link is incomplete" in Participant(link).text
    expert = Participant("/s/test/?group=Expert").begin().finish("left")
    assert "all the participants" in Participant("/s/test/?group=expert").text
    assert "have been saved" in Participant("/s/test/?group=novice", expert.client).text
    Participant("/s/test/?group=novice").begin().finish("right")
    assert results(admin)["rules"]["held"]
    Participant("/s/test/?group=novice").begin().finish("right")
    assert not results(admin)["rules"]["held"]
    chosen = table(admin).groupby("group")["chosen"].agg(list).to_dict()
    assert chosen == {"expert": ["left"] * 8, "novice": ["right"] * 16}
    assert "expert 1 of 1 novice 2 of 2" in text(admin.get("/studies/test/"))


def test_a_personal_link_belongs_to_its_group_whatever_is_added_to_it(admin, photos):
    opened(admin.user, **GROUPS, recruitment="personal")
    admin.post("/studies/test/act/", {"action": "invite", "count": 1, "group": "novice"})
    link, _, group = admin.get("/studies/test/links.csv").getvalue().decode().split()[1].split(",")
    Participant(f"{link}&group=expert").begin().finish()
    assert set(table(admin)["group"]) == {group} == {"novice"}


def test_a_lab_asks_for_the_next_persons_group_and_a_wrong_start_costs_no_place(admin, photos):
    opened(**GROUPS, recruitment="lab")
    computer = Client()

    def offered():
        buttons = Participant(client=computer).page.select("[data-next] [name=group]:enabled")
        return [button["value"] for button in buttons]

    assert offered() == ["expert", "novice"]
    Participant("/s/test/?group=expert", computer).send()
    Participant("/s/test/?group=novice", computer).begin().finish()
    Participant("/s/test/?group=expert", computer).begin().finish()
    assert offered() == ["novice"]
    assert statuses(admin) == ["did not finish", "completed", "completed"]
    assert list(table(admin).drop_duplicates("participant")["group"]) == ["novice", "expert"]
    Participant("/s/test/?group=novice", computer).begin().finish()
    assert "all the participants" in Participant(client=computer).text
