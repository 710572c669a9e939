"""In a real browser: drawing a crop by mouse, by touch and by keys."""

import pytest
from playwright.sync_api import expect

from tests.live.browsing import PHONE, accessible, all_sent, begin, cut_votes, small_targets

pytestmark = pytest.mark.one_machine
WIDTH, HEIGHT = 480, 360  # of the photos


def on_photo(page, number):
    expect(page.locator("#number")).to_have_text(str(number))
    expect(page.locator(".frame img")).to_be_visible()
    expect(page.locator("#next")).not_to_have_attribute("aria-disabled", "true")
    expect(page.locator(".box")).to_be_hidden()
    expect(page.locator("#next")).to_be_disabled()


def on_screen(page, x, y):
    photo = page.locator(".frame").bounding_box()
    return photo["x"] + x * photo["width"] / WIDTH, photo["y"] + y * photo["height"] / HEIGHT


def drag(page, start, end, midway=lambda: None):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, (start[0] + end[0]) / 2, (start[1] + end[1]) / 2))
    midway()
    page.mouse.move(*on_screen(page, *end))
    page.mouse.up()


def swipe(page, start, end):
    finger = page.context.new_cdp_session(page)
    for kind, point in (("touchStart", start), ("touchMove", end)):
        x, y = on_screen(page, *point)
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    page.wait_for_timeout(150)  # a tap that follows a fling would only stop the fling
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def draw_freely(page):
    """Gives 60, 30, 460, 330."""

    def resize():
        page.set_viewport_size({"width": 900, "height": 700})
        page.wait_for_function("() => document.querySelector('.easel').offsetWidth <= 900")

    drag(page, (340, 300), (40, 40), resize)
    drag(page, (200, 200), (220, 190))
    drag(page, (360, 290), (460, 330))
    drag(page, (20, 10), (30, 350))  # beside the box, so it draws another
    page.get_by_role("button", name="Undo").click()
    result = page.get_by_role("img", name="Your crop")
    assert result.evaluate("crop => crop.width / crop.height") == pytest.approx(4 / 3, abs=0.01)
    accessible(page)
    page.get_by_role("button", name="Keep this crop").click()


def draw_a_square(page):
    """Gives 120, 0, 480, 360."""
    drag(page, (200, 100), (260, 120))
    drag(page, (230, 130), (900, 900))
    drag(page, (420, 300), (0, 250))
    page.get_by_role("button", name="Keep this crop").click()


def test_crops_are_drawn_by_mouse_keys_and_touch_and_wait_for_a_connection(open_study, tab):
    study = open_study(2, task="draw", methods=["center"], aspects=["free", "1:1"])
    desk = begin(tab(), study)
    on_photo(desk, 1)
    press(desk, "Enter", "Space", "Enter")
    on_photo(desk, 2)
    press(desk, "Backspace")
    cut_votes(desk)
    has_drawn = set()
    for number in range(1, 5):
        on_photo(desk, number)
        shape = desk.locator("#shape").inner_text()
        if shape in has_drawn:
            press(desk, "Space", *["Shift+ArrowDown"] * 5, *["ArrowUp"] * 3, "Enter")
        else:
            {"Any shape": draw_freely, "Fixed shape: 1:1": draw_a_square}[shape](desk)
        has_drawn.add(shape)
    expect(desk.locator("#saving")).to_be_visible()
    desk.unroute_all()
    expect(desk.locator("#ballot")).to_have_count(0)

    phone = begin(tab(**PHONE), study)
    on_photo(phone, 1)
    swipe(phone, (-15, -15), (200, 200))
    swipe(phone, (215, 215), (315, 315))  # a finger takes a corner from beside it
    assert not small_targets(phone)
    assert phone.evaluate("scrollY") == 0
    phone.set_viewport_size({"width": 640, "height": 360})
    phone.wait_for_function("() => innerWidth === 640")
    phone.get_by_role("button", name="Keep this crop").tap()
    on_photo(phone, 2)
    all_sent(phone)

    votes = study.table().to_dict("records")
    *by_desk, by_phone = ([vote[edge] for edge in ("x1", "y1", "x2", "y2")] for vote in votes)
    wanted = [[0, 0, 480, 324], [60, 30, 460, 330], [78, 0, 402, 324], [120, 0, 480, 360]]
    assert sorted(by_desk) == [pytest.approx(box, abs=1) for box in wanted]
    assert by_phone == pytest.approx([0, 0, 300, 300], abs=2)
