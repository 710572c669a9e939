"""How often splits and further waves find what is not there, in seeded simulations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.common import row, run_parts
from studysite.stats.arrays import Floats, Ints
from studysite.stats.clusters import LEVEL, Clusters
from studysite.stats.estimation.differences import ValueClusters
from studysite.stats.power.simulation import Design


@dataclass(frozen=True)
class Crowd:
    """A simulated study. Tastes are standard deviations, in log-odds."""

    groups: tuple[int, ...]  # their sizes
    photos: int = 40
    visit: int | None = None
    methods: int = 2
    shapes: int = 1
    datasets: int = 2
    by_person: tuple[float, ...] = (0.5,)  # in each group; the last goes for the rest
    by_photo: float = 0.8
    by_dataset: float = 0.0  # the lead of a dataset's favourite; the methods take turns at that
    by_group: float = 0.0  # the same for groups
    mixed: float = 0.3  # a group's or shape's taste for a photo, and a person's for a shape

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Who sees which photo at which shape. Each group is allocated by itself."""
        parts = []
        for group, size in enumerate(self.groups):
            trials = Design(size, self.photos, self.methods, self.visit, seed=group).trials
            person = trials.participant + sum(self.groups[:group])
            parts.append(pd.DataFrame({"participant": person, "image": trials.image, "group": group}))
        table = pd.concat(parts, ignore_index=True)
        turn = table.groupby("image").cumcount() + table["image"] // self.datasets
        return table.assign(aspect=turn % self.shapes, dataset=table["image"] % self.datasets)

    def appeal(self, rng: np.random.Generator) -> Floats:
        """How much each method appeals in each trial, as (trial, method). All are equal overall."""
        person, photo, group, shape, dataset = (
            self.trials[name].to_numpy()
            for name in ("participant", "image", "group", "aspect", "dataset")
        )

        def taste(*keys: Ints) -> Floats:
            return rng.standard_normal((*(key.max() + 1 for key in keys), self.methods))[keys]

        def favourite(key: Ints) -> Floats:
            return np.eye(self.methods)[key % self.methods]

        spread = np.array(self.by_person)[group.clip(max=len(self.by_person) - 1), None]
        mixed = taste(group, photo) + taste(shape, photo)
        if self.shapes > 1:
            mixed += taste(person, shape)
        return np.asarray(
            spread * taste(person)
            + self.by_photo * taste(photo)
            + self.mixed * mixed
            + self.by_dataset * favourite(dataset)
            + self.by_group * favourite(group)
            + rng.gumbel(size=(len(person), self.methods))
        )


def rate_of_findings(crowd: Crowd, column: str, studies: int) -> float:
    """The part of the studies in which some comparison is shown to differ by this column."""
    rng, trials = np.random.default_rng(0), crowd.trials
    value = trials[column].to_numpy()
    clusters = Clusters(trials["participant"].to_numpy(), trials["image"].to_numpy())
    by_value = ValueClusters(clusters, value, value.max() + 1)
    pairs, everyone = list(zip(*np.triu_indices(crowd.methods, 1))), np.ones(len(value), bool)
    found = 0
    for _ in range(studies):
        won = np.eye(crowd.methods)[crowd.appeal(rng).argmax(axis=1)]
        tests = [by_value.differences(won[:, a] - won[:, b], everyone).p for a, b in pairs]
        if min(min(p.values()) * len(p) for p in tests) * len(pairs) < LEVEL:
            found += 1
    return found / studies


def between() -> None:
    """False findings between groups that have the same taste on average."""
    tastes = {
        "typical": {},
        "strong": {"by_person": (1.5,), "by_photo": 1.2, "by_dataset": 1.5},
        "the first group varies more": {"by_person": (1.0, 0.3)},
        "the first varies less": {"by_person": (0.3, 1.0)},
    }
    row("people", *tastes)
    for groups in ((5, 6), (3, 30), (12, 30), (30, 30), (4, 8, 12)):
        crowds = (Crowd(groups, **taste) for taste in tastes.values())
        row(groups, *(f"{rate_of_findings(crowd, 'group', 1000):.1%}" for crowd in crowds))


if __name__ == "__main__":
    run_parts({"between": between})
