"""A trial of a study as a still picture of its page, in the participants' own style sheet."""

import math
import re
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils import translation

from studysite.participation.frozen import design_of
from studysite.participation.models import Vote
from studysite.participation.standings import Standing
from studysite.participation.trial_lists import trials_in
from studysite.results.embedding import small_picture, style_of
from studysite.results.supplement.masking import Aliases
from studysite.stats.tables.table import VOTE
from studysite.stats.wording import listed
from studysite.studies.models import Study
from studysite.studies.schedules import Design

_PICTURE_SIDE, _QUALITY = 800, 75
_WINDOW = re.compile(r"([1-9]\d{2,3})x([1-9]\d{2,3})@.*")
# In CSS pixels, as stage.js and voting.css have them.
_GAP, _CAPTION_AND_GAP, _PANEL, _LEAST_RATED_CELL = 10, 62, 57, 112
_HEADER, _TWO_LINE_HEADER, _NARROW = 55, 87, 704


class Window(NamedTuple):
    width: int = 1280
    height: int = 720
    is_measured: bool = False


class Still(NamedTuple):
    wave: int
    page: str  # a whole HTML document
    options: list[str]  # the methods of each, which participants were not told


def median_window(study: Study, people: dict[int, Standing]) -> Window:
    """Of the windows of those who count, the one with the median width."""
    stored = Vote.objects.filter(visit__study=study).values_list("visit", "window").distinct()
    sizes = [
        (int(size[1]), int(size[2]))
        for visit, window in stored
        if visit in people and people[visit].counts and (size := _WINDOW.fullmatch(window))
    ]
    if not sizes:
        return Window()
    width = statistics.median_low(width for width, _ in sizes)
    height = statistics.median_low(height for across, height in sizes if across == width)
    return Window(width, height, is_measured=True)


def stills(study: Study, window: Window, aliases: Aliases) -> Iterator[Still]:
    """The first counted trial of the first wave, and of the last wave that added a method."""
    last = max(study.arms.filter(wave__lte=study.wave).values_list("wave", flat=True))
    for wave in sorted({1, last}):
        design = design_of(study.pk, wave)
        schedule = design.schedule(0)
        trials = trials_in(design, schedule)
        if trial := next((one for one in trials if schedule[one["step"]].kind == VOTE), None):
            options = design.options(schedule[trial["step"]]) if trial["options"] else []
            titles = [listed(study.titles[name] for name in one["methods"]) for one in options]
            yield Still(wave, _page(design, trial, len(trials), window, aliases), titles)


def _page(
    design: Design, trial: dict[str, Any], total: int, window: Window, aliases: Aliases
) -> str:
    study, task = design.study, design.study.task
    pictures = list(filter(None, [trial["reference"], *trial["options"]]))
    addresses = [
        small_picture(address.lstrip("/"), _PICTURE_SIDE, _QUALITY) for address, _, _ in pictures
    ]
    has_panel = task.name != "choose" or bool(task.values["no_preference"])
    context = {
        "study": study,
        "task": task,
        "trial": trial,
        "total": total,
        "has_panel": has_panel,
        "original": addresses.pop(0) if trial["reference"] else None,
        "options": addresses,
    }
    with translation.override(study.language):
        context["body"] = aliases.in_markup(render_to_string("supplement/trial.html", context))
    sheets = ["common.css", "voting.css", *([] if task.shows_options else ["trials/draw.css"])]
    columns = _columns(len(pictures), trial["extremes"], window, has_panel, bool(task.scale))
    rows = math.ceil(len(pictures) / columns)
    spare = columns * rows - len(pictures) + 1  # the cells that the original takes
    context |= {
        "style": style_of(*sheets),
        "roots": [math.sqrt(width / height) for _, width, height in pictures],
        "columns": columns,
        "rows": rows,
        "span": spare,
        "span_along": "row" if spare == rows != columns else "column",
    }
    return render_to_string("supplement/trial_page.html", context)


def _columns(
    pictures: int, extremes: list[float], window: Window, has_panel: bool, is_rated: bool
) -> int:
    """The number of columns that makes the pictures largest, as `fit` of stage.js picks it."""
    widest, narrowest = extremes
    header = _HEADER if window.width > _NARROW else _TWO_LINE_HEADER
    room = window.height - header - (_PANEL if has_panel else 0)
    most = min(pictures, max(1, window.width // _LEAST_RATED_CELL)) if is_rated else pictures

    def unit(columns: int) -> float:
        down = room / math.ceil(pictures / columns) - _CAPTION_AND_GAP
        return min((window.width / columns - _GAP) / widest, down * narrowest)

    return max(range(1, most + 1), key=unit)
