"""The rivals' networks on the CPU engine, which needs no torch."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn.functional import adaptive_avg_pool2d

import cropping
from cropping.geometry.candidates import candidates
from cropping.methods.base import Batch
from cropping.networks.model import DEEP, ViewNet
from cropping.networks.rival_engines import runner
from cropping.networks.rivals import EXPORTED, HumanScorer, Policy
from cropping.networks.torch_rivals import network_of
from cropping.weights.files import SHIPPED, Weights, save_weights
from tests.helpers import DEMO

pytestmark = pytest.mark.one_machine
CAT, BRIDGE = DEMO / "close-ups/cat.jpg", DEMO / "outdoors/bridge.jpg"
WITHOUT_TORCH = """
import sys
sys.modules.update(torch=None, torchvision=None, timm=None, transformers=None)
import cropping, numpy
from cropping.methods.registry import Loader
photo, loader = cropping.Photo(sys.argv[1]), Loader()
photo.people = numpy.array([[10.0, 10, 90, 110]])
for name in cropping.names():
    print(name, loader.load(name).crop(photo).box.width > 0)
"""


def test_every_method_crops_without_torch(monkeypatch):
    monkeypatch.setenv("CROPSTUDY_DEVICE", "cpu")
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, CAT], capture_output=True, text=True
    )
    assert set(done.stdout.splitlines()) == {f"{name} True" for name in cropping.names()}, (
        done.stderr
    )


def on_both_paths(name):
    return [cropping.load(name, device=device) for device in ("cpu", "torch-cpu")]


def test_the_shipped_rivals_are_the_same_on_both_paths():
    ven, agent, human = map(on_both_paths, ("ven", "a2rl", "human-centric"))
    for path, people in ((CAT, [[40.0, 30, 200, 250]]), (BRIDGE, np.empty((0, 4)))):
        photo = cropping.Photo(path)
        photo.people, boxes = np.array(people), candidates(photo.size)[::60]
        for fast, plain in (ven, human):
            assert fast.score(photo, boxes) == pytest.approx(plain.score(photo, boxes), abs=2e-3)
        assert agent[0].crop(photo) == agent[1].crop(photo)
        batches = [Batch([photo], given_boxes=[boxes]) for _ in human]
        for method, batch in zip(human, batches, strict=True):
            method.score_batch(batch)
        fast, plain = (batch.notes[human[0].version][0]["heat"] for batch in batches)
        assert fast == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize(
    "rival",
    [one for one in EXPORTED if one != HumanScorer(True, True)],
    ids=lambda rival: rival.graph,
)
def test_own_weights_with_other_options_are_the_same_on_both_paths(rival, tmp_path):
    torch.manual_seed(0)
    shipped, rng = Weights(SHIPPED / "human-centric.safetensors"), np.random.default_rng(0)
    arrays = {name: value.numpy() for name, value in network_of(rival).state_dict().items()}
    arrays |= {f"trunk.{name}": array for name, array in shipped.part("trunk.").items()}
    arrays |= {f"branch.late.{name}": array for name, array in shipped.part("branch.late.").items()}
    save_weights(tmp_path / "own.safetensors", arrays, shipped.card, np.empty(0), kind="own")
    own = Weights(tmp_path / "own.safetensors")
    inputs = {
        name: rng.random(blank.shape).astype(blank.dtype)
        for name, blank in rival.blank_inputs().items()
    }
    if isinstance(rival, HumanScorer):
        inputs = {name: np.sort(boxes) for name, boxes in inputs.items()}
    if isinstance(rival, Policy):
        inputs["is_barred"][0, ::2] = False
    paths = [runner(rival, own, device) for device in ("cpu", "torch-cpu")]
    for side in (64, 128):
        pixels = np.array(cropping.Photo(CAT).view((0, 0, 1, 1), side))[None]
        fast, plain = (run([pixels, *inputs.values()]) for run in paths)
        for ours, theirs in zip(fast, plain, strict=True):
            assert ours == pytest.approx(theirs, abs=1e-3)


@torch.no_grad()
def test_a_view_is_pooled_as_pytorch_would():
    branch = ViewNet().branch.eval()
    for side in (2, 3, 5):
        deep = torch.randn(2, DEEP, side, side + 2)
        expected = adaptive_avg_pool2d(branch.balance(branch.late(deep)), 3).flatten(1)
        assert torch.allclose(branch.pooled(deep, 3), expected, atol=1e-5)
