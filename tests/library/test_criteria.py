"""The shipped scorers are three criteria, and `consensus` overlaps people's crops best."""

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import ImageOps
from torchvision.ops import roi_align

import cropping
from cropping.datasets import read_dataset
from cropping.geometry.boxes import area, box_fault, iou, mirrored, sides, to_fractions
from cropping.geometry.candidates import candidates
from cropping.methods.acs import CRITERIA
from cropping.methods.registry import Loader
from cropping.networks.agent import AgentNet
from cropping.networks.model import GRID, region_of_interest
from studysite.studies.merging import merged
from tests.helpers import DEMO

PHOTOS = sorted(DEMO.glob("*/*.jpg"))


def crops(photos, *names):
    """As (method, photo, 4), in fractions."""
    outcomes = list(cropping.crop_many(photos, list(map(Loader().load, names))))
    pixels = np.array([[one.crops[name][0].box for one in outcomes] for name in names])
    return pixels / [one.photo.size * 2 for one in outcomes]


def test_on_fcdb_most_photos_have_three_options_and_consensus_overlaps_best(shared):
    samples = read_dataset(shared / "fcdb").split("test")
    *four, consensus = crops([sample.path for sample in samples], *CRITERIA, "acs", "consensus")
    options = np.array([len(merged(boxes, iou, 0.95)) for boxes in zip(*four, strict=True)])
    assert (options >= 3).mean() >= 0.7
    assert (options == 1).mean() <= 0.05
    assert np.ptp(area(four[:3]).mean(axis=1)) <= 0.08
    assert 0.65 <= area(four[3]).mean() <= 0.75
    assert (sides(four[3])[:, 0] >= 0.99).mean() <= 0.55
    drawn = [to_fractions(sample.crops[0], sample.size) for sample in samples]
    assert iou(four[3], drawn).mean() >= 0.682
    assert iou(consensus, drawn).mean() >= 0.71


def test_a_scorers_crops_differ_from_the_others_by_more_than_noise():
    as_taken = crops(PHOTOS, *CRITERIA)
    flipped = [ImageOps.mirror(cropping.Photo(path).pixels()) for path in PHOTOS]
    for index, own in enumerate(mirrored(crops(flipped, *CRITERIA))):
        assert iou(own, as_taken).mean(axis=1).argmax() == index


@pytest.mark.parametrize("aspect", [None, "16:9"])
def test_consensus_blends_candidates_into_crops_that_differ(aspect):
    consensus, photo = cropping.load("consensus"), cropping.Photo(PHOTOS[0])
    first, *others = consensus.top_crops(photo, 3, aspect)
    assert first == consensus.crop(photo, aspect)
    assert all(iou(first.box, crop.box) <= 0.85 for crop in others)
    assert not any(box_fault(crop.box, photo.size) for crop in (first, *others))
    assert aspect or iou(first.box, candidates(photo.size, grid=consensus.grid)).max() < 1


def test_regions_are_aligned_as_torchvision_does():
    torch.manual_seed(0)
    features, boxes = torch.randn(2, 8, 16, 22), torch.rand(2, 30, 4) / 2
    boxes[..., 2:] += 0.5
    boxes[:, 0] = torch.tensor([0, 0, 1, 1])
    for samples in (1, 3):
        corners = list(boxes * torch.tensor([22, 16, 22, 16]))
        expected = roi_align(features, corners, GRID, sampling_ratio=samples, aligned=True)
        aligned = region_of_interest(features, boxes, samples).flatten(0, 1)
        assert torch.allclose(aligned, expected, atol=1e-4)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_a_cropping_network_of_format_1_scores_as_it_did(device):
    gaic = cropping.load("gaic", device=device)
    assert safetensors.safe_open(gaic.weights.path, "numpy").metadata()["cropstudy_format"] == "1"
    assert gaic.crop(DEMO / "close-ups/cat.jpg") == pytest.approx(
        (19, 12, 432, 288, 1.8431), abs=1e-3
    )


def test_an_agent_of_format_1_keeps_its_forced_trim(tmp_path):
    torch.manual_seed(0)
    net = AgentNet(view_cells=1, max_area=0.85)
    net.decide.bias.data[-2] = 100  # it stops as soon as it may
    arrays = {name: value.numpy() for name, value in net.state_dict().items() if value.ndim}
    card = cropping.Card("Old", "An agent.").to_json()
    metadata = {"cropstudy_format": "1", "kind": "agent", "view_side": "160", "card": card}
    safetensors.numpy.save_file(arrays, tmp_path / "old.safetensors", metadata)
    photo = cropping.Photo(PHOTOS[0])
    box = cropping.load(tmp_path / "old.safetensors").crop(photo).box
    assert 0.7 < area(to_fractions(box, photo.size)) <= 0.855
