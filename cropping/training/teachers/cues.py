"""What each criterion is allowed to know of a box. This is what keeps the three apart.

A cue is (photo, box, value). Boxes are (photo, box, 4), in fractions of the photo. No cue tells
left from right, so a mirrored photo gets the mirrored crop.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from cropping.training.teachers.maps import OBJECTS, Maps

BANDS = 9
NEXT_TO_NOTHING = 0.02  # of a map; keeps the shares of an empty box from being noise

Cues = Callable[[Maps, Tensor], list[Tensor]]


def semantic_cues(maps: Maps, boxes: Tensor) -> list[Tensor]:
    """How much of the subject a box keeps, and how like the photo it is. Not where things lie."""
    kept = _inside(maps.subject, boxes)
    likeness = []
    for patches in (maps.patches, _subject_patches(maps)):
        wholes = torch.stack([patches.sum(dim=(2, 3)), maps.gist], dim=2)
        likeness.append(normalize(_inside(patches, boxes), dim=2) @ normalize(wholes, dim=1))
    return [kept, (kept + 0.05).log(), torch.cat(likeness, dim=2)]


def composition_cues(maps: Maps, boxes: Tensor) -> list[Tensor]:
    """Where subject and lines lie in the frame, and what its border and its top cut through.

    All are shares of what the box holds, so none tells how much of the photo is kept.
    """
    subject = _subject_patches(maps)
    kept = _inside(maps.subject[:, OBJECTS], boxes) + NEXT_TO_NOTHING
    on_border = _sums(subject, _masks(subject, boxes) - _masks(subject, _inset(boxes, 0.1)))
    at_top = _inside(subject, _inset(boxes, (0, 0, 0, 0.88)))
    return [
        *_placement(maps.subject, boxes),
        *_placement(maps.lines, boxes),
        on_border / kept,
        at_top / kept,
    ]


def aesthetic_cues(maps: Maps, boxes: Tensor) -> list[Tensor]:
    """What the crop and its subject look like, their middle most of all, and how they are lit."""
    frames = [_masks(maps.patches, _inset(boxes, margin)) for margin in (0, 0.08, 0.16, 0.24)]
    towards_middle = torch.stack(frames).mean(dim=0)
    scene, subject = (
        _sums(patches, towards_middle) for patches in (maps.patches, _subject_patches(maps))
    )
    light = _inside(maps.light, boxes) / box_areas(boxes)[..., None]
    return [normalize(scene, dim=2), normalize(subject, dim=2), subject, light]


def consensus_cues(maps: Maps, boxes: Tensor) -> list[Tensor]:
    """All that the three criteria know."""
    return [
        *aesthetic_cues(maps, boxes),
        *composition_cues(maps, boxes),
        *semantic_cues(maps, boxes),
    ]


def area_cues(boxes: Tensor) -> Tensor:
    """A box's area and its square. They take up what is only a liking for larger crops."""
    area = box_areas(boxes)
    return torch.stack([area, area.square()], dim=2)


def box_areas(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).prod(dim=-1)


CUES: dict[str, Cues] = {
    "aesthetic": aesthetic_cues,
    "composition": composition_cues,
    "semantic": semantic_cues,
    "consensus": consensus_cues,
}


def _subject_patches(maps: Maps) -> Tensor:
    return maps.patches * maps.subject[:, OBJECTS]


def _placement(maps: Tensor, boxes: Tensor) -> list[Tensor]:
    """How the maps lie from top to bottom, how from the sides inwards, and their balance."""
    rows, columns = _bands(maps, boxes)
    offsets = torch.linspace(-1, 1, BANDS, device=boxes.device)
    lean, height = columns @ offsets, rows @ offsets
    lopsidedness = (columns - columns.flip(3)).abs().sum(dim=3) / 4
    both_sides = (columns + columns.flip(3))[..., : BANDS // 2 + 1]
    balance = torch.cat([lean.abs(), lean.square(), height.square(), lopsidedness], dim=2)
    return [rows.flatten(2), both_sides.flatten(2), balance]


def _inset(boxes: Tensor, margins: float | tuple[float, ...]) -> Tensor:
    """The boxes with their sides moved in, by shares of their own width and height."""
    lengths = boxes[..., 2:] - boxes[..., :2]
    return boxes + torch.cat([lengths, -lengths], dim=2) * boxes.new_tensor(margins)


def _inside(maps: Tensor, boxes: Tensor) -> Tensor:
    """Each map's sum within each box."""
    return _sums(maps, _masks(maps, boxes))


def _masks(maps: Tensor, boxes: Tensor) -> Tensor:
    """How much of each of the maps' cells each box covers, as (photo, box, y, x)."""
    down, across = (cover[:, :, 0] for cover in _covers(maps, boxes, bands=1))
    return down[..., None] * across[..., None, :]


def _sums(maps: Tensor, masks: Tensor) -> Tensor:
    return masks.flatten(2) @ maps.flatten(2).transpose(1, 2)


def _bands(maps: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """How each map is shared among a box's rows and its columns, as (photo, box, kind, band)."""
    down, across = _covers(maps, boxes, BANDS)
    rows = torch.einsum("pkyx,pbx,pbny->pbkn", maps, across.sum(dim=2), down)
    columns = torch.einsum("pkyx,pby,pbnx->pbkn", maps, down.sum(dim=2), across)
    kept = rows.sum(dim=3, keepdim=True) + NEXT_TO_NOTHING
    return rows / kept, columns / kept


def _covers(maps: Tensor, boxes: Tensor, bands: int) -> tuple[Tensor, Tensor]:
    """How much of each row and column of cells each band covers, as (photo, box, band, cell)."""
    steps = torch.linspace(0, 1, bands + 1, device=boxes.device)

    def cover(start: Tensor, end: Tensor, cells: int) -> Tensor:
        edges = torch.lerp(start[..., None], end[..., None], steps) * cells
        return (edges[..., None] - torch.arange(cells, device=boxes.device)).clamp(0, 1).diff(dim=2)

    x1, y1, x2, y2 = boxes.unbind(2)
    return cover(y1, y2, maps.shape[2]), cover(x1, x2, maps.shape[3])
