"""Reads a CSV of tags: a column for the photo, and one for each tag or one for a list of words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cropping.common.errors import InputError
from cropping.tables.formulas import from_text_cell
from cropping.tables.reading import BLANKS, read_text
from cropping.tables.sniffing import TopRow, split_rows, top_rows
from studysite.crops.box_files.columns import meanings
from studysite.crops.box_files.headers import has_name, labelled_row
from studysite.stats.tables.photos import OWN_COLUMNS
from studysite.stats.tables.table import OPTIONAL, PHOTO, REQUIRED
from studysite.stats.wording import listed

MAX_BYTES, MAX_ROWS = 20 * 10**6, 100_000
MAX_TAGS, MAX_VALUES = 30, 20  # of a set, and of a tag
MAX_LETTERS = 40  # of a name or a value
WORDS = "tags"  # the column whose cells list words
_OURS = {
    *(*OWN_COLUMNS, *REQUIRED, *OPTIONAL, PHOTO),
    *("shown", "chosen", "ranking", "method", "rating", "x1", "y1", "x2", "y2"),
}
_NAMES_A_PHOTO = {"image", "path", "url"}
_HELPS_TO_NAME = {"id", "set", "folder"}
_BETWEEN_WORDS = re.compile("[,;|]")
_UNKNOWN = set(BLANKS) - {"none"}  # that is a value of many tags


@dataclass(slots=True)
class TagRow:
    place: str  # like "row 3"
    name: str
    fault: str = ""
    values: dict[str, str] = field(default_factory=dict)
    words: set[str] | None = None


@dataclass
class TagFile:
    rows: list[TagRow]
    renamed: dict[str, str]  # the words that are names of our own columns, and what they became


def check_size(size: int) -> None:
    """Refuses a file by its size, which callers can ask before they read it."""
    if size > MAX_BYTES:
        raise InputError(f"a file of tags can be up to {MAX_BYTES // 10**6} MB")


def tag_name(text: str) -> str:
    """A column's title or a word as a tag is named: `Skin tone` is `skin_tone`."""
    return re.sub(r"\W+", "_", _tidy(text).casefold()).strip("_")


def read_tags(content: bytes) -> TagFile:
    check_size(len(content))
    text = read_text(content)
    header = _header(text)
    titles = header.cells[: max(at for at, title in enumerate(header.cells) if title) + 1]
    naming = _naming_columns(titles)
    columns = _tag_columns(titles, naming)
    naming_titles = tuple(titles[at] for at in naming)
    rows, lists = [], []
    for number, cells in _lines(text, header, titles):
        if columns.get(WORDS) == len(titles) - 1:  # its commas may have come without quotes
            cells[len(titles) - 1 :] = [",".join(filter(None, cells[len(titles) - 1 :]))]
        named = labelled_row(f"row {number}", naming_titles, [cells[at] for at in naming])
        row = TagRow(named.place, named.name, named.fault)
        if any(cells[len(titles) :]):
            row.fault = (
                "it has more cells than the header; put quotes around a value with a separator"
            )
        values = {name: _tidy(cells[at]) for name, at in columns.items()}
        if WORDS in columns:
            lists.append(values.pop(WORDS))
        row.values = {
            name: value for name, value in values.items() if value.casefold() not in _UNKNOWN
        }
        rows.append(row)
    if not rows:
        raise InputError("the file has no row below its header")
    return TagFile(rows, _add_words(rows, lists) if lists else {})


def _header(text: str) -> TopRow:
    """The first row that names a column for the photo, and another."""
    headers = (
        row
        for row in top_rows(text)
        if len([cell for cell in row.cells if cell]) > 1 and has_name(tuple(row.cells))
    )
    # Words in a cell have separators of their own, under which a later row may look like one.
    if header := min(headers, key=lambda row: row.number, default=None):
        return header
    raise InputError(
        "the file needs a header with a column called image, and one for each tag, like"
        f" image,scene,skin_tone or image,{WORDS}"
    )


def _naming_columns(titles: Sequence[str]) -> list[int]:
    """Those that tell the photo. Beside one that names it, a column `name` is a tag."""
    columns = meanings(tuple(titles))
    naming = _NAMES_A_PHOTO | _HELPS_TO_NAME
    if _NAMES_A_PHOTO.isdisjoint(columns):
        naming |= {"name"}
    return [at for at, meaning in enumerate(columns) if meaning in naming]


def _tag_columns(titles: Sequence[str], naming: Sequence[int]) -> dict[str, int]:
    """Where each tag is. A column without a title numbers the rows, as R and pandas write it."""
    columns: dict[str, int] = {}
    for at, name in enumerate(map(tag_name, titles)):
        if at in naming or not name or name.startswith("unnamed_"):
            continue
        if name in columns:
            raise InputError(f"there are two columns named {name}")
        columns[name] = at
    if ours := [name for name in columns if name in _OURS]:
        raise InputError(
            f"cropstudy's tables have {listed(ours)} already; delete such a column from the file,"
            f" or give it another name, like tagged_{ours[0]}"
        )
    if not columns:
        raise InputError(f"the file has no column for a tag, like scene or {WORDS}")
    if len(columns) > MAX_TAGS:
        raise InputError(f"the file has {len(columns):,} tags, and a set can have {MAX_TAGS}")
    return columns


def _lines(text: str, header: TopRow, titles: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows below the header that say something, with a cell for each title."""
    count = 0
    for number, cells in enumerate(split_rows(text, header.separator), start=1):
        if number <= header.number or not any(cells) or cells[: len(titles)] == titles:
            continue
        if (count := count + 1) > MAX_ROWS:
            raise InputError(f"a file of tags can have up to {MAX_ROWS:,} rows")
        if any("\n" in cell for cell in cells):
            raise InputError(f"row {number} has an unclosed quote, or a line break in a cell")
        yield number, [*map(from_text_cell, cells), *[""] * (len(titles) - len(cells))]


def _add_words(rows: Sequence[TagRow], lists: Sequence[str]) -> dict[str, str]:
    """Gives each row the words of its cell, and returns those that had to be renamed.

    Spaces part words only in a file that has no other mark between them.
    """
    split = _BETWEEN_WORDS.split if any(map(_BETWEEN_WORDS.search, lists)) else str.split
    words = {
        cell: {tag_name(word) for word in split(cell) if word.strip().casefold() not in BLANKS}
        for cell in set(lists)
    }
    renamed = {word: f"tagged_{word}" for word in sorted(_OURS & set().union(*words.values()))}
    for row, cell in zip(rows, lists, strict=True):
        if cell == "" or cell.casefold() not in _UNKNOWN:
            row.words = {renamed.get(word, word) for word in words[cell] if word}
    return renamed


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))
