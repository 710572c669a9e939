"""Each method's IoU and displacement at each shape, beside its votes on the same photos."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from studysite.stats.arrays import Flags, Floats, finite_or_none
from studysite.stats.clusters import Clusters, Means
from studysite.stats.estimation.comparisons import Comparison, compare
from studysite.stats.estimation.method_results import UNIT_RANGE, Estimate, estimate, mean_where
from studysite.stats.estimation.metrics.measuring import DISPLACEMENT, IOU, Boxes
from studysite.stats.estimation.metrics.order import Gap
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import Rules
from studysite.stats.tables.table import ASPECT
from studysite.stats.tables.votes import Votes

_SAME_BOX = 0.99  # an IoU that only rounding keeps from 1


@dataclass
class MethodMetrics:
    """One method at one shape. A finished image has no IoU and no displacement."""

    iou: Estimate = field(default_factory=Estimate)
    displacement: Estimate = field(default_factory=Estimate)
    # The task's headline or, where there is an anchor, the preference or the lead over that.
    preference: Estimate = field(default_factory=Estimate)
    is_reference: bool = False  # on most photos, its box is a reference crop

    def hold_back(self) -> None:
        for number in (self.iou, self.displacement, self.preference):
            number.hold_back()


@dataclass
class AtShape:
    """The methods on the photos that have references of this shape, and every method's box."""

    photos: int = 0
    participants: int = 0
    methods: dict[str, MethodMetrics] = field(default_factory=dict)


def anchor_of(overall: Result, rules: Rules) -> str | None:
    """The method to set the others against, if their means can't stand side by side."""
    if overall.means_are_comparable:
        return None
    return rules.primary if rules.primary in overall.methods else next(iter(overall.methods))


def at_shapes(
    votes: Votes, boxes: Boxes, overall: Result, rules: Rules, anchor: str | None
) -> tuple[dict[str, AtShape], list[Gap]]:
    """The numbers of each shape that was judged, and each pair's gaps in IoU and in the votes."""
    of_stimuli = np.array(boxes.shape, dtype=object)
    judged = set(of_stimuli[np.unique(votes.stimulus)]) - {""}
    planned = [shape for shape in rules.column_values.get(ASPECT, []) if shape in judged]
    shapes: dict[str, AtShape] = {}
    gaps: list[Gap] = []
    for shape in dict.fromkeys([*planned, *sorted(judged)]):
        rows = _is_measured(boxes, of_stimuli == shape)[votes.stimulus]
        if not rows.any():
            shapes[shape] = AtShape()
            continue
        own_votes = votes if rows.all() else votes.where(rows)
        part = _Part(own_votes, boxes, overall, anchor)
        shapes[shape] = part.numbers()
        gaps += part.gaps(shape, shapes[shape])
        if rules.held:
            for method in shapes[shape].methods.values():
                method.hold_back()
    return shapes, gaps


def _is_measured(boxes: Boxes, is_of_shape: Flags) -> Flags:
    """Which of these stimuli have references, and a box of every method that gives boxes."""
    stimuli = is_of_shape & boxes.has_references
    gives_boxes = boxes.has_box[stimuli].any(axis=0)
    return np.asarray(stimuli & boxes.has_box[:, gives_boxes].all(axis=1))


class _Part:
    """The votes at one shape. A photo counts once in a metric, however many votes it has."""

    def __init__(self, votes: Votes, boxes: Boxes, overall: Result, anchor: str | None) -> None:
        self.votes, self.overall, self.anchor = votes, overall, anchor
        firsts = np.unique(votes.scene, return_index=True)[1]
        photo_of_scene = np.unique(votes.image[firsts], return_inverse=True)[1]

        def by_photo(metric: str, name: str) -> Floats:
            """A photo that pooled studies share has a scene in each, and gets their mean."""
            values = boxes.values[metric][votes.stimulus[firsts], votes.methods.index(name)]
            return np.bincount(photo_of_scene, values) / np.bincount(photo_of_scene)

        self.iou = {name: by_photo(IOU, name) for name in overall.methods}
        self.displacement = {name: by_photo(DISPLACEMENT, name) for name in overall.methods}
        if len(votes) == overall.trials and not anchor:
            self.pairs = overall.comparisons
        else:
            anchor_last = sorted(overall.methods, key=lambda name: name == anchor)
            self.pairs = compare(votes, overall.measure, anchor_last)

    def numbers(self) -> AtShape:
        methods = {}
        for name, overlaps in self.iou.items():
            methods[name] = method = MethodMetrics(preference=self._preference(name))
            if np.isfinite(overlaps).all():
                method.iou = estimate(self._mean(overlaps), UNIT_RANGE)
                method.displacement = estimate(self._mean(self.displacement[name]), UNIT_RANGE)
                method.is_reference = bool((overlaps > _SAME_BOX).mean() > 0.5)
        return AtShape(self.votes.images, self.votes.clusters.participants, methods)

    def gaps(self, shape: str, numbers: AtShape) -> Iterator[Gap]:
        """Those of the pairs that have met, and whose IoU says something of both."""
        for pair in self.pairs:
            both = numbers.methods[pair.a], numbers.methods[pair.b]
            if pair.lead is None or any(one.iou.mean is None or one.is_reference for one in both):
                continue
            mean = self._mean(self.iou[pair.a] - self.iou[pair.b])
            in_iou = float(mean.value[0]), finite_or_none(mean.p())
            yield Gap(shape, pair.a, pair.b, *in_iou, pair.lead, pair.p)

    def _mean(self, values: Floats) -> Means:
        """The mean of a value for each photo. No person enters it, so only photos vary."""
        photos = np.arange(len(values))
        clusters = Clusters(photos, photos)
        mean = clusters.means(values)
        return replace(mean, freedom=np.full_like(mean.freedom, clusters.images - 1))

    def _preference(self, name: str) -> Estimate:
        if self.anchor:
            pairs = (pair for pair in self.pairs if (pair.a, pair.b) == (name, self.anchor))
            return next(map(_of_first, pairs), Estimate())
        measure, method = self.overall.measure, self.votes.methods.index(name)
        rows = measure.is_scored(self.votes, method)
        if measure.counts_picks:
            rows = rows & self.votes.is_choice
        return mean_where(self.votes, measure.scores(self.votes, method), rows, self.overall.limits)


def _of_first(pair: Comparison) -> Estimate:
    """The first method's part of the pair's wins or, where picks are not counted, its lead."""
    if pair.measure.counts_picks:
        return Estimate(pair.preference, pair.preference_low, pair.preference_high)
    return Estimate(pair.lead, pair.low, pair.high)
