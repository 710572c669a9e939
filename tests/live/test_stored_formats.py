"""Files as the release after 0.1.0 writes them, which every later release has to open.

They are of a draft and four simulated studies, of synthetic photos, and are never written again.
"""

import itertools
import json
import zipfile
from pathlib import Path

import pytest

import cropping
from tests.helpers import command, photo_folder, picture, rows_of

FIXTURES = Path(__file__).parent / "fixtures"
TASKS = ("choose", "rank", "rate", "draw")
SHEETS = ("votes.csv", "photos.csv", "crops.csv", "references.csv")
# As the API sends them. `export` would also draw every figure, which takes far longer.
PRINT_SHEETS = f"""
import json
from studysite.results import exports
from studysite.studies.models import Study

sheets = dict()
for study in Study.objects.filter(simulated=True):
    for name in {SHEETS}:
        content = b"".join(exports.sheet(study.pk, name))
        sheets[study.slug + "/" + name] = content.decode("utf-8-sig")
print(json.dumps(sheets))
"""
pytestmark = pytest.mark.one_machine


@pytest.fixture
def exports(tmp_path):
    """A folder with a folder for each task. Of an export, they keep what is ever read again."""
    zipfile.ZipFile(FIXTURES / "exports-format-3.zip").extractall(tmp_path)
    return tmp_path


def test_exports_of_format_3_are_analysed_as_they_were(exports):
    for task in TASKS:
        then = json.loads((exports / task / "results.json").read_text())["overall"]
        now = json.loads(command("analyse", exports / task, "--json").stdout)["overall"]
        assert (now["participants"], now["choices"]) == (then["participants"], then["choices"])
        assert differences(now) == pytest.approx(differences(then))
        assert any(differences(now).values())


def differences(result):
    return {(each["a"], each["b"]): each["difference"] for each in result["comparisons"]}


def test_weights_of_format_2_crop_as_they_did(tmp_path):
    """All their numbers are zero, but for a bias to wide, flat boxes and one to a single move."""
    zipfile.ZipFile(FIXTURES / "weights-format-2.zip").extractall(tmp_path)
    photo_folder(tmp_path, 1, size=(200, 100))
    (tmp_path / "boxes.csv").write_text("image,x1,y1,x2,y2\n0.jpg,0,0,200,50\n0.jpg,0,0,100,100\n")
    scorer = tmp_path / "scorer.safetensors"
    scored = command("score", tmp_path / "boxes.csv", "--images", tmp_path, "--method", scorer)
    assert [float(row["score"]) for row in rows_of(scored.stdout)] == [1.5, 0]
    agent = cropping.load(tmp_path / "agent.safetensors")
    assert agent.crop(picture(size=(200, 100))).box == (0, 40, 200, 60)


def test_a_backup_restores_whole_and_takes_the_study_files_and_written_boxes(site, exports):
    site.run_together(
        ["restore", str(FIXTURES / "backup-format-1-waves.zip")],
        ["preregister", "choose-simulated", "--out=plan.md"],
        ["import_boxes", str(FIXTURES / "written-boxes.csv"), "--name=again", "--yes"],
        *(["create_study", str(FIXTURES / f"study-files/{task}.toml")] for task in TASKS),
    )
    assert (site.folder / "plan.md").read_text() == (
        exports / "choose/preregistration.md"
    ).read_text()
    now = json.loads(site.shell(PRINT_SHEETS))
    for task, name in itertools.product(TASKS, SHEETS):
        then = rows_of((exports / task / name).read_text(encoding="utf-8-sig"))
        rows = rows_of(now[f"{task}-simulated/{name}"])
        # A later release may add columns.
        assert [{column: row[column] for column in then[0]} for row in rows] == then, (task, name)


def test_a_restored_draft_still_knows_the_plan_that_was_handed_out(site):
    site.run("restore", FIXTURES / "backup-format-1-draft-plan.zip")
    (site.folder / "plan.toml").write_text('slug = "plan"\nmethods = ["center", "source"]')
    refusal = site.run("create_study", "plan.toml", "--open", fails=True).stderr
    assert "from d1b5-0b54-7759-e42b to" in refusal
