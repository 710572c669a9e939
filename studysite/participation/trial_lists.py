"""A visit's trials as its page gets them, to preload and show. Nothing here names a method."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from cropping.geometry.candidates import parse_aspect
from studysite.stats.tables.table import PRACTICE, TIE
from studysite.studies.models.options import Picture
from studysite.studies.schedules import Design, Step

_FEWEST_TRIALS_AFTER_A_BREAK = 5

TrialTexts = dict[int, str]  # each trial as JSON that is safe in a script element, by its step


class PagePicture(NamedTuple):
    address: str
    width: int
    height: int


def trials_in(design: Design, schedule: Sequence[Step]) -> list[dict[str, Any]]:
    """The steps that are shown, which ties are not."""
    shown = [(index, step) for index, step in enumerate(schedule) if step.kind != TIE]
    every = design.study.break_every
    return [
        {
            "step": index,
            "number": done + 1,
            "practice": step.kind == PRACTICE,
            "rest": bool(
                every
                and done
                and not done % every
                and len(shown) - done >= _FEWEST_TRIALS_AFTER_A_BREAK
            ),
            **_on_screen(design, step),
        }
        for done, (index, step) in enumerate(shown)
    ]


def trial_texts(design: Design, schedule: Sequence[Step]) -> TrialTexts:
    return {
        trial["step"]: json.dumps(trial).replace("<", "\\u003c")
        for trial in trials_in(design, schedule)
    }


def root(width: int, height: int) -> float:
    """The width of a picture of this shape whose area is 1."""
    return math.sqrt(width / height)


def _on_screen(design: Design, step: Step) -> dict[str, Any]:
    """A step's pictures, without any that its task or its study does not show."""
    task, stimulus = design.study.task, design.stimuli[step.stimulus]
    original, all_options = design.pictures[step.stimulus]
    options = design.options(step) if task.shows_options else []
    # A photo's options have equal areas even if each has a screen of its own.
    equals: Sequence[Picture] = all_options if task.shows_one_at_a_time else options
    roots = [root(*picture["size"]) for picture in equals or [original]]
    return {
        "reference": _picture(original) if task.shows_original else None,
        "size": (stimulus.width, stimulus.height) if task.shows_original else None,
        "aspect": stimulus.aspect,
        "ratio": parse_aspect(stimulus.aspect) if stimulus.aspect else None,
        "options": [_picture(option) for option in options],
        "extremes": [round(max(roots), 5), round(min(roots), 5)],
    }


def _picture(picture: Picture) -> PagePicture:
    return PagePicture(f"/options/{picture['file']}.jpg", *picture["size"])
