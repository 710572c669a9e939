"""Loaded before Django is. With TEST_ON=services, the site runs on PostgreSQL, Redis and S3."""

import atexit
import gc
import os
import shutil
import sys
import tempfile

import pytest

from tests import programs
from tests.services import Services

SLOWEST_FIRST = ["live", "library", "site", "stats"]  # so that no core idles at the end

for name in [
    name
    for name in os.environ
    if name.startswith("CROPSTUDY_") or name in ("DATABASE_URL", "REDIS_URL")
]:
    del os.environ[name]  # never a developer's real installation
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests' processes already fill the cores
PLAIN_ENVIRONMENT = dict(os.environ)
SERVICES = None
if os.environ.get("TEST_ON") == "services":
    if missing := [name for name in programs.SERVERS if not programs.find(name)]:
        sys.exit("\n".join(map(programs.how_to_get, missing)))
    SERVICES = Services()
    atexit.register(SERVICES.stop)
    os.environ.update(SERVICES.environment())
os.environ["CROPSTUDY_DATA"] = tempfile.mkdtemp(prefix="cropstudy-tests-")
os.environ["DJANGO_SETTINGS_MODULE"] = "studysite.core.settings"
atexit.register(shutil.rmtree, os.environ["CROPSTUDY_DATA"])
gc.set_threshold(50_000)  # by default, the collector walks all that is imported again and again


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped.")


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because live tests wait. Each takes a gigabyte or two."""
    return min((os.cpu_count() or 1) + 1, 6)


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("no_skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips does not allow.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Each run takes the tests that its set-up can tell something about."""
    places = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))
    for_services = {"site", "live"}
    if SERVICES:
        items[:] = [
            i
            for i in items
            if i.path.parent.name in for_services and not i.get_closest_marker("one_machine")
        ]
    else:
        items[:] = [item for item in items if not item.get_closest_marker("many_machines")]
