"""Every photo of a study with its crops and votes. A crop is a window on its photo's one copy."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.template.loader import render_to_string

from studysite.imagesets.models import THUMBNAIL
from studysite.results import gallery_rows
from studysite.results.embedding import at_equal_area, small_picture
from studysite.results.gallery import EVERYONE, PhotoVotes
from studysite.results.gallery_rows import Listed, Marks, Row
from studysite.results.gallery_tasks import GALLERIES
from studysite.results.supplement.own_words import OwnWords
from studysite.studies.models import Study
from studysite.studies.models.options import Option, option_file

_PHOTO_SIDE, _FINISHED_SIDE, _QUALITY = 448, 288, 60  # of what is embedded
_SHOWN_SIDE = 132  # each picture is shown with the area of this square, in CSS pixels
_PHOTOS_AT_ONCE = 20


class Shown(NamedTuple):
    """An option as the report shows it: a box on the photo, or a finished image."""

    methods: list[Marks]
    size: tuple[int, int]
    box: Sequence[int] | None
    view: str  # the box as an SVG's `viewBox`
    address: str  # of a finished image


@dataclass
class Album:
    entries: list[bytes]  # the HTML of each photo that fits, in the order of their names
    total: int  # with those that don't


def album(study: Study, votes: PhotoVotes, words: OwnWords, most_bytes: int) -> Album:
    """As many photos as fit. They are taken in a seeded random order, whatever their votes."""
    by_name: dict[str, list[Listed]] = defaultdict(list)
    for stimulus in gallery_rows.stimuli_of(study, votes):
        by_name[stimulus.name].append(stimulus)
    numbers = {name: number for number, name in enumerate(by_name, 1)}
    drawn = sorted(
        by_name, key=lambda name: hashlib.sha256(f"{study.seed} {name}".encode()).digest()
    )
    entries = {}
    for name, rows in _rows_by_photo(study, votes, {name: by_name[name] for name in drawn}):
        entry = words.aliases.in_markup(_entry(study, numbers[name], rows, words)).encode()
        most_bytes -= len(entry)
        if most_bytes < 0:
            break
        entries[numbers[name]] = entry
    return Album([entries[number] for number in sorted(entries)], len(by_name))


def _rows_by_photo(
    study: Study, votes: PhotoVotes, by_name: dict[str, list[Listed]]
) -> Iterator[tuple[str, list[Row]]]:
    """Each photo's rows of the gallery, by shape and then by wave."""
    names, counts = list(by_name), votes.of_group(EVERYONE)
    for start in range(0, len(names), _PHOTOS_AT_ONCE):
        stimuli = [
            stimulus
            for name in names[start : start + _PHOTOS_AT_ONCE]
            for stimulus in sorted(by_name[name], key=lambda one: study.aspects.index(one.aspect))
        ]
        rows = defaultdict(list)
        for row in gallery_rows.rows(study, counts, stimuli):
            rows[row.stimulus.name].append(row)
        yield from rows.items()


def _entry(study: Study, number: int, rows: list[Row], words: OwnWords) -> str:
    first = rows[0].stimulus
    context = {
        "frame": "supplement/photo.html",
        "study": study,
        "number": number,
        "name": first.name if words.choices.named else "",
        "dataset": first.dataset,
        "photo": first.photo,
        "address": small_picture(first.photo.file(THUMBNAIL), _PHOTO_SIDE, _QUALITY),
        "size": at_equal_area(*first.photo.size, _SHOWN_SIDE),
        "rows": [(row, [_shown(*option) for option in row.options]) for row in rows],
    }
    # The templates' indentation would be a tenth of the file.
    return " ".join(render_to_string(GALLERIES[study.task.name].template, context).split()) + "\n"


def _shown(option: Option, methods: list[Marks]) -> Shown:
    size = at_equal_area(option["size"][0], option["size"][1], _SHOWN_SIDE)
    if not option["box"]:
        address = small_picture(option_file(option["file"]), _FINISHED_SIDE, _QUALITY)
        return Shown(methods, size, None, "", address)
    x1, y1, x2, y2 = option["box"]
    return Shown(methods, size, option["box"], f"{x1} {y1} {x2 - x1} {y2 - y1}", "")
