"""Vote tables as people have them, alone and pooled."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import command
from tests.stats.test_analyse import HEADER, study

CASES = Path(__file__).parent / "cases"


def case(name):
    return (CASES / f"{name}.csv").read_text()


def wins(result):
    return {name: method["wins"] for name, method in result["overall"]["methods"].items()}


@pytest.mark.parametrize("blank", ["", "NA"])
def test_unanswered_rows_are_reported_and_set_aside(analyse, blank):
    result = analyse(case("skipped").replace(",\n", f",{blank}\n"))
    assert (wins(result), result["set_aside"]) == ({"a": 88, "b": 44}, {"unanswered": 12})


def test_a_method_called_none_can_be_picked(analyse):
    assert wins(analyse(f"{HEADER}\np,i,a|none,None\nq,j,a|none,")) == {"a": 0, "none": 1}


def test_unequal_showings_are_not_blamed_on_merging(analyse):
    result = analyse(case("unequal-showings"))["overall"]
    assert "merge" not in result["verdict"]
    assert not result["shows_every_method"]


def test_a_plus_in_a_name_is_pointed_out(analyse):
    verdict = analyse(case("plus-in-a-name"))["overall"]["verdict"]
    assert "crop and nms never appear apart" in verdict
    assert "+ joins two methods" in verdict


def test_a_column_for_each_side_is_read_once_the_columns_are_named(analyse):
    assert "--column participant=observer" in analyse(case("a-column-a-side"), fails=True)
    named = "participant=Observer image=scene a=condition_A b=condition_B a_chosen=is_A_selected"
    columns = [f"--column={text}" for text in named.split()]
    result = analyse(case("a-column-a-side"), *columns)
    assert wins(result) == {"a": 96, "b": 48}
    assert result["overall"]["methods"]["a"]["strength"] == pytest.approx(0.3466, abs=1e-4)
    odd = case("a-column-a-side").replace(",0\n", ",2\n", 1)
    assert "row 2: a_chosen is '2'" in analyse(odd, *columns, fails=True)


def test_one_photo_has_an_interval_that_is_said_to_be_its_own(analyse):
    result = analyse(case("one-photo"))["overall"]
    a = result["methods"]["a"]
    assert (a["share"], a["low"], a["high"]) == pytest.approx((0.75, 0.66, 0.835), abs=0.007)
    assert "for this photo alone" in result["verdict"]


def test_a_pair_that_met_on_one_of_many_photos_is_not_tested(analyse):
    rows = [f"p{p},i0,a|b,a\np{p},i1,a|c,c\np{p},i2,a|c,a" for p in range(20)]
    first = analyse("\n".join([HEADER, *rows]))["overall"]["comparisons"][0]
    assert (first["b"], first["p"], first["why_no_test"]) == ("b", None, "there is only one photo")


@pytest.mark.parametrize("cells", [["FALSO", ""], ["-", "careless"], ["?", ""], ["ei", "kyllä"]])
def test_an_excluded_cell_that_may_mean_no_is_refused(analyse, cells):
    rows = [f"p{number},i,a|b,a,{cell}" for number, cell in enumerate(cells)]
    refusal = analyse("\n".join([f"{HEADER},excluded", *rows]), fails=True)
    assert f"row 2: excluded is {cells[0]!r}; that is ambiguous" in refusal


def test_people_of_different_studies_stay_apart_and_their_photos_do_not(analyse, tmp_path):
    first, second = study(participants=12), study(participants=20, advantage=0)
    stacked = analyse(pd.concat([first.assign(study="one"), second.assign(study="two")]))["overall"]
    assert (stacked["participants"], stacked["images"]) == (32, 30)
    for name, table in (("one", first), ("two", second)):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    pooled = json.loads(
        command("analyse", tmp_path / "one.csv", tmp_path / "two.csv", "--json").stdout
    )
    assert pooled["overall"] == stacked
    assert "Pooled from 2 studies" in pooled["caveats"][0]


def test_pooling_refuses_what_would_count_twice_and_names_the_file_at_fault(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in "abcd"]
    named = study().assign(study="crops")
    for path, table in zip(
        paths, (named, named, named[::2], named.assign(chosen="x")), strict=True
    ):
        table.to_csv(path, index=False)
    for other, message in zip(
        paths[1:], ("count twice", "one person or two", "d.csv: row 2: chosen"), strict=True
    ):
        assert message in command("analyse", paths[0], other, fails=True).stderr


def rated(*ratings):
    rows = [f"p{at},x.jpg,a,{rating}" for at, rating in enumerate(ratings)]
    return "\n".join(["participant,image,method,rating", *rows])


@pytest.mark.parametrize(
    "ratings", [(1, 5, -99), (0, 10, 99), (0, 100, 999), (0, 100, -99), (-3, 3, -9), (1, 7, 98, 99)]
)
def test_a_code_for_no_answer_is_refused_by_its_row(analyse, ratings):
    message = analyse(rated(*ratings), fails=True)
    assert f"row 4: rating is '{ratings[2]}'" in message
    assert "code for no answer" in message


@pytest.mark.parametrize(
    "ratings",
    [(0, 50, 99, 100), (30, 77, 99), (-3, -1, 3), (-99, -60, 80, 99), (1, 2, 9), (98, 99)],
)
def test_ratings_that_only_resemble_codes_count(analyse, ratings):
    mean = analyse(rated(*ratings))["overall"]["methods"]["a"]["mean"]
    assert mean == pytest.approx(sum(ratings) / len(ratings))
