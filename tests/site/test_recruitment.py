"""Prolific and SONA, against mocks on loopback."""

import io
import json
import time
import zipfile

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from studysite.participation.models import Credit, Place, Visit, Vote
from studysite.recruitment import prolific_signatures
from tests.helpers import command
from tests.mock_service import mock_service
from tests.services import PATIENCE
from tests.site.actors import (
    Participant,
    content,
    form_data,
    opened,
    results,
    statuses,
    table,
    text,
    work,
)

pytestmark = pytest.mark.usefixtures("photos")
PROLIFIC = {
    "recruitment": "prolific",
    "completion_code": "DONE",
    "no_consent_code": "NO",
    "screened_out_code": "OUT",
}


@pytest.fixture
def mock():
    with mock_service() as service:
        yield service


@pytest.fixture
def sona(mock, settings):
    settings.SONA_URL_PATTERN = mock.url
    return {
        "recruitment": "sona",
        "sona_url": mock.url,
        "sona_experiment": "12",
        "sona_token": "hush",
    }


def sona_says(error="", status=""):
    return 200, (
        f'<R xmlns:a="urn:sona"><a:Errors>{error}</a:Errors>'
        f"<a:Result><a:credit_status>{status}</a:credit_status></a:Result></R>"
    )


@pytest.fixture
def signed_link(mock, settings, monkeypatch):
    """Ann's link, with a token whose claims can be changed."""
    key = rsa.generate_private_key(65537, 2048)
    public = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    mock.answers.append((200, json.dumps({"keys": [public | {"kid": "1"}]})))
    settings.PROLIFIC_KEYS_URL = mock.url
    prolific_signatures._keys_at.cache_clear()
    monkeypatch.setattr(prolific_signatures, "_SECONDS_TO_WAIT", PATIENCE)

    def link(signer=key, kid="1", **changes):
        claims = {
            "iss": "https://www.prolific.com",
            "aud": "http://testserver/s/test/?PROLIFIC_PID={{%PROLIFIC_PID%}}",
            "exp": time.time() + PATIENCE,
            "prolific": {"PROLIFIC_PID": "ann", "STUDY_ID": "s1", "SESSION_ID": "xann"},
        }
        token = jwt.encode(claims | changes, jwt.Key.load(signer, "RS256"), headers={"kid": kid})
        return f"/s/test/?PROLIFIC_PID=ann&STUDY_ID=s1&SESSION_ID=xann&prolific_token={token}"

    return link


def way_back(person):
    return person.page.select_one("#return")["href"]


def from_prolific(person, slug="test", extra=""):
    return Participant(f"/s/{slug}/?PROLIFIC_PID={person}&STUDY_ID=s1&SESSION_ID=x{person}{extra}")


def test_a_prolific_participant_resumes_on_another_device_and_is_sent_back(admin):
    opened(**PROLIFIC)
    first = from_prolific("5f00secret").begin().pick()
    again = from_prolific("5f00secret")
    assert again.options == first.options
    assert (
        again.finish().page.select_one("#return")["href"]
        == "https://app.prolific.com/submissions/complete?cc=DONE"
    )
    assert "cc=NO" in str(Participant("/s/test/declined/").page)
    archive = zipfile.ZipFile(io.BytesIO(content(admin.get("/api/studies/test/archive.zip"))))
    assert not any(b"5f00secret" in archive.read(name) for name in archive.namelist())
    admin.post("/studies/test/participants/paid/", {"numbers": "1"})
    assert b"5f00secret,x5f00secret,true,true," in content(admin.get("/studies/test/payments.csv"))
    opened(slug="other", exclude_studies=["test"], **PROLIFIC)
    assert "Your code: OUT" in from_prolific("5f00secret", "other").text


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID=", "?PROLIFIC_PID={{%PROLIFIC_PID%}}"])
def test_a_link_without_an_id_is_turned_away(query):
    opened(**PROLIFIC)
    assert "incomplete" in Participant(f"/s/test/{query}").text


def test_prolifics_replacement_gets_the_place_at_once(admin):
    opened(participants=1, **PROLIFIC)
    from_prolific("gone").begin().pick()
    from_prolific("new").begin().finish()
    assert list(table(admin, "participants.csv")["status"]) == ["did not finish", "completed"]
    assert "all the participants" in from_prolific("third").text


def test_only_links_that_prolific_signed_for_this_study_are_let_in(signed_link):
    opened(prolific_signed=True, **PROLIFIC)
    wrong = [
        signed_link(rsa.generate_private_key(65537, 2048)),
        signed_link(kid="2"),
        signed_link(exp=1),
        signed_link(aud="https://elsewhere.example"),
        signed_link(aud="http://testserver/s/other/"),
        signed_link(aud=["http://testserver/s/test-2/"]),
        signed_link(prolific={}),
        signed_link().partition("&prolific_token")[0],
    ]
    assert all("incomplete" in Participant(link).text for link in wrong)
    for audience in ("testserver", ["https://elsewhere.example", "http://testserver/s/test/"]):
        assert "I agree" in Participant(signed_link(aud=audience)).text
    ann = Participant(signed_link()).begin().pick()
    assert Participant(signed_link(exp=1), ann.client).options == ann.options
    assert "incomplete" in Participant(signed_link(exp=1)).text


def test_links_from_another_prolific_study_are_turned_away():
    opened(prolific_study="s0, s1", **PROLIFIC)
    assert "I agree" in from_prolific("ann").text
    assert "incomplete" in Participant("/s/test/?PROLIFIC_PID=bob&STUDY_ID=s2").text


@pytest.mark.parametrize("answer", [(500, ""), (200, "<html>"), (200, "[]"), (200, '{"keys": []}')])
def test_without_prolifics_keys_the_page_says_so_and_tries_again(
    signed_link, mock, monkeypatch, answer
):
    monkeypatch.setattr(prolific_signatures, "_SECONDS_BETWEEN_FETCHES", 0)
    mock.answers.insert(0, answer)
    opened(prolific_signed=True, **PROLIFIC)
    ann = Participant(signed_link())
    assert "waiting for Prolific" in ann.text
    assert (ann.response.status_code, ann.response["Refresh"]) == (503, "3")
    assert "I agree" in ann.reload().text
    mock.answers += [answer]
    monkeypatch.setattr(prolific_signatures, "_FRESH_SECONDS", 0)
    assert "I agree" in ann.reload().text  # the keys that it has will do


@pytest.mark.parametrize("query", ["", "&STUDY_ID=s1", "&STUDY_ID=s1&SESSION_ID=guess"])
def test_a_prolific_id_alone_neither_opens_nor_erases_a_visit(admin, query):
    opened(**PROLIFIC)
    early = Participant(f"/s/test/?PROLIFIC_PID=ann{query}")
    ann = from_prolific("ann").begin().pick()
    token = Visit.objects.get().token
    for intruder in (
        early.send(),
        Participant(f"/s/test/?PROLIFIC_PID=ann{query}"),
        Participant(f"/s/test/declined/?PROLIFIC_PID=ann{query}"),
    ):
        assert token not in f"{intruder.url} {intruder.page}"
    assert "message the researcher on Prolific" in early.text
    assert Participant("/s/test/?PROLIFIC_PID=ann", ann.client).options == ann.options
    code = admin.get("/studies/test/participants/?id=ann").text.split("<code>")[1][:7]
    assert early.follow("with your code").send(code=code).options == ann.options


def test_a_survey_code_alone_does_not_resume_nor_count_twice_after_a_correction(admin, sona):
    opened(**sona)
    ann = Participant("/s/test/?survey_code=4711").send()
    code = ann.page.select_one("#resume-code").text
    ann.send().pick()
    codes = form_data(admin.get("/studies/test/codes/"))
    admin.post("/studies/test/codes/", codes | {"sona_experiment": "13"})
    elsewhere = Participant("/s/test/?survey_code=4711")
    assert "another browser" in elsewhere.text
    assert elsewhere.follow("with your code").send(code=code).options == ann.options
    assert Visit.objects.count() == 1
    for slug, experiment, is_welcome in (("same", "13", False), ("next", "14", True)):
        opened(slug=slug, exclude_studies=["test"], **sona | {"sona_experiment": experiment})
        assert ("I agree" in Participant(f"/s/{slug}/?survey_code=4711").text) == is_welcome


def test_a_consent_whose_answer_was_lost_does_not_lock_its_own_browser_out(sona):
    opened(**sona)
    ann = Participant("/s/test/?survey_code=4711")
    Client().post(ann.url, form_data(ann.response))
    assert ann.reload().send().options


def test_sona_credit_is_granted_from_the_server_and_retried(admin, mock, sona):
    opened(**sona)
    mock.answers += [(503, ""), sona_says("Bad token hush"), sona_says(status="G")]
    assert b"hush" not in Participant("/s/test/?survey_code=4711").begin().finish().response.content
    for problem in ("status 503", "SONA refused: Bad token …"):
        work()
        assert problem in admin.get("/studies/test/participants/?id=4711").text
        Credit.objects.update(due=None)
    work()
    assert Visit.objects.get().paid
    query = "experiment_id=12&credit_token=hush&survey_code=4711"
    assert mock.requests == [f"/services/SonaAPI.svc/WebstudyCredit?{query}"] * 3


@pytest.mark.parametrize(
    "error",
    [
        "You have already received credit for this study.",
        "1009: Participant has already participated in this study",
        "Already credited",
    ],
)
def test_already_credited_is_a_success(mock, sona, error):
    opened(**sona)
    mock.answers.append(sona_says(error))
    Participant("/s/test/?survey_code=4711").begin().finish()
    work()
    assert (Visit.objects.get().paid, Credit.objects.get().state) == (True, "done")


def test_withdrawing_keeps_a_credit_that_is_owed_and_then_forgets_the_code(admin, mock, sona):
    opened(**sona)
    ann = Participant("/s/test/?survey_code=4711").begin().finish()
    assert "credit will be granted" in ann.follow("Withdraw").send().text
    for link in ("/s/test/?survey_code=4711", "/s/test/declined/?survey_code=4711"):
        assert "If you had finished, you keep your credit" in Participant(link).text
    assert b"4711,,true,false,erased" in content(admin.get("/studies/test/payments.csv"))
    admin.post("/studies/test/participants/paid/", {"numbers": "1"})
    mock.answers.append(sona_says(status="G"))
    work()
    assert mock.requests[0].endswith("survey_code=4711")
    assert "4711" not in f"{list(Credit.objects.values('survey_code', 'error'))}"
    assert b"4711" not in content(admin.get("/studies/test/payments.csv"))


@pytest.mark.parametrize("service", ["prolific", "sona"])
def test_every_dead_end_says_what_to_do_at_the_service(admin, sona, service):
    settings = {"recruitment": "prolific", "completion_code": "DONE"}
    opened(participants=2, **settings if service == "prolific" else sona)

    def arrive(name):
        return Participant(f"/s/test/?PROLIFIC_PID={name}&survey_code={name}")

    def act(action):
        admin.post("/studies/test/act/", {"action": action})

    ends = [arrive("ann").follow("I don't want"), arrive("bob").begin().follow("Withdraw").send()]
    ends.append(arrive("bob"))
    slow, _ = arrive("cy").begin().pick(), arrive("di").begin().finish()
    arrive("ed") if service == "prolific" else ends.append(arrive("ed"))
    act("pause")
    ends.append(arrive("flo"))
    assert "Try again" in ends[-1].text
    act("resume")
    Place.objects.update(filled_by=Visit.objects.get(recruit="di"))
    ends.append(arrive("gus"))
    assert "all the participants" in ends[-1].text
    act("stop")
    ends += [arrive("hal"), slow.pick()]
    assert "not your fault" in slow.text
    for person in ends:
        if service == "prolific":
            assert "return" in person.text.partition("Return to Prolific")[0]
            assert way_back(person) == "https://app.prolific.com/submissions"
        else:
            assert "sign-up" in person.text
            assert way_back(person) == sona["sona_url"]


def test_each_way_out_hands_prolific_its_own_code(admin):
    opened(min_window_width=1, **PROLIFIC)

    def begun(name):
        return from_prolific(name).send(width=9, height=9).send()

    stopped = begun("ed")
    ends = {
        "NO": [from_prolific("ann").follow("I don't want"), begun("bob").follow("Withdraw").send()],
        "DONE": [begun("cy").finish().follow("Withdraw").send()],
        "OUT": [from_prolific("di").follow("I can't make it larger"), stopped],
    }
    admin.post("/studies/test/act/", {"action": "stop"})
    stopped.reload()
    for code, people in ends.items():
        assert {way_back(person).rpartition("cc=")[2] for person in people} == {code}


def test_a_signed_in_researcher_gets_a_test_run_that_takes_no_place(admin, signed_in):
    opened(participants=1, **PROLIFIC)
    codes = form_data(admin.get("/studies/test/codes/"))
    from_prolific("warms-the-cache")
    admin.post("/studies/test/codes/", codes | {"completion_code": "NEW"})
    run = Participant("/s/test/?PROLIFIC_PID=me", admin)
    assert "A test run" in run.page.aside.text
    assert "gave the id me" in run.page.aside.text
    path = run.url
    assert way_back(Participant(path, admin).follow("I don't want")).endswith("cc=NO")
    while not run.page.select("#return"):
        run.url = path + run.page.form["action"]
        run.send(**{"option": 1} if run.options else {})
    assert way_back(run).endswith("cc=NEW")
    assert "NEW" in text(admin.get("/studies/test/preview/?page=done"))
    assert (Visit.objects.count(), Place.objects.count(), Vote.objects.count()) == (0, 0, 0)
    assert "PROLIFIC_PID is missing" in Participant("/s/test/?PID=me", admin).text
    assert Client().get(path).url.startswith("/login/")
    assert Participant("/s/test/?PROLIFIC_PID=x", signed_in("outsider")).begin().options
    assert Visit.objects.count() == 1


def test_a_test_run_can_ask_sona(admin, mock, sona):
    opened(**sona)
    mock.answers.append(sona_says("No credit given because you are not a participant"))
    path = Participant("/s/test/?survey_code=99", admin).url
    assert "not a participant" in text(admin.post(f"{path}?page=done", {"credit": ""}))
    assert mock.requests[0].endswith("survey_code=99")


def test_prolifics_export_excludes_returned_submissions(admin, tmp_path):
    opened(participants=5, **PROLIFIC)
    for name in ("ann", "bob", "cy", "di", "ed"):
        from_prolific(name).begin().finish()
    header = "Submission id,Participant id,Status,Age\n"
    rows = "xann,ann,APPROVED,30\nxbob,bob,RETURNED,CONSENT_REVOKED\nxdi,di,TIMED-OUT,41\n"
    rows += "xed,ed,RETURNED,\nyed,ed,AWAITING REVIEW,\nxflo,flo,RETURNED,\n"

    def apply(content):
        sent = {"export": SimpleUploadedFile("export.csv", content.encode())}
        return text(admin.post("/studies/test/participants/prolific/", sent, follow=True))

    assert "another study's" in apply(header + "other,ann,RETURNED,30\n")
    assert "'GONE' is not a status" in apply(header + rows + "xcy,cy,GONE,\n")
    assert "1 returned submission and 0 rejected" in apply(header + rows)
    assert "0 returned submissions" in apply(header + rows)
    assert statuses(admin) == ["completed", "excluded", "completed", "completed", "completed"]
    assert (results(admin)["overall"]["participants"], results(admin)["rules"]["caveats"]) == (
        4,
        [],
    )
    assert list(Visit.objects.filter(paid=True).values_list("recruit", flat=True)) == ["ann"]
    assert "I agree" in from_prolific("gus").text

    for status, cys in (("REJECTED", "excluded"), ("APPROVED", "completed")):
        (tmp_path / "old.csv").write_text(f"session_id;participant_id;status\nxcy;cy;{status}")
        command("import_prolific", "test", tmp_path / "old.csv")
        assert statuses(admin)[2] == cys
    assert "changed by hand" in results(admin)["rules"]["caveats"][0]


def test_a_personal_link_makes_one_visit(admin):
    opened(recruitment="personal")
    admin.post("/studies/test/act/", {"action": "invite", "count": 2})
    link = content(admin.get("/studies/test/links.csv")).decode().split()[1].split(",")[0]
    assert Participant(link).begin().finish().url == Participant(link).url
    assert all(
        "incomplete" in Participant(other).text for other in ("/s/test/", "/s/test/?invite=guess")
    )
    assert (
        content(admin.get("/studies/test/links.csv")).count(b"true") == Visit.objects.count() == 1
    )
