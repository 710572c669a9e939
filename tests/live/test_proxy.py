"""The site behind real Caddy, with the configuration that deploy/compose.yaml gives it."""

import io
import os
import ssl
import zipfile

import httpx
import pytest

from tests.helpers import ROOT, encoded, picture
from tests.live.crowd import Voter
from tests.live.installation import PASSWORD
from tests.services import free_port, program, wait_until

pytestmark = pytest.mark.one_machine

# Caddy stays on loopback, signs with a CA of its own, and leaves the system's trust store alone.
CADDYFILE = """{{
    admin off
    persist_config off
    default_bind 127.0.0.1
    auto_https disable_redirects
    local_certs
    skip_install_trust
    storage file_system "{storage}"
}}
import "{deployed}"
"""


def behind_caddy(site):
    """Starts both, and gives a function that makes a client at a loopback address."""
    caddy, domain, storage = program("caddy"), f"127.0.0.1:{free_port()}", site.folder / "caddy"
    site.environment |= {
        "CROPSTUDY_URL": f"https://{domain}",
        "DOMAIN": domain,
        "UPSTREAM": f"127.0.0.1:{site.port}",
        "XDG_DATA_HOME": str(storage),
    }
    configuration = CADDYFILE.format(storage=storage, deployed=ROOT / "deploy/Caddyfile")
    (site.folder / "Caddyfile").write_text(configuration)
    site.start("run", "--config=Caddyfile", program=[caddy])
    site.study(photos=2).serve("--no-worker")
    authority = storage / "pki/authorities/local/root.crt"
    trust = wait_until(lambda: ssl.create_default_context(cafile=authority), ignoring=OSError)

    def client(address="127.0.0.2"):
        return httpx.Client(
            base_url=f"https://{domain}",
            headers={"Origin": f"https://{domain}"},
            transport=httpx.HTTPTransport(verify=trust, local_address=address),
            follow_redirects=True,
            timeout=60,
            trust_env=False,
        )

    wait_until(lambda: client().get("/health/").is_success, ignoring=httpx.TransportError)
    return client


def sign_in(client, password, **headers):
    client.get("/login/")
    headers["X-CSRFToken"] = client.cookies["csrftoken"]
    return client.post("/login/", data={"username": "ada", "password": password}, headers=headers)


def test_a_study_runs_behind_caddy(site):
    site.client = behind_caddy(site)
    admin = site.admin()
    assert {cookie.name: cookie.secure for cookie in admin.cookies.jar} == {
        "csrftoken": True,
        "sessionid": True,
    }
    assert "max-age" in admin.get("/sets/").headers["Strict-Transport-Security"]

    large = encoded(picture(9)) + os.urandom(10**6)  # too large for the site to read as a form
    assert "were uploaded" in admin.post("/sets/1/upload/", files={"files": ("9.jpg", large)}).text
    assert [path.read_bytes() for path in site.folder.glob("data/media/uploads/*")] == [large]

    voter = Voter(site).join()
    assert admin.get(voter.trials[0]["options"][0][0]).headers["Content-Type"] == "image/jpeg"
    assert len(voter.vote(lambda trial: 1).acknowledged) == 2
    assert len(admin.get("/api/studies/test/votes.csv").text.splitlines()) == 3
    assert zipfile.ZipFile(io.BytesIO(admin.get("/studies/test/export.zip").content)).namelist()

    # Failed sign-ins lock a name at the visitor's own address: not Caddy's, nor one they claim.
    stranger = site.client("127.0.0.3")
    for _ in range(10):
        locked = sign_in(stranger, "wrong", **{"X-Forwarded-For": "127.0.0.2"})
    assert locked.status_code == 429
    assert sign_in(site.client("127.0.0.2"), PASSWORD).url.path == "/studies/"
