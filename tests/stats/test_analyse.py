import choix
import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from studysite.stats.power.simulation import Design, Tastes, simulated_table

HEADER = "participant,image,shown,chosen"


def study(merged=0.35, advantage=0.6, **design):
    design = Design(**{"participants": 12, "images": 30, "methods": 4} | design)
    return simulated_table(design, Tastes(merged=merged), advantage, np.random.default_rng(1))


def grid(*trials):
    """Each trial, by three people on three photos."""
    rows = [
        f"p{p},i{i}-{n},{trial}"
        for n, trial in enumerate(trials)
        for p in range(3)
        for i in range(3)
    ]
    return "\n".join([HEADER, *rows])


def test_real_votes_give_the_known_values(shared, analyse):
    tone = analyse((shared / "votes/tone-mapping.csv").read_text())["overall"]["methods"]
    assert (tone["irawan05"]["votes"], tone["hateren06"]["votes"]) == (238, 53)
    strengths = [tone[name]["strength"] for name in ("irawan05", "tmo_camera", "hateren06")]
    assert strengths == pytest.approx([1.1867, 0.4249, -1.5898], abs=1e-4)
    beans = analyse((shared / "votes/beans-best-of-3.csv").read_text())["overall"]
    strengths = [beans["methods"][name]["strength"] for name in ("INTA Sequia", "INTA Precoz")]
    assert strengths == pytest.approx([0.3139, -0.2399], abs=1e-4)
    assert beans["position"]["wins"] == [325, 275, 242]
    assert beans["position"]["p"] == pytest.approx(0.002, abs=1e-4)


def test_a_comparison_is_the_two_way_clustered_t_test_on_full_credit(analyse):
    table = study()
    lead = table["chosen"].str.contains("m0") * 1.0 - table["chosen"].str.contains("m1")

    def variance(*keys):
        sums = (lead - lead.mean()).groupby([table[key] for key in keys]).sum()
        return (sums**2).sum() / len(lead) ** 2 * len(sums) / (len(sums) - 1)

    person, photo = variance("participant"), variance("image")
    both = max(person + photo - variance("participant", "image"), person, photo)
    freedom = both**2 / (person**2 / 11 + photo**2 / 29)
    result = analyse(table)["overall"]
    found = result["comparisons"][0]
    assert (found["a"], found["b"], found["difference"]) == ("m0", "m1", pytest.approx(lead.mean()))
    assert found["p"] == pytest.approx(2 * stats.t.sf(abs(lead.mean()) / both**0.5, freedom))
    ordered = sorted(result["comparisons"], key=lambda one: one["p"])
    holm = np.maximum.accumulate(
        [min(1, one["p"] * (6 - rank)) for rank, one in enumerate(ordered)]
    )
    assert [one["p_adjusted"] for one in ordered] == pytest.approx(holm)
    assert sum(method["share"] for method in result["methods"].values()) == pytest.approx(1)
    assert sum(method["win_rate"] for method in result["methods"].values()) > 1


def test_strengths_and_alpha_agree_with_their_libraries(analyse):
    table = study(merged=0)
    result, winners = analyse(table)["overall"], table["chosen"].str[1].astype(int)
    choices = [(winner, [m for m in range(4) if m != winner]) for winner in winners]
    assert [m["strength"] for m in result["methods"].values()] == pytest.approx(
        choix.ilsr_top1(4, choices), abs=1e-5
    )
    by_person = winners.to_numpy().reshape(12, 30)
    assert result["agreement"]["alpha"] == pytest.approx(
        krippendorff.alpha(by_person, level_of_measurement="nominal")
    )


def test_merging_is_not_mistaken_for_agreement(analyse):
    table = simulated_table(
        Design(20, 300, 3), Tastes(0, 0, merged=0.7), 0, np.random.default_rng(0)
    )
    assert abs(analyse(table)["overall"]["agreement"]["alpha"]) < 0.02


def test_a_table_as_people_save_it_gives_the_same_numbers(analyse):
    table = study().drop(columns="worst")
    table["participant"] = table["participant"].replace({"0": "NA", "1": "007"})
    clean = analyse(table)
    assert clean["overall"]["participants"] == 12
    shouted = table.rename(columns=str.upper)
    for separator, encoding in ((";", "utf-8-sig"), ("\t", "utf-16")):
        text = "My votes\n\n" + shouted.to_csv(sep=separator, index=False).replace("\n", "\n\n")
        assert analyse(text, encoding=encoding) == clean
    respelt = table["chosen"].map(lambda option: " + ".join(option.upper().split("+")[::-1]))
    assert analyse(table.assign(chosen=respelt, excluded="NA", kind="")) == clean


def test_only_real_votes_of_included_people_count(analyse):
    real = study().assign(simulated="false", kind="vote", excluded="")
    others = [real.assign(kind=kind) for kind in ("practice", "check", "repeat", "surplus")]
    mixed = analyse(
        pd.concat(
            [
                real,
                *others,
                real.assign(simulated="true"),
                real.assign(participant="x", excluded="careless"),
            ]
        )
    )
    assert mixed["overall"] == analyse(real)["overall"]
    assert mixed["with_excluded"]["overall"]["votes"] == 2 * len(real)
    assert not mixed["simulated"]
    assert analyse(study())["overall"]["verdict"].startswith("Simulated votes.")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p,i,,a|b,a\np,j,,a|b,c", "row 3: chosen is 'c'"),
        ("p,i,,a+b|c,a", "row 2: chosen is 'a'"),
        ("p,i,,a|a,a", "in it twice"),
        ("p,i,,a||b,a", "missing"),
        (",i,,a|b,a", "participant is empty"),
        ("p,1.jpg,x,a|b,a\np,1.jpg,y,a|b,a", "could mean two photos"),
    ],
)
def test_a_faulty_row_is_named(analyse, rows, message):
    assert message in analyse(f"participant,image,dataset,shown,chosen\n{rows}", fails=True)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (HEADER, "there are no votes"),
        (f"{HEADER}\np,i,a|b,a\np,j,a|b,b", "only one participant"),
        (grid("a|b,a", "a|b,b", "c|d,c", "c|d,d"), "never shown together"),
        (grid("a+b|c,a+b", "a+b|c,c"), "always merged"),
        (grid("a+b,a+b"), "always merged"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_estimated_says_why(analyse, table, reason):
    result = analyse(table)["overall"]
    assert reason in result["verdict"]
    assert all(m["low"] is None or m["low"] < m["high"] for m in result["methods"].values())
    if "one p" not in reason:
        assert all(
            result["methods"][name]["strength"] is None for name in "ab" if result["methods"]
        )


def test_a_method_that_never_wins_has_no_interval_or_strength(analyse):
    methods = analyse(grid("a|b|c,a", "a|b|c,b", "c|a|b,a"))["overall"]["methods"]
    assert (methods["c"]["share"], methods["c"]["low"], methods["c"]["strength"]) == (0, None, None)
    assert methods["a"]["strength"] == pytest.approx(np.log(2) / 2)


def test_a_method_that_shares_its_crop_is_not_marked_down_for_it(analyse):
    result = analyse(grid(*["a+c+d|b,a+c+d"] * 70, *["a+c+d|b,b"] * 30))["overall"]
    a, b = (result["methods"][name] for name in "ab")
    assert a["share"] < b["share"]
    assert (a["picks"]["best"], a["picks"]["best_shared"], b["picks"]["best"]) == (0.7, 0.7, 0.3)
    assert result["comparisons"][0]["preference"] == 0.7


def test_worst_picks_sharpen_comparisons_and_leave_shares_alone(analyse):
    table = study(best_and_worst=True, advantage=1)
    both, best = (
        analyse(one, "--primary=m0")["overall"] for one in (table, table.drop(columns="worst"))
    )
    assert [one | {"picks": None} for one in both["methods"].values()] == [
        one | {"picks": None} for one in best["methods"].values()
    ]
    assert both["comparisons"][0]["net_difference"] > both["comparisons"][0]["difference"]
    assert [one["primary"] for one in both["comparisons"]] == [True] * 3 + [False] * 3


def test_boxes_show_whether_the_larger_crop_won(analyse):
    rows = [
        f"p{p},i{i},a|b,{'ab'[p == i]},0 0 100 100|0 0 50 100" for p in range(4) for i in range(4)
    ]
    result = analyse("\n".join([f"{HEADER},boxes", *rows]))["overall"]
    assert (
        result["size"]["largest_chosen"],
        result["size"]["chance"],
        result["merging"]["overlap"],
    ) == (0.75, 0.5, 0.5)
