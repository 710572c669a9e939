"""The results that a table or a figure sets side by side: by dataset, or by any split."""

import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.splits import Split
from studysite.stats.tables.table import ASPECT, FACTORS, WAVE

DATASET = "dataset"
_LONGEST_NAME = 40


class Part(NamedTuple):
    """The result under one value of a column. That of all votes has no value."""

    value: str
    label: str
    result: Result


@dataclass(frozen=True)
class Breakdown:
    """An analysis by one column."""

    column: str
    title: str
    subject: str  # for a sentence, like "shape"
    name: str  # for a file, whatever letters the column has
    parts: list[Part]
    whole: Part
    split: Split | None  # it has the tests of whether the parts differ

    @property
    def shown(self) -> list[Part]:
        """Its parts if there are several, and then the whole."""
        return [*self.parts, self.whole] if len(self.parts) > 1 else [self.whole]


def breakdowns_of(analysis: Analysis) -> dict[str, Breakdown]:
    """By column, the breakdown by dataset, and then one for each split."""
    whole = Part("", "Overall", analysis.overall)
    datasets = [Part(name, name, result) for name, result in analysis.datasets.items()]
    of_datasets = analysis.splits.get(DATASET)
    breakdowns = {
        DATASET: Breakdown(DATASET, "Dataset", DATASET, DATASET, datasets, whole, of_datasets)
    }
    # The study's own columns come first, so that no question takes one of their names.
    for column in sorted(analysis.splits, key=lambda column: column not in FACTORS):
        if column == DATASET:
            continue
        split, taken = analysis.splits[column], [each.name for each in breakdowns.values()]
        breakdowns[column] = Breakdown(
            column,
            split.title,
            split.subject,
            file_name("shape" if column == ASPECT else column, taken),
            [Part(value, split.label(value), result) for value, result in split.results.items()],
            whole._replace(label="Pooled") if column == WAVE else whole,
            split,
        )
    return breakdowns


def figures_to_export(analysis: Analysis, names: Iterable[str]) -> list[str]:
    """Of these figures, those that an export holds. The dashboard draws the others on request.

    Splits of photos come unasked and can be many, so only those that show a difference have any.
    """
    passed_over = {
        breakdown.name
        for breakdown in breakdowns_of(analysis).values()
        if (split := breakdown.split)
        and split.photo_column
        and not (split.findings or split.column == analysis.asked)
    }
    return [name for name in names if name.partition("-by-")[2] not in passed_over]


def waves_differ_in_methods(analysis: Analysis) -> bool:
    waves = analysis.splits[WAVE].results.values() if WAVE in analysis.splits else []
    return len({frozenset(result.methods) for result in waves}) > 1


def parts_with_own_files(analysis: Analysis) -> dict[str, Part]:
    """By the ending of their files' names, the results whose methods are set side by side.

    That is the whole, unless a later wave added a method. Then each wave stands alone.
    """
    if not waves_differ_in_methods(analysis):
        return {"": Part("", "Overall", analysis.overall)}
    parts: dict[str, Part] = {}
    for part in breakdowns_of(analysis)[WAVE].parts:
        parts["-" + file_name(f"wave {part.value}", [ending[1:] for ending in parts])] = part
    return parts


def file_name(text: str, taken: Collection[str]) -> str:
    """The text in small ASCII letters, digits and hyphens, with a number if that is taken."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "-", letters)[:_LONGEST_NAME].strip("-") or "column"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
