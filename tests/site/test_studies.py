import io
from collections import Counter

import pytest
from PIL import Image

from cropping.common.errors import InputError
from studysite.participation.models import Visit
from studysite.studies.models import Study
from studysite.studies.study_files import create_study, presets, read_study_file
from tests.site.actors import (
    Participant,
    add_boxes,
    add_photos,
    content,
    draft,
    form_data,
    opened,
    results,
    table,
    text,
    work,
)


def test_a_study_is_planned_made_previewed_and_opened_in_the_browser(signed_in, photos):
    researcher = signed_in("researcher")
    data = form_data(researcher.get("/new-study/"), "#study") | {
        "slug": "test",
        "methods": ["left", "right"],
        "images_per_set": 3,
    }
    assert b"Power: " in researcher.post("/new-study/", data | {"plan": "alone"}).content
    assert not Study.objects.exists()
    researcher.post("/new-study/", data)
    assert "still preparing" in text(researcher.post("/studies/test/act/", {"action": "open"}))
    work()
    assert "Which looks best?" in text(researcher.get("/studies/test/preview/?page=trials"))
    assert "Practice" in text(
        researcher.post("/studies/test/preview/?page=trials", {"step": 0, "option": 1}, follow=True)
    )
    packet = content(researcher.get("/studies/test/ethics.html")).decode()
    assert all(
        part in packet
        for part in (
            "planned sample is 40",
            "failed attention checks",
            "data:image/jpeg",
            "voluntary",
        )
    )
    assert "not started yet" in Participant().text
    assert not Visit.objects.exists()
    researcher.post("/studies/test/act/", {"action": "open"})
    assert "design can't change" in text(researcher.post("/studies/test/edit/", data | {"seed": 5}))
    Participant().begin().finish()
    assert Counter(table(researcher)["kind"]) == {"vote": 6, "check": 2, "practice": 1}
    assert "close it before you delete it" in text(researcher.post("/studies/test/delete/"))


def test_a_clone_has_the_same_photos_another_method_and_fresh_participants(admin, photos):
    first = opened(images_per_set=2)
    person = Participant().begin()
    admin.post(
        "/new-study/",
        form_data(admin.get("/new-study/?clone=test"), "#study") | {"methods": ["twin", "right"]},
    )
    work()
    admin.post("/studies/test-2/act/", {"action": "open"})
    clone = Study.objects.get(slug="test-2")
    assert set(clone.stimuli.values_list("photo")) == set(first.stimuli.values_list("photo"))
    assert "related study" in Participant("/s/test-2/", person.client).text
    assert Participant("/s/test-2/").begin().options


def test_the_sample_follows_the_seed(photos):
    def sample(slug, seed):
        return set(
            draft(slug=slug, images_per_set=2, seed=seed).stimuli.values_list("name", flat=True)
        )

    assert sample("a", 1) == sample("b", 1) != sample("c", 2)


def test_an_open_study_keeps_its_crops_when_a_method_gets_a_new_version(admin, photos):
    opened(methods=["left", "source"])
    add_boxes("left", {f"{n}.jpg": "9,9,99,99" for n in range(8)}, photos)
    Participant().begin().finish()
    assert set("|".join(table(admin)["boxes"]).split("|")) == {"0 0 360 360", "0 0 480 360"}


def test_trials_are_blind(photos):
    opened(methods=["left", "right", "twin", "source"])
    person = Participant().begin()
    responses = [person.client.get(address) for address in person.options]
    images = [Image.open(io.BytesIO(response.content)) for response in responses]
    assert len(images) == 3  # the twins are one option
    assert all(image.width * image.height == pytest.approx(360 * 300, rel=0.01) for image in images)
    assert len({repr((image.info, image.quantization)) for image in images}) == 1
    assert (
        len(
            {
                frozenset((k, v) for k, v in response.headers.items() if k != "Content-Length")
                for response in responses
            }
        )
        == 1
    )
    assert not any(
        name in person.response.content.decode() for name in ("left", "right", "twin", "source")
    )
    assert person.page.select_one(".reference img")["src"] not in person.options


def test_a_photo_whose_options_all_merge_is_a_tie_that_costs_no_trial(admin, photos):
    add_boxes(
        "mostly", {f"{n}.jpg": "0,0,360,360" if n > 1 else "0,0,200,200" for n in range(8)}, photos
    )
    opened(methods=["left", "mostly"])
    assert Participant().begin().pick("left").pick("left").text.startswith("Thank you")
    assert Counter(table(admin)["kind"]) == {"vote": 2, "tie": 6}
    assert results(admin)["overall"]["methods"]["left"]["share"] == 5 / 8
    opened(slug="ties", methods=["left", "twin"])
    assert Participant("/s/ties/").begin().text.startswith("Thank you")
    assert len(table(admin, slug="ties")) == 8


def test_order_is_balanced_for_each_participant_and_each_photo_after_merging(admin):
    add_photos(6)
    opened(methods=["left", "right", "twin", "source"])
    for _ in range(3):
        Participant().begin().finish()
    votes = table(admin)
    votes["place"] = votes["shown"].map(lambda shown: shown.split("|").index("left+twin"))
    assert set(votes.groupby(["participant", "place"]).size()) == {4}
    assert set(votes.groupby(["image", "place"]).size()) == {1}


def test_visits_rotate_through_a_pool_in_pairs_against_the_main_method(admin):
    add_photos(13)
    opened(
        methods=["center", "left", "right", "source"],
        photos_per_visit=8,
        options_per_trial=2,
        primary="center",
    )
    for _ in range(4):
        Participant().begin().finish()
    votes = table(admin)
    assert Counter(Counter(votes["image"]).values()) == {1: 24, 4: 2}
    assert set(votes.groupby(["participant", "dataset"]).size()) == {4}
    pairs = Counter(frozenset(shown.split("|")) for shown in votes["shown"])
    assert all("center" in pair and 9 <= count <= 12 for pair, count in pairs.items())


def test_a_fixed_aspect_ratio_binds_computed_and_imported_crops(admin, photos):
    assert "right's crop is not 1:1" in draft(aspect="1:1").stimuli.first().problem
    opened(methods=["semantic", "left"], aspect="1:1", merge_iou=1)
    Participant().begin().finish()
    for box in "|".join(table(admin)["boxes"]).split("|"):
        x1, y1, x2, y2 = map(int, box.split())
        assert x2 - x1 == y2 - y1


@pytest.mark.parametrize("name", presets())
def test_presets_make_studies(name, photos, tmp_path):
    (tmp_path / "Mine.toml").write_text(
        f'Preset = "{name}"\r\nslug = "mine"\r\nImage-Sets = "STREET"', "utf-8-sig"
    )
    study = create_study(read_study_file(tmp_path / "Mine.toml"))
    assert len(study.methods) == (4 if name == "paper-criteria" else 5)
    assert study.stimuli.filter(role="trial").count() == 4


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"participant": 3}, "did you mean participants"),
        ({"methods": ["acs", "magic"]}, "no method named 'magic'"),
        ({"methods": ["acs"]}, "from 2"),
        ({"image_sets": ["sea"]}, "nature, street"),
        ({"participants": 0}, "participants"),
        ({"best_and_worst": "no"}, "true or false"),
        ({"primary": "left"}, "not one of"),
        ({"looks": [5]}, "looks"),
        ({"recruitment": "prolific"}, "completion_code"),
        ({"recruitment": "sona", "sona_url": "https://example.org"}, "sona-systems"),
    ],
)
def test_a_faulty_study_file_names_the_cause(photos, given, message):
    with pytest.raises(InputError, match=message):
        create_study({"slug": "test"} | given)
    assert not Study.objects.exists()
