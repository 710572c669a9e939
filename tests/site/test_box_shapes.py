"""One method's boxes at several shapes, as a study of free, square and wide crops needs them."""

import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from studysite.crops import catalogue
from studysite.participation.simulated import simulate_crowd
from studysite.studies.models import Study
from tests.helpers import command
from tests.site.actors import draft, form_data, opened, text

pytestmark = pytest.mark.one_machine

NAMES = [f"{number}.jpg" for number in range(8)]
BOXES = {
    # That of 3.jpg is within 3% of a square.
    "free": {name: [0, 0, 216 + 30 * n, 300] for n, name in enumerate(NAMES)},
    "1:1": {name: [n, 0, n + 340, 340] for n, name in enumerate(NAMES)},
    "16:9": {name: [0, n, 480, n + 270] for n, name in enumerate(NAMES)},
}
CONVENTION = {"layout": "x1,y1,x2,y2", "units": "pixels", "frame": "upright", "size": "original"}


def rows(boxes, *cells):
    return "".join(f"{','.join(map(str, (name, *box, *cells)))}\n" for name, box in boxes.items())


def with_column(spellings=tuple(BOXES)):
    return "image,x1,y1,x2,y2,aspect\n" + "".join(map(rows, BOXES.values(), spellings))


def held():
    boxes = {}
    for crop in catalogue.current("ours").crops.all():
        boxes.setdefault(crop.aspect or "free", {})[str(crop.photo)] = crop.corners
    return boxes


@pytest.fixture
def imported(photos, tmp_path):
    def run(content, *options, fails=False):
        (tmp_path / "boxes").write_text(content)
        convention = [f"--{key}={value}" for key, value in CONVENTION.items()]
        arguments = (tmp_path / "boxes", "--name=ours", "--yes", *convention, *options)
        return command("import_boxes", *arguments, fails=fails).stderr

    return run


def test_one_file_gives_all_shapes_whether_it_names_them_or_not(imported):
    scored = "image,x1,y1,x2,y2,aspect,score\n" + "".join(
        rows(boxes, shape, 0.5) + rows(dict.fromkeys(NAMES, (0, 0, 9, 99)), shape, 0.1)
        for shape, boxes in BOXES.items()
    )
    files = (
        with_column(),
        with_column(["", "01:01:00", "16:09:00"]),  # as a spreadsheet saves them
        with_column(["Free", "1x1", "16/9"]),
        scored,
        "".join(map(rows, BOXES.values())),
        json.dumps(BOXES),
        json.dumps({name: {shape: BOXES[shape][name] for shape in BOXES} for name in NAMES}),
        json.dumps({name: [boxes[name] for boxes in BOXES.values()] for name in NAMES}),
    )
    for content in files:
        said = imported(content, "--afresh")
        assert all(f"8 crops {shape}" in said for shape in ("of free", "at 1:1", "at 16:9"))
        assert held() == BOXES


@pytest.mark.parametrize("order", [("free", "1:1", "16:9"), ("16:9", "1:1", "free")])
def test_three_untold_files_keep_their_shapes_though_boxes_were_rounded(imported, order):
    boxes = BOXES | {"16:9": BOXES["16:9"] | {"0.jpg": [0, 0, 480, 276]}}
    for shape in order:
        assert "replace" not in imported(rows(boxes[shape]))
    assert held() == boxes


def test_crops_that_were_told_to_be_free_stay_free(imported):
    imported(rows(BOXES["16:9"]), "--aspect=free")
    imported(rows(BOXES["1:1"]))
    assert held() == {"free": BOXES["16:9"], "1:1": BOXES["1:1"]}


def test_a_slip_in_a_fixed_shape_does_not_replace_the_free_crops(imported):
    imported(rows(BOXES["free"]))
    said = imported(rows(BOXES["1:1"] | {"2.jpg": [0, 0, 300, 200]}), fails=True)
    assert "mostly 1:1, and would replace free ones" in said
    assert held() == {"free": BOXES["free"]}


def test_rows_that_contradict_their_shape_are_named(imported):
    content = with_column().replace("0,0,340,340", "0,0,340,200") + "1.jpg,0,0,9,9,wide\n"
    said = imported(content, fails=True)
    assert "0.jpg: its box is 340 x 200, not 1:1" in said
    assert "'wide' is no shape" in said
    assert "street/0.jpg (1:1): it has no crop" in said
    assert "several shapes" in imported(with_column(), "--aspect=1:1", fails=True)


def test_a_column_that_only_describes_boxes_or_photos_names_no_shape(imported):
    header = "image,x1,y1,x2,y2,aspect_ratio\n"
    measured = (rows({name: box}, box[2] / box[3]) for name, box in BOXES["free"].items())
    for content in ("".join(measured), rows(BOXES["free"], "4:3")):
        imported(header + content)
        assert held() == {"free": BOXES["free"]}


def test_finished_images_are_held_at_each_shape(photos, tmp_path):
    for shape, boxes in BOXES.items():
        folder = tmp_path / shape.replace(":", "x")
        folder.mkdir()
        for name, (x1, y1, x2, y2) in boxes.items():
            Image.effect_noise((x2 - x1, y2 - y1), 40).save(folder / name)
        command("import_crops", folder, "--name=ours")
    assert {shape: len(images) for shape, images in held().items()} == dict.fromkeys(BOXES, 8)


def test_the_page_shows_each_shape_before_it_imports_them(admin, photos):
    fields = CONVENTION | {"name": "ours", "image_sets": [image_set.pk for image_set in photos]}
    file = SimpleUploadedFile("boxes.csv", with_column().encode())
    page = admin.post("/methods/boxes/", fields | {"file": file})
    assert all(f'<span class="tag">{shape}</span>' in page.text for shape in BOXES)
    assert "They match 8 photos" in text(page)
    confirm = {"confirm": page.context["seen"], "stored": page.context["form"]["stored"].value()}
    admin.post("/methods/boxes/", form_data(page) | fields | confirm)
    assert held() == BOXES


def test_a_study_shows_each_shapes_own_box_and_no_fixed_one_as_the_free_one(imported):
    settings = {"methods": ["ours", "center"], "aspects": list(BOXES), "merge_iou": 1}
    imported(rows(BOXES["1:1"]) + rows(BOXES["16:9"]))
    lacking = draft(**settings).stimuli.filter(role="trial").exclude(problem="")
    assert [stimulus.aspect for stimulus in lacking] == [""] * 8

    imported(rows(BOXES["free"]))
    shown = {shape: {} for shape in BOXES}
    for stimulus in opened(slug="whole", **settings).stimuli.filter(role="trial"):
        (box,) = (option["box"] for option in stimulus.options if "ours" in option["methods"])
        shown[stimulus.aspect or "free"][str(stimulus.photo)] = box
    assert shown == BOXES


def test_crops_drawn_at_several_shapes_become_the_method_human_at_each(photos, tmp_path):
    opened(task="draw", methods=["center"], aspects=["free", "1:1"], participants=2)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    command("export_dataset", "test", f"--out={tmp_path / 'drawn'}")
    command("import_dataset", tmp_path / "drawn", "--name=drawn", "--split=all")
    human = catalogue.current("human")
    assert Counter(crop.aspect for crop in human.crops.all()) == {"": 8, "1:1": 8}
    assert human.card.title == "Human (simulated labels)"
