"""The figure of examples shows what the votes say, and its caption how its rows were found."""

import io
import itertools
import json
import re
import subprocess
import zipfile
from functools import partial
from pathlib import PureWindowsPath
from urllib.parse import urlencode

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.http import QueryDict
from PIL import Image, ImageOps

from cropping.images.sources import Entry
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.participation.extending import ask_to_extend
from studysite.participation.simulated import simulate_crowd
from studysite.results import exports, gallery_views
from studysite.results.current import results_of
from studysite.results.examples import drawing
from studysite.results.examples.choice import read_choice
from studysite.results.examples.figure import figure_of
from studysite.studies.models import Study
from tests.helpers import command, encoded, photo_folder, picture
from tests.programs import program
from tests.site.actors import (
    Participant,
    add_boxes,
    add_photos,
    content,
    draft,
    form_data,
    opened,
    table,
    text,
    work,
)

PAGE, GALLERY = "/studies/test/examples/", "/studies/test/photos/"
API = "/api/studies/test/examples"
METHODS = ["left", "twin", "right", "source"]


def figure(**query):
    study = Study.objects.get()
    choice = read_choice(study, QueryDict(urlencode(query, doseq=True)))
    return figure_of(study, results_of(study).by_photo, choice)


def cells(**query):
    """By each row's photo, shape and wave, the texts under its pictures."""
    found = figure(**query)
    texts = ([cell["text"] for cell in line["cells"]] for line in found.plate["lines"])
    return dict(zip(found.photos, texts, strict=True))


def vote(*liked_by_photo):
    """One visit for each dict, which gives the method that it picks on each photo."""
    stimuli = Study.objects.get().stimuli.all()
    photos = {option["file"]: one.name for one in stimuli for option in one.options}
    for liked in liked_by_photo:
        person = Participant().begin()
        while person.options:
            person.pick(liked[photos[re.search("[0-9a-f]{32}", person.options[0])[0]]])


def run(*arguments, folder):
    arguments = [program(arguments[0]), *arguments[1:]]
    return subprocess.check_output(arguments, cwd=folder, stdin=subprocess.DEVNULL, text=True)


def difference(image, other):
    return np.abs(np.subtract(image, other.resize(image.size), dtype=float)).mean()


def test_rows_follow_the_rule_that_the_caption_states(admin):
    add_photos(2)
    opened(methods=METHODS, primary="left")
    assert "They have no answers" in text(admin.get(PAGE))
    assert "There is no photo where left wins" in text(admin.get(PAGE, {"rule": "wins"}))
    picks = {
        "0.jpg": ["left", "left", "right"],
        "1.jpg": ["left", "left", "left"],
        "2.jpg": ["left", "right", "source"],  # level, so neither a win nor a loss
        "3.jpg": ["right", "right", "source"],
    }
    vote(*({photo: liked[person] for photo, liked in picks.items()} for person in range(3)))

    assert list(cells(rule="wins").items()) == [
        ("1.jpg@free@1", ["0/3", "3/3", "= (b)", "0/3"]),
        ("0.jpg@free@1", ["0/3", "2/3", "= (b)", "1/3"]),
    ]
    page = text(admin.get(PAGE, {"rule": "wins"}))
    for fact in ("The only 2 photos, of the 4 judged", "only 2 rows, and not 5", "one option"):
        assert fact in page
    assert "not typical" in page and "still under way" in page
    assert list(cells(rule="loses")) == ["3.jpg@free@1"]
    assert "The photo, of the 4 judged, where left wins most" in figure(rule="wins", rows=1).caption
    # Against these alone, `right` also wins where it was picked less often than `left`.
    few = {"rule": "wins", "method": "RIGHT", "show": ["right", "source"]}
    assert list(cells(**few)) == ["3.jpg@free@1", "0.jpg@free@1"]
    assert "2 more methods, whose votes are not shown" in figure(**few).caption

    draws = {tuple(cells(seed=seed, rows=2)) for seed in range(6)}
    assert len(draws) > 2 and tuple(cells(seed=0, rows=2)) in draws
    caption = content(admin.get(f"{API}.txt", {"seed": 0, "rows": 2})).decode()
    assert "2 photos, drawn at random (seed 0) from the 4 judged" in caption

    admin.post("/studies/test/participants/1/", {"reason": "an author"})
    admin.post("/studies/test/act/", {"action": "close"})
    chosen = {"photo": ["3.jpg", "1.jpg"], "show": ["right", "twin"]}
    assert list(cells(**chosen).values()) == [["", "1/2", "0/2"], ["", "0/2", "2/2"]]
    assert "chosen by the authors" in figure(**chosen).caption
    assert "under way" not in figure(**chosen).caption

    for query, cause in (
        ({"rows": 13}, "from 1 to 12"),
        ({"seed": "x"}, "whole number"),
        ({"photo": "9.jpg"}, "no crops of “9.jpg”"),
        ({"show": "acs"}, "no method “acs”"),
        ({"wave": 2}, "no wave “2”"),
        ({"rule": "wins", "show": "right"}, "must have a column"),
    ):
        for address in (f"{API}.pdf", "/api/studies/test/archive.zip"):
            refusal = admin.get(address, query)
            assert refusal.status_code == 400 and cause in text(refusal)


@pytest.mark.one_machine
def test_ticks_last_through_the_gallerys_pages_and_filters(admin, monkeypatch):
    add_photos(2)
    draft()
    monkeypatch.setattr(gallery_views, "_ROWS_A_PAGE", 2)

    def sent(page, tick):
        """What a browser sends once the box at this position has been clicked."""
        boxes = BeautifulSoup(page.content, "html.parser").select("input[form=gallery]")
        hidden = BeautifulSoup(page.content, "html.parser").select("#gallery [name=photo]")
        ticked = [box for at, box in enumerate(boxes) if box.has_attr("checked") != (at == tick)]
        return form_data(page, "#gallery") | {"photo": [one["value"] for one in hidden + ticked]}

    page = admin.get(GALLERY, {"order": "name"})
    for tick, number in ((0, 2), (1, 1), (1, 1), (0, 2)):
        page = admin.get(GALLERY, sent(page, tick) | {"page": number})
    page = admin.get(PAGE, sent(page, None))
    assert "wave: 1.jpg@free@1, 3.jpg@free@1." in text(page)
    preview = BeautifulSoup(page.content, "html.parser").select_one(".plate img")["src"]
    assert Image.open(io.BytesIO(content(admin.get(preview)))).width > 1000


@pytest.mark.one_machine
@pytest.mark.parametrize("task", ["rank", "rate", "draw"])
def test_means_are_those_of_the_table_and_a_win_beats_every_crop(admin, task):
    add_photos(2)
    opened(task=task, methods=["left", "right"], participants=3)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    gallery = " ".join(text(admin.get(GALLERY, {"order": "name"})).split())
    means = re.findall(r"left: (\S+).*?right: (\S+)", gallery)
    rows = dict(sorted(cells().items()))
    assert [tuple(texts[1:]) for texts in rows.values()] == means
    sign = -1 if task == "rank" else 1
    leads = {photo: sign * (float(a) - float(b)) for photo, (_, a, b) in rows.items()}
    for method, wanted in (("left", 1), ("right", -1)):
        if wins := {photo for photo, lead in leads.items() if lead * wanted > 0}:
            assert set(cells(rule="wins", method=method)) == wins
    assert figure().caption.startswith("Simulated votes.")
    if task == "draw":
        drawn = table(admin).query("image == '0.jpg'")[["x1", "y1", "x2", "y2"]]
        assert figure(photo="0.jpg").plate["lines"][0]["drawn"] == drawn.to_numpy().tolist()


@pytest.mark.one_machine
@pytest.mark.usefixtures("no_reports")
def test_the_command_draws_a_figure_that_compiles_with_waves_and_finished_images(admin, tmp_path):
    sets = add_photos(1)
    command("import_crops", photo_folder(tmp_path / "seams", 2, size=(200, 360)), "--name=seams")
    opened(methods=["left", "seams"], groups={"expert": 1, "novice": 1})
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    title = r"50% $x_1$ & \input{y}"
    add_boxes("ours", {"0.jpg": "0,0,480,120", "1.jpg": "240,0,480,360"}, sets, title=title)
    ask_to_extend(Study.objects.get(), {"novice": 1}, ["ours"])
    work()
    simulate_crowd(Study.objects.get())
    assert {photo[-1] for photo in cells()} == {"2"}
    assert all(texts[1].endswith("/1") for texts in cells(group="expert").values())

    asked = "--photo=0.jpg@free@1", "--photo=1.jpg", "--width=column"
    command("export_examples", "test", "--out", tmp_path, *asked)
    pdf = tmp_path / "figures" / "examples-chosen.pdf"
    query = {"photo": ["0.jpg@free@1", "1.jpg"], "width": "column"}
    assert content(admin.get(f"{API}.pdf", query)) == pdf.read_bytes()
    words = " ".join(run("pdftotext", "-raw", pdf, "-", folder=tmp_path).split())
    for shown in ("SIMULATED VOTES", "not in wave 1", "wave 2", *title.split()):
        assert shown in words
    assert re.search(r"Page size: +237.6 x", run("pdfinfo", pdf, folder=tmp_path))
    listing = run("pdfimages", "-list", pdf, folder=tmp_path).splitlines()[2:]
    assert [(line.split()[8], line.split()[12]) for line in listing] == [("jpeg", "320")] * 7
    run("pdfimages", "-j", pdf, "cut", folder=tmp_path)
    cuts = [Image.open(path) for path in sorted(tmp_path.glob("cut-*"))]
    finished, half = picture(1, (200, 360)), picture(1).crop((240, 0, 480, 360))
    for cut, source in zip(cuts[-2:], (finished, half), strict=True):
        # Matplotlib may store a picture upside down, and turn it as it is drawn.
        assert min(difference(cut, source), difference(ImageOps.flip(cut), source)) < 4
    run("pdftoppm", "-r", "320", "-singlefile", pdf, "printed", folder=tmp_path)
    assert difference(Image.open(tmp_path / "printed.ppm"), Image.open(pdf.with_suffix(".png"))) < 6

    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{graphicx}\begin{document}"
        r"Text.\input{examples-chosen}\end{document}"
    )
    log = run("pdflatex", "-halt-on-error", "paper", folder=tmp_path)
    assert "too large" not in log and "(1 page" in log
    for options, cause in (
        (["--photo=0.jpg", "--rule=wins"], "give no --rule"),
        (["--method=left"], "--show chooses columns"),
        (["--rule=wins"], "say which method wins"),
    ):
        refusal = command("export_examples", "test", "--out", tmp_path, *options, fails=True)
        assert cause in refusal.stderr


@pytest.mark.one_machine
@pytest.mark.parametrize(("methods", "width"), [(1, "page"), (12, "page"), (12, "column")])
def test_no_words_or_pictures_collide_or_leave_the_page(methods, width):
    (photo,) = (member.photo for member in add_photos(1, ["street"])[0].members.all())
    boxes = [0, 0, 480, 360], [0, 0, 120, 360], [0, 0, 480, 60]
    title = "Mean (2 × Aesthetic, Composition, Semantic)"

    def cell(box):
        cutout = {"photo": photo.pk, "size": [480, 360], "box": box}
        return {"cutout": cutout, "text": "3.42 (12)\n= (b)", "is_best": True, "frame": 1}

    plate = {
        "headings": ["(a) Source", *[f"(b) {title}"] * methods],
        "lines": [
            {
                "cells": [cell(boxes[0])] + [cell(box)] * methods,
                "labels": ["16:9", "wave 2"],
                "drawn": [],
            }
            for box in boxes * (4 if methods == 1 else 1)
        ],
        "width": width,
        "is_simulated": True,
    }
    with drawing.drawing(plate, 100) as drawn:
        (axes,) = drawn.axes
        extents = [one.get_window_extent().padded(-0.5) for one in (*axes.texts, *axes.images)]
    assert drawn.get_figheight() < 7
    assert all(drawn.bbox.contains(*corner) for box in extents for corner in box.corners())
    assert not [pair for pair in itertools.combinations(extents, 2) if pair[0].overlaps(pair[1])]


@pytest.mark.one_machine
def test_exported_images_have_safe_readable_names_and_none_goes_stale(admin, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "report_files", lambda analysis: [])  # slow, and tested elsewhere
    names = [
        "cat.jpg",
        "CAT.jpg",
        "nul.jpg",
        "a/b?.jpg",
        *(f"{'é' * 99}{n}{'x' * 99}.jpg" for n in "12"),
    ]
    entries = [Entry(name, partial(encoded, picture(n, (96, 72)))) for n, name in enumerate(names)]
    list(import_entries(image_set_named("../street."), entries))
    opened(methods=["center", "source"], aspects=["1:1", "16:9"], checks=1)
    opened(slug="other", methods=["center", "source"], images_per_set=1)
    out, token = tmp_path / "out", "0123456789abcdef" * 2
    earlier = {
        f"options/{token}.jpg": "of the last release",
        "design.json": json.dumps({"photos": [{"options": [{"file": token}]}]}),
        "image_files.txt": "images/../../mine.jpg\n",
        "images/mine.jpg": "",
        "../mine.jpg": "",
    }
    for name, words in earlier.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(words)

    def images():
        return {path.relative_to(out).as_posix() for path in out.rglob("*.jpg")}

    def pictures():
        photos = json.loads((out / "design.json").read_text())["photos"]
        return [one for photo in photos for one in (photo["reference"], *photo["options"])]

    command("export", "test", "--images", "--out", out)
    paths = [one["path"] for one in pictures()]
    assert images() == {*paths, "images/mine.jpg"} and (tmp_path / "mine.jpg").exists()
    assert len({path.casefold() for path in paths}) == len(paths)
    assert {"images/_street/CAT/16x9/center.jpg", "images/_street/cat-2/1x1/source.jpg"} < {*paths}
    for path in paths:
        assert len(path) < 160 and not re.search(r'[<>:"\\|?*]|\./|/\.', path)
        assert not any(PureWindowsPath(part).is_reserved() for part in path.split("/"))
    for one in pictures():
        assert (out / one["path"]).read_bytes() == content(admin.get(f"/options/{one['file']}.jpg"))
    assert "drawn at random" in (out / "examples.tex").read_text()

    command("export", "other", "--images", "--out", out)
    assert images() == {*(one["path"] for one in pictures()), "images/mine.jpg"}
    assert pictures()[1]["path"].count("/") == 3
    assert all(any(path.iterdir()) for path in out.rglob("*") if path.is_dir())
    command("export", "other", "--out", out)
    assert images() == {"images/mine.jpg"} and not list(out.rglob("examples.*"))

    held = admin.get("/api/studies/test/archive.zip", {"photo": "nul.jpg@1:1"})
    with zipfile.ZipFile(io.BytesIO(content(held))) as archive:
        assert b"chosen by the authors" in archive.read("examples.txt")
        assert b"{figures/examples.pdf}" in archive.read("examples.tex")
        assert archive.read("figures/examples.pdf").startswith(b"%PDF")
