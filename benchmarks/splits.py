"""How often splits and further waves find what is not there, in seeded simulations."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.common import row, run_parts
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.clusters import LEVEL, Clusters
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.comparisons import holm
from studysite.stats.estimation.differences import ValueClusters, as_wins, of_any
from studysite.stats.estimation.photo_rates import rate_differences, rate_of
from studysite.stats.power.simulation import Design, simulated_table
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables.table import ASPECT, GROUP, vote_table

STUDIES = 2000


@dataclass(frozen=True)
class Crowd:
    """A simulated study. Tastes are standard deviations, in log-odds."""

    groups: tuple[int, ...]  # their sizes
    photos: int = 40
    visit: int | None = None
    methods: int = 2
    scale: int = 0  # its points, if crops are rated and not picked
    shapes: int = 1
    datasets: int = 2
    tagged: tuple[int, ...] = ()  # how many photos have each value of a tag; the rest have another
    by_person: tuple[float, ...] = (0.5,)  # in each group; the last goes for the rest
    by_photo: float = 0.8
    first_tag_varies: float = 1.0  # times as much, by photo
    by_dataset: float = 0.0  # the lead of a dataset's favourite; the methods take turns at that
    by_group: float = 0.0  # the same for groups
    mixed: float = 0.3  # a group's or shape's taste for a photo, and a person's for a shape
    by_tag: float = 0.0  # a person's taste for the photos of each value
    lead: float = 0.0  # of the first method, for everyone
    merged: tuple[float, ...] = (0.0,)  # at each shape, the photos on which all crops are one
    undecided: tuple[float, ...] = (0.0,)  # in each group, the mean rate of no preference

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Who sees which photo at which shape. Each group is allocated by itself."""
        parts = []
        for group, size in enumerate(self.groups):
            trials = Design(size, self.photos, self.methods, self.visit, seed=group).trials
            person = trials.participant + sum(self.groups[:group])
            parts.append(
                pd.DataFrame({"participant": person, "image": trials.image, "group": group})
            )
        table = pd.concat(parts, ignore_index=True)
        turn = table.groupby("image").cumcount() + table["image"] // self.datasets
        tag = np.searchsorted(np.cumsum(self.tagged), table["image"], side="right")
        dataset = table["image"] % self.datasets
        return table.assign(aspect=turn % self.shapes, dataset=dataset, tag=tag)

    def appeal(self, rng: np.random.Generator) -> Floats:
        """How much each method appeals in each trial, as (trial, method)."""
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
        by_photo = np.full((len(photo), 1), self.by_photo)
        by_tag = np.zeros_like(mixed)
        if self.tagged:
            tag = self.trials["tag"].to_numpy()
            by_photo[tag == 0] *= self.first_tag_varies
            by_tag = self.by_tag * taste(person, tag)
        return np.asarray(
            spread * taste(person)
            + by_photo * taste(photo)
            + by_tag
            + self.mixed * mixed
            + self.by_dataset * favourite(dataset)
            + self.by_group * favourite(group)
            + self.lead * np.eye(self.methods)[0]
            + rng.gumbel(size=(len(person), self.methods))
        )

    def has_pick(self, rng: np.random.Generator) -> Flags:
        """Which trials are neither merged nor answered with no preference."""
        if not any((*self.merged, *self.undecided)):
            return np.ones(len(self.trials), dtype=bool)
        person, photo, group, shape = (
            self.trials[name].to_numpy() for name in ("participant", "image", "group", "aspect")
        )
        merges = rng.random((self.photos, self.shapes)) < np.resize(self.merged, self.shapes)
        habit = rng.uniform(0.5, 1.5, sum(self.groups))[person]
        rate = habit * np.resize(self.undecided, len(self.groups))[group]
        return np.asarray(~merges[photo, shape] & (rng.random(len(person)) >= rate))


def _leads(appeal: Floats, scale: int = 0) -> Floats:
    """Each trial's lead in each pair of methods: in picks or, with a scale's points, in ratings."""
    scores = (
        np.round(appeal / 2 + scale / 2).clip(1, scale)
        if scale
        else np.eye(appeal.shape[1])[appeal.argmax(axis=1)]
    )
    first, second = np.triu_indices(appeal.shape[1], 1)
    return np.asarray(scores[:, first] - scores[:, second])


def _clusters(trials: pd.DataFrame) -> Clusters:
    return Clusters(trials["participant"].to_numpy(), trials["image"].to_numpy())


def rate_of_findings(crowd: Crowd, column: str, studies: int = STUDIES) -> float:
    """The part of the studies in which some comparison is shown to differ by this column."""
    rng, value = np.random.default_rng(0), crowd.trials[column].to_numpy()
    by_value = ValueClusters(_clusters(crowd.trials), value, value.max() + 1)
    everyone = np.ones(len(value))
    found = 0
    for _ in range(studies):
        leads = _leads(crowd.appeal(rng), crowd.scale)
        leads[~crowd.has_pick(rng)] = 0
        weighted = [(lead, everyone) if crowd.scale else as_wins(lead) for lead in leads.T]
        tests = [by_value.differences(*each).p for each in weighted]
        if holm(np.array([of_any(p) if p else 1 for p in tests])).min() < LEVEL:
            found += 1
    return found / studies


def rates_of_extending(crowd: Crowd, studies: int = 2 * STUDIES) -> tuple[float, float]:
    """False findings of a researcher who adds the next wave only while nothing is found.

    Each group of the crowd is a wave. The first rate takes each pooled test as primary, and the
    second only the first wave's.
    """
    rng, wave = np.random.default_rng(0), crowd.trials["group"].to_numpy()
    so_far = [wave <= number for number in range(len(crowd.groups))]
    clusters = [_clusters(crowd.trials[rows]) for rows in so_far]
    found = np.zeros((studies, len(so_far)), dtype=bool)
    for study in range(studies):
        leads = _leads(crowd.appeal(rng))
        found[study] = [
            holm(each.means(leads[rows]).p()).min() < LEVEL
            for each, rows in zip(clusters, so_far, strict=True)
        ]
    return float(found.any(axis=1).mean()), float(found[:, 0].mean())


def between() -> None:
    """False findings between groups that have the same taste on average."""
    variants: dict[str, Callable[[Crowd], Crowd]] = {
        "typical": lambda crowd: crowd,
        "strong tastes": _with_strong_tastes,
        "the first group varies more": lambda crowd: replace(crowd, by_person=(1.0, 0.3)),
        "the first varies less": lambda crowd: replace(crowd, by_person=(0.3, 1.0)),
        "the first varies far more": lambda crowd: replace(crowd, by_person=(2.0, 0.3)),
        "far more, on 100 photos": lambda crowd: replace(crowd, by_person=(2.0, 0.3), photos=100),
        "ratings": lambda crowd: replace(crowd, scale=5, by_person=(1.0, 0.3)),
        "three methods": lambda crowd: replace(crowd, methods=3, photos=200, visit=25),
    }
    row("people", *variants)
    for groups in ((5, 6), (3, 30), (12, 30), (30, 30), (4, 8, 12)):
        rates = (rate_of_findings(vary(Crowd(groups)), "group") for vary in variants.values())
        row(", ".join(map(str, groups)), *(f"{rate:.1%}" for rate in rates))


def within() -> None:
    """False findings between shapes, or datasets, in which the methods do equally well."""
    crowds = {
        "7 people, 2 shapes": (Crowd((3, 4), 60, shapes=2), "aspect"),
        "30 people, 2 shapes": (Crowd((15, 15), 60, shapes=2), "aspect"),
        "30 people, 3 shapes, 25 of 200 photos": (Crowd((15, 15), 200, 25, shapes=3), "aspect"),
        "30 people, 2 datasets of 4 photos": (Crowd((15, 15), 8), "dataset"),
        "30 people, 2 datasets of 30 photos": (Crowd((15, 15), 60), "dataset"),
    }
    row("design", "typical", "strong tastes")
    for name, (crowd, column) in crowds.items():
        strong = replace(_with_strong_tastes(crowd), by_group=1.0, mixed=1.0)
        if column == "dataset":
            strong = replace(strong, by_dataset=0)
        row(name, *(f"{rate_of_findings(each, column):.1%}" for each in (crowd, strong)))


def tags() -> None:
    """False findings between the values of a tag, under which the methods do equally well."""
    row("photos", "typical", "strong tastes", "the first value's photos vary more")
    for *tagged, rest in ((3, 57), (6, 54), (12, 48), (30, 30), (4, 8, 12, 36), (20, 280)):
        photos = sum(tagged) + rest
        crowd = Crowd((30,), photos, min(photos, 40), tagged=tuple(tagged), by_tag=0.3, lead=0.5)
        strong = replace(crowd, by_person=(1.5,), by_photo=1.2, by_tag=1.0)
        uneven = replace(crowd, first_tag_varies=2, lead=0)
        rates = (rate_of_findings(each, "tag", STUDIES // 2) for each in (crowd, strong, uneven))
        row(", ".join(map(str, (*tagged, rest))), *(f"{rate:.1%}" for rate in rates))


def main_person() -> None:
    """How often one rate of cuts is shown to differ by tag, and its interval misses the truth."""
    rng = np.random.default_rng(0)
    row("photos", "shapes", "true rate", "shown to differ", "interval misses")
    for sizes, shapes, rate in itertools.product(((5, 40), (100, 100)), (1, 3), (0.05, 0.4)):
        photos, found, missed = np.array(sizes), 0, 0
        for _ in range(STUDIES):
            # A photo has a risk of its own, so its shapes tend to fail together.
            risks = (rng.beta(rate, 1 - rate, size) for size in sizes)
            counts = np.array([rng.binomial(shapes, risk).sum() / shapes for risk in risks])
            found += of_any(rate_differences(counts, photos).p) < LEVEL
            estimate = rate_of(counts[0], sizes[0])
            missed += not estimate.low <= rate <= estimate.high
        rates = (f"{count / STUDIES:.1%}" for count in (found, missed))
        row(", ".join(map(str, sizes)), shapes, f"{rate:.0%}", *rates)


def diluted() -> None:
    """False findings where a method is preferred alike everywhere, but wins are scarcer in part."""
    undecided, merged = (0.0, 0.5), (0.1, 0.6)
    crowds = {
        "5 and 6 people, no preference": (Crowd((5, 6), undecided=undecided), GROUP),
        "30 and 30 people, no preference": (Crowd((30, 30), undecided=undecided), GROUP),
        "7 people, merging": (Crowd((3, 4), 60, shapes=2, merged=merged), ASPECT),
        "30 people, merging": (Crowd((15, 15), 60, shapes=2, merged=merged), ASPECT),
    }
    row("design", "shown to differ")
    for name, (crowd, column) in crowds.items():
        row(name, f"{rate_of_findings(replace(crowd, lead=1.4), column):.1%}")


def tasks() -> None:
    """False findings of whole studies, each analysed from its table as a real one is."""
    groups, tastes = (("expert", 12), ("novice", 18)), Tastes(0.6, 1.2, by_dataset=1.5)
    row("task", "by group", "by shape", "in the overall verdict")
    for task in ("choose", "rank", "rate", "draw"):
        design = Design(30, 60, 2, 20, datasets=(30, 30), task=task, shapes=2, groups=groups)
        rng, found = np.random.default_rng(0), []
        for _ in range(STUDIES // 4):
            analysis = analyse(vote_table(simulated_table(design, tastes, 0, rng)))
            in_splits = [bool(analysis.splits[column].findings) for column in (GROUP, ASPECT)]
            found.append([*in_splits, "The result differs" in analysis.overall.verdict])
        row(task, *(f"{rate:.1%}" for rate in np.mean(found, axis=0)))


def power() -> None:
    """How often groups are shown to differ, if one gives a method 68% and the other its rival."""
    row("people", "shown to differ")
    for groups in ((3, 30), (5, 6), (10, 10), (10, 30)):
        rate = rate_of_findings(Crowd(groups, by_group=1.0), "group", STUDIES // 4)
        row(", ".join(map(str, groups)), f"{rate:.0%}")


def waves() -> None:
    """False findings with equal methods, if a study is extended only when nothing was found."""
    row("people in each wave", "methods", "pooled tests as primary", "the first verdict stands")
    for sizes, methods in (((20, 20), 2), ((20, 20), 4), ((20, 20, 20), 2), ((20,) * 5, 2)):
        rates = rates_of_extending(Crowd(sizes, 300, 25, methods, mixed=0))
        row(" + ".join(map(str, sizes)), methods, *(f"{rate:.1%}" for rate in rates))


def _with_strong_tastes(crowd: Crowd) -> Crowd:
    return replace(crowd, by_person=(1.5,), by_photo=1.2, by_dataset=1.5)


if __name__ == "__main__":
    parts = (between, within, tags, main_person, diluted, tasks, power, waves)
    run_parts({part.__name__: part for part in parts})
