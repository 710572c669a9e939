"""A table of drawn crops: a row for each, with the methods' options and boxes if there are any."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cropping.geometry.boxes import MAX_OVERRUN, iou
from cropping.tables.reading import BLANKS, CORNERS
from studysite.stats.arrays import Flags, Floats, Ints, first_rows, joint_codes
from studysite.stats.tables.cells import cell_codes, is_among, numbers, refuse_rows
from studysite.stats.tables.layouts.base import Layout
from studysite.stats.tables.options import Options
from studysite.stats.tables.votes import DRAW, NONE, Votes

_SIZE = ("width", "height")
_MAX_PIXELS = 1e9


class Drawings(Layout):
    task = DRAW
    columns = CORNERS
    optional = (*_SIZE, "shown")

    def is_unanswered(self, frame: pd.DataFrame) -> Flags:
        return np.asarray(np.all([is_among(frame[name], *BLANKS) for name in CORNERS], axis=0))

    def shown(self, frame: pd.DataFrame, options: Options) -> Ints:
        has_options = ~is_among(frame["shown"], *BLANKS)
        lacks_options = ~has_options & ~is_among(frame["boxes"], *BLANKS)
        refuse_rows(frame, lacks_options, "shown", "name the methods whose boxes these are")
        given = options.of_trials(frame[has_options])
        shown = np.full((len(frame), given.shape[1]), NONE, dtype=given.dtype)
        shown[has_options] = given
        return shown

    def answered(self, votes: Votes, frame: pd.DataFrame, options: Options) -> Votes:
        size = _photo_sizes(frame, votes.scene)
        drawn = _corners(frame, size)
        marks = np.full(votes.shown.shape, np.nan)
        if votes.boxes is not None:
            _refuse_changing_boxes(frame, votes)
            for position in range(votes.shown.shape[1]):
                boxes = votes.boxes_of(votes.stimulus, votes.shown[:, [position]])
                marks[:, position] = iou(boxes[:, 0], drawn)
        return replace(votes, marks=marks, drawn=drawn, photo_size=size)


def _refuse_changing_boxes(frame: pd.DataFrame, votes: Votes) -> None:
    """Refuses a row that gives the same options on the same stimulus other boxes."""
    trial, boxes = joint_codes(votes.stimulus, *votes.shown.T), cell_codes(frame["boxes"])[0]
    remedy = "an earlier row has other boxes on this photo; tell shapes apart by a column aspect"
    refuse_rows(frame, boxes != boxes[first_rows(trial)][trial], "boxes", remedy)


def _photo_sizes(frame: pd.DataFrame, scene: Ints) -> Floats:
    """The width and height of each row's photo, or NaN where they are not given."""
    size = np.column_stack([numbers(frame, name) for name in _SIZE])
    is_given = ~(is_among(frame["width"], *BLANKS) & is_among(frame["height"], *BLANKS))
    for name, lengths in zip(_SIZE, size.T, strict=True):
        is_length = (lengths > 0) & (lengths < _MAX_PIXELS)
        refuse_rows(frame, is_given & ~is_length, name, f"write the photo's {name} in pixels")
        known = np.nan_to_num(lengths)
        remedy = (
            f"an earlier row gives this photo another {name}; it is the photo's, not the crop's"
        )
        refuse_rows(frame, known != known[first_rows(scene)][scene], name, remedy)
    return size


def _corners(frame: pd.DataFrame, size: Floats) -> Floats:
    """Each row's box. Refuses one that is empty, or is not within its photo."""
    drawn = np.column_stack([numbers(frame, name) for name in CORNERS])
    edges = dict(zip(CORNERS, drawn.T, strict=True))
    for name, values in edges.items():
        refuse_rows(frame, ~(np.abs(values) < _MAX_PIXELS), name, "write a number of pixels")
    for near, far, name, lengths in zip(CORNERS[:2], CORNERS[2:], _SIZE, size.T, strict=True):
        remedy = f"it must be more than {near}: it is a corner, not a {name}"
        refuse_rows(frame, edges[far] <= edges[near], far, remedy)
        refuse_rows(frame, edges[near] < -MAX_OVERRUN, near, "that is outside the photo")
        remedy = f"that is beyond the row's {name}, which is the photo's, not the crop's"
        refuse_rows(frame, edges[far] > lengths + MAX_OVERRUN, far, remedy)
    is_in_pixels = (size > 1).all(axis=1) | ~is_among(frame["boxes"], *BLANKS)
    if (drawn <= 1).all() and not (size == 1).all():
        refuse_rows(frame, is_in_pixels, "x2", "the corners look like fractions: give pixels")
    return drawn
