import json
import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

from cropping.weights.files import SHIPPED
from tests.helpers import photo_folder
from tests.live.crowd import Voter, at_once, trials_on
from tests.services import wait_until

FIXTURES = Path(__file__).parent / "fixtures"


def exported(site):
    site.run("export", "test", "--out=all", "--images")
    folder = site.folder / "all"
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_backup_from_sqlite_restores_with_identical_exports_and_goes_on(install):
    first, second = install(services=None).study(checks=1).serve("--no-worker"), install()
    for _ in range(3):
        Voter(first).join().vote(lambda trial: 1 + trial["step"] % 3)
    unfinished = Voter(first).join().vote(lambda trial: 1, count=2)
    first.run("backup", "all.zip")
    second.run("restore", first.folder / "all.zip")
    assert exported(second) == exported(first)
    assert "has data" in second.run("restore", first.folder / "all.zip", fails=True).stderr
    second.serve("--no-worker")
    assert (
        f'name="step" value="{unfinished.trials[2]["step"]}"'
        in second.client().get(unfinished.url.path).text
    )
    assert len(Voter(second).join().vote(lambda trial: 2).acknowledged) == 7


def test_a_backup_of_a_live_study_is_consistent(install):
    live, restored = install().study().serve("--no-worker"), install(services=None)
    Voter(live).join().vote(lambda trial: 1)
    stopped = threading.Event()

    def keep_coming(_):
        while not stopped.is_set():
            Voter(live).join().vote(lambda trial: 1)

    crowd = threading.Thread(target=at_once, args=(keep_coming, range(3)))
    crowd.start()
    try:
        live.run("backup", "all.zip")
    finally:
        stopped.set()
        crowd.join()
    restored.run("restore", live.folder / "all.zip")
    counts = restored.shell(
        "print(sum(Visit.objects.values_list('step', flat=True)), Vote.objects.count())"
    ).split()
    assert counts[0] == counts[1] != "0"


def test_the_first_releases_backup_still_opens(site):
    site.migrated()  # as when the site has been started once
    site.run("restore", FIXTURES / "backup-format-1.zip")
    without_study = [
        line.rpartition(b",")[0] for line in exported(site)[Path("votes.csv")].splitlines()
    ]
    first_export = zipfile.ZipFile(FIXTURES / "export-format-1.zip")
    assert without_study == first_export.read("votes.csv").splitlines()
    old, new = (
        json.loads(site.run("analyse", one, "--json").stdout)
        for one in (FIXTURES / "export-format-1.zip", "all")
    )
    assert old == new
    assert (old["simulated"], old["overall"]["participants"]) == (True, 3)


@pytest.mark.one_machine
def test_the_first_releases_weights_and_saved_fits_crop_new_photos(site):
    # The archive's one weights file is this shipped one, so it is not kept twice.
    weights = (SHIPPED / "gaic.safetensors").read_bytes()
    backup = shutil.copy(FIXTURES / "backup-format-1-own-methods.zip", site.folder)
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr(f"media/weights/{sha256(weights).hexdigest()}.safetensors", weights)
    site.run("restore", backup)
    before = exported(site)
    site.run("import_images", photo_folder(site.folder / "new", 3, first=50), "--name=new")
    methods = ["mine", "simulated1-test-all", "simulated1-test-p002"]
    (site.folder / "next.toml").write_text(f"{methods = }")
    site.run("create_study", "next.toml", "--open")
    recipes = "MethodVersion.objects.filter(name='simulated1-test-all').order_by('pk')"
    old, new = site.shell(f"print(*(version.recipe for version in {recipes}))").split()
    assert old == "mean:aesthetic=-1.025:composition=1.362:semantic=-0.612" != new
    assert site.shell("print(Stimulus.objects.filter(study__slug='next').count())") == "3"
    assert exported(site) == before


@pytest.mark.one_machine
def test_an_upgrade_copies_the_database_first_and_a_newer_one_is_refused(site):
    site.migrated().run("migrate", "work", "zero")
    assert "Upgrading the database" in site.run("backup", "all.zip").stderr
    (copy,) = (site.folder / "data").glob("before-upgrade-*")
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute(
            "SELECT count(*) FROM sqlite_master WHERE name IN ('voting_vote', 'work_worker')"
        ).fetchone() == (1,)
    site.shell(
        "from django.db.migrations.recorder import MigrationRecorder as R;"
        " R.Migration.objects.create(app='studies', name='9999')"
    )
    assert "newer release" in site.run("backup", "all.zip", fails=True).stderr


def test_the_first_releases_visits_go_on_under_todays_rules(site):
    """Two visits at a lab's computer, a closed study, and one SONA code that was used twice."""
    site.run("restore", FIXTURES / "backup-format-1-visits.zip")
    visits = json.loads(
        site.shell(
            "import json; print(json.dumps(list(Visit.objects.order_by('pk')"
            ".values_list('study__slug', 'token', 'browser'))))"
        )
    )
    earlier, seated, stopped, _, _, twice = (f"/s/{slug}/{token}/" for slug, token, _ in visits)
    client = site.serve("--no-worker").client()
    client.cookies["participant"] = visits[1][2]
    assert client.get(earlier).status_code == 403
    assert "have been saved" in client.post(seated, data={"step": 1, "option": 1}).text
    assert "has stopped this study" in client.post(stopped, data={"step": 1, "option": 1}).text
    assert "another browser" in site.client().get("/s/sona/?survey_code=4711").text
    client.post(twice, data={"step": 1, "option": 1})
    assert site.shell("print(*Credit.objects.values_list('survey_code', flat=True))") == "4711 4711"
    site.run("export", "closed", "--out=closed")
    methods = (site.folder / "closed/methods.md").read_text()
    assert ("p002 was excluded by hand, before" in methods, "Smith" in methods) == (True, False)


@pytest.mark.one_machine
def test_a_visit_that_began_in_the_first_releases_data_folder_is_finished(site):
    """Its server was killed after two of that visit's four trials of best and worst."""
    with zipfile.ZipFile(FIXTURES / "data-folder-format-1.zip") as archive:
        archive.extractall(site.folder)
    earlier = pd.read_csv(site.folder / "votes.csv", keep_default_na=False)
    client, visit = site.serve().client(), "/s/test/28f9e2e5c1e762de3483b168c7556304/"
    left = trials_on(client.get(visit).text)
    assert [trial["step"] for trial in left] == [2, 3]
    for trial in left:
        assert all(client.get(address).is_success for address, *_ in trial["options"])
        page = client.post(visit, data={"step": trial["step"], "option": 3, "worst": 1})
    assert "PAID" in page.text
    votes = site.table()
    assert votes[earlier.columns][:6].astype(str).equals(earlier.astype(str))
    assert list(votes["participant"][6:]) == ["p002", "p002"]
    for shown, chosen, worst in votes[["shown", "chosen", "worst"]][6:].to_numpy():
        assert (chosen, worst) == (shown.split("|")[2], shown.split("|")[0])
    admin = site.admin()
    assert 'value="hush"' in admin.get("/studies/sona/edit/").text
    wait_until(lambda: "1 photo is ready" in admin.get("/studies/sona/").text)
