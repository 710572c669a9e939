import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.environment import PLAIN_ENVIRONMENT, SERVICES
from tests.live.installation import Installation


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """A data folder to copy, because migrating a new database takes seconds."""
    empty = Installation(tmp_path_factory.mktemp("migrated"), PLAIN_ENVIRONMENT)
    empty.run("migrate")
    return empty.folder / "data"


@pytest.fixture
def install(tmp_path, request):
    """A second web process takes seconds to start, so only tests of races and faults get one."""
    processes = 2 if request.node.get_closest_marker("two_processes") else 1
    made = []

    def new(services=SERVICES):
        environment = PLAIN_ENVIRONMENT | (services.environment() if services else {})
        migrated = None if services else request.getfixturevalue("migrated")
        made.append(Installation(tmp_path / f"site{len(made)}", environment, processes, migrated))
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
