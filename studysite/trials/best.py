"""Pick the option that looks best. An answer is `{"best": position}`, or None for no preference."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from studysite.stats.measures import BEST, Measure
from studysite.stats.tables.notation import NO_PREFERENCE, write_option, write_options
from studysite.trials import habits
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
NONE_PICKED = "none"  # the value of the button for no preference
_UNNOTICED_LEAD = 0.2  # in appeal; a simulated person has no preference below it


class Best(Task):
    name, title = "choose", "Pick the best"
    settings: ClassVar[Mapping[str, forms.Field]] = {
        "no_preference": forms.BooleanField(
            label="Allow “No preference”",
            help_text="Such answers are counted and shown, and credit no method.",
            initial=False,
            required=False,
        )
    }

    template = "trials/best.html"
    script = "trials/best.js"
    question = _("Which looks best?")
    answer_field = "option"

    habits = habits.POSITION | habits.REPEATS

    columns = ("shown", "chosen", "worst")  # all tasks of choosing export the same table
    detail_columns = ("position",)

    measure: ClassVar[Measure] = BEST
    asked_for = "the best"

    def __init__(self, values: Mapping[str, Any], trial_size: int) -> None:
        super().__init__(values, trial_size)
        self.allows_no_preference = bool(values["no_preference"])
        if self.allows_no_preference:
            self.asked_for += ", or for no preference"

    def instructions(self) -> str:
        if self.values["question"]:
            goal = gettext("**Pick the one that best answers the question above them.**")
        else:
            goal = gettext("**Pick the one that looks best to you.** Go by your own taste.")
        paragraphs = [
            f"{self.introduction()} {goal}",
            gettext("Click or tap a picture, or press its number. The magnifier shows it larger."),
        ]
        if self.allows_no_preference:
            paragraphs.append(
                gettext("If none is better than the others, pick “No preference”, or press 0.")
            )
        return "\n\n".join(paragraphs)

    def read_answer(self, form: FormData) -> Answer:
        if self.allows_no_preference and form.get(self.answer_field) == NONE_PICKED:
            return {"best": None}
        if (best := whole_number(form, self.answer_field)) is None:
            raise InputError(NOT_AN_OPTION)
        return {"best": best}

    def checked_answer(self, answer: Answer, trial: Trial) -> Answer:
        if answer["best"] is not None and not 1 <= answer["best"] <= len(trial.shown):
            raise InputError(NOT_AN_OPTION)
        return answer

    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        second, first = np.sort(appeal)[-2:]
        if self.allows_no_preference and first - second < _UNNOTICED_LEAD:
            return {"best": None}
        return {"best": int(appeal.argmax()) + 1}

    def passes_check(self, answer: Answer, trial: Trial) -> bool:
        return answer["best"] is not None and INTACT in trial.shown[answer["best"] - 1]

    def habits_of(self, trials: Sequence[AnsweredTrial]) -> list[str]:
        picks = [(trial.answer["best"], len(trial.shown)) for trial in trials if _chosen(trial)]
        flags = []
        if habits.sameness_p(picks) < habits.SAMENESS_P:
            flags.append("position")
        if _repeats_at_chance(trials):
            flags.append("repeats")
        return flags

    def habit_rules(self, repeats: int) -> dict[str, str]:
        rules = {"position": f"p < {habits.SAMENESS_P}"}
        if repeats >= habits.FEWEST_REPEATS:
            rules["repeats"] = f"of {repeats}"
        return rules

    def cells(self, shown: Shown, answer: Answer) -> tuple[object, ...]:
        if not answer:  # a tie, which has one option
            return write_options(shown), write_option(shown[0]), "", None
        if (position := answer["best"]) is None:
            return write_options(shown), NO_PREFERENCE, "", None
        chosen = write_option(shown[position - 1])
        return write_options(shown), chosen, self.worst_cell(shown, answer), position

    def worst_cell(self, shown: Shown, answer: Answer) -> str:
        return ""

    def simulator_settings(self) -> dict[str, Any]:
        return super().simulator_settings() | {"no_preference": self.allows_no_preference}


def _chosen(trial: AnsweredTrial) -> Sequence[str]:
    """The methods of the option that was picked, which are none for no preference."""
    return trial.shown[trial.answer["best"] - 1] if trial.answer["best"] else ()


def _repeats_at_chance(trials: Sequence[AnsweredTrial]) -> bool:
    """Whether enough trials were repeated, and no more got the same pick than guessing gives."""
    pairs = habits.repeated(trials)
    consistent = [again for first, again in pairs if _chosen(first) == _chosen(again)]
    by_chance = sum(1 / len(again.shown) for _, again in pairs)
    return len(pairs) >= habits.FEWEST_REPEATS and len(consistent) <= by_chance
