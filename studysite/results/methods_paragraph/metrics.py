"""What the methods paragraph says of metrics."""

from collections.abc import Iterator

from studysite.stats.estimation.analysis import Analysis


def metrics(analysis: Analysis) -> Iterator[str]:
    yield from ()
