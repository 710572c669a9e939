"""Simulated drawn crops."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cropping.tables.reading import CORNERS
from studysite.stats.arrays import Floats, Ints
from studysite.stats.measures import OVERLAP, Measure
from studysite.stats.power.outcomes import PHOTO_SIDE, Drawings, Outcomes
from studysite.stats.power.tasks.base import Cast, Shown, SimulatedTask, options_cell
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables import notation


@dataclass(frozen=True)
class Draw(SimulatedTask):
    fewest_methods, skips_ties, shows_options, has_spread = 1, False, False, True
    cell_cost = 6
    gap_limit = "when the methods' boxes are as alike as assumed"

    _SECONDS = 15.0
    _USUAL_FRAME = (0.5, 0.5, -0.35, -0.35)  # 70% of each side
    _FRAME_SD = (0.08, 0.08, 0.15, 0.15)  # between methods
    _SLIP_SD = (0.04, 0.04, 0.12, 0.12)  # of a typical hand
    _STEADINESS_SD = 0.3  # of the logarithm of people's slips

    @property
    def measure(self) -> Measure:
        return OVERLAP

    @property
    def gap_subject(self) -> str:
        return "mean overlap with people's crops"

    @property
    def usual_gap(self) -> float:
        return 0.03

    def largest_gap(self, options: int) -> float:
        return 0.4

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{gap:.3f} IoU" if rounded else f"{gap:g} IoU"

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        def scatter(shape: tuple[int, ...], sd: Sequence[float]) -> np.ndarray:
            return rng.standard_normal((*shape, 4), np.float32) * np.array(sd, np.float32)

        frames = tastes.spread * scatter(cast.crop_of.shape, self._FRAME_SD)
        frames += np.array(self._USUAL_FRAME, np.float32)
        frames = np.take_along_axis(frames, cast.crop_of[..., None], axis=0)
        slips = scatter(outcomes.appeal.shape[1:], self._SLIP_SD)
        hands = rng.lognormal(0, self._STEADINESS_SD, (cast.participant.max() + 1, slips.shape[1]))
        slips *= hands[cast.participant, :, None]
        return Drawings(**vars(outcomes), frames=frames, stimulus=cast.stimulus, slips=slips)

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        assert isinstance(outcomes, Drawings)
        boxes = outcomes.boxes[:, :, 0].astype(int).tolist()
        table = pd.DataFrame(outcomes.drawn[:, 0].astype(int), columns=list(CORNERS))
        return table.assign(
            width=PHOTO_SIDE,
            height=PHOTO_SIDE,
            shown=list(map(options_cell, shown)),
            boxes=[
                notation.write_boxes([boxes[option.method][stimulus] for option in options])
                for options, stimulus in zip(shown, outcomes.stimulus.tolist(), strict=True)
            ],
        ).astype(str)

    def seconds(self, option_counts: Ints) -> Floats:
        return np.full(option_counts.shape, self._SECONDS)

    @property
    def timing(self) -> str:
        return f"Drawing a crop takes {self._SECONDS:g} s"

    def assumptions(self, tastes: Tastes) -> list[str]:
        return [
            "People draw near the box that they like best. The middles of the methods' boxes"
            f" scatter by {self._FRAME_SD[0] * tastes.spread:.0%} of the photo."
        ]
