"""Fusions that a study names by their recipes."""

import json
from urllib.parse import quote

import pytest
from bs4 import BeautifulSoup

import cropping
from cropping.common.errors import InputError
from cropping.methods.network import NetworkScorer
from cropping.weights.files import SHIPPED
from studysite.crops import catalogue
from studysite.crops.fusions import add_fusion
from studysite.crops.models import Crop, MethodVersion
from studysite.crops.requesting import request_crops
from studysite.imagesets.renditions import StoredPhoto
from studysite.studies.models import Study
from studysite.studies.study_files import create_study
from tests.helpers import command
from tests.site.actors import (
    Participant,
    add_photos,
    content,
    draft,
    form_data,
    opened,
    submit,
    text,
    work,
)

RECIPE = "mean:aesthetic=2:composition"
LONG = "min:aesthetic=1.25:composition=-0.125:my_own-scorer.safetensors=3:semantic=0.5"
OWN = "my_own-scorer.safetensors"


@pytest.fixture
def photos():
    return add_photos(3, ["street"])


def assert_crops_as(name, source):
    crops = Crop.objects.filter(method__name=name)
    method = cropping.load(source)
    assert [crop.box for crop in crops] == [method.crop(StoredPhoto(c.photo)).box for c in crops]
    assert len(crops) == 3


def test_a_study_of_recipes_runs_to_an_export_and_a_second_wave(admin, photos, tmp_path):
    command("import_weights", SHIPPED / "semantic.safetensors", "--name", OWN, "--title=Ours")
    spellings = [" MEAN: composition=1.0 : aesthetic=2,0", RECIPE, LONG, "left"]
    reordered = ":".join(["min", *LONG.split(":")[:0:-1]])
    study = opened(methods=spellings, primary=reordered, participants=2, checks=0)
    assert (list(study.titles), study.primary) == ([RECIPE, LONG, "left"], LONG)
    assert study.titles[RECIPE] == "Mean (2 × Aesthetic, Composition)"
    assert f"-0.125 × Composition, 3 × Ours [{OWN}]" in study.titles[LONG]
    assert_crops_as(RECIPE, RECIPE)
    assert_crops_as(LONG, LONG.replace(OWN, str(SHIPPED / "semantic.safetensors")))
    assert "of 2 x Aesthetic, Composition" in text(admin.get(f"/method/{quote(RECIPE)}/"))
    assert "no method named" in text(admin.get("/method/a%00/"))
    for _ in range(2):
        Participant().begin().finish(LONG)

    (tmp_path / "votes.csv").write_bytes(content(admin.get("/api/studies/test/votes.csv")))
    analysed = command("analyse", tmp_path / "votes.csv", "--primary", LONG, "--json").stdout
    comparisons = json.loads(analysed)["overall"]["comparisons"]
    assert {(pair["a"], pair["b"]) for pair in comparisons if pair["primary"]} == {
        (LONG, "left"),
        (LONG, RECIPE),
    }

    page = "/studies/test/extend/"
    groups = BeautifulSoup(admin.get(page).content, "html.parser").select(".methods details")
    assert [box["value"] for box in groups[0].select("input")] == [OWN, "right", "twin"]
    assert "already has" in submit(admin, page, recipes="mean:composition:aesthetic=2")
    assert "are one fusion" in submit(admin, page, recipes="mean:aesthetic:composition=.5")
    submit(admin, page, methods=["right"], recipes="max:semantic:aesthetic")
    work()
    assert list(Study.objects.get().titles)[3:] == ["right", "max:aesthetic:semantic"]
    assert "the study test uses it" in command("delete_method", OWN, "--yes", fails=True).stderr


@pytest.mark.one_machine
def test_the_form_keeps_typed_recipes_and_suggests_a_free_link_name(admin, photos):
    typed = {"methods": ["left"], "recipes": f"{RECIPE}\r\nmin:semantic:AESTHETIC, min:oops"}
    start = form_data(admin.get("/new-study/"), "#study")
    refused = admin.post("/new-study/", start | typed)
    assert "no method named 'oops'" in text(refused)
    kept = form_data(refused, "#study")
    assert kept["recipes"].split() == [RECIPE, "min:semantic:AESTHETIC", "min:oops"]
    kept["recipes"] = kept["recipes"].removesuffix("min:oops")
    other_goal = admin.post("/new-study/", kept | {"new_goal": "head-to-head"})
    assert b'<option value="min:semantic:AESTHETIC"' in other_goal.content
    admin.post(
        "/new-study/", form_data(other_goal, "#study") | {"primary": "min:semantic:AESTHETIC"}
    )

    recipes = [RECIPE, "min:aesthetic:semantic"]
    assert list(Study.objects.get(slug="crops").titles) == ["left", *recipes]
    for page in ("/studies/crops/edit/", "/new-study/?clone=crops"):
        data = form_data(admin.get(page), "#study")
        assert (data["recipes"].split(), data["primary"]) == (recipes, recipes[1])
    assert form_data(admin.get("/new-study/"), "#study")["slug"] == "crops-2"


@pytest.mark.one_machine
def test_a_recipe_reuses_scores_and_follows_its_own_scorer(photos, monkeypatch):
    command("import_weights", SHIPPED / "semantic.safetensors", "--name=mine")
    scorers = [catalogue.current(name) for name in ("aesthetic", "composition", "mine")]
    request_crops(photos[0].members.values_list("photo", flat=True), scorers)
    work()
    with monkeypatch.context() as no_network:
        no_network.delattr(NetworkScorer, "compute_scores")
        draft(methods=["mean:ac:mine=2", "left"], primary="mean:ac:mine=2")
    assert_crops_as("mean:ac:mine=2", "mean:ac:semantic=2")

    command("rename_method", "mine", "a1")
    study = draft(methods=["mean:ac:a1=2", "left"], slug="other")
    assert catalogue.name_today(Study.objects.get(slug="test").methods[0]) == "mean:ac:a1=2"
    assert "Take it out of other and test" in command("retire_method", "a1").stderr
    assert not catalogue.is_offered(study.methods[0])
    for slug in ("test", "other"):
        command("delete_study", slug, "--yes")
    command("delete_method", "a1", "--yes")
    assert not MethodVersion.objects.filter(name__contains=":").exists()


@pytest.mark.one_machine
def test_a_recipe_says_what_it_is_or_why_it_is_none(photos):
    acs = catalogue.look_up("mean:semantic:aesthetic:composition")
    assert acs.card.title == "Mean (Aesthetic, Composition, Semantic) = ACS"
    assert acs.library_version == catalogue.look_up("acs").library_version
    assert catalogue.look_up("mean:aesthetic=3:semantic=0").card.title.endswith(") = Aesthetic")
    first, second = map(catalogue.look_up, ["mean:vfn:semantic", "mean:semantic:vfn"])
    assert first.name != second.name
    assert "on the candidates of Semantic" in second.card.architecture
    for part in ("vfn", "semantic"):
        seen = set(catalogue.look_up(part).training_photos)
        assert seen and seen <= set(first.training_photos)

    add_fusion("taste", RECIPE, "Fitted.", acs.training_photos[:0])
    for recipe, cause in {
        f"mean:{SHIPPED}/gaic.safetensors": "not a recipe",
        "mean:gaic.safetensors": "no method named",
        "median:aesthetic": "not a recipe",
        "mean:aesthetic+semantic": "not a recipe",
        "mean:aesthetic=1e9": "not a recipe",
        "mean:": "not a recipe",
        "mean:aesthetic=0": "not all",
        "mean:aesthetic=1000000": "give weights from",
        "mean:semantic:semantic": "twice",
        "mean:a:b:c:d:e:f:g": "up to 6 scorers",
        "mean:" + "a" * 200: "up to 200 characters",
        "mean:left:semantic": "can't be fused",
        "mean:center:semantic": "can't be fused",
        "mean:taste:semantic": "fitted to votes",
        "mean:aesthetic=4:composition=2": "are one fusion",
    }.items():
        with pytest.raises(InputError, match=cause):
            create_study({"slug": "test", "methods": [RECIPE, recipe]})
