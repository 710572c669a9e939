"""What the running site tidies by itself. Here and not in a worker, because it can run without."""

import threading
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from studysite.core.files import PREVIEWED_IMPORTS, UPLOADS
from studysite.core.repeating import repeat
from studysite.core.stored import files_of, files_under, models_with_files
from studysite.crops.staging import drop_abandoned_stages
from studysite.participation.forgetting import forget
from studysite.results.refreshing import keep_snapshots_fresh
from studysite.studies.examples import drop_unused_examples
from studysite.upkeep.clearing import clear_away
from studysite.work.reconciler import reconcile_on_request

_LEFT_FOR = timedelta(days=1)  # an upload's file is written before its row


def start_chores() -> None:
    """Starts a web process's threads: those that tidy, and the one that sends its pages' work."""
    threading.Thread(target=reconcile_on_request, daemon=True).start()
    for chore, seconds in ((forget, 60), (keep_snapshots_fresh, 60), (delete_leftovers, 3600)):
        threading.Thread(
            target=repeat, args=(chore, seconds, threading.Event()), daemon=True
        ).start()


def delete_leftovers() -> None:
    """Deletes originals with no row, unfinished imports, and what deletions left."""
    uploads = [model for model in models_with_files() if model.FOLDER == UPLOADS]
    needed = {name for model in uploads for name in files_of(model.objects.all())}
    for name in (*files_under(UPLOADS), *files_under(PREVIEWED_IMPORTS)):
        if (
            name not in needed
            and timezone.now() - default_storage.get_modified_time(name) > _LEFT_FOR
        ):
            default_storage.delete(name)
    drop_abandoned_stages()
    drop_unused_examples()
    clear_away()
