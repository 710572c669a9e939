"""Files as cameras and editors really write them: broken metadata, odd tags, RAW."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from cropping import Photo, PhotoError
from tests.helpers import encoded, picture, turned
from tests.library.files import (
    CASES,
    chunk,
    jpeg_with,
    png_with,
    raw_with_preview,
    retyped,
    tiff_with,
    with_codes,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")
PHOTOS = CASES / "photos"
SCENE = picture(size=(96, 64))
BRICK, BRICK_FROM_P3, BRICK_FROM_ADOBE = (200, 80, 60), (216, 69, 50), (229, 79, 57)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def flat(colour, mode="RGB"):
    return Image.new(mode, (64, 64), colour)


def colour_of(source):
    return Photo(source).pixels().getpixel((20, 20))


def distance(first, second):
    return np.abs(np.asarray(first, dtype=float) - np.asarray(second)).mean()


def gamma(value):
    return chunk(b"gAMA", struct.pack(">I", round(value * 100_000)))


def chromaticities(*points):
    return chunk(b"cHRM", struct.pack(">8I", *(round(point * 100_000) for point in points)))


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("clean-aperture.avif", (160, 120)),
        ("cut-profile.jpg", (320, 240)),
        ("exif-resolution-as-text.jpg", (240, 320)),
        ("exif-without-header.png", (320, 240)),
        ("lab16.tif", (320, 240)),
        ("large-metadata.png", (320, 240)),
        ("no-end-marker.jpg", (320, 240)),
    ],
)
def test_a_file_with_sound_pixels_is_read(name, size):
    photo = Photo(PHOTOS / name)
    assert distance(photo.preview, photo.pixels().resize(photo.preview.size)) < 2
    assert photo.size == photo.pixels().size == size


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize(
    "fault",
    [
        chunk(b"tEXt", b"Comment\0hello", checksum=0),
        chunk(b"tRNS", b"\0"),
        chunk(b"tRNS", bytes(6), checksum=1),
        chunk(b"pHYs", b"\0"),
        chunk(b"gAMA", b"\0"),
        gamma(0),
        chromaticities(*[0] * 8),
        chunk(b"cICP", b"\x0c"),
        chunk(b"iCCP", b"name\0\x07junk"),
        chunk(b"iCCP", b"name\0\0" + zlib.compress(SRGB[:200])),
        chunk(b"eXIf", b"junk"),
        chunk(b"tEXt", b"Raw profile type exif\0\nexif\n4\nnot hex"),
        chunk(b"zTXt", b"XML:com.adobe.xmp\0\0" + zlib.compress(bytes(20_000_000))),
    ],
    ids=lambda fault: fault[4:8].decode(),
)
def test_no_fault_in_a_pngs_metadata_changes_its_pixels(fault, at_end):
    assert distance(Photo(png_with(SCENE, fault, at_end=at_end)).pixels(), SCENE) == 0


def test_a_png_is_turned_by_exif_that_follows_its_pixels():
    exif = Image.Exif()
    exif[274] = 6
    photo = Photo(png_with(SCENE, chunk(b"eXIf", exif.tobytes()[6:]), at_end=True))
    assert photo.size == photo.pixels().size == (64, 96)


@pytest.mark.parametrize(
    ("marker", "body"),
    [
        (0xE0, b"JFIF\0"),
        (0xE2, b"ICC_PROFILE\0"),
        (0xE2, b"ICC_PROFILE\0\1\1" + SRGB[:200]),
        (0xE2, b"MPF\0II*\0\x08\0\0\0\xff\xff"),
        (0xED, b"Photoshop 3.0\08BIM\x04\x04"),
        (0xEE, b"Adobe"),
    ],
    ids=["JFIF", "empty profile", "cut profile", "MPF", "Photoshop", "Adobe"],
)
def test_a_jpeg_with_a_broken_segment_keeps_its_pixels_and_orientation(marker, body):
    sound = turned(SCENE, 6)
    assert distance(Photo(jpeg_with(sound, marker, body)).pixels(), Photo(sound).pixels()) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_exif_that_cannot_be_parsed_is_ignored(kind):
    exif = Image.Exif()
    exif[271] = "A maker"
    sound = encoded(SCENE, kind, exif=exif.tobytes())
    broken = sound.replace(b"MM\0*", b"junk")
    assert broken != sound
    assert distance(Photo(broken).pixels(), Photo(sound).pixels()) == 0


@pytest.mark.parametrize(
    ("tag", "kind", "value", "entry"),
    [
        (282, 5, 72, struct.pack("<HI4s", 2, 3, b"72")),
        (34665, 4, 8, struct.pack("<HI4s", 2, 3, b"no")),
        (34675, 7, SRGB, struct.pack("<HII", 3, 1, 7)),
        (700, 1, b"<xmp/>", struct.pack("<HII", 3, 1, 7)),
    ],
    ids=["resolution", "EXIF", "profile", "XMP"],
)
def test_a_tiff_with_a_tag_of_the_wrong_type_is_read(tag, kind, value, entry):
    content = tiff_with(SCENE, {283: 72, 296: 3, 274: 3, tag: (kind, value)})
    assert distance(Photo(retyped(content, tag, kind, entry)).pixels(), SCENE.rotate(180)) == 0


def test_a_heic_whose_metadata_has_a_garbled_type_is_read():
    sound = turned(SCENE, 6, "HEIF")
    garbled = sound.replace(b"Exif", b"Ex\xd3f", 1)
    assert distance(Photo(garbled).pixels(), Photo(sound).pixels()) == 0


def test_an_opened_image_with_broken_exif_is_turned():
    with Image.open(PHOTOS / "exif-resolution-as-text.jpg") as image:
        assert Photo(image).size == (240, 320)
        assert image.size == (320, 240)


JPEG_KINDS = pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True, "subsampling": 0}],
    ids=str,
)


@JPEG_KINDS
@pytest.mark.parametrize("lost", [1, 2])
def test_a_jpeg_without_its_end_marker_has_the_same_pixels(options, lost):
    whole = turned(picture(size=(800, 600)), 6, **options)
    assert distance(Photo(whole[:-lost]).preview, Photo(whole).preview) == 0
    assert distance(Photo(whole[:-lost]).pixels(), Photo(whole).pixels()) == 0


@JPEG_KINDS
def test_a_jpeg_with_pixels_missing_is_refused_wherever_it_was_cut(options):
    whole = encoded(SCENE, quality=95, **options)
    markers = [at for at in range(len(whole) - 2) if whole[at] == 0xFF and whole[at + 1]]
    for length in {
        *markers[2:],
        *range(10, len(whole) - 4, 37),
        *range(len(whole) - 40, len(whole) - 3),
    }:
        with pytest.raises(PhotoError, match="truncated"):
            Photo(whole[:length]).pixels()


@JPEG_KINDS
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_an_end_marker_does_not_hide_that_half_the_pixels_are_missing(options, mode):
    whole = encoded(picture(size=(800, 600)).convert(mode), **options)
    scan = whole.index(b"\xff\xda")
    end = whole.index(b"\xff\xc4" if "progressive" in options else b"\xff\xd9", scan)
    photo = Photo(whole[: (scan + end) // 2] + b"\xff\xd9")
    for decode in (photo.pixels, lambda: photo.preview):
        with pytest.raises(PhotoError, match="truncated"):
            decode()


@JPEG_KINDS
def test_a_jpeg_that_really_ends_in_grey_is_read(options):
    image = SCENE.copy()
    image.paste((128, 128, 128), (0, 32, 96, 64))
    content = encoded(image, **options)
    for variant in (content, content + b"more", content[:-2]):
        assert distance(Photo(variant).pixels(), Image.open(io.BytesIO(content))) == 0


def test_deep_grey_tiffs_keep_their_brightness():
    deep = tiff_with(flat(23 * 257, "I;16"), {})
    assert colour_of(retyped(deep, 262, 3, struct.pack("<HII", 3, 1, 0))) == (232,) * 3
    packed = tiff_with(flat(0xBBBB, "I;16"), {})
    assert colour_of(retyped(packed, 258, 3, struct.pack("<HII", 3, 1, 12))) == (187,) * 3


def test_a_pngs_narrow_range_is_stretched():
    content = png_with(flat((16, 126, 235)), chunk(b"cICP", bytes([1, 1, 0, 0])))
    assert colour_of(content) == (0, 128, 255)


@pytest.mark.parametrize("lost", [100, 101])
def test_a_webp_that_is_cut_within_its_exif_keeps_its_pixels_and_orientation(lost):
    exif = Image.Exif()
    exif[274] = 6
    whole = encoded(SCENE, "WEBP", exif=exif.tobytes() + bytes(200))
    assert distance(Photo(whole[:-lost]).pixels(), Photo(whole).pixels()) == 0


def test_a_heic_is_converted_by_its_colour_codes():
    assert colour_of(PHOTOS / "p3-without-icc.heic") == pytest.approx(BRICK_FROM_P3, abs=2)


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize(
    ("codes", "stored", "shown"),
    [
        ((12, 13), BRICK, BRICK_FROM_P3),
        ((9, 13), (180, 120, 100), (208, 108, 95)),
        ((1, 8), (55, 55, 55), (128, 128, 128)),
        ((1, 1), BRICK, BRICK),
        ((2, 2), BRICK, BRICK),
        # 18% grey, then paper white, as ITU-R BT.2408 gives them for PQ and for HLG.
        ((9, 16), (97, 97, 97), (101, 101, 101)),
        ((9, 18), (97, 97, 97), (101, 101, 101)),
        ((9, 16), (148, 148, 148), (225, 225, 225)),
        ((9, 18), (191, 191, 191), (225, 225, 225)),
    ],
    ids=str,
)
def test_colour_codes_are_applied_and_hdr_is_tone_mapped(kind, codes, stored, shown):
    assert colour_of(with_codes(flat(stored), kind, *codes)) == pytest.approx(shown, abs=3)


def test_hdr_highlights_stay_apart():
    levels = [colour_of(with_codes(flat((v, v, v)), "PNG", 9, 16))[0] for v in (150, 170, 190, 255)]
    assert levels == sorted(set(levels))


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P"])
def test_a_pngs_gamma_is_applied(mode):
    linear = flat((55, 55, 55)).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert colour_of(png_with(linear, gamma(1))) == pytest.approx((128, 128, 128), abs=1)


def test_a_pngs_chromaticities_are_applied():
    adobe = chromaticities(0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
    content = png_with(flat(BRICK), gamma(0.45455), adobe)
    assert colour_of(content) == pytest.approx(BRICK_FROM_ADOBE, abs=2)


@pytest.mark.parametrize(
    "chunks",
    [
        [gamma(0.45455)],
        [gamma(0.45455), chromaticities(0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)],
        [chunk(b"sRGB", b"\0"), gamma(1)],
        [chunk(b"iCCP", b"sRGB\0\0" + zlib.compress(SRGB)), gamma(1)],
        [chunk(b"cICP", bytes([1, 13, 0, 1])), gamma(1)],
    ],
    ids=["gAMA", "cHRM", "sRGB", "iCCP", "cICP"],
)
def test_a_png_that_is_tagged_as_srgb_keeps_every_pixel(chunks):
    assert distance(Photo(png_with(SCENE, *chunks)).pixels(), SCENE) == 0


@pytest.mark.parametrize(
    ("space", "index", "profile", "shown"),
    [
        (0xFFFF, "R03", None, BRICK_FROM_ADOBE),
        (2, "R98", None, BRICK_FROM_ADOBE),
        (0xFFFF, "R03", SRGB[:200], BRICK_FROM_ADOBE),
        (0xFFFF, "R03", SRGB, BRICK),
        (0xFFFF, "R98", None, BRICK),
        (1, "R98", None, BRICK),
    ],
    ids=["R03", "2", "cut profile", "sound profile", "uncalibrated", "sRGB"],
)
def test_adobe_rgb_is_told_by_exif(space, index, profile, shown):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: space, 0xA005: {1: index}}
    content = encoded(flat(BRICK), quality=100, exif=exif.tobytes(), icc_profile=profile)
    assert colour_of(content) == pytest.approx(shown, abs=2)


def test_sixteen_bit_lab_has_the_colours_of_its_source():
    source = Photo(PHOTOS / "large-metadata.png").pixels()
    assert distance(Photo(PHOTOS / "lab16.tif").pixels(), source) < 5


def test_the_clean_aperture_is_cut_out_where_it_lies():
    content = (PHOTOS / "clean-aperture.avif").read_bytes()
    frame = Photo(content.replace(b"clap", b"free").replace(b"\x83\x05\x84", b"\x83\x05\x04"))
    at = content.index(b"clap") + 20
    moved = content[:at] + struct.pack(">iIiI", -40, 2, 10, 1) + content[at + 16 :]
    assert distance(Photo(content).pixels(), frame.pixels().crop((80, 60, 240, 180))) == 0
    assert distance(Photo(moved).pixels(), frame.pixels().crop((60, 70, 220, 190))) == 0


def test_a_tiff_that_starts_with_a_thumbnail_gives_the_photo():
    pages = [SCENE.reduce(2), SCENE.copy()]
    content = tiff_with(pages[0], {254: 0}, save_all=True, append_images=pages[1:])
    content = retyped(content, 254, 4, struct.pack("<HII", 4, 1, 1))
    assert distance(Photo(content).pixels(), SCENE) == 0


RAW_FILES = {
    "DNG": (PHOTOS / "raw-preview.DNG").read_bytes(),
    "NEF": raw_with_preview({259: 34713}),
    "ARW": raw_with_preview({259: 1, 262: 32803}),
    "CR2": b"II*\0\x10\0\0\0CR\x02\0" + bytes(100),
    "CR3": b"\0\0\0\x18ftypcrx " + bytes(100),
    "ORF": b"IIRO\x08\0\0\0" + bytes(100),
    "RW2": b"IIU\0\x18\0\0\0" + bytes(100),
    "RAF": b"FUJIFILMCCD-RAW " + encoded(SCENE),
}


@pytest.mark.parametrize("kind", RAW_FILES)
def test_a_raw_file_is_refused_whatever_its_name(kind, tmp_path):
    (tmp_path / "photo.tif").write_bytes(RAW_FILES[kind])
    with pytest.raises(PhotoError, match="RAW file"):
        Photo(tmp_path / "photo.tif")


def test_a_tiff_that_was_developed_from_a_raw_file_is_read():
    assert Photo(tiff_with(SCENE, {271: "NIKON", 50706: (1, b"\1\4\0\0")})).size == SCENE.size
    assert Photo(raw_with_preview({259: 1, 262: 2})).size == (160, 120)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "GIF", "BMP"])
@pytest.mark.parametrize("kept", [0.02, 0.7])
def test_a_cut_file_is_refused_in_plain_words(kind, kept, tmp_path):
    content = encoded(picture(), kind)
    (tmp_path / "photo").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(PhotoError, match=r"^damaged or truncated[\w ,:']*$"):
        Photo(tmp_path / "photo").pixels()
