"""CSV that a spreadsheet opens as text."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.cli.spreadsheet import safe_cell, write_csv


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("liver-01", "liver-01"),
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("\x1b[0m+1", "'+1"),
        ("-2", "'-2"),
        ("a;=1+1", "a;'=1+1"),
        ("one\n=two", "one =two"),
        (-2.5, "-2.5"),
        (0, "0"),
        (None, ""),
    ],
)
def test_cells(value, cell):
    assert safe_cell(value) == cell


@given(st.lists(st.text('=+-@;,"\n\r\t a'), min_size=2, max_size=4), st.sampled_from(",;"))
def test_no_cell_is_a_formula_whichever_separator_reads_it(row, separator):
    out = io.StringIO()
    write_csv(out, ["name"] * len(row), [row])
    assert out.getvalue().count("\n") == 2
    for cells in csv.reader(io.StringIO(out.getvalue()), delimiter=separator):
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
