"""Stands between the network and Django, so that a slow connection holds no thread.

A form is read whole before a thread takes it, and a page is handed over whole. Votes,
participants' pages, pictures, health checks and researchers each have threads of their own. Only a
researcher's large upload or download is streamed, in a researchers' thread. a2wsgi, a library for
this, lets a thread wait for the body. So does granian's own WSGI, where a few stalled phones stop
the site.
"""

import asyncio
import io
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import IO, Any

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponseBase
from granian.rsgi import RSGIProtocolClosed, RSGIReadError

from studysite.core.addresses import asks_for_json, is_for_participants
from studysite.core.middleware import MAX_FORM_BYTES

SECONDS_FOR_A_FORM, SECONDS_OF_SILENCE = 60, 300
_THREADS = 4
_USUAL_SWITCH_INTERVAL, _SHORT_SWITCH_INTERVAL = sys.getswitchinterval(), 0.0005
_BROKEN = (TimeoutError, RSGIReadError, RSGIProtocolClosed)


class Gateway:
    """An application for granian's own interface, RSGI."""

    def __init__(self, django: WSGIHandler) -> None:
        self.django = django
        # So that they don't queue behind those who join. The crowd benchmark's p99 needs this.
        self.votes = ThreadPoolExecutor(_THREADS)
        self.participants = ThreadPoolExecutor(_THREADS)
        self.pictures = ThreadPoolExecutor(_THREADS)
        self.health = ThreadPoolExecutor(_THREADS)  # a site that is busy is not down
        self.researchers = ThreadPoolExecutor(2 * _THREADS)  # their requests can be long
        self._long_requests = 0

    async def __call__(self, scope: Any, protocol: Any) -> None:
        loop, environ = asyncio.get_running_loop(), _environ(scope)
        length = int(environ.get("CONTENT_LENGTH", 0))
        body: IO[bytes] = io.BytesIO()
        if length > MAX_FORM_BYTES:
            body = io.BufferedReader(_Upload(protocol.reader(), loop))
        elif length:
            try:
                async with asyncio.timeout(SECONDS_FOR_A_FORM):
                    body = io.BytesIO(await protocol.read())
            except _BROKEN:
                protocol.write(408, [("Connection", "close")])
                return
        environ["wsgi.input"] = body
        threads = self._threads_for(environ)
        with self._switching_often() if threads is self.researchers else nullcontext():
            await loop.run_in_executor(threads, self._answer, environ, protocol, loop)

    @contextmanager
    def _switching_often(self) -> Iterator[None]:
        """Keeps a request that computes from holding up votes, as the waiting benchmark needs.

        A vote gives up the interpreter's lock a dozen times, and would wait 5 ms for it each time.
        Switching often costs some votes a second, so it ends with the last such request.
        """
        self._long_requests += 1
        sys.setswitchinterval(_SHORT_SWITCH_INTERVAL)
        try:
            yield
        finally:
            self._long_requests -= 1
            if not self._long_requests:
                sys.setswitchinterval(_USUAL_SWITCH_INTERVAL)

    def _threads_for(self, environ: dict[str, Any]) -> ThreadPoolExecutor:
        path = environ["PATH_INFO"]
        if is_for_participants(path):
            return self.votes if asks_for_json(environ) else self.participants
        if path.startswith("/health/"):
            return self.health
        if path.startswith(("/options/", "/static/")):
            return self.pictures
        return self.researchers

    def _answer(
        self, environ: dict[str, Any], protocol: Any, loop: asyncio.AbstractEventLoop
    ) -> None:
        """Runs Django on the request, in one of the threads, and sends what it answers."""
        headers: list[tuple[str, str]] = []
        response: Any = self.django(environ, lambda _, pairs: headers.extend(pairs))  # type: ignore[arg-type]
        headers = [(name, value.strip()) for name, value in headers]
        try:
            if _is_download(response):
                _stream(response, protocol.writer(response.status_code, headers), loop)
            else:
                protocol.write_bytes(response.status_code, headers, b"".join(response))
        finally:
            response.close()


class _Upload(io.RawIOBase):
    """A large body, which is read only if Django asks for it."""

    def __init__(self, reader: Any, loop: asyncio.AbstractEventLoop) -> None:
        self.reader, self.loop = reader, loop
        self.received, self.has_ended = io.BytesIO(), False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self.received.readinto(buffer)) and not self.has_ended:
            try:
                part, self.has_ended = _wait_for(self.loop, self.reader.read)
            except _BROKEN as error:
                raise ConnectionError("the upload was cut off") from error
            self.received = io.BytesIO(part)
        return count


def _is_download(response: HttpResponseBase) -> bool:
    """Whether it is made as it is sent. Static files stream too, but say how long they are."""
    return response.streaming and not response.has_header("Content-Length")


def _stream(parts: Iterable[bytes], writer: Any, loop: asyncio.AbstractEventLoop) -> None:
    """Sends a download, no faster than its reader takes it."""
    try:
        for part in filter(None, parts):
            _wait_for(loop, writer.write_bytes, part)
    except BaseException as error:
        writer.abort()  # so that half a file does not pass for a whole one
        if not isinstance(error, _BROKEN):
            raise


def _wait_for(
    loop: asyncio.AbstractEventLoop, transfer: Callable[..., Awaitable[Any]], *arguments: Any
) -> Any:
    """Runs a read or a write on the network's loop, from one of Django's threads."""

    async def in_time() -> Any:
        async with asyncio.timeout(SECONDS_OF_SILENCE):
            return await transfer(*arguments)

    return asyncio.run_coroutine_threadsafe(in_time(), loop).result()


def _environ(scope: Any) -> dict[str, Any]:
    """The request as WSGI describes it, without its body."""
    host, _, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string,
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # it would pass for the header with a hyphen, which a proxy sets
            continue
        key = name.upper().replace("-", "_")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        separator = "; " if name == "cookie" else ","
        environ[key] = f"{environ[key]}{separator}{value}" if key in environ else value
    return environ
