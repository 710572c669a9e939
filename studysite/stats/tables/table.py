"""Reads and checks the vote table: a row a vote, as the site exports it or as people type it."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import BLANKS, read_table
from studysite.stats.arrays import Flags, Ints, first_rows, joint_codes
from studysite.stats.tables import notation
from studysite.stats.tables.votes import NONE, Votes, box_keys

REQUIRED = ("participant", "image", "shown", "chosen")
OPTIONAL = ("study", "dataset", "kind", "excluded", "simulated", "worst", "boxes")
ANSWERS = ("chosen", "worst")
VOTE, TIE, PRACTICE, CHECK, REPEAT, SURPLUS = KINDS = (
    "vote", "tie", "practice", "check", "repeat", "surplus"
)  # fmt: skip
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
_TRIALS_AT_ONCE = 50_000


@dataclass(frozen=True)
class VoteTable:
    votes: Votes  # those of excluded participants among them
    excluded: Flags
    simulated: bool
    set_aside: dict[str, int]  # how many rows don't count, by the reason


def read_votes(source: Path | bytes) -> VoteTable:
    return vote_table(read_table(source, REQUIRED, OPTIONAL))


def vote_table(frame: pd.DataFrame) -> VoteTable:
    """From columns of text, indexed by row number."""
    blank = pd.Categorical.from_codes(np.zeros(len(frame), dtype=int), pd.Index([""]))
    frame = pd.DataFrame(
        {name: frame[name].astype("category") if name in frame else blank
         for name in (*REQUIRED, *OPTIONAL, PHOTO)},
        index=frame.index,
    )  # fmt: skip
    refuse(frame, ~among(frame["kind"], *KINDS, *BLANKS), "kind", f"write {', '.join(KINDS)}")
    refuse(frame, ~among(frame["simulated"], *YES, *NO), "simulated", "write true or false")
    counts = among(frame["kind"], VOTE, TIE, *BLANKS)
    simulated = among(frame["simulated"], *YES)
    set_aside = {kind: int(among(frame["kind"], kind).sum()) for kind in KINDS[2:]}
    if (counts & ~simulated).any():
        set_aside["simulated"] = int((counts & simulated).sum())
        counts &= ~simulated
    is_simulated = bool(simulated.any() and simulated[counts].all())
    is_skipped = counts & _is_unanswered(frame)
    set_aside["unanswered"] = int(is_skipped.sum())
    frame = frame[counts & ~is_skipped]
    excluded = _is_excluded(frame)
    set_aside["excluded"] = int(excluded.sum())
    set_aside = {reason: count for reason, count in set_aside.items() if count}
    return VoteTable(_votes(frame), excluded, is_simulated, set_aside)


def _is_unanswered(frame: pd.DataFrame) -> Flags:
    """Trials with several options and no pick. A method may be called `none`, and be picked."""
    is_unanswered = among(frame["chosen"], *BLANKS) & among(frame["worst"], *BLANKS)
    is_unanswered &= ~among(frame["kind"], TIE)
    is_unanswered[is_unanswered] = [
        notation.count_options(shown) > 1
        and _key(chosen) not in map(_key, notation.split_cell(shown))
        for shown, chosen in frame.loc[is_unanswered, ["shown", "chosen"]].to_numpy()
    ]
    return is_unanswered


def _is_excluded(frame: pd.DataFrame) -> Flags:
    """Any reason excludes, so a cell that may not be meant as one is refused."""
    excluded = ~among(frame["excluded"], *NO)
    doubtful = [
        text
        for text in map(str.lower, _codes(frame["excluded"])[1])
        if text not in (*NO, *YES)
        and (
            text in _PERHAPS_NO
            or not any(map(str.isalpha, text))
            # One word that leaves nobody in is more likely some language's word for no.
            or (excluded.all() and " " not in text)
        )
    ]
    remedy = (
        "that is ambiguous, because it may not mean excluded. Leave the cell empty or write false"
        " to count the row, and write true or a reason to exclude it"
    )
    refuse(frame, among(frame["excluded"], *doubtful), "excluded", remedy)
    return excluded


def _votes(frame: pd.DataFrame) -> Votes:
    for name in ("participant", "image", "shown"):
        refuse(frame, among(frame[name], ""), name, "every vote needs one")
    options = _Options()
    shown = options.of_trials(frame)
    is_tie = (shown != NONE).sum(axis=1) == 1
    refuse(frame, among(frame["kind"], TIE) & ~is_tie, "shown", "a tie has one merged option")
    chosen = options.position(frame["chosen"], shown)
    chosen[is_tie & among(frame["chosen"], *BLANKS)] = 0
    refuse(frame, chosen == NONE, "chosen", "it is not among the options shown")
    worst = options.position(frame["worst"], shown)
    is_given = ~among(frame["worst"], *BLANKS)
    refuse(frame, is_given & (worst == NONE), "worst", "it is not among the options shown")
    refuse(frame, (worst == chosen) & ~is_tie, "worst", "it was also chosen as the best")
    study = _codes(frame["study"])[0]
    image_name, image_names = _codes(frame["image"])
    stimulus = joint_codes(study, image_name)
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
    )


class _Options(dict[str, int]):
    """Numbers each option, however its methods are ordered, spaced or capitalised."""

    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}
        self._numbers: dict[tuple[str, ...], int] = {}

    def __missing__(self, text: str) -> int:
        for name in notation.read_option(text):
            self.spellings.setdefault(name.casefold(), name)
        if len(self.spellings) > MAX_METHODS:
            raise InputError(f"the table has more than {MAX_METHODS} methods, which is the limit")
        return self.setdefault(text, self._numbers.setdefault(_key(text), len(self._numbers)))

    def of_trials(self, frame: pd.DataFrame) -> Ints:
        codes, trials = _codes(frame["shown"])
        counts = np.array(list(map(notation.count_options, trials)), dtype=int)
        refuse(frame, counts[codes] > MAX_METHODS, "shown", "that is too many options")
        shown = np.full((len(trials), counts.max(initial=1)), NONE, dtype=np.int32)
        for start in range(0, len(trials), _TRIALS_AT_ONCE):
            part = slice(start, start + _TRIALS_AT_ONCE)
            numbers = list(map(self.__getitem__, notation.split_cells(trials[part])))
            shown[part][np.arange(shown.shape[1]) < counts[part, None]] = numbers
        sound = np.array([*map(_is_sound, self._numbers), True])
        members = self.members()
        times_shown = np.zeros((len(trials), members.shape[1]), dtype=np.int8)
        for column in shown.T:
            times_shown += members[column]
        is_odd = np.logical_or(~sound[shown].all(axis=1), (times_shown > 1).any(axis=1))
        refuse(frame, is_odd[codes], "shown", "a method is missing from it, or is in it twice")
        return shown[codes]

    def position(self, column: "pd.Series[str]", shown: Ints) -> Ints:
        codes, texts = _codes(column)
        option = np.array([self._numbers.get(_key(text), NONE - 1) for text in texts], dtype=int)
        matches = shown == option[codes, None]
        return np.where(matches.any(axis=1), matches.argmax(axis=1), NONE)

    def members(self) -> Flags:
        columns = {name: index for index, name in enumerate(self.spellings)}
        members = np.zeros((len(self._numbers) + 1, len(columns)), dtype=bool)
        for key, number in self._numbers.items():
            members[number, [columns[name] for name in key]] = True
        return members


def _key(option: str) -> tuple[str, ...]:
    return tuple(sorted(name.casefold() for name in notation.read_option(option)))


def _is_sound(key: tuple[str, ...]) -> bool:
    """Whether an option has methods, each with a name, and none of them twice."""
    return bool(key) and all(key) and len(set(key)) == len(key)


def _datasets(frame: pd.DataFrame, stimulus: Ints) -> tuple[Ints, list[str]]:
    codes, texts = _codes(frame["dataset"])
    if any(texts):
        refuse(frame, among(frame["dataset"], ""), "dataset", "other votes have one")
    folded = pd.factorize(np.array([text.casefold() for text in texts], dtype=object))[0]
    dataset = folded[codes]
    refuse(
        frame,
        dataset != dataset[first_rows(stimulus)][stimulus],
        "image",
        "that name is in two datasets, so it could mean two photos; give each a name of its own",
    )
    return dataset, [texts[index] or ONE_DATASET for index in first_rows(folded)]


def _boxes(
    frame: pd.DataFrame, stimulus: Ints, shown: Ints, option_count: int
) -> pd.DataFrame | None:
    """An option has one box on a photo, so only the first row that shows it is read."""
    rows = np.flatnonzero(~among(frame["boxes"], *BLANKS))
    if not len(rows):
        return None
    rows = rows[first_rows(joint_codes(stimulus[rows], *np.sort(shown[rows], axis=1).T))]
    keys = box_keys(stimulus[rows], shown[rows], option_count).tolist()
    found: dict[int, list[float]] = {}
    for row, text, row_keys in zip(rows, frame["boxes"].iloc[rows], keys, strict=True):
        for key, part in itertools.zip_longest(row_keys, notation.split_cell(text), fillvalue=""):
            try:
                if key not in found and (box := notation.read_box(part)):
                    found[int(key)] = box
            except ValueError:
                refuse(frame, np.arange(len(frame)) == row, "boxes", "write 'x1 y1 x2 y2|...'")
    return pd.DataFrame.from_dict(found, orient="index") if found else None


def _codes(column: "pd.Series[str]") -> tuple[Ints, list[str]]:
    """In order of appearance, and without the values of rows that were set aside."""
    codes, used = pd.factorize(column.cat.codes.to_numpy())
    return codes, column.cat.categories[used].tolist()


def among(column: "pd.Series[str]", *words: str) -> Flags:
    """Which cells of a categorical column are one of these lower-case words."""
    matches = column.cat.categories.astype(str).str.lower().isin(words)
    return np.asarray(matches[column.cat.codes.to_numpy()])


def refuse(frame: pd.DataFrame, faulty: Flags, column: str, remedy: str) -> None:
    """Raises an error that names the first faulty row, if there is one."""
    if faulty.any():
        first, others = int(faulty.argmax()), int(faulty.sum()) - 1
        value = frame[column].iloc[first]
        said = f"{value[:200]!r}" if value else "empty"
        more = f" (and {others:,} more rows like it)" if others else ""
        raise InputError(f"row {frame.index[first]}: {column} is {said}; {remedy}{more}")
