"""Each task as the planner knows it: how people answer, how long that takes, and what a gap is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import CORNERS
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.measures import BEST, BEST_AND_WORST, OVERLAP, RANKING, RATING, Measure
from studysite.stats.power.outcomes import PHOTO_SIDE, Drawings, HesitantChoices, Outcomes, Ratings
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables import notation
from studysite.stats.tables.votes import NONE, Votes
from studysite.stats.wording import choices_and_ties, counted

_SECONDS_A_TRIAL, _SECONDS_AN_OPTION = 2.0, 1.0  # assumed, as are all the times here


class Cast(NamedTuple):
    """Who and what is in each simulated trial, numbered from 0 up."""

    participant: Ints
    image: Ints
    stimulus: Ints
    crop_of: Ints  # whose crop each method has, as (method, stimulus, study)


class Option(NamedTuple):
    """An option of one simulated trial."""

    name: str
    method: int  # any of those that it stands for


Shown = Sequence[Sequence[Option]]  # of each trial of one study


class SimulatedTask(ABC):
    """One kind of answer, with the settings that change what it can find."""

    fewest_methods: ClassVar[int] = 2
    skips_ties: ClassVar[bool] = True
    shows_options: ClassVar[bool] = True  # if not, every trial scores every method
    has_spread: ClassVar[bool] = False  # `Tastes.spread` bears on its answers
    cell_cost: ClassVar[int] = 1  # the work of simulating one score, beside that of a choice
    gap_limit: ClassVar[str] = "when this many crops merge"  # why a large gap can't be simulated

    @property
    @abstractmethod
    def measure(self) -> Measure:
        """What the results test."""

    @property
    def gap_measure(self) -> Measure:
        """What a gap is stated in."""
        return self.measure

    @property
    def gap_subject(self) -> str:
        """Completes "a gap in"."""
        return self.measure.quantity

    @property
    @abstractmethod
    def usual_gap(self) -> float:
        """The gap to plan for, unless one is given."""

    @abstractmethod
    def largest_gap(self, options: int) -> float:
        """A bound on the gap, in trials of so many methods."""

    @abstractmethod
    def write_gap(self, gap: float, rounded: bool = False) -> str:
        """A gap with its unit."""

    def read_gap(self, number: float) -> float:
        """The gap that `write_gap` writes with this number."""
        return number

    def check_gap(self, gap: float, options: int) -> None:
        """Refuses a gap that can't be one of this task."""
        if not 0 < gap < (largest := self.largest_gap(options)):
            raise InputError(
                f"a gap in {self.gap_subject} lies between 0 and {largest:g} here, like"
                f" {self.usual_gap:g}"
            )

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        """These outcomes, with whatever else goes into this task's answers."""
        return outcomes

    @abstractmethod
    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        """The task's own columns of the first study's table, indexed by trial."""

    @abstractmethod
    def seconds(self, option_counts: Ints) -> Floats:
        """How long one screen of each of these trials takes."""

    @property
    @abstractmethod
    def timing(self) -> str:
        """What `seconds` assumes, as a clause."""

    def screens(self, option_counts: Ints) -> Ints:
        """How many screens each of these trials takes."""
        return np.where(option_counts > 1, 1, 0) if self.skips_ties else np.ones_like(option_counts)

    def answer_counts(self, option_counts: Ints) -> Ints:
        """How many answers each of these trials gives."""
        return self.screens(option_counts)

    def write_answers(self, answers: int, trials: int) -> str:
        """So many answers to so many trials, in words."""
        return counted(answers, self.measure.answer_noun)

    def assumptions(self, tastes: Tastes) -> list[str]:
        """Sentences on what else its simulated answers rest on."""
        return []

    def as_in_pilot(self, votes: Votes) -> Self:
        """The task with the settings that a pilot's votes show."""
        return self


@dataclass(frozen=True)
class Choose(SimulatedTask):
    best_and_worst: bool = False
    no_preference: bool = False

    _WITH_WORST = 1.5  # times as long
    _FEWEST_POINTS, _MOST_POINTS = 0.5, 90

    @property
    def measure(self) -> Measure:
        return BEST_AND_WORST if self.best_and_worst else BEST

    @property
    def gap_measure(self) -> Measure:
        return BEST

    @property
    def gap_subject(self) -> str:
        return "how often methods are picked"

    @property
    def usual_gap(self) -> float:
        return 0.1

    def largest_gap(self, options: int) -> float:
        return 1

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{100 * gap:.0f} points" if rounded else f"{100 * gap:g} points"

    def read_gap(self, number: float) -> float:
        if not self._FEWEST_POINTS <= number <= self._MOST_POINTS:
            raise InputError(
                f"a gap in {self.gap_subject} is {self._FEWEST_POINTS} to {self._MOST_POINTS}"
                " points"
            )
        return number / 100

    def check_gap(self, gap: float, options: int) -> None:
        if not 0 < gap < 1:
            raise InputError("the gap is a fraction between 0 and 1: write 0.1 for 10 points")

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        if not self.no_preference:
            return outcomes
        return HesitantChoices(**vars(outcomes), undecided=tastes.undecided)

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        def named(is_picked: Flags, otherwise: str) -> list[str]:
            return [
                next((name for name, method in options if picked[method]), otherwise)
                for options, picked in zip(shown, is_picked[:, :, 0].T.tolist(), strict=True)
            ]

        return pd.DataFrame(
            {
                "shown": list(map(_cell, shown)),
                "chosen": named(outcomes.won, notation.NO_PREFERENCE),
                "worst": named(outcomes.lost, "") if self.best_and_worst else "",
            }
        )

    def seconds(self, option_counts: Ints) -> Floats:
        to_pick_best = _SECONDS_A_TRIAL + _SECONDS_AN_OPTION * option_counts
        # Of two options, the worst needs no pick of its own.
        picks_worst = self.best_and_worst & (option_counts > 2)
        return np.where(picks_worst, to_pick_best * self._WITH_WORST, to_pick_best)

    @property
    def timing(self) -> str:
        clause = f"A choice takes {_SECONDS_A_TRIAL:g} s, and {_SECONDS_AN_OPTION:g} s an option"
        return (
            f"{clause}, times {self._WITH_WORST:g} with the worst"
            if self.best_and_worst
            else clause
        )

    def write_answers(self, answers: int, trials: int) -> str:
        return choices_and_ties(answers, trials - answers)

    def assumptions(self, tastes: Tastes) -> list[str]:
        if not self.no_preference:
            return []
        return [f"People have no preference in the closest {tastes.undecided:.0%} of choices."]

    def as_in_pilot(self, votes: Votes) -> Self:
        return replace(self, no_preference=bool((votes.chosen == NONE).any()))


@dataclass(frozen=True)
class Rank(SimulatedTask):
    _SECONDS_AN_OPTION = 2.0

    @property
    def measure(self) -> Measure:
        return RANKING

    @property
    def usual_gap(self) -> float:
        return 0.3

    def largest_gap(self, options: int) -> float:
        return options / 2  # from the first place to the mean of the others

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{gap:.2f} places" if rounded else f"{gap:g} places"

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        rankings = [
            _cell(sorted(options, key=lambda option: -appeal[option.method]))
            for options, appeal in zip(shown, outcomes.appeal[:, :, 0].T.tolist(), strict=True)
        ]
        return pd.DataFrame({"shown": list(map(_cell, shown)), "ranking": rankings})

    def seconds(self, option_counts: Ints) -> Floats:
        return _SECONDS_A_TRIAL + self._SECONDS_AN_OPTION * option_counts

    @property
    def timing(self) -> str:
        return (
            f"A ranking takes {_SECONDS_A_TRIAL:g} s, and {self._SECONDS_AN_OPTION:g} s an option"
        )

    def write_answers(self, answers: int, trials: int) -> str:
        rankings, ties = super().write_answers(answers, trials), trials - answers
        return f"{rankings} and {counted(ties, 'tie')}" if ties else rankings


@dataclass(frozen=True)
class Rate(SimulatedTask):
    points: int = 5
    one_at_a_time: bool = False

    fewest_methods, skips_ties, has_spread = 1, False, True
    gap_limit = "on this scale, when this many crops merge"

    _SECONDS_AN_OPTION = 2.5
    _MOOD_SD = 0.8  # of each of: a person's leniency, a photo's charm, and the moment
    _STEEPNESS = 1 / 9  # so that ratings on five points have an SD of about 1

    @property
    def measure(self) -> Measure:
        return RATING

    @property
    def gap_subject(self) -> str:
        return f"mean rating on a scale of {self.points}"

    @property
    def usual_gap(self) -> float:
        return round(0.05 * (self.points - 1), 2)

    def largest_gap(self, options: int) -> float:
        return self.points - 1

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{gap:.2f} points" if rounded else f"{gap:g} points"

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        methods, trials, studies = outcomes.appeal.shape

        def moods(*shape: int) -> np.ndarray:
            return self._MOOD_SD * rng.standard_normal((*shape, studies), dtype=np.float32)

        mood = moods(cast.participant.max() + 1)[cast.participant]
        mood += moods(cast.image.max() + 1)[cast.image]
        # Crops that are seen together share the moment, which then cancels in their difference.
        if self.one_at_a_time:
            moment = np.take_along_axis(moods(methods, trials), cast.crop_of[:, cast.stimulus], 0)
        else:
            moment = moods(1, trials)
        steepness = self._STEEPNESS * tastes.spread
        return Ratings(
            **vars(outcomes), mood=mood + moment, points=self.points, steepness=steepness
        )

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        ratings = [outcomes.marks_of(method)[:, 0] for method in range(len(outcomes.appeal))]
        rows = [
            (trial, name, f"{ratings[method][trial]:g}")
            for trial, options in enumerate(shown)
            for name, method in options
        ]
        return pd.DataFrame(rows, columns=["trial", "method", "rating"]).set_index("trial")

    def seconds(self, option_counts: Ints) -> Floats:
        on_screen = np.ones_like(option_counts) if self.one_at_a_time else option_counts
        return _SECONDS_A_TRIAL + self._SECONDS_AN_OPTION * on_screen

    @property
    def timing(self) -> str:
        return f"A screen takes {_SECONDS_A_TRIAL:g} s, and {self._SECONDS_AN_OPTION:g} s a rating"

    def screens(self, option_counts: Ints) -> Ints:
        return option_counts if self.one_at_a_time else super().screens(option_counts)

    def answer_counts(self, option_counts: Ints) -> Ints:
        return option_counts

    def assumptions(self, tastes: Tastes) -> list[str]:
        point = 1 / (self._STEEPNESS * tastes.spread * self.points)
        sentences = [f"One point of the scale is {point:.2g} log-odds."]
        if self.one_at_a_time:
            sentences.append(f"Seeing a crop alone adds noise with SD {self._MOOD_SD:g}.")
        return sentences

    def as_in_pilot(self, votes: Votes) -> Self:
        if len(votes.scale) < 2 or not all(float(rating).is_integer() for rating in votes.scale):
            raise InputError("the pilot's ratings must be whole numbers, and not all the same")
        return replace(self, points=int(votes.scale[-1] - min(votes.scale[0], 1)) + 1)


@dataclass(frozen=True)
class Draw(SimulatedTask):
    fewest_methods, skips_ties, shows_options, has_spread = 1, False, False, True
    cell_cost = 6
    gap_limit = "when the methods' boxes are as alike as assumed"

    _SECONDS = 15.0
    _USUAL_FRAME = (0.5, 0.5, -0.35, -0.35)  # 70% of each side
    _FRAME_SD = (0.08, 0.08, 0.15, 0.15)  # between methods
    _SLIP_SD = (0.04, 0.04, 0.12, 0.12)  # of a typical hand
    _STEADINESS_SD = 0.3  # of the logarithm of people's slips

    @property
    def measure(self) -> Measure:
        return OVERLAP

    @property
    def gap_subject(self) -> str:
        return "mean overlap with people's crops"

    @property
    def usual_gap(self) -> float:
        return 0.03

    def largest_gap(self, options: int) -> float:
        return 0.4

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{gap:.3f} IoU" if rounded else f"{gap:g} IoU"

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        def scatter(shape: tuple[int, ...], sd: Sequence[float]) -> np.ndarray:
            return rng.standard_normal((*shape, 4), np.float32) * np.array(sd, np.float32)

        frames = tastes.spread * scatter(cast.crop_of.shape, self._FRAME_SD)
        frames += np.array(self._USUAL_FRAME, np.float32)
        frames = np.take_along_axis(frames, cast.crop_of[..., None], axis=0)
        slips = scatter(outcomes.appeal.shape[1:], self._SLIP_SD)
        hands = rng.lognormal(0, self._STEADINESS_SD, (cast.participant.max() + 1, slips.shape[1]))
        slips *= hands[cast.participant, :, None]
        return Drawings(**vars(outcomes), frames=frames, stimulus=cast.stimulus, slips=slips)

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        assert isinstance(outcomes, Drawings)
        boxes = outcomes.boxes[:, :, 0].astype(int).tolist()
        table = pd.DataFrame(outcomes.drawn[:, 0].astype(int), columns=list(CORNERS))
        return table.assign(
            width=PHOTO_SIDE,
            height=PHOTO_SIDE,
            shown=list(map(_cell, shown)),
            boxes=[
                notation.write_boxes([boxes[option.method][stimulus] for option in options])
                for options, stimulus in zip(shown, outcomes.stimulus.tolist(), strict=True)
            ],
        ).astype(str)

    def seconds(self, option_counts: Ints) -> Floats:
        return np.full(option_counts.shape, self._SECONDS)

    @property
    def timing(self) -> str:
        return f"Drawing a crop takes {self._SECONDS:g} s"

    def assumptions(self, tastes: Tastes) -> list[str]:
        return [
            "People draw near the box that they like best. The middles of the methods' boxes"
            f" scatter by {self._FRAME_SD[0] * tastes.spread:.0%} of the photo."
        ]


def _cell(options: Sequence[Option]) -> str:
    return notation.join_cell(option.name for option in options)
