"""What participants do in a real browser, for tests to build on."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect

from tests.services import PATIENCE, wait_until

expect.set_options(timeout=PATIENCE * 1000)
VISITS = "**/s/*/*/"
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


def begin(page, study):
    page.goto(study.link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    return page


def on_trial(page, number):
    expect(page.locator("#number")).to_have_text(str(number))
    expect(page.locator(OPTIONS).first).to_be_enabled()


def all_sent(page):
    page.wait_for_function("() => !localStorage.length")


def stop_the_clock(page):
    """From here on, the page's time passes only when the test says so. It needs `clock.install`."""

    def stopped():
        page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
        return True

    wait_until(stopped, ignoring=Error)  # that moment may have passed meanwhile


def double_click(control):
    """The clicks are 150 ms apart for the page, whose clock is then left stopped."""
    page = control.page
    expect(control).to_be_enabled()
    stop_the_clock(page)
    control.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.clock.run_for(150)
        page.mouse.up(click_count=count)


def cut_votes(page):
    """Pages and pictures still load, but nothing that is sent arrives."""
    page.route(
        VISITS,
        lambda route: route.abort() if route.request.method == "POST" else route.continue_(),
    )
