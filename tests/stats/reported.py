"""Analyses of every task, with shapes, groups, a question and waves, for tests of reports."""

import numpy as np
import pandas as pd

from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.rules import Rules, WaveRules
from studysite.stats.tables.table import vote_table
from tests.stats import answers

TASKS = {
    "choose": answers.choices,
    "rank": answers.rankings,
    "rate": answers.ratings,
    "draw": answers.drawings,
}
SCALE = ["Bad", "Poor & 50% off", "Fair", "Good", r"=Excellent \input{x}"]
QUESTION = "../Años $x$"


def split_table(task, seed=0, **design):
    """Photos have a dataset and a shape, and people a group and an answer."""
    table = TASKS[task](np.random.default_rng(seed), **{"lead": 0.8} | design)
    photo, person = (table[name].str[1:].astype(int) for name in ("image", "participant"))
    return table.assign(
        dataset=np.where(photo % 2, "street", "nature"),
        aspect=np.where(photo % 4 < 2, "free", "1:1"),
        group=np.where(person % 2, "expert", "novice"),
        **{QUESTION: np.where(person % 4 < 2, "=1+1", "over 50% & _more_")},
    )


def split_analysis(task, titles=(), **design):
    names = {f"m{index}": title for index, title in enumerate(titles)}
    rules = Rules(titles=names, scale=SCALE, by=[QUESTION])
    return analyse(vote_table(split_table(task, **design), rules.by), rules)


def extended_analysis(task, held=False):
    """A second wave added the method m2, after the first one's tests had been seen."""
    rng = np.random.default_rng(0)
    first = TASKS[task](rng, methods=2, merged=0, lead=0.8).assign(wave="1")
    second = TASKS[task](rng, people=10, methods=3, lead=0.8).assign(wave="2")
    second["participant"] += "b"
    waves = [WaveRules(1, ["m0", "m1"]), WaveRules(2, ["m2"], follows_a_look=True)]
    titles = {"m0": "Ours", "m1": "Old rival", "m2": "New rival"}
    rules = Rules(titles=titles, scale=SCALE, waves=waves, held=held)
    return analyse(vote_table(pd.concat([first, second], ignore_index=True)), rules)
