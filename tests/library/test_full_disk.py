"""A write that fails part of the way leaves the earlier files whole, and nothing else."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
import torch

import cropping
from cropping.methods.acs import FusionFit
from cropping.training.loop import _save_checkpoint
from cropping.weights.files import save_weights
from tests.helpers import command, photo_folder

resource = pytest.importorskip("resource")


@contextmanager
def room_for(count):
    """No file can grow beyond this many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_crop_keeps_the_earlier_crops(tmp_path):
    photos, out = photo_folder(tmp_path / "photos", 1), tmp_path / "out"
    command("crop", photos, "--method", "center", "--out", out)
    earlier = contents(out)
    photo_folder(photos, 2)
    with room_for(2000):
        result = command("crop", photos, "--method", "center", "--out", out, fails=True)
    assert "0.center.jpg: File too large" in result.stderr
    assert contents(out) == earlier


def write_weights(folder, count):
    card = cropping.Card(title=f"{count} weights", architecture="None.")
    save_weights(folder / "a.safetensors", {"a": np.ones(count)}, card, np.empty(0, np.uint64))


def write_checkpoint(folder, count):
    _save_checkpoint(folder / "a.checkpoint", {"net": torch.ones(count)})


def write_fit(folder, count):
    FusionFit(weights=[1.0] * count).write(folder)


@pytest.mark.parametrize("write", [write_weights, write_checkpoint, write_fit])
def test_training_keeps_its_earlier_files(write, tmp_path):
    write(tmp_path, 3)
    earlier = contents(tmp_path)
    with pytest.raises(OSError, match="too large"), room_for(20_000):
        write(tmp_path, 10_000)
    assert contents(tmp_path) == earlier
