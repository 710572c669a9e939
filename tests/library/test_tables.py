import csv
import io
import itertools

import pytest

from cropping import InputError
from cropping.tables.formulas import as_text_cell, from_text_cell
from cropping.tables.numbers import numbers
from cropping.tables.reading import read_table
from studysite.commands.output import print_csv, print_table


def read(*rows):
    return numbers(read_table("\n".join(["x;y", *rows]).encode(), ["x", "y"]), ["x", "y"]).tolist()


@pytest.mark.parametrize(
    ("row", "values"),
    [("10,5;1,200", [10.5, 1.2]), ("1.200;300.125", [1.2, 300.125]), ("1 200;−3", [1200, -3])],
)
def test_decimal_marks_are_read_where_they_are_clear(row, values):
    assert read(row) == [values]


@pytest.mark.parametrize("row", ["10,5;1.200", "10;1.200", "10;1,200", "10,5;1.200,5", "0.5;1,200"])
def test_what_could_be_thousands_is_not_guessed(row):
    with pytest.raises(InputError, match=r"row 2: y is .* thousands"):
        read(row)


@pytest.mark.parametrize("text", ["=1+1", "'=1+1", "-a", "@b", "'plain", "NA"])
def test_text_comes_back_unchanged(text):
    assert not as_text_cell(text).startswith(("=", "-", "@"))
    assert list(read_table(f"name\n{as_text_cell(text)}".encode(), ["name"])["name"]) == [text]


def short_texts():
    """Every text of up to five of the characters that matter to a spreadsheet."""
    for length in range(1, 6):
        yield from map("".join, itertools.product("a=;\t\r\n\"', ", repeat=length))


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(separator):
    # Like Excel, Python's reader honours a quote only at the start of a cell.
    for text in (text for text in short_texts() if "=" in text):
        line = io.StringIO()
        csv.writer(line).writerow(["p1", as_text_cell(text), "true"])
        rows = csv.reader(io.StringIO(line.getvalue(), newline=""), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith("=")], text


def test_every_text_can_be_restored():
    assert [text for text in short_texts() if from_text_cell(as_text_cell(text)) != text] == []


def test_printed_text_is_read_back(capsys):
    texts = ["a;=1+1;b", "a\t@b", "good:\n- one\r\n- two", "a\r+b", '=a;"-b', "'a;'=b"]
    print_csv([("name", "n"), *((text, -1) for text in texts)])
    printed = capsys.readouterr().out
    assert printed.startswith("name,n\n'a;'=1+1;b,-1\n")
    assert list(read_table(printed.encode(), ["name"])["name"]) == texts


@pytest.mark.parametrize("text", ["a;b", "a=b; c-d", "a;'=b", "'tis; so", "a+b|c", "one\ntwo"])
def test_harmless_text_is_written_and_read_as_it_is(text):
    assert as_text_cell(text) == from_text_cell(text) == text


@pytest.mark.parametrize(("cell", "text"), [("a;=1+1;b", "a;=1+1;b"), ("'=a;-b", "=a;-b")])
def test_cells_of_earlier_releases_read_the_same(cell, text):
    assert list(read_table(f'name\n"{cell}"'.encode(), ["name"])["name"]) == [text]


def test_a_printed_table_leaves_text_that_looks_like_a_number_as_it_is(capsys):
    print_table([("set", "crops"), ("007", 12), ("1e3", "0.50"), ("True", None)])
    print_table([])
    assert capsys.readouterr().out == "set   crops\n007   12\n1e3   0.50\nTrue  None\n\n\n"
