"""`convert`: what changes, what stays, and what is refused."""

import json
import textwrap

import pytest
import yaml

from memoryaware.api import names

JOB = """\
# Aligns reads.
apiVersion: batch/v1
kind: Job
metadata:
  name: align # short
spec:
  completions: 20

  # The work.
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: "example/aligner"
          args: ["yes", '0755']
          command:
            - |
              echo ---
          resources: {limits: {memory: 2Gi}}
      volumes:
        - name: keys
          secret: {secretName: keys, defaultMode: 0400}
"""
CRON = "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: nightly}\nspec:\n  schedule: 0 3 * * *\n  jobTemplate:\n"
CRON += textwrap.indent(JOB[JOB.index("spec:") :], "    ")


@pytest.fixture
def convert(maj):
    return lambda text, *flags, cap="16Gi": maj("convert", "-f", "-", "--max", cap, *flags, stdin=text)


def converted(text):
    return (
        text.replace("batch/v1", names.API_VERSION)
        .replace("kind: Job", f"kind: {names.JOB_KIND}")
        .replace("\nspec:\n", "\nspec:\n  memory:\n    max: 16Gi\n")
    )


@pytest.mark.parametrize("text", [JOB, yaml.safe_dump(yaml.safe_load(JOB))], ids=["typed", "as kubectl indents"])
def test_only_three_things_change(convert, text):
    assert convert(text) == (0, converted(text), "")


def test_every_comment_survives(convert):
    text = textwrap.dedent("""\
        apiVersion: batch/v1 #c1
        kind: Job
        metadata:
          creationTimestamp: null
          #c2 grüße
          name: x
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
              - name: m
                image: "b #no comment"
                command: [
                  #c3
                  x, #c4
                  y1
                ]
                args:
                - | #c5
                  x # nor this
                - #c6
                  z
        status: {}
        #c7
        """)
    out = convert(text).out
    assert [out.count(each) for each in (*(f"#c{n}" for n in range(1, 8)), "#no", "# nor", "grüße")] == [1] * 10
    assert yaml.safe_load(out)["spec"]["template"] == yaml.safe_load(text)["spec"]["template"]


def test_other_documents_pass_as_typed(convert):
    before = "# Licence\n---\nkind:   ConfigMap\ndata: {a: Job}\n--- # the job\n"
    after = "---\napiVersion: batch.volcano.sh/v1alpha1\nkind: Job\n"
    assert convert(before + JOB + after).out == before + converted(JOB) + after


def test_a_cronjob_opts_in_through_its_job_template(convert):
    result = convert(CRON)
    cron = yaml.safe_load(result.out)
    assert cron["kind"] == "CronJob"
    assert cron["spec"]["jobTemplate"]["metadata"] == {"annotations": {"memoryaware.dev/max": "16Gi"}}
    assert cron["spec"]["jobTemplate"]["spec"]["managedBy"] == names.MANAGED_BY
    assert "# The work." in result.out
    assert convert(result.out, cap="32Gi").out == result.out.replace("16Gi", "32Gi")


@pytest.mark.parametrize(
    ("text", "flags"),
    [(JOB.replace("# short", "\n  annotations: {helm.sh/hook: pre-install}"), []), (JOB, ["--managed-by"])],
    ids=["hook", "asked"],
)
def test_a_job_can_stay_a_job(convert, text, flags):
    job = yaml.safe_load(convert(text, *flags, cap="17179869184").out)
    assert (job["kind"], job["spec"]["managedBy"]) == ("Job", names.MANAGED_BY)
    assert job["metadata"]["annotations"]["memoryaware.dev/max"] == "17179869184"


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_what_the_cluster_added_is_taken_off(convert, dump):
    job = yaml.safe_load(JOB)
    identity = {"controller-uid": "u", "batch.kubernetes.io/controller-uid": "u", "job-name": "align"}
    job["metadata"] |= {"uid": "u", "resourceVersion": "7", "labels": identity | {"team": "a"}}
    job["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
    job["spec"] |= {"selector": {"matchLabels": dict(identity)}, "manualSelector": False}
    job["spec"]["template"]["metadata"] = {"creationTimestamp": None, "labels": dict(identity)}
    live = {"apiVersion": "v1", "kind": "List", "items": [job | {"status": {"failed": 1}}]}
    expected = yaml.safe_load(converted(JOB))
    expected["metadata"]["labels"] = {"team": "a"}
    assert yaml.safe_load(convert(dump(live)).out)["items"] == [expected]


def test_the_output_has_the_inputs_form_unless_told(convert):
    expected, as_json = yaml.safe_load(converted(JOB)), json.dumps(yaml.safe_load(JOB))
    assert json.loads(convert(as_json).out) == json.loads(convert(JOB, "-o=json").out) == expected
    assert yaml.safe_load(convert(as_json, "-o", "yaml").out) == expected
    assert convert(JOB.replace("\n", "\r\n").encode("utf-16")).out == converted(JOB)


@pytest.mark.parametrize(
    ("cap", "said"),
    [
        ("16GB", "did you mean 16Gi?"),
        ("512m", "did you mean 512Mi?"),
        ("16", "means bytes"),
        ("-1Gi", "not a size"),
        ("2Pi", "limit of 1Pi"),
        ("1Gi", 'below the 2Gi that a pod of Job "align" starts with'),
    ],
)
def test_a_bad_cap_is_refused(convert, cap, said):
    line = convert(JOB, cap=cap).refusal
    assert line.startswith("error: --max: ")
    assert said in line


BAD = {
    "spec.completion: is not a field": JOB.replace("completions", "completion"),
    "spec.completions: Input should be less": JOB.replace("20", "100001"),
    "spec.jobTemplate.spec.template.spec.containers[0].resources.limits.memory": CRON.replace("2Gi", "2GB"),
    "spec.completions: Input should be a valid integer": JOB.replace("20", '"20"'),
    "metadata.name: is required": JOB.replace("name: align", ""),
    "spec.managedBy": JOB + "  managedBy: kueue.x-k8s.io/multikueue\n",
    "apiVersion: must be batch/v1": CRON.replace("batch/v1", "batch/v1beta1"),
    "helm template": JOB.replace("align #", "{{ .Release.Name }} #"),
    "line 26": "a: b\n---\n" + JOB + "  completions: 3\n",
    "spec: must be an object": "apiVersion: batch/v1\nkind: Job",
    "only: MemoryAwareJob": converted(JOB),
}


@pytest.mark.parametrize("said", BAD)
def test_a_bad_manifest_gets_one_line(convert, said):
    assert said in convert(BAD[said]).refusal
