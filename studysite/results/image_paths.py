"""Names for an export's images that a person can read, and that any disk can hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from cropping.images.sources import without_suffix
from studysite.results.reports.files import IMAGES
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL

_UNSAFE = re.compile(r'[<>:"/\\|?*]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)\w) *(?=\.|$)", re.IGNORECASE)
_LONGEST = 56  # bytes of one name, so that a whole path stays well within Windows' 260 letters
_INSTRUCTIONS = "instructions"


def name_images(study: Study, photos: Sequence[dict[str, Any]]) -> None:
    """Gives a `path` to each picture of these entries of design.json, which must be in order."""
    names = _Names()
    names.within(IMAGES, _INSTRUCTIONS, owner=None)
    # The trials' photos go first, so that practice or a check never changes their names.
    for photo in sorted(photos, key=lambda photo: photo["role"] != TRIAL):
        folder = names.within(IMAGES, photo["dataset"], photo["dataset"])
        # A folder named like a photo would turn up in a search for *.jpg.
        name = without_suffix(photo["name"].removeprefix(f"{photo['dataset']}/"))
        folder = names.within(folder, name, photo["digest"])
        for part in _subfolders(study, photo):
            folder = names.within(folder, part, part)
        pictures = [("+".join(option["methods"]), option) for option in photo["options"]]
        for name, picture in (*pictures, ("original", photo["reference"])):
            if picture:
                picture["path"] = names.within(folder, name, picture["file"], ".jpg")


def instruction_path(position: int) -> str:
    """The path of an image of the instructions, counted from 1."""
    return f"{IMAGES}/{_INSTRUCTIONS}/{position}.jpg"


def _subfolders(study: Study, photo: dict[str, Any]) -> Iterator[str]:
    if photo["role"] != TRIAL:
        yield photo["role"]
    if len(study.aspects) > 1:
        yield photo["aspect"].replace(":", "x")
    if study.wave > 1:
        yield f"wave-{photo['wave']}"


class _Names:
    """Gives out paths that differ even on a disk that ignores letter case."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, Hashable], str] = {}
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()

    def within(self, folder: str, name: str, owner: Hashable, ending: str = "") -> str:
        """The path of that owner's file or folder. If another has the name, a number follows it."""
        if (folder, owner) not in self._given:
            stem = f"{folder}/{_safe(name)}"
            path = stem + ending
            while _folded(path) in self._taken:
                self._tries[_folded(stem)] += 1
                path = f"{stem}-{self._tries[_folded(stem)] + 1}{ending}"
            self._taken.add(_folded(path))
            self._given[folder, owner] = path
        return self._given[folder, owner]


def _safe(name: str) -> str:
    """The name without what Windows forbids. A long one keeps its start and its end."""
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", name))
    name = "".join(sign if sign.isprintable() else "_" for sign in name)
    if len(encoded := name.encode()) > _LONGEST:
        ends = encoded[: _LONGEST // 2], encoded[1 - _LONGEST // 2 :]
        name = "~".join(end.decode(errors="ignore") for end in ends)
    name = name.strip(". ") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


def _folded(path: str) -> str:
    return unicodedata.normalize("NFKD", path).upper().casefold()
