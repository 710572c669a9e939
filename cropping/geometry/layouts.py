"""The orders in which models give a box's four numbers."""

import re

import numpy as np
from numpy.typing import ArrayLike

from cropping.geometry.boxes import Floats, as_boxes

CORNERS = "x1,y1,x2,y2"
SHORT_NAMES = {
    CORNERS: "xyxy",
    "x,y,w,h": "xywh",
    "y1,x1,y2,x2": "yxyx",
    "y,x,h,w": "yxhw",
    "cx,cy,w,h": "cxcywh",
}


def layout_named(text: str) -> str | None:
    """The layout that is written like `x,y,w,h` or like `xywh`, if it is one."""
    word = re.sub(r"[\s,]", "", text.casefold())
    spellings = (
        (layout, (short, layout.replace(",", ""))) for layout, short in SHORT_NAMES.items()
    )
    return next((layout for layout, words in spellings if word in words), None)


def to_corners(boxes: ArrayLike, layout: str) -> Floats:
    """Boxes in that layout as `x1, y1, x2, y2`, in the same units."""
    boxes = as_boxes(boxes)
    if layout.startswith("y"):
        boxes = boxes[..., [1, 0, 3, 2]]
    if "w" not in layout:
        return boxes
    start, lengths = boxes[..., :2], boxes[..., 2:]
    near = start - lengths / 2 if layout.startswith("c") else start
    return np.concatenate([near, near + lengths], axis=-1)
