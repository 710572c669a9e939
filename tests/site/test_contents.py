"""Tags and people, from their files to a study's splits and its audit of the main person."""

import io
import json
import zipfile
from functools import partial

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from scipy.stats import binomtest

from cropping.images.sources import Entry
from cropping.methods.people import NoDetector
from studysite.contents import people
from studysite.contents.models import PhotoTags
from studysite.imagesets.importing import import_entries
from studysite.results.reports import figures
from tests.helpers import command, encoded, picture
from tests.site.actors import (
    Participant,
    add_boxes,
    content,
    form_data,
    opened,
    results,
    submit,
    table,
    text,
    work,
)

# `left` is 0,0,360,360 and `right` is 120,60,480,360. The first overruns `left` by two pixels.
PEOPLE = """image,x1,y1,x2,y2
0.jpg,200,100,362,300
0.jpg,0,0,20,20
1.jpg,10,70,110,300
2.jpg,200,10,300,300
3.jpg,60,100,200,300
"""


@pytest.fixture
def run(tmp_path):
    """Runs a command on a file with this text, and gives what it says."""

    def run(name, csv, *options, **more):
        (tmp_path / "file.csv").write_text(csv)
        return command(name, tmp_path / "file.csv", *options, **more).stderr

    return run


def rates(part, method):
    return {name: rate["mean"] for name, rate in part["methods"][method]["rates"].items()}


def test_tags_and_people_reach_the_results_and_outlast_a_photos_place_in_its_set(
    admin, photos, run, monkeypatch, no_reports
):
    opened()
    command("close_study", "test")
    assert results(admin)["main_person"] is None
    run("import_people", PEOPLE)
    run("import_tags", "image,Skin tone\n0,dark\n1,Dark\n2,light\n", "--set=street")
    audit = results(admin)["main_person"]
    assert (audit["overall"]["photos"], audit["unknown_photos"], audit["all_photos"]) == (4, 4, 8)
    assert rates(audit["overall"], "right") == {
        "kept": 0.25, "cut": 0.5, "lost": 0.25, "cut_or_lost": 0.75, "top_cut": 0.5,
    }  # fmt: skip
    never = audit["overall"]["methods"]["left"]["rates"]["cut_or_lost"]
    assert (never["mean"], never["high"]) == (0, pytest.approx(binomtest(0, 4).proportion_ci()[1]))
    by_tone = audit["by_column"]["skin_tone"]
    assert (rates(by_tone["parts"]["dark"], "right")["lost"], by_tone["photos_left_out"]) == (
        0.5,
        1,
    )

    command("remove_photos", "street", "0.jpg", "--yes")
    boxes = iter([[[0, 0, 99.6, 100]], [], [], []])
    monkeypatch.setattr(people, "detect", lambda *_: np.reshape(next(boxes), (-1, 4)))
    assert "people in 1 and nobody in 3" in command("find_people", "nature").stderr
    assert "Not known: 0" in command("find_people", "nature").stderr
    assert results(admin)["main_person"]["model_labelled_people"] == 1
    columns = ["people", "people_source", "person_x2", "skin_tone"]
    assert table(admin, "photos.csv")[columns].to_numpy()[[0, 3, 4, 5]].tolist() == [
        ["yes", "given", "362", "dark"],
        ["yes", "given", "200", ""],
        ["yes", "model-labelled", "100", ""],
        ["no", "model-labelled", "", ""],
    ]
    assert "model-labelled in 4 photos" in table(admin, "main_person.csv")["caveats"][0]
    assert "Nobody found (model-labelled)" in text(admin.get(f"/sets/{photos[1].pk}/contents/"))


@pytest.mark.one_machine
def test_splits_of_photos_leave_the_verdict_and_a_question_alone_and_analyse_gives_them(
    admin, photos, run, tmp_path, monkeypatch
):
    tall = [Entry(f"{n}.jpg", partial(encoded, picture(n, (480, 600)))) for n in (8, 9)]
    list(import_entries(photos[0], tall))
    for name, box in (("left", "0,0,360,360"), ("right", "120,60,480,360")):
        add_boxes(name, {"8.jpg": box, "9.jpg": box}, photos, aspect="free")
    opened(participants=2, methods=["left", "right"], ask_background=True)
    run("import_people", PEOPLE)
    for age, liked in (("18-24", "left"), ("65+", "right")):
        held = results(admin)["main_person"]["overall"]["methods"]["right"]["rates"]["cut"]
        assert held == {"mean": 0.5, "low": None, "high": None}
        Participant().send().send(age=age).finish(liked)
    before = results(admin)
    run("import_tags", "image,age\n0,child\n1,child\n2,adult\n3,adult\n", "--set=street")
    run("import_tags", "image,tags\n4,night; dog\n5,night\n6,\n7,people\n", "--set=nature")
    after = results(admin)
    assert (after["overall"], after["splits"]["age"]) == (
        before["overall"],
        before["splits"]["age"],
    )
    photos_by_value = {
        column: {value: result["images"] for value, result in split["results"].items()}
        for column, split in after["splits"].items()
    }
    assert photos_by_value == {
        "age": {"18-24": 10, "65+": 10},
        "orientation": {"landscape": 8, "portrait": 2},
        "photo_age": {"adult": 2, "child": 2},
        "dog": {"yes": 1, "no": 3},
        "night": {"yes": 2, "no": 2},
        "tagged_people": {"yes": 1, "no": 3},
    }
    assert "because this is not known: 6 photos" in after["splits"]["night"]["verdict"]
    assert "without night" in text(admin.get("/studies/test/results/?by=night"))

    monkeypatch.setattr(figures, "draw", lambda *_: b"")
    export = content(admin.get("/api/studies/test/archive.zip"))
    with zipfile.ZipFile(io.BytesIO(export)) as archive:
        names = archive.namelist()
        assert "Clopper and Pearson" in archive.read("methods.md").decode()
    assert {"comparisons-by-night.tex", "main-person-by-age.tex"} <= set(names)
    assert [name for name in names if name.startswith("figures/") and "night" in name] == []
    (tmp_path / "all.zip").write_bytes(export)
    again = json.loads(command("analyse", tmp_path / "all.zip", "--by=Night", "--json").stdout)
    assert (again["splits"], again["main_person"]) == (after["splits"], after["main_person"])
    assert again["overall"]["by"] == after["splits"]["night"]["results"]


@pytest.mark.one_machine
def test_a_file_of_tags_is_read_as_people_save_it_or_refused_with_the_cause(photos, run):
    street = photos[0]

    def stored():
        return list(street.photo_tags.order_by("photo").values_list("values", "words"))

    run("import_tags", "image,scene,tags\n0.jpg,indoor,a dog|photo\n1.jpg,,\n", "--set=street")
    clean = stored()
    assert clean == [({"scene": "indoor"}, ["a_dog", "tagged_photo"]), ({}, [])]
    for saved in (
        "\ufeffMy labels;;\n\nFile name;SCENE;Tags\r\n"
        'C:\\x\\0.JPG; indoor ;"A dog; photo"\r\n1;NA;none',
        ",image,scene,tags\n0,0.png,indoor,a dog,photo\n1,street/1.jpg\n",
        "image,scene,tags\n0.jpg,indoor,a dog;photo\n0.jpg,Indoor,\n1.jpg,,\n",
    ):
        street.photo_tags.all().delete()
        run("import_tags", saved, "--set=street")
        assert stored() == clean, saved
    for faulty, cause in {
        "0.jpg,indoor": "needs a header",
        "image,group,width\n0,a,3": "have group and width already",
        "image,a,A\n0,x,y": "two columns named a",
        'image,a\n0,"x\n1,y': "row 2 has an unclosed quote",
        "image,a\n0,x\n0,y": "row 3: a is 'y', but an earlier row",
        "image,a\n2,NA": "its tags are all empty",
        "image,a\n7,x": "row 2, 7: no such photo",
        "image,a_dog\n2,x": "both a column and a word",
        f"image,a\n0,{'x' * 41}": "too long",
        f"image,tags\n2,{' '.join(map(str, range(28)))}": "would have 31 tags",
        "image,scene\n0,outdoor": "scene is replaced on 1 photo, such as indoor by outdoor",
    }.items():
        assert cause in run("import_tags", faulty, "--set=street", fails=True, input="n")
    assert stored() == clean
    command("clear_tags", "A dog", "--set=street", "--yes")
    assert stored() == [({"scene": "indoor"}, ["tagged_photo"]), ({}, [])]
    command("clear_tags", "--set=street", "--yes")
    assert stored() == []


@pytest.mark.one_machine
def test_the_pages_store_only_what_they_showed(admin, photos, run, monkeypatch):
    page = f"/sets/{photos[0].pk}/contents/"
    file = SimpleUploadedFile("tags.csv", b"image,scene\n0,<b>in\n1,out\nlost.jpg,out\n")
    preview = admin.post(f"{page}tags/", {"file": file})
    assert "scene is added to 2 photos: <b>in (1) and out (1)" in text(preview)
    assert "row 4, lost.jpg: no such photo" in text(preview)
    assert not PhotoTags.objects.exists()

    def confirm(shown):
        sent = form_data(shown) | {"confirm": shown.context["seen"]}
        return admin.post(f"{page}tags/", sent, follow=True)

    run("import_tags", "image,scene\n1,in\n", "--set=street")
    changed = confirm(preview)
    assert "Nothing was imported" in text(changed)
    assert "scene is replaced on 1 photo" in text(changed)
    for _ in range(2):
        assert "2 photos of street got tags" in text(confirm(changed))
    assert "scene: <b>in" in text(admin.get(page))
    assert "tags of 2 deleted photos will go" in text(admin.get(f"/sets/{photos[0].pk}/delete/"))
    assert "This set has no tags" in submit(admin, f"{page}clear/?tag=scene")

    def unavailable(*_):
        raise NoDetector("it is not installed")

    monkeypatch.setattr(people, "detect", unavailable)
    assert "4 photos left to look at" in text(admin.post(f"{page}people/", follow=True))
    work()
    assert "Not known: 4" in text(admin.get(page))
    assert "because it is not installed" in text(admin.get(page))
    assert "4 photos left to look at" in text(admin.post(f"{page}people/", follow=True))
