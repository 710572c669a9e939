"""An ONNX model, from its import to its crops."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

import cropping
from cropping.methods.registry import Loader
from cropping.onnx_models import process, rehearsal
from cropping.onnx_models.conventions import ModelConvention
from cropping.onnx_models.screening import screened
from cropping.onnx_models.signatures import PhotoInput
from studysite.commands.finding import load_method
from studysite.core.stored import files_under
from studysite.crops import loading
from studysite.crops.fusions import add_fusion
from studysite.crops.models import Crop, Method
from studysite.imagesets.models import ImageSet
from tests import onnx_files
from tests.helpers import command, photo_folder, rows_of
from tests.onnx_files import constant, node, saved
from tests.services import PATIENCE, wait_until
from tests.site.actors import add_photos, form_data, text, work

FIRST_FORMAT = Path(__file__).parent / "model_cases" / "format-1.safetensors"
FRACTIONS = ("--layout", "x1,y1,x2,y2", "--units", "fractions")
one_machine = pytest.mark.one_machine


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loading.loader.cache_clear()  # with it, what is remembered of a model's failure


def import_model(made, *flags, name="ours", **how):
    return command("import_model", saved(Path("m.onnx"), made), "--name", name, *flags, **how)


def boxes(*arguments):
    rows = rows_of(command("crop", *arguments).stdout)
    return [[int(row[edge]) for edge in ("x1", "y1", "x2", "y2")] for row in rows]


def crop_set(admin, image_set, *methods):
    Crop.objects.filter(method__kind="computed").delete()
    admin.post(f"/sets/{image_set.pk}/crop/", {"method": methods})
    work()


def test_a_model_is_confirmed_on_a_preview_and_then_crops_a_set_as_the_command_does(
    admin, signed_in, tmp_path
):
    (street,) = add_photos(2, ["street"])
    assert signed_in("researcher").get("/methods/model/").status_code == 403
    upload = SimpleUploadedFile("m.onnx", onnx_files.colour_meter().SerializeToString())
    stated = {"name": "Ours", "description": "On <b>cats", "layout": "x1,y1,x2,y2"}
    refused = admin.post("/methods/model/", stated | {"file": upload, "units": "pixels"})
    assert "They look like fractions" in text(refused)
    preview = admin.post("/methods/model/", form_data(refused) | {"units": "fractions"})
    assert "stretched to 64 x 32 pixels" in text(preview)
    assert preview.content.count(b'class="box"') == 2
    confirmed = form_data(preview) | {"confirm": preview.context["seen"]}
    assert "Do these look right?" in text(admin.post("/methods/model/", confirmed | {"bgr": "on"}))
    assert not Method.objects.filter(name="ours").exists()
    page = text(admin.post("/methods/model/", confirmed, follow=True))
    assert "ours is ready for studies" in page
    assert "On <b>cats" in page
    assert "ready for studies" in text(admin.post("/methods/model/", confirmed, follow=True))
    assert Method.objects.get(name="ours").versions.count() == 1

    command("rename_method", "ours", "mine")
    crop_set(admin, street, "mine")
    stored = [crop.corners for crop in Crop.objects.filter(method__name="mine").order_by("photo")]
    assert stored[0] != stored[1]
    assert np.allclose(stored, boxes(photo_folder(tmp_path / "p", 2), "--method", "Mine"), atol=1)
    assert "onnxruntime" not in sys.modules
    assert command("methods").stdout.split()[-2:] == ["mine", "mine"]
    assert "On <b>cats" in command("methods", "mine").stdout
    Path("b.csv").write_text("image,x1,y1,x2,y2\n0.jpg,0,0,99,99")
    scored = command("score", "b.csv", "--images", "p", "--method", "mine", fails=True)
    assert "mine gives one crop and can't score boxes" in scored.output
    assert "imported boxes" in command("crop", "p", "--method", "left", fails=True).output


@one_machine
def test_scored_boxes_give_the_best_of_a_shape_and_score_other_boxes(tmp_path, commits, settings):
    photo_folder(tmp_path / "p", 1, size=(400, 400))
    centred = [[32, 16, 16, 16], [28, 8, 24, 12], [40, 24, 8, 4], [4, 4, 4, 4]]  # the last, padding
    made = constant(scores=[[3, 2, 1, 9]], boxes=[centred], labels=[0, 1, 2, 3])
    flags = ("--layout", "cx,cy,w,h", "--units", "pixels", "--fit", "pad")
    assert "where they should be?" in import_model(made, *flags, input="n\n", fails=True).output
    assert Image.open("boxes-preview.jpg").size == (1950, 1300)  # of the demo's photos
    assert not Method.objects.exists()
    earlier = set(files_under("weights"))
    import_model(made, *flags, "--yes")
    (file,) = set(files_under("weights")) - earlier
    best, wide, small = [100, 100, 300, 300], [0, 25, 300, 175], [250, 275, 350, 325]
    assert boxes("p", "--method", "ours", "--top", 5) == [best, wide, small]
    assert boxes("p", "--method", "ours", "--aspect", "2:1") == [wide]
    assert boxes("p", "--method", "ours", "--aspect", "1:4") == [[150, 0, 250, 400]]
    given = ["90,90,290,290", "0,0,300,150", "0,390,10,400"]
    Path("b.csv").write_text("image,x1,y1,x2,y2\n" + "\n".join(f"0.jpg,{box}" for box in given))
    scored = rows_of(command("score", "b.csv", "--images", "p", "--method", "ours").stdout)
    assert [float(row["score"]) for row in scored] == [3, 2, 1]
    assert "can't be fused" in command("crop", "p", "--method", "mean:acs:ours", fails=True).output
    latin_1 = ("rename_method", "ours", "--description=M\udcfcller")
    assert "not in UTF-8" in command(*latin_1, fails=True).output
    assert (settings.DATA / "cache" / file).exists()
    command("delete_method", "ours", "--yes")
    assert not default_storage.exists(file)
    assert not (settings.DATA / "cache" / file).exists()


@one_machine
def test_commands_find_a_saved_fit_and_open_no_database_for_the_library(tmp_path, monkeypatch):
    photo_folder(tmp_path / "p", 1)
    recipe, marks = "mean:aesthetic=2:semantic=0.5", np.array([7], "uint64")
    add_fusion("fit", recipe, "Votes.", marks)
    fit, same = boxes("p", "--method", "fit", "--method", "Fit", "--method", recipe)
    assert fit == same
    assert 7 in load_method("fit", Loader()).training_photos
    monkeypatch.setattr("studysite.core.database.open_database", pytest.fail)
    assert boxes("p", "--method", "source") == [[0, 0, 480, 360]]
    monkeypatch.delenv("CROPSTUDY_DATA")
    assert "no method named 'fit'" in command("crop", "p", "--method", "fit", fails=True).output
    assert not Path("cropstudy-data").exists()


@one_machine
def test_a_model_that_the_first_release_of_its_format_stored_still_crops():
    """It takes uint8 with the channels last, and gives scores in a fifth column."""
    method = cropping.load(FIRST_FORMAT)
    assert method.crop(Image.new("RGB", (200, 100))) == (40, 10, 160, 90, 0.75)
    assert method.version.startswith("68a420a8b411")


@one_machine
@pytest.mark.parametrize(
    ("stated", "first", "last"),
    [
        ({}, [2.249, -2.036, -0.915], None),
        ({"scaling": "0-1", "bgr": True}, [0.2, 0, 1], None),
        ({"scaling": "-1..1", "fit": "pad"}, [-1, -1, -1], [-1, -1, -1]),
        ({"scaling": "0-255", "fit": "pad-corner"}, [255, 0, 51], [0, 0, 0]),
    ],
)
def test_a_photo_is_given_as_stated(stated, first, last):
    photo = cropping.Photo(Image.new("RGB", (300, 100), (255, 0, 51)))
    slot = PhotoInput("float16", True, True, 64, 32)
    array = ModelConvention("x,y,w,h", "pixels", **stated).for_input(slot).array(photo, slot)
    assert (array.shape, array.dtype) == ((1, 3, 32, 64), "float16")
    assert array[0, :, 0, 0].tolist() == pytest.approx(first, abs=0.002)
    assert array[0, :, -1, -1].tolist() == pytest.approx(last or first, abs=0.002)
    free = PhotoInput("uint8", False, False, None, None)
    short = ModelConvention("x,y,w,h", "pixels", "short:64").for_input(free).array(photo, free)
    assert (short.shape, short[0, 0].tolist()) == ((64, 192, 3), [255, 0, 51])


@one_machine
@pytest.mark.parametrize(
    ("made", "flags", "message"),
    [
        (constant(box=[0.6, 0.5, 0.3, 0.4]), (), "would fit x,y,w,h or y,x,h,w or cx,cy,w,h"),
        (constant(a=[[0, 0, 1, 1]], b=[[0, 0, 1, 1]]), (), "a (float32 [1, 4]), b (float32 [1, 4"),
        (constant(box=[0, 0, 1, 1]), ("--size", "32x64"), "takes only the size 64x32"),
        (constant((1, 1, 8, 8), box=[0, 0, 1, 1]), (), "Its inputs: photo (float32 [1, 1, 8, 8])"),
        (onnx_files.model([node("RandomUniform", [], ["box"], shape=[4])]), (), "model.eval()"),
    ],
)
def test_what_is_unclear_or_impossible_is_refused_with_the_cause(made, flags, message):
    assert message in import_model(made, *FRACTIONS, *flags, "--yes", fails=True).output
    assert not Method.objects.exists()


@one_machine
def test_a_model_runs_no_code_and_reads_no_other_file(tmp_path, monkeypatch):
    for place in ("initializer", "attribute", "sparse tensor", "subgraph", "function"):
        made = onnx_files.reading(tmp_path / "private.bin", place)
        with pytest.raises(cropping.InputError, match="external_data=False"):
            screened(made.SerializeToString())
    assert "in another file" in import_model(made, *FRACTIONS, "--yes", fails=True).output
    for domain, name in (("com.microsoft", "EPContext"), ("ai.onnx.contrib", "PyOp"), ("", "ATen")):
        custom = node(name, ["photo"], ["box"], domain=domain)
        for made in (onnx_files.model([custom]), onnx_files.calling(custom)):
            with pytest.raises(cropping.InputError, match=f"not standard ONNX: .*{name}"):
                screened(made.SerializeToString())
    disguised = onnx_files.calling(node("Relu", ["photo"], ["box"]), "com.microsoft", "EPContext")
    assert b"EPContext" not in screened(disguised.SerializeToString())
    for content in (b"", b"PK\x03\x04 a checkpoint", made.SerializeToString()[:-9]):
        with pytest.raises(cropping.InputError, match="not a whole ONNX file"):
            screened(content)
    monkeypatch.setattr(rehearsal, "MAX_BYTES", 10)
    assert "a model can be up to" in import_model(made, *FRACTIONS, fails=True).output
    photo_folder(tmp_path / "p", 1)
    for other in (("import_weights", "m.onnx", "--name", "x"), ("crop", "p", "--method", "m.onnx")):
        assert "cropstudy import_model" in command(*other, fails=True).output


@one_machine
@pytest.mark.parametrize(
    ("trouble", "cause", "failures"),
    [
        ("hangs", "took more than 0.2 s for a photo", 2),
        ("balloons", "needs more than 4 GB of memory", 2),
        ("stumbles", "not finite", 1),
    ],
)
def test_a_troubled_model_fails_alone(
    admin, tmp_path, monkeypatch, no_reports, trouble, cause, failures
):
    import_model(onnx_files.troubled_by_white(trouble), *FRACTIONS, "--yes")
    folder = photo_folder(tmp_path / "p", 3)
    Image.new("RGB", (64, 64), "white").save(folder / "1.jpg")
    command("import_images", folder, "--name", "street")
    if trouble == "hangs":
        hurry_white_photos(monkeypatch)
    crop_set(admin, ImageSet.objects.get(), "ours", "center")
    assert Crop.objects.filter(method__name="center", state="done").count() == 3
    first, *failed = Crop.objects.filter(method__name="ours").order_by("state", "photo")
    assert first.corners == [48, 36, 432, 324]
    failed = [crop.error for crop in failed if crop.state == "failed"]
    assert [cause in error for error in failed] == [True] * failures
    assert ["not run for 5 minutes" in error for error in failed] == [False, True][:failures]


@one_machine
def test_a_hanging_model_is_confined_and_ends_with_its_killed_parent(tmp_path, monkeypatch):
    monkeypatch.setenv("CROPSTUDY_SECRET_KEY", "private")
    script = (
        "import pathlib, sys, numpy; from cropping.onnx_models.process import ModelProcess\n"
        "model = ModelProcess(pathlib.Path('m.onnx')); model.signature()\n"
        "print('torch' in sys.modules, flush=True)\n"
        "model.run(numpy.full((1, 3, 32, 64), 9, 'float32'), ['box'])"
    )
    saved(tmp_path / "m.onnx", onnx_files.troubled_by_white("hangs"))
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        try:
            assert parent.stdout.readline() == b"False\n"
            (child,) = psutil.Process(parent.pid).children()
            assert "CROPSTUDY_SECRET_KEY" not in child.environ()
            assert child.environ()["ORT_DISABLE_TELEMETRY"] == "1"
            assert child.rlimit(psutil.RLIMIT_NOFILE) == (0, 0)
            started = child.cpu_times().user
            wait_until(lambda: child.cpu_times().user > started + 0.05)
        finally:
            parent.kill()
    wait_until(lambda: has_ended(child))


def hurry_white_photos(monkeypatch):
    """Only the photo that hangs gets a short limit, so that a slow machine fails no other."""
    run = process.ModelProcess.run

    def limited(model, pixels, outputs):
        monkeypatch.setattr(process, "SECONDS_A_PHOTO", 0.2 if pixels.min() > 2 else PATIENCE)
        return run(model, pixels, outputs)

    monkeypatch.setattr(process.ModelProcess, "run", limited)


def has_ended(child):
    try:
        return child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
