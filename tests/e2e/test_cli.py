"""kubectl maj, as kubectl runs it, against the operator and real pods."""

import json
import os
import pty
import subprocess
from contextlib import contextmanager, suppress

import yaml

from support.manifests import as_batch_job, container, job
from support.spaces import history
from testbed import wait_for

# Task 0 succeeds, task 1 needs 128Mi, and task 2 has a fault of its own.
THREE_FATES = """echo task $JOB_COMPLETION_INDEX with $MEMORYAWARE_LIMIT_MIB
case $JOB_COMPLETION_INDEX in 1) exec hog 90 >/dev/null;; 2) exit 3;; esac"""


def maj(space, *arguments, **options):
    return space.kubectl("maj", *arguments, **options)


@contextmanager
def started(space, *arguments, stdout=subprocess.PIPE):
    command = ["kubectl-maj", "-n", space.name, *arguments]
    env = space.cluster.env | {"TERM": "xterm", "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(command, env=env, stdout=stdout, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def refusal(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def test_a_failed_array_is_watched_read_and_retried(space):
    first = space.run(job(THREE_FATES, cap="64Mi", completions=3, parallelism=3, backoffLimitPerIndex=0))
    watched = maj(space, "status", first.name, "--watch", check=False)
    assert watched.returncode == 1, watched.stderr
    rows = [" ".join(line.split()) for line in watched.stdout.splitlines()]
    assert "1 1 Failed 2 64Mi ################ OOMKilled MemoryCapReached" in rows
    assert any(row.startswith("1 1 main 32Mi ########........ OOMKilled 137") for row in rows)
    assert "GiB-hours reserved" in watched.stdout or "memoryHours" not in first.status
    assert maj(space, "logs", f"maj/{first.name}", "--index=1", "--attempt=1").stdout == "task 1 with 32\n"

    for kind in ("Pod", "Event"):
        space.api.delete(space.path("v1", kind))
    wait_for(lambda: not first.pods(), what="the pods to go")
    tasks = json.loads(maj(space, "status", first.name, "-o", "json").stdout)["tasks"]
    causes = [(each["indexes"], each["cause"]) for each in tasks]
    assert causes == [("1", "OOMKilled"), ("2", "ApplicationError"), ("0", None)]

    second = space.job(f"{first.name}-retry-1")
    try:
        assert maj(space, "retry", first.name, "--max", "256Mi").stdout.endswith(f"/{second.name} created\n")
        assert "is gone" in refusal(maj(space, "logs", first.name, check=False))
        assert "exists already" in refusal(maj(space, "retry", first.name, check=False))
        attempts = sorted(history(second.fail(), "index", "cause", "limit"))
        assert attempts == [(1, "Completed", "128Mi"), (2, "ApplicationError", "32Mi")]
    finally:
        space.api.delete(space.path("memoryaware.dev/v1alpha1", "MemoryAwareJob"))


def test_a_converted_job_is_followed_from_attempt_to_attempt(space):
    plain = space.run(as_batch_job(job("echo with $MEMORYAWARE_LIMIT_MIB; exec hog 40 >/dev/null", suspend=True)))
    live = space.kubectl("get", "job", plain.name, "-o", "yaml").stdout
    converted = space.cluster.kubectl("maj", "convert", "-f", "-", "--max", "1Gi", input=live).stdout
    ours = space.run(yaml.safe_load(converted))
    screen, terminal = pty.openpty()
    with (
        started(space, "logs", ours.name, "-f") as logs,
        started(space, "status", ours.name, "-w", stdout=terminal) as watch,
    ):
        os.close(terminal)
        assert "Waiting" in logs.stderr.readline()
        shown = os.read(screen, 4096)
        ours.change(suspend=False)
        with suppress(OSError):  # Linux reports the end of a terminal as an error
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        assert (logs.stdout.read(), logs.wait(), watch.wait()) == ("with 32\nwith 64\n", 0, 0)
    assert "░" * 30 in shown.decode()
    assert "Succeeded on attempt 2, with 64Mi." in shown.decode()
    assert b"\x1b[3" not in shown, "a colour, in spite of NO_COLOR"


def test_explain_takes_any_pod_with_whatever_rights_there_are(space, tmp_path):
    for name, written in {"oom": container("exec hog 90"), "huge": container("true", "900Gi")}.items():
        metadata, spec = {"name": name, "labels": {"case": "cli"}}, {"restartPolicy": "Never", "containers": [written]}
        space.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(yaml.safe_dump(_pod_reader(space)))
    wait_for(lambda: space.find(space.path("v1", "Pod", "oom"))["status"]["phase"] == "Failed", what="the kill")
    wait_for(lambda: space.find(space.path("v1", "Pod", "huge"))["status"].get("conditions"), what="the scheduler")

    huge, oom = json.loads(maj(space, "explain", "-l", "case=cli", "-o", "json").stdout)
    assert (oom["cause"], oom["moreMemoryHelps"]) == ("OOMKilled", True)
    assert (huge["cause"], huge["confidence"]) == ("NoNodeFits", "Confirmed")
    assert "900Gi" in huge["message"]
    assert "allocatable" in huge["message"]

    limited = space.cluster.kubectl("maj", "--kubeconfig", kubeconfig, "explain", "oom")
    assert limited.stdout.startswith("oom: OOMKilled (Confirmed)\n")
    assert "judged without Events or nodes" in limited.stderr
    denied = refusal(maj(space, "status", "any", "--kubeconfig", kubeconfig, check=False))
    assert denied.startswith("error: no permission: ")


def test_explain_names_the_quota_that_refuses_a_jobs_pods(own_space):
    space = own_space()
    space.add_quota({"limits.memory": "16Mi"})
    refused = space.run(as_batch_job(job("true")))
    refused.wait_for_event("FailedCreate")
    for subject in ([f"job/{refused.name}"], []):
        (entry,) = json.loads(maj(space, "explain", *subject, "-o", "json").stdout)
        assert (entry["pod"], entry["cause"]) == (f"job/{refused.name}", "PolicyRefused")
        assert 'ResourceQuota "team"' in entry["message"]


def _pod_reader(space):
    """The kubeconfig of an account that may only get pods. Its context names the namespace."""
    rbac, named = "rbac.authorization.k8s.io", {"metadata": {"name": "pod-reader"}}
    space.create({"apiVersion": "v1", "kind": "ServiceAccount", **named})
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    space.create({"apiVersion": f"{rbac}/v1", "kind": "Role", "rules": rules, **named})
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "pod-reader"},
        "subjects": [{"kind": "ServiceAccount", "name": "pod-reader", "namespace": space.name}],
    }
    space.create({"apiVersion": f"{rbac}/v1", "kind": "RoleBinding", **binding, **named})
    may_get = ["auth", "can-i", "get", "pods", f"--as=system:serviceaccount:{space.name}:pod-reader"]
    wait_for(lambda: space.kubectl(*may_get, check=False).returncode == 0, what="the role")
    request = space.api.create(f"{space.path('v1', 'ServiceAccount', 'pod-reader')}/token", {"spec": {}})
    config = yaml.safe_load(space.cluster.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": request["status"]["token"]}
    config["contexts"][0]["context"]["namespace"] = space.name
    return config


def test_kubectl_completes_names_and_a_deleted_job_ends_the_watch(space, tmp_path):
    waiting = space.run(job("true", suspend=True))
    completer = tmp_path / "kubectl_complete-maj"
    completer.write_text(space.cluster.kubectl("maj", "completion", "kubectl").stdout)
    completer.chmod(0o755)
    env = space.cluster.env | {"PATH": f"{tmp_path}{os.pathsep}{space.cluster.env['PATH']}"}
    asked = ["kubectl", "__complete", "maj", "status", "-n", space.name, "jo"]
    with started(space, "status", waiting.name, "--watch") as watch:
        assert waiting.name in subprocess.run(asked, env=env, capture_output=True, text=True).stdout.split()
        assert watch.stdout.readline()
        waiting.delete()
        assert (watch.wait(60), "was deleted" in watch.stderr.read()) == (2, True)
