"""Files of boxes as other programs write them."""

import io
import json
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from cropping.common.errors import InputError
from cropping.images.sources import Entry
from studysite.commands.cropper import crop
from studysite.crops.box_files import LAYOUTS, Convention, workbooks
from studysite.crops.matching import UPRIGHT_CORNERS, match_boxes, match_people
from studysite.imagesets.importing import image_set_named, import_entries
from tests.helpers import encoded, picture, turned

pytestmark = pytest.mark.one_machine  # reading a file is the same on any database
CASES = Path(__file__).parent / "box_cases"
WIDTHS = Convention("x,y,w,h", "pixels", "upright", "original")
BARN = {"barn.jpg": (32, 24, 192, 144)}


@pytest.fixture
def farm():
    image_set, size = image_set_named("farm"), (320, 240)
    entries = [
        Entry("barn.jpg", lambda: encoded(picture(1, size))),
        Entry("pier.jpg", lambda: encoded(picture(2, size))),
        Entry("turned.jpg", lambda: turned(picture(3, size), 6)),
    ]
    list(import_entries(image_set, entries))
    return [image_set]


@pytest.fixture
def read(farm):
    """Gives the boxes by name, and the faults, of bytes, text or data for JSON."""

    def boxes_and_faults(content, convention=UPRIGHT_CORNERS):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        matches = match_boxes(content, convention, farm)
        return {member.name: box for member, box in matches.crops.items()}, matches.faults

    return boxes_and_faults


def case(name):
    return (CASES / name).read_bytes()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "convention", "barn", "pier"),
    [
        ("one-pixel-over.csv", WIDTHS, (9, 40, 320, 240), (7, 42, 320, 240)),
        ("named-by-url.json", WIDTHS, (0, 0, 200, 200), (10, 10, 210, 210)),
        ("ranked.json", UPRIGHT_CORNERS, (0, 0, 200, 200), (0, 0, 200, 200)),
    ],
)
def test_files_like_published_ones_are_read(read, name, convention, barn, pier):
    assert read(case(name), convention) == ({"barn.jpg": barn, "pier.jpg": pier}, [])


@pytest.mark.parametrize(
    ("box", "units", "size", "clipped"),
    [
        ("-2,-2,322,242", "pixels", "original", True),
        ("0,0,323,240", "pixels", "original", False),
        ("0,-3,320,240", "pixels", "original", False),
        ("320,0,322,240", "pixels", "original", False),
        ("0,0,162,122", "pixels", "long:160", True),
        ("0,0,163,120", "pixels", "long:160", False),
        ("0,0,1.0051,1", "fractions", "original", True),
        ("0,0,1.02,1", "fractions", "original", False),
    ],
)
def test_two_pixels_of_overrun_are_clipped(read, box, units, size, clipped):
    convention = Convention("x1,y1,x2,y2", units, "upright", size)
    boxes, faults = read(f"barn.jpg,{box}", convention)
    assert (boxes, len(faults)) == (({"barn.jpg": (0, 0, 320, 240)}, 0) if clipped else ({}, 1))


@pytest.mark.parametrize(
    "content",
    [
        "img_name,x0,y0,x1,y1\nbarn.jpg,32,24,192,144",
        "image_path;crop_left (px);crop_top;crop_right;crop_bottom\nC:\\a\\barn.jpg;32;24;192;144",
        "idx,Bild,x2,y2,x1,y1\n0,barn.jpg,192,144,32,24",
        ",Bild,x1,y1,x2,y2\n0,barn.jpg,32,24,192,144",
        "image_id,x1,y1,x2,y2\nbarn,32,24,192,144",
        "# image x1 y1 x2 y2\nbarn.jpg 32 24 192 144",
        "filename,width,height,class,xmin,ymin,xmax,ymax\nbarn.jpg,320,240,crop,32,24,192,144",
        'image,width,height,bbox\nbarn.jpg,320,240,"[32, 24, 192, 144]"',
        "url,x1,y1,x2,y2\nhttps://example.org/a/b%61rn.jpg?w=1.png,32,24,192,144",
        "image,rank,x1,y1,x2,y2\nbarn.jpg,2,0,0,999,99\nbarn.jpg,1,32,24,192,144",
        '{"image": "barn.jpg", "box": [32, 24, 192, 144], "score": 2}\n'
        '{"image": "barn.jpg", "box": [0, 0, 99, 99], "score": 1}\n',
        '{"barn.jpg": [32, 24, 192, 144], "barn.jpg": [32, 24, 192, 144]}',
        {"barn.jpg": [32.125, 24, 192, 144]},
        {"barn.jpg": {"boxes": [[0, 0, 99, 99], [32, 24, 192, 144]], "scores": [-2, -1]}},
        {"barn": [{"box": [0, 0, 9, 9], "score": 1}, {"box": [32, 24, 192, 144], "score": 2}]},
        {"results": [{"file": "barn.jpg", "box": {"x0": 32, "y0": 24, "x1": 192, "y1": 144}}]},
        {"method": "ours", "crops": {"barn.jpg": [32, 24, 192, 144]}},
        [["barn.jpg", 32, 24, 192, 144]],
        [["barn.jpg", [32, 24, 192, 144]]],
    ],
)
def test_other_spellings_and_shapes_give_the_same_box(read, content):
    assert read(content) == (BARN, [])


@pytest.mark.parametrize(
    ("header", "convention", "advice"),
    [
        ("Bild,x,y,w,h", UPRIGHT_CORNERS, "choose the layout x,y,w,h"),
        ("Bild,x0,y0,x1,y1", WIDTHS, "choose the layout x1,y1,x2,y2"),
        ("Bild,a,b,width,height", UPRIGHT_CORNERS, "which is not x1,y1,x2,y2"),
        ("image,x_center,y_center,w,h", WIDTHS, "in place of its centre"),
        ("image,xmin,ymin,xmax,ymax,width,height", WIDTHS, "choose the layout x1,y1,x2,y2"),
    ],
)
def test_the_layout_is_checked_whatever_the_other_columns(read, header, convention, advice):
    names = header.split(",")
    cells = ["barn.jpg", 10, 10, 100, 100, 200, 200][: len(names)]
    table = f"{header}\n{','.join(map(str, cells))}"
    for content in (table, [dict(zip(names, cells, strict=True))], workbook(a=[names, cells])):
        with pytest.raises(InputError, match=advice):
            read(content, convention)


@pytest.mark.parametrize("header", ["", "image,x1,y1,x2,y2"])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("#N/A,#N/A,#N/A,#N/A", "x1 is '#N/A', which is not a number"),
        ("1,2,inf,99", "x2 is 'inf'"),
        ("1,2,1.200,99", "could be thousands"),
        ("NA,NA,NA,NA", "the box is empty"),
        ("1,2,99,99,5", "more cells"),
        ("1,2,99", "which is not a number|this has 3"),
    ],
)
def test_an_unreadable_row_is_listed_and_the_rest_are_read(read, header, row, cause):
    boxes, [fault] = read(f"{header}\npier.jpg,{row}\nbarn.jpg,32,24,192,144")
    assert boxes == BARN
    assert fault.startswith("row 2, pier.jpg: ")
    assert any(words in fault for words in cause.split("|"))


def test_an_unclosed_quote_is_not_left_to_swallow_rows(read):
    with pytest.raises(InputError, match="row 2 has an unclosed quote"):
        read('barn.jpg,1,1,99,99\n"pier.jpg,1,1,99,99\nturned.jpg,1,1,99,99')


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ('"pier.jpg": [1, 1, 99, 99], "pier.jpg": [2, 2, 99, 99]', "pier.jpg is given twice"),
        ('"pier.jpg": {"box": [1, 1, 99, 99], "box": [2, 2, 99, 99]}', "box is given twice"),
        ('"pier.jpg": [[1, 1, 99, 99], [2, 2, 99, 99]]', "two crops of pier.jpg"),
        ('"pier.jpg": {"boxes": [[1, 1, 9, 9], [2, 2, 9, 9]], "scores": [1, 1]}', "two crops"),
        ('"pier.jpg": {"boxes": [[1, 1, 999, 9], [2, 2, 9, 9]], "scores": [2, 1]}', "overruns"),
        ('"pier.jpg": {"boxes": [[1, 1, 9, 9]], "scores": [2, 1]}', "2 scores for 1 boxes"),
        ('"pier.jpg": [NaN, 1, 99, 99]', "not a number"),
        ('"pier.jpg": null', "empty"),
        ('"caf\\udce9.jpg": [1, 1, 99, 99]', "caf?.jpg: no such photo"),
    ],
)
def test_a_doubtful_json_entry_gives_no_crop(read, entries, cause):
    boxes, [fault] = read(f'{{{entries}, "barn.jpg": [32, 24, 192, 144]}}')
    assert boxes == BARN
    assert cause in fault


def test_the_crop_commands_output_gives_its_first_crop(read, tmp_path):
    picture(1, (320, 240)).save(tmp_path / "barn.jpg")
    printed = CliRunner().invoke(crop, [str(tmp_path), "--top", "3"]).stdout
    _, best, *others = (line.split(",") for line in printed.splitlines())
    assert len(others) == 2
    assert read(printed) == ({"barn.jpg": tuple(map(int, best[2:6]))}, [])


def test_scores_choose_within_a_method_but_not_between_methods(read):
    boxes, faults = read(
        "image,method,x1,y1,x2,y2,score\n"
        "barn.jpg,acs,32,24,192,144,0.5\nbarn.jpg,acs,0,0,99,99,0.5\n"
        "pier.jpg,acs,0,0,99,99,0.9\npier.jpg,gaic,9,9,99,99,0.1"
    )
    assert (boxes, faults) == (BARN, ["row 4 (acs) and row 5 (gaic): two crops of pier.jpg"])


@pytest.mark.parametrize("name", ["coco.json", "labelstudio.json"])
def test_a_format_with_its_own_convention_gives_the_right_box_under_any(farm, name):
    for layout in LAYOUTS:
        for units, size in (
            ("pixels", "original"),
            ("pixels", "long:99"),
            ("fractions", "original"),
        ):
            matches = match_boxes(case(name), Convention(layout, units, "stored", size), farm)
            assert list(matches.crops.values()) == [BARN["barn.jpg"]]
            assert matches.origin.startswith("Boxes given as x,y,w,h in ")


def coco(name, width, height, *boxes):
    return {
        "images": [{"id": 7, "file_name": name, "width": width, "height": height}],
        "annotations": [
            {"image_id": 7, "category_id": at, "bbox": box} for at, box in enumerate(boxes)
        ],
        "categories": [{"id": 0, "name": "person"}, {"id": 1, "name": "dog"}],
    }


def test_cocos_stated_size_scales_the_box_or_names_what_to_choose(read):
    assert read(coco("barn.jpg", 640, 480, [64, 48, 320, 240])) == (BARN, [])
    square = coco("barn.jpg", 100, 100, [10, 10, 50, 50])
    assert read(square)[1][0].endswith("choose the size 100x100")
    assert read(square, Convention("x,y,w,h", "pixels", "upright", "100x100")) == (BARN, [])
    stored = coco("turned.jpg", 240, 320, [0, 0, 100, 50])
    assert read(stored)[1][0].endswith("choose the frame stored")
    boxes, _ = read(stored, Convention("x,y,w,h", "pixels", "stored", "original"))
    assert boxes == {"turned.jpg": (270, 0, 320, 100)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([{"image_id": 1, "category_id": 1, "bbox": [1, 1, 99, 99]}], "COCO results"),
        ({"images": [1], "annotations": []}, "not laid out like it"),
        (case("coco.json").replace(b'"bbox"', b'"bbox": [], "bbox"'), "bbox is given twice"),
        ("[" * 100_000, "not valid JSON"),
        ([1, 2], "it should be like"),
        (b"PK\x03\x04 and no more", "not an .xlsx workbook"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_label_studio_gives_what_people_drew(read):
    [task] = json.loads(case("labelstudio.json"))
    [region] = task["annotations"][0]["result"]
    other = {"result": [region | {"value": region["value"] | {"x": 0}}]}
    task["annotations"].append(other | {"was_cancelled": True})
    assert read([task | {"predictions": [other]}]) == (BARN, [])
    short = region["value"] | {"rotation": 0, "original_width": 320, "original_height": 240}
    assert read([{"image": "/data/local-files/?d=a/barn.jpg", "label": [short]}]) == (BARN, [])
    rotated = [{"image": "barn.jpg", "label": [short | {"rotation": 30}]}]
    assert read(rotated) == ({}, ["task 1, barn.jpg: the rectangle is rotated"])


@pytest.mark.parametrize(
    ("name", "number"),
    [("coco.json", b"160"), ("coco.json", b"320"), ("labelstudio.json", b"50")],
)
def test_an_unreadable_annotation_is_listed(read, name, number):
    boxes, [fault] = read(case(name).replace(number, b'"#N/A"'))
    assert boxes == {}
    assert "barn.jpg" in fault
    assert "#N/A" in fault


def test_people_of_other_photos_are_listed(farm):
    boxes, faults = match_people(case("people-of-more-photos.json"), farm)
    assert list(boxes.values()) == [[[10, 10, 100, 200]]] * 2
    assert faults == ["row 3, from-train-split.jpg: no such photo in the chosen sets"]


def test_every_person_is_kept_and_nothing_else(farm):
    assert [len(boxes) for boxes in match_people(case("ranked.json"), farm)[0].values()] == [2, 2]
    content = json.dumps(coco("barn.jpg", 320, 240, [10, 10, 50, 50], [0, 0, 9, 9])).encode()
    boxes, faults = match_people(content, farm)
    assert list(boxes.values()) == [[[10, 10, 60, 60]]]
    assert faults == ["annotation 2, barn.jpg: it is labelled dog, not person"]


def test_a_workbook_is_read_like_a_table(read):
    rows = [
        ["My run"],
        [],
        [None, "img_name", "x0", "y0", "x1", "y1"],
        [None, "barn.jpg", 32.125, "24", 192, 144],
        [None, "pier.jpg", "#N/A", 1, 99, 99],
    ]
    assert read(workbook(notes=[["See the next sheet"]], boxes=rows)) == (
        BARN,
        ["row 5, pier.jpg: x1 is '#N/A', which is not a number"],
    )
    with pytest.raises(InputError, match="the sheets ours and theirs both have boxes"):
        read(workbook(ours=rows, theirs=rows))


def test_a_small_workbook_may_not_unpack_to_a_large_one(read):
    content = io.BytesIO(workbook(boxes=[["barn.jpg", 32, 24, 192, 144]]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(workbooks.MAX_UNPACKED_BYTES))
    with pytest.raises(InputError, match="unpacks to more than 50 MB"):
        read(content.getvalue())
    size = struct.pack("<I", workbooks.MAX_UNPACKED_BYTES)
    with pytest.raises(InputError, match="damaged"):
        read(content.getvalue().replace(size, struct.pack("<I", 9)))


def test_a_workbooks_empty_rows_are_bounded(read, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="more than 100 rows"):
        read(workbook(boxes=[*[[]] * 200, ["barn.jpg", 32, 24, 192, 144]]))


@pytest.mark.parametrize(
    ("header", "cells", "convention"),
    [
        ("image,x_px,y_px,w_px,h_px", "32,24,160,120", WIDTHS),
        ("image,bestX,bestY,bestW,bestH", "32,24,160,120", WIDTHS),
        ("image,gt_xmin,gt_xmax,gt_ymin,gt_ymax", "32,192,24,144", UPRIGHT_CORNERS),
        ("image,gt_x,gt_y,gt_w,gt_h,x,y,w,h", "1,1,9,9,32,24,160,120", WIDTHS),
        ("image,bbox_xywh", '"[32, 24, 160, 120]"', WIDTHS),
        ("filename,width,height,x,y,w,h", "320,240,32,24,160,120", WIDTHS),
        ("filename,x,y,width,height,crop_width,crop_height", "32,24,320,240,160,120", WIDTHS),
        ("filename,width,height,x,y,w,h", "160,120,16,12,80,60", WIDTHS),
        ("filename,width,height,xmin,ymin,xmax,ymax", "160,120,16,12,96,72", UPRIGHT_CORNERS),
        ("filename,xmin,ymin,xmax,ymax,width,height", "32,24,192,144,160,120", UPRIGHT_CORNERS),
    ],
)
def test_edges_and_sizes_are_told_by_their_names(read, header, cells, convention):
    content = f"{header}\nbarn.jpg,{cells}"
    assert read(content, convention) == (BARN, [])
    with pytest.raises(InputError, match=f"choose the layout {convention.layout}"):
        read(content, UPRIGHT_CORNERS if convention is WIDTHS else WIDTHS)


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("Bild,links,oben,breite,hoehe", "give them those names or delete that row"),
        ("image,x_center_norm,y_center_norm,w,h", "in place of its centre"),
        ("image,mid_x,mid_y,w,h", "give the box's four columns those names"),
        ("filename,width,height,x,y,cw,ch", "give the box's four columns those names"),
    ],
)
def test_columns_that_are_not_understood_are_not_guessed(read, header, advice):
    with pytest.raises(InputError, match=advice):
        read(f"{header}\nbarn.jpg{',50' * header.count(',')}", WIDTHS)


def test_a_chosen_size_stands_beside_the_originals_but_not_beside_another(read):
    halved = Convention("x1,y1,x2,y2", "pixels", "upright", "long:160")
    table = "image,width,height,x1,y1,x2,y2\nbarn.jpg,{},16,12,96,72"
    assert read(table.format("320,240"), halved) == (BARN, [])
    assert read(table.format("160,120"), halved) == (BARN, [])
    assert "which is not the size long:160" in read(table.format("640,480"), halved)[1][0]


def test_a_blank_rank_loses_only_to_a_first_rank(read):
    assert read(
        "image,x1,y1,x2,y2,score,rank\n"
        "barn.jpg,32,24,192,144,.9,1\nbarn.jpg,0,0,99,99,.2,\n"
        "pier.jpg,32,24,192,144,.2,2\npier.jpg,0,0,99,99,.9,"
    ) == (BARN, ["row 4 and row 5: two crops of pier.jpg"])


def test_an_unreadable_first_row_is_not_taken_for_a_title(read):
    assert read("pier,#N/A,#N/A,#N/A,#N/A\nbarn,32,24,192,144") == (
        BARN,
        ["row 1, pier: x1 is '#N/A', which is not a number"],
    )


@pytest.mark.parametrize("header", [[], ["image", "x1", "y1", "x2", "y2"]])
def test_notes_beside_a_workbooks_table_are_passed_over(read, header):
    rows = [header, ["barn.jpg", 32, 24, 192, 144, None, "check"], [*[None] * 6, "this"]]
    assert read(workbook(boxes=rows)) == (BARN, [])


@pytest.mark.parametrize(
    "content",
    [
        "image,x1,y1,x2,y2,class,name\nbarn.jpg,1,1,9,9,0,person\nbarn.jpg,2,2,9,9,16,dog",
        "image,x1,y1,x2,y2,class_name\nbarn.jpg,1,1,9,9,Person\nbarn.jpg,2,2,9,9,dog",
        "image,x1,y1,x2,y2,model,label\nbarn.jpg,1,1,9,9,yolo,person\nbarn.jpg,2,2,9,9,yolo,dog",
        '{"barn.jpg": {"boxes": [[1, 1, 9, 9], [2, 2, 9, 9]], "labels": ["person", "dog"]}}',
        '{"barn.jpg": [{"box": [1, 1, 9, 9], "name": "person"},'
        ' {"box": [2, 2, 9, 9], "name": "dog"}]}',
    ],
)
def test_a_dog_is_not_a_person_wherever_its_label_is(farm, content):
    boxes, [fault] = match_people(content.encode(), farm)
    assert list(boxes.values()) == [[[1, 1, 9, 9]]]
    assert fault.endswith("dog, not person")


def test_a_file_with_labels_and_no_person_gives_no_people(farm):
    dogs = coco("barn.jpg", 320, 240, [1, 1, 9, 9], [2, 2, 9, 9])
    del dogs["annotations"][0]
    assert match_people(json.dumps(dogs).encode(), farm)[0] == {}
    numbered = b"image,x1,y1,x2,y2,class\nbarn.jpg,1,1,9,9,0"
    assert len(match_people(numbered, farm)[0]) == 1
    assert match_people(numbered + b"\nbarn.jpg,2,2,9,9,16", farm)[0] == {}
