"""`convert` never changes what a manifest means without saying so, and `--undo` leads back."""

import json
import textwrap

import pytest
import yaml
from kubernetes.aio.client.models.v1_job_spec import V1JobSpec
from pydantic.alias_generators import to_camel

from memoryaware.api import names
from memoryaware.api.spec import Spec
from support.awkward_yaml import SCALARS, job_with
from unit.cli.test_convert import CRON, JOB, converted

KYAML = """\
---
# Aligns reads: é.
{
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: {
    name: "align", # short
  },
  spec: {
    # The work.
    template: {
      spec: {
        containers: [{
          command: [
            "sh",
            "\\
               a\\n\\
              ",
          ],
          image: "b",
          name: "a",
          resources: {limits: {memory: "1Gi"}},
        }],
        restartPolicy: "Never",
      },
    },
  },
}
"""
DONE = {"conditions": [{"type": "Complete", "status": "True"}]}


@pytest.fixture
def convert(maj):
    return lambda text, *flags: maj("convert", "-f", "-", "--max", "16Gi", *flags, stdin=text)


@pytest.fixture
def undo(maj):
    return lambda text, *flags: maj("convert", "-f", "-", "--undo", *flags, stdin=text)


def job(name="align", metadata=None, pod=None, status=None, **spec):
    body = yaml.safe_load(JOB)
    body["metadata"] = {"name": name, **(metadata or {})}
    body["spec"] |= spec
    body["spec"]["template"]["spec"] |= pod or {}
    return body | ({"status": status} if status else {})


def ours(pod=None, **spec):
    return job(pod=pod, memory={"max": "16Gi"}, **spec) | {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND}


def owned_by(kind):
    return {"uid": "u", "ownerReferences": [{"kind": kind, "name": "nightly", "controller": True}]}


def as_list(dump):
    return lambda items: dump({"apiVersion": "v1", "kind": "List", "items": items})


FORMS = {
    "documents": yaml.safe_dump_all,
    "List": as_list(yaml.safe_dump),
    "JSON": as_list(json.dumps),
    "braces": as_list(lambda value: yaml.safe_dump(value, default_flow_style=True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_jobs_that_would_run_again_are_left_out(convert, form):
    jobs = [
        job("done", status=DONE),
        job("new"),
        job("failed", status={"conditions": [{"type": "Failed", "status": "True"}]}),
        job("scheduled", owned_by("CronJob")),
        job("member", owned_by("JobSet")),
    ]
    result = convert(FORMS[form](jobs))
    (written,) = filter(None, yaml.safe_load_all(result.out))
    assert [(each["kind"], each["metadata"]["name"]) for each in written.get("items", [written])] == [
        (names.JOB_KIND, "new")
    ]
    assert [line.partition(", and a copy")[0] for line in result.err.splitlines()] == [
        'note: Job "done" is left out: it has finished',
        'note: Job "failed" is left out: it has finished',
        'note: Job "scheduled" is left out: CronJob "nightly" owns it',
        'note: Job "member" is left out: JobSet "nightly" owns it',
    ]


def test_a_finished_job_runs_again_only_if_asked(convert):
    finished = yaml.safe_dump(job(metadata={"uid": "u"}, status=DONE))
    assert "--rerun" in convert(finished).refusal
    assert yaml.safe_load(convert(finished, "--rerun").out) == ours()


def scratch(restart_policy, source):
    container = {"name": "main", "image": "i", "resources": {"limits": {"memory": "1Gi"}}}
    mounting = container | {"volumeMounts": [{"name": "work", "mountPath": "/w"}]}
    return {"restartPolicy": restart_policy, "containers": [mounting], "volumes": [{"name": "work", **source}]}


UNLIMITED = {"containers": [{"name": "main", "image": "i"}]}


@pytest.mark.parametrize(
    ("body", "flags", "said"),
    [
        (job(pod=scratch("OnFailure", {"emptyDir": {}})), [], 'volume "work". From now on every retry is a new pod'),
        (job(pod=scratch("OnFailure", {})), ["--managed-by"], "an emptyDir starts empty"),
        (job(pod=scratch("OnFailure", {"persistentVolumeClaim": {"claimName": "c"}})), [], ""),
        (job(pod=scratch("Never", {"emptyDir": {}})), [], ""),
        (job(pod=UNLIMITED), [], 'no memory limit on container "main"'),
        (job(pod=UNLIMITED), ["--managed-by"], "memoryaware.dev/missing-limits: Leave"),
        (job(pod=UNLIMITED | {"resources": {"limits": {"memory": "1Gi"}}}), [], ""),
        (job(suspend=True), [], "use --managed-by"),
        (job(metadata={"uid": "u"}), [], "or both will run"),
    ],
)
def test_a_change_of_behaviour_gets_a_note(convert, body, flags, said):
    result = convert(yaml.safe_dump(body), *flags)
    assert result.code == 0
    assert said in result.err if said else result.err == ""


def test_kueues_job_stays_a_job(convert):
    result = convert(yaml.safe_dump(job(metadata={"labels": {names.KUEUE_QUEUE_LABEL: "q"}}, suspend=True)))
    written = yaml.safe_load(result.out)
    assert (written["kind"], written["spec"]["managedBy"], written["spec"]["suspend"]) == (
        "Job",
        names.MANAGED_BY,
        True,
    )
    assert "Kueue" in result.err


def test_awkward_scalars_mean_what_they_mean_to_kubectl_and_stay_as_typed(convert):
    text = job_with(SCALARS)
    typed = job_with(each for each in SCALARS if not each.startswith(("!!", "&", "{<<")))
    assert convert(typed) == (0, converted(typed), "")
    read = json.loads(convert(text, "-o", "json").out)["spec"]["template"]["awkward"]
    assert json.dumps(read) == json.dumps(list(SCALARS.values()))


def test_kyaml_keeps_its_layout(convert):
    expected = KYAML.replace("batch/v1", names.API_VERSION).replace('"Job"', f'"{names.JOB_KIND}"')
    expected = expected.replace("\n  spec: {\n", '\n  spec: {\n    memory: {\n      max: "16Gi",\n    },\n')
    assert convert(KYAML) == (0, expected, "")
    live = KYAML.replace("# short\n", '# short\n    uid: "u",\n').replace(
        "\n}\n", "\n  status: {\n    active: 1,\n  },\n}\n"
    )
    assert convert(live).out == expected


def test_an_edit_does_not_spread_through_an_anchor(convert):
    shared = textwrap.indent(JOB[JOB.index("  completions") :], "  ")
    text = f"kind: List\nitems:\n- apiVersion: batch/v1\n  kind: Job\n  metadata: {{name: a}}\n  spec: &spec\n{shared}"
    text += "- {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, spec: *spec}\n"
    result = convert(text)
    assert ["memory" in each["spec"] for each in yaml.safe_load(result.out)["items"]] == [True, False]
    assert "without its anchors" in result.err


def test_anchors_that_the_edit_does_not_touch_stay(convert):
    text = JOB.replace('"example/aligner"', '&image "example/aligner"').replace(
        "secretName: keys", "secretName: *image"
    )
    assert convert(text) == (0, converted(text), "")


@pytest.mark.parametrize("command", [["explain"], ["convert", "--max=1Gi"], ["convert", "--undo"]])
@pytest.mark.parametrize("anchored", ['&big "{}"', '&big ["{}"]'])
def test_aliases_count_by_bytes(maj, command, anchored):
    text = f"{JOB}big: {anchored.format('x' * 200_000)}\nmany: [{'*big,' * 10_000}]\n"
    assert "aliases that expand past the limit of 8MiB" in maj(*command, "-f", "-", stdin=text).refusal


@pytest.mark.parametrize("flags", [[], ["--managed-by"]])
@pytest.mark.parametrize("text", [JOB, CRON, KYAML, json.dumps(job(), indent=2) + "\n"], ids=range(4))
def test_undo_gives_back_the_same_text(convert, undo, text, flags):
    assert undo(convert(text, *flags).out) == (0, text, "")


def test_undo_takes_off_our_settings_and_no_others(undo):
    kept = {"team": "a", names.IGNORE_ANNOTATION: "true"}
    annotations = {"memoryaware.dev/max": "1Gi", "memoryaware.dev/factor": "3", **kept}
    result = undo(yaml.safe_dump(job(metadata={"annotations": annotations}, managedBy=names.MANAGED_BY)))
    assert yaml.safe_load(result.out) == job(metadata={"annotations": kept})


def running(script):
    return {"containers": [{"name": "main", "image": "i", "command": ["sh", "-c", script]}]}


@pytest.mark.parametrize(
    ("body", "expected", "said"),
    [
        (ours({"restartPolicy": None}, disruptionLimit=3), job(), "restartPolicy: Never"),
        (ours(backoffLimitPerIndex=1), job(backoffLimitPerIndex=1, completionMode="Indexed"), "backoffLimitPerIndex"),
        (
            ours(running("run $JOB_COMPLETION_INDEX")),
            job(pod=running("run $JOB_COMPLETION_INDEX"), completionMode="Indexed"),
            "needs for JOB_COMPLETION_INDEX",
        ),
        (
            ours(running("java -Xmx${MEMORYAWARE_HEAP_MIB}m")),
            job(pod=running("java -Xmx${MEMORYAWARE_HEAP_MIB}m")),
            "MEMORYAWARE_HEAP_MIB, which only the operator sets",
        ),
    ],
)
def test_undo_keeps_the_meaning_or_says_why_not(undo, body, expected, said):
    result = undo(yaml.safe_dump(body))
    assert yaml.safe_load(result.out) == expected
    assert said in result.err


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (ours(indexes="3"), "spec.indexes: a Job has nothing like it"),
        (ours(tasks=[{"name": "a"}]), "spec.tasks: a Job has nothing like it"),
        (ours() | {"spec": 3}, "spec.template.spec: must be an object"),
        (ours() | {"metadata": {"name": "align", **owned_by("Job")}}, 'Job "nightly" owns it'),
        (job(), "holds no MemoryAwareJob, nor a Job or CronJob with managedBy"),
    ],
)
def test_undo_refuses_what_a_job_cannot_do(undo, body, said):
    assert said in undo(yaml.safe_dump(body)).refusal


def test_either_a_cap_or_undo_is_needed(maj):
    assert "--max" in maj("convert", "-f", "-", stdin=JOB).refusal
    assert "--undo" in maj("convert", "-f", "-", "--undo", "--max=1Gi", stdin=JOB).refusal


def test_undo_knows_every_field_that_a_job_lacks(undo):
    on_a_job = set(map(to_camel, V1JobSpec.model_fields))
    for field in {field.alias for field in Spec.model_fields.values()} - on_a_job - {"memory"}:
        result = undo(yaml.safe_dump(ours(**{field: 1})))
        assert f"spec.{field}" in result.err if result.code else yaml.safe_load(result.out) == job(), field
