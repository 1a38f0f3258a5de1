"""`submit --dry-run`: the job that a file and a sheet make."""

import json

import pytest
import yaml

from memoryaware.api.spec import Spec
from support.manifests import as_batch_job, container, job

SHEET = "sample\tmem\tsize\n007\t64Mi\t1G\ny\t\t1e3\n"


@pytest.fixture
def submit(maj, tmp_path):
    def submit(manifest, *flags, sheet=SHEET):
        (tmp_path / "job.yaml").write_text(manifest if isinstance(manifest, str) else yaml.safe_dump(manifest))
        return maj("submit", "-f", tmp_path / "job.yaml", "--each", "-", *flags, stdin=sheet)

    return submit


def test_a_row_becomes_a_task(submit):
    flags = "--memory-column=mem", "--input-size-column=size", "--parallelism=8", "--name=batch-2", "--max=2Gi"
    result = submit(job("true", completions=40), *flags, "--dry-run", "-n", "lab")
    made = yaml.safe_load(result.out)
    assert made["metadata"] == {"name": "batch-2", "namespace": "lab"}
    assert made["spec"]["tasks"] == [
        {"name": "007", "memory": "64Mi", "inputSize": "1G", "env": {"SAMPLE": "007", "MEM": "64Mi", "SIZE": "1G"}},
        {"name": "y", "inputSize": "1000", "env": {"SAMPLE": "y", "MEM": "", "SIZE": "1e3"}},
    ]
    spec = Spec.model_validate(made["spec"])
    assert (spec.completions, spec.parallelism, spec.backoff_limit_per_index, spec.memory.max) == (None, 8, 1, 2 << 30)
    assert "gives 2 tasks (007 to y), below the header on line 1" in result.err
    assert "replace the tasks of" in result.err


def test_text_that_kubectl_would_read_as_another_type_is_quoted(submit):
    out = submit(job("true"), "--dry-run", sheet="id,a,b,c,d\ny,008,1e3,0o7,0_x1\n").out
    assert all(f": '{each}'" in out for each in ("y", "008", "1e3", "0o7", "0_x1"))


def test_a_live_plain_job_brings_its_settings_and_nothing_of_its_life(submit):
    plain = as_batch_job(job("true", backoffLimit=0, ttlSecondsAfterFinished=60), adopted=True)
    plain["metadata"] |= {"uid": "u", "labels": {"team": "a", "controller-uid": "u"}}
    plain["metadata"]["annotations"] |= {"memoryaware.dev/profile": "align", "why": "x"}
    plain["spec"] |= {"selector": {"matchLabels": {"controller-uid": "u"}}, "completions": 1}
    plain["spec"]["template"]["metadata"] = {"labels": {"controller-uid": "u"}}
    result = submit(plain | {"status": {"succeeded": 1}}, "--dry-run", "-o", "json")
    made = json.loads(result.out)
    assert (made["kind"], made.keys()) == ("MemoryAwareJob", {"apiVersion", "kind", "metadata", "spec"})
    assert made["metadata"] == {"name": "job", "labels": {"team": "a"}, "annotations": {"why": "x"}}
    assert made["spec"].keys() == {"template", "memory", "backoffLimit", "ttlSecondsAfterFinished", "tasks"}
    assert (made["spec"]["memory"], list(made["spec"]["template"])) == ({"max": "1Gi", "profile": "align"}, ["spec"])
    assert "backoffLimit: 0 counts the failures of all tasks together" in result.err


def test_a_template_may_build_on_a_variable_of_the_sheet(submit):
    assert submit(job(container("true", env=[{"name": "SAMPLE", "value": "/in/$(SAMPLE)"}])), "--dry-run").code == 0


@pytest.mark.parametrize(
    ("manifest", "flags", "said"),
    [
        (as_batch_job(job("true")), (), "add --max"),
        (job("true", cap="48Mi"), ("--memory-column=mem",), "line 2, column 2 (mem): 64Mi is above the job's cap"),
        (job("true"), ("--max=16Mi",), "a pod starts with 32Mi, above the cap of 16Mi"),
        (job(container("true", env=[{"name": "SAMPLE", "value": "test"}])), (), '"main" sets SAMPLE'),
        (job("true", completions=2, indexes="1"), (), "spec.indexes"),
        (job("true", paralelism=2), (), "spec.paralelism"),
        (job("true", parallelism="2"), (), "spec.parallelism"),
        (job("true", pod={"containers": "main"}), (), "spec.template.spec.containers"),
        (job("true"), ("--name=Batch_2",), "--name"),
        (job("true") | {"metadata": {"name": "a", "namespace": "lab"}}, ("-n", "other"), "metadata.namespace"),
        (yaml.safe_dump_all([job("true"), job("true")]), (), "holds 2 jobs"),
        ("kind: Pod", (), "only: Pod"),
        (job("true"), ("--memory-column=sample",), 'line 2, column 1 (sample): "007" is less than 1Mi'),
    ],
)
def test_a_mistake_is_refused_before_any_cluster_is_asked(submit, manifest, flags, said):
    assert said in submit(manifest, *flags).refusal
