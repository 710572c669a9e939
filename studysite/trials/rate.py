"""Rate each option on a scale. An answer is `{"ratings": [...]}`: each option's, 1 being worst."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django import forms
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from cropping.geometry.boxes import Floats
from studysite.stats.measures import RATING
from studysite.stats.tables.notation import write_option
from studysite.stats.tables.table import VOTE
from studysite.trials import habits
from studysite.trials.base import INTACT, Answer, AnsweredTrial, Shown, Trial
from studysite.trials.by_option import NumberForEachOption
from studysite.trials.fields import FEWEST_POINTS, MOST_POINTS, ScaleField

GAICD_GRADES = (
    gettext_noop("Bad"),
    gettext_noop("Poor"),
    gettext_noop("Fair"),
    gettext_noop("Good"),
    gettext_noop("Excellent"),
)
LOWEST = 1
_KEYS = "1234567890-"  # a keyboard's top row
_OWN_NUMBER = re.compile(r"[-+−]?\d+([.,]\d+)?\b")
_LINES_A_LABEL = 3
_FEWEST_RATINGS, _SAME_SHARE = 10, 0.95


class Point(NamedTuple):
    """A point of the scale, as participants see it."""

    label: str
    key: str  # that gives it, if one does
    is_numbered: bool  # on the page, because its label is not


class Rate(NumberForEachOption):
    name, title = "rate", "Rate each one"
    settings = {
        "scale": ScaleField(
            label="Scale",
            help_text=f"{FEWEST_POINTS} to {MOST_POINTS} labels, one a line, worst first. Empty for"
            f" GAICD's grades in the study's language: {', '.join(GAICD_GRADES)}.",
            initial=[],
            required=False,
        ),
        "one_at_a_time": forms.BooleanField(
            label="Show one crop at a time",
            help_text="Each is then judged by itself. Side by side is quicker.",
            initial=False,
            required=False,
        ),
    }

    fewest_methods = 1
    skips_ties = False

    template = "trials/rate.html"
    script = "trials/rate.js"
    question = _("How good does each look?")
    check_instruction = _("If a picture is scrambled, give it the lowest rating.")
    number_name, answer_field, answer_key = "rating", "rating-1", "ratings"
    refusal = "each of a trial's options needs one of the scale's ratings"

    habits = {"one_rating": "gave nearly everything one rating"} | habits.REPEATS

    columns = ("method", "rating")
    detail_columns = ("position",)

    measure = RATING

    def __init__(self, values: Mapping[str, Any], trial_size: int) -> None:
        self.shows_one_at_a_time = bool(values["one_at_a_time"]) or trial_size == 1
        if self.shows_one_at_a_time:
            self.question = _("How good does this crop look?")
        super().__init__(values, trial_size)
        self.scale = tuple(values["scale"]) or GAICD_GRADES
        labels = ", ".join(f"“{label}”" for label in self.scale)
        self.asked_for = f"a rating of each from 1 to {len(self.scale)} ({labels})"

    def labels(self, options: int | None = None) -> list[str]:
        return list(self.values["scale"]) or [gettext(grade) for grade in GAICD_GRADES]

    @property
    def points(self) -> list[Point]:
        """The scale's buttons. Labels with numbers, such as 0 to 10, are keyed by those."""
        labels = self.labels()
        numbers = [_OWN_NUMBER.match(label) for label in labels]
        if not any(numbers):
            return [Point(label, key, True) for label, key in zip(labels, _KEYS, strict=False)]
        keys = [number[0] if number and len(number[0]) == 1 else "" for number in numbers]
        return [Point(label, key, False) for label, key in zip(labels, keys, strict=True)]

    @property
    def label_width(self) -> int:
        """How many letters wide a button has to be, to hold any label in a few lines."""
        labels = self.labels()
        words = [len(word) for label in labels for word in label.split()]
        return max(*words, round(max(map(len, labels)) / _LINES_A_LABEL))

    def instructions(self) -> str:
        if self.values["question"]:
            goal = gettext("**Rate each one by the question at the top.**")
        else:
            goal = gettext("**Rate how good each one looks to you.** Go by your own taste.")
        if self.shows_one_at_a_time:
            if self.shows_original:
                what = gettext("You will see crops one at a time, each beside its whole photo.")
            else:
                what = gettext("You will see pictures one at a time.")
            how = gettext("Click or tap a rating, or press its number.")
        else:
            what = self.introduction()
            how = gettext(
                "Click or tap a rating for the picture that is marked, or press the rating's"
                " number. To change a rating, tap its picture. Then press “Confirm”."
            )
        more = gettext("The magnifier shows a picture larger.")
        return f"{what} {goal}\n\n{how} {more}"

    def are_allowed(self, numbers: Sequence[int]) -> bool:
        return all(LOWEST <= rating <= len(self.scale) for rating in numbers)

    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        # Appeal has Gumbel noise, so its quantiles spread the ratings over the whole scale.
        quantiles = np.arange(1, len(self.scale)) / len(self.scale)
        return {"ratings": (np.digitize(appeal, -np.log(-np.log(quantiles))) + LOWEST).tolist()}

    def passes_check(self, answer: Answer, trial: Trial) -> bool:
        """Whether each ruined picture is rated lowest, or below the intact one or the middle."""
        rated = list(zip(trial.shown, answer["ratings"], strict=True))
        middle = (LOWEST + len(self.scale)) / 2
        limit = next((rating for option, rating in rated if INTACT in option), middle)
        return all(
            rating == LOWEST or rating < limit for option, rating in rated if INTACT not in option
        )

    def is_indiscriminate(self, trials: Sequence[AnsweredTrial]) -> bool:
        """Whether all pictures, ruined or not, got the very same rating."""
        return len({rating for trial in trials for rating in trial.answer["ratings"]}) == 1

    def habits_of(self, trials: Sequence[AnsweredTrial]) -> list[str]:
        flags = []
        if _has_one_rating(trials):
            flags.append("one_rating")
        if self._repeats_at_chance(trials):
            flags.append("repeats")
        return flags

    def habit_rules(self, repeats: int) -> dict[str, str]:
        rules = {"one_rating": f"{_SAME_SHARE:.0%} or more of at least {_FEWEST_RATINGS} ratings"}
        if repeats >= habits.FEWEST_REPEATS:
            rules["repeats"] = (
                f"in {repeats}, no nearer to their first ratings than to all of their ratings"
            )
        return rules

    def split(self, shown: Shown, answer: Answer) -> list[tuple[Shown, Answer]]:
        return [
            ([option], {"rating": answer["ratings"][index], "position": index + 1})
            for index, option in enumerate(shown)
        ]

    def cells(self, shown: Shown, answer: Answer) -> tuple[object, ...]:
        return write_option(shown[0]), answer["rating"], answer["position"]

    def simulator_settings(self) -> dict[str, Any]:
        own = {"scale_points": len(self.scale), "one_at_a_time": self.shows_one_at_a_time}
        return super().simulator_settings() | own

    def _repeats_at_chance(self, trials: Sequence[AnsweredTrial]) -> bool:
        """Whether repeats were no nearer to their first ratings than to all of the person's."""
        repeats = habits.repeated(trials)
        if len(repeats) < habits.FEWEST_REPEATS:
            return False
        given, changes, by_chance = np.array(_ratings(trials)), 0, 0.0
        for repeat in repeats:
            first, again = map(self.numbers_by_option, repeat)
            for option, rating in again.items():
                changes += abs(rating - first[option])
                by_chance += float(np.abs(rating - given).mean())
        return changes >= by_chance


def _ratings(trials: Sequence[AnsweredTrial]) -> list[int]:
    """Those that count, without the checks' and the repeats'."""
    return [rating for trial in trials if trial.kind == VOTE for rating in trial.answer["ratings"]]


def _has_one_rating(trials: Sequence[AnsweredTrial]) -> bool:
    ratings = _ratings(trials)
    most = max(Counter(ratings).values(), default=0)
    return len(ratings) >= _FEWEST_RATINGS and most / len(ratings) >= _SAME_SHARE
