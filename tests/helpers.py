import csv
import io
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from PIL import Image

from studysite.commands.cli import main

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "fixtures" / "demo"


def picture(seed=0, size=(480, 360)):
    """Smooth blobs of colour, unlike those of any other seed."""
    cells = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC)


def encoded(image, kind="JPEG", **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def turned(image, orientation, kind="JPEG", **options):
    """A file that shows `image` once its EXIF orientation is applied. It also has a location."""
    undo = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
    exif = Image.Exif()
    exif[274] = orientation
    exif.get_ifd(0x8825)[1] = "N"
    stored = image.transpose(undo[orientation]) if orientation > 1 else image
    return encoded(stored, kind, exif=exif.tobytes(), **options)


def photo_folder(folder, count, first=0, size=(480, 360)):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, first + count):
        picture(seed, size).save(folder / f"{seed}.jpg")
    return folder


def command(*arguments, fails=False, input=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))
