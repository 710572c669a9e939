"""Pick the option that looks best. An answer is `{"best": position}`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any, ClassVar

import numpy as np
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from scipy import special

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from studysite.stats.measures import BEST, Measure
from studysite.stats.tables.notation import write_option, write_options
from studysite.stats.tables.table import REPEAT, VOTE
from studysite.trials.base import (
    INTACT,
    Answer,
    AnsweredTrial,
    FormData,
    Shown,
    Task,
    Trial,
    whole_number,
)

NOT_AN_OPTION = "that choice is not one of this trial's options"
_POSITION_P = 0.001
_FEWEST_REPEATS = 3


class Best(Task):
    name, title = "choose", "Pick the best"

    template = "trials/best.html"
    script = "trials/best.js"
    question = _("Which looks best?")
    answer_field = "option"

    habits = {"position": "kept to one position", "repeats": "answered repeats at chance"}

    columns = ("shown", "chosen", "worst")  # all tasks of choosing export the same table
    detail_columns = ("position",)

    measure: ClassVar[Measure] = BEST
    asked_for = "the best"

    @classmethod
    def applies_to(cls, values: Mapping[str, Any]) -> bool:
        return True

    def instructions(self) -> str:
        return gettext(
            "You will see a photo, and several ways to frame it. **Pick the one that looks best to"
            " you.** Go by your own taste.\n\n"
            "Click or tap a picture, or press its number. The magnifier shows it larger."
        )

    def read_answer(self, form: FormData) -> Answer:
        if (best := whole_number(form, self.answer_field)) is None:
            raise InputError(NOT_AN_OPTION)
        return {"best": best}

    def checked_answer(self, answer: Answer, trial: Trial) -> Answer:
        if not 1 <= answer["best"] <= len(trial.shown):
            raise InputError(NOT_AN_OPTION)
        return answer

    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        return {"best": int(appeal.argmax()) + 1}

    def passes_check(self, answer: Answer, trial: Trial) -> bool:
        return bool(INTACT in trial.shown[answer["best"] - 1])

    def habits_of(self, trials: Sequence[AnsweredTrial]) -> list[str]:
        flags = []
        if trials and _position_p(trials) < _POSITION_P:
            flags.append("position")
        if _repeats_at_chance(trials):
            flags.append("repeats")
        return flags

    def habit_rules(self, repeats: int) -> dict[str, str]:
        rules = {"position": f"p < {_POSITION_P}"}
        if repeats >= _FEWEST_REPEATS:
            rules["repeats"] = f"of {repeats}"
        return rules

    def cells(self, shown: Shown, answer: Answer) -> tuple[object, ...]:
        position = answer.get("best")
        chosen = shown[position - 1] if position else shown[0]  # a tie has one option
        return write_options(shown), write_option(chosen), self.worst_cell(shown, answer), position

    def worst_cell(self, shown: Shown, answer: Answer) -> str:
        return ""


def _chance(trial: AnsweredTrial) -> float:
    return 1 / len(trial.shown)


def _chosen(trial: AnsweredTrial) -> Sequence[str]:
    return trial.shown[trial.answer["best"] - 1]


def _position_p(trials: Sequence[AnsweredTrial]) -> float:
    """How likely someone who ignores position is to favour one position this much."""
    most = max(Counter(trial.answer["best"] for trial in trials).values())
    chance = mean(map(_chance, trials))
    return float(special.bdtrc(most - 1, len(trials), chance) / chance)


def _repeats_at_chance(trials: Sequence[AnsweredTrial]) -> bool:
    """Whether enough trials were repeated, and no more got the same pick than guessing gives."""
    first_picks = {trial.stimulus: _chosen(trial) for trial in trials if trial.kind == VOTE}
    repeats = [trial for trial in trials if trial.kind == REPEAT]
    consistent = [trial for trial in repeats if _chosen(trial) == first_picks[trial.stimulus]]
    return len(repeats) >= _FEWEST_REPEATS and len(consistent) <= sum(map(_chance, repeats))
