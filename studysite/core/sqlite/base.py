"""Writers wait on a file lock, which wakes them at once.

SQLite itself makes a waiting writer sleep and try again, for up to 100 ms at a time. In a crowd,
some votes then lose the race for seconds.
"""

import fcntl
from functools import cached_property
from pathlib import Path
from typing import IO

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def _queue(self) -> IO[bytes]:
        return Path(f"{self.settings_dict['NAME']}.writers").open("ab")

    def _start_transaction_under_autocommit(self) -> None:
        fcntl.flock(self._queue, fcntl.LOCK_EX)
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            fcntl.flock(self._queue, fcntl.LOCK_UN)
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        fcntl.flock(self._queue, fcntl.LOCK_UN)

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            fcntl.flock(self._queue, fcntl.LOCK_UN)

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            if queue := self.__dict__.pop("_queue", None):
                queue.close()
