"""Methods of other packages, sound and broken."""

import importlib
import sys

import pytest

import cropping
from cropping.methods import registry
from cropping.methods import specs as library_specs
from cropping.methods.source_code import code_digest
from studysite.crops import catalogue, loading, specs
from studysite.crops.models import Crop
from studysite.studies.models import Study
from studysite.studies.study_files import create_study
from tests.helpers import DEMO, command
from tests.site.actors import add_photos, draft, opened, submit, text, work

CAT = DEMO / "close-ups" / "cat.jpg"
SOUND = """
import cropping
print("Loading...")

@cropping.register("sound")
class Method(cropping.Criterion):
    card = cropping.Card("Likes the left", "The right edge.")
    def judge(self, photo, boxes): return -boxes[:, 2]
"""
CARDLESS = """
import cropping
class Method(cropping.Criterion):
    def judge(self, photo, boxes): return -boxes[:, 2]
"""
WEIGHTLESS = "def Method(loader): return loader.load('gone.safetensors')"
BROKEN = {
    "lacking": ("import no_such_package", "No module named 'no_such_package'"),
    "mistyped": ("def (", "SyntaxError"),
    "quitting": ("import sys; sys.exit('needs a licence')", "SystemExit: needs a licence"),
    "cardless": (CARDLESS, "it has no model card"),
    "weightless": (WEIGHTLESS, "there are no weights at gone.safetensors"),
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def forget():
        specs.library_names.cache_clear()
        specs.spec_of.cache_clear()
        specs._faults.clear()

    def install_package(**modules):
        (info := tmp_path / "plug_ins-1.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text("Name: plug_ins\nVersion: 1\n")
        lines = [f"{name} = {name}:Method" for name in modules]
        (info / "entry_points.txt").write_text("\n".join(["[cropping.methods]", *lines]))
        for name, code in modules.items():
            (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        forget()

    cropping.names()
    monkeypatch.setattr(registry, "_factories", dict(registry._factories))
    yield install_package
    forget()


@pytest.mark.one_machine
def test_broken_plug_ins_are_listed_with_their_causes_and_spoil_no_other(admin, photos, install):
    install(sound=SOUND, **{name: code for name, (code, _) in BROKEN.items()})
    sheet = f"/sets/{photos[0].pk}/"
    chosen = {"method": ["sound", *BROKEN]}
    for page in (admin.get("/methods/"), admin.get("/new-study/"), admin.get(sheet, chosen)):
        assert page.status_code == 200
        assert "Likes the left" in text(page)
        for _, cause in BROKEN.values():
            assert cause in text(page)
    assert not {"sound", *BROKEN} & set(sys.modules)

    refusal = "the method mistyped is unavailable: SyntaxError"
    assert refusal in submit(admin, "/new-study/", slug="test", methods=["left", "mistyped"])
    assert refusal in text(admin.post(f"{sheet}crop/", {"method": "mistyped"})).replace(
        "The", "the"
    )
    assert not Study.objects.exists()
    for name, (_, cause) in BROKEN.items():
        assert cause in command("crop", CAT, "--method", name, fails=True).stderr

    draft(methods=["sound", "source"])
    assert catalogue.current("sound").library_version == cropping.load("sound").version
    assert Crop.objects.filter(method__name="sound", corners__isnull=False).count() == 8


@pytest.mark.one_machine
def test_the_list_of_methods_outlasts_a_plug_in_that_ends_its_process(install):
    install(fatal="import os; os._exit(3)")
    *_, built_in, fatal = command("methods").stdout.strip().splitlines()
    assert "unavailable" not in built_in
    assert fatal.endswith("unavailable: it ended its process, with status 3")


@pytest.mark.one_machine
def test_a_plug_in_that_hangs_is_given_up_and_tried_again_later(install, tmp_path, monkeypatch):
    install(late="import time; time.sleep(600)")
    with monkeypatch.context() as impatient:
        impatient.setattr(library_specs, "PLUG_IN_SECONDS", 0.1)
        impatient.setattr(specs, "_SECONDS_BETWEEN_TRIES", 0)
        assert "did not load within" in catalogue.listing(["late"]).unavailable["late"]
    (tmp_path / "late.py").write_text(SOUND)
    assert catalogue.look_up("late").card.title == "Likes the left"


@pytest.mark.one_machine
def test_a_plug_in_may_have_capitals_in_its_name(admin, install):
    install(Sound=SOUND)
    assert "Likes the left" in text(admin.get("/methods/"))


@pytest.mark.one_machine
def test_a_decorated_function_is_a_plug_in_and_a_plug_in_scorer_can_be_fused(install):
    function = "import cropping\n@cropping.method\ndef Method(image): return 0, 0, 200, 100"
    install(lefty=SOUND.replace("sound", "lefty"), plain=function)
    photos = add_photos(2, ["street"])
    study = create_study({"slug": "test", "methods": ["plain", "min:lefty=2"]})
    assert not {"lefty", "plain"} & set(sys.modules)
    work()
    assert study.titles["min:lefty=2"] == "Min (2 × Likes the left) = Likes the left"
    crops = Crop.objects.filter(photo=photos[0].members.first().photo)
    assert crops.get(method__name="plain").box == (0, 0, 200, 100)
    assert crops.get(method__name="min:lefty=2").box.x1 == 0


@pytest.mark.one_machine
def test_a_plug_in_gets_a_new_version_when_its_code_changes_and_only_then(
    photos, install, tmp_path, monkeypatch
):
    code = "import cropping\nfrom .sizes import WIDTH\n@cropping.method('edited')\n"
    code += "def Method(image): return 0, 0, WIDTH, 100\n"
    # It may not change the version of the shipped method whose name it takes, or that it gives.
    shipped = cropping.load("center").version
    install(edited="", center="", alias="def Method(loader): return loader.load('center')")
    (tmp_path / "edited.py").unlink()

    def restart_with(folder, width, newline="\n"):
        (package := tmp_path / folder / "edited").mkdir(parents=True)
        (package / "__init__.py").write_text(code, newline=newline)
        (package / "sizes.py").write_text(f"WIDTH = {width}\n", newline=newline)
        (package / f".#{folder}.py").write_text("an editor's file")
        monkeypatch.syspath_prepend(package.parent)
        for module in ("edited", "edited.sizes"):
            sys.modules.pop(module, None)
        registry._factories.pop("edited", None)
        specs.spec_of.cache_clear()
        loading.loader.cache_clear()

    def widths(study):
        return {crop.box.x2 for crop in Crop.objects.filter(method=study.methods[0])}

    restart_with("first", 200)
    first = opened(methods=["edited", "source"])
    restart_with("elsewhere", 200, "\r\n")
    assert cropping.load("edited").version == first.methods[0].library_version
    restart_with("changed", 300)
    assert widths(draft(slug="later", methods=["edited", "source"])) == {300}
    assert widths(Study.objects.get(slug="test")) == {200}

    importlib.import_module("center")
    loader = registry.Loader()
    assert loader.load("alias").version != shipped == loader.load("center").version


def test_a_package_without_an_init_file_is_hashed_whole(tmp_path, monkeypatch):
    def digest_with(folder, width):
        (package := tmp_path / folder / "bare").mkdir(parents=True)
        (package / "method.py").write_text("from .sizes import WIDTH")
        (package / "sizes.py").write_text(f"WIDTH = {width}")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(package.parent)
            importlib.import_module("bare.method")
        digest = code_digest("bare.method")
        for module in ("bare", "bare.method", "bare.sizes"):
            del sys.modules[module]
        return digest

    assert digest_with("first", 200) == digest_with("elsewhere", 200) != digest_with("new", 300)
