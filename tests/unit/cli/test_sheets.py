"""Sheets as people save them, and the messages for those that cannot be used."""

import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.api.tasks import MAX_TASKS_BYTES, stored_bytes
from memoryaware.cli.errors import CliError
from memoryaware.cli.sheets.sizes import read_size
from memoryaware.cli.sheets.table import Layout, read_table
from memoryaware.cli.sheets.tasks import Columns, tasks_of

ROWS = [["sample", "Read file", "note"], ["007", "/data/007.fq", 'Müller; "a, b"'], ["liver", "/data/l.fq", "$(X)"]]
TASKS = [
    {"name": "007", "env": {"SAMPLE": "007", "READ_FILE": "/data/007.fq", "NOTE": 'Müller; "a, b"'}},
    {"name": "liver", "env": {"SAMPLE": "liver", "READ_FILE": "/data/l.fq", "NOTE": "$(X)"}},
]


def text(rows=ROWS, delimiter=",", end="\n", **more):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end, **more).writerows(rows)
    return out.getvalue()


def workbook(*worksheets, change=lambda book: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(worksheets):
        sheet = book.create_sheet(f"Part {number}") if number else book.active
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(out)
    return out.getvalue()


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="s.csv", layout=None, **columns):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tasks_of(read_table(name, layout or Layout()), Columns(**columns))

    return read


SAVED = {
    "commas": text(),
    "tabs": text(delimiter="\t"),
    "semicolons": text(delimiter=";"),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text(delimiter="\t", end="\r\n").encode("utf-16"),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "CR CR LF": text(end="\r\r\n"),
    "no last newline": text().rstrip(),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces around cells": text([[f" {cell} " for cell in row] for row in ROWS]),
    "empty rows": text([[], ROWS[0], [], ROWS[1], ["", "", ""], ROWS[2], [], []]),
    "empty columns at the end": text([[*row, "", ""] for row in ROWS]),
    "a margin": text([["", *row] for row in ROWS]),
    "row numbers from pandas": text([["", *ROWS[0]], ["0", *ROWS[1]], ["1", *ROWS[2]]]),
    "comments": '# made by hand, "in haste\n# a, b, c\n' + text(),
    "a title": "Batch 3\n" + text(delimiter="\t"),
    "a title with a comma": "Liver study, batch 3\n" + text(),
    "a padded title": text([["Batch 3", "", ""], ["", "", ""], *ROWS], delimiter=";"),
    "labels": text([["Project:", "X"], ["Date:", "2024-01-31"], [], *ROWS]),
    "sections": text([["[Header]", "", ""], ["Version", "4", ""], ["[Data]", "", ""], *ROWS]),
    "a header as a comment": "#" + text(delimiter="\t"),
    "Excel's hint": "sep=;\n" + text(delimiter=";"),
    "QIIME's types": "#" + text([ROWS[0], ["#q2:types", "categorical", "categorical"], *ROWS[1:]], "\t"),
    "Illumina's sections": text(
        [["[Header]"], ["Run", "7"], [], ["[BCLConvert_Data]"], *ROWS, ["[Cloud_Data]"], *ROWS]
    ),
    "dsub's flags": text([["--env SAMPLE", "--input-recursive READ_FILE", "--output note"], *ROWS[1:]], "\t"),
    "xlsx": workbook(ROWS),
    "xlsx with a title and gaps": workbook([["Batch 3"], [], ROWS[0], ROWS[1], [], ROWS[2]]),
    "xlsx after a cover": workbook([["Exported by the lab"]], [], ROWS),
}


@pytest.mark.parametrize("name", ["s.csv", "no-suffix"])
@pytest.mark.parametrize("form", SAVED)
def test_every_way_to_save_a_sheet_gives_the_same_tasks(read, form, name):
    assert read(SAVED[form], name).tasks == TASKS


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    cells=st.lists(st.text(" \t,;\"'#$()\né7a", max_size=6).map("<{}>".format), min_size=2, max_size=12),
    delimiter=st.sampled_from("\t,;"),
)
def test_any_cell_that_a_spreadsheet_quotes_comes_back(tmp_path_factory, cells, delimiter):
    rows = [["sample", "note"], *([f"s{number}", cell] for number, cell in enumerate(cells))]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text(rows, delimiter), encoding="utf-8")
    assert [task["env"]["NOTE"] for task in tasks_of(read_table(str(path), Layout()), Columns()).tasks] == cells


@pytest.mark.parametrize(
    ("content", "name", "names"),
    [
        ("a.fq\n\n/data/b c.fq\n007\n", "list", ["a.fq", "/data/b c.fq", "007"]),
        ("a,1.fq\nb.fq\nc.fq\n", "list.txt", ["a,1.fq", "b.fq", "c.fq"]),
        ("liver\nlung\n", "list.txt", ["liver", "lung"]),
        ("liver-01\nliver-02\n", "list.csv", ["liver-01", "liver-02"]),
        ('# today\n"a, b"\n', "list", ["a, b"]),
    ],
)
def test_a_plain_list_loses_no_line_to_a_header(read, content, name, names):
    assert read(content, name).tasks == [{"name": each} for each in names]


def test_one_column_under_a_usual_heading(read):
    assert read("Sample ID\nliver\n", "list").tasks == [{"name": "liver", "env": {"SAMPLE_ID": "liver"}}]


def test_flags_say_what_the_rows_do_not(read):
    assert read("liver\nlung\n", layout=Layout(header_line=0)).tasks == [{"name": "liver"}, {"name": "lung"}]
    assert read("tissue\nlung\n", layout=Layout(header_line=1)).tasks == [{"name": "lung", "env": {"TISSUE": "lung"}}]
    assert read("gene,2023\na,1\n", layout=Layout(header_line=1)).variables == ["GENE", "_2023"]
    from_du = read("1200\ta.fq\n", "-u", Layout(columns="size,file"), name_column="file", input_size_column="size")
    assert from_du.tasks == [{"name": "a.fq", "inputSize": "1200", "env": {"SIZE": "1200", "FILE": "a.fq"}}]
    assert read("id,path,note\na,/a,x\n", prefix="row_", skip_columns=["NOTE"]).variables == ["ROW_ID", "ROW_PATH"]
    assert read(workbook(ROWS, [["id"], ["x"]]), layout=Layout(worksheet="Part 1")).tasks[0]["name"] == "x"


def test_what_is_left_out_or_may_surprise_is_noted(read):
    notes = " ".join(read("id,mem,home\na,1Gi,x\n#b,2Gi,y\n").notes)
    assert all(each in notes for each in ("1 line (3)", '--memory-column "mem"', "sets HOME"))


@pytest.mark.parametrize("row", ["// c,c.fq\n", ";c,c.fq\n", "(name),(file)\n", "END,\n", "\nkey,value\n"])
def test_a_row_that_may_be_a_remark_is_a_task_with_a_note(read, row):
    made = read(f"id,reads\na,a.fq\nb,b.fq\n{row}d,d.fq\n")
    assert len(made.tasks) == 4
    assert made.notes == [f"Read as tasks; if they are remarks, put a # in front: 1 line ({3 + row.count(chr(10))})."]


def test_a_workbook_gives_the_text_that_it_shows(read):
    def pad(book):
        book.active["A2"].number_format = "000"
        book.active["B2"].number_format = "0.00"

    values = [7, 1.1, 3.0, 0.1 + 0.2, True, datetime.date(2024, 1, 31), 12_000_000_000, None]
    (task,) = read(workbook([["id", *"bcdefgh"], values], change=pad)).tasks
    assert list(task["env"].values()) == ["007", "1.10", "3", "0.3", "TRUE", "2024-01-31", "12000000000", ""]


def formatted(value, form):
    return workbook([["id", "a"], ["x", value]], change=lambda book: setattr(book.active["B2"], "number_format", form))


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (1, '"S"000', "S001"),
        (1234, "\\S000", "S1234"),
        (8, '0 "GB"', "8 GB"),
        (1.5, 'General"G"', "1.5G"),
        (1001, "00-00", "10-01"),
        (0.15, "0%", "15%"),
        (-2.5, "0.00_);[Red]-0.00", "-2.50"),
        (0.00001, "0.00000", "0.00001"),
        (1.2345, "0.00", "1.2345"),
        (1_200_000, "#,##0", "1200000"),
        (12e9, "0.00E+00", "12000000000"),
        ("a", '"lab-"@', "lab-a"),
        (datetime.timedelta(hours=48), "[h]:mm:ss", "48:00:00"),
        (datetime.time(12, 30), "h:mm", "12:30"),
    ],
)
def test_a_formatted_cell_gives_what_it_shows(read, value, form, shown):
    assert read(formatted(value, form)).tasks[0]["env"]["A"] == shown


def test_a_merged_cell_belongs_to_each_row_and_a_merged_title_is_a_title(read):
    def merge(book):
        for area in ("A1:C1", "A3:A4", "C3:C5"):
            book.active.merge_cells(area)

    rows = [["Run 7"], ["sample", "lane", "batch"], ["s1", "L1", "A"], [None, "L2"], ["s2", "L1"]]
    tasks = read(workbook(rows, change=merge)).tasks
    assert [(each["name"], each["env"]["BATCH"]) for each in tasks] == [("s1-L1", "A"), ("s1-L2", "A"), ("s2-L1", "A")]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("strain,r1,r2\nA,a1,a2\nB,b1,\n\nC,c1,c2\nD,d1,d2\n", ["A", "B", "C", "D"]),
        ("Liver study, batch 3\nstrain,site\nA,gut\n", ["A"]),
        ("strain, site\nA,gut\nB,skin\n", ["A", "B"]),
        ("#SampleID\nL1\nL2\n", ["L1", "L2"]),
        ("strain,r1\n#A,/d/a.fq\nB,/d/b.fq\n", ["B"]),
        ("#SampleID\ttype\n#q2:types\tcategorical\nL1\tinput\nL2\tgut\n", ["L1", "L2"]),
        ("sample,lane,fastq\nliver,L1,a\nliver,L2,b\nlung,L1,c\n", ["liver-L1", "liver-L2", "lung-L1"]),
        ("patient,sample,lane\np,a,1\np,a,2\np,b,1\n", ["p-a-1", "p-a-2", "p-b-1"]),
        ("[Header],\n[Data],\nLane,Sample_ID\n1,a\n2,a\n,\n[Cloud_Settings],\nVersion,1\n", ["a-1", "a-2"]),
        ("[Data]\nFCID,Lane,Sample_ID\nH7,1,a\nH7,2,b\n", ["a", "b"]),
        ("sample,reads (R1;R2)\nA,a1;a2\nB,b1;b2\n", ["A", "B"]),
        ("run_accession\nSRR1\nSRR2\n", ["SRR1", "SRR2"]),
        ("patient,tumor.bam,normal.bam\np,/a,/b\n", ["p"]),
        ("sample,2023,2024\nA,1,2\n", ["A"]),
    ],
)
def test_our_users_sheets_give_a_task_for_each_row(read, content, names):
    assert [task["name"] for task in read(content).tasks] == names


def test_header_line_picks_another_section(read):
    content = "[Data]\nid,a\nx,1\n[Cloud_Data]\nid,b\ny,2\n[End]\nid,c\n"
    assert read(content, layout=Layout(header_line=5)).tasks == [{"name": "y", "env": {"ID": "y", "B": "2"}}]
    assert '"[Cloud_Data]" on line 4' in read(content).notes[0]


def test_a_column_that_was_asked_for_must_tell_the_tasks_apart(read):
    with pytest.raises(CliError, match='the name "x" is also on line 2; --name-column'):
        read("id,a\nx,1\nx,2\n", name_column="id")


def bomb():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(65 << 20))
    return out.getvalue()


REFUSED = {
    "a short row": (
        "id,a,b\nx,1,2\ny,1\n",
        "line 3, column 3 (b): the row has 2 cells, but the header on line 1 has 3",
    ),
    "a long row": ("id,a\nx,1\ny,1,2\n", "line 3, column 3: the row has 3 cells"),
    "only long rows": ("id,a\nx,b,c\ny,d,e\n", "line 2, column 3: the row has 3 cells"),
    "only short rows": ("id,a\nx\ny\nz\n", "line 2, column 2 (a): the row has 1 cell"),
    "lines within a cell count": ('id,a\nx,"1\n2"\ny\n', "line 4, column 2"),
    "a repeated name": ("id,a\nx,1\n\nx,1\n", 'line 4, column 1 (id): the name "x" is also on line 2'),
    "no name": ("id,a\n,1\n", "line 2, column 1 (id): the task has no name"),
    "an invisible character": ("id,a\nx\u200b,1\n", 'line 2, column 1 (id): the name "x" holds the invisible'),
    "a long name": (f"id,a\n{'n' * 254},1\n", "line 2, column 1 (id): the name has 254 characters"),
    "one variable twice": ("id,read-1,Read 1\nx,a,b\n", "line 1, column 3 (Read 1): it gives the variable READ_1"),
    "PATH": ("id,path\nx,/a\n", "line 1, column 2 (path): as the variable PATH"),
    "one of our variables": ("id,memoryaware task\nx,a\n", "line 1, column 2 (memoryaware task): MEMORYAWARE_TASK"),
    "no heading": ("id,,b\nx,1,2\n", "line 2, column 2: the column has no heading"),
    "no header": ("x,/data/x.fq\ny,/data/y.fq\n", "line 1: this looks like a task, not a header"),
    "no header, and a usual word": ("s1,input,/d/a.bam\ns2,ip,/d/b.bam\n", "line 1: this looks like a task"),
    "no header, a usual word and no path": ("s1,input\ns2,ip\n", "line 1: this looks like a task"),
    "no header, and no path": ("SRR001,PRJ1\nSRR002,PRJ1\n", "line 1: this looks like a task"),
    "remarks under a usual word": ("Run ID,R7\nBy,Kim\n\nsample,reads\nx,a\n", "line 4: this looks like a header"),
    "a header or a task": ("liver\nlung\n", 'line 1: "liver" may be a header or a task'),
    "the header again": ("id,a\nx,1\nid,a\ny,2\n", "line 3, column 1 (id): the header of line 1 comes again"),
    "a sum": ("id,a\nx,1\nTotal,1\n", 'line 3: "Total" looks like a sum'),
    "a footer": ("id,a\nx,1\n,\nMade by the lab,\n", 'line 4: "Made by the lab" looks like a sum or a remark'),
    "a footer of two cells": ("id,a,b\nx,1,2\nExported:,today,\n", 'line 3: "Exported:" looks like'),
    "a footer in a workbook": (workbook([*ROWS, [], ["Checked on Monday"]]), 'line 5: "Checked on Monday" looks'),
    "a ditto mark": ('id,a\nx,1\ny,""""\n', "line 3, column 2 (a): this is a ditto mark"),
    "ditto marks with no quotes": ('id,a,b\nx,1,1\ny,",2\nz,",3\n', 'line 3, column 2: a lone " joins this row'),
    "remarks in pairs": ("Project,X\n\nsample,reads\nx,a\n", "line 3: this looks like a header, and so does line 1"),
    "a header that lost a heading": ("sample,\nliver,x\nlung,y\n", "line 1: this looks like a header, and so does"),
    "one column under an unusual heading": ("R1\nliver.fq\nlung.fq\n", 'line 1: "R1" may be a header or a task'),
    "a footer under one column": ("id\nx\ny\n\nMade by the lab\n", 'line 5: "Made by the lab" looks like'),
    "a full footer": ("id,a\nx,1\n\nMade by the lab,today\n", 'line 4: "Made by the lab" looks like'),
    "a comment or a header": ("#strain,site\nA,gut\nB,skin\n", 'line 1: "#strain" may be a header or a comment'),
    "aligned by spaces": ("genome  reads\nx       /a\n", "line 1: separate the columns by"),
    "a day with no year": (formatted(datetime.date(2024, 10, 1), "mm-dd"), 'line 2, column 2: the format "mm-dd"'),
    "a format that divides": (formatted(8e9, '0.0,,," GB"'), "line 2, column 2: the format"),
    "a format with conditions": (formatted(8, '[<10]0;"many"'), "line 2, column 2: the format"),
    "spaces between columns": ("sample reads\nx /a\ny /b\n", "line 1: separate the columns by"),
    "an open quote": ('id,a\nx,"1\ny,2\n', "line 2: a quote is not closed"),
    "a long cell": (f"id,a\nx,{'v' * 30_001}\n", "line 2, column 2 (a): the cell has 30,001 characters"),
    "many columns": (text([[f"c{n}" for n in range(101)], ["v"] * 101]), "line 1, column 101 (c100): a task may have"),
    "many rows": ("".join(f"{n}\n" for n in range(10_001)), "line 10001, column 1: this is task 10,001"),
    "many bytes": (
        text([["id", "a"], *([n, "v" * 1000] for n in range(600))]),
        "line 505, column 2 (a): here the tasks",
    ),
    "a large file": (b"a\n" * (4 << 20) + b"b", "larger than the limit of 8MiB"),
    "only a header": ("id,a\n", "has no tasks below its header"),
    "nothing": ("", "has no tasks"),
    "binary": (b"id,a\nx,\0\0\n", "line 2: it holds a NUL"),
    "xls": (b"\xd0\xcf\x11\xe0 and so on", "old .xls"),
    "a cut workbook": (workbook(ROWS)[:900], "is damaged"),
    "a workbook that unpacks too far": (bomb(), "limit of 64MiB"),
    "a formula with no result": (workbook([["id", "a"], ["x", "=1+1"]]), "line 2, column 2: the formula has no result"),
    "an error in a cell": (workbook([["id", "a"], ["x", "#N/A"]]), 'line 2, column 2: the cell shows the error "#N/A"'),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_sheet_is_refused_with_its_place(read, case):
    content, said = REFUSED[case]
    with pytest.raises(CliError) as refusal:
        read(content)
    assert str(refusal.value).startswith("s.csv") and said in str(refusal.value)


def test_a_bad_size_and_a_missing_column_are_named(read):
    with pytest.raises(CliError, match=r'line 3, column 2 \(mem\): "lots" is not a size'):
        read("id,mem\na,1Gi\nb,lots\n", memory_column="mem")
    with pytest.raises(CliError, match=r'--memory-column: s\.csv has no column "ram", only: "id", "mem"'):
        read("id,mem\na,1Gi\n", memory_column="ram")


def test_the_largest_sheet_is_taken(read):
    rows = [["id", "mem"], *([f"s{n}", f"{n + 1}Mi"] for n in range(10_000))]
    tasks = read(text(rows), memory_column="mem", skip_columns=["id", "mem"]).tasks
    assert (len(tasks), tasks[-1]) == (10_000, {"name": "s9999", "memory": "10000Mi"})
    assert stored_bytes(tasks) <= MAX_TASKS_BYTES


@pytest.mark.parametrize(
    ("cell", "heading", "size"),
    [
        ("8Gi", "mem", "8Gi"),
        ("8 GB", "mem", "8G"),
        ("8.GB", "mem", "8G"),
        ("1,5 gib", "mem", "1.5Gi"),
        ("8", "mem_gb", "8G"),
        ("512", "Memory (MiB)", "512Mi"),
        ("12", "Size (G)", "12G"),
        ("0.3", "size_g", "0.3G"),
        ("12", "sizeG", "12G"),
        ("12", "SIZEGB", "12G"),
        ("12", "memgb", "12G"),
        ("300", "size [m]", "300M"),
        ("8", "GB of RAM", "8G"),
        ("8", "memory in gigabytes", "8G"),
        ("8", "memory in gibibytes", "8Gi"),
        ("512Mi", "memGB", "512Mi"),
        ("1,200,000,000", "bytes", "1200000000"),
        ("1.200.000.000", "bytes", "1200000000"),
        ("1.234,5 MB", "mem", "1234.5M"),
        ("1.2E+10", "bytes", "12G"),
        ("", "mem", None),
        ("NA", "mem", None),
    ],
)
def test_sizes_as_people_write_them(cell, heading, size):
    assert read_size(cell, heading, is_memory=True) == size


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("8", "no unit means bytes"),
        ("0.3", "no whole number of bytes"),
        ("512m", "did you mean 512Mi"),
        ("1,234 MB", "may mean 1234 or 1.234"),
        ("-1Gi", "not a size"),
        ("1.2.3G", "not a size"),
        ("2Pi", "limit of 1Pi"),
    ],
)
def test_sizes_that_are_refused(cell, said):
    with pytest.raises(ValueError, match=said):
        read_size(cell, "mem", is_memory=True)
