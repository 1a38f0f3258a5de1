"""Advice that names a setting of Kubernetes works: the job is stopped, and succeeds once that setting is changed."""

import pytest

from support.manifests import FOR_EVER, HOLD, container, job
from testbed import PYTHON

pytestmark = pytest.mark.slow

LOCKS_MEMORY = """python -c 'import ctypes, os, resource
resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))
if ctypes.CDLL(None, use_errno=True).mlockall(1): exit("mlockall: " + os.strerror(ctypes.get_errno()))'"""
HELPER = container(FOR_EVER, name="helper")


def once(*containers, **more):
    return job(*containers, **{"backoffLimit": 0, "memory": {"shm": "Leave"}} | more)


def writes(mib, path, limit="32Mi", then="true", **volume):
    main = container(f"dd if=/dev/zero of={path}/x bs=1M count={mib} && {then}", limit)
    main["volumeMounts"] = [{"name": "scratch", "mountPath": path}]
    return once(main, pod={"volumes": [{"name": "scratch", "emptyDir": volume}]})


def on_disk(size):
    return writes(9, "/scratch", then=HOLD, sizeLimit=size)


def in_memory(path, size, limit):
    return writes(48, path, limit, medium="Memory", sizeLimit=size)


def stores(size):
    limits = {"memory": "32Mi", "ephemeral-storage": size}
    return once(container(f"dd if=/dev/zero of=/tmp/x bs=1M count=9; {HOLD}", resources={"limits": limits}))


def locks(**security):
    return once(container(LOCKS_MEMORY, "128Mi", image=PYTHON, securityContext=security))


def takes_long(deadline):
    return once(HOLD, pod={"activeDeadlineSeconds": deadline})


def spread_over(key):
    rule = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    return once("true", pod={"topologySpreadConstraints": [rule]})


def on_system(name):
    return once("true", pod={"nodeSelector": {"kubernetes.io/os": name}})


# What the advice must say, the job as written, and the job that follows the advice.
APPLIED = {
    "memory-volume": (
        "Raise its sizeLimit of 4Mi, or write less to it. Its files count against the memory limit",
        in_memory("/scratch", "4Mi", "32Mi"), in_memory("/scratch", "64Mi", "96Mi"),
    ),
    "shm-volume": (
        "raise its sizeLimit. Its files count against the memory limit",
        in_memory("/dev/shm", "4Mi", "32Mi"), in_memory("/dev/shm", "64Mi", "96Mi"),
    ),
    "deadline": ("activeDeadlineSeconds", takes_long(1), takes_long(600)),
    "locked-memory": (
        "IPC_LOCK capability and run it as root",
        locks(runAsUser=1000), locks(runAsUser=0, capabilities={"add": ["IPC_LOCK"]}),
    ),
    "cap": ("memory.max", once("exec hog 45", cap="32Mi"), once("exec hog 45", cap="64Mi")),
    "sidecar": (
        "an init container with restartPolicy: Always",
        once("true", HELPER), once("true", pod={"initContainers": [HELPER | {"restartPolicy": "Always"}]}),
    ),
    "topology": ("topologyKey", spread_over("example.com/rack"), spread_over("kubernetes.io/hostname")),
    "selector": ("nodeSelector", on_system("linus"), on_system("linux")),
    "disk-volume": ("Raise that sizeLimit", on_disk("1Mi"), on_disk("64Mi")),
    "ephemeral-storage": ("ephemeral-storage limit", stores("1Mi"), stores("64Mi")),
}  # fmt: skip


@pytest.fixture(scope="module")
def jobs(shared_space):
    """All start together, because the kubelet measures volumes only once a minute."""
    shared_space.cluster.ensure_image(PYTHON)
    followed = {name: shared_space.run(manifest) for name, (_, _, manifest) in APPLIED.items()}
    yield {name: (shared_space.run(manifest), followed[name]) for name, (_, manifest, _) in APPLIED.items()}
    shared_space.tidy()


@pytest.mark.parametrize("name", APPLIED)
def test_the_job_succeeds_once_the_advice_is_followed(jobs, name):
    (written, followed), (advice, _, manifest) = jobs[name], APPLIED[name]
    written.wait(lambda status: advice in status.get("message", ""), advice, 200)
    # It runs for as long as the other took to be stopped.
    if HOLD in str(manifest):
        followed.space.let_go(*followed.running_pods())
    # Only the job with a higher cap is meant to need our help.
    assert len(followed.succeed()["attempts"]) == (2 if name == "cap" else 1)
