"""No row of a sheet is dropped or invented without a word, however the sheet is laid out."""

import csv
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.cli.errors import CliError
from memoryaware.cli.sheets.table import Layout, read_table
from memoryaware.cli.sheets.tasks import Columns, tasks_of

CELLS = st.sampled_from(["", "gut", "input", "name", "12", "1,5 GB", "/d/a.fq", "a; b", 'a 5" disk', "#f00", "Müller"])
FILLERS = st.sampled_from([[], [""] * 3, ["# checked, twice"], ["#s9", "gut"]])
TITLES = st.sampled_from([[], ["Run 7"], ["Liver study, batch 3"], ["Samples"], ["# by the lab"]])
DAMAGE = st.sampled_from([["END"], ["Made by the lab"], ["Total", "7"], ["x", *"1234567"], ["", "GB"], ["[Notes]"]])


@st.composite
def sheets(draw, strays=FILLERS):
    """Its text, its rows of cells, the header's line, and the lines of the tasks."""
    header = [
        draw(st.sampled_from(["sample", "strain", "Sample ID"])),
        *["r1", "r2", "site"][: draw(st.integers(1, 3))],
    ]
    rows = [*draw(st.lists(TITLES, max_size=3)), list(map(draw(st.sampled_from([str, str.upper])), header))]
    header_line, task_lines = len(rows), []
    for number in range(draw(st.integers(1, 6))):
        rows += draw(st.lists(strays, max_size=1))
        rows.append([f"s{number}", *(draw(CELLS) for _ in header[1:])])
        task_lines.append(len(rows))
    rows += draw(st.lists(strays, max_size=2))
    if draw(st.booleans()):  # as a spreadsheet saves it
        rows = [row + [""] * (len(header) - len(row)) for row in rows]
    out = io.StringIO()
    csv.writer(
        out,
        delimiter=draw(st.sampled_from("\t,;")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(rows)
    return out.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))), rows, header_line, task_lines


def read(folder, data):
    (folder / "s.csv").write_bytes(data)
    table = read_table(str(folder / "s.csv"), Layout())
    return table, tasks_of(table, Columns())


@settings(derandomize=True, deadline=None, max_examples=300)
@given(sheets())
def test_the_layout_changes_no_task(tmp_path_factory, sheet):
    data, rows, header_line, task_lines = sheet
    variables = [heading.upper().replace(" ", "_") for heading in rows[header_line - 1]]
    assert read(tmp_path_factory.getbasetemp(), data)[1].tasks == [
        {"name": rows[line - 1][0], "env": dict(zip(variables, rows[line - 1], strict=True))} for line in task_lines
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(sheets(FILLERS | DAMAGE))
def test_a_line_that_is_no_task_is_named_in_an_error_or_a_note(tmp_path_factory, sheet):
    data, rows, header_line, task_lines = sheet
    others = {line for line, row in enumerate(rows, 1) if any(row)} - {header_line, *task_lines}
    try:
        table, made = read(tmp_path_factory.getbasetemp(), data)
    except CliError as error:
        assert int(re.search(r"line (\d+)", str(error))[1]) in others
        return
    assert table.header.line == header_line
    assert set(task_lines) <= {row.line for row in table.rows}
    noted = " ".join(re.findall(r"lines? \((.*?)\)", " ".join(made.notes)))
    assert "..." in noted or others <= set(map(int, re.findall(r"\d+", noted)))
