"""Simulated studies whose crops have metrics and scores, for tests and for the benchmark."""

import itertools

import numpy as np
import pandas as pd

from cropping.tables.reading import CORNERS
from studysite.stats.estimation.metrics.measuring import SCORE_COLUMNS, Boxes, Origin
from studysite.stats.estimation.metrics.predictors import PREDICTORS, predictions
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import Rules
from studysite.stats.measures import measure_of
from studysite.stats.power.simulation import simulated_table
from studysite.stats.tables.photo_tables import CROPS_FILE, PHOTOS_FILE, REFERENCES_FILE
from studysite.stats.tables.table import vote_table

SIZE = (400, 300)


def simulated_predictions(design, tastes, advantage, studies):
    """Each predictor has a favourite method. Without an advantage, none predicts anything.

    People's tastes are for methods too, so one person's votes all lean with a predictor or against.
    """
    rng, results = np.random.default_rng(0), []
    for _ in range(studies):
        votes = vote_table(simulated_table(design, tastes, advantage, rng)).votes
        stimuli, methods = len(votes.stimuli), len(votes.methods)
        photo = pd.factorize(np.array(votes.stimulus_names))[0]
        numbers = np.array([int(name.removeprefix("m")) for name in votes.methods])
        values = {
            name: rng.normal(size=(stimuli, methods))[photo] + 2 * (numbers == index % methods)
            for index, name in enumerate(PREDICTORS)
        }
        boxes = Boxes(
            shape=[key.aspect for key in votes.stimuli],
            has_references=np.ones(stimuli, bool),
            corners=np.zeros((stimuli, methods, 4)),
            values=values,
            is_trained_on=np.zeros(stimuli, bool),
            scorers_versions=[],
            origin=Origin([], True, 1),
        )
        results.append(predictions(votes, boxes, Result(measure=measure_of(votes)), Rules()))
    return results


def random_photo_tables(design, rng, references=1):
    """The three tables of a simulated study of one shape, with random boxes and scores."""

    def with_boxes(table):
        near = rng.integers(0, 100, (len(table), 2))
        table[list(CORNERS)] = np.hstack([near, near + rng.integers(100, 200, near.shape)])
        return table.assign(aspect="free")

    images, methods = range(design.images), [f"m{number}" for number in range(design.methods)]
    crops = pd.DataFrame(itertools.product(images, methods), columns=["image", "method"])
    crops[list(SCORE_COLUMNS[:4])] = rng.normal(size=(len(crops), 4)).round(5)
    tables = {
        PHOTOS_FILE: pd.DataFrame({"image": images, "width": SIZE[0], "height": SIZE[1]}),
        REFERENCES_FILE: with_boxes(pd.DataFrame({"image": np.repeat(images, references)})),
        CROPS_FILE: with_boxes(crops),
    }
    return {
        name: table.astype(str).astype(object).assign(study="") for name, table in tables.items()
    }
