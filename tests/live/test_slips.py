"""In a real browser: what is not meant is no vote, and what was not meant can be taken back."""

import pytest
from playwright.sync_api import expect

from tests.live.browsing import (
    OPTIONS,
    PHONE,
    VISITS,
    accessible,
    all_sent,
    begin,
    cut_votes,
    double_click,
    on_trial,
    stop_the_clock,
)
from tests.services import wait_until

pytestmark = pytest.mark.one_machine
SAFARI_15 = """
    delete AbortSignal.timeout;
    for (const name of ["showModal", "close", "open"]) delete HTMLDialogElement.prototype[name];
    delete Array.prototype.at;
    delete Array.prototype.findLast;
"""


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_near_misses_double_taps_and_arrow_keys_are_no_votes(open_study, tab):
    study = open_study(3)
    page = tab(**PHONE)
    page.clock.install()
    begin(page, study)
    on_trial(page, 1)
    stop_the_clock(page)
    second = middle(page.locator(OPTIONS).nth(1))
    magnifier = page.get_by_role("button", name="Enlarge: Picture 2").bounding_box()
    for y in (magnifier["y"] - 4, magnifier["y"] + magnifier["height"] + 4):
        page.touchscreen.tap(magnifier["x"] + magnifier["width"] / 2, y)
        page.keyboard.press("Escape")
        page.clock.run_for(1000)
    page.get_by_role("button", name="Enlarge: Picture 2").tap()
    page.touchscreen.tap(*second)
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.clock.run_for(400)
    page.touchscreen.tap(*second)
    page.clock.run_for(1000)
    for key, code in (("ArrowDown", "Numpad2"), ("End", "Numpad1"), ("PageDown", "Numpad3")):
        page.dispatch_event("body", "keydown", {"key": key, "code": code})
    expect(page.locator("#undo")).to_be_disabled()
    expect(page.locator(OPTIONS)).to_have_count(3)

    page.touchscreen.tap(*second)
    expect(page.locator("#between")).to_have_text("2 / 3")
    expect(page.locator(OPTIONS)).to_have_count(0)
    page.clock.run_for(300)
    expect(page.locator(OPTIONS)).to_have_count(3)
    page.touchscreen.tap(*second)
    page.clock.resume()
    on_trial(page, 2)
    page.dispatch_event("body", "keydown", {"key": "3", "code": "Numpad3"})
    on_trial(page, 3)
    all_sent(page)
    assert list(study.table()["position"]) == [2, 3]


def test_a_break_screen_takes_no_votes_and_goes_when_another_tab_is_further_on(open_study, tab):
    study = open_study(8, break_every=1)
    page = begin(tab(), study)
    on_trial(page, 1)
    cut_votes(page)
    page.keyboard.press("1")
    expect(page.locator("#rest")).to_be_visible()
    page.keyboard.press("3")
    other = page.context.new_page()
    other.goto(page.url)
    for number in (2, 3, 4):
        other.get_by_role("button", name="Continue").click()
        on_trial(other, number)
        other.keyboard.press("2")
    all_sent(other)
    page.unroute(VISITS)
    on_trial(page, 5)
    expect(page.locator("#rest")).to_be_hidden()
    assert list(study.table()["position"]) == [1, 2, 2, 2]


def test_answers_are_taken_back_online_offline_across_a_reload_and_at_the_very_end(open_study, tab):
    study = open_study(4)
    page = tab()
    page.clock.install()
    begin(page, study)

    def answer(number, key):
        on_trial(page, number)
        page.keyboard.press(key)

    answer(1, "1")
    on_trial(page, 2)
    page.reload()
    on_trial(page, 2)
    double_click(page.get_by_role("button", name="Undo"))
    expect(page.locator("#undone")).to_be_visible()
    page.clock.resume()
    answer(1, "2")
    all_sent(page)
    cut_votes(page)
    answer(2, "1")
    answer(3, "Backspace")
    answer(2, "3")
    on_trial(page, 3)
    page.reload()
    answer(3, "3")
    page.unroute(VISITS)
    on_trial(page, 4)
    stop_the_clock(page)
    page.keyboard.press("1")
    expect(page.locator("#finishing")).to_be_visible()
    page.clock.run_for(1000)
    page.get_by_role("button", name="Undo").click()
    page.clock.resume()
    answer(4, "2")
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert list(study.table()["position"]) == [2, 3, 3, 2]
    undone = study.table("uncounted.csv")
    assert undone[["step", "position"]].to_numpy().tolist() == [[0, 1], [1, 1]]
    study.site.run("export", study.slug, "--out=out")
    assert "took back 2 answers" in (study.site.folder / "out/methods.md").read_text()


def test_an_undo_from_a_stale_tab_cancels_nothing_and_says_so(open_study, tab):
    study = open_study(6)
    page = tab()
    page.clock.install()
    begin(page, study)
    on_trial(page, 1)
    page.keyboard.press("1")
    all_sent(page)
    stale = page.context.new_page()
    stale.goto(page.url)
    cut_votes(page)
    for number in (2, 3):
        on_trial(page, number)
        page.keyboard.press("2")
    stale.get_by_role("button", name="Undo").click()
    on_trial(stale, 4)
    page.unroute(VISITS)
    on_trial(page, 4)
    page.keyboard.press("3")
    all_sent(page)
    on_trial(stale, 4)
    stop_the_clock(stale)  # the notice goes after a few seconds
    stale.get_by_role("button", name="Undo").click()
    expect(stale.locator("#not-undone")).to_be_visible()
    stale.clock.resume()
    on_trial(stale, 5)
    assert list(study.table()["position"]) == [1, 2, 2, 3]


def test_a_last_answer_is_sent_when_the_page_is_closed_at_once(open_study, tab):
    study = open_study(1)
    page = tab()
    page.clock.install()
    begin(page, study)
    on_trial(page, 1)
    stop_the_clock(page)
    page.keyboard.press("2")
    page.goto(f"{study.site.url}/health/")
    wait_until(lambda: list(study.table("participants.csv")["status"]) == ["completed"])


def test_every_trial_of_best_and_worst_takes_two_picks(open_study, tab):
    study = open_study(2, merge_iou=0.55, best_and_worst=True)
    page = begin(tab(**PHONE), study)
    on_trial(page, 1)
    expect(page.locator(OPTIONS)).to_have_count(2)
    page.locator(OPTIONS).first.tap()
    expect(page.locator("header.partly-answered h1")).to_have_text("And which looks worst?")
    accessible(page)
    page.get_by_role("button", name="Undo").tap()
    expect(page.get_by_role("heading")).to_have_text("Which looks best?")
    page.locator(OPTIONS).last.tap()
    page.locator(OPTIONS).first.tap()
    on_trial(page, 2)
    all_sent(page)
    assert list(study.table()["position"]) == [2]


def test_without_what_safari_15_lacks_votes_are_still_sent(open_study, tab):
    study = open_study(2)
    page = tab(**PHONE)
    page.add_init_script(SAFARI_15)
    begin(page, study)
    for number in (1, 2):
        on_trial(page, number)
        page.locator(OPTIONS).last.tap()
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert list(study.table()["position"]) == [3, 3]


def test_back_and_old_tabs_reach_nothing_after_a_handover(open_study, tab):
    study = open_study(2, recruitment="lab")
    page = begin(tab(), study)
    for number in (1, 2):
        on_trial(page, number)
        page.keyboard.press("1")
    page.get_by_role("button", name="Next participant").click()
    expect(page.get_by_role("button", name="I agree")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("has been handed over")).to_be_visible()
    accessible(page)

    page.get_by_role("button", name="Next participant").click()
    page.get_by_role("button", name="I agree").click()
    expect(page.locator("#resume-code")).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="I agree").click()
    code = page.locator("#resume-code").inner_text()
    page.get_by_role("button", name="Start").click()
    on_trial(page, 1)
    cut_votes(page)
    page.keyboard.press("3")
    expect(page.locator("#saving")).to_be_visible()
    door = page.context.new_page()
    door.goto(study.link)
    expect(page.get_by_text("has been handed over")).to_be_visible()
    page.unroute(VISITS)
    page.get_by_role("link", name="with your code").click()
    accessible(page)
    page.get_by_label("Your resume code").fill(code)
    page.keyboard.press("Enter")
    on_trial(page, 2)
    all_sent(page)
    assert list(study.table("participants.csv")["status"]) == ["completed", "under way"]
    assert list(study.table()["position"]) == [1, 1, 3]


def test_withdrawing_clears_unsent_votes_and_a_small_window_can_grow(open_study, tab):
    study = open_study(3, min_window_width=700)
    page = tab(viewport={"width": 500, "height": 700})
    page.goto(study.link)
    expect(page.get_by_role("button", name="I agree")).to_be_disabled()
    page.set_viewport_size({"width": 900, "height": 700})
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    on_trial(page, 1)
    cut_votes(page)
    page.keyboard.press("1")
    expect(page.locator("#saving")).to_be_visible()
    assert page.evaluate("localStorage.length") == 1
    page.get_by_role("link", name="Withdraw").click()
    page.get_by_role("button", name="Withdraw and erase").click()
    expect(page.get_by_text("have been erased")).to_be_visible()
    all_sent(page)
