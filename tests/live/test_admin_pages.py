"""In a real browser: Enter, double clicks and folders do what an admin means."""

import re

import pytest
from playwright.sync_api import expect

from tests.helpers import photo_folder, picture
from tests.live.browsing import accessible

pytestmark = [pytest.mark.one_machine, pytest.mark.two_processes]


def fill_in_for_each_goal(page):
    """What was typed stays through changes of goal, and only the settings that apply show."""
    page.get_by_label("Contact").fill("Ada")
    page.get_by_role("button", name="How good is each?").click()
    page.get_by_label("Or your own labels").fill("No\nYes")
    page.get_by_label("Three grades").check()
    expect(page.get_by_label("Or your own labels")).to_be_empty()
    page.get_by_text("Design", exact=True).click()
    for groups, is_visible in (("a = 1", False), ("", True)):
        page.get_by_label("Groups").fill(groups)
        page.get_by_label("Groups").blur()
        expect(page.get_by_label("Participants", exact=True)).to_be_visible(visible=is_visible)
    page.get_by_label("Main method").select_option("ours")
    expect(page.locator(".ticked").first).to_have_text("ours")
    page.get_by_text("Imported or trained here").click()
    accessible(page)
    page.locator("[name=methods][value=ours]").uncheck()
    page.get_by_role("button", name="Which is best?").click()
    expect(page.get_by_label("Three grades")).to_be_hidden()
    expect(page.get_by_label("Contact")).to_have_value("Ada")


def test_folders_enter_and_double_clicks(site, tab):
    admin, page = site.migrated().serve().admin(), tab()
    cookies = [
        {"name": name, "value": value, "url": site.url} for name, value in admin.cookies.items()
    ]
    page.context.add_cookies(cookies)
    page.goto(f"{site.url}/sets/")
    page.get_by_label("Name").fill("mixed")
    page.get_by_role("button", name="Create set").dblclick()
    for seed, folder in enumerate(("indoor", "outdoor")):
        picture(seed).save(photo_folder(site.folder / folder, 0) / "001.jpg")
        page.get_by_label("Or a folder").set_input_files(site.folder / folder)
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("heading", name=f"{folder}/001.jpg")).to_be_visible()
        page.get_by_role("link", name="Add photos").click()

    (site.folder / "b.csv").write_text("indoor/001.jpg,0,0,.5,1\noutdoor/001.jpg,.5,0,1,1")
    page.goto(f"{site.url}/methods/boxes/")
    page.get_by_label("File").set_input_files(site.folder / "b.csv")
    for label in ("Corners, x first", "Fractions", "Upright, as"):
        page.get_by_label(label).check()
    for name in ("draft", "ours"):
        page.get_by_label("Name", exact=True).fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"{name} gets 2 crops at 2:3")).to_be_visible()
    accessible(page)
    page.get_by_role("button", name="Yes, import them").dblclick()
    expect(page.get_by_text("Imported. ours gets")).to_be_visible()
    expect(page).to_have_url(re.compile("/method/ours/"))
    accessible(page)

    page.goto(f"{site.url}/new-study/")
    fill_in_for_each_goal(page)
    page.get_by_label("Pay for an hour").fill("1000")
    with page.expect_request(lambda sent: sent.method == "POST") as planning:
        page.keyboard.press("Enter")
    assert not planning.value.is_navigation_request()
    page.get_by_role("button", name="Save the draft").dblclick()
    page.get_by_role("button", name="Open the study").dblclick()
    expect(page.get_by_text("The study is open.").first).to_be_visible()
    expect(page.locator(".error")).to_have_count(0)
    for address in ("/studies/crops/delete/", "/status/", "/accounts/"):
        page.goto(site.url + address)
        accessible(page)
    assert site.shell("print(*Method.objects.all(), *Study.objects.all())") == "ours crops"
