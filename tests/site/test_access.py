"""Every address, as an outsider, a participant, another researcher, the owner and an admin."""

from ipaddress import ip_network

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from studysite.accounts.access import setup_key
from studysite.accounts.models import Token
from studysite.participation.admission import Applicant
from studysite.participation.applicants import ticket
from studysite.participation.models import Visit
from tests.site.actors import Participant, opened, text

PUBLIC = {
    "login", "logout", "setup", "health", "enter", "declined", "too-small", "resume", "visit",
    "withdraw", "option",
}  # fmt: skip
ANY_ACCOUNT = {
    "studies", "new-study", "image-sets", "image-set", "thumbnail", "heat-map", "methods", "method",
    "profile", "change-password", "revoke-token", "api-studies", "references", "evaluate",
    "evaluation-file", "contents",
}  # fmt: skip


def routes(resolver=None, inherited=()):
    for entry in (resolver or get_resolver()).url_patterns:
        names = (*inherited, *entry.pattern.regex.groupindex)
        yield from routes(entry, names) if isinstance(entry, URLResolver) else [(entry.name, names)]


def test_each_address_admits_only_those_that_it_should(signed_in, admin, photos):
    owner, other = signed_in("owner"), signed_in("other")
    study = opened(owner.user)
    participant = Participant().begin().client
    values = {
        "slug": "test",
        "pk": photos[0].pk,
        "rank": 20,
        "number": 1,
        "kind": "svg",
        "name": "shares",
        "ticket": ticket(Applicant("token"), study),
    }
    guarded = [(name, keys) for name, keys in routes() if name not in PUBLIC]
    assert len(guarded) > 35
    for name, keys in guarded:
        url = reverse(
            name,
            kwargs={
                key: "votes.csv" if (name, key) == ("api", "name") else values[key] for key in keys
            },
        )
        for method in ("get", "post") if not name.startswith("api") else ("get",):
            for outsider in (Client(), participant):
                response = getattr(outsider, method)(url)
                assert response.status_code in (401, 403) or response.url.startswith("/login/"), (
                    name
                )
            if name not in ANY_ACCOUNT:
                assert getattr(other, method)(url).status_code in (403, 404, 405), name
        if name not in ANY_ACCOUNT:
            answer = owner.get(url)
            if answer.get("Location") != "/studies/test/":  # as a wave that is refused leads back
                assert answer.status_code in ((200, 400, 405) if "slug" in keys else (403,)), name
            assert admin.get(url).status_code != 403, name
    assert "test" not in text(other.get("/"))
    assert other.get("/api/studies/").json() == []
    assert other.get("/new-study/?clone=test").status_code == 404
    owner.post("/studies/test/share/", {"collaborators": [other.user.pk]})
    assert other.get("/studies/test/results/").status_code == 200
    assert other.get("/studies/test/share/").status_code == 403


def test_a_visit_and_its_images_need_their_tokens(photos):
    opened()
    opened(slug="other")
    Participant().begin()
    for url in (
        f"/s/test/{'0' * 32}/",
        f"/s/other/{Visit.objects.get().token}/",
        f"/options/{'0' * 32}.jpg",
    ):
        assert Client().get(url).status_code == 404


def test_the_first_account_needs_the_printed_link_and_it_works_once():
    account = {"username": "ada", "password1": "a long phrase", "password2": "a long phrase"}
    assert Client().post(f"/setup/{'0' * 32}/", account).status_code == 404
    Client().post(f"/setup/{setup_key()}/", account)
    Client().post(f"/setup/{setup_key()}/", account | {"username": "eve"})
    assert list(User.objects.values_list("username", "is_staff")) == [("ada", True)]


def test_guessing_passwords_is_throttled_without_keeping_the_address():
    from axes.models import AccessAttempt

    User.objects.create_user("ada", password="right")
    for _ in range(10):
        Client().post("/login/", {"username": "ada", "password": "wrong"})
    assert Client().post("/login/", {"username": "ada", "password": "right"}).status_code == 429
    assert "127.0.0.1" not in repr(list(AccessAttempt.objects.values()))


def test_only_admins_may_send_large_requests_and_pages_have_a_strict_policy(photos):
    opened()
    assert Client().post("/s/test/", {"comment": "x" * 600_000}).status_code == 413
    policy = Participant().begin().response.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("address", ["192.168.1.7", "::ffff:192.168.1.7", "fe80::1"])
def test_researchers_cannot_use_plain_http_from_another_machine(admin, photos, settings, address):
    opened()
    admin.user.set_password("a phrase for tests")
    admin.user.save()
    afar, login = (
        Client(REMOTE_ADDR=address),
        {"username": "admin", "password": "a phrase for tests"},
    )
    bearer = {"Authorization": f"Bearer {Token.issue(admin.user, 'notebook')}"}
    refused = [
        afar.get("/login/"),
        afar.post("/login/", login),
        afar.get(f"/setup/{setup_key()}/"),
        afar.get("/api/studies/", headers=bearer),
    ]
    assert {page.status_code for page in refused} == {403}
    assert "not encrypted" in refused[0].text
    assert "sessionid" not in afar.cookies
    assert Participant(client=afar).begin().options
    assert afar.get("/health/").status_code == 200
    assert afar.post("/login/", login, secure=True).status_code == 302
    assert afar.get("/studies/test/").status_code == 403
    settings.TRUSTED_NETWORKS = [ip_network("192.168.1.0/24"), ip_network("fe80::/64")]
    assert afar.get("/studies/test/").status_code == 200
