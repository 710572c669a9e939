"""Put all options in order. An answer is `{"ranks": [...]}`: each option's, of which 1 is best."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cropping.geometry.boxes import Floats
from studysite.stats.measures import RANKING
from studysite.stats.tables.notation import write_options
from studysite.trials import habits
from studysite.trials.base import INTACT, Answer, AnsweredTrial, Shown, Trial
from studysite.trials.by_option import NumberForEachOption

# As many as a trial can have options.
_PLACES = (_("1st"), _("2nd"), _("3rd"), _("4th"), _("5th"), _("6th"), _("7th"), _("8th"), _("9th"))


class Rank(NumberForEachOption):
    name, title = "rank", "Rank them all"

    template = "trials/rank.html"
    script = "trials/rank.js"
    question = _("Rank them, best first")
    number_name, answer_field, answer_key = "rank", "rank-1", "ranks"
    refusal = "a ranking gives each of its trial's options a place of its own"

    habits = habits.POSITION | habits.REPEATS

    columns = ("shown", "ranking")

    measure = RANKING
    asked_for = "a ranking of them all, from best to worst"

    def instructions(self) -> str:
        if self.values["question"]:
            goal = gettext("**Put them in order by the question above them, best first.**")
        else:
            goal = gettext("**Put them in order, from best to worst.** Go by your own taste.")
        how = gettext(
            "Click or tap the best picture, then the next best, and so on, or press their numbers."
            " Tap one again to take it back. Then press “Confirm”. The magnifier shows a picture"
            " larger."
        )
        return f"{self.introduction()} {goal}\n\n{how}"

    def labels(self, options: int | None = None) -> list[str]:
        return [str(place) for place in _PLACES[:options]]

    def are_allowed(self, numbers: Sequence[int]) -> bool:
        return sorted(numbers) == list(range(1, len(numbers) + 1))

    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        return {"ranks": (np.argsort(-appeal).argsort() + 1).tolist()}

    def passes_check(self, answer: Answer, trial: Trial) -> bool:
        return INTACT in trial.shown[answer["ranks"].index(1)]

    def habits_of(self, trials: Sequence[AnsweredTrial]) -> list[str]:
        flags = []
        if _sameness_p(trials) < habits.SAMENESS_P:
            flags.append("position")
        if self._repeats_at_chance(trials):
            flags.append("repeats")
        return flags

    def habit_rules(self, repeats: int) -> dict[str, str]:
        rules = {"position": f"for the first place or the whole order, p < {habits.SAMENESS_P}"}
        if repeats >= habits.FEWEST_REPEATS:
            rules["repeats"] = f"at most half of the pairs in {repeats} kept their order"
        return rules

    def cells(self, shown: Shown, answer: Answer) -> tuple[object, ...]:
        ranks = answer.get("ranks", [1])  # a tie has one option
        ranking = [option for _, option in sorted(zip(ranks, shown, strict=True))]
        return write_options(shown), write_options(ranking)

    def _repeats_at_chance(self, trials: Sequence[AnsweredTrial]) -> bool:
        """Whether enough trials were repeated, and at most half their pairs kept their order."""
        repeats, kept = habits.repeated(trials), []
        for repeat in repeats:
            first, again = map(self.numbers_by_option, repeat)
            kept += [
                (first[a] < first[b]) == (again[a] < again[b])
                for a, b in itertools.combinations(first, 2)
            ]
        return len(repeats) >= habits.FEWEST_REPEATS and kept.count(True) <= kept.count(False)


def _sameness_p(trials: Sequence[AnsweredTrial]) -> float:
    """How likely someone who ignores position is to keep to one first place or order this much."""
    rankings = [tuple(trial.answer["ranks"]) for trial in trials]
    p_values = [habits.sameness_p([(ranks.index(1), len(ranks)) for ranks in rankings])]
    for size in {len(ranks) for ranks in rankings} - {2}:  # a pair's order is its first place
        orders = [(ranks, math.factorial(size)) for ranks in rankings if len(ranks) == size]
        p_values.append(habits.sameness_p(orders))
    return min(p_values) * len(p_values)  # Bonferroni's correction
