"""What a new user is told on the way to a first study."""

import pytest

from studysite.core.addresses import remember_site_address
from studysite.core.locations import SQLITE_FILE
from studysite.imagesets.models import ImageSet, Member
from studysite.studies.cloning import clone_settings
from tests.helpers import command
from tests.site.actors import Participant, form_data, opened

pytestmark = [pytest.mark.one_machine, pytest.mark.usefixtures("photos")]


@pytest.mark.parametrize(
    ("task", "language", "own", "how_to_pass"),
    [
        ("rate", "en", "", "If a picture is scrambled, give it the lowest rating."),
        ("draw", "it", "Ritaglia.", "disegna il riquadro attorno a quella parte."),
    ],
)
def test_instructions_explain_checks_only_where_there_are_some(task, language, own, how_to_pass):
    settings = {"task": task, "language": language, "instructions": own, "images_per_set": 1}
    assert how_to_pass not in opened(slug="plain", **settings).instructions
    study = opened(checks=1, **settings)
    assert Participant().send().text.count(how_to_pass) == 1
    assert study.instructions.startswith(own)
    assert clone_settings(study)["instructions"] == own


def test_create_study_prints_a_whole_link_once_it_is_of_use(settings, tmp_path, no_reports):
    def created(name, text, *options):
        path = tmp_path / f"{name}.toml"
        path.write_text(f'methods = ["left", "right"]\nimages_per_set = 1\n{text}')
        return command("create_study", path, *options)

    settings.DATA = tmp_path
    (settings.DATA / SQLITE_FILE).touch()
    waiting = created("a", "")
    assert (waiting.stdout, "--open" in waiting.stderr) == ("", True)
    remember_site_address("http://127.0.0.1:8123")
    assert created("a", "", "--open").stdout == "http://127.0.0.1:8123/s/a/\n"
    personal = created("b", 'recruitment = "personal"', "--open")
    assert (personal.stdout, "personal links" in personal.stderr) == ("", True)
    settings.PUBLIC_URL = "https://crops.example.org"
    link = created("c", 'recruitment = "prolific"\ncompletion_code = "C1"').stdout
    assert link.startswith("https://crops.example.org/s/c/?PROLIFIC_PID={{%PROLIFIC_PID%}}&")


def test_the_planner_says_why_it_counts_fewer_photos_than_the_sets_have(admin):
    street = ImageSet.objects.get(name="street")
    copy = ImageSet.objects.create(name="copy")
    for member in Member.objects.filter(image_set=street)[:3]:
        Member.objects.create(image_set=copy, photo=member.photo, name=member.name)
    form = form_data(admin.get("/new-study/"), "#study")
    asked = form | {"methods": ["left", "right"], "participants": 5, "plan": "alone"}
    panel = admin.post("/new-study/", asked).text
    assert "Photos left out: 3, each because it is in two of the sets" in panel
    assert "On 8 photos" in panel
