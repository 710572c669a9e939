"""How the agent of A2-RL may move its window. Its network is in `agent.py`."""

import numpy as np
from numpy.typing import NDArray

from cropping.geometry.boxes import area

CELLS = 20  # an action moves an edge by a twentieth of the photo
MIN_CELLS = 5
MAX_STEPS = 20
MEMORY_WIDTH = 64

_SHRINK = [(1, 1, -1, -1), (0, 0, -1, -1), (1, 0, 0, -1), (0, 1, -1, 0), (1, 1, 0, 0)]
_MOVE = [(1, 0, 1, 0), (-1, 0, -1, 0), (0, 1, 0, 1), (0, -1, 0, -1)]
_RESHAPE = [(0, 1, 0, -1), (0, -1, 0, 1), (1, 0, -1, 0), (-1, 0, 1, 0)]
ACTIONS = np.array([*_SHRINK, *_MOVE, *_RESHAPE, (0, 0, 0, 0)])
STOP = len(ACTIONS) - 1
WHOLE = np.array([0, 0, CELLS, CELLS])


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


def barred(windows: NDArray[np.int_], max_area: float) -> NDArray[np.bool_]:
    """Which actions each window may not take, as (window, action).

    A window of more than `max_area` of the photo can only get smaller.
    """
    after = area(after_each_action(windows))
    return (after > max_area * CELLS**2) & (after >= area(windows)[:, None])


def trims(windows: NDArray[np.int_]) -> NDArray[np.int_]:
    """How many cells each window leaves out on each of its four sides."""
    return np.abs(windows - WHOLE)
