"""A method keeps its colour everywhere, unless another in the same figure already has it."""

import zlib
from collections.abc import Sequence

# Paul Tol's muted and bright schemes, which colour-blind readers can tell apart.
PALETTE = (
    "#88CCEE", "#DDCC77", "#44AA99", "#CC6677", "#999999", "#332288",
    "#117733", "#AA4499", "#882255", "#999933", "#EE7733", "#0077BB",
)  # fmt: skip
_FIXED = ("aesthetic", "composition", "semantic", "acs", "source", "gaic", "ven", "a2rl", "human")


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each of the methods in one figure, by name."""
    places = {name: _FIXED.index(name) for name in names if name in _FIXED}
    for name in sorted(set(names) - set(places)):
        first = len(_FIXED) + zlib.crc32(name.encode()) % (len(PALETTE) - len(_FIXED))
        tried = [(first - step) % len(PALETTE) for step in range(len(PALETTE))]
        places[name] = min(tried, key=list(places.values()).count)
    return {name: PALETTE[places[name]] for name in names}
