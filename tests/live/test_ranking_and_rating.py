"""Ranking, rating and no preference in a real browser, on a phone and by keyboard."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.live.browsing import OPTIONS, PHONE, accessible, on_trial, small_targets

pytestmark = pytest.mark.one_machine
LABELS = [f"Grade {letter} on a long scale" for letter in "ABCDEFGHIJK"]
OTHER_STUDIES = {
    "rate": f'task = "rate"\nscale = {LABELS}',
    "single": 'task = "rate"\none_at_a_time = true\nshow_original = false\nphotos_per_visit = 1',
    "none": "no_preference = true\nbest_and_worst = true",
}


def test_each_task_is_answered_corrected_and_stored(site, tab):
    site.study(2, task="rank")
    for slug, settings in OTHER_STUDIES.items():
        methods = 'methods = ["left", "center", "source"]'
        (site.folder / f"{slug}.toml").write_text(f"{methods}\n{settings}")
    site.run_together(*(["create_study", f"{slug}.toml", "--open"] for slug in OTHER_STUDIES))
    site.serve("--no-worker")
    page = tab(**PHONE)
    answers = {"test": rank, "rate": rate, "single": rate_singly, "none": prefer_none}
    for slug, answer in answers.items():
        page.goto(f"{site.url}/s/{slug}/")
        page.get_by_role("button", name="I agree").click()
        page.get_by_role("button", name="Start").click()
        on_trial(page, 1)
        assert not small_targets(page)
        answer(page)
        expect(page.get_by_role("heading")).to_have_text("Thank you")

    site.run_together(*(["export", slug, "--out", slug] for slug in answers))
    ranks, ratings, singles, choices = (
        pd.read_csv(site.folder / slug / "votes.csv") for slug in answers
    )
    assert [
        [shown.split("|").index(option) + 1 for option in ranking.split("|")]
        for shown, ranking in zip(ranks["shown"], ranks["ranking"], strict=True)
    ] == [[3, 1, 2], [2, 3, 1]]
    assert list(ratings["rating"]) == [2, 11, 7, 10, 11, 1]
    assert list(singles["rating"]) == [5, 4, 3]
    assert list(choices["chosen"]) == ["(none)"] * 2


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def rank(page):
    pictures, confirm = page.locator(OPTIONS), page.get_by_role("button", name="Confirm")
    page.context.set_offline(True)
    pictures.nth(1).dblclick()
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
    points.nth(4).dblclick()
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
