"""Whether IoU orders the methods as people do, going only by the gaps that tests show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from studysite.stats.arrays import Flags
from studysite.stats.estimation.comparisons import holm
from studysite.stats.estimation.rules import HELD, Rules
from studysite.stats.measures import Measure
from studysite.stats.tables.table import FREE
from studysite.stats.wording import counted, listed


class Gap(NamedTuple):
    """How far method `a` is ahead of `b` at one shape, in IoU and in the votes."""

    shape: str
    a: str
    b: str
    iou: float
    iou_p: float | None
    lead: float
    lead_p: float | None


@dataclass
class Order:
    """Of the pairs of methods at each shape, those that differ both in IoU and in the votes."""

    pairs: int
    alike: int | None  # the method with the higher IoU is ahead in the votes
    opposed: int | None
    verdict: str

    def say_apart_from(self, titles: Sequence[str]) -> None:
        """Has the verdict say that these methods are in none of its pairs."""
        self.verdict = f"Apart from {listed(titles)}, {self.verdict[0].lower()}{self.verdict[1:]}"


def order_of(gaps: Sequence[Gap], measure: Measure, rules: Rules, has_shapes: bool) -> Order | None:
    """Counts the pairs on which IoU and people agree and disagree, if there is any pair."""
    if not gaps:
        return None
    if rules.held:
        verdict = f"Whether IoU orders the methods as people do is not said yet: {HELD}."
        return Order(len(gaps), None, None, verdict)
    in_iou = _findings([gap.iou_p for gap in gaps], rules.level)
    in_votes = _findings([gap.lead_p for gap in gaps], rules.level)
    clear = [gaps[index] for index in np.flatnonzero(in_iou & in_votes).tolist()]
    opposed = [gap for gap in clear if gap.iou * gap.lead < 0]
    alike = len(clear) - len(opposed)
    if not clear:
        verdict = (
            "No two methods are shown to differ both in IoU and in the votes, so these tests do not"
            " tell whether IoU orders the methods as people do."
        )
        return Order(len(gaps), 0, 0, verdict)
    pairs = f"{counted(len(gaps), 'pair')} of methods{' within a shape' if has_shapes else ''}"
    verdict = (
        f"Of {pairs}, {len(clear)} {'is' if len(clear) == 1 else 'are'} shown to differ both in IoU"
        f" and in the votes, and IoU puts {alike or 'none'} of these in people's order"
    )
    if opposed:
        widest = max(opposed, key=lambda gap: abs(gap.lead))
        example = _reversal(widest, measure, rules, has_shapes)
        verdict += f": {'for example, ' if len(opposed) > 1 else ''}{example}"
    return Order(len(gaps), alike, len(opposed), f"{verdict}.")


def _findings(p: Sequence[float | None], level: float) -> Flags:
    """Which tests are findings after Holm's correction among them all."""
    return np.asarray(holm(np.array([1 if each is None else each for each in p], float)) < level)


def _reversal(gap: Gap, measure: Measure, rules: Rules, has_shapes: bool) -> str:
    names = (gap.a, gap.b) if gap.lead > 0 else (gap.b, gap.a)
    ahead, behind = (rules.titles.get(name, name) for name in names)
    at_shape = f"at {'a free shape' if gap.shape == FREE else gap.shape}, " if has_shapes else ""
    return f"{at_shape}{ahead} {measure.is_ahead_of} {behind}, which has the higher IoU"
