"""Reading Nextflow traces and plain tables of tasks."""

import pytest

from memoryaware.api.quantity import GI, MI
from memoryaware.cli.text_files import decode
from memoryaware.replay.records import TraceError
from memoryaware.replay.traces import Task, parse_trace
from memoryaware.replay.units import parse_duration, parse_size

HEADER = "process,requested_bytes,peak_bytes,runtime_seconds\n"
TABLE = HEADER + "align,4294967296,1610612736,90.5\nsort,1073741824,536870912,3723\n"
NEXTFLOW = (
    "task_id\tname\tstatus\tattempt\tstart\tmemory\tpeak_rss\trealtime\n"
    "2\tsort (a)\tFAILED\t1\t2024-05-17 09:31:00.000\t1 GB\t-\t5s\n"
    "3\tsort (a)\tCOMPLETED\t2\t2024-05-17 09:32:00.000\t2 GB\t512 MB\t1h 2m 3s\n"
    "1\talign (a)\tCACHED\t1\t2024-05-17 09:30:00.000\t4 GB\t1.5 GB\t1m 30s 500ms\n"
)
RAW_NEXTFLOW = (
    "process\tstatus\tstart\tmemory\tpeak_rss\trealtime\n"
    "sort\tCOMPLETED\t1715938260000\t1073741824\t536870912\t3723000\n"
    "align\tCOMPLETED\t1715938200000\t4294967296\t1610612736\t90500\n"
)
CURVES = "process,requested_bytes,input_bytes,mib_every_2_s\n"
TASKS = [Task("align", 4 * GI, 1536 * MI, 90.5), Task("sort", GI, 512 * MI, 3723)]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(TABLE.encode(), id="table"),
        pytest.param(NEXTFLOW.encode(), id="nextflow"),
        pytest.param(RAW_NEXTFLOW.encode(), id="raw nextflow"),
        pytest.param(TABLE.replace("\n", "\r\n").encode("utf-8-sig"), id="windows"),
        pytest.param(NEXTFLOW.encode("utf-16"), id="utf-16"),
        pytest.param(TABLE.replace(",", ";").replace(".", ",").encode(), id="semicolons and decimal commas"),
        pytest.param(f"Last week\n\n{TABLE},,,\n# end\n{HEADER}".encode(), id="title, blanks and a repeated header"),
        pytest.param(NEXTFLOW.replace("FAILED\t1", "FAILED\t1.0").encode(), id="attempt with a decimal point"),
        pytest.param(f"{TABLE}Total,5368709120,2147483648,3813.5\n".encode(), id="row of totals"),
        pytest.param(NEXTFLOW.replace("sort (a)", "sort\xa0(a)", 1).encode(), id="no-break space"),
        pytest.param(TABLE.replace("peak_bytes", '"Peak Bytes"').encode(), id="retyped heading"),
    ],
)
def test_every_form_gives_the_same_tasks(content: bytes) -> None:
    assert parse_trace("".join(decode([content], "trace", "utf-8"))).tasks == TASKS


def test_a_tag_may_hold_the_separator() -> None:
    assert parse_trace(NEXTFLOW.replace("\t", ";").replace("(a)", "(min:1;max:2;x)")).tasks == TASKS


SCRIPT = '\n    printf "a\tb\n" \\\n\t\t\t\t\t\t\t\t\t\tx, y\n\n    # "done\n    '


@pytest.mark.parametrize("at", range(9))
@pytest.mark.parametrize("more", [{}, {"queue": "-", "env": "A=1\nB=2\n"}], ids=["script", "and env"])
def test_a_script_may_have_lines_tabs_and_quotes(at: int, more: dict[str, str]) -> None:
    header, *rows = (line.split("\t") for line in NEXTFLOW.splitlines())
    free = {"script": SCRIPT} | more
    lines = [header[:at] + list(free) + header[at:], *(row[:at] + list(free.values()) + row[at:] for row in rows)]
    assert parse_trace("".join("\t".join(cells) + "\n" for cells in lines)).tasks == TASKS


@pytest.mark.parametrize(
    ("fields", "first", "second"), [("process,tag,attempt", "A,s,1", "A,s,2"), ("name", "A (s)", "A (s)")]
)
def test_a_retry_counts_as_written_at_its_first_request(fields, first, second):
    rows = f"{first},FAILED,4 GB,-,1m\n{second},COMPLETED,8 GB,5 GB,1m\n"
    (task,) = parse_trace(f"{fields},status,memory,peak_rss,realtime\n{rows}").tasks
    assert task.requested == 4 * GI


def test_rows_that_are_left_out_are_counted() -> None:
    assert parse_trace(NEXTFLOW).skipped == {"that did not succeed": 1}
    assert parse_trace(TABLE + "a,-,1Mi,1\na,1Gi,NA,1\na,1Gi,1Mi,\n") == (
        TASKS,
        {"without a memory request": 1, "without a peak or a runtime": 2},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (HEADER, "nothing follows the header"),
        ("name\tmemory\trealtime\n", "no column peak_bytes or peak_rss; in Nextflow, add it to trace.fields"),
        (HEADER + "a,16,3.2,1840\n", "line 2, column requested_bytes: '16' is too small"),
        (HEADER + "a,16 GB,3.2,1840\n", "line 2, column peak_bytes: '3.2' is too small"),
        ("process,memory,peak_rss,duration\na,16 GB,3 GB,1840\n", "line 2, column duration: '1840' has no unit"),
        ("tag;process;memory;peak_rss;realtime\na;b;P;4 GB;1 GB;1s\n", "line 2, .* if a tag holds the separator"),
        ('tag,process,memory,peak_rss,realtime\n"x,A,4G,1G,1m\n5",A,4G,1G,1m\n', "line 2: a quote joins"),
        (
            "name,status,peak_rss,realtime,script\nA (a),COMPLETED,1G,1m,\n  run\nA (b,c),COMPLETED,1G,1m,\n",
            "line 4: this looks like a task",
        ),
        (HEADER + "a,lots,1,1\n", "line 2, column requested_bytes: 'lots' is not a size"),
        (HEADER + "a,1,-5,1\n", "line 2, column peak_bytes"),
        (HEADER + 'a,1,1,"1,234"\n', "line 2, column runtime_seconds"),
        (CURVES + "a,1Gi,5,1 2.5\n", "line 2, column mib_every_2_s: '1 2.5' is not a list of whole MiB"),
        (CURVES + "a,1Gi,big,1\n", "line 2, column input_bytes: 'big' is not a size"),
        (HEADER + ",1,1,1\n", "names no process"),
        (TABLE + "a,1\n", "line 4, column peak_bytes: the row ends before it"),
        (HEADER + "a,1,1,1,5\n", "the header has only 4 columns"),
        (RAW_NEXTFLOW.replace("90500", "90.500"), "line 3, column realtime: '90.500' is ambiguous"),
        (NEXTFLOW.replace("FAILED\t1", "FAILED\tfirst"), "line 2, column attempt"),
        (NEXTFLOW.replace("CACHED", "DONE"), "line 4, column status"),
        (NEXTFLOW.replace("2024-05-17", "05/06/2024"), "line 3, column start"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(text: str, message: str) -> None:
    with pytest.raises(TraceError, match=message):
        parse_trace(text)


@pytest.mark.parametrize(
    ("text", "size"),
    [("0", 0), ("1.5 GB", 1536 * MI), ("1,5 GB", 1536 * MI), ("2Gi", 2 * GI), ("1,048,576", MI), ("1E+9", 10**9)],
)
def test_sizes(text: str, size: int) -> None:
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("250ms", 0.25),
        ("1d 1h", 90000),
        ("2.5s", 2.5),
        ("1500", 1.5),
        *((text, 1.0905) for text in ("1,090.5", "1.090,5", "1 090,5")),
    ],
)
def test_durations(text: str, seconds: float) -> None:
    assert parse_duration(text, 0.001) == pytest.approx(seconds)


def test_a_curve_gives_the_peak_and_the_runtime() -> None:
    trace = parse_trace(CURVES + "a,1Gi,0,10 30 20\na,1Gi,-,7\na,1Gi,5,\n")
    assert trace.tasks == [Task("a", GI, 30 * MI, 6, 0, (10, 30, 20)), Task("a", GI, 7 * MI, 2, None, (7,))]
    assert trace.skipped == {"without a peak or a runtime": 1}


def test_a_curve_of_several_days_fits_in_its_cell() -> None:
    assert parse_trace(CURVES + "a,1Gi,5," + "512 " * 100_000).tasks[0].seconds == 200_000


def test_input_sizes_come_from_the_column_that_is_named() -> None:
    trace = "name\tmemory\tpeak_rss\trealtime\trchar\nsort (a)\t2 GB\t1 GB\t5s\t3 GB\n"
    assert parse_trace(trace).tasks[0].input_size is None
    assert parse_trace(trace, "RChar").tasks[0].input_size == 3 * GI
    assert parse_trace(CURVES + "a,1Gi,big,1\n", input_sizes=False).tasks[0].input_size is None
    with pytest.raises(TraceError, match="line 1: no column 'reads' for the input sizes"):
        parse_trace(trace, "reads")
