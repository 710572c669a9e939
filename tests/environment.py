"""Loaded before Django is. With TEST_ON=services, the site runs on PostgreSQL, Redis and S3."""

import atexit
import os
import shutil
import tempfile

from tests.services import Services

for name in [
    name
    for name in os.environ
    if name.startswith("CROPSTUDY_") or name in ("DATABASE_URL", "REDIS_URL")
]:
    del os.environ[name]  # never a developer's real installation
PLAIN_ENVIRONMENT = dict(os.environ)
SERVICES = Services() if os.environ.get("TEST_ON") == "services" else None
if SERVICES:
    atexit.register(SERVICES.stop)
    os.environ.update(SERVICES.environment())
os.environ["CROPSTUDY_DATA"] = tempfile.mkdtemp(prefix="cropstudy-tests-")
os.environ["DJANGO_SETTINGS_MODULE"] = "studysite.core.settings"
atexit.register(shutil.rmtree, os.environ["CROPSTUDY_DATA"])


def pytest_collection_modifyitems(config, items):
    """Each run takes the tests that its set-up can tell something about."""
    for_services = {"site", "live"}
    if SERVICES:
        items[:] = [
            i
            for i in items
            if i.path.parent.name in for_services and not i.get_closest_marker("one_machine")
        ]
    else:
        items[:] = [item for item in items if not item.get_closest_marker("many_machines")]
