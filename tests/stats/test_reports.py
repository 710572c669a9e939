"""Tables and figures are true on their own, and fit on a page."""

import itertools
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

from studysite.results.reports import figures, latex
from studysite.results.reports.tables import tables_of
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.verdict import head_to_head
from studysite.stats.power.simulation import Design, Tastes, simulated_table
from studysite.stats.tables.table import vote_table
from tests.helpers import command
from tests.programs import program

CRITERIA = ["Aesthetic", "Composition", "Semantic", "ACS"]
RIVALS = [*(f"{name} (reimplemented)" for name in ("A2-RL", "VEN", "GAIC")), "ACS", "Source"]
LONG = [
    "Our transformer with human-centric partitions and a very long name (own weights: ours-v2)",
    "W" * 40,
    "ours_v2_no_augmentation_ablation_epoch_120",
    "構図を学習する切り抜き",
]
SETS = ["GAICD", "FLMS", "Holiday photographs from the university archive", "close_ups_of_people"]
STUDIES = {
    "paper-criteria": (CRITERIA, {}),
    "paper-rivals": (RIVALS, {}),
    "two": (LONG[:2], {}),
    "twelve": ([*RIVALS, *CRITERIA[:3], *LONG], {"best_and_worst": True}),
    "twelve in pairs": ([*LONG, *RIVALS, *CRITERIA[:3]], {"options_per_trial": 2}),
    "main method": ([*LONG, *RIVALS], {"options_per_trial": 2, "has_primary": True}),
}
CAVEAT = (
    "Tests were looked at before the end, after 12 participants, so false findings may exceed 5%."
)


def analysed(design, tastes, advantage, seed=0, titles=(), sets=()):
    table = simulated_table(design, tastes, advantage, np.random.default_rng(seed))
    table["dataset"] = table["dataset"].replace({f"d{at}": name for at, name in enumerate(sets)})
    names = {f"m{index}": title for index, title in enumerate(titles)}
    rules = Rules("m0" if design.has_primary else "", titles=names, caveats=[CAVEAT])
    return analyse(vote_table(table), rules)


@pytest.fixture(scope="module", params=STUDIES)
def analysis(request):
    titles, design = STUDIES[request.param]
    design = Design(20, 100, len(titles), datasets=(25,) * 4, **design)
    return analysed(design, Tastes(), 1, titles=titles, sets=SETS)


def typeset(analysis, name):
    return latex.typeset(tables_of(analysis)[name], name, analysis.simulated)


def compiled(tables, layout, folder):
    """What pdfLaTeX says of a paper with these tables."""
    (folder / "paper.tex").write_text(
        rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs}}"
        f"\\begin{{document}}\n{tables}\\end{{document}}"
    )
    command = [program("pdflatex"), "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    assert not done.returncode, done.stdout[-600:]
    return done.stdout.decode(errors="replace")


@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn", "twocolumn,12pt"])
def test_tables_fit_one_column_or_two(analysis, layout, tmp_path):
    tables = "".join(typeset(analysis, name) for name in tables_of(analysis))
    log = compiled(tables, layout, tmp_path)
    assert not re.findall(r"Overfull.*|Float too large.*", log)
    assert tables.count("looked at before the end") == tables.count(r"\begin{table}")


def words_that_fit(analysis, name):
    """A figure's texts without their spaces. None may be cut off or drawn over."""
    with figures.drawing(analysis, name) as figure:
        figure.draw_without_rendering()
        texts = [*figure.texts, *(text for one in figure.legends for text in one.get_texts())]
        for axes in figure.axes:
            ticks = (*axes.xaxis._update_ticks(), *axes.yaxis._update_ticks())
            texts += [axes.xaxis.label, axes.yaxis.label, *(tick.label1 for tick in ticks)]
        boxes = [text.get_window_extent() for text in texts if text.get_text()]
        drawn = figure.get_tightbbox().transformed(figure.dpi_scale_trans)
        words = "".join("".join(text.get_text() for text in figure.findobj(Text)).split())
    assert (drawn.min >= -1).all() and (drawn.max <= figure.bbox.max + 1).all(), name
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2)), name
    return words


def test_no_text_of_a_figure_is_cut_off_shortened_or_drawn_over(analysis):
    for name in figures.names(analysis):
        words = words_that_fit(analysis, name)
        for whole in (*analysis.rules.titles.values(), CAVEAT):
            assert "".join(whole.split()) in words


designs = st.builds(
    Design,
    participants=st.integers(2, 12),
    images=st.integers(2, 12),
    methods=st.integers(2, 5),
    options_per_trial=st.sampled_from([None, 2, 3]),
    best_and_worst=st.booleans(),
    has_primary=st.booleans(),
)


def gap_of(comparison):
    """The difference that its test is of."""
    net = comparison.net_difference
    return comparison.difference if net is None else net


def never_opposes(shown, comparison):
    return shown * (gap_of(comparison) or 0) >= -1e-9


@settings(max_examples=30, phases=[Phase.generate])
@given(designs, st.floats(0, 0.9), st.floats(-2, 2), st.integers(0, 10**6))
def test_nothing_drawn_or_typeset_opposes_a_comparison(design, merged, advantage, seed):
    found = analysed(design, Tastes(merged=merged), advantage, seed)
    if not found.overall.choices:
        return
    assert ("shares" in figures.names(found)) == (design.options == design.methods)
    in_table = re.findall(
        r"(?m)^\\raggedright \{(m\d)\} .*?c@\{\}\}(\S+?)[ \\]", typeset(found, "shares")
    )
    rates = {name: float(text.replace("$", "")) for name, text in in_table}
    if "shares" in figures.names(found):
        with figures.drawing(found, "shares") as figure:
            bars = dict.fromkeys(range(design.methods), 0)
            for part in figure.axes[0].patches:
                bars[round(part.get_center()[1])] += part.get_width()
        for one in found.overall.comparisons:
            assert never_opposes(rates[one.a] - rates[one.b], one)
            assert never_opposes(bars[int(one.a[1])] - bars[int(one.b[1])], one)
    else:
        assert not rates
    decided = [one for one in found.planned if one.preference is not None]
    with figures.drawing(found, "head-to-head") as figure:
        dots = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "o"]
    printed = re.findall(r"(?m)^(?:\\textbf\{)?(\d[\d.]*)", typeset(found, "comparisons"))
    for one, dot, number in zip(decided, dots, printed, strict=True):
        assert np.sign(dot - 50) == np.sign(float(number) - 50) == np.sign(gap_of(one))
        assert head_to_head(one, {}).startswith(one.a if gap_of(one) >= 0 else one.b)
        if one.preference_low is not None:
            assert (one.p < 0.05) == (
                not one.preference_low - 1e-9 <= 0.5 <= one.preference_high + 1e-9
            )


def test_any_letter_of_a_name_compiles(tmp_path):
    letters = "".join(map(chr, [*range(32, 0x500), *range(0x2010, 0x2040), *range(0x2190, 0x2270)]))
    titles = [letters[start : start + 60] for start in range(0, len(letters), 60)]
    found = analysed(Design(2, 2, len(titles), has_primary=True), Tastes(), 0, titles=titles)
    assert "Output written" in compiled(typeset(found, "shares"), "onecolumn", tmp_path)


def test_a_datasets_own_limit_goes_into_the_table_that_shows_it():
    found = analysed(Design(20, 31, 2, datasets=(30, 1)), Tastes(), 1)
    assert "In d1: There is only one photo" in typeset(found, "shares")


def test_without_merging_the_table_has_the_papers_vote_percentages():
    found = analysed(Design(10, 40, 4, datasets=(20, 20)), Tastes(merged=0), 1)
    for _, result in found.groups():
        assert all(one.picks.net == one.share for one in result.methods.values())
    assert f"{100 * found.datasets['d1'].methods['m0'].share:.1f}" in typeset(found, "shares")


def test_a_main_method_that_loses_to_all_gets_no_bar_and_its_pairs_say_so(tmp_path):
    design = Design(30, 200, 5, 20, options_per_trial=2, has_primary=True)
    for made, name in ((replace(design, options_per_trial=None), "all"), (design, "pairs")):
        table = simulated_table(made, Tastes(), -1, np.random.default_rng(0))
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        printed = command("analyse", tmp_path / f"{name}.csv", "--primary=m0", "--out", tmp_path)
    assert {path.stem for path in (tmp_path / "figures").iterdir()} == {"head-to-head"}
    assert "picked" not in printed.stdout
    tables = (tmp_path / "shares.tex").read_text() + (tmp_path / "comparisons.tex").read_text()
    assert all(f"m0 over m{rival}" in tables for rival in range(1, 5))
    assert r"\textbf{{m0}}" not in tables
    assert r"\textbf{{m1}}" in tables
