"""Which of a photo's boxes count, where a file ranks or scores them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress

from cropping.common.errors import PhotoError
from studysite.crops.box_files.rows import Row


def best_rows(rows: Sequence[Row], photo_of: Callable[[Row], Hashable]) -> list[Row]:
    """The rows that no other of their photo and kind beats, even one that can't be used."""
    rivals = defaultdict(list)
    for row in rows:
        if row.score is not None or row.rank is not None:
            with suppress(PhotoError):
                rivals[photo_of(row), row.kind].append(row)
    beaten = {id(row) for group in rivals.values() for row in _beaten(group)}
    return [row for row in rows if id(row) not in beaten]


def _beaten(rivals: Sequence[Row]) -> Iterator[Row]:
    """The rows that a rival beats.

    Ranks are compared with ranks and scores with scores. Only a first rank beats a score.
    """
    ranked = [((-row.rank, -row.order), row) for row in rivals if row.rank is not None]
    scored = [((row.score or 0, -row.order), row) for row in rivals if row.rank is None]
    for group in filter(None, (ranked, scored)):
        best = max(standing for standing, _ in group)
        yield from (row for standing, row in group if standing < best)
    if any(row.rank in (0, 1) for row in rivals):
        yield from (row for _, row in scored)
