"""How a researcher gives a study its questions and example images."""

import io
import json
import zipfile
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from PIL import Image

from cropping.common.errors import InputError
from studysite.studies.drafts import open_study
from studysite.studies.models import Example, Study
from studysite.studies.questions_check import checked_questions
from studysite.studies.study_files import create_study, read_study_file
from studysite.upkeep.chores import delete_leftovers
from studysite.upkeep.studies import study_deletion
from tests.helpers import encoded, picture
from tests.site.actors import Participant, content, draft, form_data, opened, table, text, work

pytestmark = pytest.mark.one_machine

PLAIN = {"name": "sight", "text": "Do you see well?", "choices": ["Yes", "No"]}
EDIT = "/studies/test/edit/"
FILE = """
methods = ["left", "right"]
images_per_set = 1

[[questions]]
Name = "Sight"
text = "Do you see well?"
choices = ["Yes", "No"]
screen-out = ["no"]

[[examples]]
image = "pictures/good.jpg"
caption = "A <good> crop"
"""


def located_jpeg():
    """A wide photo that is to be turned upright, and that names its camera."""
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x010F] = 6, "Secret camera"
    picture(9).resize((2400, 1200)).save(data, "JPEG", exif=exif, comment="Secret place")
    return data.getvalue()


def row(field, number, **inputs):
    return {f"{field}-{number}-{key}": value for key, value in inputs.items()}


def edit(admin, page=None, url=EDIT, **values):
    return admin.post(url, form_data(page or admin.get(url), "#study") | values, follow=True)


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (PLAIN, "double brackets"),
        ([PLAIN] * 31, "up to 30 questions"),
        ([PLAIN, PLAIN], "question 2: an earlier question has the name"),
        ([PLAIN | {"name": "1st"}], "needs a name"),
        ([PLAIN | {"name": "Age"}], "have a column age already"),
        ([PLAIN | {"name": "after", "kind": "several", "choices": ["Close", "x"]}], "after_close"),
        ([PLAIN | {"text": " "}], "needs a text"),
        ([PLAIN | {"kind": "likert"}], "kind is one of one, several, scale, text"),
        ([PLAIN | {"kind": "text"}], "has no choices"),
        ([PLAIN | {"choices": "Yes, No"}], "takes a list"),
        ([PLAIN | {"choices": [True, False]}], "in quotes"),
        ([PLAIN | {"choices": ["Yes", "yes "]}], "given twice"),
        ([PLAIN | {"kind": "scale", "choices": list(range(12))}], "from 2 to 11"),
        ([PLAIN | {"required": "no"}], "true or false"),
        ([PLAIN | {"choises": []}], "did you mean choices"),
        ([PLAIN | {"participants": 5}], "above the first table"),
        ([PLAIN | {"let_in": ["Maybe"]}], "not one of its choices"),
        ([PLAIN | {"let_in": ["Yes"], "screen_out": ["No"]}], "not both"),
        ([PLAIN | {"let_in": ["Yes"], "when": "after"}], "only a question before"),
        ([PLAIN | {"screen_out": ["No", "Yes"]}], "nobody could take part"),
    ],
)
def test_a_slip_in_a_question_is_named(questions, message):
    with pytest.raises(InputError, match=message):
        create_study({"questions": questions})


def test_no_question_can_take_the_name_of_an_exported_column(admin, photos):
    opened(ask_background=True, groups={"art": 1}, images_per_set=1)
    for sheet in ("votes.csv", "participants.csv", "uncounted.csv"):
        for name in table(admin, sheet).columns:
            with pytest.raises(InputError, match="already"):
                checked_questions([PLAIN | {"name": name}])


def test_the_form_adds_reorders_and_removes_questions_without_a_script(admin, photos):
    draft(images_per_set=1, questions=[PLAIN | {"let_in": ["Yes"]}, PLAIN | {"name": "gone"}])
    new = row("questions", 2, name="why", text="Why?", kind="text", position=1)
    refused = edit(admin, **new, **row("questions", 0, answers=""))
    assert "Question 2: screening needs both a rule and its answers." in text(refused)
    rows = BeautifulSoup(refused.content, "html.parser").select("#id_questions .rows > details")
    assert [number for number, each in enumerate(rows, 1) if each.has_attr("open")] == [2]
    edit(admin, refused, **row("questions", 1, answers="yes"), **row("questions", 2, remove="on"))
    stored = Study.objects.get().questions
    assert [(each["name"], each["let_in"]) for each in stored] == [("why", []), ("sight", ["Yes"])]
    edit(admin, edit(admin, new_goal="rate"))
    assert Study.objects.get().questions == stored
    edit(admin, **row("questions", 0, remove="on"), **row("questions", 1, remove="on"))
    assert Study.objects.get().questions == []


def test_a_file_s_examples_are_shown_exported_cloned_and_deleted(admin, photos, tmp_path, commits):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures" / "good.jpg").write_bytes(located_jpeg())
    (tmp_path / "test.toml").write_text(FILE)
    study = create_study(read_study_file(tmp_path / "test.toml"))
    work()
    open_study(study)
    person = Participant().send().send(**{"answer-sight": "Yes"})
    assert "A <good> crop" in person.text
    address = person.page.select_one("figure img")["src"]
    served = content(person.client.get(address))
    assert b"Secret" not in served and Image.open(io.BytesIO(served)).size == (600, 1200)
    assert b"A &lt;good&gt; crop" in content(admin.get("/studies/test/ethics.html"))
    assert "A <good> crop" in text(admin.get("/studies/test/preview/?page=instructions"))

    edit(admin, url="/new-study/?clone=test")
    clone = Study.objects.get(slug="test-2")
    copy = clone.examples.get()
    assert (clone.questions, copy.caption) == (study.questions, "A <good> crop")
    assert content(admin.get(f"/{copy.file}")) == served
    study_deletion(clone).carry_out()
    delete_leftovers()
    assert not default_storage.exists(copy.file) and content(admin.get(address)) == served

    export = zipfile.ZipFile(
        io.BytesIO(content(admin.get("/api/studies/test/archive.zip?images=1")))
    )
    settings = json.loads(export.read("design.json"))["settings"]
    assert settings["questions"][0]["screen_out"] == ["No"]
    assert export.read(settings["examples"][0]["image"]) == served


@pytest.mark.parametrize(
    ("image", "message"),
    [("absent.jpg", "there is no file"), ("test.toml", "example 1: test.toml")],
)
def test_a_file_s_example_that_is_no_image_is_named(tmp_path, image, message):
    (tmp_path / "test.toml").write_text(f'[[examples]]\nimage = "{image}"')
    with pytest.raises(InputError, match=message):
        create_study(read_study_file(tmp_path / "test.toml"))


def test_an_upload_outlasts_an_error_in_the_form_and_an_unused_one_goes(admin, photos, commits):
    study = draft(images_per_set=1)
    good, spare = (SimpleUploadedFile("a.jpg", encoded(picture(seed))) for seed in (8, 9))
    uploads = row("examples", 0, upload=good, caption="Good") | row("examples", 1, upload=spare)
    broken = row("examples", 2, upload=SimpleUploadedFile("notes.jpg", b"words"))
    refused = edit(admin, **uploads, **broken)
    assert "Example 3: notes.jpg" in text(refused)
    assert len(BeautifulSoup(refused.content, "html.parser").select(".rows img")) == 2
    edit(admin, refused, **row("examples", 1, remove="on"))
    kept, unused = study.examples.get(caption="Good"), Example.objects.get(study=None)
    Example.objects.update(created=F("created") - timedelta(days=2))
    delete_leftovers()
    assert default_storage.exists(kept.file) and not default_storage.exists(unused.file)
    edit(admin, **row("examples", 0, remove="on"))
    assert not Example.objects.exists() and not default_storage.exists(kept.file)
