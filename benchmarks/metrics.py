"""Whether the predictors' intervals keep their promise, and what predicts FCDB's real votes."""

import json
import tempfile
import time
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import FCDB, row, run_parts
from cropping.evaluation.metrics import has_equal_area
from cropping.tables.reading import CORNERS
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.metrics import metrics_of
from studysite.stats.estimation.metrics.measuring import AREA, DISPLACEMENT, IOU
from studysite.stats.estimation.rules import Rules
from studysite.stats.exports.archive import DESIGN_FILE, FORMAT, VOTES_FILE
from studysite.stats.exports.pooling import read_studies
from studysite.stats.power.simulation import Design, Tastes, simulated_table
from studysite.stats.tables.photo_tables import CROPS_FILE, PHOTOS_FILE, REFERENCES_FILE
from studysite.stats.tables.table import FREE, vote_table
from studysite.stats.wording import decimal, percent, with_interval
from tests.stats.predicted import random_photo_tables, simulated_predictions

STRONG, OPINIONATED = Tastes(0.6, 1.2), Tastes(2)
DESIGNS = {
    "choose: 10 x the same 40 photos, 4 methods": (Design(10, 40, 4), STRONG),
    "best and worst: 20 x 16, through 100": (Design(20, 100, 4, 16, best_and_worst=True), STRONG),
    "pairs: 24 x 20, through 60, 2 of 6 methods": (Design(24, 60, 6, 20, 2, 2), STRONG),
    "rank: 12 opinionated people x 30, 3 methods": (Design(12, 30, 3, task="rank"), OPINIONATED),
    "rate: 20 x 24, 12 photos at 3 shapes": (Design(20, 12, 3, 24, shapes=3, task="rate"), STRONG),
}
_STUDIES, _ADVANTAGE = 120, 1.0


def intervals() -> None:
    """How often a useless predictor beats chance, and how often intervals cover the truth."""
    row(
        f"{_STUDIES} studies of 7 predictors, twice",
        "useless, yet above chance",
        "any of the 7, after Holm",
        "covered: agreement",
        "rank correlation",
        "other people",
    )
    for name, (design, tastes) in DESIGNS.items():
        useless, useful = (
            simulated_predictions(design, tastes, advantage, _STUDIES)
            for advantage in (0, _ADVANTAGE)
        )
        tested = [list(study.predictors.values()) for study in useless]
        alone = np.mean([[(each.agreement.low or 0) > 0.5 for each in study] for study in tested])
        at_all = np.mean([any(each.beats_chance for each in study) for study in tested])
        covered = [
            _coverage([[getattr(each, what) for each in one.predictors.values()] for one in useful])
            for what in ("agreement", "correlation")
        ]
        of_people = _coverage([[study.people.agreement] for study in useful])
        row(name, *map(percent, (alone, at_all, *covered, of_people)))


def _coverage(estimates: list) -> float:
    """How often intervals cover the mean over all studies. `estimates` is (study, predictor)."""
    numbers = np.array([list(map(astuple, study)) for study in estimates], dtype=float)
    value, low, high = numbers.transpose(2, 0, 1)
    truth = value.mean(axis=0)
    return ((low <= truth) & (truth <= high))[np.isfinite(low)].mean()


def fcdb() -> None:
    """What predicts the votes on pairs of crops of FCDB's test photos.

    FCDB counts votes and names no voters. So each vote stands as a person of its own, and the
    intervals allow for photos alone: they are too narrow if few people gave most votes.
    """
    references = pd.read_csv(FCDB / "crops.csv").query("split == 'test'")
    pairs = pd.read_csv(FCDB / "pairs.csv").query("image in @references.image")
    is_equal = has_equal_area(_boxes(pairs))
    row("pairs", "predictor", "agreement", "rank correlation", "votes", "photos")
    for kind, part in {"all": pairs, "of equal area": pairs[is_equal]}.items():
        with tempfile.TemporaryDirectory() as folder:
            _write_export(Path(folder), part, references)
            prediction = analyse(*read_studies([Path(folder)])).metrics.prediction
        predictors = {name: prediction.predictors[name] for name in (IOU, DISPLACEMENT, AREA)}
        for name, each in (predictors | {"other people": prediction.people}).items():
            agreement = with_interval(percent, *astuple(each.agreement))
            correlation = with_interval(decimal, *astuple(each.correlation))
            row(kind, name, agreement, correlation, each.pairs, each.photos)


def _boxes(pairs: pd.DataFrame) -> np.ndarray:
    columns = [f"{side}_{corner}" for side in "ab" for corner in CORNERS]
    return pairs[columns].to_numpy().reshape(-1, 2, 4)


def _write_export(folder: Path, pairs: pd.DataFrame, references: pd.DataFrame) -> None:
    """Writes the pairs as a study would export them. A photo's nth crop is the method `cn`."""
    crops = pd.DataFrame(_boxes(pairs).reshape(-1, 4), columns=list(CORNERS))
    crops["image"] = pairs["image"].to_numpy().repeat(2)
    crops["method"] = "c" + crops.groupby("image").cumcount().astype(str)
    sides = crops["method"].to_numpy().reshape(-1, 2)
    trials = crops.assign(chosen=crops["method"], shown=np.repeat(list(map("|".join, sides)), 2))
    votes = trials.loc[trials.index.repeat(pairs[["a_votes", "b_votes"]].to_numpy().ravel())]
    photos = pd.DataFrame(
        [(name, *Image.open(FCDB / "images" / name).size) for name in pairs["image"].unique()],
        columns=["image", "width", "height"],
    )
    tables = {
        VOTES_FILE: votes[["image", "shown", "chosen"]].assign(participant=range(len(votes))),
        CROPS_FILE: crops.assign(aspect=FREE),
        REFERENCES_FILE: references.assign(aspect=FREE),
        PHOTOS_FILE: photos,
    }
    for name, table in tables.items():
        table.assign(study="fcdb").to_csv(folder / name, index=False)
    design = {
        "format": FORMAT,
        "opened": None,
        "settings": {"slug": "fcdb", "methods": []},
        "rules": {"titles": {}},
        "methods": {},
        "photos": [],
    }
    (folder / DESIGN_FILE).write_text(json.dumps(design))


def speed() -> None:
    """The seconds of processor time that the metrics add to an analysis."""
    row("votes on 10,000 photos, 5 methods", "reading and analysis", "metrics")
    for people, task in ((1000, "choose"), (10_000, "choose"), (1000, "rank")):
        design, rng = Design(people, 10_000, 5, 100, task=task), np.random.default_rng(0)
        frame = simulated_table(design, Tastes(), _ADVANTAGE, rng).assign(study="")
        photo_tables = random_photo_tables(design, rng)
        started = time.process_time()
        table = vote_table(frame, (), photo_tables)
        overall = analyse(replace(table, photo_tables={})).overall
        analysed = time.process_time()
        metrics_of(table.votes, table.photo_tables, overall, Rules())
        seconds = analysed - started, time.process_time() - analysed
        row(f"{len(frame):,}, {task}", *(f"{each:.1f} s" for each in seconds))


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (intervals, fcdb, speed)})
