"""Numbers the options that a table's cells name, and reads their boxes."""

import itertools

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import BLANKS
from studysite.stats.arrays import Flags, Ints, first_rows, joint_codes
from studysite.stats.tables import notation
from studysite.stats.tables.cells import cell_codes, is_among, refuse_rows
from studysite.stats.tables.votes import NONE, box_keys

_TRIALS_AT_ONCE = 50_000  # bounds the memory that splitting their cells takes
_NEVER_SHOWN = -2  # an option that equals no other, not even NONE


class Options(dict[str, int]):
    """Numbers each option, however its methods are ordered, spaced or capitalised."""

    def __init__(self, most_methods: int) -> None:
        self.most_methods = most_methods
        self.spellings: dict[str, str] = {}  # how each folded name was first written
        self._numbers: dict[tuple[str, ...], int] = {}

    def __missing__(self, text: str) -> int:
        for name in notation.read_option(text):
            self.spellings.setdefault(name.casefold(), name)
        if len(self.spellings) > self.most_methods:
            raise InputError(
                f"the table has more than {self.most_methods} methods, which is the limit"
            )
        self[text] = self._numbers.setdefault(option_key(text), len(self._numbers))
        return self[text]

    def of_trials(self, frame: pd.DataFrame, column: str = "shown") -> Ints:
        """The options that each row's cell names, as (vote, position), with NONE past the last."""
        codes, trials = cell_codes(frame[column])
        counts = np.array(list(map(notation.count_options, trials)), dtype=int)
        refuse_rows(frame, counts[codes] > self.most_methods, column, "that is too many options")
        shown = np.full((len(trials), counts.max(initial=1)), NONE, dtype=np.int32)
        for start in range(0, len(trials), _TRIALS_AT_ONCE):
            batch = slice(start, start + _TRIALS_AT_ONCE)
            numbers = list(map(self.__getitem__, notation.split_cells(trials[batch])))
            shown[batch][np.arange(shown.shape[1]) < counts[batch, None]] = numbers
        is_sound = np.array([*map(_is_sound, self._numbers), True])  # the last is for NONE
        members = self.members()
        times_shown = np.zeros((len(trials), members.shape[1]), dtype=np.int8)
        for options in shown.T:
            times_shown += members[options]
        is_faulty = np.logical_or(~is_sound[shown].all(axis=1), (times_shown > 1).any(axis=1))
        refuse_rows(
            frame, is_faulty[codes], column, "a method is missing from it, or is in it twice"
        )
        return shown[codes]

    def position(self, column: "pd.Series[str]", shown: Ints) -> Ints:
        """Where each row's option of this column stands among those shown, or NONE."""
        codes, texts = cell_codes(column)
        option = np.array(
            [self._numbers.get(option_key(text), _NEVER_SHOWN) for text in texts], dtype=int
        )
        matches = shown == option[codes, None]
        return np.where(matches.any(axis=1), matches.argmax(axis=1), NONE)

    def members(self) -> Flags:
        """The methods of each option, as (option, method), and then an empty option."""
        columns = {name: index for index, name in enumerate(self.spellings)}
        members = np.zeros((len(self._numbers) + 1, len(columns)), dtype=bool)
        for key, number in self._numbers.items():
            members[number, [columns[name] for name in key]] = True
        return members


def option_key(option: str) -> tuple[str, ...]:
    """What tells an option from others: its methods' names, folded and sorted."""
    return tuple(sorted(name.casefold() for name in notation.read_option(option)))


def _is_sound(key: tuple[str, ...]) -> bool:
    """Whether an option has methods, each with a name, and none of them twice."""
    return bool(key) and all(key) and len(set(key)) == len(key)


def option_boxes(
    frame: pd.DataFrame, stimulus: Ints, shown: Ints, option_count: int
) -> pd.DataFrame | None:
    """The boxes by `box_keys`, or None if the table has none.

    An option has one box on a photo, so only the first row that shows it is read.
    """
    rows = np.flatnonzero(~is_among(frame["boxes"], *BLANKS))
    if not len(rows):
        return None
    rows = rows[first_rows(joint_codes(stimulus[rows], *np.sort(shown[rows], axis=1).T))]
    keys = box_keys(stimulus[rows], shown[rows], option_count).tolist()
    boxes: dict[int, list[float]] = {}
    for row, text, row_keys in zip(rows, frame["boxes"].iloc[rows], keys, strict=True):
        for key, part in itertools.zip_longest(row_keys, notation.split_cell(text), fillvalue=""):
            try:
                if key not in boxes and (box := notation.read_box(part)):
                    boxes[int(key)] = box
            except ValueError:
                refuse_rows(frame, np.arange(len(frame)) == row, "boxes", "write 'x1 y1 x2 y2|...'")
    return pd.DataFrame.from_dict(boxes, orient="index") if boxes else None
