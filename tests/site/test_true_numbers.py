"""A study's texts, plans and files say what really happened."""

import json
import re
from collections import Counter
from importlib import import_module

import pytest
from django.apps import apps

from cropping.common.errors import InputError
from studysite.crops.models import MethodVersion
from studysite.imagesets.models import Photo
from studysite.participation.frozen import design_of
from studysite.studies.models import Event, Study
from studysite.upkeep.studies import study_deletion
from tests.helpers import command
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
from tests.site.test_results import archive_of, crowd

pytestmark = pytest.mark.one_machine


def planned(client, page="/new-study/", **changes):
    data = form_data(client.get(page), "#study") | changes | {"plan": "alone"}
    return " ".join(client.post(page, data).content.decode().split())


def figure_of(plan, pattern):
    return float(re.search(pattern, plan)[1])


def words_of(archive, name):
    """An SVG has each line of its text in a comment."""
    return " ".join(re.sub(r"(?s)-->.*?<!--", "", archive.read(name).decode()).split())


def mostly_merged(sets, count, apart):
    boxes = {f"{n}.jpg": "0,0,200,200" if n < apart else "0,0,360,360" for n in range(count)}
    add_boxes("mostly", boxes, sets)
    return ["left", "mostly"]


def test_every_set_meets_every_rival_equally_often():
    add_photos(5, ["a", "b", "c", "d"])
    methods = ["left", "right", "source", "center", "twin"]
    design = {"options_per_trial": 2, "participants": 13, "photos_per_visit": 8}
    study = opened(methods=methods, primary="left", **design)
    design = design_of(study.pk, 1)
    steps = [step for place in range(13) for step in design.schedule(place)]
    met = Counter(
        (design.stimuli[step.stimulus].dataset, frozenset(step.methods)) for step in steps
    )
    for name in "abcd":
        counts = [met[name, frozenset(("left", rival))] for rival in methods[1:]]
        assert 0 < max(counts) <= min(counts) + 1


def test_choices_and_ties_are_counted_apart_everywhere(admin, photos, rendered_formats):
    rendered_formats.add("svg")
    methods = mostly_merged(photos, 8, apart=3)
    draft(methods=methods)
    assert "2 options on 3 photos and 1 option on 5 photos" in text(admin.get("/studies/test/"))
    opened(methods=methods, participants=2)
    for _ in range(2):
        Participant().begin().finish("left")
    found, archive = results(admin)["overall"], archive_of(admin)
    assert (found["choices"], found["ties"]) == (6, 10)
    (pair,) = found["comparisons"]
    assert [pair[key] for key in ("a_wins", "same_crop", "b_wins", "a_photos")] == [6, 10, 0, 3]
    assert found["methods"]["mostly"]["picks"]["best"] == 0
    assert "made 6 choices; a further 10 trials were ties" in archive.read("methods.md").decode()
    for name in ("shares.tex", "comparisons.tex", "figures/shares.svg", "figures/head-to-head.svg"):
        assert "6 choices and 10 ties" in words_of(archive, name)
    assert "6 choices and 10 ties" in text(admin.get("/studies/test/results/"))
    gallery = text(admin.get("/studies/test/photos/"))
    assert (gallery.count("0 choices and 2 ties"), gallery.count("2 of 2")) == (5, 3)


def test_the_planner_and_the_consent_page_time_the_same_real_trials(admin):
    methods = mostly_merged(add_photos(30), 60, apart=30)
    extras = {"practice_trials": 10, "checks": 20, "repeats": 15}
    draft(methods=methods, participants=10, **extras)
    minutes = figure_of(planned(admin, "/studies/test/edit/"), r"about ([\d.]+) minutes")
    assert minutes == pytest.approx(1.5 + ((30 + 5 + 15) * 4 + 20 * 6) / 60, abs=0.1)
    admin.post("/studies/test/act/", {"action": "open"})
    assert f"about {round(minutes)} minutes" in Participant().text
    assert (
        f"about {round(minutes)} minutes"
        in content(admin.get("/studies/test/ethics.html")).decode()
    )


def test_the_planner_goes_by_the_real_pool_and_the_real_merging(admin):
    sets = add_photos(20)
    design = {"methods": ["left", "right"], "participants": 20, "gap": 30}

    def power(**changes):
        return figure_of(planned(admin, **design | changes), r"Power: (\d+)%")

    whole = power()
    assert power(methods=mostly_merged(sets, 40, apart=10)) < whole - 30
    add_boxes("few", {f"{n}.jpg": "0,0,200,200" for n in range(10)}, sets)
    assert power(methods=["left", "few"], leave_out_missing="on") < whole - 30
    marks = Photo.objects.values_list("fingerprint", flat=True)[:30]
    seen = b"".join(int(mark, 16).to_bytes(8, "little") for mark in marks)
    MethodVersion.objects.filter(name="right").update(training_marks=seen)
    assert "On 10 photos" in planned(admin, **design)
    assert power() < whole - 30 < power(keep_trained_photos="on")


@pytest.mark.parametrize(
    ("action", "caveat"), [("reveal", "looked at before the end"), ("close", "closed early")]
)
def test_a_caveat_goes_with_every_result_table_and_figure(
    admin, photos, tmp_path, rendered_formats, action, caveat
):
    if action == "close":  # the other caveat takes the same place in a chart
        rendered_formats.add("svg")
    opened(participants=9)
    crowd(2)
    assert "Interim" in results(admin)["caveats"][0]
    admin.post("/studies/test/act/", {"action": action})
    archive = archive_of(admin)
    (tmp_path / "study.zip").write_bytes(archive.fp.getvalue())
    assert caveat in command("analyse", tmp_path / "study.zip", "--out", tmp_path).stdout
    for name in (
        *("results.json", "shares.csv", "comparisons.csv", "shares.tex", "comparisons.tex"),
        *(f"figures/{name}.svg" for name in ("shares", "shares-by-dataset", "head-to-head")),
    ):
        assert caveat in words_of(archive, name)
        assert (tmp_path / name).read_bytes() == archive.read(name)


@pytest.mark.parametrize("looks_early", [False, True])
def test_a_study_that_filled_and_then_lost_people_was_not_closed_early(admin, photos, looks_early):
    opened(participants=3)
    if looks_early:
        admin.post("/studies/test/act/", {"action": "reveal"})
    crowd(3)
    admin.post("/studies/test/participants/1/", {"erase": ""})
    admin.post("/studies/test/act/", {"action": "close"})
    methods = archive_of(admin).read("methods.md").decode()
    assert "closed early" not in methods + str(results(admin)["caveats"])
    assert "reached its 3 planned participants, and closed with 2" in methods


@pytest.mark.parametrize(("people", "caveats"), [(3, 0), (2, 1)])
def test_the_first_releases_events_become_caveats(admin, photos, people, caveats):
    study = opened(participants=3)
    crowd(people)
    admin.post("/studies/test/participants/1/", {"erase": ""})
    admin.post("/studies/test/act/", {"action": "close"})
    closing = Event.objects.filter(pk=study.events.last().pk)
    closing.update(kind="", text="The study was closed early, with 2 of 3 planned participants.")
    import_module("studysite.studies.migrations.0003_classify_events").classify_events(apps, None)
    assert str(results(admin)["caveats"]).count("closed early") == caveats
    assert archive_of(admin).read("methods.md").decode().count("closed early") == caveats


def test_a_figure_with_the_excluded_has_its_own_name_and_says_so(admin, photos, rendered_formats):
    rendered_formats.add("svg")
    opened(participants=3)
    crowd(3)
    admin.post("/studies/test/participants/1/", {"reason": "late"})
    real, everyone = (
        admin.get(f"/studies/test/figures/shares.svg{q}") for q in ("", "?everyone=1")
    )
    assert real["Content-Disposition"].endswith('"shares.svg"')
    assert everyone["Content-Disposition"].endswith('"shares-with-excluded.svg"')
    assert (b"Includes" in real.content, b"Includes" in everyone.content) == (False, True)


def test_exports_pool_with_their_people_apart_and_never_twice(admin, photos, tmp_path):
    for slug, people in (("test", 2), ("other", 3)):
        opened(slug=slug, participants=people)
        for _ in range(people):
            Participant(f"/s/{slug}/").begin().finish("left")
        (tmp_path / f"{slug}.zip").write_bytes(
            content(admin.get(f"/api/studies/{slug}/archive.zip"))
        )
        add_boxes("left", {f"{n}.jpg": "9,9,99,99" for n in range(8)}, photos)
    assert set(table(admin)["study"]) == {"test"}
    first, second = tmp_path / "test.zip", tmp_path / "other.zip"
    pooled = json.loads(command("analyse", first, second, "--json").stdout)
    assert (pooled["overall"]["participants"], pooled["overall"]["images"]) == (5, 8)
    assert "different versions of left" in pooled["caveats"][1]
    assert "count twice" in command("analyse", first, first, fails=True).stderr


def cloned(client, slug="test", **changes):
    data = form_data(client.get(f"/new-study/?clone={slug}"), "#study") | changes
    assert client.post("/new-study/", data).status_code == 302
    work()
    return Study.objects.latest("pk")


def photos_of(study):
    return set(study.stimuli.values_list("role", "photo"))


@pytest.mark.parametrize("sample", [{}, {"images_per_set": 2}])
def test_a_clone_keeps_its_photos_after_the_sets_grow(admin, photos, sample):
    original = opened(methods=["center", "source"], checks=1, practice_trials=1, **sample)
    add_photos(12)
    clone = cloned(admin)
    assert photos_of(clone) == photos_of(cloned(admin, clone.slug)) == photos_of(original)
    assert photos_of(cloned(admin, same_photos_as="")) != photos_of(original)
    with pytest.raises(InputError, match="the study test-2 uses it"):
        study_deletion(original)


def test_a_clone_that_asks_for_more_photos_than_its_original_drew_says_so(admin, photos):
    opened(images_per_set=2)
    data = form_data(admin.get("/new-study/?clone=test"), "#study") | {"images_per_set": 3}
    assert "Empty this to draw anew" in text(admin.post("/new-study/", data))


def test_clones_get_free_names_and_keep_everyone_apart(admin, photos):
    opened(slug="pilot")
    opened(exclude_studies=["pilot"])
    add_boxes("left", {f"{n}.jpg": "9,9,99,99" for n in range(8)}, photos)
    first, second = cloned(admin), cloned(admin)
    assert (first.slug, second.slug) == ("test-2", "test-3")
    assert {one.slug for one in second.exclude_studies.all()} == {"pilot", "test", "test-2"}
    assert "crops may differ: left" in text(admin.get("/studies/test-2/"))


def test_a_colleague_keeps_the_links_to_studies_that_they_cannot_see(signed_in, photos):
    owner, colleague = signed_in("owner"), signed_in("colleague")
    hidden = opened(owner.user, slug="hidden", images_per_set=1)
    shared = draft(owner.user, exclude_studies=["hidden"], same_photos_as="hidden")
    shared.collaborators.add(colleague.user)
    page = colleague.get("/studies/test/edit/")
    assert "hidden" not in text(page)
    colleague.post("/studies/test/edit/", form_data(page, "#study") | {"title": "Changed"})
    shared.refresh_from_db()
    assert (shared.title, shared.same_photos_as) == ("Changed", hidden)
    for study in (shared, cloned(colleague)):
        assert hidden in study.exclude_studies.all()
