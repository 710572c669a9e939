"""Automatic metrics beside the votes, and how well they predict them."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest

from cropping.common.errors import InputError
from cropping.evaluation.metrics import srocc
from cropping.tables.reading import CORNERS
from studysite.results.methods_paragraph.metrics import metrics as in_words
from studysite.results.reports import metric_tables
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.verdict import head_to_head
from studysite.stats.power.simulation import Design, Tastes, simulated_table
from studysite.stats.tables.table import vote_table
from tests.stats.predicted import random_photo_tables, simulated_predictions

# By IoU with the reference, near leads mid, and mid leads far. By area it is the other way round.
REFERENCE = (0, 0, 50, 50)
BOXES = {"near": (0, 0, 60, 50), "mid": (0, 0, 80, 50), "far": (0, 0, 100, 100), "image": [""] * 4}


def photo_tables(photos=1, boxes=BOXES, shapes=("free",), reference_shapes=("free",)):
    """Each scorer scores a box by its method's place in `boxes`."""
    names = [str(photo) for photo in range(photos)]
    crops = [
        (name, shape, method, *box, *[place if box[2] else ""] * 4)
        for name in names
        for shape in shapes
        for place, (method, box) in enumerate(boxes.items())
    ]
    scores = ["aesthetic_score", "composition_score", "semantic_score", "acs_score"]
    tables = {
        "photos.csv": pd.DataFrame({"image": names, "width": 100, "height": 100}),
        "crops.csv": pd.DataFrame(crops, columns=["image", "aspect", "method", *CORNERS, *scores]),
        "references.csv": pd.DataFrame(
            [(name, shape, *REFERENCE) for name in names for shape in reference_shapes],
            columns=["image", "aspect", *CORNERS],
        ),
    }
    return {name: each.astype(str).astype(object).assign(study="") for name, each in tables.items()}


def analysed(answers, tables=None, people=1, photos=1, rules=None):
    """The analysis of these rows, which each person gives on each photo."""
    rows = [
        {"participant": str(person), "image": str(photo), **answer}
        for person in range(people)
        for photo in range(photos)
        for answer in answers
    ]
    frame = pd.DataFrame(rows).fillna("")
    return analyse(vote_table(frame, (), tables or photo_tables(photos)), rules)


def choice(chosen, shown="far|near|mid", **cells):
    return {"shown": shown, "chosen": chosen, **cells}


@pytest.mark.parametrize(
    ("answers", "pairs", "agreed"),
    [
        ([choice("mid")], 2, 1),
        ([choice("mid", worst="near")], 3, 1),
        ([choice("(none)"), choice("near")], 2, 2),
        ([choice("near+mid", "far|near+mid"), choice("near+mid+far", "near+mid+far")], 1, 1),
        ([choice("image", "image|near|far"), choice("far", "image|near|far")], 1, 0),
        ([{"shown": "far|near|mid", "ranking": "mid|near|far"}], 3, 2),
        ([{"method": m, "rating": r} for m, r in zip(BOXES, "2215", strict=True)], 2, 2),
    ],
)
def test_each_task_gives_its_pairs(answers, pairs, agreed):
    predictors = analysed(answers).metrics.prediction.predictors
    for name, expected in {"iou": agreed, "displacement": agreed, "area": pairs - agreed}.items():
        assert predictors[name].pairs == pairs
        assert predictors[name].agreement.mean == pytest.approx(expected / pairs)


def test_a_merged_option_predicts_by_the_box_shown_and_a_tie_counts_a_half():
    tables = photo_tables(boxes=BOXES | {"twin": (0, 0, 50, 80)})
    vote = choice("near+mid", "twin|near+mid", boxes="0 0 50 80|0 0 80 50")
    metrics = analysed([vote], tables).metrics
    assert metrics.prediction.predictors["iou"].agreement.mean == 0.5
    assert metrics.shapes["free"].methods["near"].iou.mean == pytest.approx(50 / 60)


def test_other_people_predict_a_vote_without_it():
    picks = ["near", "near", "near", "far"]
    votes = [choice(pick, "near|far", participant=str(n)) for n, pick in enumerate(picks)]
    assert analysed(votes).metrics.prediction.people.agreement.mean == 0.75
    assert analysed(votes[2:]).metrics.prediction.people.agreement.mean == 0
    assert analysed(votes[:1]).metrics.prediction.people.agreement.mean is None


def test_a_skipped_tie_does_not_thin_out_a_crops_picks():
    votes = [choice("near", "near|far")] * 3 + [choice(m, "mid|far") for m in ("mid", "mid", "far")]
    ties = [choice("near+twin", "near+twin", kind="tie")] * 9
    tables = photo_tables(boxes=BOXES | {"twin": BOXES["near"]})
    rows = [{"kind": "vote"} | row for row in votes + ties]
    overlap = analysed(rows, tables).metrics.prediction.predictors["iou"]
    assert overlap.correlation.mean == pytest.approx(1)


def test_the_rank_correlation_is_the_mean_of_each_photos():
    design, rng = Design(8, 12, 4, task="rate"), np.random.default_rng(0)
    frame, tables = (
        simulated_table(design, Tastes(merged=0), 0, rng),
        random_photo_tables(design, rng),
    )
    ratings = frame.astype({"rating": float}).groupby(["image", "method"])["rating"].mean()
    scores = tables["crops.csv"].set_index(["image", "method"])["acs_score"].astype(float)
    expected = [srocc(scores[str(n)].to_numpy(), ratings[str(n)].to_numpy()) for n in range(12)]
    acs = analyse(vote_table(frame, (), tables)).metrics.prediction.predictors["acs"]
    assert acs.correlation.mean == pytest.approx(np.mean(expected))
    assert acs.correlation.low < acs.correlation.mean < acs.correlation.high


def test_opinionated_people_do_not_make_useless_predictors_look_good():
    studies = simulated_predictions(Design(12, 20, 3), Tastes(2), 0, 40)
    predictors = [each for study in studies for each in study.predictors.values()]
    assert np.mean([each.agreement.low > 0.5 for each in predictors]) <= 0.06
    assert np.mean([each.agreement.low < 0.5 < each.agreement.high for each in predictors]) > 0.9
    assert np.mean([each.correlation.low < 0 < each.correlation.high for each in predictors]) > 0.9


def test_orders_are_said_to_differ_only_where_both_tests_find_a_gap():
    tables = photo_tables(12, BOXES | {"human": REFERENCE})
    ranking = [{"shown": "near|mid|far|human", "ranking": "mid|near|far|human"}]
    analysis = analysed(ranking, tables, 12, 12)
    assert astuple(analysis.metrics.order)[:3] == (3, 2, 1)
    table = metric_tables.tables(analysis)["metrics"]
    assert "Apart from human, of 3 pairs" in table.note
    assert "mid is ranked above near, which has the higher IoU" in table.note
    assert analysis.metrics.prediction.predictors["area"].correlation.mean > 0
    assert "reversed mean ranks" in metric_tables.tables(analysis)["predictors"].note
    assert [row.label[0].text for row in table.rows] == ["far", "human†", "mid", "near"]
    assert "do not tell whether" in analysed(ranking, tables, 3, 12).metrics.order.verdict


def test_nothing_is_tested_while_tests_are_held_back():
    design, rng = Design(12, 12, 3), np.random.default_rng(0)
    frame, tables = simulated_table(design, Tastes(), 2, rng), random_photo_tables(design, rng)

    def tests_in(data):
        for key, value in data.items():
            if isinstance(value, dict):
                yield from tests_in(value)
            elif key in ("low", "high", "p", "p_adjusted", "beats_chance", "alike", "opposed"):
                yield value is not None

    held, shown = (analyse(vote_table(frame, (), tables), Rules(held=h)) for h in (True, False))
    assert any(tests_in(shown.as_json()["metrics"]))
    assert not any(tests_in(held.as_json()["metrics"]))
    for table in metric_tables.tables(held).values():
        cells = [cell for row in table.rows for cell in row.cells]
        assert "held back" in table.note and not any(c.details or c.is_strong for c in cells)
    assert ["were tested" in " ".join(in_words(each)) for each in (held, shown)] == [False, True]
    pairs = analysed([choice("near")], rules=Rules(held=True)).overall.comparisons
    assert not any("held back" in head_to_head(pair, {}) for pair in pairs)


def test_no_box_meets_a_reference_of_another_shape():
    votes = [choice("near", aspect="free"), choice("far", aspect="1:1")]
    analysis = analysed(votes, photo_tables(shapes=("free", "1:1"), reference_shapes=("1:1",)))
    shapes = analysis.metrics.shapes
    assert (shapes["free"].photos, shapes["1:1"].photos) == (0, 1)
    assert shapes["1:1"].methods["far"].preference.mean == 1
    assert analysis.metrics.prediction.predictors["iou"].agreement.mean == 0
    assert "none at a free shape" in metric_tables.tables(analysis)["metrics"].note
    assert not analysed([choice("near")], photo_tables(shapes=("1:1",))).metrics


def test_methods_that_were_not_all_shown_together_are_set_against_the_main_one():
    votes = [choice(pick, "near|mid") for pick in ("near", "near", "near", "mid")]
    analysis = analysed([*votes, choice("image", "image|mid")], rules=Rules(primary="mid"))
    table = metric_tables.tables(analysis)["metrics"]
    assert table.headings[-1] == "Preferred to mid"
    assert {row.label[0].text: [cell.text for cell in row.cells] for row in table.rows} == {
        "image": ["–", "–", "100.0"],
        "mid": ["0.625", "0.075", "–"],
        "near": ["0.833", "0.025", "75.0"],
    }
    assert "has a dash" not in table.note
    apart = analysed([*votes, choice("far", "far|near")], rules=Rules(primary="mid"))
    assert "no answer set a method apart from mid" in metric_tables.tables(apart)["metrics"].note


def test_a_photo_without_every_box_is_left_out_and_the_note_says_why():
    tables = photo_tables(3)
    tables["crops.csv"] = tables["crops.csv"].drop(index=0)
    analysis = analysed([choice("near", worst="far")], tables, photos=3)
    assert analysis.metrics.shapes["free"].photos == 2
    notes = {name: table.note for name, table in metric_tables.tables(analysis).items()}
    assert "unless it has a box of every method" in notes["metrics"]
    assert "picks as best less picks as worst" in notes["predictors"]


def test_a_table_that_awaits_the_scores_claims_no_more_than_the_final_one():
    tables = photo_tables(8)
    final = analysed([choice("near")], tables, 8, 8).metrics.prediction.predictors["iou"]
    tables["crops.csv"].loc[0, "acs_score"] = ""
    early = analysed([choice("near")], tables, 8, 8).metrics.prediction.predictors["iou"]
    assert early.p_adjusted == final.p_adjusted == pytest.approx(7 * final.p)


def test_scorers_get_no_number_from_a_part_or_from_photos_they_were_trained_on():
    tables = photo_tables(3)
    crops = tables["crops.csv"]
    crops["scorers_trained_on_it"] = np.where(crops["image"] == "0", "TRUE", "false")
    prediction = analysed([choice("far")], tables, photos=3).metrics.prediction
    assert [prediction.predictors[name].photos for name in ("iou", "acs")] == [3, 2]
    assert prediction.trained_photos == 1
    crops.loc[4, "semantic_score"] = ""
    analysis = analysed([choice("far")], tables, photos=3)
    assert analysis.metrics.prediction.predictors["acs"].agreement.mean is None
    assert "not yet scored every crop" in metric_tables.tables(analysis)["predictors"].note


@pytest.mark.parametrize(
    ("file", "column", "cell", "message"),
    [
        ("crops.csv", "x2", "", "crops.csv: row 1: x"),
        ("crops.csv", "method", "NEAR", "an earlier row has its box"),
        ("crops.csv", "acs_score", "high", "acs_score is 'high'"),
        ("references.csv", "y2", "0", "references.csv: row 1: "),
        ("photos.csv", "width", "wide", "photos.csv: row 1: width"),
    ],
)
def test_a_faulty_cell_is_refused_by_file_and_row(file, column, cell, message):
    tables = photo_tables(2)
    tables[file].loc[1, column] = cell
    with pytest.raises(InputError, match=message):
        analysed([choice("near")], tables, photos=2)
