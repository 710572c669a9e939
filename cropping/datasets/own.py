"""Our own layout: `crops.csv`, `pairs.csv` and `people.csv` beside the photos."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.datasets.samples import TEST, TRAIN, Sample
from cropping.tables.numbers import numbers
from cropping.tables.reading import CORNERS, read_table

TABLES = ("crops.csv", "pairs.csv", "people.csv")
_PAIR_CORNERS = [f"{side}_{corner}" for side in "ab" for corner in CORNERS]
_VOTES = ["a_votes", "b_votes"]
_SPLITS = {"": "", TRAIN: TRAIN, "training": TRAIN, TEST: TEST, "testing": TEST}
_SPLITS |= {"val": "val", "valid": "val", "validation": "val"}


def read_tables(crops: Path | None, pairs: Path | None, people: Path | None) -> list[Sample]:
    """A sample for each photo that the tables of crops or pairs name."""
    samples: dict[str, Sample] = {}
    if crops:
        with _naming(crops):
            table = read_table(crops, ["image", *CORNERS], ["split", "mos"])
            boxes = numbers(table, CORNERS)
            is_rated = (
                (table["mos"] != "").to_numpy() if "mos" in table else np.zeros(len(table), bool)
            )
            ratings = np.zeros(len(table))
            if is_rated.any():
                ratings[is_rated] = numbers(table[is_rated], ["mos"])[:, 0]
            for sample, rows in _by_photo(table, samples):
                rated = rows[is_rated[rows]]
                sample.crops = boxes[rows[~is_rated[rows]]]
                sample.rated, sample.ratings = boxes[rated], ratings[rated]
    if pairs:
        with _naming(pairs):
            table = read_table(pairs, ["image", *_PAIR_CORNERS, *_VOTES], ["split"])
            boxes, votes = numbers(table, _PAIR_CORNERS).reshape(-1, 2, 4), numbers(table, _VOTES)
            if (uncounted := (votes.min(axis=1) < 0) | (votes.sum(axis=1) == 0)).any():
                raise InputError(f"row {table.index[uncounted][0]}: a pair needs a count of votes")
            for sample, rows in _by_photo(table, samples):
                sample.pairs, sample.votes = boxes[rows], votes[rows]
    if people:
        for name, boxes in read_people(people).items():
            if name in samples:
                samples[name].people = boxes
    splits = {sample.split for sample in samples.values()}
    if "" in splits and len(splits) > 1:
        unsplit = next(name for name, sample in samples.items() if not sample.split)
        raise InputError(f"{unsplit} has no split, though other photos have one")
    return list(samples.values())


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
