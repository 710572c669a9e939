"""What the data folder, a backup and the local network give away."""

import re
import zipfile

import httpx
import pytest

from tests.live.crowd import ticket_on
from tests.services import PATIENCE

pytestmark = pytest.mark.one_machine
ANN = "5f00a11ce0000000000a11ce"


def join(site, person):
    client = site.client()
    link = f"/s/test/?PROLIFIC_PID={person}"
    return client.post(link, data={"ticket": ticket_on(client.get(link).text) or ""})


def test_an_erased_id_is_in_no_file_and_stays_barred_after_a_restore(install):
    site = install().study(2, recruitment="prolific", completion_code="X").serve("--no-worker")

    def files_with_the_id():
        paths = (site.folder / "data").rglob("*")
        return [path.name for path in paths if path.is_file() and ANN.encode() in path.read_bytes()]

    visit = join(site, ANN).url
    join(site, "bob")
    site.client().post(visit, data={"step": 0, "option": 1})
    assert files_with_the_id()
    assert "erased" in site.client().post(f"{visit}withdraw/").text
    assert not files_with_the_id()

    site.run("backup", "all.zip")
    address = site.shell("print(Arrival.objects.get().digest)").encode()
    with zipfile.ZipFile(site.folder / "all.zip") as backup:
        assert not any(address in backup.read(name) for name in backup.namelist())
    restored = install()
    restored.run("restore", site.folder / "all.zip")
    assert "taken twice" in join(restored.serve("--no-worker"), ANN).text


def test_on_a_local_network_only_participants_come_from_other_addresses(site):
    admin = site.study(2).serve("--lan", "--no-worker").admin()
    lan = re.search(r"links start with: (\S+)/s/", site.log)[1]
    assert f"Make the first account: {site.url}/setup/" in site.log
    assert f"{lan}/s/test/" in admin.get("/studies/test/").text
    if lan == site.url:
        pytest.skip("this machine has no address but loopback")
    assert ticket_on(httpx.get(f"{lan}/s/test/", trust_env=False, timeout=PATIENCE).text)
    assert httpx.get(f"{lan}/login/", trust_env=False, timeout=PATIENCE).status_code == 403
