import itertools
import shutil
from functools import cache, partial

import pytest
from playwright.sync_api import sync_playwright

from tests.environment import PLAIN_ENVIRONMENT, SERVICES
from tests.live.installation import Installation, ServedStudy
from tests.programs import program
from tests.services import PATIENCE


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


@pytest.fixture(scope="session")
def open_study(tmp_path_factory, skip_migrating):
    """Opens a study of up to eight photos, on a site without a worker that tests share."""
    site = Installation(
        tmp_path_factory.mktemp("shared"), environment_for(None), 1, partial(skip_migrating, None)
    )
    slugs = (f"test-{number}" for number in itertools.count())

    def new(photos, **settings):
        study = ServedStudy(site, next(slugs))
        site.run(*site.write_study(slug=study.slug, images_per_set=photos, **settings))
        return study

    try:
        site.run_together(*site.write_photos(8))
        site.serve("--no-worker")
        yield new
    finally:
        site.kill()


@pytest.fixture(scope="module")
def browser():
    """It can't last longer than a module: Django makes no query while Playwright's loop runs."""
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, timeout=PATIENCE * 1000)


@pytest.fixture
def tab(browser):
    """Opens a page that shares nothing. No page may raise an error or call another site."""
    problems = []

    def new(**settings):
        context = browser.new_context(**settings)
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "console",
            lambda line: "Content Security" in line.text and problems.append(line.text),
        )
        page.on("request", lambda sent: "//127.0.0.1" in sent.url or problems.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield new
    for context in browser.contexts:
        context.close()
    assert not problems
