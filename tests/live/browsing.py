"""What participants do in a real browser, for tests to build on."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
OPTIONS = ".scripted [name=option]"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def accessible(page):
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()


def small_targets(page):
    """The visible controls that are under 44 pixels either way."""
    controls = page.locator("main :is(a, button, select, input):visible").all()
    boxes = {control.inner_text(): control.bounding_box() for control in controls}
    return {name: box for name, box in boxes.items() if min(box["width"], box["height"]) < 43.9}


def begin(page, site):
    page.goto(f"{site.url}/s/test/")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    return page


def on_trial(page, number):
    expect(page.locator("#number")).to_have_text(str(number))
    expect(page.locator(OPTIONS).first).to_be_enabled()


def cut_votes(page):
    """Pages and pictures still load, but nothing that is sent arrives."""
    page.route(
        "**/s/test/*/",
        lambda route: route.abort() if route.request.method == "POST" else route.continue_(),
    )
