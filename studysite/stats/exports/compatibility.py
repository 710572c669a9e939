"""Which sources can be pooled: those of one task and scale, and with people of their own."""

import itertools
from collections.abc import Sequence

import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.exports.archive import Source
from studysite.stats.tables.layouts import layout_of
from studysite.stats.tables.layouts.base import WHO_AND_WHAT

# A table does not name its scale, and its people may happen to leave the last point unused.
_MOST_POINTS_UNUSED = 1


def check_can_be_pooled(sources: Sequence[Source]) -> None:
    """Refuses sources whose answers can't be added up, or would count twice."""
    for first, second in itertools.combinations(sources, 2):
        if (
            fault := _other_task(first, second)
            or _other_scale(first, second)
            or _twice(first, second)
        ):
            raise InputError(f"{first.path} and {second.path} {fault}")


def _other_task(first: Source, second: Source) -> str:
    tasks = [layout_of(source.frame.columns).task for source in (first, second)]
    if tasks[0] == tasks[1]:
        return ""
    return f"hold different tasks ({' and '.join(tasks)}), which can't be pooled"


def _other_scale(first: Source, second: Source) -> str:
    if first.rules.scale and second.rules.scale:
        scales = [", ".join(source.rules.scale) for source in (first, second)]
        if scales[0].casefold() == scales[1].casefold():
            return ""
        return f"have different scales ({' against '.join(scales)}), which can't be pooled"
    if not (first.ratings and second.ratings):
        return ""
    if _reaches_beyond(first, second) or _reaches_beyond(second, first):
        ranges = (
            f"{source.ratings[0]:zg} to {source.ratings[-1]:zg}" for source in (first, second)
        )
        return (
            f"seem to have different scales (ratings from {' and from '.join(ranges)}). If the"
            " scale is the same, make one table of them, with a column study"
        )
    return ""


def _reaches_beyond(source: Source, other: Source) -> bool:
    """Whether a source has ratings that the other's scale does not seem to have."""
    if other.rules.scale:
        return not set(source.ratings) <= set(range(1, len(other.rules.scale) + 1))
    return source.ratings[-1] > other.ratings[-1] + _MOST_POINTS_UNUSED


def _twice(first: Source, second: Source) -> str:
    if first.slug and second.slug:
        is_one_study = (first.slug, first.opened) == (second.slug, second.opened)
        return "are exports of one study, whose votes would count twice" if is_one_study else ""
    if _answers(first).equals(_answers(second)):
        return "hold the same votes, which would count twice"
    if shared := _people(first) & _people(second):
        study, participant = min(shared)
        return (
            f"both have {participant} of the study {study}, who may be one person or two;"
            " give each study a name of its own in the column study, or make one table of them"
        )
    return ""


def _answers(source: Source) -> pd.DataFrame:
    """The columns by which two copies of one table are known."""
    columns = [*WHO_AND_WHAT, *layout_of(source.frame.columns).columns]
    return source.frame[columns].astype(str).reset_index(drop=True)


def _people(source: Source) -> set[tuple[str, str]]:
    """The study and the name of each participant whose study is named."""
    frame = source.frame if "study" in source.frame else source.frame.assign(study=source.slug)
    people = frame[["study", "participant"]].drop_duplicates().itertuples(index=False)
    return {(study, participant) for study, participant in people if study}
