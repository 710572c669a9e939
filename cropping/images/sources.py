"""The files in a folder or a ZIP, without the litter that operating systems leave there."""

import os
import threading
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Generic, TypeVar

from cropping.common.errors import InputError, PhotoError
from cropping.images.photos import Photo, check_byte_count

Item = TypeVar("Item")
MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 50 * 10**9
MAX_ZIP_RATIO = 100  # photos barely compress
SUFFIXES = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".mpo",
        ".png",
        ".heic",
        ".heif",
        ".hif",
        ".webp",
        ".avif",
        ".tif",
        ".tiff",
        ".gif",
        ".bmp",
    ]
)
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_DAMAGED = "damaged inside the ZIP"
_unpacking = threading.Lock()  # some Pythons' ZipFile mixes up members that two threads read


@dataclass(frozen=True)
class Entry:
    """A file by its name, which is not read until `source` is called."""

    name: str
    source: Callable[[], Path | bytes]

    def open(self) -> Photo:
        return Photo(self.source())


def clean_name(path: str) -> str:
    """One spelling for a relative path, whichever system wrote it."""
    text = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    text = "".join(char for char in text if unicodedata.category(char) != "Cc")
    parts = text.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def is_litter(name: str) -> bool:
    """Whether a path is hidden, or is one that an operating system leaves among photos."""
    return any(part.startswith(".") or part.casefold() in _LITTER for part in name.split("/"))


def has_photo_suffix(name: str) -> bool:
    return name[name.rfind(".") :].casefold() in SUFFIXES


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if has_photo_suffix(name) else name


def is_zip(name: str) -> bool:
    return name.casefold().endswith(".zip")


def files_in(folder: Path, limit: int = MAX_FILES) -> dict[str, Path]:
    """Every file below the folder by its name within it, in order."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    paths: dict[str, Path] = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(name)]
        for path in (Path(parent, name) for name in files if not is_litter(name)):
            name = clean_name(str(path.relative_to(folder)))
            while name in paths:  # two spellings of one name: keep both files
                name = f"{PurePosixPath(name).with_suffix('')}_{path.suffix}"
            paths[name] = path
        if len(paths) > limit:
            raise InputError(f"{folder} holds more than {limit:,} files, which is the limit")
    return dict(sorted(paths.items()))


def folder_entries(folder: Path) -> list[Entry]:
    return [Entry(name, partial(Path, path)) for name, path in files_in(folder).items()]


def named_entries(paths: Sequence[Path]) -> list[Entry]:
    """The photos in files and folders that a user named.

    Namesakes get enough of their paths to tell them apart.
    """
    names: dict[Path, str] = {}
    for path in paths:
        inside = files_in(path) if path.is_dir() else {clean_name(path.name): path}
        for name, file in inside.items():
            if file is path or has_photo_suffix(name):
                names.setdefault(Path(os.path.abspath(file)), name)  # noqa: PTH100  (links keep their names)
    if not names:
        raise InputError(f"there are no photos in {', '.join(map(str, paths))}")
    namesakes = defaultdict(list)
    for file, name in names.items():
        namesakes[name].append(file)
    for files in namesakes.values():
        if len(files) > 1:
            shared = os.path.commonpath(files)
            names |= {file: clean_name(str(file.relative_to(shared))) for file in files}
    return [Entry(name, partial(Path, file)) for file, name in names.items()]


@contextmanager
def entries_of(source: Path) -> Iterator[list[Entry]]:
    """The files in a folder or a ZIP."""
    if not source.exists():
        raise InputError(f"there is no folder or ZIP at {source}")
    with nullcontext(folder_entries(source)) if source.is_dir() else zip_entries(source) as entries:
        yield entries


@contextmanager
def zip_entries(file: Path | IO[bytes]) -> Iterator[list[Entry]]:
    """The files in a ZIP, in order of their names.

    Members are read into memory one by one, so no name in the archive reaches the disk.
    """
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_ERRORS as error:
        raise InputError("not a ZIP, or one that was cut short") from error
    with archive:
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        _check_contents(members)
        entries = [
            Entry(name, partial(_unpack, archive, member))
            for member in members
            if (name := _member_name(member)) and not is_litter(name)
        ]
        yield sorted(entries, key=lambda entry: entry.name)


def unpack_zip(file: Path | IO[bytes], folder: Path) -> None:
    """Unpacks a ZIP into a folder. Names are cleaned first, so nothing lands outside it."""
    with zip_entries(file) as entries:
        for entry in entries:
            try:
                content = entry.source()
            except PhotoError:
                continue  # whatever needs the file reports it as missing
            assert isinstance(content, bytes)
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(content)


def _check_contents(members: list[zipfile.ZipInfo]) -> None:
    unpacked = sum(member.file_size for member in members)
    packed = sum(member.compress_size for member in members)
    if len(members) > MAX_FILES:
        raise InputError(f"the ZIP holds {len(members):,} files, and the limit is {MAX_FILES:,}")
    if unpacked > min(MAX_UNPACKED_BYTES, max(10**8, packed * MAX_ZIP_RATIO)):
        raise InputError(
            f"the ZIP unpacks to {unpacked / 1e6:,.0f} MB, and the limit is {MAX_ZIP_RATIO} times"
            f" its own size or {MAX_UNPACKED_BYTES // 10**9} GB"
        )


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename or "unnamed"
    if not member.flag_bits & 0x800:
        # macOS and Info-ZIP write UTF-8 names without setting the flag that says so.
        utf8 = name.encode("cp437", errors="replace").decode(errors="replace")
        name = name if "\ufffd" in utf8 else utf8
    return clean_name(name)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_byte_count(member.file_size)
    if member.flag_bits & 1:
        raise PhotoError("locked with a password; make the ZIP again without one")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other kinds without a bound on the size.
        raise PhotoError("packed in an unusual way; make the ZIP again with standard compression")
    if is_zip(member.filename):
        raise PhotoError("a ZIP inside a ZIP; add it on its own")
    if member.header_offset < 0:  # seeking there would raise the errors of a failing disk
        raise PhotoError(_DAMAGED)
    try:
        with _unpacking, archive.open(member) as stream:
            return stream.read(member.file_size)
    except _ZIP_ERRORS as error:
        raise PhotoError(_DAMAGED) from error


class NameIndex(Generic[Item]):
    """Finds the photo that a table names: by its path or an end of it, suffix or not."""

    def __init__(self, items: Mapping[str, Item], where: str) -> None:
        self._items, self._where = items, where
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for name in items:
            parts = name.casefold().split("/")
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                for spelling in {ending, without_suffix(ending)}:
                    self._by_ending[spelling].append(name)

    def __contains__(self, name: str) -> bool:
        return clean_name(name).casefold() in self._by_ending

    def nearest(self, name: str) -> tuple[int, list[str]]:
        """The most parts of a path's end that any name shares, suffix or not, and those names."""
        parts = clean_name(name).casefold().split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            for spelling in (ending, without_suffix(ending)):
                if spelling in self._by_ending:
                    return len(parts) - start, self._by_ending[spelling]
        return 0, []

    def find(self, name: str) -> Item:
        """The item of that name. A name that fits none, or several, raises `PhotoError`."""
        name = clean_name(name)
        matches = [name] if name in self._items else self._by_ending.get(name.casefold(), [])
        if not matches:
            raise PhotoError(f"no such photo in {self._where}")
        if len(matches) > 1:
            raise PhotoError(f"could mean {' or '.join(matches[:3])}; give its folder too")
        return self._items[matches[0]]


class PhotoFolder(NameIndex[Path]):
    """The photos below a folder, to be found by name."""

    def __init__(self, folder: Path, limit: int = MAX_FILES) -> None:
        self.files = files_in(folder, limit)
        photos = {name: path for name, path in self.files.items() if has_photo_suffix(name)}
        super().__init__(photos, str(folder))
