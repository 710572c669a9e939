"""The product as it is handed over: its wheel and its settings."""

import re
import subprocess
import sys
import zipfile
from email import message_from_string

import pytest
from packaging.requirements import Requirement

from cropping.common.installed import EXTRAS
from tests.helpers import ROOT
from tests.live.crowd import ticket_on

pytestmark = pytest.mark.one_machine

# With this, no process of the site finds an extra, as after a default install.
WITHOUT_EXTRAS = f"""
import sys

class Refuser:
    def find_spec(self, name, path=None, target=None):
        if name in {EXTRAS["people"]}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Refuser())
"""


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
    (site.folder / "installed/sitecustomize.py").write_text(WITHOUT_EXTRAS)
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
