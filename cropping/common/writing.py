"""Writes a file so that a failure leaves the old one whole, and nothing else behind."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(
    path: Path, mode: int = 0o666, instead: Callable[[], Path | None] = lambda: None
) -> Iterator[IO[bytes]]:
    """Opens a new file, which takes the place of `path` once it is whole and on disk."""
    with drafting(path, mode, instead) as draft, draft.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def drafting(
    path: Path, mode: int = 0o666, instead: Callable[[], Path | None] = lambda: None
) -> Iterator[Path]:
    """The path of an empty file, which takes the place of `path` only if the block ends well.

    `instead` is asked at the end, and can name another place for it in the same folder.
    """
    target = path.resolve()  # a link keeps pointing at the new file
    draft = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        draft.touch(mode)
        yield draft
        draft.replace(instead() or target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
