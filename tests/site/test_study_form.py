"""The study form starts from a goal, and study files give the same settings."""

import json

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from cropping.common.errors import InputError
from studysite.crops.catalogue import method_names
from studysite.studies.models import Study
from studysite.studies.study_files import create_study, read_study_file, settings_of
from tests.helpers import encoded, picture
from tests.site.actors import form_data, opened, text

pytestmark = pytest.mark.one_machine

METHODS = ["left", "right", "source"]


def soup(response):
    return BeautifulSoup(response.content, "html.parser")


def pressed(response):
    return soup(response).select_one("[aria-pressed=true]")["value"]


def is_hidden(response, name):
    return bool(soup(response).select(f"[hidden] [data-field={name}]"))


def change_goal(client, page, goal, address="/new-study/", **typed):
    return client.post(address, form_data(page, "#study") | typed | {"new_goal": goal})


def save(client, page, **typed):
    response = client.post("/new-study/", form_data(page, "#study") | {"methods": METHODS} | typed)
    assert response.status_code == 302, soup(response).select(".errorlist")
    return Study.objects.latest("pk")


def from_file(folder, content, name="test"):
    (folder / f"{name}.toml").write_text(content, "utf-8")
    return create_study(read_study_file(folder / f"{name}.toml"))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value)


def test_a_change_of_goal_keeps_what_was_typed_and_saves_nothing(admin, photos):
    first = admin.get("/new-study/")
    assert pressed(first) == "recommended"
    assert is_hidden(first, "scale")
    typed = {
        "slug": "mine",
        "participants": "12",
        "methods": METHODS,
        "consent": "Our own words",
        "aspects": ["1:1"],
        "other_aspects": "21:",
        "best_and_worst": ["on"],
        "hourly_rate": "20",
    }
    rating = change_goal(admin, first, "rate", gap=10, **typed)
    shown = form_data(rating, "#study")
    assert {key: shown[key] for key in typed} == typed
    assert (pressed(rating), shown["task"], shown["photos_per_visit"]) == ("rate", "rate", "15")
    assert (shown["title"], shown["gap"]) == ("How good are these crops?", "")
    assert is_hidden(rating, "best_and_worst")
    assert not is_hidden(rating, "scale")
    assert not soup(rating).select(".errorlist")
    back = form_data(change_goal(admin, rating, "recommended"), "#study")
    tokens = {key: back[key] for key in ("csrfmiddlewaretoken", "form_key")}
    assert back == form_data(first, "#study") | typed | tokens
    assert not Study.objects.exists()


def test_mine_against_each_rival_needs_my_method_and_a_draft_can_change_its_goal(admin, photos):
    page = change_goal(admin, admin.get("/new-study/"), "head-to-head", methods=METHODS)
    assert "Say which method is yours" in text(admin.post("/new-study/", form_data(page, "#study")))
    study = save(admin, page, primary="left")
    assert (study.primary, study.options_per_trial) == ("left", 2)

    address = "/studies/crops/edit/"
    assert pressed(admin.get(address)) == "head-to-head"
    ranking = change_goal(admin, admin.get(address), "rank", address, methods=["left", "twin"])
    admin.post(address, form_data(ranking, "#study"))
    study = Study.objects.get()
    assert (study.task.name, study.options_per_trial, study.primary) == ("rank", None, "left")
    assert list(study.titles) == ["left", "twin"]


def test_settings_that_the_browser_hides_get_their_defaults(admin, photos):
    hidden = {"scale": "One label", "allowed_failed_checks": 3, "sona_url": "no", "participants": 7}
    study = save(admin, admin.get("/new-study/"), checks=0, groups="Expert: 2; novice=3", **hidden)
    assert (study.groups, study.participants) == ([["expert", 2], ["novice", 3]], 5)
    assert (study.allowed_failed_checks, study.service_settings["sona_url"]) == (0, "")
    assert study.task_settings["scale"] == []


def test_scales_and_shapes_are_ticked_or_typed(admin, photos):
    page = admin.get("/new-study/?preset=rate")
    assert list(save(admin, page, slug="a").task.scale) == [
        *("Bad", "Poor", "Fair", "Good", "Excellent")
    ]
    study = save(admin, page, slug="b", named_scale="three", aspects=["free", "16:9"])
    assert (list(study.task.scale), study.aspects) == (["Bad", "Normal", "Good"], ["free", "16:9"])
    study = save(admin, page, slug="it", named_scale="three", language="it")
    assert study.task.scale[1] == "Normale"
    study = save(admin, page, slug="c", scale="No\r\nYes", aspects=[], other_aspects="1,91:1, 2:1")
    assert (list(study.task.scale), study.aspects) == (["No", "Yes"], ["1.91:1", "2:1"])
    again = form_data(admin.get("/studies/b/edit/"), "#study")
    assert (again["named_scale"], again["scale"]) == (["three"], "")


def test_every_method_is_in_a_group_with_a_line_of_its_own(admin, photos):
    groups = soup(admin.get("/new-study/")).select(".methods details")
    lines = {
        label.input["value"]: label.select_one(".help").text
        for group in groups
        for label in group.select("label")
    }
    assert sorted(lines) == sorted(method_names())
    assert "Imported for nature, street" in lines["left"]
    assert [box["value"] for box in groups[0].select("input")] == ["left", "right", "twin"]
    built_in = [line for name, line in lines.items() if name not in ("left", "right", "twin")]
    assert len(set(built_in)) == len(built_in)
    assert "Plug-ins" not in groups[-1].summary.text


@pytest.mark.parametrize(
    "given",
    [
        {"aspect": "16:9", "primary": "left", "participants": 9, "looks": [3, 6], "repeats": 1},
        {"task": "rate", "scale": ["No", "Yes"], "groups": {"zoo": 1, "art": 2}, "question": "Ok?"},
        {"task": "draw", "aspects": ["1:1", "free"], "methods": ["left"]},
    ],
)
def test_the_settings_of_a_study_make_the_same_study_as_a_file(photos, tmp_path, given):
    first = settings_of(create_study({"slug": "first", "methods": METHODS} | given))
    assert {key: first[key] for key in given} == given
    first["slug"] = "second"
    lines = [f"{key} = {toml(value)}" for key, value in first.items() if value is not None]
    assert settings_of(from_file(tmp_path, "\n".join(lines))) == first


def test_a_file_overrides_its_presets_task_and_places(photos, tmp_path):
    methods = f"methods = {toml(METHODS)}\n"
    study = from_file(tmp_path, methods + 'preset = "rate"\ngroups = { a = 1, b = 2 }')
    assert (study.task.name, study.participants) == ("rate", 3)
    study = from_file(tmp_path, 'preset = "head-to-head"\ntask = "Draw"\naspect = "1,5"')
    assert (study.task.name, study.options_per_trial, study.aspects) == ("draw", None, ["1.5"])


def test_a_faulty_study_file_names_the_cause(photos, tmp_path):
    faults = {
        'aspect = "1:1"\naspects = ["1:1"]': "not both",
        'aspect = ["1:1", "4:3"]': "several go in aspects",
        'aspects = ["16:9", "1.78"]': "1.78 is given twice",
        "aspects = { a = 1 }": "aspects takes one value, or a list",
        "aspects = [true]": "aspects takes a value, not true or false",
        "groups = { a = 1, b = 2 }\nparticipants = 4": "3 places in all, not 4",
        "groups = { a = 10, b = 10 }\nlooks = [5]": "fill at different rates",
        'groups = ["a", "b"]': "groups takes each group's places",
        "groups = { a = 1.5 }": "whole number of places",
        "groups = { a = true }": "whole number of places",
        'groups = { "a = 1, b" = 2 }': "in one word",
        "groups = { a = 1, A = 2 }": "a is given twice",
        'scale = ["Bad", "Good"]': 'scale does not apply to task = "choose"',
        'task = "rate"\nscale = ["good", "normal", "bad"]': "worst label first",
        'task = "rank"\nno_preference = true': "no_preference does not apply",
        'task = "draw"\noptions_per_trial = 2': "options_per_trial does not apply",
        'task = "rating"\nscale = ["Bad", "Good"]': "task: .* rating is not one of",
        'task = "rank"\nmethods = ["left"]': "from 2",
        'task = "rate"\nmethods = []': "from 1",
        'show_original = "no"': "true or false",
        'question = ["Which?"]': "question takes one value",
        'preset = "head-to-head"\nmethods = ["left", "acs"]': "needs to know your method",
    }
    for content, message in faults.items():
        with pytest.raises(InputError, match=message):
            from_file(tmp_path, content)
    assert not Study.objects.exists()


def test_a_clone_with_another_goal_gets_that_tasks_instructions(admin, photos):
    opened(images_per_set=1)
    added = {
        "questions-0-name": "job",
        "questions-0-text": "Your job?",
        "questions-0-choices": "Art\r\nOther",
        "examples-0-upload": SimpleUploadedFile("good.jpg", encoded(picture(9))),
    }
    page = change_goal(admin, admin.get("/new-study/?clone=test"), "rank", **added)
    clone = save(admin, page)
    assert (clone.questions[0]["choices"], clone.examples.count()) == (["Art", "Other"], 1)
    assert (clone.task.name, clone.instructions, clone.same_photos_as.slug) == ("rank", "", "test")
