"""No preference, ranking and rating, as a browser without JavaScript does them."""

import json

import pytest

from cropping.common.errors import InputError
from studysite.studies.models import Stimulus
from tests.site.actors import Participant, draft, form_data, opened, table

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]
CHECKED = {"checks": 2, "repeats": 3, "too_fast_ms": 0}
TASTE = {"intact": 5, "right": 5, "left": 3, "twin": 3, "source": 2}  # and 1 for what is ruined


class Judge(Participant):
    """Fills in the list beneath each picture."""

    @property
    def options(self):
        return [image["src"] for image in self.page.select(".cell:not(.reference) img")]

    @property
    def ratings(self):
        return [TASTE.get(methods[0], 1) for methods in self.methods]

    @property
    def ranks(self):
        best_first = sorted(enumerate(self.ratings), key=lambda pair: -pair[1])
        return [[at for at, _ in best_first].index(at) + 1 for at in range(len(best_first))]

    def give(self, numbers):
        names = [field["name"] for field in self.page.select("form[data-next] select")]
        return self.send(**dict(zip(names, numbers, strict=False)))

    def answer_all(self, numbers):
        while self.options:
            self.give(numbers(self))
        return self


def script_of(person):
    return json.loads(person.page.select_one("#trials").text)


def flags(admin):
    people = table(admin, "participants.csv")
    return [set(cell.split()) for cell in people["flags"]]


def test_no_preference_is_stored_as_none_and_fails_a_check(admin):
    opened(no_preference=True, best_and_worst=True, checks=1, too_fast_ms=0)
    person = Judge().begin()
    assert person.page.select_one("button[name=option][value=none]").text == "No preference"
    assert person.send(option="none", best=1).response.status_code == 400
    assert person.reload().send(option=1).page.select_one("[value=none]").has_attr("disabled")
    person.follow("Undo")
    while person.options:
        person.send(option="none")
    votes = table(admin)
    assert len(votes) == 9
    assert (set(votes["chosen"]), set(votes["worst"])) == ({"(none)"}, {""})
    assert flags(admin) == [{"checks"}]


def test_studies_side_by_side_keep_their_own_scales_and_languages():
    scales = {"own": ["<b>No</b>", "Yes"], "english": [], "italian": []}
    pages = {}
    for slug, scale in scales.items():
        opened(slug=slug, task="rate", scale=scale, language="it" if slug == "italian" else "en")
        pages[slug] = Judge(f"/s/{slug}/").begin().page
    for page in pages.values():
        listed = [option.text for option in page.select("select[name=rating-1] option")]
        assert [button["data-label"] for button in page.select("#scale button")] == listed[1:]
    assert [len(page.select("#scale button")) for page in pages.values()] == [2, 5, 5]
    assert pages["own"].select_one("#scale button")["data-label"] == "<b>No</b>"
    for part in ("#scale", "#saving"):
        assert pages["english"].select_one(part).text != pages["italian"].select_one(part).text


def test_a_study_has_its_own_question_and_sends_no_original_that_it_does_not_show():
    opened(question="Which <b>keeps</b>\n what matters?", show_original=False)
    person = Participant().send()
    assert "You will see several ways to frame one photo." in person.text
    assert person.send().page.h1.text == "Which <b>keeps</b> what matters?"
    originals = Stimulus.objects.values_list("reference", flat=True)
    assert not any(original["file"] in person.response.text for original in originals)
    assert {trial["size"] for trial in script_of(person)["trials"]} == {None}
    assert "No preference" not in person.text
    assert person.send(option="none").response.status_code == 400


def test_rankings_are_exported_best_first_and_careless_ones_are_flagged(admin):
    opened(task="rank", methods=["left", "twin", "right", "source"], **CHECKED)
    person = Judge().begin()
    assert not any(name in person.response.text for name in ("twin", "source"))
    person.give([3, 2, 1]).undo().answer_all(lambda judge: judge.ranks)
    votes = table(admin).query("kind == 'vote'")
    assert list(votes["ranking"]) == ["right|left+twin|source"] * 8
    assert votes["shown"].nunique() > 1
    Judge().begin().answer_all(lambda judge: range(1, len(judge.options) + 1))
    honest, careless = flags(admin)
    assert honest == set()
    assert {"position", "checks"} <= careless


@pytest.mark.parametrize(
    ("task", "faulty", "note"),
    [("rank", [1, 1, 2], "a place of its own"), ("rate", [5, "", 2], "rate each picture")],
)
def test_a_faulty_form_comes_back_as_it_was_and_stores_nothing(admin, task, faulty, note):
    opened(task=task)
    person = Judge().begin().give(faulty)
    assert note in person.text
    sent = form_data(person.response)
    names = [field["name"] for field in person.page.select("select")]
    assert [sent[name] for name in names] == list(map(str, faulty))
    for numbers in (faulty, [1, 2], [1, 2, 6], [0, 1, 2], [1, 2, "3.5"]):
        data = {"step": 0} | dict(zip(names, numbers, strict=False))
        refused = person.client.post(person.url, data, headers={"Accept": "application/json"})
        assert (refused.status_code, refused.json()["why"]) == (400, "invalid")
    assert table(admin).empty
    assert note not in person.give([2, 3, 1]).text
    assert person.page.select_one("#number").text == "2"


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_a_merged_crop_is_rated_once_and_one_rating_for_all_fails_the_checks(admin, one_at_a_time):
    methods = ["left", "twin", "right", "source"]
    opened(task="rate", methods=methods, one_at_a_time=one_at_a_time, **CHECKED)
    person = Judge().begin()
    assert len(person.options) == (1 if one_at_a_time else 3)
    person.answer_all(lambda judge: judge.ratings)
    votes = table(admin).query("kind == 'vote'")
    assert votes.value_counts(["method", "rating"]).to_dict() == {
        ("right", 5): 8,
        ("left+twin", 3): 8,
        ("source", 2): 8,
    }
    for rating in (1, 4):
        Judge().begin().answer_all(lambda judge, rating=rating: [rating] * 3)
    careless = {"checks", "one_rating", "repeats"}
    assert flags(admin) == [set(), careless, careless]


def test_a_preview_of_an_italian_rating_study_has_its_grades_and_records_nothing(admin):
    draft(task="rate", language="it")
    person = Judge("/studies/test/preview/?page=trials", admin)
    assert "Pessima Scarsa Discreta Buona Ottima" in person.text
    assert person.give([1, "", 2]).page.select_one("header + [role=alert]")
    assert person.give([1, 5, 2]).page.select_one("#number").text == "2"


def test_a_scale_that_makes_no_sense_is_refused_with_the_reason():
    for scale, reason in (
        (["Good"], "2 to 11 points"),
        ("Bad, Good", "2 to 11 points"),
        (list(range(12)), "this has 12"),
        (["Good", " good"], "the same label"),
        (["Bad", "", "Good"], "needs a label"),
        (["Bad", "x" * 41], "1 to 40 characters"),
    ):
        with pytest.raises(InputError, match=reason):
            draft(task="rate", scale=scale)
