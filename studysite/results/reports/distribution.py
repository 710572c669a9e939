"""How each method's ratings spread over the scale, as stacked bars."""

from typing import TYPE_CHECKING

import numpy as np

from studysite.results.reports import canvas, captions
from studysite.results.reports.breakdowns import Part
from studysite.results.reports.canvas import INK, WIDTH
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NARROWEST_NUMBERED = 7  # percent


def stacked(figure: "Figure", analysis: Analysis, part: Part) -> None:
    """Draws a bar for each method, from its lowest ratings on the left to its highest."""
    from matplotlib import colormaps
    from matplotlib.patches import Patch

    result, axes = part.result, figure.subplots()
    counts = {name: method.distribution or [] for name, method in result.methods.items()}
    # Red says bad, which the lowest rating given need not be. Black numbers need light colours.
    scheme, darkest = ("RdYlBu", 0.85) if result.scale_is_known else ("Blues", 0.65)
    colours = colormaps[scheme](np.linspace(0.15, darkest, len(result.scale)))
    for row, own in enumerate(counts.values()):
        percents = 100 * np.array(own) / max(sum(own), 1)
        starts = percents.cumsum() - percents
        axes.barh(row, percents, 0.7, starts, color=colours, edgecolor="white", linewidth=0.5)
        for start, length in zip(starts, percents, strict=True):
            if length >= _NARROWEST_NUMBERED:
                middle = start + length / 2
                axes.text(middle, row, f"{length:.0f}", color=INK, size=8, ha="center", va="center")
    axes.set(xlim=(0, 100), xlabel="Ratings, from lowest to highest (%)")
    height = canvas.label_rows(
        axes,
        [canvas.wrapped(analysis.title(name), WIDTH / 3) for name in counts],
        [counted(sum(own), "rating") for own in counts.values()],
    )
    legend = [
        (Patch(color=colour), str(point))
        for colour, point in zip(colours, result.scale, strict=True)
    ]
    note = captions.joined(
        captions.on_scale(result), captions.RATED_ONCE, captions.basis(analysis, part)
    )
    canvas.frame(figure, height, note, analysis.simulated, legend)
