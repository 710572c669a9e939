"""Makes SQLite's writers queue on a file lock, which wakes the next one at once.

SQLite itself makes a waiting writer sleep and try again, for ever longer. In a crowd, some votes
then lose the race again and again; the votes benchmark's rate and p99 need this.
"""

import fcntl
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def _queue(self) -> IO[bytes]:
        return Path(f"{self.settings_dict['NAME']}.writers").open("ab")

    def set_autocommit(self, autocommit: bool, *args: Any, **kwargs: Any) -> None:
        """Holds the lock while autocommit is off, which is for the length of a transaction."""
        self.ensure_connection()  # first, because connecting turns autocommit on
        fcntl.flock(self._queue, fcntl.LOCK_UN if autocommit else fcntl.LOCK_EX)
        try:
            super().set_autocommit(autocommit, *args, **kwargs)
        except BaseException:
            fcntl.flock(self._queue, fcntl.LOCK_UN)
            raise

    def close(self) -> None:
        """Closes the connection, and gives up the lock if a transaction was cut short."""
        try:
            super().close()
        finally:
            if queue := self.__dict__.pop("_queue", None):
                queue.close()
