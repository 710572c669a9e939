"""Questions around the trials, and screening, as participants and researchers meet them."""

import io
import zipfile

import pandas as pd
import pytest
from django.test import Client

from studysite.participation.closing import close_study
from studysite.participation.models import Credit, Visit, Vote
from studysite.stats.tables.table import read_votes
from tests.helpers import command, rows_of
from tests.site.actors import (
    Participant,
    content,
    form_data,
    opened,
    results,
    statuses,
    submit,
    table,
    text,
    work,
)

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]

SIGHT = {"name": "sight", "text": "Do you see well?", "choices": ["Yes", "No"], "let_in": ["Yes"]}
GEAR = {"name": "gear", "text": "You use?", "kind": "several", "choices": ["A phone", "Film"]}
EASE = {
    "name": "ease",
    "text": "How was it?",
    "kind": "scale",
    "choices": ["-1", "0", "+1"],
    "when": "after",
    "required": True,
}
WHY = {"name": "why", "text": "Why <b>so</b>?", "kind": "text", "when": "after"}
SMALL = {"images_per_set": 1, "participants": 2, "too_fast_ms": 0, "completion_code": "DONE"}


def asking(*questions, **settings):
    return opened(questions=list(questions), **SMALL | settings)


def answer(person, **answers):
    return person.send(**{f"answer-{name}": value for name, value in answers.items()})


def checked(person):
    return [box["value"] for box in person.page.select("input[checked]")]


def test_answers_before_and_after_the_trials_reach_the_tables_as_text(admin):
    asking(SIGHT, GEAR, EASE, WHY, ask_background=True, ask_comments=True)
    person = Participant()
    assert "decide whether you can take part" in person.text
    answer(person.send(), sight="Yes", gear=["Film"]).send(age="65+").finish("left")
    assert "Why <b>so</b>?" in person.text and "DONE" not in person.text
    assert statuses(admin) == ["completed"]
    answer(person, ease="-1", why="=1+1\r\n<i>a, b</i>").send(comment="Fine")
    assert "DONE" in person.text
    closed = {"age": "65+", "sight": "Yes", "gear_a_phone": "no", "gear_film": "yes", "ease": "'-1"}
    row = table(admin, "participants.csv").iloc[0].to_dict()
    assert row | closed | {"ease_point": 1, "why": "'=1+1\n<i>a, b</i>"} == row
    votes = table(admin)
    assert votes[list(closed)].drop_duplicates().to_dict("records") == [closed]
    assert "why" not in votes
    assert "<i>a, b</i>" in text(admin.get("/studies/test/participants/"))


def test_an_export_has_what_people_typed_only_on_request(admin, tmp_path, monkeypatch):
    monkeypatch.setattr("studysite.results.reports.figures.names", lambda analysis: [])
    asking(WHY, ask_comments=True)
    answer(Participant().begin().finish("left"), why="I am Ann Roe").send(comment="Call Roe")
    answer(Participant().begin().finish("left")).send()

    def typed(files):
        rows = rows_of(files["participants.csv"].decode())
        leaks = [name for name, data in files.items() if b"Roe" in data]
        return [(row["why"], row["comment"]) for row in rows], leaks

    def unzipped(file):
        archive = zipfile.ZipFile(file)
        return {name: archive.read(name) for name in archive.namelist()}

    def exported(*flags):
        command("export", "test", "--out", tmp_path / "out.zip", *flags)
        return typed(unzipped(tmp_path / "out.zip"))

    def downloaded(query=""):
        response = admin.get(f"/api/studies/test/archive.zip{query}")
        return typed(unzipped(io.BytesIO(content(response))))

    assert exported() == downloaded() == ([("(withheld)", "(withheld)"), ("", "")], [])
    in_full = [("I am Ann Roe", "Call Roe"), ("", "")], ["participants.csv"]
    assert exported("--free-text") == downloaded("?free_text=true") == in_full


def test_an_error_keeps_what_was_typed_and_is_in_the_study_s_language():
    asking(GEAR, WHY | {"when": "before"}, SIGHT, language="it")
    person = answer(Participant().send(), gear=["Film"], why="Perché sì")
    assert len(person.page.select(".errorlist")) == 1
    assert (checked(person), person.page.textarea.text.strip()) == (["Film"], "Perché sì")
    assert answer(person, sight="Perhaps").page.select(".errorlist")
    assert "2000 caratteri" in answer(person, sight="Yes", why="x" * 2001).text
    assert Visit.objects.get().answers == {}
    answer(person, why="x\r\n" * 1000)
    assert Visit.objects.get().answers["sight"] == "Yes"


def test_nobody_gets_past_the_first_questions_by_posting_later_forms():
    asking(SIGHT, EASE)
    person = Participant().send()
    vote = {"step": 0, "option": 1}
    for data in (vote, {}, {"questions": "after", "answer-ease": "0"}, vote):
        person.client.post(person.url, data)
    assert person.client.post(person.url, vote, HTTP_ACCEPT="application/json").json()["ended"]
    assert "Do you see well?" in person.reload().text
    assert (Vote.objects.count(), Visit.objects.get().answers) == (0, {})


def test_only_the_first_sending_of_a_page_counts():
    asking(SIGHT, EASE)
    person = Participant().send()
    first = form_data(person.response)
    answer(person, sight="Yes")
    person.client.post(person.url, first | {"answer-sight": "No"})
    last = form_data(person.send().finish().response)
    answer(person, ease="0")
    for stale in (first, last, last | {"answer-ease": "+1"}):
        assert "DONE" in text(person.client.post(person.url, stale, follow=True))
    assert Visit.objects.get().answers == {"sight": "Yes", "ease": "0"}


def test_someone_screened_out_gets_that_code_frees_the_place_and_cannot_try_again(admin):
    asking(SIGHT, participants=1, recruitment="prolific", screened_out_code="OUT")
    link = "/s/test/?PROLIFIC_PID=ann&SESSION_ID=1"
    person = Participant(link).send()
    page = form_data(person.response)
    answer(person, sight="No")
    assert "You did nothing wrong" in person.text and "DONE" not in person.text
    assert person.page.select_one("#return")["href"].endswith("cc=OUT")
    for data in (page | {"answer-sight": "Yes"}, {}, {"step": 0, "option": 1}):
        assert "OUT" in text(person.client.post(person.url, data, follow=True))
    assert "OUT" in Participant(link).text
    answer(Participant("/s/test/?PROLIFIC_PID=bob").send(), sight="Yes").send().finish()
    assert statuses(admin) == ["screened out", "completed"]
    assert set(table(admin)["participant"]) == {"p002"}
    payments = pd.read_csv(io.BytesIO(content(admin.get("/studies/test/payments.csv"))))
    assert payments[["completed", "screened_out"]].values.tolist() == [[False, True], [True, False]]
    assert "erased" in person.follow("Withdraw").send().text
    assert Visit.objects.filter(number=1, answers={}, screened_out=False).exists()
    assert "can't be taken twice" in Participant(link).text


@pytest.mark.parametrize(
    ("rule", "picks", "status"),
    [
        ("screen_out", ["A phone", "Film"], "screened out"),
        ("screen_out", ["A phone"], "under way"),
        ("let_in", ["A phone", "Film"], "under way"),
        ("let_in", ["A phone"], "screened out"),
    ],
)
def test_one_of_several_choices_is_enough_to_screen(admin, rule, picks, status):
    asking(GEAR | {rule: ["film"]})
    person = Participant().send()
    assert "Please answer this question" in person.send().text
    answer(person, gear=picks)
    assert statuses(admin) == [status]


def test_credit_is_owed_at_the_last_trial_and_never_to_the_screened_out():
    sona = {"sona_url": "https://a.sona-systems.com", "sona_experiment": "1", "sona_token": "t"}
    asking(SIGHT, EASE, recruitment="sona", **sona)
    assert "cancel" in answer(Participant("/s/test/?survey_code=1").send(), sight="No").text
    answer(Participant("/s/test/?survey_code=2").send(), sight="Yes").send().finish()
    assert [credit.survey_code for credit in Credit.objects.all()] == ["2"]


@pytest.mark.parametrize("sight", ["Yes", "No"])
def test_the_next_person_in_a_lab_starts_afresh(sight):
    asking(SIGHT, EASE | {"when": "before", "required": False}, recruitment="lab")
    computer = Client()
    first = answer(Participant(client=computer).send(), sight=sight)
    second = Participant(client=computer).send()
    assert "Do you see well?" in second.text and not checked(second)
    assert "handed over" in first.reload().text
    assert answer(second, sight="Yes").send().options
    answers = [visit.answers["sight"] for visit in Visit.objects.order_by("number")]
    assert answers == [sight, "Yes"]


def test_last_answers_change_the_results_until_the_study_is_closed(admin):
    study = asking(EASE, participants=3)
    first, second, late = (Participant().begin().finish("left") for _ in range(3))
    assert "ease" not in results(admin)["splits"]
    answer(first, ease="0")
    answer(second, ease="-1")
    assert list(results(admin)["splits"]["ease"]["results"]) == ["-1", "0"]
    close_study(study)
    final = results(admin), content(admin.get("/api/studies/test/votes.csv"))
    assert "DONE" in answer(late, ease="+1").text
    assert (results(admin), content(admin.get("/api/studies/test/votes.csv"))) == final


def test_choices_that_look_like_blanks_or_formulas_are_read_back_as_they_were(admin):
    choices = ["None", "NA", "=x", "1.0", "1", 'a; "b", c', "日本語"]
    asking({"name": "odd", "text": "Which?", "choices": choices}, participants=len(choices))
    for choice in choices:
        answer(Participant().send(), odd=choice).send().pick()
    exported = read_votes(content(admin.get("/api/studies/test/votes.csv")), ["odd"])
    assert list(exported.votes.factors["odd"].values) == choices


def test_a_wave_that_is_over_takes_no_more_answers(admin):
    asking(EASE, participants=1)
    person = Participant().begin().finish()
    submit(admin, "/studies/test/extend/", participants=1)
    work()
    assert "DONE" in answer(person, ease="0").text
    people = table(admin, "participants.csv")
    assert people[["wave", "ease"]].values.tolist() == [[1, ""]]
    assert b"adds 1 new participant," in content(admin.get("/studies/test/ethics.html"))


def test_a_preview_asks_and_screens_and_records_nothing(admin):
    asking(SIGHT, EASE)
    url = "/studies/test/preview/"

    def send(page, **data):
        return text(admin.post(f"{url}?page={page}", data, follow=True))

    assert "Do you see well?" in send("before")
    assert "Please answer this question" in send("before", questions="before")
    assert "nothing wrong" in send("before", questions="before", **{"answer-sight": "No"})
    assert "Start" in send("before", questions="before", **{"answer-sight": "Yes"})
    assert "How was it?" in send("trials", step=1, option=1)
    assert "DONE" in send("after", questions="after", **{"answer-ease": "0"})
    assert not Visit.objects.exists()


def test_an_undone_rating_has_a_row_for_each_option_with_its_shape(admin):
    asking(task="rate", methods=["center", "source"], aspects=["1:1", "16:9"])
    person = Participant().begin()
    person.send(**{"rating-1": 2, "rating-2": 4})
    assert list(table(admin)["rating"]) == [2, 4]
    person.undo()
    undone = table(admin, "uncounted.csv")
    assert list(undone["rating"]) == [2, 4] and set(undone["method"]) == {"center", "source"}
    assert set(undone["aspect"]) < {"1:1", "16:9"}


@pytest.mark.parametrize(
    ("design", "pictures", "words"),
    [
        ({"no_preference": True, "question": "Which is calm?"}, 4, ["Which is calm?", "No prefer"]),
        ({"task": "rank", "show_original": False}, 3, ["order"]),
        ({"task": "rate", "scale": ["Meh", "Wow"], "one_at_a_time": True}, 2, [">Meh<", ">Wow<"]),
        ({"task": "draw"}, 1, ["Keep this crop", "needs JavaScript"]),
    ],
)
def test_the_ethics_packet_shows_each_task_and_every_question(admin, design, pictures, words):
    asking(SIGHT, WHY, groups={"art": 1, "law": 1}, **design)
    packet = " ".join(content(admin.get("/studies/test/ethics.html")).decode().split())
    assert packet.count("<img") == pictures
    for wanted in (*words, "only whoever answers “Yes”", "Why &lt;b&gt;so", "art 1, law 1"):
        assert wanted in packet
