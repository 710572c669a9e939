"""Model labels for the paper's nine composition classes, for photos that nobody has labelled."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cropping.geometry.boxes import Floats

SIDE = 64
POSITIVE_SHARE = 0.2
_Y, _X = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE


def label(cue_rows: Floats) -> Floats:
    """Which classes each view has: those whose cue is among the strongest fifth of all views."""
    return (cue_rows > np.quantile(cue_rows, 1 - POSITIVE_SHARE, axis=0)).astype(float)


def cues(pixels: NDArray[np.uint8]) -> list[float]:
    """How strongly a 64 x 64 view shows each class, in the order of `COMPOSITION_CLASSES`."""
    colour = pixels / 255
    grey = colour.mean(axis=2)
    dy, dx = np.gradient(ndimage.gaussian_filter(grey, 0.7))
    # Squaring the gradient doubles its angle, so that both sides of a line agree.
    edges = (dx + 1j * dy) ** 2 / (np.hypot(dx, dy) + 0.02)
    near, far = (ndimage.gaussian_filter(edges, reach) for reach in (1.2, 4))
    total = np.abs(edges).sum() + 1
    rising, falling = far.imag.clip(min=0), (-far.imag).clip(min=0)
    thirds, centre = _subject_position(colour)
    return [
        thirds,
        far.real.clip(min=0).sum() / total,
        (-far.real).clip(min=0).sum() / total,
        abs(far.imag.sum()) / total,
        (np.abs(near) - np.abs(far)).clip(min=0).sum() / total,
        min(rising[_X < 0.5].sum(), falling[_X > 0.5].sum()) / total,
        centre,
        _symmetry(grey),
        _repetition(grey),
    ]


def _subject_position(colour: Floats) -> tuple[float, float]:
    """How much the subject lies on a crossing of thirds, and how much at the centre.

    The subject is what differs most from the colours along the border.
    """
    smooth = ndimage.gaussian_filter(colour, (2, 2, 0))
    border = np.concatenate([smooth[0], smooth[-1], smooth[:, 0], smooth[:, -1]])[::16]
    subject = np.square(smooth[:, :, None] - border).sum(axis=3).min(axis=2) + 1e-6

    def share_around(x: float, y: float) -> float:
        return float(np.average(np.exp(-((_X - x) ** 2 + (_Y - y) ** 2) / 0.03), weights=subject))

    centre = share_around(0.5, 0.5)
    return max(share_around(x, y) for x in (1 / 3, 2 / 3) for y in (1 / 3, 2 / 3)) - centre, centre


def _symmetry(grey: Floats) -> float:
    """How like its mirror image the view is, across or down."""
    # Without its mean, a row of plain sky is not taken for a mirror image.
    across, down = grey - grey.mean(axis=1, keepdims=True), grey - grey.mean(axis=0)
    return max(
        float((part * mirrored).sum() / (np.square(part).sum() + 1))
        for part, mirrored in ((across, across[:, ::-1]), (down, down[::-1]))
    )


def _repetition(grey: Floats) -> float:
    """How well the view's detail matches itself when shifted, and fills the view."""
    detail = grey - ndimage.gaussian_filter(grey, 3)
    echo = np.fft.irfft2(np.abs(np.fft.rfft2(detail)) ** 2)
    shifted = np.maximum(echo, 0) - np.maximum(np.minimum.accumulate(echo, axis=1), 0)
    return float(shifted[:, 4:-4].max() / (echo[0, 0] + 0.1) * np.quantile(np.abs(detail), 0.3))
