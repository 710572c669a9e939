"""Automatic metrics beside the votes, and how well they predict them. All of it is exploratory."""

from dataclasses import dataclass, field

import numpy as np

from studysite.stats.estimation.metrics.by_method import AtShape, anchor_of, at_shapes
from studysite.stats.estimation.metrics.measuring import Origin, measure_boxes
from studysite.stats.estimation.metrics.order import Order, order_of
from studysite.stats.estimation.metrics.predictors import Predictions, predictions
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import Rules
from studysite.stats.tables.photo_tables import PhotoTables
from studysite.stats.tables.votes import DRAW, Votes


@dataclass
class Metrics:
    """What the photos' reference crops add to a result."""

    photos: int  # those with votes, and with references at a shape that they were judged at
    references: Origin
    anchor: str | None  # the method that the others are set against, where means can't be compared
    shapes: dict[str, AtShape] = field(default_factory=dict)
    # Drawn crops have neither of these two, because they state no preference.
    order: Order | None = None
    prediction: Predictions | None = None
    exploratory: bool = True

    @property
    def reference_methods(self) -> list[str]:
        """The methods whose boxes are the references, at any shape."""
        at_shapes = (each for shape in self.shapes.values() for each in shape.methods.items())
        return list(dict.fromkeys(name for name, method in at_shapes if method.is_reference))


def metrics_of(votes: Votes, tables: PhotoTables, overall: Result, rules: Rules) -> Metrics | None:
    """The metrics of these votes, unless none of their photos has reference crops."""
    boxes = measure_boxes(votes, tables)
    if not boxes:
        return None
    has_references = boxes.has_references[votes.stimulus]
    photos = len(np.unique(votes.image[has_references]))
    metrics = Metrics(photos, boxes.origin, anchor_of(overall, rules))
    metrics.shapes, gaps = at_shapes(votes, boxes, overall, rules, metrics.anchor)
    if votes.task != DRAW:
        metrics.order = order_of(gaps, overall.measure, rules, len(metrics.shapes) > 1)
        if metrics.order and (unmeasured := metrics.reference_methods):
            metrics.order.say_apart_from([rules.titles.get(name, name) for name in unmeasured])
        measured = votes if has_references.all() else votes.where(has_references)
        metrics.prediction = predictions(measured, boxes, overall, rules)
    return metrics
