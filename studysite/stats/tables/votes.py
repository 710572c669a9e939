"""The votes that count, as arrays: what every statistic starts from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from studysite.stats.arrays import Flags, Floats, Ints, first_rows, joint_codes
from studysite.stats.clusters import Clusters

NONE = -1  # in place of an option or a position
CHOOSE, RANK, RATE, DRAW = "choose", "rank", "rate", "draw"
_BY_VOTE = (
    "participant", "image", "scene", "stimulus", "dataset", "shown", "chosen", "worst", "marks",
    "drawn", "photo_size",
)  # fmt: skip


class StimulusKey(NamedTuple):
    """What tells a study's stimuli apart, as the table's cells. A missing column is empty."""

    name: str
    aspect: str
    wave: str


class Factor(NamedTuple):
    """A column that votes can be split by."""

    codes: Ints  # each vote's value, or NONE where its cell is empty
    values: list[str]  # as they were first spelled

    def texts(self, rows: Ints) -> list[str]:
        """The value of each of these votes, or an empty text."""
        values = [*self.values, ""]
        return [values[code] for code in self.codes[rows].tolist()]


class PhotoColumn(NamedTuple):
    """A column that says what each stimulus's photo is."""

    name: str  # in photos.csv
    by_stimulus: Factor
    is_model_labelled: bool


@dataclass(frozen=True)
class Votes:
    """A row for each vote, with its people, photos, options and datasets numbered from 0 up.

    A *vote* is a choice, a ranking, one person's ratings of one stimulus, or a drawn crop.
    An *option* is one method, or several whose crops merged.
    `members` ends with an empty option, so that `NONE` can index it.
    """

    task: str  # CHOOSE, RANK, RATE or DRAW
    methods: list[str]
    datasets: list[str]
    stimuli: list[StimulusKey]  # indexed by `stimulus`
    participant_names: list[str]  # indexed by `participant`
    members: Flags  # (option, method)
    participant: Ints
    image: Ints  # the photo, which is one cluster however many studies show it
    scene: Ints  # a photo at one shape, in all waves of a study
    stimulus: Ints  # a scene in one wave, with crops of its own
    dataset: Ints
    shown: Ints  # (vote, position): an option, or NONE past the last
    chosen: Ints  # the position that was picked or ranked first; NONE if there is none
    worst: Ints  # a position, or NONE
    boxes: "pd.DataFrame | None" = None  # by `box_keys`
    factors: dict[str, Factor] = field(default_factory=dict)  # by column
    # (vote, position): the option's rank, its rating, or its IoU with the drawn crop; or NaN
    marks: Floats | None = None
    scale: tuple[float, ...] = ()  # the ratings that the whole table holds, lowest first
    drawn: Floats | None = None  # (vote, 4): the corners of the crop that was drawn
    photo_size: Floats | None = None  # (vote, 2), where crops were drawn; NaN if it is not known
    photo_columns: dict[str, PhotoColumn] = field(default_factory=dict)  # they split votes too

    def __len__(self) -> int:
        return len(self.chosen)

    def where(self, rows: Flags | Ints) -> "Votes":
        """These votes alone. Everything keeps its number."""
        factors = {
            name: Factor(factor.codes[rows], factor.values) for name, factor in self.factors.items()
        }
        arrays = {name: getattr(self, name) for name in _BY_VOTE}
        columns = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, factors=factors, **columns)

    def factor(self, column: str) -> Factor:
        """Each vote's value of one of `factors` or of `photo_columns`."""
        if column in self.factors:
            return self.factors[column]
        codes, values = self.photo_columns[column].by_stimulus
        return Factor(codes[self.stimulus], values)

    @property
    def stimulus_names(self) -> list[str]:
        """The `image` cell of each stimulus. Shapes and waves repeat a name."""
        return [key.name for key in self.stimuli]

    @cached_property
    def clusters(self) -> Clusters:
        """The votes grouped by participant and by photo.

        With one photo, only people vary, and what is found holds for that photo alone.
        """
        return Clusters(self.participant, self.image if self.images > 1 else self.participant)

    @cached_property
    def images(self) -> int:
        """How many photos the votes are on."""
        return len(pd.unique(self.image))

    @cached_property
    def is_choice(self) -> Flags:
        """Whether someone really answered. The rest are ties: skipped, as all crops were one."""
        return np.asarray((self.option_counts > 1) | (self.chosen == NONE))

    @cached_property
    def has_pick(self) -> Flags:
        """Whether someone picked one of several options, or ranked it first."""
        return np.asarray(self.is_choice & (self.chosen != NONE))

    @cached_property
    def choice_clusters(self) -> Clusters:
        """The clusters of the choices alone, without the ties."""
        return self.clusters if self.is_choice.all() else self.clusters.where(self.is_choice)

    @cached_property
    def has_worst_picks(self) -> bool:
        return bool((self.worst != NONE).any())

    @cached_property
    def option_counts(self) -> Ints:
        """How many options each vote had."""
        return np.asarray((self.shown != NONE).sum(axis=1))

    @cached_property
    def chosen_option(self) -> Ints:
        return self._option_at(self.chosen)

    @cached_property
    def worst_option(self) -> Ints:
        return self._option_at(self.worst)

    @cached_property
    def is_merged(self) -> Flags:
        """Whether each option stands for several methods."""
        return self.members.sum(axis=1) > 1

    @cached_property
    def shows_merged(self) -> Flags:
        """Whether each vote had a merged option on offer."""
        return np.asarray(self.is_merged[self.shown].any(axis=1))

    @cached_property
    def chosen_is_merged(self) -> Flags:
        return self.is_merged[self.chosen_option]

    @cached_property
    def worst_is_merged(self) -> Flags:
        return self.is_merged[self.worst_option]

    @cached_property
    def won(self) -> Flags:
        """Whether each method was in the option picked as best, as (method, vote)."""
        return np.ascontiguousarray(self.members.T[:, self.chosen_option])

    @cached_property
    def lost(self) -> Flags:
        """Whether each method was in the option picked as worst, as (method, vote)."""
        return np.ascontiguousarray(self.members.T[:, self.worst_option])

    @cached_property
    def option_of(self) -> NDArray[np.int8]:
        """Which of a vote's options holds each method, or NONE, as (method, vote).

        Methods with equal values were merged.
        """
        sets, set_of_vote = self.choice_sets
        slots = np.full((len(self.methods), len(sets)), NONE, dtype=np.int8)
        for slot, options in enumerate(sets.T):
            slots[self.members.T[:, options]] = slot
        return np.ascontiguousarray(slots[:, set_of_vote])

    @cached_property
    def position_of(self) -> NDArray[np.int8]:
        """The position in `shown` of each method's option, or NONE, as (method, vote)."""
        positions = np.full((len(self.methods), len(self)), NONE, dtype=np.int8)
        for position, options in enumerate(self.shown.T):
            positions[self.members.T[:, options]] = position
        return positions

    def marks_of(self, method: int) -> Floats:
        """A method's rank, rating or IoU in each vote, or NaN where it has none."""
        assert self.marks is not None
        positions = self.position_of[method]
        return np.where(positions == NONE, np.nan, self.marks[np.arange(len(self)), positions])

    @cached_property
    def choice_sets(self) -> tuple[Ints, Ints]:
        """The distinct sets of options, whatever their order, and the set of each vote."""
        ordered = np.sort(self.shown, axis=1)
        set_of_vote = joint_codes(*ordered.T)
        return ordered[first_rows(set_of_vote)], set_of_vote

    def boxes_of(self, stimulus: Ints, options: Ints) -> Floats:
        """The boxes of these options, as (vote, position, 4), with NaN where one is not known."""
        assert self.boxes is not None
        keys = box_keys(stimulus, options, len(self.members))
        return self.boxes.reindex(keys.ravel()).to_numpy(float).reshape(*keys.shape, 4)

    def _option_at(self, positions: Ints) -> Ints:
        return np.where(positions == NONE, NONE, self.shown[np.arange(len(self)), positions])


def box_keys(stimulus: Ints, options: Ints, option_count: int) -> Ints:
    """A number for each option on its stimulus, in the shape of `options`."""
    return stimulus[:, None].astype(np.int64) * option_count + options % option_count
