"""The tables, figures and spreadsheets of every task, by shape, group, wave and answer."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from studysite.results.reports import figures, spreadsheets
from studysite.results.reports.tables import tables_of
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.rules import Rules, WaveRules
from studysite.stats.tables.table import vote_table
from tests.helpers import command
from tests.stats import answers
from tests.stats.reported import (
    QUESTION,
    SCALE,
    TASKS,
    extended_analysis,
    split_analysis,
    split_table,
)
from tests.stats.test_reports import LONG, compiled, typeset, words_that_fit


@pytest.fixture(scope="module")
def analyses():
    return {task: split_analysis(task, LONG[:3]) for task in TASKS}


def cells_of(analysis, name):
    """By a row's label and a column's heading, the texts of a table's cells."""
    table = tables_of(analysis)[name]
    return {
        (" ".join(words.text for words in row.label), heading): cell.text
        for row in (*table.rows, *table.counts)
        for heading, cell in zip(table.headings, row.cells, strict=True)
    }


def sheet(analysis, name):
    text = spreadsheets.spreadsheet(analysis, name)
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_every_table_fits_a_column_and_says_what_it_rests_on(analyses, tmp_path):
    tables = [
        typeset(analysis, name) + r"\clearpage"
        for analysis in (*analyses.values(), extended_analysis("rate", held=True))
        for name in tables_of(analysis)
    ]
    log = compiled("\n".join(tables), "twocolumn", tmp_path)
    assert not re.findall(r"Overfull.*|Float too large.*", log)
    for part in "".join(tables).split(r"\begin{table}")[1:]:
        assert "Simulated votes." in part
        assert re.search(r"\d+ participants on 20 photos", part)


@pytest.mark.parametrize(
    ("task", "name", "texts"),
    [
        ("choose", "shares-by-shape", ["No preference", "1:1", "exploratory"]),
        ("rank", "shares", ["Mean rank", "first places", "240 rankings"]),
        ("rate", "distribution", SCALE),
        ("rate", "head-to-head-by-anos-x", [QUESTION, "=1+1", "shown to differ", "mean rating"]),
        ("draw", "shares-by-group", ["People, with each other", "Floor: best fixed box"]),
    ],
)
def test_a_figure_shows_its_texts_whole_and_as_they_were_written(analyses, task, name, texts):
    words = words_that_fit(analyses[task], name)
    for text in (*texts, *LONG[:3], "SIMULATED VOTES"):
        assert "".join(text.split()) in words


def test_the_tables_of_ratings_hold_the_means_and_shares_of_the_answers(analyses):
    ratings = split_table("rate").query("method == 'm0'")
    by_shape, spread = (cells_of(analyses["rate"], n) for n in ("shares-by-shape", "distribution"))
    for shape, mean in ratings.groupby("aspect")["rating"].mean().items():
        assert by_shape[LONG[0], shape] == f"{mean:.2f}"
    assert spread[LONG[0], "3 (Fair)"] == f"{100 * (ratings['rating'] == 3).mean():.1f}"
    counts = sheet(analyses["rate"], "distribution.csv").query("value == 'expert' & method == 'm0'")
    of_experts = ratings.query("group == 'expert'")["rating"].value_counts()
    assert dict(zip(counts["rating"], counts["count"], strict=True)) == dict(of_experts)
    assert counts["label"].iloc[-1] == "'" + SCALE[-1]


def test_no_preference_is_in_every_table_and_credits_nobody(analyses):
    analysis, undecided = analyses["choose"], split_table("choose")["chosen"] == "(none)"
    assert (
        cells_of(analysis, "shares")["No preference", "Overall"] == f"{undecided.mean():.1%}"[:-1]
    )
    pair = cells_of(analysis, "comparisons")
    wins = (split_table("choose")["chosen"] == "m0").sum()
    counts = [pair[f"{LONG[0]} vs. {LONG[1]}", count] for count in ("Wins", "No preference")]
    assert counts == [str(wins), str(undecided.sum())]
    for name in tables_of(analysis):
        assert f"{undecided.sum()} of the choices" in typeset(analysis, name)
    assert set(sheet(analysis, "shares.csv").query("dataset == ''")["no_preference"]) == {
        undecided.sum()
    }


def test_splits_stay_out_of_the_spreadsheets_of_datasets(analyses):
    for name in ("shares.csv", "comparisons.csv"):
        assert set(sheet(analyses["rank"], name)["dataset"]) == {"", "nature", "street"}
        of_splits = sheet(analyses["rank"], f"split_{name}")
        assert {"1:1", "expert", "'=1+1"} <= set(of_splits["value"])
        assert of_splits["caveats"].str.contains("exploratory").all()
    assert set(sheet(analyses["rank"], "contrasts.csv")["by"]) == {"aspect", "group", QUESTION}


def test_drawn_crops_without_any_method_still_show_people_and_floors():
    analysis = analyse(vote_table(split_table("draw").drop(columns=["shown", "boxes"])))
    assert "head-to-head" not in figures.names(analysis)
    assert "People,witheachother" in words_that_fit(analysis, "shares")
    assert float(cells_of(analysis, "shares-by-shape")["Floor: best fixed box", "1:1"]) > 0
    assert "people" in set(sheet(analysis, "yardsticks.csv")["yardstick"])


@pytest.mark.parametrize("task", TASKS)
def test_an_added_method_is_never_set_beside_means_of_an_earlier_wave(task):
    analysis = extended_analysis(task)
    of_means = {name for name in figures.names(analysis) if not name.startswith("head-to-head")}
    tables = tables_of(analysis)
    of_means |= {name for name, table in tables.items() if table.corner == "Method"}
    assert {name.partition("-")[2] for name in of_means} == {"wave-1", "wave-2"}
    assert "Wave 2 alone: 10 participants" in tables["shares-wave-2"].basis
    first = analysis.splits["wave"].results["1"].comparisons[0]
    planned = cells_of(analysis, "comparisons")
    assert planned["Wave 1: Ours vs. Old rival", "Wins"] == str(first.a_wins)
    old_pair = tables["comparisons-by-wave"].rows[0].cells
    assert ["primary" in str(cell.details) for cell in old_pair[:3]] == [True, False, False]


@pytest.mark.parametrize("held", [False, True])
def test_the_primary_rows_of_the_comparisons_are_the_primary_tests(held):
    analysis = extended_analysis("choose", held)
    rows = sheet(analysis, "comparisons.csv").query("primary")
    assert list(rows["a"] + rows["b"]) == ["m0m1", "m0m2", "m1m2"]
    assert list(rows["stage"]) == ["1", "", ""]
    assert list(rows["a_wins"]) == [pair.a_wins for pair in analysis.planned]
    assert float(rows["p"].iloc[0]) == pytest.approx(analysis.planned[0].p)


def test_the_primary_tests_stay_in_the_comparisons_while_a_new_wave_is_empty():
    table = vote_table(split_table("choose").assign(wave="1"))
    before = sheet(analyse(table, Rules(primary="m0")), "comparisons.csv")
    assert len(before) == 9
    waves = [WaveRules(1, ["m0", "m1", "m2"]), WaveRules(2, [], follows_a_look=True)]
    after = sheet(analyse(table, Rules(primary="m0", waves=waves, held=True)), "comparisons.csv")
    assert list(after.query("primary")["p_adjusted"].astype(float)) == pytest.approx(
        list(before.query("primary")["p_adjusted"])
    )


@pytest.mark.parametrize("task", TASKS)
def test_held_results_have_no_interval_and_no_p_but_that_of_position(task):
    frame = split_table(task, methods=2, merged=0)
    if task != "draw":
        options = frame["shown" if "shown" in frame else "method"]
        frame["boxes"] = options.str.replace("m0", "0 0 9 9").str.replace("m1", "0 0 5 5")
    table, rules = vote_table(frame), Rules(scale=SCALE)

    def tests_in(rules):
        values = pd.json_normalize(analyse(table, rules).as_json()).dropna(axis=1)
        return [key for key in values if re.search(r"[._](low|high|p)$", key)]

    assert len(tests_in(rules)) > 20
    assert all(key.endswith("position.p") for key in tests_in(replace(rules, held=True)))


def test_a_bare_table_claims_no_scale():
    high = answers.ratings(np.random.default_rng(0)).query("method == 'm0' and rating > 2")
    bare, labelled = (analyse(vote_table(high), Rules(scale=scale)) for scale in ([], SCALE))
    assert "from 3" not in bare.overall.verdict
    assert "The scale runs from 1 (Bad)" in typeset(labelled, "shares")
    for name in ("shares", "distribution"):
        assert "ratings given run from 3 to 5; the scale may be wider" in typeset(bare, name)
    assert "worst" not in words_that_fit(bare, "distribution")


def test_a_figure_says_why_a_pair_has_no_interval():
    analysis = split_analysis("rate", people=8, methods=2, merged=0)
    words = words_that_fit(analysis, "head-to-head-by-group")
    assert "(nointerval)" in words
    assert "nointerval" not in words_that_fit(analysis, "head-to-head").lower()
    assert "Nointerval,becausethattakes6participants" in words


def test_a_report_removes_only_the_stale_files_of_an_earlier_one(tmp_path, rendered_formats):
    out = tmp_path / "out"
    own = {out / name for name in ("figures/shares-by-hand.svg", "mine.tex", "votes.csv")}
    (out / "figures").mkdir(parents=True)
    for path in own:
        path.write_text("mine")
    split_table("rate").to_csv(tmp_path / "rate.csv", index=False)
    command("analyse", tmp_path / "rate.csv", "--by", QUESTION, "--out", out)
    written = {str(path.relative_to(out)) for path in out.rglob("*.*")}
    assert {"shares-by-anos-x.tex", "figures/distribution.pdf", "contrasts.csv"} <= written
    plain = split_table("choose").drop(columns=["aspect", "group"])
    plain.to_csv(tmp_path / "choose.csv", index=False)
    command("analyse", tmp_path / "choose.csv", "--out", out)
    listed = {out / name for name in (out / "report_files.txt").read_text().split()}
    assert set(out.rglob("*.*")) == {*own, *listed, out / "report_files.txt"}
    assert not any(re.search("shape|anos|distribution|split_", path.name) for path in listed)
