"""A ZIP that is made as it is sent."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any


class _Outlet(io.RawIOBase):
    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(self.parts[-1])

    def drain(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


def zipped(members: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", compresslevel=1) as archive:
        for name, content in members:
            archive.compression = (
                zipfile.ZIP_STORED if name.endswith(".jpg") else zipfile.ZIP_DEFLATED
            )
            with archive.open(name, "w", force_zip64=True) as member:
                for part in content:
                    member.write(part)
                    yield outlet.drain()
    yield outlet.drain()
