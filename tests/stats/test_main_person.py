"""Splits of photos and the audit of the main person, from exports that are pooled."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact

from studysite.results.methods_paragraph.contents import contents
from studysite.results.reports import figures
from studysite.stats.estimation.analysis import analyse
from studysite.stats.exports.pooling import read_studies
from tests.helpers import command, rows_of

pytestmark = pytest.mark.one_machine

PHOTOS = range(24)
WHOLE, WITHOUT_HEAD = (0, 0, 600, 400), (0, 103, 600, 400)


def export(folder):
    """`ours` cuts the heads of twelve photos at night, and loses their votes. One has no vote."""
    folder.mkdir()
    slug, titles = folder.name, {"ours": "Ours", "theirs": "Theirs", "finished": "Finished"}
    design = {
        "format": 3,
        "opened": None,
        "settings": {"slug": slug, "methods": list(titles)},
        "rules": {"titles": titles},
        "methods": {},
        "photos": [{"name": f"{n}.jpg", "digest": f"d{n}"} for n in PHOTOS],
    }
    (folder / "design.json").write_text(json.dumps(design))
    rng = np.random.default_rng(0)
    tables = {
        "votes": [
            (f"{n}.jpg", person, "ours|theirs", "ours" if (n < 12) == (luck < 0.1) else "theirs")
            for n in PHOTOS[:-1]
            for person, luck in enumerate(rng.random(6))
        ],
        "photos": [
            (f"{n}.jpg", "yes", 200, 100, 300, 350, "night" if n < 12 else "day") for n in PHOTOS
        ],
        "crops": [
            (f"{n}.jpg", aspect, method, *box)
            for n in PHOTOS
            for aspect in ("free", "2:1")
            for method, box in {
                "ours": WITHOUT_HEAD if n < 12 else WHOLE,
                "theirs": WITHOUT_HEAD if aspect == "2:1" else WHOLE,
                "finished": [""] * 4,
            }.items()
        ],
    }
    headers = {
        "votes": "participant shown chosen",
        "photos": "people person_x1 person_y1 person_x2 person_y2 light",
        "crops": "aspect method x1 y1 x2 y2",
    }
    for name, rows in tables.items():
        frame = pd.DataFrame(rows, columns=["image", *headers[name].split()])
        frame.assign(study=slug).to_csv(folder / f"{name}.csv", index=False)
    return folder


def test_a_photo_counts_once_at_all_shapes_and_in_all_studies(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "draw", lambda *_: b"")
    studies, out = [export(tmp_path / name) for name in ("one", "two")], tmp_path / "out"
    printed = command("analyse", *studies, "--out", out).stdout
    analysis = json.loads((out / "results.json").read_text())
    assert "for photos tagged day than for photos tagged night" in printed
    assert "differ by" not in analysis["overall"]["verdict"]
    assert "differs" not in analysis["overall"]["verdict"]
    assert (out / "figures/head-to-head-by-light.pdf").exists()

    audit = analysis["main_person"]
    theirs = audit["overall"]["methods"]["theirs"]
    assert (analysis["overall"]["images"], theirs["photos"]) == (23, 24)
    assert [*theirs["rates"]["top_cut"].values()] == pytest.approx(
        [0.5, *binomtest(12, 24).proportion_ci()]
    )
    assert audit["by_shape"]["2:1"]["methods"]["theirs"]["rates"]["cut"]["mean"] == 1
    p = fisher_exact([[12, 0], [0, 12]]).pvalue
    tests = rows_of((out / "main_person_contrasts.csv").read_text())
    assert {(row["method"], row["outcome"]): float(row["p_adjusted"]) for row in tests} == {
        ("ours", "cut_or_lost"): pytest.approx(4 * p),
        ("ours", "top_cut"): pytest.approx(4 * p),
        ("theirs", "cut_or_lost"): 1,
        ("theirs", "top_cut"): 1,
    }
    assert (tests[0]["higher"], tests[0]["lower"]) == ("night", "day")
    pooled = analyse(*read_studies(studies))
    assert "top of the main person, or loses them, more" in " ".join(contents(pooled))
    assert ["Finished", *"––––"] in [line.split() for line in printed.splitlines()]

    assert "light" in command("analyse", *studies, "--by=scene", fails=True).stderr
    photos = studies[1] / "photos.csv"
    photos.write_text(photos.read_text().replace(",300,", ",wide,", 1))
    assert "two: photos.csv: row 2" in command("analyse", *studies, fails=True).stderr
