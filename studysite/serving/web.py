"""The web server's processes."""

import gc
import os
from typing import Any

from cropping.common.processes import end_with
from studysite.core.aside import serves_votes

SECONDS_TO_STOP = 5


def _load_site(target: str) -> Any:
    """Makes one web process ready, and gives the application that it serves."""
    end_with(os.getppid())
    import scipy.optimize  # noqa: F401  # SciPy loads it at first use, which would be in a visit
    from django.template.loader import render_to_string

    from studysite.serving.gateway import Gateway
    from studysite.serving.wsgi import application

    # isort: split
    from studysite.upkeep.chores import start_chores  # its models need Django to have started

    render_to_string("404.html")  # loads the views and templates now, not in a vote
    serves_votes.set()
    start_chores()
    # Each full collection would walk all of Django, pandas and SciPy, and hold up every vote.
    # A vote's p99 in the crowd benchmark needs this.
    gc.freeze()
    # It still walks the studies that are loaded, so this makes it 30 times rarer.
    gc.set_threshold(10_000, 10, 20)
    return Gateway(application)


def run_web(host: str, port: str, processes: str) -> None:
    """Serves the site with that many processes, until it is stopped."""
    from django.conf import settings
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    options = settings.MEDIA_ROOT / "options"
    options.mkdir(parents=True, exist_ok=True)
    Granian(
        "studysite.serving.wsgi:application",
        host,
        int(port),
        interface=Interfaces.RSGI,
        workers=int(processes),
        backlog=4096,
        backpressure=8192,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=SECONDS_TO_STOP - 2,
        # Options on this disk are served without Python. Their names are unguessable.
        static_path_route=None if settings.S3_BUCKET else ["/options"],
        static_path_mount=None if settings.S3_BUCKET else [options],
    ).serve(target_loader=_load_site)
