import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cropping
from cropping.methods.acs import CRITERIA
from cropping.training import losses
from cropping.training.sizing import size_bias
from cropping.weights.files import SHIPPED, Weights
from tests.helpers import command
from tests.library import layouts


def train(recipe, dataset, out, *options, **settings):
    changes = [f"--set={key}={value}" for key, value in settings.items()]
    command("train", recipe, dataset, "--out", out, *options, *changes)


def figure(path, measure):
    (text,) = (text for name, text in Weights(path).card.scores.items() if name.startswith(measure))
    return float(text.split()[0].rstrip(";"))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return layouts.own(tmp_path_factory.mktemp("own"))


@pytest.mark.usefixtures("backbone")
def test_the_papers_recipes_learn_from_ava_ku_pcp_and_gaicd(tmp_path):
    quick = {"epochs": 6, "view_side": 64, "batch_size": 8}
    train("aesthetic-backbone", layouts.ava(tmp_path / "ava"), tmp_path, "--holdout=0.3", **quick)
    assert figure(tmp_path / "aesthetic-backbone.safetensors", "SROCC") > 0.7
    train("composition-backbone", layouts.ku_pcp(tmp_path / "pcp"), tmp_path, **quick)
    assert figure(tmp_path / "composition-backbone.safetensors", "top class") > 0.9
    backbone = f"--backbone={tmp_path}/aesthetic-backbone.safetensors"
    train(
        "aesthetic",
        layouts.gaicd(tmp_path / "gaicd"),
        tmp_path,
        backbone,
        epochs=4,
        learning_rate=5e-4,
    )
    assert figure(tmp_path / "aesthetic.safetensors", "SROCC") > 0.6
    training = Weights(tmp_path / "aesthetic.safetensors").card.training
    assert "AVA" in training
    assert "GAICD" in training


@pytest.fixture(scope="module")
def trained(own, teachers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train("acs", own, folder, epochs=8, batch_size=4)
    return folder


def test_acs_learns_from_a_users_own_photos_and_is_not_judged_on_them(own, trained):
    found = json.loads(
        command("evaluate", own, "--weights", trained, "--method=acs-weighted", "--json").stdout
    )
    best_floor = max(floor["IoU"]["value"] for floor in found["floors"].values() if "IoU" in floor)
    assert found["methods"]["acs-weighted"]["IoU"]["n"] == 12
    assert found["methods"]["acs-weighted"]["IoU"]["value"] > best_floor + 0.15
    assert figure(trained / "consensus.safetensors", "IoU") > best_floor + 0.1
    scorers = [cropping.load(name, trained) for name in CRITERIA]
    assert len({scorer.weights.trunk_digest for scorer in scorers}) == 1
    assert all("model-labelled" in scorer.card.training for scorer in scorers)
    assert ["votes on pairs" in scorer.card.training for scorer in scorers] == [True, False, True]
    assert (
        "was trained on it"
        in command("evaluate", own, "--weights", trained, "--split=train", fails=True).stderr
    )


@pytest.mark.parametrize("recipe", ["vfn", "ven", "human-centric"])
@pytest.mark.usefixtures("backbone")
def test_rivals_learn_the_voted_pairs(recipe, own, tmp_path):
    train(recipe, own, tmp_path, epochs=5, view_side=64)
    assert figure(tmp_path / f"{recipe}.safetensors", "all pairs") > 0.85


@pytest.mark.usefixtures("teachers")
def test_without_voted_pairs_only_the_aesthetic_scorer_is_refused(tmp_path):
    (layouts.own(tmp_path / "own", 8) / "pairs.csv").unlink()
    refusal = command("train", "acs", tmp_path / "own", "--out", tmp_path, fails=True).stderr
    assert "has no pairs.csv" in refusal
    train("semantic", tmp_path / "own", tmp_path, epochs=1)
    assert "votes" not in Weights(tmp_path / "semantic.safetensors").card.training


def test_the_agent_learns_to_crop_as_its_judge_would(own, trained, tmp_path):
    judge = f"--backbone={trained}/consensus.safetensors"
    train("a2rl", own, tmp_path, judge, epochs=20, batch_size=4, learning_rate=0.006)
    assert figure(tmp_path / "a2rl.safetensors", "IoU") > 0.62  # the best fixed box gets 0.614
    ranker = f"--backbone={SHIPPED}/ven.safetensors"
    refusal = command("train", "a2rl", own, "--out", tmp_path, ranker, fails=True).stderr
    assert "a cropping network" in refusal


@given(st.integers(0, 10**6), st.floats(0.65, 0.9), st.floats(0.65, 0.9), st.floats(-5, 5))
def test_the_size_bias_cures_any_habit_of_size(seed, width, height, habit):
    rng = np.random.default_rng(seed)
    lengths = rng.uniform(0.5, 1, (100, 40, 2))
    scores = rng.normal(size=(100, 40)) + habit * lengths.prod(axis=2)
    bias = size_bias(scores, lengths, np.array([width, height]))
    chosen = lengths[np.arange(100), (scores + lengths @ bias).argmax(axis=1)]
    assert chosen.mean(axis=0) == pytest.approx([width, height], abs=0.015)


@pytest.mark.usefixtures("teachers")
def test_a_resumed_run_ends_where_a_whole_one_does(tmp_path, monkeypatch):
    own = layouts.own(tmp_path / "own", 12)
    train("semantic", own, tmp_path / "whole", epochs=2)
    listwise, calls = losses.listwise, []

    def cut_off(*arguments):
        calls.append(None)
        if len(calls) == 6:  # two to calibrate, and two an epoch
            raise KeyboardInterrupt
        return listwise(*arguments)

    monkeypatch.setattr(losses, "listwise", cut_off)
    command("train", "semantic", own, "--out", tmp_path / "cut", "--epochs=2", fails=True)
    assert (
        "other data or settings"
        in command(
            "train", "semantic", own, "--out", tmp_path / "cut", "--epochs=3", fails=True
        ).stderr
    )
    calls.clear()
    train("semantic", own, tmp_path / "cut", epochs=2)
    assert len(calls) == 4
    whole, resumed = (
        Weights(tmp_path / run / "semantic.safetensors").digest for run in ("whole", "cut")
    )
    assert whole == resumed
