"""Keeps secrets out of the log."""

import logging
import re


class WithoutTokens(logging.Filter):
    """Cuts tokens out of messages, because a visit's URL is the key to it."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = re.sub(r"\b[0-9a-f]{32}\b", "…", record.getMessage()), ()
        return True
