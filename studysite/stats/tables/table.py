"""Reads and checks the vote table: a row a vote, as the site exports it or as people type it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import BLANKS, read_table
from studysite.stats.arrays import Flags, Ints, first_rows, joint_codes
from studysite.stats.tables import notation
from studysite.stats.tables.votes import NONE, Factor, Votes, box_keys

REQUIRED = ("participant", "image", "shown", "chosen")
ASPECT, GROUP, WAVE = FACTORS = ("aspect", "group", "wave")
FREE = "free"  # in place of an aspect ratio
OPTIONAL = ("study", "dataset", "kind", "excluded", "simulated", "worst", "boxes", *FACTORS)
ANSWERS = ("chosen", "worst")
VOTE, TIE = "vote", "tie"
PRACTICE, CHECK, REPEAT, SURPLUS = "practice", "check", "repeat", "surplus"
_UNCOUNTED_KINDS = (PRACTICE, CHECK, REPEAT, SURPLUS)
KINDS = (VOTE, TIE, *_UNCOUNTED_KINDS)
MAX_METHODS = 100
ONE_DATASET = "all"
NO = (*BLANKS, "false", "no", "0", "0.0", "n", "f")
YES = ("true", "yes", "1", "1.0", "y", "t", "simulated")
# How spreadsheets in other languages write false, and words that may mean "not excluded".
_PERHAPS_NO = (
    "falso", "falsch", "faux", "onwaar", "falsk", "falskt", "usann", "epätosi", "fałsz", "nepravda",
    "hamis", "yanlış", "ложь", "nein", "non", "nee", "nej", "não", "nie", "нет", "ok", "included",
    "include", "keep", "valid",
)  # fmt: skip
PHOTO = "photo"  # no file's column: what tells one photo from another, where names do not
_TRIALS_AT_ONCE = 50_000  # bounds the memory that splitting their cells takes
_NEVER_SHOWN = -2  # an option that equals no other, not even NONE


@dataclass(frozen=True)
class VoteTable:
    """The votes of a table, and an account of the rows that do not count."""

    votes: Votes  # those of excluded participants among them
    excluded: Flags
    simulated: bool
    set_aside: dict[str, int]  # how many rows don't count, by the reason


def read_votes(source: Path | bytes, by: Sequence[str] = ()) -> VoteTable:
    """Reads and checks a vote table, from a file or its bytes."""
    return vote_table(read_table(source, REQUIRED, (*OPTIONAL, *by)), by)


def vote_table(frame: pd.DataFrame, by: Sequence[str] = ()) -> VoteTable:
    """Checks columns of text, indexed by row number, and makes votes of the rows that count.

    The votes can be split by those of `FACTORS` that the table has, and by the columns in `by`.
    """
    blank = pd.Categorical.from_codes(np.zeros(len(frame), dtype=int), pd.Index([""]))
    frame = pd.DataFrame(
        {name: frame[name].astype("category") if name in frame else blank
         for name in (*REQUIRED, *OPTIONAL, PHOTO, *by)},
        index=frame.index,
    )  # fmt: skip
    refuse_rows(
        frame, ~is_among(frame["kind"], *KINDS, *BLANKS), "kind", f"write {', '.join(KINDS)}"
    )
    refuse_rows(frame, ~is_among(frame["simulated"], *YES, *NO), "simulated", "write true or false")
    is_counted = is_among(frame["kind"], VOTE, TIE, *BLANKS)
    is_simulated = is_among(frame["simulated"], *YES)
    set_aside = {kind: int(is_among(frame["kind"], kind).sum()) for kind in _UNCOUNTED_KINDS}
    if (is_counted & ~is_simulated).any():
        set_aside["simulated"] = int((is_counted & is_simulated).sum())
        is_counted &= ~is_simulated
    all_are_simulated = bool(is_simulated.any() and is_simulated[is_counted].all())
    is_skipped = is_counted & _is_unanswered(frame)
    set_aside["unanswered"] = int(is_skipped.sum())
    frame = frame[is_counted & ~is_skipped]
    is_excluded = _is_excluded(frame)
    set_aside["excluded"] = int(is_excluded.sum())
    set_aside = {reason: count for reason, count in set_aside.items() if count}
    return VoteTable(_votes(frame, by), is_excluded, all_are_simulated, set_aside)


def _is_unanswered(frame: pd.DataFrame) -> Flags:
    """Which trials have several options and no pick.

    A pick that reads like a blank still counts if a method has that name, such as `none`.
    """
    is_unanswered = is_among(frame["chosen"], *BLANKS) & is_among(frame["worst"], *BLANKS)
    is_unanswered &= ~is_among(frame["kind"], TIE)
    is_unanswered[is_unanswered] = [
        notation.count_options(shown) > 1
        and _key(chosen) not in map(_key, notation.split_cell(shown))
        for shown, chosen in frame.loc[is_unanswered, ["shown", "chosen"]].to_numpy()
    ]
    return is_unanswered


def _is_excluded(frame: pd.DataFrame) -> Flags:
    """Which rows are excluded.

    Any reason excludes, so a cell that may not be meant as one is refused.
    """
    is_excluded = ~is_among(frame["excluded"], *NO)
    doubtful_texts = [
        text
        for text in map(str.lower, _codes(frame["excluded"])[1])
        if text not in (*NO, *YES)
        and (
            text in _PERHAPS_NO
            or not any(map(str.isalpha, text))
            # One word that leaves nobody in is more likely some language's word for no.
            or (is_excluded.all() and " " not in text)
        )
    ]
    remedy = (
        "that is ambiguous, because it may not mean excluded. Leave the cell empty or write false"
        " to count the row, and write true or a reason to exclude it"
    )
    refuse_rows(frame, is_among(frame["excluded"], *doubtful_texts), "excluded", remedy)
    return is_excluded


def _votes(frame: pd.DataFrame, by: Sequence[str]) -> Votes:
    """The rows as arrays. Refuses the first row that is incomplete or contradicts itself."""
    for name in ("participant", "image", "shown"):
        refuse_rows(frame, is_among(frame[name], ""), name, "every vote needs one")
    options = _Options()
    shown = options.of_trials(frame)
    is_tie = (shown != NONE).sum(axis=1) == 1
    refuse_rows(
        frame, is_among(frame["kind"], TIE) & ~is_tie, "shown", "a tie has one merged option"
    )
    chosen = options.position(frame["chosen"], shown)
    chosen[is_tie & is_among(frame["chosen"], *BLANKS)] = 0
    refuse_rows(frame, chosen == NONE, "chosen", "it is not among the options shown")
    worst = options.position(frame["worst"], shown)
    has_worst = ~is_among(frame["worst"], *BLANKS)
    refuse_rows(frame, has_worst & (worst == NONE), "worst", "it is not among the options shown")
    refuse_rows(frame, (worst == chosen) & ~is_tie, "worst", "it was also chosen as the best")
    study = _codes(frame["study"])[0]
    image_name, image_names = _codes(frame["image"])
    factors = {name: _factor(frame[name]) for name in (*FACTORS, *by)}
    stimulus = joint_codes(study, image_name, factors[ASPECT].codes, factors[WAVE].codes)
    dataset, datasets = _datasets(frame, stimulus)
    photo, digests = _codes(frame[PHOTO])
    members = options.members()
    return Votes(
        methods=list(options.spellings.values()),
        datasets=datasets,
        stimulus_names=[image_names[code] for code in image_name[first_rows(stimulus)].tolist()],
        members=members,
        # Every study has a p001, while studies of one dataset share its photos.
        participant=joint_codes(study, _codes(frame["participant"])[0]),
        image=photo if all(digests) else joint_codes(dataset, image_name),
        stimulus=stimulus,
        dataset=dataset,
        shown=shown,
        chosen=chosen,
        worst=np.where(is_tie, NONE, worst),
        boxes=_boxes(frame, stimulus, shown, len(members)),
        factors={name: factor for name, factor in factors.items() if factor.values or name in by},
    )


def _factor(column: "pd.Series[str]") -> Factor:
    """A column's values, whatever their letter case."""
    codes, texts = _codes(column)
    spellings: dict[str, str] = {}
    for text in filter(None, texts):
        spellings.setdefault(text.casefold(), text)
    numbers = {folded: number for number, folded in enumerate(spellings)}
    of_texts = np.array([numbers.get(text.casefold(), NONE) for text in texts], dtype=int)
    return Factor(of_texts[codes], list(spellings.values()))


class _Options(dict[str, int]):
    """Numbers each option, however its methods are ordered, spaced or capitalised."""

    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}  # how each folded name was first written
        self._numbers: dict[tuple[str, ...], int] = {}

    def __missing__(self, text: str) -> int:
        for name in notation.read_option(text):
            self.spellings.setdefault(name.casefold(), name)
        if len(self.spellings) > MAX_METHODS:
            raise InputError(f"the table has more than {MAX_METHODS} methods, which is the limit")
        self[text] = self._numbers.setdefault(_key(text), len(self._numbers))
        return self[text]

    def of_trials(self, frame: pd.DataFrame) -> Ints:
        """The options that each row shows, as (vote, position), with NONE past the last."""
        codes, trials = _codes(frame["shown"])
        counts = np.array(list(map(notation.count_options, trials)), dtype=int)
        refuse_rows(frame, counts[codes] > MAX_METHODS, "shown", "that is too many options")
        shown = np.full((len(trials), counts.max(initial=1)), NONE, dtype=np.int32)
        for start in range(0, len(trials), _TRIALS_AT_ONCE):
            batch = slice(start, start + _TRIALS_AT_ONCE)
            numbers = list(map(self.__getitem__, notation.split_cells(trials[batch])))
            shown[batch][np.arange(shown.shape[1]) < counts[batch, None]] = numbers
        is_sound = np.array([*map(_is_sound, self._numbers), True])  # the last is for NONE
        members = self.members()
        times_shown = np.zeros((len(trials), members.shape[1]), dtype=np.int8)
        for column in shown.T:
            times_shown += members[column]
        is_faulty = np.logical_or(~is_sound[shown].all(axis=1), (times_shown > 1).any(axis=1))
        refuse_rows(
            frame, is_faulty[codes], "shown", "a method is missing from it, or is in it twice"
        )
        return shown[codes]

    def position(self, column: "pd.Series[str]", shown: Ints) -> Ints:
        """Where each row's option of this column stands among those shown, or NONE."""
        codes, texts = _codes(column)
        option = np.array(
            [self._numbers.get(_key(text), _NEVER_SHOWN) for text in texts], dtype=int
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


def _key(option: str) -> tuple[str, ...]:
    """What tells an option from others: its methods' names, folded and sorted."""
    return tuple(sorted(name.casefold() for name in notation.read_option(option)))


def _is_sound(key: tuple[str, ...]) -> bool:
    """Whether an option has methods, each with a name, and none of them twice."""
    return bool(key) and all(key) and len(set(key)) == len(key)


def _datasets(frame: pd.DataFrame, stimulus: Ints) -> tuple[Ints, list[str]]:
    """Each row's dataset, and the datasets' names as they were first spelled."""
    codes, texts = _codes(frame["dataset"])
    if any(texts):
        refuse_rows(frame, is_among(frame["dataset"], ""), "dataset", "other votes have one")
    folded = pd.factorize(np.array([text.casefold() for text in texts], dtype=object))[0]
    dataset = folded[codes]
    refuse_rows(
        frame,
        dataset != dataset[first_rows(stimulus)][stimulus],
        "image",
        "that name is in two datasets, so it could mean two photos; give each a name of its own",
    )
    return dataset, [texts[index] or ONE_DATASET for index in first_rows(folded)]


def _boxes(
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


def _codes(column: "pd.Series[str]") -> tuple[Ints, list[str]]:
    """A code for each cell, and the text of each code, in order of appearance.

    Texts that only rows set aside had are left out.
    """
    codes, used = pd.factorize(column.cat.codes.to_numpy())
    return codes, column.cat.categories[used].tolist()


def is_among(column: "pd.Series[str]", *words: str) -> Flags:
    """Which cells of a categorical column are one of these lower-case words."""
    matches = column.cat.categories.astype(str).str.lower().isin(words)
    return np.asarray(matches[column.cat.codes.to_numpy()])


def refuse_rows(frame: pd.DataFrame, is_faulty: Flags, column: str, remedy: str) -> None:
    """Raises an error that names the first faulty row, if there is one."""
    if is_faulty.any():
        first, others = int(is_faulty.argmax()), int(is_faulty.sum()) - 1
        value = frame[column].iloc[first]
        cell = f"{value[:200]!r}" if value else "empty"
        more = f" (and {others:,} more rows like it)" if others else ""
        raise InputError(f"row {frame.index[first]}: {column} is {cell}; {remedy}{more}")
