"""What is written into a vote table's cells is read back the same."""

from hypothesis import given
from hypothesis import strategies as st

from studysite.stats.tables import notation
from studysite.stats.tables.table import read_votes

OPTIONS = st.lists(st.lists(st.text("abc-", min_size=1), min_size=1))
BOXES = st.lists(st.none() | st.lists(st.integers(0, 9999), min_size=4, max_size=4))


def test_cells_are_written_as_the_manual_has_them():
    assert notation.write_options([["a", "b"], ["c"]]) == "a+b|c"
    assert notation.write_boxes([None, (0, 1, 20, 30)]) == "|0 1 20 30"
    assert notation.write_boxes([None, None]) == ""


@given(OPTIONS, BOXES)
def test_cells_are_read_as_they_were_written(options, boxes):
    parts = notation.split_cell(notation.write_options(options))
    assert list(map(notation.read_option, parts)) == (options or [[]])
    assert notation.read_boxes(notation.write_boxes(boxes)) == (boxes if any(boxes) else [])


def test_each_vote_knows_the_name_of_its_stimulus():
    votes = read_votes(
        b"study,participant,image,shown,chosen,kind\n"
        b"s,p,warm-up,a|b,a,practice\ns,p,z,a|b,a,\ns,p,y,a|b,a,\nt,p,z,a|b,b,\ns,q,y,a|b,b,\n"
    ).votes
    assert [votes.stimulus_names[stimulus] for stimulus in votes.stimulus] == ["z", "y", "z", "y"]
