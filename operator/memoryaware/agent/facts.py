"""The little that the agent needs to know from a Pod object."""

from typing import NamedTuple

from memoryaware.api import names
from memoryaware.views.container import Container
from memoryaware.views.lifecycle import lifecycle_of, stopped_helpers
from memoryaware.views.pod import Pod
from memoryaware.views.restarts import restarting


class PodFacts(NamedTuple):
    uid: str
    namespace: str
    name: str
    containers: tuple[str, ...]
    runs: dict[str, str]
    """Container names by the runtime's ID, for current and previous runs."""
    growable: frozenset[str]
    settled: bool
    """No container is about to start."""
    ended: bool
    may_brake: bool = True
    """A brake outlives a dead agent. The operator then stops a pod of its own, but never another's."""
    sigkilled: tuple[str, ...] = ()
    """The containers that ended with 137, other than helpers that their engine stopped."""


def facts_of(pod: Pod) -> PodFacts:
    runs = {
        run_id: container.name
        for container in pod.containers
        for run_id in (container.run_id, *(each.run_id for each in (container.exit, container.earlier) if each))
        if run_id
    }
    # The phase can lag the containers by seconds.
    work_is_over = not (any(each.running for each in pod.containers) or restarting(pod)) and all(
        each.terminated and not (each.failed and _restart_policy(each, pod) == "OnFailure") for each in pod.mains
    )
    stopped = stopped_helpers(pod, lifecycle_of(pod))
    leaving = pod.terminating or pod.stop_mark is not None
    return PodFacts(
        pod.uid,
        pod.namespace,
        pod.name,
        tuple(each.name for each in pod.containers),
        runs,
        frozenset(() if leaving else pod.growable.split(",")),
        settled=all(each.running or each.terminated for each in pod.containers),
        ended=pod.ended or work_is_over,
        may_brake=names.JOB_UID_LABEL in pod.labels or names.POLICY_LABEL not in pod.labels,
        sigkilled=tuple(each.name for each in pod.containers if each.exit_code == 137 and each not in stopped),
    )


def _restart_policy(container: Container, pod: Pod) -> object:
    return container.spec.get("restartPolicy") or pod.restart_policy
