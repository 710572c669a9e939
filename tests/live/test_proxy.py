"""The site behind real Caddy, with the configuration that deploy/compose.yaml gives it."""

import os
import ssl
from functools import partial

import httpx
import pytest

from tests.helpers import ROOT, encoded, picture, rows_of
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
    caddy, storage = program("caddy"), site.folder / "caddy"
    while (port := free_port()) == site.port:  # which is still free
        pass
    domain = f"127.0.0.1:{port}"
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


def test_a_study_runs_behind_caddy(site):
    site.environment["CROPSTUDY_VISITS_AN_HOUR"] = "1"
    site.client = behind_caddy(site)
    site.admin()
    admin = site.client()
    admin.get("/login/")
    account = {"username": "ada", "password": PASSWORD}
    admin.post("/login/", data=account | {"csrfmiddlewaretoken": admin.cookies["csrftoken"]})
    admin.headers["X-CSRFToken"] = admin.cookies["csrftoken"]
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
    assert len(rows_of(admin.get("/api/studies/test/votes.csv").text)) == 2

    # The limit on visits counts a visitor's own address: not Caddy's, nor one that they claim.
    again = Voter(site)
    again.client.headers["X-Forwarded-For"] = "127.0.0.4"
    assert not again.join().trials
    site.client = partial(site.client, "127.0.0.3")
    assert Voter(site).join().trials
