"""The rivals' networks as their methods see them: arrays in and arrays out, on any device.

Each is the trunk and then its `after_trunk`, which is written once, in PyTorch. The CPU runs the
graph that `export.py` derives from it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cropping.networks.moves import ACTIONS, MEMORY_WIDTH
from cropping.weights.architectures import MOBILENET_V2

NOBODY = (0.0, 0.0, 0.0, 0.0)  # the person's box in a photo of nobody

Array = NDArray[Any]
# From 8-bit pixels (image, y, x, RGB) and any further inputs to the outputs, each a row an image.
Runner = Callable[[Sequence[Array]], Sequence[Array]]


@dataclass(frozen=True)
class Ranker:
    """Gives each view's score."""

    graph = "ranker"

    def blank_inputs(self) -> dict[str, Array]:
        return {}


@dataclass(frozen=True)
class Policy:
    """Takes one step of the agent, which sees a view as a grid with `view_cells` on a side."""

    view_cells: int

    @property
    def graph(self) -> str:
        return f"agent-{self.view_cells}"

    def blank_inputs(self) -> dict[str, Array]:
        return {
            "trims": np.zeros((1, 4), np.float32),
            "is_barred": np.zeros((1, len(ACTIONS)), bool),
            **self.blank_memory(),
        }

    def blank_memory(self) -> dict[str, Array]:
        """What the first step takes in place of an earlier step's outputs."""
        seen = MOBILENET_V2.channels[-1] * self.view_cells**2
        widths = {"whole": seen, "state": MEMORY_WIDTH, "cell": MEMORY_WIDTH}
        return {name: np.zeros((1, width), np.float32) for name, width in widths.items()}


@dataclass(frozen=True)
class HumanScorer:
    """Scores boxes given a person's box, with or without each of the paper's two features."""

    partition: bool
    content: bool

    @property
    def graph(self) -> str:
        features = {"partition": self.partition, "content": self.content}
        return "-".join(["human", *(name for name, is_on in features.items() if is_on)])

    def blank_inputs(self) -> dict[str, Array]:
        return {"boxes": np.zeros((1, 5, 4), np.float32), "person": np.zeros((1, 4), np.float32)}


Rival = Ranker | Policy | HumanScorer
# All that `cropstudy train` makes, or has made in an earlier release.
EXPORTED: tuple[Rival, ...] = (
    Ranker(),
    Policy(view_cells=1),
    Policy(view_cells=3),
    *(HumanScorer(partition, content) for partition in (True, False) for content in (True, False)),
)
