"""One whole visit in Firefox, and in WebKit as WebKitGTK has it."""

import os
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By

from tests.programs import program
from tests.services import QUIET, wait_until

pytestmark = pytest.mark.one_machine
READY = ".scripted [name=option]:not([aria-disabled])"


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(program("firefox-esr"))
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    """It has no headless mode, so it gets a screen of its own."""
    path, command = program("WebKitWebDriver"), [program("Xvfb"), "-displayfd", "1"]
    with subprocess.Popen(command, **QUIET | {"stdout": subprocess.PIPE}, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(path, env=environment)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            screen.terminate()


@pytest.mark.parametrize("start", [firefox, webkit])
def test_a_whole_visit(open_study, start):
    with start() as driver:
        study = open_study(3, ask_comments=True, completion_code="DONE")

        def find(selector, words=""):
            def found():
                elements = driver.find_elements(By.CSS_SELECTOR, selector)
                return [one for one in elements if one.is_displayed() and words in one.text]

            return wait_until(found, ignoring=StaleElementReferenceException)

        def options_of(number):
            find("#number", str(number))
            return find(READY)

        driver.get(study.link)
        find("button", "I agree")[0].click()
        find("button", "Start")[0].click()
        areas = [one.rect["width"] * one.rect["height"] for one in options_of(1)]
        assert min(areas) > max(10_000, max(areas) / 1.02)
        find(".magnifier")[1].click()
        assert find("dialog img")[0].rect["height"] > find("dialog")[0].rect["height"] / 2
        find("[data-close]")[0].click()
        options_of(1)[0].click()
        options_of(2)
        find("#undo")[0].click()
        for number in (1, 2, 3):
            options_of(number)[3 - number].click()
        find("textarea")[0].send_keys("fine")
        find("button", "Finish")[0].click()
        find(".code", "DONE")
    assert list(study.table()["position"]) == [3, 2, 1]
    assert list(study.table("uncounted.csv")["position"]) == [1]
