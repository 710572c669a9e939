"""Failures of the disk, the database and the store: whether they pass, and what to tell users."""

import errno
import os
import re
import shlex
import sys
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError

from cropping.common.errors import InputError

_PASSING = (
    errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENFILE,
    errno.ENOMEM, errno.ESTALE, errno.ETIMEDOUT, errno.EAGAIN, errno.EBUSY,
)  # fmt: skip
_PASSING_STATUSES = (408, 409, 429)  # besides those from 500
_PASSING_CODES = ("RequestTimeout", "RequestTimeTooSkewed", "QuotaExceeded", "SlowDown")


def is_storage_failure(error: Exception) -> bool:
    return isinstance(error, OperationalError | InterfaceError | OSError) or _is_of_s3(error)


def will_pass(error: Exception) -> bool:
    """Whether trying later may help: with a full disk, say, but not with a file that is refused."""
    if answer := _answer_of_s3(error):
        status, code = answer
        return status >= 500 or status in _PASSING_STATUSES or code in _PASSING_CODES
    if _is_of_s3(error):
        from botocore import exceptions

        unreachable = exceptions.ConnectionError | exceptions.HTTPClientError
        return isinstance(error, unreachable | exceptions.IncompleteReadError)
    if isinstance(error, OSError):
        return isinstance(error, ConnectionError) or error.errno in _PASSING
    return isinstance(error, OperationalError | InterfaceError)


def in_plain_words(error: Exception) -> str:
    """The cause for a page: no path on the server, and no exception's own text."""
    if isinstance(error, InputError):
        return without_paths(str(error))
    if answer := _answer_of_s3(error):
        return f"the file store refused it ({answer[1] or answer[0]})"
    if _is_of_s3(error):
        return "the file store can't be reached"
    if isinstance(error, FileNotFoundError):
        return "a stored file is missing"
    if isinstance(error, OSError) and error.errno:
        return f"the server's disk refused it ({os.strerror(error.errno).lower()})"
    if isinstance(error, OperationalError | InterfaceError):
        return "the database can't be used, perhaps because its disk is full"
    if isinstance(error, MemoryError):
        return "there was not enough memory"
    return "it met an unexpected error, which is in the server's log"


def without_paths(text: str) -> str:
    """The text with each path cut to its part within an upload, the data folder or the package."""
    text = text.replace(shlex.quote(sys.executable), "python")  # in a line that installs an extra
    data, package = (re.escape(str(path)) for path in (settings.DATA, settings.PACKAGE.parent))
    return re.sub(rf"{data}/tmp/[^/\s]+/?|{data}/?|{package}/", "", text)


def _is_of_s3(error: Exception) -> bool:
    """Whether boto raised it. This goes by name, so that a site without S3 never imports boto."""
    return type(error).__module__.startswith(("botocore.", "boto3.", "s3transfer."))


def _answer_of_s3(error: Any) -> tuple[int, str] | None:
    """The status and the code with which the store answered, if it did."""
    if not _is_of_s3(error) or not getattr(error, "response", None):
        return None
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
    return status, error.response.get("Error", {}).get("Code", "")
