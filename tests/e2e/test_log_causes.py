"""Causes that only a real log shows, for the operator and for `explain`."""

import json
import subprocess
import sys
from pathlib import Path

from support.manifests import container, job
from support.spaces import history
from testbed import wait_for

# One line of progress frames, far longer than the termination message, follows the error.
BURIED = (
    'echo "_duckdb.OutOfMemoryException: Out of Memory Error: failed to allocate data of size 16.0 MiB"; '
    'for i in $(seq {frames}); do printf "\\r$i%% done"; done; exit 1'
)
SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {"medium": "Memory", "sizeLimit": "4Mi"}}]}


def test_a_progress_bar_does_not_hide_the_error(space):
    status = space.run(job(BURIED.format(frames=25), cap="64Mi", backoffLimit=0)).fail()
    assert history(status) == [("RuntimeOutOfMemory", "32Mi"), ("RuntimeOutOfMemory", "64Mi")]


def test_a_full_volume_is_named(space):
    main = container(
        "dd if=/dev/zero of=/scratch/x bs=1M count=8", volumeMounts=[{"name": "scratch", "mountPath": "/scratch"}]
    )
    status = space.run(job(main, pod=SCRATCH, backoffLimit=0)).fail()
    assert history(status) == [("VolumeFull", "32Mi")]
    assert 'volume "scratch"' in status["message"] and "sizeLimit of 4Mi" in status["message"]


def test_a_program_for_no_known_machine_names_the_nodes_architecture(space):
    mounts = [{"name": "bin", "mountPath": "/work"}]
    write = container("printf '\\177ELF\\2\\1\\1' > /work/run; chmod +x /work/run", name="write", volumeMounts=mounts)
    main = container("", command=["/work/run"], volumeMounts=mounts)
    pod = {"volumes": [{"name": "bin", "emptyDir": {}}], "initContainers": [write]}
    status = space.run(job(main, pod=pod, backoffLimit=0)).fail()
    architecture = space.api.get("/api/v1/nodes")["items"][0]["status"]["nodeInfo"]["architecture"]
    assert status["cause"] == "StartFailed"
    assert f"node's architecture is {architecture}" in status["message"]


def test_the_operator_reads_the_log_unless_it_is_told_not_to(space, own_space):
    barred = own_space("--no-read-logs")
    blind, seeing = (each.run(job(BURIED.format(frames=5000), cap="64Mi", backoffLimit=0)) for each in (barred, space))
    status = blind.fail()
    assert history(status, "cause", "confidence") == [("ApplicationError", "Suspected")]
    assert "was not seen" in status["message"]
    status = seeing.fail()
    assert history(status) == [("RuntimeOutOfMemory", "32Mi"), ("RuntimeOutOfMemory", "64Mi")]
    assert "duckdb" not in json.dumps(status)


def test_a_claim_with_no_storage_class_blocks_the_job(space):
    resources = {"requests": {"storage": "1Mi"}}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": resources, "storageClassName": "mistyped"}
    body = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "reads"}, "spec": claim}
    space.api.create(space.path("v1", "PersistentVolumeClaim"), body)
    pod = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "reads"}}]}
    running = space.run(job("true", pod=pod))
    running.wait(lambda status: "mistyped" in status.get("message", ""), "the class to be named")
    running.change(pendingTimeoutSeconds=1)
    status = running.fail()
    assert status["cause"] == "ConfigError"
    assert "mistyped" in status["message"]


def test_explain_reads_logs_and_lists_only_what_is_wrong(space):
    def explain(*arguments, stdin=None):
        command = [Path(sys.executable).parent / "kubectl-maj", "explain", "-o", "json", *arguments]
        done = subprocess.run(command, env=space.cluster.env, input=stdin, capture_output=True, text=True, check=True)
        return {each["pod"]: each["cause"] for each in json.loads(done.stdout) if each["namespace"] == space.name}

    scripts = {"well": "true", "buried": BURIED.format(frames=5000), "other": "echo no >&2; exit 3"}
    for name, script in scripts.items():
        labels = {"job-name": "daily-29000000" if name == "other" else "nightly-29000000"}
        spec = {"restartPolicy": "Never", "containers": [container(script)]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": spec}
        space.api.create(space.path("v1", "Pod"), pod)

    def ended():
        phases = [space.api.get(f"{space.path('v1', 'Pod')}/{name}")["status"]["phase"] for name in scripts]
        return phases == ["Succeeded", "Failed", "Failed"]

    wait_for(ended, 120, "the pods to end")
    wrong = {"buried": "RuntimeOutOfMemory", "other": "ApplicationError"}
    for found in (explain("-n", space.name), explain("-A")):
        assert {name: cause for name, cause in found.items() if name in scripts} == wrong
    assert explain("-n", space.name, "cronjob/nightly") == {"buried": "RuntimeOutOfMemory"}
    described = space.kubectl("describe", "pod", *scripts).stdout
    assert explain("-f", "-", stdin=described) == {"well": "Completed"} | dict.fromkeys(wrong, "ApplicationError")
    space.kubectl("delete", "pod", *scripts)
