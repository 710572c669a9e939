"""Which photo a name in a method's output is taken to mean."""

import zlib

import pytest

from studysite.crops.imports import plan_import
from studysite.crops.matching import UPRIGHT_CORNERS, match_boxes, match_images, match_people
from studysite.imagesets.models import ImageSet, Member, Photo

pytestmark = pytest.mark.one_machine  # names are matched in Python, whatever the database


def add_set(name, files, **fields):
    """`files` are split by spaces. `a.jpg=cat` is the same photo wherever it is `cat`."""
    image_set = ImageSet.objects.create(name=name, **fields)
    for file, _, content in (text.partition("=") for text in files.split()):
        digest = f"{zlib.crc32((content or f'{name}/{file}').encode()):064x}"
        photo, _ = Photo.objects.get_or_create(digest=digest, width=320, height=240)
        Member.objects.create(image_set=image_set, photo=photo, name=file)
    return image_set


def meant(names, *chosen):
    """For each name, the photo that its box is stored on, or None if its row is a fault."""
    rows = [f"{name},{at},0,99,99" for at, name in enumerate(names.split())]
    matches = match_boxes("\n".join(rows).encode(), UPRIGHT_CORNERS, chosen)
    stored = {box[0]: f"{one.image_set}/{one.name}" for one, box in matches.crops.items()}
    assert len(stored) + len(matches.faults) == len(rows)
    return [stored.get(at) for at in range(len(rows))]


@pytest.mark.parametrize("name", ["003", "out/run3/003.png", "outdoor/indoor/003.JPG.png"])
def test_a_methods_own_folders_and_suffix_are_passed_over(name):
    add_set("outdoor", "003.jpg")
    assert meant(name, add_set("indoor", "003.jpg")) == ["indoor/003.jpg"]


@pytest.mark.parametrize("name", ["outdoor/003.jpg", "out/Outdoor/003.png", "a/outdoor/run3/003"])
def test_a_row_of_a_set_that_is_not_chosen_is_not_stored(name):
    add_set("outdoor", "003.jpg")
    assert meant(name, add_set("indoor", "003.jpg")) == [None]


def test_a_folder_that_is_named_like_a_set_by_chance_is_passed_over():
    add_set("test", "t1.jpg")
    farm = add_set("farm", "barn.jpg")
    assert meant("/home/me/data/test/barn.jpg", farm) == ["farm/barn.jpg"]
    assert meant("/data/test/barn.jpg /data/test/t1.jpg", farm) == [None, None]
    assert meant("test/barn.jpg", farm) == [None]


@pytest.mark.parametrize(
    ("content", "stored"),
    [
        ("set,image,x1,y1,x2,y2\nother,1.jpg,1,1,99,99", None),
        ("path,filename,x1,y1,x2,y2\nother/1.jpg,1.jpg,1,1,99,99", None),
        ("path,filename,x1,y1,x2,y2\nnight/7.jpg,7.jpg,1,1,99,99", "night/7.jpg"),
        ("path,filename,x1,y1,x2,y2\n/data/night,7.jpg,1,1,99,99", "night/7.jpg"),
        ("image,path,x1,y1,x2,y2\n1,x/2.jpg,1,1,99,99", None),
        (",x1,y1,x2,y2\n1,1,1,99,99", None),
        ("Unnamed: 0,x1,y1,x2,y2\n1,1,1,99,99", None),
        (",x1,y1,x2,y2\nbarn,1,1,99,99", "barn.jpg"),
        (",image_id,x1,y1,x2,y2\n1,2,1,1,99,99", "2.jpg"),
        ('{"3": {"1": [1, 1, 99, 99]}}', None),
        ('{"barn": {"1": [1, 1, 99, 99]}}', None),
        ('{"1": {"barn": [1, 1, 99, 99]}}', None),
        ('{"ours": {"barn": [1, 1, 99, 99]}}', "barn.jpg"),
        ('{"night": {"7": [1, 1, 99, 99]}}', "night/7.jpg"),
        ('{"results": {"1": [1, 1, 99, 99]}}', "1.jpg"),
        ('{"results": [{"name": "barn", "box": [1, 1, 99, 99]}]}', "barn.jpg"),
    ],
)
def test_every_column_and_key_has_its_say_in_which_photo_is_meant(content, stored):
    add_set("other", "9.jpg")
    chosen = add_set("s", "1.jpg 2.jpg barn.jpg day/7.jpg night/7.jpg")
    matches = match_boxes(content.encode(), UPRIGHT_CORNERS, [chosen])
    names = [member.name for member in matches.crops]
    assert (names, len(matches.faults)) == (([stored], 0) if stored else ([], 1))


def test_a_folder_that_two_sets_have_does_not_hide_the_other_set():
    add_set("outdoor", "photos/004.jpg")
    assert meant("outdoor/photos/003.jpg", add_set("indoor", "photos/003.jpg")) == [None]


def test_a_row_of_another_sets_folder_is_not_stored():
    add_set("trips", "outdoor/003.jpg")
    indoor = add_set("indoor", "003.jpg 004.jpg")
    assert meant("outdoor/003.jpg", indoor) == [None]


@pytest.mark.parametrize(
    ("names", "photos"),
    [
        ("indoor/001.jpg outdoor/003.jpg out/run3/002.png", ["001", None, "002"]),
        ("indoor/999.jpg outdoor/003.jpg", [None, None]),
        ("a/indoor/crops/001.jpg a/outdoor/crops/003.jpg", ["001", None]),
        ("001.jpg outdoor/001.jpg outdoor/003.jpg", ["001", None, None]),
        ("a/001.jpg b/001.jpg b/003.jpg", [None, None, None]),
        ("a/001.jpg b/003.jpg", ["001", "003"]),
    ],
)
def test_the_file_itself_shows_which_folders_hold_other_photos(names, photos):
    indoor = add_set("indoor", "001.jpg 002.jpg 003.jpg")
    assert meant(names, indoor) == [photo and f"indoor/{photo}.jpg" for photo in photos]


def test_a_set_is_found_anywhere_among_the_folders():
    sets = add_set("indoor", "1.jpg"), add_set("outdoor", "1.jpg")
    assert meant("outdoor/run3/1.png indoor/run3/1.png", *sets) == ["outdoor/1.jpg", "indoor/1.jpg"]


def test_one_photo_in_two_sets_is_not_ambiguous():
    sets = add_set("all", "cat.jpg=cat"), add_set("pets", "cat.jpg=cat")
    matches = match_boxes(b"cat.jpg,1,1,99,99", UPRIGHT_CORNERS, sets)
    assert (len(matches.crops), matches.faults) == (1, [])
    assert plan_import("ours", matches).missing() == []
    assert meant("pets/cat.jpg", sets[0]) == ["all/cat.jpg"]


@pytest.mark.parametrize("name", ["cat.jpg", "results/cat.png", "holiday/cat", "out/mine/cat.jpg"])
def test_an_uploaded_folders_name_may_be_left_out(name):
    assert meant(name, add_set("mine", "holiday/cat.jpg")) == ["mine/holiday/cat.jpg"]


def test_uploaded_folders_keep_their_photos_apart():
    both = add_set("both", "indoor/001.jpg indoor/003.jpg outdoor/001.jpg")
    assert meant("out/outdoor/001.png 001.jpg", both) == ["both/outdoor/001.jpg", None]
    assert meant("outdoor/003.jpg", both) == [None]


def test_a_bare_name_does_not_prefer_the_set_that_has_no_folders():
    assert meant("cat.jpg", add_set("a", "cat.jpg"), add_set("b", "holiday/cat.jpg")) == [None]


@pytest.mark.parametrize("name", ["both", "indoor"])
@pytest.mark.parametrize("first", ["001.jpg", "001", "indoor/001.png", "out/indoor/001.jpg"])
def test_only_clashing_files_have_their_folder(name, first):
    both = add_set(name, "001.jpg outdoor/001.jpg 005.jpg")
    assert meant(f"{first} outdoor/001.jpg outdoor/005.jpg", both) == [
        f"{name}/{file}" for file in ("001.jpg", "outdoor/001.jpg", "005.jpg")
    ]


def test_names_that_differ_in_case_or_suffix_alone_are_told_apart():
    photos = add_set("s", "a.jpg A.jpg a.png")
    assert meant("A.jpg a.jpg a.png a", photos) == ["s/A.jpg", "s/a.jpg", "s/a.png", None]


def test_a_column_or_a_key_can_name_the_set():
    sets = [add_set("indoor", "1.jpg"), add_set("outdoor", "1.jpg")]
    for content in (
        b"dataset,image,x1,y1,x2,y2\noutdoor,1.jpg,1,1,99,99",
        b'{"outdoor": {"1.jpg": [1, 1, 99, 99]}}',
        b'{"outdoor": [{"image": "1.jpg", "box": [1, 1, 99, 99]}]}',
    ):
        plan = plan_import("ours", match_boxes(content, UPRIGHT_CORNERS, sets))
        assert plan.missing() == ["indoor/1.jpg"]


def test_finished_images_and_people_follow_the_same_rules():
    indoor = add_set("indoor", "001.jpg 003.jpg")
    add_set("outdoor", "003.jpg")
    finished = add_set("ours", "ours/001.png outdoor/003.png", holds_crops=True)
    matches = match_images(finished, [indoor])
    assert [member.name for member in matches.crops] == ["001.jpg"]
    assert matches.faults == ["outdoor/003.png: it means outdoor/003.jpg, whose set is not chosen"]
    assert match_people(b"outdoor/003.jpg,1,1,99,99", [indoor])[0] == {}


def test_a_name_that_was_made_safe_for_spreadsheets_is_found():
    assert meant("'-1.jpg", add_set("s", "-1.jpg")) == ["s/-1.jpg"]
