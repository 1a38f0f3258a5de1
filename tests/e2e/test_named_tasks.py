"""From a sample sheet to named tasks and back, as kubectl runs it."""

import csv
import io
import json

import pytest
import yaml

from memoryaware.api.tasks import MAX_NAMED_TASKS
from support.manifests import container, job
from support.running import ROOT
from testbed import PYTHON, ApiError, wait_for

EXAMPLE = ROOT / "examples/sample-sheet"


@pytest.fixture
def maj(space):
    yield lambda *arguments, **options: space.kubectl("maj", *arguments, **options)
    space.api.delete(space.path("memoryaware.dev/v1alpha1", "MemoryAwareJob"))


def outcomes(maj, name, *fields):
    rows = csv.DictReader(io.StringIO(maj("status", name, "-o", "csv").stdout))
    return {row["name"]: tuple(row[field] for field in fields) for row in rows}


@pytest.mark.main_case
def test_the_example_does_what_its_comment_says(space, maj):
    space.cluster.ensure_image(PYTHON)
    submit = "submit", "-f", EXAMPLE / "job.yaml", "--each", EXAMPLE / "samples.tsv", "--watch"
    submit += "--memory-column", "memory", "--input-size-column", "bases"
    first = maj(*submit, check=False)
    assert (first.returncode, "adenovirus" in first.stdout) == (1, True), first.stderr
    expected = {
        **dict.fromkeys(("phage-007", "plasmid", "mitochondrion"), ("Succeeded", "", "1", "64Mi")),
        "e-coli": ("Succeeded", "", "2", "128Mi"),
        "yeast": ("Succeeded", "", "1", "400Mi"),
        "adenovirus": ("Failed", "ApplicationError", "1", "64Mi"),
    }
    assert outcomes(maj, "kmers", "outcome", "cause", "attempts", "size") == expected
    assert maj("logs", "kmers", "--task", "phage-007").stdout == "phage-007: 1980 distinct 21-mers\n"
    assert "(task e-coli, attempt 1)" in space.job("kmers").wait_for_event("OOMKilled")["message"]

    profile = space.path("memoryaware.dev/v1alpha1", "MemoryProfile", "kmers")
    wait_for(lambda: space.find(profile)["status"]["runs"] == 5, what="the profile to have every run")
    assert "exists already" in maj(*submit, check=False).stderr
    assert maj(*submit, "--name", "kmers-2", check=False).returncode == 1
    expected["e-coli"] = ("Succeeded", "", "1", "128Mi")
    assert outcomes(maj, "kmers-2", "outcome", "cause", "attempts", "size") == expected


def test_cells_stay_text_and_chosen_tasks_run_again_with_a_mended_template(space, maj, tmp_path):
    def template(script):
        written = container(f'printf "%s|" "$MEMORYAWARE_TASK" "$NOTE" "$0"; {script}', args=["$(NOTE)"])
        (tmp_path / "job.yaml").write_text(yaml.safe_dump(job(written, name="sheet", backoffLimitPerIndex=0)))
        return tmp_path / "job.yaml"

    sheet = 'sample,note\n007,"$(SAMPLE) $$ ü, x"\nbad input,b\nbug,c\n'
    file = template("[ $SAMPLE = 007 ]")
    assert maj("submit", "-f", file, "--each", "-", "--parallelism=3", "-w", input=sheet, check=False).returncode == 1
    assert maj("logs", "sheet", "-t", "007", "-f").stdout == "007|$(SAMPLE) $$ ü, x|$(SAMPLE) $$ ü, x|"
    pods = space.job("sheet").pods()
    assert [pod["metadata"]["annotations"]["memoryaware.dev/task"] for pod in pods] == ["007", "bad input", "bug"]

    again = maj("retry", "sheet", "--task", "bug", "-f", template("true"))
    assert "still without success: 1 task (bad input)" in again.stderr
    assert space.job("sheet-retry-1").succeed()["progress"] == "1/1"
    assert outcomes(maj, "sheet-retry-1", "outcome", "NOTE") == {"bug": ("Succeeded", "c")}


@pytest.mark.main_case
@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"tasks": [{"name": "a"}], "completions": 1}, r"spec\.completions.*left out with tasks"),
        ({"tasks": []}, r"spec\.tasks.*at least 1"),
        ({"tasks": [{"name": str(at)} for at in range(MAX_NAMED_TASKS + 1)]}, r"spec\.tasks.*at most 10000"),
        ({"tasks": [{"name": "a"}, {"env": {}}]}, r"spec\.tasks\[1\]\.name"),
        ({"tasks": [{"name": "a\nb"}]}, r"spec\.tasks\[0\]\.name"),
        ({"tasks": [{"name": "a", "memory": "8GB"}]}, r"spec\.tasks\[0\]\.memory"),
        ({"tasks": [{"name": "a", "env": {"N": 7}}]}, r"spec\.tasks\[0\]\.env\.N"),
        ({"tasks": [{"name": "a", "inputsize": 7}]}, r"unknown field.*spec\.tasks\[0\]\.inputsize"),
    ],
)
def test_the_api_server_refuses_and_names_the_field(space, spec, said):
    with pytest.raises(ApiError, match=said):
        space.run(job("true", **spec))


@pytest.mark.main_case
def test_the_longest_list_is_taken_and_cannot_be_changed(space):
    tasks = [{"name": f"s{at}", "memory": f"{100 + at}Mi"} for at in range(MAX_NAMED_TASKS)]
    long = space.run(job("true", cap="16Gi", tasks=tasks, completionMode="Indexed", indexes="5-9999", suspend=True))
    status = long.wait_for_reason("Suspended")
    assert (status["progress"], len(json.dumps(status)) < 4096) == ("0/9995", True)
    long.change(parallelism=2)
    other_ledger = {"status": {"ledger": "other"}}
    for change in ({"spec": {"tasks": [*tasks[:-1], {"name": "x"}]}, **other_ledger}, {"spec": {"tasks": None}}):
        with pytest.raises(ApiError, match=r"spec\.tasks.*immutable"):
            space.api.patch(long.path, change)
