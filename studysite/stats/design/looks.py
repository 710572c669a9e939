"""Early stopping: how much of the 5% each planned look may spend."""

from collections.abc import Sequence

import numpy as np
import scipy

from studysite.stats.clusters import LEVEL


def look_levels(looks: Sequence[int], participants: int) -> list[float]:
    """A level for each early look, and one for the end, by O'Brien and Fleming's spending.

    The levels add up to 5%, so they hold however the looks are correlated.
    """
    parts_done = np.array([*looks, participants]) / participants
    spent = 2 * scipy.special.ndtr(scipy.special.ndtri(LEVEL / 2) / np.sqrt(parts_done))
    return [float(level) for level in np.diff(spent, prepend=0).round(12)]
