"""Stored files. Each is written whole before its row, so none is ever served half written."""

import io
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import Http404, HttpResponse
from PIL.Image import Image

from cropping.common.parallel import THREADS

UPLOADS, PREVIEWED_IMPORTS = "uploads", "imports"  # folders of files that are kept only until read
WRITERS = max(4, THREADS)  # even on two cores, because storing a file is mostly waiting


class DurableStorage(FileSystemStorage):
    """A folder whose files appear whole or not at all, and are on disk when `save` returns."""

    def __init__(self) -> None:
        super().__init__(allow_overwrite=True)

    def _save(self, name: str, content: IO[bytes]) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not in a scratch folder, whose making and removal would double the time.
        draft = Path(settings.FILE_UPLOAD_TEMP_DIR, secrets.token_hex(16))
        try:
            with draft.open("xb") as file:
                content.seek(0)
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        parent = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)
        return name


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


def write(name: str, content: bytes) -> str:
    return default_storage.save(name, ContentFile(content))


def keep_upload(file: "File[bytes]") -> str:
    """Stores an uploaded file under a random name, and gives that name."""
    return default_storage.save(f"{UPLOADS}/{secrets.token_hex(16)}", file)


def write_image(name: str, image: Image, **options: Any) -> str:
    encoded = io.BytesIO()
    image.save(encoded, "PNG" if name.endswith(".png") else "JPEG", **options)
    return write(name, encoded.getvalue())


def read(name: str) -> bytes:
    with default_storage.open(name) as file:
        content: bytes = file.read()
    return content


def image_response(name: str) -> HttpResponse:
    """Serves a stored image. A date or a tag would tell the order that options were made in."""
    try:
        content = read(name)
    except FileNotFoundError as error:
        raise Http404 from error
    kind = "image/png" if name.endswith(".png") else "image/jpeg"
    return HttpResponse(content, kind, headers={"Cache-Control": "private, max-age=86400"})
