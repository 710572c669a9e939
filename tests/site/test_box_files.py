import io
import json
from functools import partial

import pytest
from PIL import Image, ImageDraw

from cropping.common.errors import InputError
from cropping.images.sources import Entry
from studysite.crops.box_files import Convention
from studysite.crops.matching import UPRIGHT_CORNERS, match_boxes
from studysite.imagesets.importing import image_set_named, import_entries
from tests.helpers import encoded, picture, turned

pytestmark = pytest.mark.one_machine

BOX = (48, 36, 240, 270)


@pytest.mark.parametrize(
    ("content", "convention"),
    [
        ("image,x1,y1,x2,y2\n0.jpg,48,36,240,270", "x1,y1,x2,y2 pixels original"),
        (
            "\ufeffMy run\n\nFile Name;Score;XMin;YMin;XMax;YMax\n\n0.JPG;0,9;48,0;36;240;270",
            "x1,y1,x2,y2 pixels original",
        ),
        ("out/street/0.png 48 36 192 234", "x,y,w,h pixels original"),
        ("0;0,1;0,1;0,75;0,5", "y1,x1,y2,x2 fractions original"),
        ("0.jpg\t18\t24\t117\t96", "y,x,h,w pixels long:240"),
        ("0.jpg,10,10,50,75", "x1,y1,x2,y2 pixels 100x100"),
        (json.dumps({"0.jpg": [48, 36, 240, 270]}), "x1,y1,x2,y2 pixels original"),
        (
            json.dumps([{"file_name": "0.jpg", "bbox": [48, 36, 192, 234]}]),
            "x,y,w,h pixels original",
        ),
        (
            json.dumps([{"image": "0.jpg", "x": 48, "y": 36, "width": 192, "height": 234}]),
            "x,y,w,h pixels original",
        ),
    ],
)
def test_every_convention_gives_the_same_box(photos, content, convention):
    layout, units, size = convention.split()
    matches = match_boxes(content.encode(), Convention(layout, units, "upright", size), photos)
    assert (list(matches.crops.values()), matches.faults) == ([BOX], [])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_on_the_stored_photo_is_turned_with_it(orientation):
    upright = Image.new("RGB", (480, 360))
    ImageDraw.Draw(upright).rectangle((48, 36, 239, 269), "white")
    content, image_set = turned(upright, orientation, "PNG"), image_set_named("turned")
    list(import_entries(image_set, [Entry("a.png", lambda: content)]))
    row = ",".join(map(str, ["a.png", *Image.open(io.BytesIO(content)).getbbox()]))
    matches = match_boxes(
        row.encode(), Convention("x1,y1,x2,y2", "pixels", "stored", "original"), [image_set]
    )
    assert list(matches.crops.values()) == [BOX]


def test_a_header_that_contradicts_the_convention_is_refused(photos):
    with pytest.raises(InputError, match="which is not x1,y1,x2,y2"):
        match_boxes(b"image,x,y,w,h\n0.jpg,1,1,99,99", UPRIGHT_CORNERS, photos)


def test_a_name_that_could_mean_two_photos_is_a_fault(photos):
    list(import_entries(photos[1], [Entry("0.jpg", partial(encoded, picture(99)))]))
    matches = match_boxes(b"0.jpg,1,1,99,99\nnature/0.jpg,1,1,99,99", UPRIGHT_CORNERS, photos)
    assert "could mean street/0.jpg or nature/0.jpg" in matches.faults[0]
    assert [member.image_set.name for member in matches.crops] == ["nature"]
