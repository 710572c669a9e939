"""What the methods paragraph says of contents."""

from collections.abc import Iterator

from studysite.stats.estimation.analysis import Analysis


def contents(analysis: Analysis) -> Iterator[str]:
    yield from ()
