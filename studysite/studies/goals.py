"""What a researcher may want to know. Each goal has a preset, which the form starts from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from studysite.studies.conditions import task_of


class Goal(NamedTuple):
    preset: str
    task: str
    question: str
    line: str
    settles: tuple[str, ...] = ()  # taken from its preset, whatever was typed, as the task is
    needs_primary: bool = False


HEAD_TO_HEAD = Goal(
    "head-to-head",
    "choose",
    "Is mine better than each rival?",
    "People pick from pairs.",
    settles=("options_per_trial",),
    needs_primary=True,
)
BEST = Goal("recommended", "choose", "Which is best?", "People pick from all.", ("primary",))
GOALS = {
    goal.preset: goal
    for goal in (
        HEAD_TO_HEAD,
        BEST,
        Goal("rank", "rank", "In what order do they come?", "People rank all."),
        Goal("rate", "rate", "How good is each?", "People rate each crop."),
        Goal("draw", "draw", "What would people crop?", "People draw their own."),
    )
}


def goal_of(values: Mapping[str, Any]) -> Goal:
    """The goal that these values name if it has their task, and else the one that fits them."""
    task = task_of(values).name
    named = GOALS.get(values.get("goal") or "")
    if named and named.task == task:
        return named
    if task == HEAD_TO_HEAD.task:
        is_in_pairs = str(values.get("options_per_trial")) == "2"
        return HEAD_TO_HEAD if values.get("primary") and is_in_pairs else BEST
    return next((goal for goal in GOALS.values() if goal.task == task), BEST)
