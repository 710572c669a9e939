"""Whether the statistics keep their promises in seeded simulations, and how fast they are."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.common import installation, measured, row, run_parts
from studysite.stats.estimation.result import Result, result_of
from studysite.stats.estimation.rules import Rules
from studysite.stats.power import durations, planner
from studysite.stats.power.simulation import Design, Tastes, simulate, simulated_table
from studysite.stats.tables.table import vote_table

TASTES = {
    "typical": Tastes(),
    "strong": Tastes(0.6, 1.2, merged=0.35, near_twins=0.35),
    "one pair merges": Tastes(merged=0.7, same_pair=True),
}
ADVANTAGE = 0.45
BY_DATASET = Tastes(by_dataset=1.5)
DESIGNS = {
    "The paper's: 10 people, the same 100 photos": Design(10, 100, 4),
    "The same with five methods": Design(10, 100, 5),
    "40 x 25, rotating through 1,000": Design(40, 1000, 4, 25, 2),
    "20 x 25, through 600": Design(20, 600, 4, 25, 2),
    "20 x 16, through 600": Design(20, 600, 4, 16, 2),
    "20 x 16, through 600, best and worst": Design(20, 600, 4, 16, 2, best_and_worst=True),
    "40 x 25, pairs with a main method": Design(40, 1000, 4, 25, 2, 2, has_primary=True),
    "40 x 25, all pairs": Design(40, 1000, 4, 25, 2, 2),
    "40 x 25, 4 of 12 methods": Design(40, 1008, 12, 25, 2, 4),
    "40 x 25, looks at 20 and 30": Design(40, 1000, 4, 25, 2, looks=(20, 30)),
}
TASKS: dict[str, dict[str, Any]] = {
    "no preference": {"no_preference": True},
    "rank": {"task": "rank"},
    "rate": {"task": "rate"},
    "rate, one at a time": {"task": "rate", "one_at_a_time": True},
    "draw": {"task": "draw"},
}
# Favourites cancel exactly: each dataset, shape and group favours as many methods as the others.
STRONG = Tastes(0.6, 1.2, near_twins=0.2, by_dataset=1.5, by_shape=1, by_group=1)
TWO_GROUPS = (("expert", 12), ("novice", 12))
EQUALS = {
    "24 x 20, 4 methods, 4 datasets": (Design(24, 400, 4, 20, 2, datasets=(100,) * 4), STRONG),
    "The same in pairs with a main method": (
        Design(24, 400, 4, 20, 2, 2, has_primary=True, datasets=(100,) * 4),
        STRONG,
    ),
    "24 x 20, 3 of 6 methods": (Design(24, 300, 6, 20, 2, 3, datasets=(50,) * 6), STRONG),
    "20 x 24, 3 methods, 30 photos at 3 shapes": (Design(20, 30, 3, 24, shapes=3), STRONG),
    "12 x 36, 3 methods, 12 photos each seen at 3 shapes": (
        Design(12, 12, 3, 36, shapes=3),
        STRONG,
    ),
    "2 groups of 12 x 20, 2 methods": (Design(24, 200, 2, 20, 2, groups=TWO_GROUPS), STRONG),
    "2 groups, 2 shapes and 4 datasets, in pairs": (
        Design(24, 80, 4, 24, 2, 2, datasets=(20,) * 4, shapes=2, groups=TWO_GROUPS),
        STRONG,
    ),
    "20 x 20, 3 methods, of which one pair merges on 70%": (
        Design(20, 100, 3, 20),
        Tastes(0.6, 1.2, merged=0.7, same_pair=True),
    ),
    "20 x 20, 2 methods that merge on 80%": (Design(20, 100, 2, 20), Tastes(0.6, 1.2, merged=0.8)),
    "6 opinionated people x 50, 2 methods": (Design(6, 50, 2), Tastes(2)),
    "11 opinionated people x 50, 2 methods": (Design(11, 50, 2), Tastes(2)),
    "11 opinionated people x 20, 6 methods": (Design(11, 20, 6), Tastes(2, 0.3)),
    "30 x the same 6 photos, 2 methods": (Design(30, 6, 2), Tastes(0.6, 1.2)),
    "30 x the same 12 photos, 3 methods": (Design(30, 12, 3), Tastes(0.6, 1.2)),
}
_STUDIES_OF_EQUALS = 10_000


def _whole_studies(design: Design, tastes: Tastes, advantage: float, count: int) -> list[Result]:
    """The results of simulated studies, each analysed from its vote table as a real one is."""
    rng, rules = np.random.default_rng(1), Rules("m0" if design.has_primary else "")
    return [
        result_of(vote_table(simulated_table(design, tastes, advantage, rng)).votes, rules)
        for _ in range(count)
    ]


def _findings(design: Design, tastes: Tastes, advantage: float, count: int = 4000) -> np.ndarray:
    """The findings of simulated studies, as (comparison, study). Each 200 share an allocation."""
    rng, at_once, batches = np.random.default_rng(0), 200, []
    for seed in range(count // at_once):
        seeded = replace(design, seed=seed)
        outcomes = simulate(seeded.trials, tastes, advantage, at_once, rng)
        batches.append(planner.findings(seeded, outcomes))
    return np.concatenate(batches, axis=1)


def few() -> None:
    """False findings among a few people whose tastes differ strongly, on 100 photos."""
    row("methods", *range(3, 11))
    for methods in (2, 3, 4):
        designs = (Design(people, 100, methods) for people in range(3, 11))
        row(
            methods,
            *(f"{_findings(design, Tastes(2), 0).any(axis=0).mean():.1%}" for design in designs),
        )


def errors() -> None:
    """False findings, and how often intervals cover the truth."""
    row("people x photos", "tastes", "false findings", "picks", "preferences", "strengths")
    for people, photos, count in ((8, 20, 400), (10, 100, 300), (50, 20, 300), (10, 500, 200)):
        for name, tastes in TASTES.items():
            design = Design(people, photos, 4)
            studies = _whole_studies(design, tastes, ADVANTAGE, count)
            picks = [
                [
                    (method.picks.net, method.picks.low, method.picks.high)
                    for method in study.methods.values()
                ]
                for study in studies
            ]
            preferences = [
                [
                    (pair.preference, pair.preference_low, pair.preference_high)
                    for pair in study.comparisons
                ]
                for study in studies
            ]
            strengths = [
                [
                    (method.strength, method.strength_low, method.strength_high)
                    for method in study.methods.values()
                ]
                for study in studies
            ]
            false_rate = _findings(design, tastes, 0).any(axis=0).mean()
            covered = map(_coverage, (picks, preferences, strengths))
            row(f"{people} x {photos}", name, *(f"{rate:.1%}" for rate in (false_rate, *covered)))


def _coverage(estimates: list) -> float:
    """How often intervals cover the mean over all studies. `estimates` is (study, what, 3)."""
    value, low, high = np.array(estimates, dtype=float).transpose(2, 0, 1)
    truth = np.nanmean(value, axis=0)
    return ((low <= truth) & (truth <= high))[np.isfinite(low)].mean()


def designs() -> None:
    """The power, the time and the false findings of each design."""
    row(
        "design",
        "trials",
        "minutes in all",
        "power, one test",
        "power, Holm",
        "false",
        "by dataset",
    )
    for name, design in DESIGNS.items():
        outcomes = simulate(design.trials, Tastes(), ADVANTAGE, 1500, np.random.default_rng(0))
        power_alone = (
            planner.means_of(design, outcomes, 0, 1, design.participants).p() < 0.05
        ).mean()
        power, false_rate = (
            _findings(design, Tastes(), ADVANTAGE)[0].mean(),
            _findings(design, Tastes(), 0).any(axis=0).mean(),
        )
        with_datasets = replace(
            design, datasets=(design.images // design.methods,) * design.methods
        )
        by_dataset = _findings(with_datasets, BY_DATASET, 0).any(axis=0).mean()
        minutes = design.participants * durations.minutes(design, Tastes())
        row(
            name,
            design.participants * design.visit,
            f"{minutes:.0f}",
            f"{power_alone:.2f}",
            f"{power:.2f}",
            f"{false_rate:.1%}",
            f"{by_dataset:.1%}",
        )


def tasks() -> None:
    """False findings of each task, among methods that are equal overall."""
    error = np.sqrt(0.05 * 0.95 / _STUDIES_OF_EQUALS)
    row(f"{_STUDIES_OF_EQUALS:,} studies each; standard error {error:.2%} at 5%", *TASKS)
    for name, (design, tastes) in EQUALS.items():
        found = (
            _findings(replace(design, **settings), tastes, 0, _STUDIES_OF_EQUALS)
            for settings in TASKS.values()
        )
        row(name, *(f"{by_study.any(axis=0).mean():.1%}" for by_study in found))


def predictions() -> None:
    """The planner's power beside that of whole simulated studies."""
    row("design", "planned power", "in 300 whole studies")
    for name, design in DESIGNS.items():
        if not design.looks and design.methods < 12:
            design = replace(design, shared_photos=0)
            studies = _whole_studies(design, Tastes(), ADVANTAGE, 300)
            leads = [pair for study in studies for pair in study.comparisons if pair.a == "m0"]
            choices = np.mean([study.choices / study.votes for study in studies])
            gap = float(np.mean([pair.difference for pair in leads]) / choices)
            row(
                name,
                f"{planner.plan(design, gap).power:.2f}",
                f"{np.mean([bool(pair.significant) for pair in leads]):.2f}",
            )


def speed() -> None:
    """The time and memory that `analyse` and `plan` take."""
    with installation() as site:
        for people, methods in ((10, 5), (1000, 5), (10_000, 5), (10_000, 12)):
            table = simulated_table(
                Design(people, 10_000, methods, 100, 2),
                Tastes(),
                ADVANTAGE,
                np.random.default_rng(0),
            )
            table.assign(dataset=table["image"].str[-1]).to_csv(
                site.folder / "votes.csv", index=False
            )
            figures = measured("analyse", site.folder / "votes.csv", "--json")
            row(
                f"analyse, {len(table):,} votes, {methods} methods",
                "{:.1f} s | {:.0f} MB".format(*figures),
            )
    for people, photos, methods in ((10, 100, 4), (50, 500, 5), (200, 1000, 12)):
        figures = measured(
            "plan", f"--participants={people}", f"--images={photos}", f"--methods={methods}"
        )
        row(
            f"plan, {people} x {photos}, {methods} methods", "{:.1f} s | {:.0f} MB".format(*figures)
        )
    row("--help", "{:.2f} s | {:.0f} MB".format(*measured("--help")))


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (few, errors, designs, tasks, predictions, speed)})
