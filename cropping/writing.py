"""Writes a file so that a failure leaves the old one whole, and nothing else behind."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` only if the block ends well."""
    target = path.resolve()  # a link keeps pointing at the new file
    draft = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
