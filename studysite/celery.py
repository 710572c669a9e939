"""What `celery -A studysite` loads. It reads the same environment as `cropstudy` does."""

import os
from typing import Any

from celery import signals

from cropping.common.errors import InputError
from studysite.core.database import open_database, start_django

start_django()

from studysite.work.app import app  # noqa: E402  (it needs Django to have started)

__all__ = ["app"]


def _open_database(**signal: Any) -> None:
    """Brings the database up to date before a worker starts, as `cropstudy worker` does."""
    try:
        open_database(create=bool(os.environ.get("DATABASE_URL")))
    except InputError as error:  # Celery would log it, and start all the same
        raise SystemExit(f"Error: {error}") from error


signals.celeryd_init.connect(_open_database)
