"""Ranking, rating and no preference in a real browser, on a phone and by keyboard."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.live.browsing import (
    OPTIONS,
    PHONE,
    accessible,
    begin,
    double_click,
    on_trial,
    small_targets,
)
from tests.services import wait_until

pytestmark = pytest.mark.one_machine
LABELS = [f"Grade {letter} on a long scale" for letter in "ABCDEFGHIJK"]


def test_each_task_is_answered_corrected_and_stored(open_study, tab):
    single = {"one_at_a_time": True, "show_original": False, "photos_per_visit": 1}
    studies = {
        rank: open_study(2, task="rank"),
        rate: open_study(2, task="rate", scale=LABELS),
        rate_singly: open_study(2, task="rate", **single),
        prefer_none: open_study(2, no_preference=True, best_and_worst=True),
    }
    page = tab(**PHONE)
    page.clock.install()
    for answer, study in studies.items():
        with loading_ahead(page):
            on_trial(begin(page, study), 1)
        assert not small_targets(page)
        answer(page)
        expect(page.get_by_role("heading")).to_have_text("Thank you")

    ranks, ratings, singles, choices = (study.table() for study in studies.values())
    assert [
        [shown.split("|").index(option) + 1 for option in ranking.split("|")]
        for shown, ranking in zip(ranks["shown"], ranks["ranking"], strict=True)
    ] == [[3, 1, 2], [2, 3, 1]]
    assert list(ratings["rating"]) == [2, 11, 7, 10, 11, 1]
    assert list(singles["rating"]) == [5, 4, 3]
    assert list(choices["chosen"]) == ["(none)"] * 2


@contextmanager
def loading_ahead(page):
    """Ends once the pictures that the page has asked for meanwhile have come."""
    asked, came = set(), set()
    page.on("request", lambda request: "/options/" in request.url and asked.add(request.url))
    page.on("requestfinished", lambda request: came.add(request.url))
    yield
    wait_until(lambda: page.evaluate("true") and asked <= came)  # events arrive only in a call


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def rank(page):
    pictures, confirm = page.locator(OPTIONS), page.get_by_role("button", name="Confirm")
    page.context.set_offline(True)
    double_click(pictures.nth(1))
    page.clock.resume()
    expect(pictures.nth(1)).to_have_accessible_name("Picture 2: 1st")
    expect(confirm).to_be_disabled()
    pictures.nth(2).tap()
    expect(pictures.nth(0)).to_have_accessible_name("Picture 1: 3rd")
    accessible(page)
    pictures.nth(1).tap()
    pictures.nth(0).tap()
    confirm.tap()
    on_trial(page, 2)
    press(page, "2", "1", "Backspace", "3", "Enter")
    page.context.set_offline(False)


def rate(page):
    points = page.locator("[name=point]")
    for point in points.all():
        expect(point).to_be_in_viewport(ratio=1)
    double_click(points.nth(4))
    page.clock.resume()
    for index in (10, 6):
        points.nth(index).tap()
    page.get_by_role("button", name=f"Picture 1: {LABELS[4]}").tap()
    points.nth(1).tap()
    accessible(page)
    page.get_by_role("button", name="Confirm").tap()
    on_trial(page, 2)
    press(page, "0", "3", "Backspace", "4", "1", "ArrowLeft", "-", "Enter")


def rate_singly(page):
    press(page, "1")
    on_trial(page, 2)
    page.get_by_role("button", name="Undo").tap()
    areas = []
    for number, key in enumerate("543", start=1):
        on_trial(page, number)
        box = page.locator(".stage img").bounding_box()
        areas.append(box["width"] * box["height"])
        press(page, key)
    assert max(areas) / min(areas) < 1.01


def prefer_none(page):
    button = page.get_by_role("button", name="No preference")
    press(page, "1")
    expect(button).to_be_disabled()
    page.get_by_role("button", name="Undo").tap()
    button.tap()
    on_trial(page, 2)
    press(page, "0")
