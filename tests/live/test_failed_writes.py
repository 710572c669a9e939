"""A command that can't do its job leaves what was there, and makes nothing new."""

import json
import subprocess
import zipfile

import pytest

from tests.helpers import encoded, photo_folder, picture
from tests.live.installation import CROPSTUDY
from tests.mock_service import mock_service
from tests.programs import program
from tests.services import free_port

DELETE_A_SET_DURING_A_BACKUP = """
import subprocess, sys
from pathlib import Path
from studysite.core import backups
named_files, rounds = backups._named_files, []
def changing_meanwhile():
    names = named_files()
    rounds.append(names)
    if len(rounds) == 1:
        subprocess.run([sys.argv[0], "import_images", "more", "--name=more"], check=True)
    if len(rounds) == 2:  # its rows are in this snapshot, and its files are about to go
        subprocess.run([sys.argv[0], "delete_set", "more", "--yes"], check=True)
    return names
backups._named_files = changing_meanwhile
backups.back_up(Path("all.zip"))
"""
DELETE_A_THUMBNAIL = (
    "from django.core.files.storage import default_storage;"
    "default_storage.delete(Photo.objects.first().file('thumbnail.jpg'))"
)


@pytest.mark.parametrize(
    "command",
    [
        "backup all.zip",
        "export test --out all.zip",
        "close_study test",
        "changepassword ada",
        "queue",
    ],
)
def test_a_command_in_the_wrong_place_makes_no_installation(site, command):
    (site.folder / "all.zip").write_text("the good one")
    said = site.run(*command.split(), fails=True).stderr
    assert "there is no installation in" in said
    assert (site.folder / "all.zip").read_text() == "the good one"
    if "DATABASE_URL" not in site.environment:
        assert str(site.folder / "data") in said
        assert not (site.folder / "data").exists()


@pytest.mark.one_machine
def test_a_mistyped_command_makes_no_data_folder(site):
    assert "No such command 'migarte'" in site.run("migarte", fails=True).stderr
    assert not (site.folder / "data").exists()


@pytest.mark.one_machine
def test_a_backup_is_consistent_while_a_set_comes_and_goes(install):
    site, restored = install().study(2), install()
    photo_folder(site.folder / "more", 3, first=70)
    site.shell(f"exec({DELETE_A_SET_DURING_A_BACKUP!r}, {{}})")
    restored.run("restore", site.folder / "all.zip")
    assert restored.shell("print(*ImageSet.objects.all(), Photo.objects.count())") == "street 2"
    restored.run("backup", "again.zip")  # which checks rows against files


def test_backup_and_restore_both_notice_a_lost_file(install):
    site, restored = install().study(2), install()
    site.shell(
        "from studysite.core import files; files.write('drawings/1.json', b'of a later app')"
    )
    site.run("backup", "all.zip")
    good = (site.folder / "all.zip").read_bytes()
    site.shell(DELETE_A_THUMBNAIL)
    assert "lacks 1 file" in site.run("backup", "all.zip", fails=True).stderr
    assert (site.folder / "all.zip").read_bytes() == good
    incomplete = site.folder / "all.incomplete.zip"
    assert "Nothing was restored" in restored.run("restore", incomplete, fails=True).stderr
    restored.run("restore", incomplete, "--allow-missing")
    kept = (
        "from studysite.core.files import read; print(read('drawings/1.json'), Study.objects.get())"
    )
    assert restored.shell(kept) == "b'of a later app' test"
    with zipfile.ZipFile(incomplete) as archive:
        apps = {app for app, _ in json.loads(archive.read("manifest.json"))["migrations"]}
    assert apps == {
        *("auth", "accounts", "imagesets", "crops", "contents"),
        *("studies", "voting", "results", "references"),
    }


@pytest.mark.one_machine
def test_on_a_full_disk_the_earlier_archives_and_report_stay_whole(site):
    """A limit on file size fails writes as a full disk does."""
    site.study(3, size=(1600, 1200))
    commands = [
        "backup out/all.zip",
        *(f"export test --images --out out/{x}" for x in ("e.zip", "e")),
    ]
    (site.folder / "out").mkdir()
    for command in commands:
        site.run(*command.split())
    site.run("close_study", "test")

    def contents():
        return {
            path: path.read_bytes() for path in (site.folder / "out").rglob("*") if path.is_file()
        }

    before = contents()
    for command in commands:
        failed = subprocess.run(
            [program("prlimit"), "--fsize=40000", CROPSTUDY, *command.split()],
            env=site.environment,
            cwd=site.folder,
            capture_output=True,
            text=True,
        )
        assert failed.returncode == 1
        assert failed.stderr.startswith("Error: out/")
    assert contents() == before


def use_the_store_at(site, url):
    site.environment |= {
        "CROPSTUDY_S3_BUCKET": "photos",
        "CROPSTUDY_S3_ENDPOINT": url,
        "CROPSTUDY_SECRET_KEY": "a key for tests",
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": "tests",
    }


@pytest.mark.one_machine
def test_a_store_is_sent_none_of_the_checksums_that_some_refuse(site):
    with mock_service() as store:
        store.answers.append((200, ""))
        use_the_store_at(site.migrated(), store.url)
        site.shell("from studysite.core import files; files.write('uploads/a', b'pixels')")
    assert "authorization" in store.headers
    assert not [name for name in store.headers if "checksum" in name or "trailer" in name]


@pytest.mark.one_machine
def test_an_upload_says_that_the_store_is_down(site):
    use_the_store_at(site.migrated(), f"http://127.0.0.1:{free_port()}")
    admin = site.serve("--no-worker").admin()
    page = admin.post("/sets/new/", data={"name": "street"}).url
    refused = admin.post(page, files={"files": ("a.jpg", encoded(picture(1)))})
    assert (refused.status_code, "the file store can" in refused.text) == (503, True)


@pytest.mark.one_machine
def test_a_huge_file_of_boxes_is_refused_unread(site):
    site.study(1)
    with (site.folder / "huge.csv").open("wb") as file:
        file.truncate(3 * 10**9)
    convention = ["--layout=x,y,w,h", "--units=fractions", "--frame=upright", "--name=huge"]
    for command in (["import_boxes", "huge.csv", *convention], ["import_people", "huge.csv"]):
        assert "that file has 3,000 MB" in site.run(*command, fails=True).stderr
