"""`/health/`, which tells a monitor whether the site can serve a study."""

import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import HttpRequest, HttpResponse, JsonResponse

from studysite.core.middleware import log_failure
from studysite.core.troubles import is_storage_failure
from studysite.imagesets.models import Photo
from studysite.work.models import Worker

SECONDS_FOR_THE_STORE = 3


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    """Counts the workers. A database or files that can't be reached make this a 503."""
    workers = Worker.objects.alive().count()
    # A disk that is not mounted leaves an empty folder, so the photos have to be there.
    is_well = _store.is_in_reach(Photo.FOLDER if Photo.objects.exists() else "")
    answer = {"database": "ok", "files": "ok" if is_well else "out of reach", "workers": workers}
    return JsonResponse(answer, status=200 if is_well else 503)


class _Store:
    """Looks at the stored files in one thread, so that a store which hangs holds up no other."""

    def __init__(self) -> None:
        self._thread, self._turn = ThreadPoolExecutor(1), threading.Lock()
        self._look: Future[bool] | None = None
        self._deadline = 0.0

    def is_in_reach(self, folder: str) -> bool:
        """Whether it answers in time, and has something in that folder if one is named."""
        with self._turn:  # requests share the look that is under way
            if not self._look or self._look.done():
                self._look = self._thread.submit(_has_files, folder)
                self._deadline = time.monotonic() + SECONDS_FOR_THE_STORE
            look, seconds_left = self._look, self._deadline - time.monotonic()
        try:
            return look.result(max(0, seconds_left)) or not folder
        except Exception as error:
            if not is_storage_failure(error):  # a TimeoutError is one
                raise
            log_failure(error if str(error) else TimeoutError("the file store did not answer"))
            return False


def _has_files(folder: str) -> bool:
    """Whether a folder of the store has anything in it. It lists one entry, however many exist."""
    if not isinstance(default_storage, FileSystemStorage):
        store: Any = default_storage
        client = store.connection.meta.client
        listing = client.list_objects_v2(Bucket=store.bucket_name, Prefix=folder, MaxKeys=1)
        return bool(listing.get("Contents"))
    with os.scandir(default_storage.path(folder)) as entries:
        return any(entries)


_store = _Store()
