"""Every mistake can be corrected, and studies that were opened keep what they froze."""

import io
import zipfile
from functools import partial

import pytest
from bs4 import BeautifulSoup
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from cropping.common.errors import InputError
from cropping.images.sources import Entry
from cropping.weights.files import SHIPPED
from studysite.core.stored import files_of
from studysite.crops import catalogue, own_methods
from studysite.crops.models import Crop, Method
from studysite.imagesets.importing import import_entries
from studysite.imagesets.models import ImageSet, Member, Photo
from studysite.participation.models import Credit, Visit
from studysite.studies.models import Study
from tests.helpers import command, encoded, photo_folder, picture
from tests.site.actors import (
    Participant,
    add_boxes,
    content,
    draft,
    form_data,
    opened,
    submit,
    table,
    text,
    work,
)

pytestmark = pytest.mark.usefixtures("photos", "commits")
FREE = {f"{n}.jpg": f"0,0,{200 + 30 * n},300" for n in range(8)}


def exported(admin, slug="test"):
    packed = content(admin.get(f"/api/studies/{slug}/archive.zip?images"))
    archive = zipfile.ZipFile(io.BytesIO(packed))
    return {name: archive.read(name) for name in archive.namelist()}


def boxes_in(study, method):
    return {
        stimulus.name: option["box"]
        for stimulus in study.stimuli.all()
        for option in stimulus.options
        if option["drawn"] == method
    }


def test_nothing_that_is_corrected_changes_an_opened_study(admin, photos, tmp_path):
    opened(primary="left")
    Participant().begin().finish()
    under_way, before = Participant().begin(), exported(admin)
    submit(admin, f"/sets/{photos[0].pk}/rename/", name="town")
    command("remove_photos", "town", "0", "1.JPG", "--yes")
    picture(77).save(photo_folder(tmp_path, 0) / "2.jpg")
    assert (
        "it replaced 2.jpg"
        in command("import_images", tmp_path, "--name=town", "--replace", "--yes").stderr
    )
    command("rename_method", "left", "west", "--title=West")
    add_boxes("west", {"3.jpg": "5,5,99,200"}, photos)
    command("retire_method", "right")
    work()
    assert exported(admin) == before
    under_way.finish()
    assert set(table(admin)["dataset"]) == {"street", "nature"}

    clone = form_data(admin.get("/new-study/?clone=test"))
    assert (sorted(clone["methods"]), clone["primary"]) == (["source", "west"], "west")
    admin.post("/new-study/", clone)
    kept = Study.objects.get(slug="test-2").stimuli.filter(dataset="town")
    assert [stimulus.name for stimulus in kept] == ["3.jpg"]


def test_a_draft_follows_a_renamed_set_and_method(admin, photos):
    draft(primary="left")
    assert (
        "already a set named nature" in command("rename_set", "street", "Nature", fails=True).stderr
    )
    command("rename_set", "street", "town")
    assert "named west" in submit(admin, "/method/left/describe/", name="West")
    for name in ("right", "acs"):
        command("rename_method", "west", name, fails=True)
    assert form_data(admin.get("/studies/test/edit/"))["primary"] == "west"
    admin.post("/studies/test/act/", {"action": "refresh"})
    work()
    admin.post("/studies/test/act/", {"action": "open"})
    Participant().begin().finish("west")
    votes = table(admin)
    assert (set(votes["dataset"]), set(votes["chosen"])) == ({"town", "nature"}, {"west"})
    assert Study.objects.get().primary == "west"


def test_deleting_a_set_says_what_goes_and_names_the_study_in_the_way(admin, photos):
    street, nature = (f"/sets/{one.pk}/delete/" for one in photos)
    opened(image_sets=["street"])
    assert "the study test uses it" in text(admin.get(street))
    assert "the study test uses it" in text(admin.post(street))
    asked, files = admin.get(nature), files_of(Photo.objects.filter(members__image_set=photos[1]))
    assert "The method left will lose its imported crops of 4 photos" in text(asked)
    add_boxes("late", {"5.jpg": "0,0,99,99"}, photos)
    assert "has changed since" in text(admin.post(nature, form_data(asked)))
    assert "late will lose" in command("delete_set", "nature", input="n", fails=True).stderr
    assert Photo.objects.count() == 8
    assert "was deleted" in submit(admin, nature)
    assert "already deleted" in text(admin.post(nature, follow=True))
    assert (Photo.objects.count(), len(files)) == (4, 12)
    assert not any(map(default_storage.exists, files))


def test_a_photo_is_removed_or_replaced_from_its_sets_page(admin, photos):
    draft()
    page = BeautifulSoup(admin.get(f"/sets/{photos[0].pk}/").content, "html.parser")
    remove, replace = (
        page.select_one(f"[aria-label='{label}']")["href"]
        for label in ("Remove 0.jpg", "Replace 1.jpg")
    )
    gone = files_of(Photo.objects.filter(members__name="0.jpg"))
    assert "left will lose its imported crops of 1 photo" in text(admin.get(remove))
    assert "no longer has 0.jpg" in submit(admin, remove)
    assert not any(map(default_storage.exists, gone))
    assert Study.objects.get().stimuli.count() == 7
    assert "left will lose" in text(admin.get(replace))
    submit(admin, replace, file=SimpleUploadedFile("new.png", b"no photo"))
    work()
    assert Member.objects.get(name="1.jpg").photo.size == (480, 360)
    submit(admin, replace, file=SimpleUploadedFile("new.png", encoded(picture(9, (300, 200)))))
    work()
    assert Member.objects.get(name="1.jpg").photo.size == (300, 200)
    assert "already been removed or replaced" in text(admin.post(remove, follow=True))


def test_a_corrected_finished_image_takes_the_place_of_the_first(admin):
    upload = admin.post("/sets/new/", {"name": "warped", "holds_crops": ""}).url
    for size in ((500, 300), (300, 500)):
        admin.post(
            upload, {"files": SimpleUploadedFile("0.png", encoded(picture(50, size), "PNG"))}
        )
        work()
    (member,) = ImageSet.objects.get(name="warped").members.all()
    assert (member.name, member.photo.size, Photo.objects.count()) == ("0.png", (300, 500), 9)


def test_namesakes_from_another_folder_or_zip_keep_its_name(admin, tmp_path):
    for seed, folder in enumerate(("indoor", "outdoor", "night"), 20):
        picture(seed).save(photo_folder(tmp_path / folder, 0) / "001.jpg")
    for folder in ("indoor", "outdoor", "outdoor"):
        said = command("import_images", tmp_path / folder, "--name=mixed").stderr
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.write(tmp_path / "night/001.jpg", "001.jpg")
    mixed = ImageSet.objects.get(name="mixed")
    files = {"files": SimpleUploadedFile("night.zip", packed.getvalue())}
    admin.post(f"/sets/{mixed.pk}/upload/", files)
    work()
    names = sorted(mixed.members.values_list("name", flat=True))
    assert names == ["001.jpg", "night/001.jpg", "outdoor/001.jpg"]
    assert "duplicate" not in said


def test_the_left_out_list_shows_cancelled_uploads_and_can_be_cleared(admin, photos):
    sheet = f"/sets/{photos[0].pk}/"
    list(import_entries(photos[0], [Entry("notes.txt", lambda: b"text")]))
    admin.post(f"{sheet}upload/", {"files": SimpleUploadedFile("late.jpg", encoded(picture(40)))})
    (file,) = files_of(photos[0].uploads.all())
    assert 'name="owner" value="street"' in admin.get("/status/").text
    admin.post("/status/10/", {"cancel": "", "owner": "street"})
    assert "late.jpg: an admin cancelled it" in text(admin.get(sheet))
    draft()
    assert "An admin cancelled 1 upload" in text(admin.get("/studies/test/"))
    assert "Left out" not in text(admin.post(f"{sheet}left-out/clear/", follow=True))
    assert not default_storage.exists(file)


def test_a_methods_crops_of_other_sets_and_shapes_carry_over(admin, photos, tmp_path):
    def imported(rows, *options):
        (tmp_path / "b.csv").write_text("\n".join(f"{name},{box}" for name, box in rows.items()))
        convention = "--layout=x1,y1,x2,y2 --units=pixels --frame=upright --size=original --yes"
        return command(
            "import_boxes", tmp_path / "b.csv", "--name=ours", *convention.split(), *options
        ).stderr

    imported(dict(list(FREE.items())[:4]))
    said = imported(dict(list(FREE.items())[4:]))
    assert ("keeps 4 crops of free shape" in said, "no crop" in said) == (True, False)
    assert "gets 8 crops at 16:9" in imported(dict.fromkeys(FREE, "0,0,480,270"))
    said = imported(dict.fromkeys(FREE, "20,0,380,360"), "--aspect=1:1")
    assert "keeps 8 crops of free shape and 8 crops at 16:9" in said
    assert "replace 1 crop at 16:9" in imported({"0.jpg": "0,90,480,360"})
    expected = {
        "": {name: list(map(int, box.split(","))) for name, box in FREE.items()},
        "1.78": {name: [0, 0, 480, 270] for name in FREE} | {"0.jpg": [0, 90, 480, 360]},
        "1:1": {name: [20, 0, 380, 360] for name in FREE},
    }
    for number, (aspect, boxes) in enumerate(expected.items()):
        study = opened(slug=f"s{number}", methods=["ours", "source"], aspect=aspect, merge_iou=1)
        assert boxes_in(study, "ours") == boxes

    page = BeautifulSoup(admin.get("/method/ours/").content, "html.parser")
    links = [link["href"] for link in page.select("td a")]
    assert len(links) == 6
    assert 'width="480" height="270"' in admin.get(links[1]).text
    assert "replace 8 crops of free shape" in imported({"1.jpg": "0,0,99,200"}, "--afresh")
    assert catalogue.current("ours").crops.count() == 1


def test_going_back_retiring_and_deleting_a_method(admin, photos):
    first = catalogue.current("left")
    add_boxes("left", dict.fromkeys(FREE, "9,9,99,99"), photos)
    for _ in range(2):
        admin.post("/method/left/change/", {"version": "1"})
    assert catalogue.current("left") == first
    command("rename_method", "left", "west")
    command("revert_method", "west", "2")
    assert {crop.box for crop in catalogue.current("west").crops.all()} == {(9, 9, 99, 99)}
    assert catalogue.current("west").card.title == "west"
    assert command("show_method", "west").stdout.count("yes") == 1

    draft(methods=["west", "source"])
    assert "the study test uses it" in command("delete_method", "west", "--yes", fails=True).stderr
    assert "Take it out of test" in command("retire_method", "west").stderr
    assert 'value="west"' not in admin.get("/new-study/").text
    assert "west is retired" in text(admin.post("/studies/test/act/", {"action": "open"}))
    assert "/method/west/" in admin.get("/methods/").text
    admin.post("/method/west/change/", {"retired": "no"})
    assert "west" in catalogue.method_names()
    command("delete_study", "test", "--yes")
    assert "was deleted" in submit(admin, "/method/west/delete/")
    assert not Crop.objects.filter(method__name__in=["left", "west"]).exists()
    assert "is built in" in command("delete_method", "acs", "--yes", fails=True).stderr


def test_weights_go_with_the_last_method_that_has_them():
    (file,) = {own_methods.add_weights(name, SHIPPED / "gaic.safetensors").weights for name in "ab"}
    command("rename_method", "a", "c")
    assert len(boxes_in(opened(methods=["c", "source"], merge_iou=1), "c")) > 4
    command("delete_method", "b", "--yes")
    assert default_storage.exists(file)
    command("delete_study", "test", "--yes")
    command("delete_method", "c", "--yes")
    assert not default_storage.exists(file)


def test_weights_that_replaced_a_built_in_method_can_give_it_back(admin):
    mine = own_methods.add_weights("mine", SHIPPED / "gaic.safetensors")
    for rows in (Method.objects, mine.family.versions):  # as the first release allowed
        rows.filter(name="mine").update(name="acs")
    assert catalogue.current("acs") == mine
    draft(methods=["acs", "source"])
    command("retire_method", "acs")
    assert "acs is retired" in text(admin.post("/studies/test/act/", {"action": "refresh"}))
    command("rename_method", "acs", "acs-own")
    assert catalogue.current("acs").is_built_in


def test_a_study_is_archived_and_a_pilot_deleted(admin, signed_in):
    colleague = signed_in("colleague")
    study = opened(admin.user)
    study.collaborators.add(colleague.user)
    Participant().begin().pick().undo().finish()
    files = files_of(study.stimuli.all())
    for name in ("archive_study", "delete_study"):
        assert "close it before" in command(name, "test", fails=True).stderr
    command("close_study", "test")
    for _ in range(2):
        admin.post("/studies/test/archive/", {"archived": "yes"})
    assert "/studies/test/" not in admin.get("/").text
    assert "/studies/test/" in admin.get("/?archived").text
    assert len(table(admin)) == 8
    assert "Admins see every study" in text(admin.get("/studies/test/share/"))

    assert colleague.post("/studies/test/delete/").status_code == 403
    assert "1 participant, with 8 votes" in text(admin.get("/studies/test/delete/"))
    assert "was deleted" in submit(admin, "/studies/test/delete/")
    assert (Study.objects.count(), Visit.objects.count(), Photo.objects.count()) == (0, 0, 8)
    assert not any(map(default_storage.exists, files))


def test_a_fitted_method_does_not_name_its_study(admin, signed_in):
    opened(slug="secret-plan", participants=5)
    for liked in ("left", "right", "left", "source", "left"):
        Participant("/s/secret-plan/").begin().finish(liked)
    admin.post("/studies/secret-plan/tastes/")
    work()
    for _ in range(2):
        admin.post("/studies/secret-plan/tastes/", {"save": ""})
    (name,) = (name for name in catalogue.method_names() if name.startswith("fit"))
    outsider = signed_in("outsider")
    for page in ("/methods/", f"/method/{name}/", "/new-study/"):
        assert name in outsider.get(page).text
        assert "secret" not in outsider.get(page).text
    assert Method.objects.get(name=name).versions.count() == 1

    command("rename_method", name, "tuned", "--title=Tuned")
    recipe = catalogue.current("tuned").recipe
    admin.post("/studies/secret-plan/participants/1/", {"erase": ""})
    work()
    assert catalogue.current("tuned").recipe not in ("", recipe)
    assert catalogue.current("tuned").card.title == "Tuned"
    assert not Method.objects.get(name="tuned").versions.filter(recipe=recipe).exists()


def test_two_study_files_never_become_one_draft(tmp_path):
    def created(name, text, **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + '\nmethods = ["left", "right"]')
        return command("create_study", tmp_path / name, **options)

    for name in "ab":
        assert f"{name} is a draft" in created(f"{name}.toml", 'preset = "recommended"').stderr
    assert "in place of its own" in created("a.toml", "participants = 3").stderr
    assert "not made from this file" in created("old/a.toml", "", fails=True).stderr
    assert Study.objects.get(slug="a").participants == 3
    draft(slug="pilot")
    assert "not made from this file" in created("pilot.toml", "", fails=True).stderr
    created("first.toml", 'preset = "paper-criteria"')
    created("second.toml", 'preset = "paper-rivals"')
    assert Study.objects.get(slug="second").exclude_studies.get().slug == "first"


def test_a_sliver_of_a_photo_can_be_a_check(photos):
    sliver = partial(encoded, picture(5, (65_000, 32)), "PNG")
    list(import_entries(photos[0], [Entry("sliver.png", sliver)]))
    study = opened(methods=["center", "source"], checks=9)
    (check,) = study.stimuli.filter(role="check", name__endswith="sliver.png")
    assert (study.state, [one["drawn"] for one in check.options]) == (
        "open",
        ["intact", "ruined-1"],
    )


def test_replacing_takes_only_the_photo_that_is_meant_and_asks_first(admin, photos, tmp_path):
    def upload(path, seed):
        file = SimpleUploadedFile("x.jpg", encoded(picture(seed, (300, 200))))
        admin.post(f"/sets/{photos[0].pk}/upload/", {"files": file, "path": path, "replace": ""})
        work()

    picture(60).save(photo_folder(tmp_path / "extra", 0) / "0.jpg")
    command("import_images", tmp_path, "--name=street", "--replace")
    assert photos[0].members.count() == 5
    picture(61).save(tmp_path / "1.jpg")
    asked = command("import_images", tmp_path, "--name=street", "--replace", input="n", fails=True)
    assert "left will lose its imported crops of 1 photo" in asked.stderr
    assert catalogue.current("left").crops.count() == 8
    upload("shoot/9.jpg", 62)
    upload("9.jpg", 63)
    assert photos[0].members.count() == 6
    assert "9.jpg: it replaced shoot/9.jpg" in text(admin.get(f"/sets/{photos[0].pk}/"))


def test_two_zips_of_finished_images_do_not_overwrite_each_other(admin):
    upload = admin.post("/sets/new/", {"name": "warped", "holds_crops": ""}).url
    for seed, name in enumerate(("street.zip", "nature.zip"), 70):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("001.png", encoded(picture(seed), "PNG"))
        admin.post(upload, {"files": SimpleUploadedFile(name, packed.getvalue())})
        work()
    assert "so this one is nature/001.png" in text(admin.get(upload.removesuffix("upload/")))


def test_a_shape_neither_displaces_free_crops_nor_hides_a_correction(photos):
    add_boxes("ours", FREE, photos)  # that of 7.jpg is about 4:3
    add_boxes("ours", dict.fromkeys(FREE, "0,0,320,240"), photos, aspect="4:3")
    add_boxes("ours", dict.fromkeys(FREE, "0,0,360,360"), photos)
    assert catalogue.current("ours").crops.count() == 24
    with pytest.raises(InputError, match=r"are 1:1.* but that of 3\.jpg is not"):
        add_boxes("ours", dict.fromkeys(FREE, "9,0,309,300") | {"3.jpg": "0,0,300,270"}, photos)


def test_a_finished_image_that_is_its_own_photo_does_not_keep_that_photo(photos, tmp_path):
    command("import_crops", photo_folder(tmp_path, 1), "--name=whole")
    assert "deleted for good" in command("remove_photos", "street", "0.jpg", "--yes").stderr
    assert Photo.objects.count() == 7


def test_deleting_a_pilot_leaves_its_clones_record_and_waits_for_credits(admin):
    pilot = opened(slug="pilot")
    Participant("/s/pilot/").begin().finish()
    opened(same_photos_as="pilot", exclude_studies=["pilot"])
    command("close_study", "pilot")
    before = exported(admin)
    Credit.objects.create(visit=pilot.visits.get(), state="failed")
    assert "yet to grant 1 credit" in command("delete_study", "pilot", "--yes", fails=True).stderr
    admin.post("/studies/pilot/participants/paid/", {"numbers": "1"})
    command("delete_study", "pilot", "--yes")
    assert exported(admin) == before


def test_a_stale_confirmation_deletes_nothing_that_has_changed_or_taken_the_name(admin, photos):
    draft(methods=["right", "source"])
    pages = {url: admin.get(url) for url in ("/method/left/delete/", "/studies/test/delete/")}
    command("rename_method", "left", "west")
    add_boxes("left", FREE, photos)
    command("archive_study", "test")
    admin.post("/studies/test/act/", {"action": "open"})
    for url, page in pages.items():
        assert "has changed since" in text(admin.post(url, form_data(page)))
    assert "/studies/test/" in admin.get("/").text
