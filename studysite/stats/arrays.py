"""Types of arrays, and integer codes for rows that belong together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int_]
Flags = NDArray[np.bool_]


def joint_codes(*columns: Ints) -> Ints:
    """A code from 0 up for each distinct row of the columns, in order of appearance.

    No value may be below -1.
    """
    codes, span = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        width = int(column.max(initial=0)) + 2
        if span * width >= 2**62:  # the codes would overflow, so close their gaps first
            codes, span = pd.factorize(codes)[0], len(codes)
        codes, span = codes * width + column + 1, span * width
    return pd.factorize(codes)[0]


def first_rows(codes: Ints) -> Ints:
    """The row where each code first appears. The codes must run from 0 up without gaps."""
    return np.asarray(pd.Series(codes).drop_duplicates().sort_values().index)


def finite_or_none(value: Floats | float) -> float | None:
    """A single number as a plain float, or None where it is NaN or infinite."""
    number = float(np.asarray(value).item())
    return number if np.isfinite(number) else None
