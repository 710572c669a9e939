"""Several studies' votes as one table, in which each study's people stay its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.estimation.rules import Rules
from studysite.stats.exports.archive import Source, read_source
from studysite.stats.exports.compatibility import check_can_be_pooled
from studysite.stats.tables.layouts import layout_of
from studysite.stats.tables.photo_tables import PHOTO_FILES, PHOTOS_FILE, PhotoTables
from studysite.stats.tables.photos import DIGEST, columns_that_split, split_names
from studysite.stats.tables.table import (
    ASPECT,
    ONE_DATASET,
    OPTIONAL,
    PHOTO,
    WAVE,
    VoteTable,
    vote_table,
)
from studysite.stats.wording import listed

_UNKNOWN_LOOKS = (
    "All tests are exploratory, because the table has several waves, and does not say whether tests"
    " were seen between them."
)


def read_studies(
    paths: Sequence[Path], columns: Mapping[str, str] | None = None, by: str = ""
) -> tuple[VoteTable, Rules]:
    """The votes of one or more exports or tables, and the rules to analyse them by.

    They can be split by the column `by`, beside the studies' own shapes, groups and questions,
    and what their photos are.
    """
    if len(paths) == 1:
        sources = [read_source(paths[0], columns, by)]
        frame, rules, photo_tables = sources[0].frame, sources[0].rules, sources[0].photo_tables
    else:
        sources = [_checked(path, columns, by) for path in paths]
        check_can_be_pooled(sources)
        frame, rules = _pooled_frame(sources), _pooled_rules(sources)
        photo_tables = _pooled_photo_tables(sources)
    if _has_unrecorded_waves(sources):
        rules = replace(rules, exploratory=True, caveats=[*rules.caveats, _UNKNOWN_LOOKS])
    split_by = list(dict.fromkeys([*rules.by, by] if by in frame else rules.by))
    of_photos = split_names(columns_that_split(photo_tables), (*OPTIONAL, *split_by))
    if by and by not in (*frame, *of_photos):
        headers = [*(source.header for source in sources), list(of_photos)]
        there = dict.fromkeys(name for header in headers for name in header)
        raise InputError(f"there is no column {by} to split by; there are {listed(there)}")
    if by != "shown" and by in layout_of(frame.columns).columns:
        raise InputError(f"the column {by} holds the answers themselves, so it can't split them")
    return vote_table(frame, split_by, photo_tables), rules


def _has_unrecorded_waves(sources: Sequence[Source]) -> bool:
    """Whether the plain tables have several waves. Only an export knows what was seen when."""
    tables = [source.frame for source in sources if not source.slug and WAVE in source.frame]
    waves = {wave.strip().casefold() for table in tables for wave in table[WAVE].unique()}
    return len(waves - {""}) > 1


def _checked(path: Path, columns: Mapping[str, str] | None, by: str) -> Source:
    """Reads and checks one source alone, so that a fault is named by its own file and row."""
    try:
        source = read_source(path, columns, by)
        source.ratings = vote_table(source.frame, (), source.photo_tables).votes.scale
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return source


def _study_names(sources: Sequence[Source]) -> list[str]:
    """A name for each source that no other has."""
    names = [source.slug or source.path.stem for source in sources]
    if len({name.casefold() for name in names}) < len(names):
        return [f"{name} ({number})" for number, name in enumerate(names, start=1)]
    return names


def _pooled_frame(sources: Sequence[Source]) -> pd.DataFrame:
    """The rows of all sources. A column that one lacks is empty in its rows."""
    named = zip(sources, _study_names(sources), strict=True)
    has_waves = any(WAVE in source.frame for source in sources)
    parts = [_as_part(source, name, has_waves) for source, name in named]
    return pd.concat(parts, ignore_index=True).fillna("")


def _pooled_photo_tables(sources: Sequence[Source]) -> PhotoTables:
    """Each table that any source has, with the rows of all that have it."""
    named = list(zip(sources, _study_names(sources), strict=True))
    tables = {}
    for file in PHOTO_FILES:
        parts = [
            _with_digests(source, file).assign(study=name)
            for source, name in named
            if file in source.photo_tables
        ]
        if parts:
            tables[file] = pd.concat(parts).fillna("")
    return tables


def _with_digests(source: Source, file: str) -> pd.DataFrame:
    """One of a source's tables. That of photos gets what tells them apart in every study."""
    table = source.photo_tables[file]
    if file != PHOTOS_FILE:
        return table
    return table.assign(**{DIGEST: table["image"].map(defaultdict(str, source.digests))})


def _as_part(source: Source, name: str, has_waves: bool) -> pd.DataFrame:
    """A source's rows for the pooled table, with studies and waves that no other source has."""
    frame = source.frame.astype(object)
    frame = frame.reindex(columns=list(dict.fromkeys([*frame, "study", "dataset"])), fill_value="")
    if has_waves:
        frame[WAVE] = f"{name}, wave " + frame[WAVE].replace("", "?") if WAVE in frame else name
    if len(source.shapes) == 1 and ASPECT not in frame:
        frame[ASPECT] = source.shapes[0]
    return frame.assign(
        study=(f"{name}: " + frame["study"]).mask(frame["study"].isin(["", source.slug]), name),
        dataset=frame["dataset"].replace("", ONE_DATASET),
        **{PHOTO: frame["image"].map(defaultdict(str, source.digests))},
    )


def _pooled_rules(sources: Sequence[Source]) -> Rules:
    """The rules of the pool: a primary method only if all exports agree, and held if any is."""
    exports = [source.rules for source in sources if source.slug]
    primaries = {rules.primary for rules in exports}
    questions = _shared_questions(exports)
    orders: dict[str, list[str]] = defaultdict(list)
    for rules in exports:
        for column, values in rules.column_values.items():
            orders[column] += values
    return Rules(
        primary=primaries.pop() if len(primaries) == 1 else "",
        held=any(rules.held for rules in exports),
        titles={name: title for rules in exports for name, title in rules.titles.items()},
        caveats=list(_pooled_caveats(sources)),
        scale=next((rules.scale for rules in exports), []),
        by=list(questions),
        column_titles=questions,
        column_values=dict(orders),
        exploratory=any(rules.follows_a_look for rules in exports),
    )


def _shared_questions(exports: Sequence[Rules]) -> dict[str, str]:
    """By column, each closed question that is in the same words wherever it was asked."""
    wordings = defaultdict(set)
    for rules in exports:
        for column in rules.by:
            wordings[column].add(rules.column_titles.get(column, column))
    return {column: texts.pop() for column, texts in wordings.items() if len(texts) == 1}


def _pooled_caveats(sources: Sequence[Source]) -> Iterator[str]:
    """Says what was pooled, which methods changed, and each study's own caveats."""
    yield f"Pooled from {len(sources)} studies, each taken to have people of its own."
    versions = {pair for source in sources for pair in source.versions.items()}
    names = [name for name, _ in versions]
    if changed := sorted({name for name in names if names.count(name) > 1}):
        yield f"The studies used different versions of {listed(changed)}."
    if len({source.asked for source in sources if source.slug}) > 1:
        yield "The studies differed in their question, or in whether the original was shown."
    if any(source.ratings and not source.rules.scale for source in sources):
        yield "Their ratings are taken to be on one scale."
    if extended := [source.slug for source in sources if source.rules.follows_a_look]:
        yield (
            f"All pooled tests are exploratory, because {listed(extended)} had a further wave"
            " after tests had been seen."
        )
    for source in sources:
        yield from (f"{source.slug}: {caveat}" for caveat in source.rules.caveats)
