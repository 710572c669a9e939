"""Pick the best, and then the worst. An answer is `{"best": position, "worst": position}`.

No preference has neither.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from studysite.stats.measures import BEST_AND_WORST
from studysite.stats.tables.notation import write_option
from studysite.trials.base import Answer, FormData, Shown, Trial, whole_number
from studysite.trials.best import NOT_AN_OPTION, Best


class BestAndWorst(Best):
    settings = {
        **Best.settings,
        "best_and_worst": forms.BooleanField(
            label="Pick the worst too",
            help_text="It finds a gap with fewer trials, and each takes a little longer.",
            initial=False,
            required=False,
        ),
    }

    measure = BEST_AND_WORST
    asked_for = "the best and the worst"

    def __init__(self, values: Mapping[str, Any], trial_size: int) -> None:
        super().__init__(values, trial_size)
        self.asks_for_worst = trial_size > 2  # in a study of pairs, it is the other option
        self.second_question = (
            _("And which is worst?") if values["question"] else _("And which looks worst?")
        )
        if self.asks_for_worst:
            self.template, self.script = "trials/best_and_worst.html", "trials/best-and-worst.js"

    @classmethod
    def applies_to(cls, values: Mapping[str, Any]) -> bool:
        return super().applies_to(values) and bool(values["best_and_worst"])

    def instructions(self) -> str:
        if not self.asks_for_worst:
            return super().instructions()
        if self.values["question"]:
            then = gettext("Then pick the one that answers it **worst**.")
        else:
            then = gettext("Then pick the one that looks **worst**.")
        return f"{super().instructions()}\n\n{then}"

    def read_answer(self, form: FormData) -> Answer:
        answer = super().read_answer(form)
        if answer["best"] is None and ("best" in form or "worst" in form):
            raise InputError("an answer of no preference has no best or worst")
        if "best" in form:  # a plain form's second page, whose button is the worst
            return {"best": whole_number(form, "best") or 0, "worst": answer["best"]}
        return answer | {"worst": whole_number(form, "worst")}

    def partial_answer(self, answer: Answer) -> Answer:
        lacks_worst = self.asks_for_worst and answer["best"] is not None and answer["worst"] is None
        return {"best": answer["best"]} if lacks_worst else {}

    def read_partial_answer(self, query: FormData) -> Answer:
        best = whole_number(query, "best")
        return {"best": best} if self.asks_for_worst and best else {}

    def checked_answer(self, answer: Answer, trial: Trial) -> Answer:
        best = super().checked_answer(answer, trial)["best"]
        if best is None:
            return {"best": None, "worst": None}
        others = [position for position in range(1, len(trial.shown) + 1) if position != best]
        worst = others[0] if len(others) == 1 else answer["worst"]
        if worst not in others:
            raise InputError(NOT_AN_OPTION)
        return {"best": best, "worst": worst}

    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        return super().simulated_answer(appeal, trial, rng) | {"worst": int(appeal.argmin()) + 1}

    def worst_cell(self, shown: Shown, answer: Answer) -> str:
        return write_option(shown[answer["worst"] - 1])

    def simulator_settings(self) -> dict[str, Any]:
        return super().simulator_settings() | {"best_and_worst": True}
