"""The table of predictors: the metrics, the scorers, a blind baseline, and other people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from studysite.stats.arrays import Floats, finite_or_none
from studysite.stats.clusters import Clusters
from studysite.stats.estimation.comparisons import holm
from studysite.stats.estimation.method_results import UNIT_RANGE, Estimate, Limits
from studysite.stats.estimation.metrics.answers import Answers, answers_of
from studysite.stats.estimation.metrics.measuring import AREA, DISPLACEMENT, IOU, SCORERS, Boxes
from studysite.stats.estimation.metrics.prediction import (
    Tally,
    marks_of_others,
    pairs_agreed,
    rank_correlation,
)
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import Rules
from studysite.stats.tables.votes import Votes

PREDICTORS = (IOU, DISPLACEMENT, *SCORERS, AREA)
NOT_YET_SCORED = "the scorers have not yet scored every crop"
ALL_TRAINED_ON = "the scorers were trained on all these photos"
OTHER_VERSIONS = "the crops were scored by different versions of the scorers"


@dataclass
class Predictor:
    """How well one number that is known of each crop predicts the votes."""

    agreement: Estimate = field(default_factory=Estimate)  # the part of the `pairs`
    pairs: int = 0  # people's preferences for one crop over another
    photos: int = 0  # those with such a pair
    participants: int = 0
    p: float | None = None  # of the agreement, against one half
    p_adjusted: float | None = None  # for the number of predictors
    beats_chance: bool | None = None
    correlation: Estimate = field(default_factory=Estimate)  # Spearman's, as a mean over photos
    correlation_photos: int = 0

    def hold_back(self) -> None:
        self.agreement.hold_back()
        self.correlation.hold_back()
        self.p = None


@dataclass
class Predictions:
    """Each predictor on the photos with references, with all shapes and waves together."""

    predictors: dict[str, Predictor]
    people: Predictor  # the other people's answers on the same photo, as a predictor of one's own
    trained_photos: int  # left out of the scorers' numbers, because they were trained on them
    why_no_scorers: str | None
    scorers_version: str | None
    scorers_on_show: list[str]  # those that are also methods, and so score their own crop highest

    @property
    def awaits_scores(self) -> bool:
        """Whether the scorers' numbers are still to come."""
        return self.why_no_scorers == NOT_YET_SCORED

    @property
    def has_numbers(self) -> bool:
        """Whether the votes put any crop with a box before another."""
        overlap = self.predictors[IOU]
        return bool(overlap.pairs or overlap.correlation_photos)


def predictions(votes: Votes, boxes: Boxes, overall: Result, rules: Rules) -> Predictions:
    """How well each predictor does on these votes, which are all on photos with references."""
    why_no_scorers = _why_no_scorers(votes, boxes)
    result = Predictions(
        predictors={name: Predictor() for name in PREDICTORS},
        people=Predictor(),
        trained_photos=len(np.unique(votes.image[boxes.is_trained_on[votes.stimulus]])),
        why_no_scorers=why_no_scorers,
        scorers_version=None if why_no_scorers else next(iter(boxes.scorers_versions), None),
        scorers_on_show=[name for name in SCORERS if name in overall.methods],
    )
    answers = answers_of(votes, boxes, overall.measure)
    if not len(answers.method):
        return result
    values = {name: boxes.values[name][answers.stimulus, answers.method] for name in PREDICTORS}
    values[DISPLACEMENT] = -values[DISPLACEMENT]
    for name in SCORERS:
        values[name][boxes.is_trained_on[answers.stimulus]] = np.nan
    for names in [(IOU, DISPLACEMENT, AREA), *([] if why_no_scorers else [SCORERS])]:
        _estimate(result.predictors, votes, answers, {name: values[name] for name in names})
    _add_agreement([result.people], votes, answers, [marks_of_others(answers)])
    result.people.p = None  # it is a yardstick, whose pairs depend on each other, and no test
    if rules.held:
        for predictor in (*result.predictors.values(), result.people):
            predictor.hold_back()
    tested = [each for each in result.predictors.values() if each.p is not None]
    _correct(tested, len(SCORERS) if result.awaits_scores else 0, rules.level)
    return result


def _why_no_scorers(votes: Votes, boxes: Boxes) -> str | None:
    """Why the scorers get no numbers. From only some of the crops, they get none."""
    stimuli = np.unique(votes.stimulus)
    stimuli = stimuli[~boxes.is_trained_on[stimuli]]
    if not len(stimuli):
        return ALL_TRAINED_ON
    has_box = boxes.has_box[stimuli]
    if any(np.isnan(boxes.values[name][stimuli][has_box]).any() for name in SCORERS):
        return NOT_YET_SCORED
    return OTHER_VERSIONS if len(boxes.scorers_versions) > 1 else None


def _estimate(
    predictors: Mapping[str, Predictor],
    votes: Votes,
    answers: Answers,
    values: Mapping[str, Floats],
) -> None:
    """Fills in the predictors that these values name. All are known of the same crops."""
    named = [predictors[name] for name in values]
    _add_agreement(named, votes, answers, list(map(answers.at_positions, values.values())))
    tallies = [rank_correlation(answers, by_crop) for by_crop in values.values()]
    ratios = _ratios(votes, answers, tallies, 0, Limits(-1, 1))
    for predictor, ratio in zip(named, ratios, strict=False):
        predictor.correlation, predictor.correlation_photos = ratio.estimate, ratio.clusters.images


def _add_agreement(
    predictors: Sequence[Predictor], votes: Votes, answers: Answers, values: Sequence[Floats]
) -> None:
    tallies = [pairs_agreed(answers, each) for each in values]
    ratios = _ratios(votes, answers, tallies, 0.5, UNIT_RANGE)
    for predictor, ratio in zip(predictors, ratios, strict=False):
        predictor.agreement, predictor.p = ratio.estimate, ratio.p
        predictor.pairs = int(tallies[0].weights @ answers.counts)
        predictor.photos, predictor.participants = (
            ratio.clusters.images,
            ratio.clusters.participants,
        )


class _Ratio(NamedTuple):
    estimate: Estimate
    p: float | None
    clusters: Clusters


def _ratios(
    votes: Votes, answers: Answers, tallies: Sequence[Tally], chance: float, limits: Limits
) -> list[_Ratio]:
    """The estimate of each tally, and its test against chance. They all have the same weights.

    The variance of a ratio is that of the mean of its linear approximation.
    """
    weights = tallies[0].weights
    rows = np.flatnonzero(weights[answers.of_vote])
    if not len(rows):
        return []
    totals = np.column_stack([tally.totals for tally in tallies])
    weight = weights @ answers.counts
    ratio = answers.counts @ totals / weight
    linear = ratio - chance + (totals - np.outer(weights, ratio)) * len(rows) / weight
    if len(rows) == len(votes) and votes.images > 1:
        clusters = votes.clusters  # which are slow to make
    else:
        clusters = Clusters(votes.participant[rows], votes.image[rows])
    means = clusters.means(linear[answers.of_vote[rows]])

    def within_limits(gap: float) -> float | None:
        return float(np.clip(chance + gap, *limits)) if np.isfinite(gap) else None

    return [
        _Ratio(Estimate(*map(within_limits, gaps)), finite_or_none(p), clusters)
        for *gaps, p in zip(ratio - chance, *means.interval(), means.p(), strict=True)
    ]


def _correct(tested: Sequence[Predictor], awaited: int, level: float) -> None:
    """Fills in each p by Holm's correction, and whether the predictor is better than chance.

    Tests that are `awaited` count as finding nothing, so that they can't take a finding back.
    """
    family = np.array([*(each.p for each in tested), *[1.0] * awaited])
    for predictor, p in zip(tested, holm(family)[: len(tested)], strict=True):
        predictor.p_adjusted = float(p)
        predictor.beats_chance = bool(p < level and (predictor.agreement.mean or 0) > 0.5)
