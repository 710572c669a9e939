"""Results by group, shape and any other column, and the tests of whether they differ."""

import numpy as np
import pandas as pd
import pytest


def choices(rates, photos=40, prefix="p", methods=("a", "b"), seed=0, **columns):
    """A person for each rate, who picks the first method that often and else one of the others."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"{prefix}{person}", f"{photo}.jpg", methods[0 if turn < rate * photos else other])
        for person, rate in enumerate(rates)
        for photo, turn, other in zip(
            range(photos),
            rng.permutation(photos),
            rng.integers(1, len(methods), photos),
            strict=True,
        )
    ]
    frame = pd.DataFrame(rows, columns=["participant", "image", "chosen"])
    return frame.assign(shown="|".join(methods), **columns)


def two_groups():
    return pd.concat(
        [
            choices([0.6, 0.65, 0.7, 0.75, 0.8], prefix="e", group="professional"),
            choices([0.25, 0.3, 0.35, 0.4, 0.45, 0.47], prefix="n", seed=1, group="novice"),
        ]
    )


def test_five_professionals_and_six_novices_are_shown_to_differ(analyse):
    analysis = analyse(two_groups())
    split = analysis["splits"]["group"]
    (contrast,) = split["contrasts"]
    assert contrast["significant"]
    assert contrast["leads"] == pytest.approx({"professional": 0.4, "novice": -0.26}, abs=0.01)
    assert [result["participants"] for result in split["results"].values()] == [6, 5]
    assert split["verdict"].startswith("Exploratory")
    verdict = analysis["overall"]["verdict"]
    assert verdict.startswith("No method is shown to be ahead")
    assert "a does better against b for professional than for novice" in verdict
    assert "weighs the groups by their size (novice 6 and professional 5)" in verdict
