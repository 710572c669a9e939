import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from cropping import Photo, PhotoError
from cropping.images import memory, photos
from cropping.methods.batches import open_many
from tests.helpers import ROOT, encoded, picture
from tests.services import PATIENCE


@pytest.fixture
def budget(monkeypatch):
    """With room for two of `picture`'s JPEGs, and not for three."""
    budget = memory.Budget(int(2.5 * 8 * 480 * 360))
    monkeypatch.setattr(memory, "DECODING", budget)
    return budget


def in_a_thread(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert not thread.is_alive()


def test_only_as_many_photos_as_fit_are_held_at_once(budget):
    content, held, counts = encoded(picture()), [], []
    pair = threading.Barrier(2, timeout=PATIENCE)

    def hold(_):
        with Photo(content).borrowed_pixels():
            held.append(None)
            pair.wait()
            for _ in range(5):  # which gives a third thread its chance
                Photo(content).pixels()
                counts.append(len(held))
            pair.wait()
            held.pop()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(hold, range(8)))
    assert max(counts) == 2


PEAK_GROWTH = """
import re, sys
from pathlib import Path
from cropping import Photo
from cropping.images import memory
from cropping.common.parallel import map_ahead

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

def use(_):
    with Photo(sys.argv[1]).borrowed_pixels():
        pass

memory.DECODING.limit, start = 1, peak()
list(map_ahead(use, range(8), threads=8))
print(1024 * (peak() - start))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_eight_threads_that_take_turns_need_the_memory_of_one(tmp_path):
    picture().resize((4000, 4000), 0).save(tmp_path / "large.jpg")
    command = [sys.executable, "-c", PEAK_GROWTH, tmp_path / "large.jpg"]
    assert int(subprocess.check_output(command, cwd=ROOT)) < 1.5 * 4 * 4000 * 4000


def test_a_photo_that_needs_more_than_the_budget_runs_alone(budget):
    photo, sizes = Photo(encoded(picture(size=(1600, 1200)))), []

    def use():
        with photo.borrowed_pixels() as pixels:
            sizes.extend([pixels.size, photo.preview.size])

    in_a_thread(use)
    assert sizes == [(1600, 1200), (352, 256)]


def test_memory_is_given_back_after_a_fault(budget):
    large = encoded(picture(size=(1600, 1200)))
    with pytest.raises(PhotoError):
        Photo(large[:-500]).pixels()
    with pytest.raises(OSError, match="full"), Photo(large).borrowed_pixels() as pixels:
        raise OSError("the disk is full")
    with pytest.raises(ValueError, match="closed"):
        pixels.getpixel((0, 0))
    in_a_thread(Photo(large).pixels)


def test_a_failed_outcome_holds_no_pixels(monkeypatch):
    opened, open_image = [], photos.open_image

    def watched(stream):
        image = open_image(stream)
        opened.append(weakref.ref(image))
        return image

    monkeypatch.setattr(photos, "open_image", watched)
    (outcome,) = open_many([encoded(picture(), "PNG")[:-5000]])
    assert outcome.error
    assert [image() for image in opened] == [None, None]
