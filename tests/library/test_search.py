"""The rankers crop by scoring a few of their candidates."""

import numpy as np
import pytest

import cropping
from cropping.geometry.boxes import to_fractions
from cropping.geometry.candidates import candidates
from cropping.methods import ranking
from cropping.methods.base import Batch
from cropping.methods.search import Search
from cropping.weights.files import SHIPPED
from tests.helpers import DEMO

pytestmark = pytest.mark.one_machine


@pytest.mark.parametrize("grid", ["anchors", "sliding"])
def test_the_search_finds_a_peak_wherever_it_is(grid):
    boxes = to_fractions(candidates((900, 600), grid=grid), (900, 600))
    found = []
    for peak in range(len(boxes)):
        tried, _ = Search().run(boxes, lambda some, at=boxes[peak]: -np.square(some - at).sum(1))
        assert len(set(tried)) == len(tried) == Search().budget
        found.append(peak in tried)
    assert np.mean(found) > 0.95


def test_the_search_takes_equal_scores_and_few_boxes():
    boxes = to_fractions(candidates((900, 600), grid="anchors"), (900, 600))
    for count in (1, 7):
        tried, _ = Search().run(boxes[:count], lambda some: np.ones(len(some)))
        assert sorted(tried) == list(range(count))


def test_a_rankers_crops_have_the_networks_scores_and_a_fusion_gets_them_all(monkeypatch):
    ven, photo = cropping.load("ven"), cropping.Photo(DEMO / "close-ups/cat.jpg")
    views, view = [], photo.view
    monkeypatch.setattr(photo, "view", lambda *given: views.append(given) or view(*given))
    best = ven.crop(photo)
    assert len(views) == ranking.SEARCH.budget

    top = ven.top_crops(photo, 3)
    assert top[0] == best
    assert [crop.score for crop in top] == pytest.approx(ven.score(photo, [c.box for c in top]))
    assert len({crop.box for crop in ven.top_crops(photo, 30)}) == 30

    batch, boxes = Batch([photo]), candidates(photo.size, grid=ven.grid)
    ((fused,),) = cropping.Fusion([ven]).crop_batch(batch)
    assert fused.box == tuple(boxes[ven.score(photo, boxes).argmax()])
    assert ven.crop_batch(batch) == [[best]]


@pytest.mark.parametrize("name", ["ven", "vfn"])
def test_the_card_and_the_version_tell_of_the_search(name, monkeypatch):
    method = cropping.load(name)
    assert method.card.architecture.count(ranking.CARD_TEXT) == 1
    assert method.card.to_markdown() == (SHIPPED / f"{name}.md").read_text(encoding="utf-8")
    version = method.version
    monkeypatch.setattr(ranking, "SEARCH", Search(budget=9))
    assert cropping.load(name).version != version
