"""Our own layout: `crops.csv`, `pairs.csv` and `people.csv` beside the photos.

A dataset that a study exported also has a file that says who labelled it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.datasets.samples import TEST, TRAIN, VALIDATION, Dataset, Sample
from cropping.geometry.candidates import parse_aspect
from cropping.tables.numbers import numbers
from cropping.tables.reading import CORNERS, read_table, read_text

CROPS_FILE, PAIRS_FILE, ABOUT_FILE = "crops.csv", "pairs.csv", "cropstudy-dataset.json"
FILES = (CROPS_FILE, PAIRS_FILE, "people.csv", ABOUT_FILE)
PAIR_CORNERS = [f"{side}_{corner}" for side in "ab" for corner in CORNERS]
VOTES = ["a_votes", "b_votes"]
OPTIONAL = ["split", "fixed_aspect", "simulated"]  # in both tables
_SPLITS = {"": "", TRAIN: TRAIN, "training": TRAIN, TEST: TEST, "testing": TEST}
_SPLITS |= dict.fromkeys((VALIDATION, "valid", "validation"), VALIDATION)


def read_files(
    title: str,
    crops: Path | None,
    pairs: Path | None = None,
    people: Path | None = None,
    about: Path | None = None,
) -> Dataset:
    """A dataset with a sample for each photo that the tables of crops or pairs name."""
    samples: dict[str, Sample] = {}
    dataset = _described(title, about)
    if crops:
        with _naming(crops):
            table = read_table(crops, ["image", *CORNERS], [*OPTIONAL, "mos"])
            boxes, aspects = numbers(table, CORNERS), _aspects(table)
            dataset.is_simulated |= _is_simulated(table)
            is_rated = (
                (table["mos"] != "").to_numpy() if "mos" in table else np.zeros(len(table), bool)
            )
            ratings = np.zeros(len(table))
            if is_rated.any():
                ratings[is_rated] = numbers(table[is_rated], ["mos"])[:, 0]
            for sample, rows in _by_photo(table, samples):
                drawn, rated = rows[~is_rated[rows]], rows[is_rated[rows]]
                sample.crops = boxes[drawn]
                sample.rated, sample.ratings = boxes[rated], ratings[rated]
                sample.aspects = {
                    "crops": aspects[drawn].tolist(),
                    "rated": aspects[rated].tolist(),
                }
    if pairs:
        with _naming(pairs):
            table = read_table(pairs, ["image", *PAIR_CORNERS, *VOTES], OPTIONAL)
            boxes, votes = numbers(table, PAIR_CORNERS).reshape(-1, 2, 4), numbers(table, VOTES)
            aspects = _aspects(table)
            dataset.is_simulated |= _is_simulated(table)
            if (uncounted := (votes.min(axis=1) < 0) | (votes.sum(axis=1) == 0)).any():
                raise InputError(f"row {table.index[uncounted][0]}: a pair needs a count of votes")
            for sample, rows in _by_photo(table, samples):
                sample.pairs, sample.votes = boxes[rows], votes[rows]
                sample.aspects["pairs"] = aspects[rows].tolist()
    if people:
        for name, boxes in read_people(people).items():
            if name in samples:
                samples[name].people = boxes
    splits = {sample.split for sample in samples.values()}
    if "" in splits and len(splits) > 1:
        unsplit = next(name for name, sample in samples.items() if not sample.split)
        raise InputError(f"{unsplit} has no split, though other photos have one")
    dataset.samples = list(samples.values())
    return dataset


def _described(title: str, path: Path | None) -> Dataset:
    """A dataset without samples, as the file that a study exported describes it."""
    if not path:
        return Dataset(title, [])
    try:
        about = json.loads(read_text(path))
        title, origin, is_simulated = about["title"], about["origin"], about["simulated"]
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path.name} is damaged; export the dataset again") from error
    return Dataset(str(title), [], origin=str(origin), is_simulated=bool(is_simulated))


def _aspects(table: pd.DataFrame) -> np.ndarray:
    """The shape that each row's boxes had to have, which is empty where it was free."""
    if "fixed_aspect" not in table:
        return np.full(len(table), "")
    aspects = table["fixed_aspect"].astype(str)
    aspects = aspects.mask(aspects.str.casefold() == "free", "")
    for aspect in set(aspects) - {""}:
        parse_aspect(aspect)
    return np.asarray(aspects)


def _is_simulated(table: pd.DataFrame) -> bool:
    marks = table["simulated"].astype(str).str.casefold() if "simulated" in table else ()
    return bool({"true", "yes", "1"} & set(marks))


def read_people(source: Path) -> dict[str, np.ndarray]:
    """The boxes of people in a table, by their photo's name."""
    with _naming(source):
        table = read_table(source, ["image", *CORNERS])
        boxes = numbers(table, CORNERS)
    return {sample.name: boxes[rows] for sample, rows in _by_photo(table, {})}


def _by_photo(
    table: pd.DataFrame, samples: dict[str, Sample]
) -> Iterator[tuple[Sample, np.ndarray]]:
    """Each photo's sample, made if need be and given its split, and the positions of its rows."""
    words = table["split"].astype(str).to_numpy() if "split" in table else np.full(len(table), "")
    for name, positions in table.groupby("image", observed=True, sort=False).indices.items():
        rows = np.asarray(positions)
        sample = samples.setdefault(str(name), Sample(str(name)))
        for word in set(words[rows]) - {""}:
            if (split := _SPLITS.get(word.casefold())) is None:
                raise InputError(f"{name} is in the split {word!r}; write train, val or test")
            if sample.split not in ("", split):
                raise InputError(f"{name} is in two splits, {sample.split} and {split}")
            sample.split = split
        yield sample, rows


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Puts the file's name before the message of any error in it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
