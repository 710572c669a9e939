"""Several studies' votes as one table, in which each study's people stay its own."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.estimation.rules import Rules
from studysite.stats.exports.archive import Source, read_source
from studysite.stats.tables.table import ONE_DATASET, OPTIONAL, PHOTO, VoteTable, vote_table
from studysite.stats.wording import listed


def read_studies(
    paths: Sequence[Path], columns: Mapping[str, str] | None = None
) -> tuple[VoteTable, Rules]:
    """The votes of one or more exports or tables, and the rules to analyse them by."""
    if len(paths) == 1:
        source = read_source(paths[0], columns)
        return vote_table(source.frame), source.rules
    sources = [_checked(path, columns) for path in paths]
    for first, second in itertools.combinations(sources, 2):
        _check_are_different(first, second)
    frames = [_as_part(source, number) for number, source in enumerate(sources)]
    return vote_table(pd.concat(frames, ignore_index=True)), _pooled_rules(sources)


def _checked(path: Path, columns: Mapping[str, str] | None) -> Source:
    """Reads and checks one source alone, so that a fault is named by its own file and row."""
    try:
        source = read_source(path, columns)
        vote_table(source.frame)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return source


def _check_are_different(first: Source, second: Source) -> None:
    """Refuses two sources whose votes or people would count twice."""
    both = f"{first.path} and {second.path}"
    if first.slug and second.slug:
        if (first.slug, first.opened) == (second.slug, second.opened):
            raise InputError(f"{both} are exports of one study, whose votes would count twice")
    elif _answers(first).equals(_answers(second)):
        raise InputError(f"{both} hold the same votes, which would count twice")
    elif shared := _people(first) & _people(second):
        study, participant = min(shared)
        raise InputError(
            f"{both} both have {participant} of the study {study}, who may be one person or two;"
            " give each study a name of its own in the column study, or make one table of them"
        )


def _answers(source: Source) -> pd.DataFrame:
    """The columns by which two copies of one table are known."""
    return (
        source.frame[["participant", "image", "shown", "chosen"]].astype(str).reset_index(drop=True)
    )


def _people(source: Source) -> set[tuple[str, str]]:
    """The study and the name of each participant whose study is named."""
    frame = source.frame if "study" in source.frame else source.frame.assign(study=source.slug)
    people = frame[["study", "participant"]].drop_duplicates().itertuples(index=False)
    return {(study, participant) for study, participant in people if study}


def _as_part(source: Source, number: int) -> pd.DataFrame:
    """A source's rows for the pooled table, with study names that no other source has."""
    frame = source.frame.astype(object).reindex(
        columns=list(dict.fromkeys([*source.frame, *OPTIONAL])), fill_value=""
    )
    return frame.assign(
        study=f"{number} " + frame["study"],
        dataset=frame["dataset"].replace("", ONE_DATASET),
        **{PHOTO: frame["image"].map(defaultdict(str, source.digests))},
    )


def _pooled_rules(sources: Sequence[Source]) -> Rules:
    """The rules of the pool: a primary method only if all exports agree, and held if any is."""
    exports = [source for source in sources if source.slug]
    primaries = {source.rules.primary for source in exports}
    return Rules(
        primary=primaries.pop() if len(primaries) == 1 else "",
        held=any(source.rules.held for source in exports),
        titles={name: title for source in exports for name, title in source.rules.titles.items()},
        caveats=list(_pooled_caveats(sources)),
    )


def _pooled_caveats(sources: Sequence[Source]) -> Iterator[str]:
    """Says what was pooled, which methods changed, and each study's own caveats."""
    yield f"Pooled from {len(sources)} studies, each taken to have people of its own."
    versions = {pair for source in sources for pair in source.versions.items()}
    names = [name for name, _ in versions]
    if changed := sorted({name for name in names if names.count(name) > 1}):
        yield f"The studies used different versions of {listed(changed)}."
    for source in sources:
        yield from (f"{source.slug}: {caveat}" for caveat in source.rules.caveats)
