"""Reads what `analyse` is given: a vote table, or an export with its design, zipped or not."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import MAX_TABLE_BYTES, read_text
from studysite.stats.estimation.caveats import LATE_CHANGE, TRAINED_PHOTOS
from studysite.stats.estimation.rules import Rules, WaveRules
from studysite.stats.exports import split_columns
from studysite.stats.tables.columns import read_frame
from studysite.stats.tables.photo_tables import PHOTO_FILES, PhotoTables, read_photo_table
from studysite.stats.tables.photos import naming
from studysite.stats.tables.table import FACTORS, FREE

FORMAT = 3
VOTES_FILE, DESIGN_FILE = "votes.csv", "design.json"
PEOPLE_FILE = "participants.csv"
_OPTIONAL_FILES = (PEOPLE_FILE, *PHOTO_FILES)


@dataclass
class Source:
    """One file's votes, and what an export knows of its study."""

    path: Path
    frame: pd.DataFrame
    header: list[str]  # all the columns that it has, if one was asked for
    rules: Rules = field(default_factory=Rules)
    slug: str = ""
    opened: str | None = None
    versions: dict[str, str] = field(default_factory=dict)  # by method
    digests: dict[str, str] = field(default_factory=dict)  # by the photo's name
    shapes: list[str] = field(default_factory=list)
    asked: tuple[str, bool] = ("", True)  # its own question, and whether the original was shown
    ratings: tuple[float, ...] = ()  # those that it holds, lowest first, once it has been checked
    photo_tables: PhotoTables = field(default_factory=dict)


def read_source(path: Path, columns: Mapping[str, str] | None = None, by: str = "") -> Source:
    """Reads a vote table, or an export as a folder or a ZIP.

    `columns` are the names that a bare table has for ours. The column `by` is read if it is there.
    """
    members: dict[str, Path | bytes]
    if path.is_dir() and (path / DESIGN_FILE).exists():
        there = [name for name in _OPTIONAL_FILES if (path / name).exists()]
        members = {name: path / name for name in (VOTES_FILE, DESIGN_FILE, *there)}
        return _export(path, members, by)
    if path.suffix.casefold() != ".zip" or not path.is_file():
        return _bare_table(path, columns or {}, by)
    try:
        with zipfile.ZipFile(path) as archive:
            there = [name for name in _OPTIONAL_FILES if _entries(archive, name)]
            members = {name: _member(archive, name) for name in (VOTES_FILE, DESIGN_FILE, *there)}
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a ZIP, or was cut short") from error
    return _export(path, members, by)


def _bare_table(path: Path, columns: Mapping[str, str], by: str) -> Source:
    file = path / VOTES_FILE if path.is_dir() else path
    table = file if file.is_file() or not file.exists() else read_text(file).encode()  # a pipe
    asked = [by] if by else []
    frame = read_frame(table, columns, asked)
    header = split_columns.header_of(table, columns) if by else []
    return Source(path, split_columns.without_placeholders(frame, [*FACTORS, *asked]), header)


def _entries(archive: zipfile.ZipFile, name: str) -> list[zipfile.ZipInfo]:
    return [entry for entry in archive.infolist() if entry.filename.rpartition("/")[2] == name]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """The bytes of the one file of this name, in whichever folder of the archive."""
    entries = _entries(archive, name)
    if len(entries) != 1:
        raise InputError(f"an exported archive holds one {name}, and this has {len(entries)}")
    if entries[0].file_size > MAX_TABLE_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_TABLE_BYTES // 10**9} GB")
    with archive.open(entries[0]) as member:
        return member.read(entries[0].file_size)


def _export(path: Path, members: Mapping[str, Path | bytes], by: str) -> Source:
    """An export's votes with its design. Refuses a design that this release can't read."""
    votes, people = members[VOTES_FILE], members.get(PEOPLE_FILE, b"")
    text = read_text(members[DESIGN_FILE])
    try:
        design = json.loads(text)
        fields = _source_fields(design) if design["format"] <= FORMAT else None
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{DESIGN_FILE} is not as cropstudy exported it") from error
    if fields is None:
        raise InputError("this export is from a newer release; upgrade cropstudy")
    fields["photo_tables"] = {
        name: _photo_table(name, members[name]) for name in PHOTO_FILES if name in members
    }
    asked = [by] if by else []
    frame = read_frame(votes, {}, [*fields["rules"].by, *asked])
    if not by:
        return Source(path, frame, [], **fields)
    header = [*split_columns.header_of(votes, {}), *split_columns.header_of(people, {})]
    return Source(path, split_columns.with_column_of_people(frame, people, by), header, **fields)


def _photo_table(name: str, content: Path | bytes) -> pd.DataFrame:
    with naming(name):
        return read_photo_table(content)


def _source_fields(design: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Source` that an export's design gives."""
    # The file's keys are sorted, so the methods' order comes from its lists.
    added = [name for wave in design["rules"].get("waves", []) for name in wave["added"]]
    names = [*design["settings"]["methods"], *added]
    titles = {name: design["rules"]["titles"][name] for name in names}
    rules = design["rules"] | {"titles": titles}
    rules["waves"] = [WaveRules(**wave) for wave in rules.get("waves", [])]
    if design["format"] == 1:
        rules["caveats"] = list(_format_1_caveats(design))
    settings = design["settings"]
    return {
        "shapes": settings.get("aspects") or [settings.get("aspect") or FREE],
        "asked": (settings.get("question", ""), settings.get("show_original", True)),
        "rules": Rules(**rules),
        "slug": settings["slug"],
        "opened": design["opened"],
        "versions": {name: method["version"] for name, method in design["methods"].items()},
        "digests": {photo["name"]: photo["digest"] for photo in design["photos"]},
    }


def _format_1_caveats(design: dict[str, Any]) -> Iterator[str]:
    """The caveats of an export in format 1, which has them only among its events and settings."""
    events = [event["text"] for event in design["events"]]
    looks = [text for text in events if text.startswith("Tests were looked at")]
    changes = [
        index for index, text in enumerate(events) if text.endswith("after the tests were shown.")
    ]
    yield from looks
    # Tests that were shown before the close, and not by a look, mean that the study had filled.
    before_it_filled = events[: changes[0]] if changes and not looks else events
    yield from (text for text in before_it_filled if text.startswith("The study was closed early"))
    if changes:
        yield LATE_CHANGE
    yield from (text for text in events if text.endswith(") stopped the study."))
    if design["settings"]["keep_trained_photos"]:
        yield TRAINED_PHOTOS
