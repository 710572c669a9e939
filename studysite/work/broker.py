"""The embedded broker: a Kombu transport that keeps each message as a file in one folder.

Kombu's own for files has no priorities, and stops for good at a file that a power cut or a full
disk left empty. Here a file's name has a checksum, and one that doesn't match it is dropped: the
reconciler sends that task again.
"""

import time
import zlib
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import virtual
from kombu.utils.json import dumps, loads

from studysite.core.files import scratch_folder

_SECONDS_BETWEEN_POLLS = 0.1


def _folder() -> Path:
    return settings.DATA / "broker" / "messages"


def _files(queue: str) -> list[Path]:
    """A queue's messages, by priority and then by age."""
    return sorted(_folder().glob(f"*.{queue}.msg"))


def _ending(content: bytes, queue: str) -> str:
    return f"-{zlib.crc32(content):08x}.{queue}.msg"


class Channel(virtual.Channel):
    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        content = dumps(message).encode()
        priority = message["properties"].get("priority") or 0
        name = f"{priority}-{time.time_ns()}{_ending(content, queue)}"
        _folder().mkdir(parents=True, exist_ok=True)
        with scratch_folder() as scratch:
            (scratch / name).write_bytes(content)
            (scratch / name).replace(_folder() / name)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in _files(queue):
            with suppress(OSError):  # as when another worker was first
                content = path.read_bytes()
                path.unlink()
                if path.name.endswith(_ending(content, queue)):
                    return loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(_files(queue))

    def _purge(self, queue: str) -> int:
        paths = _files(queue)
        for path in paths:
            path.unlink(missing_ok=True)
        return len(paths)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    implements = virtual.Transport.implements.extend(asynchronous=True)
    polling_interval = _SECONDS_BETWEEN_POLLS

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        """Polls whenever the worker wakes, as at the end of a task, and wakes it often."""
        loop.on_tick.add(self._deliver_all)
        loop.call_repeatedly(self.polling_interval, self._deliver_all)

    def _deliver_all(self) -> None:
        with suppress(Empty):
            while self.cycle:
                self.cycle.get(self._deliver)
