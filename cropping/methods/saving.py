"""Writes crops as image files."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from cropping.common.writing import replacing
from cropping.images.sources import Entry, without_suffix
from cropping.methods.batches import Outcome


class CropWriter:
    """Saves an outcome's crops as `name.method.jpg`, or as PNG where the photo was not a JPEG."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self._folder = folder
        self._stems = Counter(without_suffix(name).casefold() for name in names)
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, outcome: Outcome[Entry]) -> Outcome[Entry]:
        if not outcome.photo:
            return outcome
        name = outcome.source.name
        stem = name if self._stems[without_suffix(name).casefold()] > 1 else without_suffix(name)
        suffix = "png" if outcome.photo.format in ("PNG", "TIFF", "GIF", "BMP") else "jpg"
        with outcome.photo.borrowed_pixels() as pixels:
            for method, crops in outcome.crops.items():
                label = re.sub(r"[^\w.=-]+", "_", method)
                for rank, crop in enumerate(crops, start=1):
                    ending = f"{rank}.{suffix}" if len(crops) > 1 else suffix
                    _save(pixels.crop(crop.box), self._folder / f"{stem}.{label}.{ending}")
        return outcome


def _save(image: Image.Image, path: Path) -> None:
    # Through memory, since Pillow doesn't notice when a full disk takes only part of a write.
    content = io.BytesIO()
    image.save(content, "PNG" if path.suffix == ".png" else "JPEG", quality=95, compress_level=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content.getbuffer())
