"""`kubectl maj replay`."""

import gzip
import json

import pytest

TRACE = "task_id\tname\tstatus\tmemory\tpeak_rss\trealtime\trchar\n" + "".join(
    f"{n}\talign (s{n})\tCOMPLETED\t16 GB\t{500 * (1 + n % 7)} MB\t1h\t{1 + n % 7} GB\n" for n in range(80)
)


def rows(result):
    assert result.code == 0, result.err
    return {row["policy"]: row for row in json.loads(result.out)}


def test_a_nextflow_trace_shows_what_each_setting_saves_on_nodes(maj):
    found = rows(maj("replay", "--nodes", "2x32Gi", "-o", "json", "-", stdin=TRACE))
    assert found["as written"]["hours"] == found["shrink: None"]["hours"] == 20
    assert found["shrink: Requests"]["hours"] < 8


def test_with_cpus_counted_the_gain_ends_where_the_cores_do_and_without_it_is_called_an_upper_bound(maj):
    trace = TRACE.replace("task_id", "cpus\ttask_id").replace("\n", "\n4\t").removesuffix("4\t")
    counted, not_counted = (
        maj("replay", "--nodes", "2x32Gi", *flags, "-o", "json", "-", stdin=trace) for flags in (("--cpus", "8"), ())
    )
    assert {row["hours"] for row in rows(counted).values()} == {20}
    assert rows(not_counted)["shrink: Requests"]["hours"] < 8
    assert "upper bound" in not_counted.err and "upper bound" not in counted.err


def test_input_sizes_are_used_when_their_column_is_named(maj):
    without, given = (
        rows(maj("replay", "-o", "json", "-", *flags, stdin=TRACE))["shrink: RequestsAndLimits"]["waste"]
        for flags in ((), ("--input-size-column", "rchar"))
    )
    assert given < 0.8 * without


def test_the_table_comes_with_what_was_left_out_and_what_was_assumed(maj, tmp_path):
    (tmp_path / "trace.txt").write_text(TRACE + "81\talign (x)\tFAILED\t16 GB\t-\t1s\t-\n")
    result = maj("replay", "--per-file", "--cap", "3Gi", tmp_path / "trace.txt", tmp_path / "trace.txt")
    assert result.out.count("trace.txt: 80 tasks\n") == 2
    assert "2 files: 160 tasks\n" in result.out
    assert "trace.txt: left out 1 row that did not succeed" in result.err
    assert "22 tasks needed more than --cap, and never succeeded" in result.err
    assert "With no nodes nothing is evicted" in result.err


@pytest.mark.parametrize(
    ("flags", "stdin", "message"),
    [
        (["--nodes", "64Gi"], TRACE, "--nodes: give from 1 to 1,000 nodes and their size, as in 4x64Gi"),
        (["--nodes", "0x64Gi"], TRACE, "--nodes: give from 1"),
        (["--nodes", "1001x64Gi"], TRACE, "--nodes: give from 1"),
        (["--nodes", "4x64"], TRACE, "--nodes: give a size from 128Mi to 1Pi, such as 64Gi, not '64'"),
        (["--cpus", "8"], TRACE, "give --nodes too"),
        (
            ["--nodes", "4x64Gi", "--cpus", "8"],
            TRACE,
            "standard input: --cpus needs each task's cores in a column cpus",
        ),
        (["--cap", "lots"], TRACE, "--cap: give a size"),
        (["--nodes", "4x64Gi", "--in-flight", "4"], TRACE, "not both"),
        (["--no-input-sizes", "--input-size-column", "rchar"], TRACE, "not both"),
        (["--per-file", "-o", "json"], TRACE, "--per-file is for tables"),
        ([], TRACE.replace("peak_rss", "cpus"), "standard input: line 1: no column peak_bytes or peak_rss"),
        ([], gzip.compress(TRACE.encode()), "unpack it first"),
        ([], b"\1\2\3" * 9, "no header"),
        ([], b"", "no header"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\t" not in value else "",
)
def test_bad_input_is_refused_in_one_line(maj, flags, stdin, message):
    assert message in maj("replay", *flags, "-", stdin=stdin).refusal


@pytest.mark.parametrize("trace", [TRACE.replace("memory", "disk"), TRACE.replace("\t16 GB", "\t-")], ids=range(2))
def test_a_trace_with_no_requests_gives_its_peaks_and_the_field_to_add(maj, trace):
    result = maj("replay", "-", stdin=trace)
    assert (result.code, result.out.splitlines()[1].split()) == (0, ["align", "80", "2000Mi", "3500Mi"])
    assert "add memory to Nextflow's trace.fields" in result.err
    assert json.loads(maj("replay", "-", "-o", "json", stdin=trace).out) == [
        {"process": "align", "tasks": 80, "medianPeakBytes": 2000 << 20, "largestPeakBytes": 3500 << 20}
    ]


def test_a_file_past_the_limit_is_refused(maj, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate((64 << 20) + 1)
    assert "larger than the limit of 64MiB" in maj("replay", tmp_path / "large").refusal
