"""Which pairs of methods the tables and figures show, and in which parts of a study."""

from typing import NamedTuple

from studysite.results.reports.breakdowns import Breakdown
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.contrasts import Contrast


class Planned(NamedTuple):
    """A planned comparison, with its primary test."""

    prefix: str  # like "Wave 1: ", where that test is not of all votes
    pair: Comparison


class PairInParts(NamedTuple):
    """One pair of methods in each part of a breakdown that is shown."""

    label: str
    comparisons: list[Comparison | None]
    contrast: Contrast | None


def planned_pairs(analysis: Analysis) -> list[Planned]:
    by_stage = [
        Planned(f"{stage.title}: ", pair) for stage in analysis.stages for pair in stage.planned
    ]
    return by_stage or [Planned("", pair) for pair in analysis.planned]


def pairs_in_parts(analysis: Analysis, breakdown: Breakdown) -> list[PairInParts]:
    """The planned pairs, and any other that is shown to differ between the parts."""
    contrasts = breakdown.split.contrasts if breakdown.split else []
    contrast_of = {(contrast.a, contrast.b): contrast for contrast in contrasts}
    remarks = {(pair.a, pair.b): "" for pair in analysis.planned}
    for names, contrast in contrast_of.items():
        if contrast.significant:
            remarks.setdefault(names, " (not planned)")
    parts = [
        {(pair.a, pair.b): pair for pair in part.result.comparisons} for part in breakdown.shown
    ]
    return [
        PairInParts(
            over(analysis, *names) + remark,
            [part.get(names) for part in parts],
            contrast_of.get(names),
        )
        for names, remark in remarks.items()
    ]


def over(analysis: Analysis, a: str, b: str) -> str:
    return f"{analysis.title(a)} over {analysis.title(b)}"
