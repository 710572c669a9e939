"""The report for a paper's supplement, and the preregistration."""

import base64
import io
import json
import re
from functools import partial

import pytest
from bs4 import BeautifulSoup
from django.test import Client
from PIL import Image

from cropping.images.sources import Entry
from studysite.accounts.models import Token
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.participation.exclusions import set_exclusion
from studysite.participation.models import Visit
from studysite.participation.simulated import simulate_crowd
from studysite.results.reports import latex
from studysite.results.supplement import findings, photos, report
from studysite.results.supplement.choices import Choices
from studysite.results.supplement.own_words import OwnWords
from studysite.studies.drafts import open_study
from studysite.studies.models import Event, Registration, Stimulus, Study
from tests.helpers import command, encoded, picture
from tests.site.actors import (
    BOXES,
    Participant,
    add_boxes,
    add_photos,
    content,
    draft,
    form_data,
    opened,
    text,
    work,
)

one_machine = pytest.mark.one_machine
INTERVAL = re.compile(r"\[[-+]?[\d.]+, [-+]?[\d.]+\]")


@pytest.fixture
def sets():
    return add_photos(3, ["street"])


@pytest.fixture
def one_figure(monkeypatch):
    """Figures take most of a report's time. The main one is still drawn."""
    monkeypatch.setattr(findings, "figures_to_export", lambda *_: [])


def downloaded(client, query=""):
    return BeautifulSoup(content(client.get(f"/studies/test/report.html{query}")), "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


def embedded(address):
    return base64.b64decode(address.partition(",")[2])


def everything_in(page):
    """All that can be found in the file, with its figures decoded and its photos left out."""
    drawings = [embedded(image["src"]).decode() for image in page.select(".drawing img")]
    return re.sub(r"base64,[\w+/=]+", "", str(page)) + "".join(drawings)


def plan(slug="test"):
    return command("preregister", slug).stdout


def fingerprint(of_plan):
    return re.search(r"fingerprint is (\w{4}(-\w{4}){3})\.", of_plan)[1]


@pytest.mark.usefixtures("sets")
def test_the_report_has_the_numbers_of_analyse_on_the_export(admin, tmp_path, monkeypatch):
    opened(participants=3, primary="left", checks=1)
    careless = Participant().begin()
    while careless.options:
        careless.pick("ruined-1", "right")
    for liked in ("left", "left", "source"):
        Participant().begin().finish(liked)
    Visit.objects.get(number=2).votes.update(window="390x700@3")
    command("export_report", "test", "--out", tmp_path / "new" / "report.html")
    assert Study.objects.get().were_tests_seen
    page = BeautifulSoup((tmp_path / "new" / "report.html").read_bytes(), "html.parser")

    monkeypatch.setattr("studysite.results.reports.figures.draw", lambda *_: b"")
    command("export", "test", "--out", tmp_path / "export")
    assert (tmp_path / "export" / "preregistration.md").read_text() == page.select_one(".plan").text
    tables, typeset = {}, latex.typeset

    def noting(table, name, *rest, **more):
        tables[f"{name}.tex"] = table
        return typeset(table, name, *rest, **more)

    monkeypatch.setattr(latex, "typeset", noting)
    printed = command("analyse", tmp_path / "export", "--json", "--out", tmp_path / "tables")
    analysed = json.loads(printed.stdout)
    assert page.select_one("#answer .verdict").text == analysed["overall"]["verdict"]
    shown = {
        name.text: block.table
        for block in page.select("#results .tabulation")
        if (name := block.select_one("code"))
    }
    assert set(shown) == set(tables) >= {"shares.tex", "comparisons.tex"}
    for name, table in tables.items():
        cells = [
            " ".join([cell.text + cell.unit, *(one.in_words or one.brief for one in cell.details)])
            for row in (*table.rows, *table.counts)
            for cell in row.cells
        ]
        assert [words(cell) for cell in shown[name].select("td.number")] == cells
    assert INTERVAL.search(words(page.select_one("#results")))
    for name in page.select(".drawing code"):
        assert (tmp_path / "tables" / name.text).exists()

    exclusions = words(page.select_one("#exclusions"))
    assert "failed attention checks (more than 0 of 1) 1 Consented 4 Left out 1" in exclusions
    with_excluded = exclusions.partition("With those who were excluded")[2]
    assert analysed["with_excluded"]["overall"]["verdict"] in with_excluded
    assert "4 participants on 3 photos" in with_excluded
    assert "390 × 700 pixels, the median" in words(page.select_one("#trial"))

    # Each photo is there once, and each crop is a window on it with the votes that count.
    assert len(page.select("#photos image")) == 3
    assert not page.select("#photos img")
    crops = {
        svg["viewbox"]: words(svg.parent) for svg in page.select(".photo")[0].select("svg[role]")
    }
    assert crops["0 0 360 360"] == "left: 2 of 3"
    assert crops["120 60 360 300"] == "right: 0 of 3"
    small = Image.open(io.BytesIO(embedded(page.select_one("#photos image")["href"])))
    assert (small.size, dict(small.getexif())) == ((448, 336), {})

    # It needs no other file, and its contents lead somewhere.
    trial = BeautifulSoup(page.iframe["srcdoc"], "html.parser")
    for document in (page, trial):
        assert not document.select("script, form")
        assert not re.search(r"url\(|@import", document.style.text)
        for element in document.select("[src], [href]"):
            address = element.get("src") or element["href"]
            assert address.startswith("data:") or page.select_one(address)


@one_machine
@pytest.mark.usefixtures("one_figure")
def test_no_field_names_the_authors_and_they_are_told_what_remains(signed_in, settings, tmp_path):
    settings.ALLOWED_HOSTS = ["testserver", "crops.zqhost.example"]
    owner = signed_in("zquser", first_name="Zqfirst", email="zqmail@zqdomain.org")
    home = image_set_named("zqfirst-holiday")
    entries = [Entry(f"zqfile{n}.jpg", partial(encoded, picture(n))) for n in range(2)]
    list(import_entries(home, entries))
    card = (
        "A ResNet trained by Zqcarda Zqcardb at Zqcardc University on 2031-05-17, from"
        r" /home/zqpath/best.pt and C:\Users\zqwindows\net. See https://zqlink.io/x, zq-other and"
        " zqstubborn. <b>Bold</b> Zqconsent."
    )
    for name, title in (("left", "ZqcontactNet"), ("right", "Zquser")):
        boxes = {entry.name: BOXES[name] for entry in entries}
        add_boxes(name, boxes, [home], title=title, description=card)
    picture(9).save(tmp_path / "zqexample.jpg")
    draft(slug="zq-other", methods=["left", "right"])
    opened(
        owner.user,
        methods=["left", "right"],
        participants=2,
        title="A study at Zqtitle",
        contact="Ann Zqcöntact, ann@zqinstitute.edu",
        consent="This is run by Zqconsent. zqplainconsent",
        debrief="zqdebrief",
        instructions="# Welcome\n\nPick the nicest, says Zqinstr. Ask Prof. Zqprof on"
        " +39 02 6448 7856, or [here](https://zqurl.org) or at crops.zqhost.example."
        " Your code is ZQCODE.\n\nZqsigned",
        examples=[{"image": str(tmp_path / "zqexample.jpg"), "caption": "Taken by Zqcaption"}],
        question="Which suits the Zqheading Lab?",
        questions=[
            {"name": "student", "text": "At the University of Zqasked?", "choices": ["Yes", "No"]},
            {"name": "more", "text": "Anything else?", "kind": "text", "when": "after"},
        ],
        groups={"zquser": 1, "others": 1},
        recruitment="prolific",
        completion_code="ZQCODE",
        prolific_study="5f" * 12,
    )
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get(slug="test"))
    Visit.objects.update(comment="zqcomment", recruit_details={"SESSION_ID": "zqsession"})
    for visit, answer in zip(Visit.objects.all(), ("Yes", "No"), strict=True):
        visit.recruit, visit.answers = f"zqrecruit{answer}", {"student": answer, "more": "zqtyped"}
        visit.save()
    set_exclusion(Visit.objects.last(), "zqreason (my student), after lunch", owner.user)

    out = tmp_path / "report.html"
    told = command("export_report", "test", "--out", out).stderr
    page = BeautifulSoup(out.read_bytes(), "html.parser")
    assert set(re.findall(r"zq\w+", everything_in(page), re.IGNORECASE)) == {"zqstubborn"}
    assert not re.search(r"\d{4}-\d\d-\d\d\b|6448|5f5f", everything_in(page))
    assert all(f">[name {n}]</text>" in everything_in(page) for n in (1, 2))  # in the figure
    assert "excluded by hand, after the tests" in words(page.select_one("#preregistration"))
    assert "Excluded: by hand 1" in words(page.select_one("#exclusions"))
    for remains in (
        "zqstubborn. <b>Bold</b>",
        "Pick the nicest, says [removed].",
        "Anything else?",
    ):
        for place in (words(page), told, text(owner.get("/studies/test/supplement/"))):
            assert remains in place

    chosen = "?hide=zqstubborn,+nicest&keep=Zqinstr"
    for place in (
        everything_in(downloaded(owner, chosen)),
        text(owner.get(f"/studies/test/supplement/{chosen}")),
    ):
        assert set(re.findall(r"zq\w+|nicest", place, re.IGNORECASE)) - {"Zqtitle"} == {"Zqinstr"}
    named = everything_in(downloaded(owner, "?named=true"))
    for word in ("Zqtitle", "zqplainconsent", "zqdebrief", "zqfile0.jpg", "zqpath", "zqurl"):
        assert word in named
    assert not re.search("zq(comment|session|recruit|typed|reason|mail)|5f5f", named)


@one_machine
def test_masking_finds_surnames_as_people_write_them_and_spares_numbers(signed_in, sets):
    signed_in("jwang", email="mariorossi@gmail.com", first_name="Łukasz", last_name="Müller")
    signed_in("max", last_name="Chen", email="max@ntnu.no")
    numbers = "30-60-90 epochs, split 80/10/10, 1 200 000 000 boxes, IoU +0.012 (0.003), run-10"
    card = (
        f"{numbers}. Ours (Wang, Rossi & Mueller), arXiv:2401.01234. Lukasz ran it in Zqa's lab."
        " Developed at ETH Zqb. © 2026 Zqc Zqd, Università degli studi di Zqe. Call 06 12 34 56 78"
        " or 1-650-555-0100 or 612 555 678 by 17.05.2031."
    )
    boxes = {f"{n}.jpg": BOXES["left"] for n in range(3)}
    add_boxes("chennet", boxes, sets, title="Chen-v2, WangNet", description=card)
    draft(slug="run-1", methods=["left", "right"])
    schooling = {"name": "school", "text": "In the Lab?", "choices": ["No", "Primary School"]}
    study = draft(methods=["chennet", "max:aesthetic:semantic"], questions=[schooling])
    own = OwnWords(study, Choices.of(False, [], [], 1))
    remaining = dict(own.remaining())
    assert remaining["Methods"] == "[name 1]-v2, [name 2]; [name 3]"
    assert numbers in str(remaining)
    assert not re.search("Zq|ETH|Wang|Rossi|Muel|Luk|arXiv|56|555|2031", str(remaining))
    built_in = "Max (Aesthetic, Semantic) won in no primary test. VFN is by Chen et al. 2017."
    assert own.aliases.in_text(built_in) == built_in


TASKS = [
    ({"best_and_worst": True, "no_preference": True}, "E quale", "best picks minus", "2 choices"),
    ({"task": "rank", "show_original": False}, "Conferma", "mean rank", "2 rankings"),
    ({"task": "rate", "methods": ["left"]}, "Ottima", "none is compared", "2 raters"),
    ({"task": "draw"}, "Annulla", "than every floor", "2 drawn crops"),
]


@one_machine
@pytest.mark.usefixtures("sets", "one_figure")
@pytest.mark.parametrize(
    ("task", "on_screen", "planned", "tally"), TASKS, ids=["both", "rank", "rate", "draw"]
)
def test_each_task_has_its_plan_its_trial_and_its_votes(admin, task, on_screen, planned, tally):
    opened(participants=2, language="it", **task)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    page = downloaded(admin)
    trial = BeautifulSoup(page.iframe["srcdoc"], "html.parser")
    assert trial.html["lang"] == "it"
    assert on_screen in words(trial.body) + words(page.select_one("#trial figcaption"))
    pictures = {"rank": 3, "rate": 2, "draw": 1}.get(task.get("task"), 4)
    assert len(trial.select(".stage img")) == pictures
    assert planned in page.select_one(".plan").text
    assert not re.search(
        r"\b(showed|asked|were)\b", page.select_one(".plan").text.split("## Excl")[0]
    )
    for photo in page.select(".photo"):
        assert tally in words(photo)
        assert "simulated votes" in words(photo)
        assert photo.select(".crops strong")
    assert bool(page.select(".photo .drawn")) == (task.get("task") == "draw")


@one_machine
@pytest.mark.usefixtures("sets", "one_figure")
def test_a_running_study_is_read_once_and_shows_no_test(admin, monkeypatch):
    opened(participants=9)
    assert "No votes count" in words(downloaded(admin).select_one("#answer"))
    for liked in ("left", "right", "left"):
        Participant().begin().finish(liked)
    analyse = report.analyse

    def while_another_votes(*arguments):
        Participant().begin().finish("right")
        return analyse(*arguments)

    monkeypatch.setattr(report, "analyse", while_another_votes)
    page = downloaded(admin)
    assert Visit.objects.count() == 4
    assert "still running" in words(page.select_one("#answer"))
    assert "3 participants on 3 photos: 9 choices" in words(page.select_one("#answer"))
    assert "3 consented" in words(page.select_one("#design"))
    assert [words(tally) for tally in page.select(".crops > p")] == ["3 choices"] * 3
    assert not INTERVAL.search(words(page))
    assert not re.search(r"\bp [=<] ", words(page))
    assert not Study.objects.get().were_tests_seen


@one_machine
@pytest.mark.usefixtures("sets")
def test_photos_that_do_not_fit_are_left_out_and_the_report_says_so(admin, tmp_path, monkeypatch):
    opened()
    stimulus = Stimulus.objects.first()
    stimulus.options[0]["box"] = None  # as for a finished image
    stimulus.save()
    assert len(downloaded(admin).select(".crops img")) == 1
    monkeypatch.setattr(photos, "small_picture", lambda *_: "x" * 400_000)
    out = tmp_path / "report.html"
    told = command("export_report", "test", "--out", out, "--megabytes", 1).stderr
    page = BeautifulSoup(out.read_bytes(), "html.parser")
    shown = len(page.select(".photo"))
    assert 0 < shown < 3
    assert out.stat().st_size < 10**6
    assert f"Only {shown} of 3 photos fit" in told
    assert f"Only {shown} of the 3 photos are shown" in words(page.select_one("#photos"))
    assert "drawn at random" in words(page.select_one("#photos"))


@one_machine
@pytest.mark.usefixtures("no_reports", "one_figure")
def test_the_plan_follows_the_draft_and_is_fixed_by_opening(admin, sets, tmp_path):
    design = {
        "methods": ["center", "source"],
        "primary": "center",
        "aspects": ["free", "1:1"],
        "groups": {"expert": 1, "novice": 2},
        "checks": 1,
        "questions": [{"name": "job", "text": "Job?", "choices": ["a", "b"], "let_in": ["a"]}],
    }
    draft(slug="looks", participants=40, looks=[20])
    assert "look at 20 participants (level 0.0056)" in plan("looks")
    assert "(3 comparisons)" in plan("looks")
    assert "the level 0.044 at the end" in plan("looks")
    draft(**design)
    first = plan()
    for sentence in (
        "H1: Center and Source differ in win rate.",
        "will be cropped to each of the shapes free and 1:1",
        "until 3 participants (expert 1 and novice 2) have completed",
        "Whoever does not answer “a” to “Job?” will be screened out.",
        "- failed attention checks (more than 0 of 1)",
        "Center against each other method (1 comparison), over all datasets, shapes and groups",
    ):
        assert sentence in first
    for edit in ({"merge_iou": 0.9}, {"instructions": "Look."}, {"seed": 2}):
        draft(**design | edit)
        assert fingerprint(plan()) != fingerprint(first)
    draft(**design, contact="Someone")
    assert plan() == first

    list(import_entries(sets[0], [Entry("new.jpg", partial(encoded, picture(7)))]))
    assert "save it again" in text(admin.get("/studies/test/preregistration.md"))
    registered = plan()
    assert "on 4 photos" in registered
    assert fingerprint(registered) != fingerprint(first)
    assert content(admin.get("/studies/test/preregistration.md")).decode() == registered
    assert not Registration.objects.exists()

    work()
    open_study(Study.objects.get(slug="test"))
    command("close_study", "test")
    command("extend_study", "test", "--participants=3", "--method=smartcrop")
    sets[0].name = "renamed"
    sets[0].save()
    command("preregister", "test", "--out", tmp_path / "plan.md")
    assert (tmp_path / "plan.md").read_text(encoding="utf-8") == registered
    page = downloaded(admin)
    assert page.select_one(".plan").text == registered
    departures = [item.text for item in page.select("#preregistration li")]
    assert [entry[:23] for entry in departures] == [
        "The study was closed ea",
        "Wave 2 opened for 3 par",
    ]
    assert len(page.select("iframe")) == 2
    assert len(page.select(".photo")[0].select(".crops")) == 4

    Registration.objects.all().delete()  # as if the last release had opened it
    assert "stored no preregistration" in command("preregister", "test", fails=True).stderr
    assert "No preregistration was stored" in words(downloaded(admin))


@pytest.mark.usefixtures("sets")
def test_a_draft_that_left_its_plan_opens_only_once_that_very_design_is_confirmed(admin):
    page, plan = "/studies/test/", "/studies/test/preregistration.md"

    def press_open(form):
        admin.post(f"{page}act/", form | {"action": "open"})
        return Study.objects.get().opened

    draft(methods=["center", "source"])
    assert "press Preregistration" in text(admin.get(plan))
    registered = content(admin.post(plan)).decode()
    as_planned = form_data(admin.get(page), "#actions")
    draft(methods=["center", "source"], participants=5)
    assert "The design has changed since" in text(admin.get(page))
    assert "press New preregistration" in text(admin.post(plan))
    assert admin.get("/api/studies/test/preregistration.md").status_code == 400
    with_five = form_data(admin.get(page), "#actions")
    draft(methods=["center", "source"], participants=6)
    assert not press_open(as_planned) and not press_open(with_five)
    with_six = form_data(admin.get(page), "#actions")
    assert press_open(with_six) and press_open(with_six)
    (departure,) = downloaded(admin).select("#preregistration li")
    planned, opened_as = re.findall(r"(?:\w{4}-){3}\w{4}", departure.text)
    assert planned in registered and opened_as == with_six["confirmed"]


@one_machine
@pytest.mark.usefixtures("sets")
def test_a_new_plan_from_the_page_replaces_the_one_that_it_names(admin):
    page, plan = "/studies/test/", "/studies/test/preregistration.md"
    draft(methods=["center", "source"])
    content(admin.post(plan))
    draft(methods=["center", "source"], participants=4)
    with_four = new_plan_button(admin)
    draft(methods=["center", "source"], participants=5)
    assert "has changed again" in text(with_four())
    with_five = new_plan_button(admin)
    for _ in range(2):
        answer = text(with_five())
        assert "Press Preregistration" in answer and "design has changed" not in answer
    assert b"until 5 participants" in content(admin.post(plan))
    admin.post(f"{page}act/", {"action": "open"})
    assert Study.objects.get().opened and not Event.objects.filter(reported=True)


@one_machine
@pytest.mark.usefixtures("sets")
def test_no_plan_is_replaced_once_the_study_has_opened(admin):
    page, plan = "/studies/test/", "/api/studies/test/preregistration.md"
    draft(methods=["center", "source"])
    planned = re.search(r"(?:\w{4}-){3}\w{4}", content(admin.get(plan)).decode())[0]
    draft(methods=["center", "source"], participants=5)
    in_a_stale_tab = new_plan_button(admin)
    admin.post(f"{page}act/", form_data(admin.get(page), "#actions") | {"action": "open"})
    assert "the study has opened" in text(in_a_stale_tab()).lower()
    assert admin.get(plan, {"replaces": planned}).status_code == 400
    assert Event.objects.filter(reported=True).count() == 1


def new_plan_button(admin):
    """A function that presses New preregistration on the page as it is now."""
    page = admin.get("/studies/test/")
    button = BeautifulSoup(page.text, "html.parser").select_one("[name=replaces]")
    form = form_data(page, "#actions") | {"replaces": button["value"]}
    return lambda: admin.post(button["formaction"], form, follow=True)


@one_machine
@pytest.mark.usefixtures("sets", "no_reports")
def test_the_command_opens_a_changed_design_by_its_fingerprint_or_with_a_new_plan(admin, tmp_path):
    def create(slug, participants, *options, **outcome):
        file = tmp_path / f"{slug}.toml"
        file.write_text(f'methods = ["center", "source"]\nparticipants = {participants}')
        return command("create_study", file, *options, **outcome).stderr

    create("departs", 5)
    content(admin.get("/api/studies/departs/preregistration.md"))
    refusal = create("departs", 6, "--open", fails=True)
    create("departs", 6, "--open", *re.search(r"--confirm-design [\w-]+", refusal)[0].split())
    create("replans", 5)
    command("preregister", "replans")
    create("replans", 6, "--open", fails=True)
    assert "replaces the plan" in command("preregister", "replans").stderr
    create("replans", 6, "--open")
    reported = Event.objects.filter(reported=True)
    assert list(reported.values_list("study__slug", flat=True)) == ["departs"]


@one_machine
@pytest.mark.usefixtures("sets")
def test_who_may_download_and_what_is_refused(signed_in, tmp_path):
    owner, stranger = signed_in("owner"), signed_in("stranger")
    study = draft(owner.user)
    out = tmp_path / "report.html"
    assert "no report yet" in command("export_report", "test", "--out", out, fails=True).stderr
    assert "no report yet" in text(owner.get("/studies/test/report.html"))
    open_study(study)
    token = {"Authorization": "Bearer " + Token.issue(owner.user, "script")}
    for name in ("report.html", "preregistration.md"):
        response = Client().get(f"/api/studies/test/{name}", headers=token)
        assert b"Design fingerprint" in content(response)
        assert response["Content-Disposition"] == f'attachment; filename="{name}"'
        assert Client().get(f"/api/studies/test/{name}").status_code == 401
    for page in ("report.html", "preregistration.md", "supplement/"):
        assert stranger.get(f"/studies/test/{page}").status_code == 404
    for query in ("hide=50", "hide=ab&named=true", "hide=ab&keep=AB", "megabytes=0"):
        assert owner.get(f"/api/studies/test/report.html?{query}").status_code == 400
    assert ".html" in command("export_report", "test", "--out", "a.pdf", fails=True).stderr
    assert not out.exists()
