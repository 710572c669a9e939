"""What drawn crops say: how near each method comes, beside other people and the blind floors."""

from dataclasses import dataclass, field, replace

import numpy as np

from cropping.common.errors import InputError
from cropping.evaluation.floors import BLIND_BOXES, blind_overlaps
from cropping.geometry.boxes import iou
from cropping.geometry.candidates import parse_aspect
from studysite.stats.arrays import Flags, Floats, Ints, finite_or_none, first_rows, joint_codes
from studysite.stats.clusters import Clusters, Means
from studysite.stats.estimation.comparisons import holm
from studysite.stats.estimation.method_results import (
    UNIT_RANGE,
    Estimate,
    FloorGap,
    MethodResult,
    clusters_of,
    estimate,
    mean_scores,
    mean_where,
)
from studysite.stats.measures import Measure
from studysite.stats.tables.table import FREE
from studysite.stats.tables.votes import Votes

MAX_PARTNERS = 100  # the other people whose crops each crop is compared with


@dataclass
class Yardsticks:
    """The overlaps with people's crops that a method's has to be read beside."""

    people: Estimate = field(default_factory=Estimate)  # between two people on the same scene
    floors: dict[str, Estimate] = field(default_factory=dict)  # by a name that can be shown
    why_no_people: str | None = None
    why_no_floors: str | None = None

    def hold_back(self) -> None:
        for overlap in (self.people, *self.floors.values()):
            overlap.hold_back()


def overlaps(
    votes: Votes, measure: Measure, level: float
) -> tuple[dict[str, MethodResult], Yardsticks]:
    """By name, the numbers of each method; and the yardsticks."""
    yardsticks = Yardsticks(_between_people(votes))
    if yardsticks.people.mean is None:
        yardsticks.why_no_people = "no two people cropped the same photo"
    try:
        floors = _floors(votes)
    except InputError as error:
        floors, yardsticks.why_no_floors = {}, str(error)
    for name, values in floors.items():
        yardsticks.floors[name] = estimate(votes.clusters.means(values), UNIT_RANGE)
    results = mean_scores(votes, measure, UNIT_RANGE)
    for name, result in results.items():
        method = votes.methods.index(name)
        if (rows := measure.is_scored(votes, method)).any():
            result.displacement = _displacement(votes, method, rows)
            result.over_floor = _over_floor(votes, votes.marks_of(method), rows, floors)
    _correct([result.over_floor for result in results.values() if result.over_floor], level)
    return results, yardsticks


def _between_people(votes: Votes) -> Estimate:
    """The mean IoU of a crop with other people's crops of its scene. First crops count."""
    assert votes.drawn is not None
    rows = first_rows(joint_codes(votes.scene, votes.participant))
    rows = rows[np.bincount(votes.scene[rows])[votes.scene[rows]] > 1]
    if not len(rows):
        return Estimate()
    # Where there are too many, a crop's partners are its neighbours in a ring of random order.
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(votes.scene[rows], kind="stable")]
    scene = joint_codes(votes.scene[rows])
    values = _overlaps_in_rings(votes.drawn[rows], scene)
    return estimate(_mean_of_pairs(values, scene, votes.clusters.where(rows)), UNIT_RANGE)


def _overlaps_in_rings(drawn: Floats, scene: Ints) -> Floats:
    """Each crop's mean IoU with its nearest neighbours. A scene's crops must be adjacent."""
    start, size = first_rows(scene)[scene], np.bincount(scene)[scene]
    totals, partners = np.zeros(len(drawn)), np.zeros(len(drawn))
    for step in range(1, min(MAX_PARTNERS, size.max()) // 2 + 1):
        own = np.flatnonzero(2 * step <= size)
        other = np.asarray(start[own] + (own - start[own] + step) % size[own], dtype=np.int_)
        # Two crops that are opposite in the ring meet from both sides.
        weight = np.where(2 * step == size[own], 0.5, 1)
        overlap = iou(drawn[own], drawn[other]) * weight
        for ends in (own, other):
            totals[ends] += overlap
            partners[ends] += weight
    return totals / partners


def _mean_of_pairs(values: Floats, scene: Ints, clusters: Clusters) -> Means:
    """The mean of values that are each a mean over pairs of people, with its clustered error.

    A person moves their partners' values as much as their own, so the variance that is due to
    people counts four times (Hoeffding 1948).
    """
    mean = clusters.means(values)
    if clusters.obstacle:
        return mean
    of_scenes = (np.bincount(scene, values) / np.bincount(scene))[scene]
    by_person, by_photo, by_both = clusters.variances((values - values.mean())[:, None])
    within_scenes = clusters.variances((values - of_scenes)[:, None])[0]
    variance = by_photo + 4 * np.maximum(by_person - by_both, within_scenes)
    error = np.maximum(mean.error, np.sqrt(variance))
    return replace(mean, error=error, freedom=mean.freedom.clip(max=clusters.participants - 1))


def _floors(votes: Votes) -> dict[str, Floats]:
    """By name, each floor's IoU with each drawn crop. Raises InputError where there are none."""
    assert votes.drawn is not None and votes.photo_size is not None
    if np.isnan(votes.photo_size).any():
        raise InputError("the table does not give every photo's width and height")
    shapes = [key.aspect.casefold() or FREE for key in votes.stimuli]
    names, shape = np.unique(shapes, return_inverse=True)
    shape = shape[votes.stimulus]
    floors = np.empty((len(BLIND_BOXES), len(votes)))
    for code in np.unique(shape):
        rows, name = shape == code, str(names[code])
        aspect = None if name == FREE else parse_aspect(name)
        floors[:, rows] = blind_overlaps(
            votes.drawn[rows], votes.photo_size[rows], votes.image[rows], aspect
        )
    is_free = (names[shape] == FREE).all()
    return {
        floor.name if is_free else floor.name_at_a_shape: values
        for floor, values in zip(BLIND_BOXES, floors, strict=True)
        if np.isfinite(values).all()
    }


def _displacement(votes: Votes, method: int, rows: Flags) -> Estimate | None:
    """The mean distance of a method's edges from the drawn ones, as a part of the photo's side."""
    assert votes.drawn is not None and votes.photo_size is not None
    option = votes.shown[np.arange(len(votes)), votes.position_of[method]]
    boxes = votes.boxes_of(votes.stimulus, option[:, None])[:, 0]
    distances = (np.abs(boxes - votes.drawn) / np.tile(votes.photo_size, 2)).mean(axis=1)
    if np.isnan(distances[rows]).any():
        return None
    return mean_where(votes, distances, rows, UNIT_RANGE)


def _over_floor(
    votes: Votes, values: Floats, rows: Flags, floors: dict[str, Floats]
) -> FloorGap | None:
    """A method's gap to the floor that it is least surely above.

    To be above the floors it must be above each, so their number needs no correction (Berger 1982).
    """
    clusters, gaps = clusters_of(votes, rows), []
    for name, floor in floors.items():
        mean = clusters.means((values - floor)[rows])
        low, high = (finite_or_none(end) for end in mean.interval())
        gaps.append(FloorGap(name, float(mean.value[0]), low, high, finite_or_none(mean.p())))
    if behind := [gap for gap in gaps if gap.difference <= 0]:
        return min(behind, key=lambda gap: gap.difference)
    return max(gaps, key=lambda gap: (gap.p or 0, -gap.difference), default=None)


def _correct(gaps: list[FloorGap], level: float) -> None:
    """Fills in each gap's p by Holm's correction, and whether its method is above the floors."""
    tested = [gap for gap in gaps if gap.p is not None]
    for gap, p in zip(tested, holm(np.array([gap.p for gap in tested])), strict=True):
        gap.p_adjusted, gap.is_above = float(p), bool(p < level and gap.difference > 0)
