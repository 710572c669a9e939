"""A set gets reference crops from a dataset, a file or a drawing study, and can lose them."""

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from studysite.imagesets.models import ImageSet, Reference
from studysite.participation.erasure import erase
from studysite.participation.exclusions import set_exclusion
from studysite.participation.models import Visit
from studysite.studies.models import Study
from tests.helpers import command, photo_folder, picture
from tests.site.actors import add_photos, content, form_data, opened, submit, table, text
from tests.site.drawing import Drawer

CONVENTION = ("--layout=x,y,w,h", "--units=pixels", "--frame=upright", "--size=original")


def stored(image_set):
    """The boxes of a set's photos, by name and shape."""
    references = Reference.objects.filter(image_set__name=image_set).of_members()
    rows = references.values_list("photo__members__name", "aspect", "boxes")
    return {(name, aspect): boxes for name, aspect, boxes in rows}


@pytest.mark.one_machine
def test_a_dataset_gives_all_its_annotators_crops_and_never_to_a_namesake(admin, tmp_path):
    dataset = photo_folder(tmp_path / "mine", 4)
    rows = [f"{n}.jpg,{x},0,300,200" for n in range(4) for x in (0, 50)]
    (dataset / "crops.csv").write_text("\n".join(["image,x1,y1,x2,y2", *rows]))
    both = [[0, 0, 300, 200], [50, 0, 300, 200]]
    command("import_dataset", dataset, "--name", "whole")
    assert stored("whole") == {(f"{n}.jpg", ""): both for n in range(4)}

    copies = tmp_path / "copies"
    copies.mkdir()
    (copies / "renamed.jpg").write_bytes((dataset / "0.jpg").read_bytes())
    picture(1).save(copies / "1.png")  # saved again
    picture(2, (640, 480)).save(copies / "2.jpg")
    picture(9).save(copies / "3.jpg")
    command("import_images", copies, "--name", "copies")
    said = command("import_references", "copies", dataset).stderr
    assert set(stored("copies")) == {("renamed.jpg", ""), ("1.png", "")}
    assert said.count("is another picture, or of another size") == 2
    assert "2 photos of the set will still have none" in said

    (dataset / "crops.csv").write_text("image,x1,y1,x2,y2\n0.jpg,9,9,99,99")
    assert "keeps its earlier" in command("import_dataset", dataset, "--name", "whole").stderr
    said = command("import_references", "whole", dataset, input="n", fails=True).stderr
    assert "2 reference crops of 1 photo at a free shape will be deleted" in said
    assert stored("whole")["0.jpg", ""] == both
    command("import_references", "whole", dataset, input="y")
    assert stored("whole")["0.jpg", ""] == [[9, 9, 99, 99]]

    command("import_references", "whole", "--clear", "--yes")  # as the last release left a set
    assert "import_references 'whole' DATASET" in command("evaluate", "whole", fails=True).stderr
    page = admin.get(f"/sets/{ImageSet.objects.get(name='whole').pk}/references/")
    assert "import its dataset again under the name whole" in text(page)


@pytest.mark.one_machine
def test_a_file_gives_references_that_a_study_keeps_until_they_are_cleared(admin, tmp_path):
    (street,) = add_photos(3, ["street"])
    file, page = tmp_path / "crops.csv", f"/sets/{street.pk}/references/"
    rows = ["0.jpg;free;10;20;100;200", "0.jpg;free;0;0;400;300", "0.jpg;1:1;0;0;90;90"]
    file.write_text("\n".join(["image;aspect;x;y;w;h", *rows, "1.jpg;1:1;0;0;90;50"]))
    importing = ("import_references", "street", file, *CONVENTION, "--yes")
    assert "its box is 90 x 50, not 1:1" in command(*importing, fails=True).stderr
    assert not stored("street")
    command(*importing, "--skip-faulty", "--source", "Two <editors>")
    assert stored("street") == {
        ("0.jpg", ""): [[10, 20, 110, 220], [0, 0, 400, 300]],
        ("0.jpg", "1:1"): [[0, 0, 90, 90]],
    }
    assert "Two <editors>: 2 reference crops of 1 photo at a free" in text(admin.get(page))
    assert "Reference 2 crops" in text(admin.get(f"/sets/{street.pk}/?method=left"))

    opened()
    upload = SimpleUploadedFile("new.csv", b"0.jpg,1,2,300,200\n1.jpg,3,4,200,300")
    settings = {"layout": "x1,y1,x2,y2", "units": "pixels", "frame": "upright", "size": "original"}
    preview = admin.post(f"{page}file/", settings | {"file": upload})
    assert "2 reference crops of 1 photo at a free shape will be deleted" in text(preview)
    assert "metrics in the results of test" in text(preview)
    seen = BeautifulSoup(preview.content, "html.parser").select_one("[name=confirm]")["value"]
    admin.post(f"{page}file/", form_data(preview) | {"confirm": seen, "layout": "x,y,w,h"})
    assert ("1.jpg", "") not in stored("street")
    admin.post(f"{page}file/", form_data(preview) | {"confirm": seen})

    removal = f"/sets/{street.pk}/photos/{street.members.get(name='0.jpg').pk}/remove/"
    assert "reference crops of 1 photo. Studies that were opened keep" in text(admin.get(removal))
    submit(admin, removal)
    assert table(admin, "references.csv").values.tolist() == [
        ["test", "0.jpg", "free", 1, 2, 300, 200, "The file new.csv", False],
        ["test", "1.jpg", "free", 3, 4, 200, 300, "The file new.csv", False],
    ]
    assert "Nothing was done" in submit(admin, f"{page}clear/", seen="stale")
    assert "street has no reference crops" in submit(admin, f"{page}clear/")
    assert content(admin.get("/api/studies/test/references.csv")) == b""


def test_drawn_references_follow_their_study_and_keep_its_name_private(admin, signed_in):
    (street,) = add_photos(2, ["street"])
    other, page = signed_in("other"), f"/sets/{street.pk}/references/"
    opened(slug="secret", task="draw", methods=["left"], groups={"a": 2, "b": 1}, exclude_on=[])
    opened(other.user)

    def draw(group, x):
        Drawer(f"/s/secret/?group={group}").begin().draw_all(lambda _: (x, 0, 400, 300))
        return Visit.objects.latest("pk")

    def left_edges():
        return list(table(other, "references.csv").query("image == '0.jpg'")["x1"])

    first, second = draw("a", 20), draw("a", 10)
    taking = ("import_references", "street", "--study", "secret")
    assert "held back" in command(*taking, fails=True).stderr
    third = draw("b", 30)
    Study.objects.filter(slug="secret").update(simulated=True)
    assert "no group named c" in command(*taking, "--group=c", fails=True).stderr
    command(*taking, "--group=b")
    assert left_edges() == [30]
    choice = f"{page}study/?study={third.study_id}"
    assert "Their source: The group b of a drawing study (simulated)" in text(admin.get(choice))
    submit(admin, choice)
    assert left_edges() == [10, 20, 30]

    assert table(other, "references.csv")["simulated"].all()
    assert "simulated" in text(other.get(page))
    assert "secret" in text(admin.get(page))
    for address in (page, "/api/studies/test/references.csv"):
        assert b"secret" not in content(other.get(address))
    assert "(simulated labels)" in command("evaluate", "street", "--method=left").stdout

    set_exclusion(first, "slip")
    assert left_edges() == [10, 30]
    set_exclusion(first, "")
    erase(second)
    assert left_edges() == [20, 30]
    Study.objects.update(simulated=False)  # or it would let nobody in
    draw("a", 40)
    assert left_edges() == [20, 30, 40]

    command("close_study", "secret")
    deletion = "/studies/secret/delete/"
    assert "street will lose 6 reference crops of 2 photos" in text(admin.get(deletion))
    submit(admin, deletion)
    assert not Reference.objects.exists()
