import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageCms

from cropping import InputError, Photo, PhotoError
from cropping.images.sources import zip_entries
from tests.helpers import encoded, picture, turned


def distance(first, second):
    return np.abs(np.asarray(first, dtype=float) - np.asarray(second)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright_without_metadata(kind, orientation):
    upright = picture(size=(96, 64))
    photo = Photo(turned(upright, orientation, kind))
    assert photo.size == photo.pixels().size == (96, 64)
    assert distance(photo.pixels(), upright) < 8
    assert not Image.open(io.BytesIO(encoded(photo.pixels()))).getexif()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("P", "PNG"),
        ("L", "JPEG"),
        ("RGBA", "PNG"),
        ("P", "GIF"),
    ],
)
def test_pixel_formats_keep_their_look(mode, kind):
    stored = picture().convert(mode)
    pixels = Photo(encoded(stored, kind)).pixels()
    assert pixels.mode == "RGB"
    assert distance(pixels, stored.convert("RGB")) < 4


def test_a_phone_jpeg_with_two_frames_gives_its_first():
    content = encoded(picture(1), "MPO", save_all=True, append_images=[picture(2)])
    assert distance(Photo(content).pixels(), picture(1)) < 4


def test_transparency_is_flattened_on_white():
    clear = Image.new("RGBA", (40, 40), (0, 0, 0, 0))
    assert Photo(encoded(clear, "PNG")).pixels().getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_and_not_clipped(kind):
    grey = Image.fromarray(np.full((40, 40), 0x8080, dtype=np.uint16))
    assert Photo(encoded(grey, kind)).pixels().getpixel((5, 5)) == (128, 128, 128)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"@@@@").replace(b"gXYZ", b"rXYZ").replace(b"@@@@", b"gXYZ")
    content = encoded(Image.new("RGB", (40, 40), "red"), "PNG", icc_profile=swapped)
    assert distance(Photo(content).pixels().getpixel((5, 5)), (0, 255, 0)) < 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"plain text", "not a photo"),
        (encoded(picture())[:3000], "truncated"),
        (encoded(picture(), "PNG")[:3000], "truncated"),
        (encoded(Image.new("RGB", (1, 200))), "too small"),
        (encoded(Image.new("1", (15_000, 15_000)), "PNG"), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_names_its_cause(content, cause):
    with pytest.raises(PhotoError, match=cause):
        Photo(content).pixels()


def test_a_hundred_megapixels_work():
    photo = Photo(encoded(Image.new("L", (12_000, 8400), 90)))
    assert photo.size == (12_000, 8400)
    assert photo.preview.getpixel((3, 3)) == (90, 90, 90)


def test_a_zip_that_balloons_is_refused_before_it_is_unpacked():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.jpg", bytes(110_000_000))
    with pytest.raises(InputError, match="unpacks to"), zip_entries(content):
        pass


def test_damage_anywhere_in_a_zip_is_named_and_spares_the_other_files(tmp_path):
    contents = {"é.jpg": b"first" * 9, "b.jpg": b"second" * 9}
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    whole, file, outcomes = packed.getvalue(), tmp_path / "damaged.zip", set()

    def outcome_of(entry):
        try:
            assert entry.source() in contents.values()
        except PhotoError:
            return "refused"
        return "read"

    for place in range(len(whole)):
        for instead in (b"", b"\x00", b"\x60", b"\xff"):
            file.write_bytes(whole[:place] + instead + whole[place + 1 :])
            with suppress(InputError), zip_entries(file) as entries:
                outcomes.add(tuple(map(outcome_of, entries)))
    assert {("read", "refused"), ("refused", "read")} <= outcomes
