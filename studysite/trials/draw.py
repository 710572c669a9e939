"""Draw one's own crop. An answer is `{"box": corners, "size": the photo's, "aspect": the shape}`.

The methods' options stay on the server, where the statistics lay them over the drawn crops.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import mean

import numpy as np
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cropping.common.errors import InputError
from cropping.geometry.boxes import (
    Box,
    Floats,
    Size,
    area,
    box_fault,
    centres,
    intersection,
    iou,
    reshaped,
    sides,
    to_fractions,
    whole_pixels,
)
from cropping.geometry.candidates import largest_of_aspect, parse_aspect
from cropping.tables.reading import CORNERS
from studysite.crops.shapes import is_of_shape
from studysite.stats.measures import OVERLAP
from studysite.stats.tables.notation import write_options
from studysite.stats.tables.table import REPEAT, VOTE
from studysite.trials.base import Answer, AnsweredTrial, FormData, Shown, Task, Trial, whole_number

_SHORTEST_SIDE = 0.05  # of the largest box's shorter side. The page keeps to twice this
_INTACT_PART = 0.6  # of a box that passes a check
_SAME_BOX_IOU, _HABITUAL_PART, _FEWEST_FOR_A_HABIT = 0.95, 0.8, 5
_REPEAT_IOU, _FEWEST_REPEATS = 0.5, 3
_SHIFT, _STRETCH = 0.06, 0.12  # a simulated hand's scatter, in parts of the box's sides


class Draw(Task):
    name, title = "draw", "Draw a crop"

    fewest_methods = 1
    skips_ties = False
    shows_options = False
    needs_script = True

    template = "trials/draw.html"
    script = "trials/draw.js"
    question = _("How would you crop this photo?")
    check_instruction = _(
        "If a photo is scrambled but for one part, draw the box around that part."
    )
    answer_field = "x1"

    habits = {
        "uncropped": "left the photos uncropped",
        "same_box": "drew the same box on every photo",
        "redrawn": "drew other crops in repeats",
    }

    columns = (*CORNERS, "width", "height", "shown")

    measure = OVERLAP
    asked_for = "the participant's own crop"

    def instructions(self) -> str:
        return gettext(
            "You will see one photo at a time. **Drag across it to draw the crop that looks best to"
            " you.** Go by your own taste.\n\n"
            "Drag the box to move it, and its corners to resize it. Your crop is shown beside the"
            " photo. With a keyboard, press Space for a box, the arrows to move it, and Shift with"
            " the arrows to resize it."
        )

    def read_answer(self, form: FormData) -> Answer:
        corners = [whole_number(form, corner) for corner in CORNERS]
        if None in corners:
            raise InputError("a drawn crop needs x1, y1, x2 and y2, in whole pixels")
        return {"box": corners}

    def checked_answer(self, answer: Answer, trial: Trial) -> Answer:
        box = Box(*answer["box"])
        if fault := box_fault(box, trial.photo_size):
            raise InputError(fault)
        if min(box.width, box.height) < _shortest_side(trial):
            raise InputError("that crop is too small")
        if not is_of_shape((box.width, box.height), trial.aspect):
            raise InputError(f"that crop is not {trial.aspect}")
        return {"box": list(box), "size": list(trial.photo_size), "aspect": trial.aspect}

    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        size, ratio = trial.photo_size, parse_aspect(trial.aspect or None)
        favourite = trial.boxes[int(appeal.argmax())] or _largest_box(size, trial.aspect)
        lengths = sides(favourite) * np.exp(rng.normal(0, _STRETCH, 2))
        lengths = lengths.clip(2 * _shortest_side(trial), size)
        middle = centres(favourite) + lengths * rng.normal(0, _SHIFT, 2)
        near = (middle - lengths / 2).clip(0, size - lengths)
        box = whole_pixels((*near, *(near + lengths)), size)
        return {"box": list(reshaped(box, ratio, size) if ratio else box)}

    def passes_check(self, answer: Answer, trial: Trial) -> bool:
        (intact,) = trial.boxes
        return bool(intersection(answer["box"], intact or ()) >= _INTACT_PART * area(answer["box"]))

    def habits_of(self, trials: Sequence[AnsweredTrial]) -> list[str]:
        answers = [trial.answer for trial in trials if trial.kind == VOTE]
        flags = []
        if _is_habit([_is_uncropped(answer) for answer in answers]):
            flags.append("uncropped")
        elif _is_habit(_are_the_usual_box(answers)):
            flags.append("same_box")
        if _repeats_differ(trials):
            flags.append("redrawn")
        return flags

    def habit_rules(self, repeats: int) -> dict[str, str]:
        habit = f"an IoU of {_SAME_BOX_IOU} or more in {_HABITUAL_PART:.0%} of trials"
        rules = {"uncropped": habit, "same_box": habit}
        if repeats >= _FEWEST_REPEATS:
            rules["redrawn"] = f"a mean IoU under {_REPEAT_IOU} in {repeats}"
        return rules

    def cells(self, shown: Shown, answer: Answer) -> tuple[object, ...]:
        return *answer["box"], *answer["size"], write_options(shown)


@lru_cache(maxsize=4096)  # every answer is checked against it
def _largest_box(size: Size, aspect: str) -> Box:
    """The whole photo, or as much of its middle as a fixed shape can hold."""
    ratio = parse_aspect(aspect or None)
    lengths = largest_of_aspect(size, ratio) if ratio else np.array(size)
    near = (size - lengths) / 2
    return whole_pixels((*near, *(near + lengths)), size)


def _shortest_side(trial: Trial) -> int:
    largest = _largest_box(trial.photo_size, trial.aspect)
    return int(_SHORTEST_SIDE * min(largest.width, largest.height))


def _is_habit(cases: Sequence[bool]) -> bool:
    return len(cases) >= _FEWEST_FOR_A_HABIT and cases.count(True) >= _HABITUAL_PART * len(cases)


def _is_uncropped(answer: Answer) -> bool:
    width, height = answer["size"]
    largest = _largest_box((width, height), answer["aspect"])
    return bool(iou(answer["box"], largest) >= _SAME_BOX_IOU)


def _are_the_usual_box(answers: Sequence[Answer]) -> list[bool]:
    """Whether each box is the person's median one of its shape, in parts of the photo's sides.

    A shape's only box is its own median, and so is left out.
    """
    by_shape = defaultdict(list)
    for answer in answers:
        by_shape[answer["aspect"]].append(to_fractions(answer["box"], answer["size"]))
    return [
        bool(overlap >= _SAME_BOX_IOU)
        for boxes in by_shape.values()
        if len(boxes) > 1
        for overlap in iou(boxes, np.median(boxes, axis=0))
    ]


def _repeats_differ(trials: Sequence[AnsweredTrial]) -> bool:
    """Whether enough trials were repeated, and their crops hardly overlap the first ones."""
    first_boxes = {trial.stimulus: trial.answer["box"] for trial in trials if trial.kind == VOTE}
    overlaps = [
        float(iou(trial.answer["box"], first_boxes[trial.stimulus]))
        for trial in trials
        if trial.kind == REPEAT
    ]
    return len(overlaps) >= _FEWEST_REPEATS and mean(overlaps) < _REPEAT_IOU
