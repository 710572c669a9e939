import json

import numpy as np
import pandas as pd
import pytest

from cropping.datasets import read_dataset
from cropping.evaluation import metrics
from cropping.geometry.boxes import area
from tests.helpers import command
from tests.library import layouts


def test_the_floors_and_the_shipped_weights_on_fcdb(shared):
    found = json.loads(command("evaluate", shared / "fcdb", "--json").stdout)
    floors = {
        name.split(" (")[0]: {k: v["value"] for k, v in row.items()}
        for name, row in found["floors"].items()
    }
    assert floors["whole frame"]["IoU"] == pytest.approx(0.638, abs=0.0005)
    assert floors["fixed box"]["IoU"] == pytest.approx(0.672, abs=0.0005)
    assert floors["larger crop"]["unequal-area pairs"] == pytest.approx(0.798, abs=0.0005)
    assert floors["nearer the centre"]["equal-area pairs"] == pytest.approx(0.546, abs=0.0005)
    acs = found["methods"]["acs"]
    assert acs["IoU"]["low"] > 0.672
    assert acs["equal-area pairs"]["low"] > 0.6


def test_area_as_a_score_gives_the_known_figures_on_gaicd(shared):
    rows = []
    for _, photo in pd.read_csv(shared / "gaicd" / "test-mos.csv").groupby("image"):
        scores, mos = area(photo[["x1", "y1", "x2", "y2"]].to_numpy()), photo["mos"].to_numpy()
        accuracies = (metrics.top_accuracy(scores, mos, 1, n) for n in (5, 10))
        rows.append((metrics.plcc(scores, mos), metrics.srocc(scores, mos), *accuracies))
    assert np.mean(rows, axis=0) == pytest.approx((0.326, 0.318, 0.245, 0.410), abs=0.0005)


@pytest.mark.parametrize("layout", [layouts.fcdb, layouts.flms, layouts.icdb])
def test_published_boxes_become_corners_with_x_first(layout, tmp_path):
    (sample,) = read_dataset(layout(tmp_path)).split("test")
    assert list(sample.best_crop) == [10, 20, 110, 220]
    assert "floor: whole frame" in command("evaluate", tmp_path, "--method", "center").stdout
