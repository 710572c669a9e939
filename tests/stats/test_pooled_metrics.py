"""The metrics of pooled studies, and the notes under their tables."""

import pandas as pd
import pytest

from cropping.tables.reading import CORNERS
from studysite.results.reports import metric_tables
from studysite.stats.estimation.analysis import analyse
from studysite.stats.tables.table import vote_table

# The right edge of `ours`, which is also its IoU in %. Both studies have the photo `cat`.
EDGES = {("one", "cat"): 90, ("two", "cat"): 70, ("one", "dog"): 20, ("two", "owl"): 50}


def test_a_photo_that_two_studies_share_counts_once_with_their_mean():
    photos = pd.DataFrame(list(EDGES), columns=["study", "image"])
    whole = photos.assign(aspect="free", **dict(zip(CORNERS, (0, 0, 100, 100), strict=True)))
    ours = whole.assign(method="ours", x2=list(EDGES.values()))
    tables = {
        "photos.csv": photos.assign(width=100, height=100),
        "references.csv": whole.assign(source="A test"),
        "crops.csv": pd.concat([ours, whole.assign(method="rival", y2=50)], ignore_index=True),
    }
    tables = {name: table.astype(str).astype(object) for name, table in tables.items()}
    votes = photos.assign(participant="p1", shown="ours|rival", chosen="ours")
    analysis = analyse(vote_table(votes, (), tables))
    free = analysis.metrics.shapes["free"]
    assert free.photos == 3
    assert free.methods["ours"].iou.mean == pytest.approx((0.8 + 0.2 + 0.5) / 3)
    assert free.methods["ours"].displacement.mean == pytest.approx((0.2 + 0.8 + 0.5) / 3 / 4)
    notes = [table.note for table in metric_tables.tables(analysis).values()]
    assert ["from a test" in note for note in notes] == [True, True]
