"""The agent of A2-RL (Li et al. 2018): it sees the photo and its window, and moves the window."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cropping.geometry.boxes import area
from cropping.networks.model import COARSE, ViewNet

CELLS = 20  # an action moves an edge by a twentieth of the photo
MIN_CELLS = 5
MAX_STEPS = 20
WIDTH = 64

_SHRINK = [(1, 1, -1, -1), (0, 0, -1, -1), (1, 0, 0, -1), (0, 1, -1, 0), (1, 1, 0, 0)]
_MOVE = [(1, 0, 1, 0), (-1, 0, -1, 0), (0, 1, 0, 1), (0, -1, 0, -1)]
_RESHAPE = [(0, 1, 0, -1), (0, -1, 0, 1), (1, 0, -1, 0), (-1, 0, 1, 0)]
ACTIONS = np.array([*_SHRINK, *_MOVE, *_RESHAPE, (0, 0, 0, 0)])
STOP = len(ACTIONS) - 1
WHOLE = np.array([0, 0, CELLS, CELLS])

Memory = tuple[Tensor, Tensor] | None


def act(
    windows: NDArray[np.int_], actions: NDArray[np.int_]
) -> tuple[NDArray[np.int_], NDArray[np.bool_]]:
    """The windows after their actions, in cells, and which of them are now final."""
    moved = (windows + ACTIONS[actions]).clip(0, CELLS)
    is_small = (moved[:, 2:] - moved[:, :2]).min(axis=1) <= MIN_CELLS
    return moved, (actions == STOP) | is_small


def after_each_action(windows: NDArray[np.int_]) -> NDArray[np.int_]:
    """Where each action would put each window, as (window, action, 4), in cells."""
    return (windows[:, None] + ACTIONS).clip(0, CELLS)


def _barred(windows: NDArray[np.int_], max_area: float) -> NDArray[np.bool_]:
    """Which actions each window may not take, as (window, action).

    A window of more than `max_area` of the photo can only get smaller.
    """
    after = area(after_each_action(windows))
    return (after > max_area * CELLS**2) & (after >= area(windows)[:, None])


class AgentNet(ViewNet):
    """A backbone, which sees a view as a grid with `view_cells` on a side, and the policy."""

    def __init__(self, view_cells: int, max_area: float) -> None:
        super().__init__()
        self.view_cells, self.max_area = view_cells, max_area
        seen = COARSE * view_cells**2
        self.observe = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * seen, WIDTH), nn.ReLU())
        self.remember = nn.LSTMCell(WIDTH + 4, WIDTH)
        self.decide = nn.Linear(WIDTH, len(ACTIONS) + 1)

    def see(self, pixels: Tensor) -> Tensor:
        """One vector for each view. More cells add up to no more, which keeps learning stable."""
        return self.branch.pooled(self.trunk(pixels)[2], self.view_cells) / self.view_cells**2

    def forward(
        self, whole: Tensor, seen: Tensor, windows: NDArray[np.int_], memory: Memory
    ) -> tuple[Tensor, Tensor, Memory]:
        """From pooled features of photos and their windows to action logits and values."""
        trims = torch.as_tensor(np.abs(windows - WHOLE), dtype=seen.dtype, device=seen.device)
        observed = self.observe(torch.cat([whole, seen - whole], dim=1))
        state, cell = self.remember(torch.cat([observed, trims], dim=1), memory)
        decided = self.decide(state)
        is_barred = torch.as_tensor(_barred(windows, self.max_area), device=seen.device)
        return decided[:, :-1].masked_fill(is_barred, -1e4), decided[:, -1], (state, cell)
