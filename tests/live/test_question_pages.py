"""In a real browser: the editor of questions, and their pages on a phone and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.helpers import picture
from tests.live.browsing import PHONE, accessible

pytestmark = pytest.mark.one_machine


def add_question(page, text, name, kind, choices=""):
    page.get_by_role("button", name="Add a question").click()
    page.keyboard.type(text)
    row = page.locator("#id_questions details").last
    row.get_by_label("Name of its column").fill(name)
    row.locator("[name$=kind]").select_option(kind)
    if choices:
        row.get_by_label("Choices, or the points").fill(choices)
    return row


def test_questions_that_are_made_in_the_form_are_answered_by_keyboard(site, tab):
    site.study(photos=2, too_fast_ms=0)
    admin, page = site.serve().admin(), tab()
    page.context.add_cookies(
        [{"name": name, "value": value, "url": site.url} for name, value in admin.cookies.items()]
    )
    page.goto(f"{site.url}/new-study/?clone=test")
    page.get_by_text("Questions and screening").click()
    add_question(page, "Dropped", "dropped", "text").get_by_role("button", name="Remove").click()
    typed = add_question(page, "Your job?", "job", "text")
    expect(typed.get_by_label("Choices, or the points")).to_be_hidden()
    add_question(page, "How often do you crop?", "often", "scale", "Never\nSometimes\nEvery day")
    page.get_by_label("Screening").last.select_option("screen_out")
    page.get_by_label("screens by").last.fill("Never")
    page.get_by_role("button", name="Move up").last.click()
    page.get_by_text("The visit", exact=True).click()
    page.get_by_role("button", name="Add an example").click()
    picture(5).save(site.folder / "good.png")
    page.locator("#id_examples [type=file]").set_input_files(site.folder / "good.png")
    page.get_by_label("Caption").fill("A calm crop")
    accessible(page)
    page.get_by_role("button", name="Save the draft").click()
    page.get_by_role("button", name="Open the study").click()
    expect(page.get_by_text("The study is open.").first).to_be_visible()

    phone = tab(**PHONE)
    phone.goto(f"{site.url}/s/test-2/")
    phone.get_by_role("button", name="I agree").click()
    expect(phone.locator(".question")).to_contain_text(["How often", "Your job?"])
    accessible(phone)
    for key in ("Tab", "ArrowDown", "Tab", "x", "Tab", "Enter"):
        phone.keyboard.press(key)
    expect(phone.get_by_role("figure", name="A calm crop").locator("img")).to_be_visible()
    accessible(phone)
    page.goto(f"{site.url}/studies/test-2/participants/")
    page.get_by_text("2 answers").click()
    expect(page.locator("td dd")).to_have_text(["Sometimes", "x"])
