"""On a CPU, a fusion is one graph and photos share the cores. Neither may change a score."""

import numpy as np
import pytest

import cropping
from cropping.methods.base import Batch
from cropping.methods.fusion import Fusion
from cropping.methods.network import BOXES_AT_ONCE
from cropping.networks.graphs import Graph
from tests.helpers import DEMO

CAT = DEMO / "close-ups" / "cat.jpg"


def test_networks_score_together_exactly_as_they_do_alone(monkeypatch):
    names = ("aesthetic", "consensus", "semantic")  # the second also looks in a mirror
    scorers = [cropping.load(name, device="cpu") for name in names]
    photo = cropping.Photo(CAT)
    photos = [photo, cropping.Photo(photo.pixels().rotate(90, expand=True))]
    corners = np.random.default_rng(0).uniform(0, 0.4, (BOXES_AT_ONCE + 3, 4))
    corners[:, 2:] += 0.6
    boxes = [corners * min(photo.size), corners[:1] * min(photo.size)]
    outputs, run = [], Graph.run

    def counted(graph, inputs):
        arrays = run(graph, inputs)
        outputs.append(len(arrays))
        return arrays

    monkeypatch.setattr(Graph, "run", counted)
    fused = Fusion(scorers).score_batch(Batch(photos, given_boxes=boxes))
    assert 2 in outputs  # the trunk has three, and a branch alone has one
    alone = [scorer.score_batch(Batch(photos, given_boxes=boxes)) for scorer in scorers]
    for of_photo, *by_scorer in zip(fused, *alone, strict=True):
        np.testing.assert_array_equal(of_photo, np.mean(by_scorer, axis=0))


@pytest.mark.parametrize("name", ["acs", "consensus", "ven", "a2rl"])
def test_photos_that_share_the_cores_get_exactly_the_crops_that_each_gets_alone(name):
    method = cropping.load(name, device="cpu")
    photos = [cropping.Photo(path) for path in sorted(DEMO.glob("*/*.jpg"))[:5]]
    together = [outcome.crops[name] for outcome in cropping.crop_many(photos, [method], k=2)]
    assert together == [method.top_crops(photo, 2) for photo in photos]
    assert len({crops[0] for crops in together}) > 1
