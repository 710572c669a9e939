"""The product as it is handed over: its wheel, its settings and the commands in its docs."""

import re
import subprocess
import sys
import zipfile
from email import message_from_string

import pytest
from packaging.requirements import Requirement

from cropping.common.installed import EXTRAS
from tests.helpers import DEMO, ROOT
from tests.library import layouts
from tests.live.crowd import ticket_on
from tests.live.installation import CROPSTUDY

pytestmark = pytest.mark.one_machine


def packages_of(metadata, extra):
    """What a wheel asks for with that extra."""
    lines = message_from_string(metadata.read_text()).get_all("Requires-Dist")
    return {
        needed.name
        for needed in map(Requirement, lines)
        if not needed.marker or needed.marker.evaluate({"extra": extra})
    }


def test_a_wheel_runs_the_demo_outside_the_checkout_with_no_extra(site):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", site.folder, ROOT],
        check=True,
        capture_output=True,
    )
    (wheel,) = site.folder.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site.folder / "installed")
    (metadata,) = site.folder.glob("installed/*.dist-info/METADATA")
    by_default = packages_of(metadata, "")
    assert "cropstudy" not in packages_of(metadata, "dev")  # on PyPI, it would be a stranger's
    for extra, packages in EXTRAS.items():
        assert packages_of(metadata, extra) - by_default == set(packages)
    # Every process of the site then finds none of the extras, as after a default install.
    (site.folder / "installed/sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({EXTRAS['people']}))"
    )
    site.environment["PYTHONPATH"] = str(site.folder / "installed")
    assert site.shell("import studysite; print(studysite.__file__)").startswith(str(site.folder))
    client = site.serve("--simulate", "--preset=paper-rivals", command="demo").client()
    assert ticket_on(client.get("/s/demo/").text)
    assert ticket_on(client.get("/s/paper-rivals/").text)
    assert client.get("/static/trial.js").is_success
    client.get("/login/")
    login = {"username": "demo", "password": re.search(r"Password: (\S+)", site.log)[1]}
    client.post("/login/", data=login, headers={"X-CSRFToken": client.cookies["csrftoken"]})
    assert "No votes count yet" in client.get("/studies/demo/results/").text
    assert "Simulated votes" in client.get("/studies/simulated/results/").text


def test_the_deployment_check_is_clean_behind_https_and_no_migration_is_missing(site):
    site.environment["CROPSTUDY_URL"] = "https://crops.example.org"
    site.run("check", "--deploy", "--fail-level=WARNING")
    site.run("makemigrations", "--check", "--dry-run")


def test_the_commands_in_the_docs_run(site):
    """Every `sh` and `python` block, in the manual's order. A first line `# name` makes a file."""
    (site.folder / "photos").symlink_to(DEMO)
    (site.folder / "photo.jpg").symlink_to(DEMO / "close-ups/cat.jpg")
    layouts.own(site.folder / "my-dataset", 12)
    site.environment["PATH"] = f"{CROPSTUDY.parent}:{site.environment['PATH']}"
    pages = dict.fromkeys(re.findall(r"\((docs/[\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert set(pages) == {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    ran = 0
    for page in pages:
        for kind, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text()):
            if named := re.match(r"# ([\w-]+\.(?:toml|csv))\n", block):
                (site.folder / named[1]).write_text(block)
            elif runner := {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}.get(kind):
                done = subprocess.run(
                    [*runner, block],
                    cwd=site.folder,
                    env=site.environment,
                    input="y\n",
                    capture_output=True,
                    text=True,
                    timeout=900,  # a command that serves would never end
                )
                assert not done.returncode, f"{page}:\n{block}\n{done.stderr}"
                ran += 1
    assert ran >= 10
