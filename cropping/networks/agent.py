"""The agent of A2-RL (Li et al. 2018): it sees the photo and its window, and moves the window."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cropping.networks.model import COARSE, Scales, ViewNet
from cropping.networks.moves import ACTIONS, MEMORY_WIDTH, barred, trims

Memory = tuple[Tensor, Tensor] | None


class AgentNet(ViewNet):
    """A backbone, which sees a view as a grid with `view_cells` on a side, and the policy."""

    def __init__(self, view_cells: int, max_area: float) -> None:
        super().__init__()
        self.view_cells, self.max_area = view_cells, max_area
        seen = COARSE * view_cells**2
        self.observe = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * seen, MEMORY_WIDTH), nn.ReLU())
        self.remember = nn.LSTMCell(MEMORY_WIDTH + 4, MEMORY_WIDTH)
        self.decide = nn.Linear(MEMORY_WIDTH, len(ACTIONS) + 1)

    def see(self, pixels: Tensor) -> Tensor:
        """One vector for each view."""
        return self._seen(self.trunk(pixels)[2])

    def forward(
        self, whole: Tensor, seen: Tensor, windows: NDArray[np.int_], memory: Memory
    ) -> tuple[Tensor, Tensor, Memory]:
        """From pooled features of photos and their windows to action logits and values."""
        trimmed = torch.as_tensor(trims(windows), dtype=seen.dtype, device=seen.device)
        is_barred = torch.as_tensor(barred(windows, self.max_area), device=seen.device)
        return self._decided(whole, seen, trimmed, is_barred, memory)

    def after_trunk(self, scales: Scales, *inputs: Tensor) -> tuple[Tensor, ...]:
        """One step, from the window's trims, its barred actions, and what the last step left.

        It gives each action's chance, and what the next step needs: the whole photo's features,
        and the two parts of the memory.
        """
        trimmed, is_barred, whole, state, cell = inputs
        seen = self._seen(scales[2])
        whole = torch.where(trimmed.sum(dim=1, keepdim=True) > 0, whole, seen)
        logits, _, memory = self._decided(whole, seen, trimmed, is_barred, (state, cell))
        return logits.softmax(dim=1), whole, *memory

    def _seen(self, deep: Tensor) -> Tensor:
        # More cells add up to no more, which keeps learning stable.
        return self.branch.pooled(deep, self.view_cells) / self.view_cells**2

    def _decided(
        self, whole: Tensor, seen: Tensor, trimmed: Tensor, is_barred: Tensor, memory: Memory
    ) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        observed = self.observe(torch.cat([whole, seen - whole], dim=1))
        state, cell = self.remember(torch.cat([observed, trimmed], dim=1), memory)
        decided = self.decide(state)
        return decided[:, :-1].masked_fill(is_barred, -1e4), decided[:, -1], (state, cell)
