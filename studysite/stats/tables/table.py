"""Reads and checks a table of answers to any task, as the site exports it or as people type it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.tables.reading import BLANKS
from studysite.stats.arrays import Flags, Ints, first_rows, joint_codes
from studysite.stats.tables.cells import as_categories, cell_codes, factor_of, is_among, refuse_rows
from studysite.stats.tables.layouts import layout_of, read_columns
from studysite.stats.tables.layouts.base import WHO_AND_WHAT, Layout
from studysite.stats.tables.options import Options, option_boxes
from studysite.stats.tables.photo_tables import PhotoTables, by_stimulus
from studysite.stats.tables.photos import Photos, read_photos
from studysite.stats.tables.votes import NONE, Factor, StimulusKey, Votes

REQUIRED = WHO_AND_WHAT  # each task's layout adds its own
ASPECT, GROUP, WAVE = FACTORS = ("aspect", "group", "wave")
FREE = "free"  # in place of an aspect ratio
OPTIONAL = ("study", "dataset", "kind", "excluded", "simulated", "worst", "boxes", *FACTORS)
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


@dataclass(frozen=True)
class VoteTable:
    """The votes of a table, and an account of the rows that do not count."""

    votes: Votes  # those of excluded participants among them
    excluded: Flags
    simulated: bool
    set_aside: dict[str, int]  # how many rows don't count, by the reason
    photo_tables: PhotoTables = field(default_factory=dict)  # each with its rows by stimulus
    photos: Photos | None = None  # all of the study's, with those that have no vote


def read_votes(
    source: Path | bytes, by: Sequence[str] = (), photo_tables: PhotoTables | None = None
) -> VoteTable:
    """Reads and checks a vote table, from a file or its bytes."""
    return vote_table(read_columns(source, {}, (*OPTIONAL, *by)), by, photo_tables)


def vote_table(
    frame: pd.DataFrame, by: Sequence[str] = (), photo_tables: PhotoTables | None = None
) -> VoteTable:
    """Checks columns of text, indexed by row number, and makes votes of the rows that count.

    The columns tell the task. The votes can be split by those of `FACTORS` that the table has, and
    by the columns in `by`, and by what `photo_tables` say that their photos are.
    """
    layout = layout_of(frame.columns)
    blank = pd.Categorical.from_codes(np.zeros(len(frame), dtype=int), pd.Index([""]))
    frame = pd.DataFrame(
        {name: as_categories(frame[name]) if name in frame else blank
         for name in (*WHO_AND_WHAT, *layout.columns, *layout.optional, *OPTIONAL, PHOTO, *by)},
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
    is_skipped = is_counted & ~is_among(frame["kind"], TIE) & layout.is_unanswered(frame)
    set_aside["unanswered"] = int(is_skipped.sum())
    frame = frame[is_counted & ~is_skipped]
    is_excluded = _is_excluded(frame)
    set_aside["excluded"] = int(is_excluded.sum())
    set_aside = {reason: count for reason, count in set_aside.items() if count}
    of_rows = _votes(frame, layout, by)
    stimuli = frame.iloc[first_rows(of_rows.stimulus)]
    joined = {name: by_stimulus(table, stimuli) for name, table in (photo_tables or {}).items()}
    votes, rows = layout.gathered(of_rows, frame, is_excluded)
    if photos := read_photos(photo_tables or {}):
        votes = replace(votes, photo_columns=photos.for_votes(stimuli, (*OPTIONAL, *by)))
    return VoteTable(votes, is_excluded[rows], all_are_simulated, set_aside, joined, photos)


def _is_excluded(frame: pd.DataFrame) -> Flags:
    """Which rows are excluded.

    Any reason excludes, so a cell that may not be meant as one is refused.
    """
    is_excluded = ~is_among(frame["excluded"], *NO)
    doubtful_texts = [
        text
        for text in map(str.lower, cell_codes(frame["excluded"])[1])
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


def _votes(frame: pd.DataFrame, layout: Layout, by: Sequence[str]) -> Votes:
    """The rows as arrays. Refuses the first row that is incomplete or contradicts itself."""
    for name in WHO_AND_WHAT:
        refuse_rows(frame, is_among(frame[name], ""), name, "every vote needs one")
    options = Options(MAX_METHODS)
    shown = layout.shown(frame, options)
    has_several = (shown != NONE).sum(axis=1) > 1
    is_false_tie = is_among(frame["kind"], TIE) & has_several
    refuse_rows(frame, is_false_tie, layout.options_column, "a tie has one merged option")
    study = cell_codes(frame["study"])[0]
    image_name, image_names = cell_codes(frame["image"])
    person, person_names = cell_codes(frame["participant"])
    # Every study has a p001, while studies of one dataset share its photos.
    participant = joint_codes(study, person)
    factors = {name: factor_of(frame[name]) for name in (*FACTORS, *by)}
    _refuse_people_in_two_groups(frame, participant, factors[GROUP])
    scene = joint_codes(study, image_name, factors[ASPECT].codes)
    stimulus = joint_codes(scene, factors[WAVE].codes)
    dataset, datasets = _datasets(frame, stimulus)
    photo, digests = cell_codes(frame[PHOTO])
    members = options.members()
    firsts = first_rows(stimulus)
    names = [image_names[code] for code in image_name[firsts].tolist()]
    aspects, waves = (factors[name].texts(firsts) for name in (ASPECT, WAVE))
    unanswered = Votes(
        task=layout.task,
        methods=list(options.spellings.values()),
        datasets=datasets,
        stimuli=list(map(StimulusKey, names, aspects, waves)),
        participant_names=[person_names[code] for code in person[first_rows(participant)].tolist()],
        members=members,
        participant=participant,
        image=photo if all(digests) else joint_codes(dataset, image_name),
        scene=scene,
        stimulus=stimulus,
        dataset=dataset,
        shown=shown,
        chosen=np.full(len(frame), NONE),
        worst=np.full(len(frame), NONE),
        boxes=option_boxes(frame, stimulus, shown, len(members)),
        factors={name: factor for name, factor in factors.items() if factor.values or name in by},
    )
    return layout.answered(unanswered, frame, options)


def _refuse_people_in_two_groups(frame: pd.DataFrame, participant: Ints, group: Factor) -> None:
    """Refuses a row whose participant has another group in an earlier row."""
    has_group = group.codes != NONE
    person, codes = joint_codes(participant[has_group]), group.codes[has_group]
    is_faulty = np.zeros(len(frame), dtype=bool)
    is_faulty[has_group] = codes != codes[first_rows(person)][person]
    remedy = (
        "an earlier row has this participant in another group. If the numbers start again in each"
        " group, give each person a name of their own, like expert-1. If the same people met"
        " several conditions, give the column group another name, and split by it with --by"
    )
    refuse_rows(frame, is_faulty, "participant", remedy)


def _datasets(frame: pd.DataFrame, stimulus: Ints) -> tuple[Ints, list[str]]:
    """Each row's dataset, and the datasets' names as they were first spelled."""
    codes, texts = cell_codes(frame["dataset"])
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
