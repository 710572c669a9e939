import shutil
from functools import cache, partial

import pytest
from playwright.sync_api import sync_playwright

from tests.environment import PLAIN_ENVIRONMENT, SERVICES
from tests.live.installation import Installation


def environment_for(services):
    return PLAIN_ENVIRONMENT | (services.environment() if services else {})


@pytest.fixture(scope="session")
def skip_migrating(tmp_path_factory):
    """Gives an installation a copy of a migrated database, because migrating takes seconds."""

    @cache
    def migrated(services):
        empty = Installation(tmp_path_factory.mktemp("migrated"), environment_for(services))
        empty.run("migrate")
        return empty

    def copy(services, site):
        shutil.copytree(migrated(services).folder / "data", site.folder / "data")
        if services:
            services.copy_database(migrated(services).environment, site.environment)

    return copy


@pytest.fixture
def install(tmp_path, request, skip_migrating):
    """A second web process takes seconds to start, so only tests of races and faults get one."""
    processes = 2 if request.node.get_closest_marker("two_processes") else 1
    made = []

    def new(services=SERVICES):
        folder, begin = tmp_path / f"site{len(made)}", partial(skip_migrating, services)
        made.append(Installation(folder, environment_for(services), processes, begin))
        return made[-1]

    yield new
    for one in made:
        one.kill()


@pytest.fixture
def site(install):
    return install()


@pytest.fixture
def tab():
    """Opens a page in a browser of its own. No page may raise an error or call another site."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        problems = []

        def new(**settings):
            page = browser.new_context(**settings).new_page()
            page.on("pageerror", lambda error: problems.append(error))
            page.on(
                "console",
                lambda line: "Content Security" in line.text and problems.append(line.text),
            )
            page.on("request", lambda sent: "//127.0.0.1" in sent.url or problems.append(sent.url))
            page.on("dialog", lambda dialog: dialog.accept())
            return page

        yield new
        browser.close()
    assert not problems
