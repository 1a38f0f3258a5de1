"""`status` and `retry` on a job whose tasks have names."""

import csv
import io

import pytest
import yaml

from memoryaware.api import ledger_format, names
from memoryaware.cli import retry, status_csv, status_view, tasks
from memoryaware.cli.errors import CliError
from memoryaware.cli.record import Record
from memoryaware.cli.selection import Selection
from memoryaware.cli.templates import JobFile
from memoryaware.cli.text_files import read_source
from support.manifests import container, job
from support.planned import Planned, planned

TASKS = [
    {"name": "liver-01", "env": {"SAMPLE": "007", "NOTE": "=HYPERLINK(1)"}},
    {"name": "liver-02", "memory": "50Mi", "env": {"SAMPLE": "b", "name": "x"}},
    {"name": "lung, left"},
    {"name": "skin"},
]


@pytest.fixture(scope="module")
def old():
    """liver-01 succeeds when it has grown, liver-02 reaches the cap, and the others have bad input."""
    run = planned(job("true", cap="100Mi", tasks=TASKS, parallelism=4, backoffLimitPerIndex=0))
    return Record(run.oom(0).end(0).oom(1).oom(1).end(2, 3).end(3, 3).body)


def screen(record):
    attempts = tasks.known_attempts(record)
    return [" ".join(line.plain.split()) for line in status_view.render(record, range(record.task_count), attempts)]


def test_status_shows_names(old):
    lines = screen(old)
    assert "liver-02 1 Failed 2 100Mi ################ OOMKilled MemoryCapReached" in lines
    assert any(line.startswith("lung, left, skin 2 Failed 1 32Mi") for line in lines)
    assert any(line.startswith("liver-02 1 main 50Mi") for line in lines)
    report = tasks.report(old, range(4), tasks.known_attempts(old))
    assert [each["names"] for each in report["tasks"]] == [["liver-02"], ["lung, left", "skin"], ["liver-01"]]
    assert report["attempts"][-1]["task"] == "skin"


def test_many_failed_names_are_listed_below_the_table():
    many = [{"name": f"sample-{number:02}"} for number in range(12)]
    run = planned(job("true", tasks=many, parallelism=12, backoffLimitPerIndex=0))
    for index in range(12):
        run.end(index, 3)
    assert f"Failed of ApplicationError: {', '.join(each['name'] for each in many)}" in screen(Record(run.body))


def rows_of(record, attempts=()):
    out = io.StringIO()
    status_csv.write(out, record, range(record.task_count), list(attempts))
    return list(csv.reader(io.StringIO(out.getvalue())))


def test_csv_has_a_row_a_task_and_no_formula(old):
    peaks = [{"index": 0, "peak": "61Mi"}, {"index": 0, "peak": "9Mi"}]
    assert ["|".join(row) for row in rows_of(old, peaks)] == [
        "name|index|outcome|cause|reason|attempts|size|peak|exitCode|causes|SAMPLE|NOTE|env.name",
        "liver-01|0|Succeeded|||2|64Mi|61Mi||OOMKilled|007|'=HYPERLINK(1)|",
        "liver-02|1|Failed|OOMKilled|MemoryCapReached|2|100Mi||137|OOMKilled|b||x",
        "lung, left|2|Failed|ApplicationError|FailedIndexes|1|32Mi||3|ApplicationError|||",
        "skin|3|Failed|ApplicationError|FailedIndexes|1|32Mi||3|ApplicationError|||",
    ]


def test_csv_of_a_job_that_has_no_names_and_has_not_been_seen():
    assert [row[:3] for row in rows_of(Record(Planned(job("true", completions=2)).body))[1:]] == [
        ["", "0", "NotStarted"],
        ["", "1", "NotStarted"],
    ]


@pytest.mark.parametrize(
    ("selection", "indexes"),
    [
        (Selection(), "1-3"),
        (Selection(tasks=["skin"]), "3"),
        (Selection(tasks=["lung, left"]), "2"),
        (Selection(tasks=["skin,liver-02"]), "1,3"),
        (Selection(tasks=["liver-*"]), "1"),
        (Selection(tasks=["skin"], indexes=["0-1"]), "1,3"),
        (Selection(causes=["oomkilled"]), "1"),
        (Selection(causes=["MemoryCapReached", "ApplicationError"]), "1-3"),
        (Selection(indexes=["1,2"], causes=["ApplicationError"]), "2"),
    ],
)
def test_retry_runs_the_chosen_tasks_that_did_not_succeed(old, selection, indexes):
    spec = retry.next_job(old, None, None, selection)["spec"]
    assert (spec["indexes"], spec["tasks"]) == (indexes, TASKS)


def test_retry_says_what_it_leaves_out(old):
    request = retry.RetryRequest(selection=Selection(tasks=["liver-01", "skin"]))
    new = retry.next_job(old, None, None, request.selection)
    left, done = retry.remarks(old, new, request)
    assert left.endswith("2 tasks (liver-02, lung, left)") and done.endswith("1 task (liver-01)")
    assert not retry.cap_warning(old, new)


@pytest.mark.parametrize(
    ("selection", "said"),
    [
        (Selection(tasks=["liver-2"]), 'no task "liver-2": did you mean "liver-02"'),
        (Selection(tasks=["liver-01"]), "none matches"),
        (Selection(indexes=["skin"]), "a name goes after --task"),
        (Selection(indexes=["4"]), "--index: 4 is not a task"),
        (Selection(causes=["OOM"]), "are: ApplicationError, FailedIndexes, MemoryCapReached, OOMKilled"),
        (Selection(causes=["Disrupted"]), "none matches; their causes are"),
    ],
)
def test_retry_refuses_a_choice_of_nothing(old, selection, said):
    with pytest.raises(CliError, match=said):
        retry.next_job(old, None, None, selection)


def test_a_retry_resumes_at_the_sizes_that_were_reached(old):
    again = planned(retry.next_job(old, "1Gi", None))
    assert {index: again.limit(index) for index in again.live} == {1: "200Mi", 2: "32Mi", 3: "32Mi"}


@pytest.mark.parametrize(("limit", "limits"), [("80Mi", ["200Mi", "80Mi"]), ("16Mi", ["200Mi", "16Mi"])])
def test_a_mended_template_holds_unless_a_task_had_outgrown_it(old, tmp_path, limit, limits):
    (tmp_path / "mended.yaml").write_text(yaml.safe_dump(job(container("true", limit, image="new:2"), cap="2Gi")))
    request = retry.RetryRequest(mended=JobFile(read_source(str(tmp_path / "mended.yaml"), 1 << 20)))
    new = retry.next_job(old, "1Gi", None, None, request.mended)
    again = planned(new)
    assert [again.limit(1), again.limit(2)] == limits
    assert again.live[2]["spec"]["containers"][0]["image"] == "new:2"
    assert "not its memory.max" in retry.remarks(old, new, request)[0]
    assert len(ledger_format.decode(new["metadata"]["annotations"][names.RESUME_ANNOTATION])) == 4
