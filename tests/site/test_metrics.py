"""A study of a set with reference crops sets automatic metrics beside its votes."""

import json

import pandas as pd
import pytest

from cropping.tables.reading import CORNERS
from studysite.crops.loading import loader
from studysite.imagesets.models import Reference, ReferenceSource
from studysite.imagesets.references import store_references
from studysite.participation.simulated import simulate_crowd
from studysite.results import scoring
from studysite.results.models import PhotoScores, Scoring
from studysite.studies.models import Study
from studysite.work.waiting import LocalWorker
from tests.helpers import command, encoded, picture, rows_of
from tests.site.actors import opened, results, table, text, work

PAGE, EXPORTS = "/studies/test/results/metrics/", "/studies/test/results/exports/"
CROPS = [[10, 20, 300, 340], [150, 40, 470, 350]]


def add_references(image_set):
    members = image_set.members.all()
    store_references(
        ReferenceSource(image_set=image_set, words="The annotators of a test"),
        [Reference(photo_id=member.photo_id, boxes=CROPS) for member in members],
    )


def filled(**settings):
    opened(**{"participants": 2, "checks": 0} | settings)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())


def test_scores_follow_late_references_and_a_new_wave(admin, photos, no_reports, monkeypatch):
    monkeypatch.setattr(scoring, "_PHOTOS_A_TASK", 3)
    filled()
    assert not Scoring.objects.exists() and not results(admin)["metrics"]
    add_references(photos[0])
    monkeypatch.setattr(scoring, "was_trained_on", lambda *_: not PhotoScores.objects.exists())
    assert results(admin)["metrics"]["prediction"]["trained_photos"] == 0
    assert LocalWorker().work_once() and PhotoScores.objects.count() == 3
    prediction = results(admin)["metrics"]["prediction"]
    assert prediction["trained_photos"] == 3
    PhotoScores.objects.update(is_trained_on=False)
    assert "not yet scored" in prediction["why_no_scorers"]
    assert not prediction["predictors"]["acs"]["pairs"]
    assert "have not yet scored every crop" in text(admin.get(PAGE))
    assert "still being scored" in text(admin.get(EXPORTS))
    assert table(admin, "predictors.csv")["caveats"].str.contains("provisional").all()
    work()
    assert "have not yet scored" not in text(admin.get(PAGE))
    assert "being scored" not in text(admin.get(EXPORTS))
    metrics = results(admin)["metrics"]
    assert metrics["photos"] == 4 and metrics["prediction"]["predictors"]["acs"]["pairs"] == 16

    command("extend_study", "test", "--participants", 1, "--method", "twin")
    work()
    crops = table(admin, "crops.csv").set_index(["image", "method"])
    assert crops.loc["0.jpg", "x1"].to_dict() == {"left": 0, "right": 120, "source": 0, "twin": 2}
    assert (crops["acs_score"] != "").sum() == 4 * 4
    metrics = results(admin)["metrics"]
    assert metrics["anchor"] == "left" and not metrics["prediction"]["why_no_scorers"]


@pytest.mark.one_machine
def test_an_export_waits_for_scores_and_has_the_numbers_of_the_other_commands(
    admin, photos, no_reports, tmp_path, monkeypatch
):
    add_references(photos[0])
    filled(methods=["center", "source"], image_sets=["street"])
    Scoring.objects.update(state="cancelled")
    trained = photos[0].members.get(name="3.jpg").photo.fingerprint
    monkeypatch.setattr(scoring, "was_trained_on", lambda mark, _: mark == int(trained, 16))
    out, dataset = tmp_path / "out", tmp_path / "dataset"
    monkeypatch.setattr("studysite.results.reports.figures.names", lambda analysis: [])
    command("export", "test", "--out", out)
    metrics = json.loads((out / "results.json").read_text())["metrics"]
    assert metrics == results(admin)["metrics"]
    assert metrics == json.loads(command("analyse", out, "--json").stdout)["metrics"]
    assert list(pd.read_csv(out / "predictors.csv")["photos"]) == [4, 4, 3, 3, 3, 3, 4, 4]
    assert "leave out 1 photo that the scorers were trained on" in (out / "methods.md").read_text()
    assert "Simulated votes" in (out / "metrics.tex").read_text()

    (dataset / "images").mkdir(parents=True)
    for number in range(4):
        (dataset / "images" / f"{number}.jpg").write_bytes(encoded(picture(number)))
    rows = [(f"{number}.jpg", "test", *box) for number in range(4) for box in CROPS]
    pd.DataFrame(rows, columns=["image", "split", *CORNERS]).to_csv(
        dataset / "crops.csv", index=False
    )
    printed = command("evaluate", dataset, "--method", "center", "--json").stdout
    expected, center = (
        json.loads(printed)["methods"]["center"],
        pd.read_csv(out / "metrics.csv").loc[0],
    )
    assert center["iou"] == pytest.approx(expected["IoU"]["value"])
    assert center["displacement"] == pytest.approx(expected["boundary displacement"]["value"])
    crop = rows_of((out / "crops.csv").read_text())[0]
    (score,) = loader().load("acs").score(dataset / "images/0.jpg", [int(crop[c]) for c in CORNERS])
    assert float(crop["acs_score"]) == pytest.approx(score, abs=1e-4)


@pytest.mark.one_machine
def test_a_drawing_study_gets_the_metrics_alone(admin, photos):
    add_references(photos[0])
    filled(task="draw")
    metrics = results(admin)["metrics"]
    assert not Scoring.objects.exists() and not metrics["prediction"] and not metrics["order"]
    assert set(table(admin, "metrics.csv")["measure"]) == {"mean IoU"}
    assert table(admin, "predictors.csv").empty
