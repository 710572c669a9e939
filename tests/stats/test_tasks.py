"""Each task's numbers from `analyse`, beside computations that share no code with it."""

import itertools

import choix
import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from studysite.stats.estimation import analysis
from studysite.stats.estimation.result import result_of
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.scored_choices import scored_choices
from studysite.stats.estimation.verdict import head_to_head
from studysite.stats.tables.table import read_votes, vote_table
from tests.stats.answers import choices, drawings, rankings, ratings

TASKS = [choices, rankings, ratings, drawings]
CORNERS = ["x1", "y1", "x2", "y2"]


def table_of(task, **design):
    return task(np.random.default_rng(1), **{"lead": 1.2} | design)


def result(table, rules=None, **options):
    return result_of(vote_table(table).votes, rules or Rules(), **options)


def clustered(values, part_of_freedom=1):
    """The mean, half-width and p of a series that is indexed by participant and image."""

    def variance(level):
        sums = (values - values.mean()).groupby(level=level).sum()
        return (sums**2).sum() / len(values) ** 2 * len(sums) / (len(sums) - 1), len(sums) - 1

    (person, people), (photo, photos), (cell, _) = map(variance, (0, 1, [0, 1]))
    both = max(person + photo - cell, person, photo, cell)
    t = stats.t(part_of_freedom * both**2 / (person**2 / people + photo**2 / photos))
    return values.mean(), t.ppf(0.975) * both**0.5, 2 * t.sf(abs(values.mean()) / both**0.5)


def check_means_and_pairs(found, scores, sign=1, part_of_freedom=1):
    """`scores` has a column for each method, and a row for each participant and image."""
    for name, method in found["methods"].items():
        mean, margin, _ = clustered(scores[name].dropna())
        expected = [mean, mean - margin, mean + margin]
        assert [method["mean"], method["low"], method["high"]] == pytest.approx(expected)
    assert len(found["comparisons"]) == 3
    for pair in found["comparisons"]:
        leads = sign * (scores[pair["a"]] - scores[pair["b"]]).dropna()
        mean, margin, p = clustered(leads, part_of_freedom)
        assert [pair["difference"], pair["low"]] == pytest.approx([mean, mean - margin])
        assert pair["p"] == pytest.approx(max(p, 0.5**11))
        assert (pair["a_wins"], pair["b_wins"]) == ((leads > 0).sum(), (leads < 0).sum())
        assert pair["same_crop"] + pair["no_preference"] == (leads == 0).sum()


def overlap(first, second):
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (first, second)) - shared)


def test_no_preference_is_counted_and_credits_nobody(analyse):
    table = table_of(choices)
    is_none = table["chosen"] == "(none)"
    found, without = analyse(table)["overall"], analyse(table[~is_none])["overall"]
    assert (found["choices"], found["no_preference"]) == (240, is_none.sum())
    for key in ("share", "chance"):
        total = sum(method[key] for method in found["methods"].values())
        assert total == pytest.approx(1 - is_none.mean())
    assert (found["position"], found["agreement"]) == (without["position"], without["agreement"])
    for name, method in found["methods"].items():
        for key in ("wins", "strength", "strength_low"):
            assert method[key] == pytest.approx(without["methods"][name][key])
    first, _, twins = found["comparisons"]
    picked = table.set_index(["participant", "image"])["chosen"].str
    mean, _, p = clustered(picked.contains("m0") * 1.0 - picked.contains("m1"))
    assert [first["difference"], first["p"]] == pytest.approx([mean, p])
    is_merged = table["shown"].str.contains("+", regex=False)
    assert first["no_preference"] == is_none.sum()
    assert twins["no_preference"] == (is_none & ~is_merged).sum()
    assert twins["same_crop"] == is_merged.sum()
    sentence = head_to_head(result(table).comparisons[0], {})
    assert f"apart from {is_none.sum()} trials with no preference" in sentence


def test_no_preference_keeps_the_worst_picks_of_other_trials(analyse):
    rows = [f"p,i{n},a|b|c,{'a,c' if n % 2 else '(none),'}" for n in range(8)]
    found = analyse("\n".join(["participant,image,shown,chosen,worst", *rows]))["overall"]
    assert found["uses_worst"]
    assert [pair["net_difference"] for pair in found["comparisons"]] == [0.5, 1, 0.5]


def test_merged_methods_share_their_places(analyse):
    table = table_of(rankings)
    places = pd.DataFrame(
        {name: at for at, option in enumerate(text.split("|")) for name in option.split("+")}
        for text in table["ranking"]
    ).set_index([table["participant"], table["image"]])
    found = analyse(table)["overall"]
    check_means_and_pairs(found, places.rank(axis=1), sign=-1, part_of_freedom=0.8)
    for name, method in found["methods"].items():
        assert method["mean_rank"] == method["mean"]
        assert method["first_places"] == (places[name] == 0).sum()
    assert "m0 is ranked above every other method" in found["verdict"]


def test_twins_neither_gain_nor_lose_where_every_order_is_as_common(analyse):
    orders = [*itertools.permutations(["a", "b", "c+d"]), *itertools.permutations(["a", "b+c+d"])]
    rows = [f"p,i{n},{'|'.join(sorted(order))},{'|'.join(order)}" for n, order in enumerate(orders)]
    found = analyse("\n".join(["participant,image,shown,ranking", *rows, "p,tie,a+b+c+d,"]))
    assert [method["mean_rank"] for method in found["overall"]["methods"].values()] == [2.5] * 4
    assert (found["overall"]["choices"], found["overall"]["ties"]) == (8, 1)


def test_strengths_and_agreement_of_rankings_are_those_of_the_libraries(analyse):
    table = table_of(rankings, methods=4, merged=0)
    orders = [[int(name[1]) for name in text.split("|")] for text in table["ranking"]]
    found = analyse(table)["overall"]
    strengths = [method["strength"] for method in found["methods"].values()]
    assert strengths == pytest.approx(choix.ilsr_rankings(4, orders), abs=1e-5)
    places = np.argsort(orders).reshape(20, 12, 4).transpose(1, 0, 2).reshape(12, -1)
    alpha = krippendorff.alpha(places, level_of_measurement="ordinal")
    assert found["agreement"]["alpha"] == pytest.approx(alpha)


def test_the_winner_is_the_one_that_was_tested_not_the_one_with_more_wins():
    rows = [
        (f"p{person}", f"i{photo}", method, rating)
        for person, photo in itertools.product(range(12), range(12))
        for method, rating in zip("ab", (2, 1) if (person + photo) % 3 else (1, 9), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["participant", "image", "method", "rating"])
    (pair,) = result(table).comparisons
    assert (pair.a_wins, pair.b_wins, pair.winner) == (96, 48, "b")


@pytest.mark.parametrize("kept", [1, 0.9])
def test_ratings_are_paired_within_person_and_photo(analyse, kept):
    table = table_of(ratings).sample(frac=kept, random_state=0)
    by_method = table.assign(method=table["method"].str.split("+")).explode("method")
    scores = by_method.pivot(index=["participant", "image"], columns="method", values="rating")
    found = analyse(table)["overall"]
    check_means_and_pairs(found, scores)
    assert found["choices"] == len(table)
    assert (found["shows_every_method"], found["means_are_comparable"]) == (kept == 1, True)
    for name, method in found["methods"].items():
        assert method["distribution"] == [(scores[name] == point).sum() for point in range(1, 6)]
    by_person = table.pivot(index="participant", columns=["image", "method"], values="rating")
    alpha = krippendorff.alpha(by_person, level_of_measurement="ordinal")
    assert found["agreement"]["alpha"] == pytest.approx(alpha)
    assert "m0 is rated higher than every other method" in found["verdict"]


def test_a_scale_is_the_study_s_own_or_what_the_table_holds(analyse):
    halves = "participant;image;method;rating\np;i;a;0\nq;i;a;2,5\nr;i;a;2.5\ns;i;a;NA"
    found = analyse(halves)
    assert [point["label"] for point in found["overall"]["scale"]] == ["0", "2.5"]
    assert found["overall"]["methods"]["a"]["distribution"] == [1, 2]
    assert found["set_aside"] == {"unanswered": 1}
    table = table_of(ratings).query("method == 'm0' and rating > 1")
    alone = result(table, Rules(scale=["Bad", "Poor", "Fair", "Good", "Excellent"]))
    assert alone.methods["m0"].distribution[0] == 0
    assert alone.verdict.startswith(f"The mean rating of m0 is {table['rating'].mean():.2f} [")
    assert "from 1 (Bad) to 5 (Excellent)" in alone.verdict


def test_rating_everything_twice_makes_nothing_surer():
    table = table_of(ratings)
    once, twice = result(table), result(pd.concat([table, table], ignore_index=True))
    assert twice.choices == 2 * once.choices
    assert twice.agreement == once.agreement
    assert twice.methods["m1"].low == pytest.approx(once.methods["m1"].low)
    assert twice.comparisons[0].p == pytest.approx(once.comparisons[0].p)


def one_method_each(table):
    return table[table["participant"].str[1:].astype(int) % 2 == table["method"].str[1].astype(int)]


def test_people_who_each_rated_one_method_are_compared_unpaired(analyse):
    table = one_method_each(table_of(ratings, people=30, merged=0, lead=2))
    found = analyse(table)["overall"]
    (pair,) = found["comparisons"]
    means = table.groupby("method")["rating"].mean()
    assert pair["difference"] == pytest.approx(means["m0"] - means["m1"])
    assert (pair["paired"], pair["significant"]) == (False, True)
    by_person = table.groupby(["method", "participant"])["rating"].mean()
    of_people_alone = stats.ttest_ind(by_person["m0"], by_person["m1"]).confidence_interval()
    assert pair["low"] < of_people_alone.low < of_people_alone.high < pair["high"]
    assert "compared unpaired" in found["verdict"]
    lone_rater = table.query("method == 'm1' or participant == 'p0'")
    assert "one was judged by only one person" in result(lone_rater).verdict
    other_photos = table.assign(image=table["image"] + table["method"])
    assert "fewer than two photos have answers on both" in result(other_photos).verdict


def test_methods_and_people_are_measured_by_their_overlap_with_drawn_crops(analyse):
    table = table_of(drawings)
    drawn = table[CORNERS].to_numpy()
    boxes = [
        {
            name: np.array(box.split(), dtype=int)
            for option, box in zip(shown.split("|"), cell.split("|"), strict=True)
            for name in option.split("+")
        }
        for shown, cell in zip(table["shown"], table["boxes"], strict=True)
    ]
    scores = pd.DataFrame(
        {name: overlap(box, crop) for name, box in of_row.items()}
        for of_row, crop in zip(boxes, drawn, strict=True)
    ).set_index([table["participant"], table["image"]])
    found = analyse(table)["overall"]
    check_means_and_pairs(found, scores)
    first = found["methods"]["m0"]
    distances = np.abs([of_row["m0"] for of_row in boxes] - drawn) / (600, 400, 600, 400)
    assert first["displacement"]["mean"] == pytest.approx(distances.mean())
    between = [
        overlap(*crops)
        for photo in drawn.reshape(20, 12, 4)
        for crops in itertools.combinations(photo, 2)
    ]
    people, floors = found["yardsticks"]["people"], found["yardsticks"]["floors"]
    assert people["low"] < people["mean"] == pytest.approx(np.mean(between))
    whole = np.mean([overlap((0, 0, 600, 400), crop) for crop in drawn])
    assert floors["whole photo"]["mean"] == pytest.approx(whole)
    gap = first["over_floor"]
    assert gap["difference"] == pytest.approx(first["mean"] - floors[gap["floor"]]["mean"])
    assert gap["is_above"]
    assert "m0 is closer to people's crops than every other method" in found["verdict"]
    bare = analyse(table[["participant", "image", *CORNERS]])["overall"]
    assert (bare["methods"], bare["yardsticks"]["people"]) == ({}, people)
    assert "width and height" in bare["yardsticks"]["why_no_floors"]


def test_floors_have_the_shape_and_are_fitted_on_other_photos(analyse):
    header = "participant,image,aspect,width,height,x1,y1,x2,y2\n"
    left, right = "p,left,1:1,600,400,0,0,400,400\n", "p,right,1:1,600,400,200,0,600,400\n"
    floors = analyse(header + left + right)["overall"]["yardsticks"]["floors"]
    assert floors["largest centred box"]["mean"] == pytest.approx(300 / 500)
    assert floors["best fixed box"]["mean"] == pytest.approx(200 / 600)
    assert list(analyse(header + left)["overall"]["yardsticks"]["floors"]) == [
        "largest centred box"
    ]


def test_a_method_that_never_looks_is_not_above_the_floors_and_an_image_has_no_box(analyse):
    table = table_of(drawings).assign(shown="blind|image", boxes="120 80 480 320|")
    found = analyse(table)["overall"]
    assert found["methods"]["blind"]["over_floor"]["is_above"] is False
    assert found["methods"]["image"]["mean"] is None
    assert "finished image" in found["methods"]["image"]["why_no_interval"]
    assert "no photo has a box of both" in found["verdict"]
    assert found["means_are_comparable"]


def intervals_and_tests(value):
    """All ends of intervals and all p that are anywhere in a result's JSON."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        if isinstance(item, dict | list):
            yield from intervals_and_tests(item)
        elif str(key).endswith(("low", "high", "p_adjusted", "is_above")) or key == "p":
            yield item


@pytest.mark.parametrize("task", TASKS[1:])
def test_no_interval_or_test_shows_while_tests_are_held_back(task):
    found = analysis.analyse(vote_table(table_of(task)), Rules(held=True)).as_json()["overall"]
    del found["position"], found["size"]
    assert set(intervals_and_tests(found)) == {None}
    assert found["methods"]["m0"]["mean"] > 0
    assert found["verdict"].startswith("Simulated votes. No verdict yet")


@pytest.mark.parametrize("task", TASKS)
def test_a_method_of_a_later_wave_is_compared_only_there(task):
    first = table_of(task, methods=2, merged=0).assign(wave="1", group="novice")
    second = table_of(task, merged=0).assign(wave="2", group="expert")
    second["participant"] += "-later"
    table = pd.concat([first, second], ignore_index=True)
    pooled = result(table, may_be_primary=lambda a, b: "m2" in (a, b))
    assert [(pair.trials, pair.primary) for pair in pooled.comparisons] == [
        (480, False),
        (240, True),
        (240, True),
    ]
    assert pooled.comparisons[1].p == pytest.approx(result(second).comparisons[1].p)
    assert not (pooled.shows_every_method or pooled.means_are_comparable or pooled.caveats)
    assert (
        "more often in some groups"
        in result(table.drop(columns="wave").assign(image=table["image"] + table["wave"])).verdict
    )


@pytest.mark.parametrize("task", TASKS)
def test_columns_may_have_other_names(analyse, task):
    table = table_of(task, people=6, photos=6)
    theirs = {name: f"My {name}" for name in table}
    options = [f"--column={ours}={name}" for ours, name in theirs.items()]
    assert analyse(table.rename(columns=theirs), *options) == analyse(table)


@pytest.mark.parametrize(
    ("columns", "row", "cause"),
    [
        ("shown,chosen,worst", "a|b,(none),b", "with no preference, leave it empty"),
        ("shown,ranking", "a|b|c,a|b", "all the options shown"),
        ("shown,ranking", "a|b,a|c", "all the options shown"),
        ("shown,ranking", "a|b,a|a", "twice"),
        ("method,rating", "a,Good", "write a number"),
        ("method,rating", "a,inf", "write a number"),
        ("method,rating", "a|b,1", "one option"),
        ("method,rating", ",1", "needs one"),
        ("x1,y1,x2,y2", "50,50,40,90", "a corner, not a width"),
        ("x1,y1,x2,y2,boxes", "0,0,9,9,0 0 5 5", "name the methods"),
        ("x1,y1,x2,y2", "0,0,,90", "x2 is empty"),
        ("x1,y1,x2,y2", '0,0,"1,200",90', "thousands or decimals"),
        ("x1,y1,x2,y2,width,height", "50,50,90,90,40,40", "the photo's, not the crop's"),
        ("x1,y1,x2,y2,width,height", "0,0,0.9,0.9,600,400", "fractions"),
    ],
)
def test_a_faulty_answer_is_refused_with_its_row(analyse, columns, row, cause):
    message = analyse(f"participant,image,{columns}\np,i,{row}", fails=True)
    assert "row 2: " in message
    assert cause in message


def test_contradictions_and_missing_columns_are_named(analyse):
    merged_and_not = "participant,image,method,rating\np,i,a+b,1\np,i,a,2"
    assert "row 3: method is 'a'" in analyse(merged_and_not, fails=True)
    boxes = (
        "participant,image,x1,y1,x2,y2,shown,boxes\np,i,0,0,9,9,a,0 0 5 5\nq,i,0,0,9,9,a,0 0 9 5"
    )
    assert "row 3: boxes" in analyse(boxes, fails=True)
    assert "missing: rating" in analyse("participant,image,method,score\np,i,a,1", fails=True)


def unpaired_ratings(rng):
    return one_method_each(ratings(rng, people=16, photos=12, merged=0))


@pytest.mark.parametrize("task", [*TASKS, unpaired_ratings])
def test_equal_methods_are_seldom_called_different(task):
    rng = np.random.default_rng(0)
    studies = [result(task(rng)) for _ in range(60)]
    findings = sum(any(pair.significant for pair in study.comparisons) for study in studies)
    assert findings <= stats.binom.ppf(0.95, len(studies), 0.05)


@pytest.mark.parametrize(
    ("columns", "rows", "firsts"),
    [
        ("shown,chosen", ["i,a|b|c,b", "j,a|b|c,(none)", "k,a|b|c,c"], [1]),
        ("shown,ranking", ["i,a|b|c,c|b|a", "j,a|b|c,a|c|b"], [1, 0]),
        ("method,rating", ["i,a,1", "i,b,2", "i,c,3", "j,a,2", "j,b,2"], [1]),
        ("x1,y1,x2,y2,shown,boxes", ["i,0,0,9,9,a|b|c,0 0 2 2|0 0 8 8|"], [1]),
    ],
)
def test_tastes_learn_from_the_one_box_that_came_first(columns, rows, firsts):
    lines = [f"participant,image,{columns}", *(f"p,{row}" for row in rows)]
    votes = read_votes("\n".join(lines).encode()).votes
    scores = np.ones((len(votes), 3, 1))
    scores[:, 2] = np.nan  # the third option is a finished image
    picks, people = scored_choices(votes, scores)
    assert (picks.chosen.tolist(), people) == (firsts, ["p"])
