import io
import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.helpers import DEMO
from tests.live.browsing import (
    OPTIONS,
    VISITS,
    accessible,
    all_sent,
    begin,
    cut_votes,
    double_click,
    on_trial,
    small_targets,
)
from tests.live.installation import PASSWORD, ServedStudy
from tests.services import wait_until


@pytest.mark.one_machine
def test_from_an_empty_installation_to_an_export(site, tab):
    site.serve()
    page = tab()
    page.goto(re.search(r"http\S+/setup/\S+", site.log)[0])
    page.get_by_label("Username").fill("ada")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("link", name="Upload photos").click()
    page.get_by_label("Name").fill("outdoors")
    page.get_by_role("button", name="Create set").click()
    page.get_by_label("Or a folder").set_input_files(DEMO / "outdoors")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("img", name="The crop")).to_have_count(40)
    accessible(page)
    page.get_by_role("link", name="New study").click()
    page.get_by_text("Photos and crops").click()
    for label, value in {
        "Link name": "test",
        "Participants": "1",
        "Photos from each set": "3",
    }.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_text("Quality", exact=True).click()
    for rule in page.locator("[name=exclude_on]").all():  # the voter below is careless
        rule.uncheck()
    accessible(page)
    page.get_by_role("button", name="Save the draft").click()
    page.get_by_role("button", name="Open the study").click()
    assert page.get_by_label("The participants' link").input_value() == f"{site.url}/s/test/"

    page.get_by_text("Settings", exact=True).click()
    voter = begin(tab(), ServedStudy(site))
    expect(page.locator(".tally")).to_contain_text("Under way")
    expect(page.locator("details[open] > summary")).to_be_focused()
    page.clock.install()
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.get_by_text("No votes count yet")).to_be_visible()
    for number in range(1, 7):
        on_trial(voter, number)
        if number == 6:  # nobody reloads the dashboard
            expect(page.get_by_text("1 participant on")).to_be_visible()
            expect(page.locator(".chart img")).to_be_visible()
        voter.keyboard.press("2")
    expect(voter.get_by_role("heading")).to_have_text("Thank you")
    ready = page.get_by_text("The results are ready")
    wait_until(lambda: page.clock.fast_forward("01:00") or ready.is_visible())  # past its rest
    expect(page.locator("#heading")).to_contain_text("full")

    for name in ("Participants", "Gallery", "Tastes", "Results", "Exports"):
        page.get_by_role("link", name=name, exact=True).click()
        accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Everything, as a ZIP").click()
    votes = pd.read_csv(io.BytesIO(zipfile.ZipFile(download.value.path()).read("votes.csv")))
    assert sorted(votes["kind"]) == ["check"] * 2 + ["practice"] + ["vote"] * 3
    assert list(votes["chosen"]) == [shown.split("|")[1] for shown in votes["shown"]]
    assert set(votes["window"]) == {"1280x720@1"}
    assert not any(
        "torch" in part.path
        for child in site.children()
        if "web" in child.cmdline()
        for part in child.memory_maps()
    )


@pytest.mark.one_machine
def test_no_vote_is_lost_or_doubled_by_clicks_tabs_or_a_bad_network(open_study, tab):
    study = open_study(7)
    page = tab()
    page.clock.install()
    page.route("**/options/*", lambda route: route.abort(), times=3)
    begin(page, study)
    on_trial(page, 1)
    assert page.evaluate(
        "[...document.images].every(image => image.complete && image.naturalWidth)"
    )
    double_click(page.locator(OPTIONS).nth(0))
    page.clock.resume()
    on_trial(page, 2)
    all_sent(page)

    second = page.context.new_page()
    second.goto(page.url)
    on_trial(second, 2)
    second.keyboard.press("2")
    on_trial(second, 3)
    all_sent(second)
    page.locator(OPTIONS).nth(2).click()  # too late: the other tab has answered
    on_trial(page, 3)
    second.close()

    all_sent(page)
    cut_votes(page)
    page.locator(OPTIONS).nth(2).click()
    expect(page.locator("#saving")).to_be_visible()
    page.reload()
    for number in (4, 5, 6, 7):
        on_trial(page, number)
        page.keyboard.press("1")
    expect(page.locator("#finishing")).to_be_visible()
    assert len(study.table()) == 2
    page.unroute(VISITS)
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    page.go_back()
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert list(study.table()["position"]) == [1, 2, 3, 1, 1, 1, 1]


@pytest.mark.one_machine
def test_every_screen_shows_all_options_at_equal_area_and_is_accessible(open_study, tab):
    study = open_study(
        7, best_and_worst=True, break_every=2, ask_background=True, ask_comments=True
    )
    for width, height, scripts in (
        (360, 640, True),
        (740, 360, True),
        (3840, 2160, True),
        (1280, 720, False),
        (360, 640, False),
    ):
        page = begin(
            tab(viewport={"width": width, "height": height}, java_script_enabled=scripts), study
        )
        images = page.locator(f"{OPTIONS if scripts else '[name=option]'} img")
        expect(images).to_have_count(3)
        boxes = [image.bounding_box() for image in images.all()]
        areas = [box["width"] * box["height"] for box in boxes]
        assert max(areas) / min(areas) < 1.01
        assert min(areas) > width * height / 25
        assert all(
            box["x"] + box["width"] <= width and box["y"] + box["height"] <= height for box in boxes
        )
        assert not small_targets(page)

    page = tab(viewport={"width": 360, "height": 640})
    page.goto(study.link)
    for _ in ("consent", "instructions"):
        accessible(page)
        assert not small_targets(page)
        page.get_by_role("button").press("Enter")
    on_trial(page, 1)
    accessible(page)
    page.keyboard.press("Shift+Digit2")
    expect(page.get_by_role("dialog").get_by_alt_text("Picture 2")).to_be_visible()
    accessible(page)
    assert not small_targets(page)
    page.keyboard.press("Escape")
    for number in range(1, 8):
        if number == 3:
            expect(page.get_by_role("button", name="Continue")).to_be_focused()
            page.keyboard.press("Enter")
        for key in "31":
            on_trial(page, number)
            page.keyboard.press(key)
    expect(page.get_by_role("heading")).to_have_text("Almost done")
    accessible(page)
    page.get_by_role("button", name="Finish").click()
    accessible(page)
    votes = study.table()
    assert [[shown.split("|")[at] for at in (2, 0)] for shown in votes["shown"]] == votes[
        ["chosen", "worst"]
    ].to_numpy().tolist()


@pytest.mark.one_machine
def test_the_clock_stops_while_the_tab_is_hidden_or_the_window_too_small(open_study, tab):
    study = open_study(2, min_window_width=700)
    page = tab()
    page.clock.install()
    begin(page, study)
    on_trial(page, 1)
    page.clock.fast_forward(20_000)
    hide = (
        "hidden => { Object.defineProperty(document, 'hidden', {value: hidden, configurable:"
        " true}); document.dispatchEvent(new Event('visibilitychange')) }"
    )
    page.evaluate(hide, True)
    page.clock.fast_forward(1_000_000)
    page.evaluate(hide, False)
    page.set_viewport_size({"width": 500, "height": 700})
    expect(page.locator("#too-small")).to_be_visible()
    page.keyboard.press("1")
    page.clock.fast_forward(1_000_000)
    page.set_viewport_size({"width": 900, "height": 700})
    expect(page.locator("#too-small")).to_be_hidden()
    page.keyboard.press("2")
    on_trial(page, 2)
    all_sent(page)
    (vote,) = study.table().to_dict("records")
    assert vote["position"] == 2
    assert 20_000 < vote["milliseconds"] < 1_000_000
