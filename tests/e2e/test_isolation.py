"""One tenant's object can fail itself, and nothing else."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from support.manifests import HOLD, as_batch_job, job
from support.running import Operator
from support.spaces import Space
from testbed import wait_for

JOBS = "memoryaware.dev/v1alpha1", "MemoryAwareJob"
NEST = "NEST"


def managed_fields(api_version):
    entry = {"manager": "deep", "operation": "Apply", "apiVersion": api_version, "fieldsType": "FieldsV1"}
    return [entry | {"fieldsV1": NEST}]


def send(space, verb, path, manifest, depth):
    """As text, since Python's json cannot handle it."""
    text = json.dumps(manifest).replace(f'"{NEST}"', '{"f:a":' * depth + "{}" + "}" * depth)
    return space.cluster.kubectl(verb, "--raw", path, "-f", "-", input=text).stdout


def field(space, kind, name, path):
    return space.kubectl("get", kind, name, f"-o=jsonpath={{{path}}}").stdout


def plugin(space, *args):
    command = [Path(sys.executable).parent / "kubectl-maj", *args, "-n", space.name]
    done = subprocess.run(command, env=space.cluster.env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.kubernetes(32)
@pytest.mark.exclusive  # Other tests read with Python's json.
def test_objects_that_are_nested_too_deeply_fail_alone(own_space):
    space = own_space()
    try:
        # Too deep to parse, and too deep only to be written again.
        for depth in (1100, 400):
            deep = job("true", name=f"deep-{depth}", pod={"nested": NEST})
            send(space, "create", space.path(*JOBS), deep, depth)
        foreign = as_batch_job(job("true", name="foreign", suspend=True))
        foreign["metadata"]["managedFields"] = managed_fields("batch/v1")
        assert '{"f:a":' * 1100 in send(space, "create", space.path("batch/v1", "Job"), foreign, 1100)
        adopted = as_batch_job(job("true", name="adopted"), adopted=True)
        adopted["metadata"]["managedFields"] = managed_fields("batch/v1")
        send(space, "create", space.path("batch/v1", "Job"), adopted, 1100)
        in_template = as_batch_job(job("true", name="in-template"), adopted=True)
        in_template["spec"]["template"]["metadata"] = {"managedFields": managed_fields("v1")}
        send(space, "create", space.path("batch/v1", "Job"), in_template, 1100)

        policy = {"apiVersion": JOBS[0], "kind": "MemoryPolicy", "spec": {"mode": "Observe"}}
        policies = f"/apis/{JOBS[0]}/namespaces/{space.name}/memorypolicies"
        deep = policy | {"metadata": {"name": "deep", "managedFields": managed_fields(JOBS[0])}}
        assert '{"f:a":' * 1100 in send(space, "create", policies, deep, 1100)

        # First through the watches, then through the lists of a new start.
        space.run(job("true")).succeed()
        space.operator.stop()
        space.operator.start()
        ordinary = space.run(job("true"))
        assert plugin(space, "status", ordinary.name, "--watch").returncode == 0

        send(space, "create", policies, policy | {"metadata": {"name": "plain"}}, 0)
        wait_for(lambda: field(space, "memorypolicy", "plain", ".status.admission"), what="kopf's handler")
        assert "kopf stopped" not in space.operator.log.read_text()

        for name in ("deep-1100", "deep-400"):
            assert field(space, "maj", name, ".status.reason") == "InvalidSpec"
            assert "spec.template: is nested more than 100 levels deep" in field(space, "maj", name, ".status.message")
            assert "nested more than 100" in plugin(space, "status", name).stdout
            for command in (("status", name, "-o", "json"), ("status", name, "-o", "yaml"), ("retry", name)):
                done = plugin(space, *command)
                assert done.returncode == 0 or name in done.stderr
        wait_for(lambda: field(space, "job", "adopted", ".status.succeeded") == "1", what="the Job to succeed")
        assert "spec.template is nested" in field(space, "job", "in-template", ".status.conditions[0].message")
    finally:
        space.kubectl("delete", "jobs,maj,memorypolicies", "--all")


@pytest.mark.kubernetes(32)
def test_an_owner_reference_does_not_reach_into_another_namespace(cluster, crds, tmp_path):
    first, second = (Space(cluster, f"{name}-{uuid.uuid4().hex[:6]}") for name in ("owner", "stranger"))
    with Operator(cluster, tmp_path / "log", f"--namespace={first.name}", f"--namespace={second.name}") as operator:
        plain = first.run(as_batch_job(job(f"{HOLD} # secret"), adopted=True))
        (pod,) = plain.running_pods()
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": plain.name, "uid": plain.get()["metadata"]["uid"]}
        forged = job("exit 3", name=plain.name, backoffLimit=0)
        # The second owner keeps the garbage collector from deleting it.
        anchor = second.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "anchor"}})
        anchored = {"apiVersion": "v1", "kind": "ConfigMap", "name": "anchor", "uid": anchor["metadata"]["uid"]}
        forged["metadata"]["ownerReferences"] = [owner | {"controller": True}, anchored]
        stranger = second.run(forged, unique=False)
        stranger.fail()
        assert [each["spec"]["containers"][0]["command"][-1] for each in stranger.pods()] == ["exit 3"]
        first.let_go(pod)
        assert "failed" not in plain.succeed()
        assert operator.crashes() == []
        for space in (first, second):
            space.tidy()
            space.wait_until_released()
