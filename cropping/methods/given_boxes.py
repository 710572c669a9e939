"""Scores the boxes that a table gives."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cropping.common.errors import PhotoError
from cropping.geometry.boxes import Floats, Size, as_boxes, box_fault, clip_slight_overruns
from cropping.images.sources import PhotoFolder
from cropping.methods.base import Batch, Scorer
from cropping.methods.batches import open_many


def score_rows(
    scorer: Scorer, names: Sequence[str], boxes: Floats, sizes: Floats, images: Path
) -> list[float | str]:
    """Each row's score, or why it has none. A photo is decoded once, wherever its rows are.

    `sizes` are those that the rows give for their photos, or NaN.
    """
    folder, rows_of = PhotoFolder(images), defaultdict(list)
    for row, name in enumerate(names):
        rows_of[name].append(row)
    results: dict[int, float | str] = {}
    for outcome in open_many(rows_of, folder.find):
        rows, photo = rows_of[outcome.source], outcome.photo
        if not photo:
            results |= dict.fromkeys(rows, str(outcome.error))
            continue
        clipped = dict(zip(rows, clip_slight_overruns(boxes[rows], photo.size), strict=True))
        results |= {row: fault for row in rows if (fault := box_fault(clipped[row], photo.size))}
        results |= {row: fault for row in rows if (fault := _size_fault(sizes[row], photo.size))}
        if sound := [row for row in rows if row not in results]:
            sound_boxes = as_boxes([clipped[row] for row in sound])
            try:
                scores = scorer.score_batch(Batch([photo], given_boxes=[sound_boxes]))[0]
                results |= dict(zip(sound, scores.tolist(), strict=True))
            except PhotoError as error:
                results |= dict.fromkeys(sound, str(error))
    return [results[row] for row in range(len(names))]


def _size_fault(stated: Floats, size: Size) -> str | None:
    if np.isnan(stated).any() or tuple(stated) == size:
        return None
    return (
        f"its box is of a copy of {stated[0]:g} x {stated[1]:g}, and this photo is"
        f" {size[0]} x {size[1]}; give --images the folder that was cropped"
    )
