"""The one photo loader: whatever was saved comes out upright, in sRGB, without metadata."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from cropping.common.errors import PhotoError
from cropping.geometry.boxes import Floats, Size, as_boxes
from cropping.images import jpeg, memory, tiff
from cropping.images.colour import profile_of, to_srgb
from cropping.images.exif import QUARTER_TURNS, orientation_of, upright
from cropping.images.opening import open_image
from cropping.weights.architectures import MOBILENET_V2

MAX_PIXELS = 210_000_000  # phones take 200-megapixel photos
MAX_BYTES = 700_000_000  # 100 megapixels as an uncompressed 16-bit TIFF
MAX_SIDE = 65_000
MIN_SIDE = 32
PREVIEW_SIDE = MOBILENET_V2.preview_side
PREVIEW_MAX_SIDE = 1024
_JPEGS = ("JPEG", "MPO")
_DAMAGED = "damaged or truncated: some of its pixels can't be read"

# Pillow warns at this count and refuses at twice it; `Photo` refuses first.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Photo:
    """A photo whose header has been checked. Its pixels are decoded when asked for.

    `size` is that of the upright photo, the one that boxes refer to. Set `people` to the
    boxes of the people in it, where they are known, and no method will run a detector.
    """

    def __init__(self, source: "str | os.PathLike[str] | bytes | Image.Image") -> None:
        self.format: str | None = None
        self.orientation = 1  # the EXIF tag of the file
        self.people: Floats | None = None
        self._preview: Image.Image | None = None
        self._lacks_end_marker = False
        self._source = source if isinstance(source, bytes | Image.Image) else Path(source)
        if isinstance(self._source, Image.Image):
            with _decoding():
                copy = self._source.copy()  # first, since loading a TIFF turns it
                copy = upright(copy, orientation_of(self._source))
                self._source = to_srgb(copy, profile_of(self._source))
            self.size: Size = self._source.size
        else:
            with self._open() as stream:
                image = open_image(stream)
                _check_size(image.size)
                self.format, self.orientation = image.format, orientation_of(image)
                aperture = image.info.get("aperture")
                self.size = self._turned(
                    (aperture.width, aperture.height) if aperture else image.size
                )
        _check_size(self.size)

    @property
    def path(self) -> Path | None:
        """Its file, if it came from one."""
        return self._source if isinstance(self._source, Path) else None

    def pixels(self, at_least: Size | None = None) -> Image.Image:
        """The whole photo. A JPEG is decoded at the smallest scale that still has `at_least`."""
        with self._decoded(at_least) as pixels:
            return pixels

    @contextmanager
    def borrowed_pixels(self) -> Iterator[Image.Image]:
        """The whole photo, freed when the block ends. Other threads may be waiting for that."""
        if isinstance(self._source, Image.Image):
            yield self.pixels().copy()
            return
        with self._decoded() as pixels, closing(pixels):
            yield pixels

    @property
    def preview(self) -> Image.Image:
        """The photo at the small size that the networks see."""
        # Before Python 3.12, `cached_property` would let only one thread decode at a time.
        if self._preview is None:
            size = preview_size(self.size)
            with self._decoded(at_least=size) as pixels:
                self._preview = pixels.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)
                del pixels  # before another thread is given its memory
        return self._preview

    def view(self, fractions: ArrayLike, side: int) -> Image.Image:
        """A part of the preview, squeezed into a square: what a ranking network sees."""
        x1, y1, x2, y2 = as_boxes(fractions).clip(0, 1) * (*self.preview.size, *self.preview.size)
        return self.preview.resize((side, side), Image.Resampling.BILINEAR, (x1, y1, x2, y2))

    def _turned(self, size: Size) -> Size:
        return size[::-1] if self.orientation in QUARTER_TURNS else size

    @contextmanager
    def _decoded(self, at_least: Size | None = None) -> Iterator[Image.Image]:
        """The pixels, with their memory borrowed from the process's budget."""
        if isinstance(self._source, Image.Image):
            yield self._source
            return
        with ExitStack() as loan:
            yield self._decode_or_mend(at_least, loan)

    def _decode_or_mend(self, at_least: Size | None, loan: ExitStack) -> Image.Image:
        """Decodes the photo, and tries again with an end marker where a JPEG lacks only that."""
        try:
            return self._decode(at_least, loan)
        except PhotoError:
            if self.format not in _JPEGS or self._lacks_end_marker:
                raise
        loan.close()  # it may be for a draft, and the check is at full size
        with self._open() as stream:
            image = open_image(stream)
            with memory.DECODING.borrow(memory.bytes_to_decode(image, image.size)):
                self._lacks_end_marker = jpeg.lacks_only_end_marker(stream)
        if not self._lacks_end_marker:
            raise PhotoError(_DAMAGED)
        return self._decode(at_least, loan)

    def _decode(self, at_least: Size | None, loan: ExitStack) -> Image.Image:
        with self._open() as stream:
            image = open_image(jpeg.with_end_marker(stream) if self._lacks_end_marker else stream)
            _check_size(full_size := image.size)
            if at_least:
                image.draft(None, self._turned(at_least))
            loan.enter_context(memory.DECODING.borrow(memory.bytes_to_decode(image, full_size)))
            profile, aperture = profile_of(image), image.info.get("aperture")
            image.load()
            if self.format in _JPEGS and jpeg.ends_early(image, stream):
                raise PhotoError(_DAMAGED)
            if self.format == "WEBP":  # Pillow's class for it fails once its metadata is dropped
                image = image.copy()
            image = tiff.in_true_mode(image)
            if aperture:
                image = image.crop(aperture)
            image = upright(image, self.orientation)
            return to_srgb(image, profile)

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        assert not isinstance(self._source, Image.Image)
        with _decoding():
            if isinstance(self._source, bytes):
                check_byte_count(len(self._source))
                yield io.BytesIO(self._source)
            else:
                check_byte_count(self._source.stat().st_size)
                with self._source.open("rb") as stream:
                    yield stream


PhotoLike = Photo | str | os.PathLike[str] | bytes | Image.Image | NDArray[np.uint8]


def as_photo(source: PhotoLike) -> Photo:
    if isinstance(source, np.ndarray):
        source = Image.fromarray(source)
    return source if isinstance(source, Photo) else Photo(source)


def preview_size(size: Size) -> Size:
    """The size of a photo's preview, whose short side is the paper's 256 pixels.

    Multiples of 32 keep the network's three scales aligned.
    """
    scale = PREVIEW_SIDE / min(size)
    width, height = (min(round(side * scale / 32) * 32, PREVIEW_MAX_SIDE) for side in size)
    return width, height


def shrunk(
    image: Image.Image,
    side: int,
    resample: Image.Resampling = Image.Resampling.LANCZOS,
    reducing_gap: float = 2,
) -> Image.Image:
    """The image with no side longer than this. Unlike Pillow's thumbnail, a sliver keeps a row."""
    scale = side / max(image.size)
    if scale >= 1:
        return image
    width, height = (max(1, round(length * scale)) for length in image.size)
    return image.resize((width, height), resample, reducing_gap=reducing_gap)


def check_byte_count(count: int) -> None:
    """Refuses a photo's file that is empty or too large."""
    if count == 0:
        raise PhotoError("the file is empty")
    if count > MAX_BYTES:
        raise PhotoError(
            f"too large: {count / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:,.0f} MB"
        )


def _check_size(size: Size) -> None:
    width, height = size
    if width * height > MAX_PIXELS or max(size) > MAX_SIDE:
        raise _too_many_pixels(f"{width} x {height} pixels")
    if min(size) < MIN_SIDE:
        raise PhotoError(f"too small: {width} x {height} pixels, and each side needs {MIN_SIDE}")


def _too_many_pixels(count: str) -> PhotoError:
    return PhotoError(
        f"too large: {count}, and the limit is {MAX_PIXELS // 10**6} megapixels"
        f" and {MAX_SIDE:,} pixels a side"
    )


@contextmanager
def _decoding() -> Iterator[None]:
    """Turns whatever a decoder raises into a `PhotoError`."""
    try:
        yield
    except (PhotoError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(f"over {2 * MAX_PIXELS // 10**6} megapixels") from error
    except Exception as error:  # each decoder has exceptions of its own
        if isinstance(error, OSError) and error.filename:
            raise PhotoError(f"can't be read: {str(error.strerror).lower()}") from error
        raise PhotoError(_DAMAGED) from error
