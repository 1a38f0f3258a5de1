from dataclasses import replace

import pytest

from memoryaware.api.causes import Cause
from memoryaware.api.quantity import GI
from memoryaware.diagnosis import Needs, Options, Remedy, Shortage, diagnose, diagnose_lost, needs
from unit.diagnosis.pods import (
    NOW,
    RUNNING,
    agent_saw,
    container,
    event,
    exited,
    logged,
    node,
    oom,
    pod,
    seen,
    sidecar,
    waiting,
)
from unit.diagnosis.situations import OK, ROWS


def verdict_of(row):
    return diagnose(ROWS[row][0])


@pytest.mark.parametrize("row", ROWS)
def test_cause_and_remedy(row):
    evidence, cause, remedy = ROWS[row]
    verdict = diagnose(evidence)
    assert (verdict.cause, verdict.remedy) == (cause, remedy)
    assert bool(verdict.shortages) == verdict.more_memory_helps
    assert not verdict.what.endswith(".")


@pytest.mark.parametrize("row", ROWS)
def test_the_evidence_asked_for_is_enough(row):
    evidence, cause, remedy = ROWS[row]
    asked = needs(evidence.pod, NOW)
    fetched = replace(
        evidence,
        events=evidence.events if asked.events else (),
        node_events=evidence.node_events if asked.node_events else (),
        capacity=evidence.capacity if asked.capacity else None,
    )
    verdict = diagnose(fetched)
    assert (verdict.cause, verdict.remedy) == (cause, remedy)


def test_the_table_has_every_cause_that_a_pod_can_show():
    assert set(Cause) - {cause for _, cause, _ in ROWS.values()} == {Cause.WAITING_FOR_QUOTA, Cause.POLICY_REFUSED}


@pytest.mark.parametrize("plain", [pod("Succeeded", OK), pod("Failed", oom()), logged("no"), pod("Running", RUNNING)])
def test_common_outcomes_cost_no_request(plain):
    assert needs(plain, NOW) == Needs()


@pytest.mark.parametrize("row", [row for row in ROWS if ", Wait:" in row])
def test_a_wait_reads_the_same_later(row):
    assert diagnose(replace(ROWS[row][0], now=NOW + 300)).message == verdict_of(row).message


def test_both_states_of_a_failing_pull_read_the_same():
    first, second = (diagnose(seen(pod("Pending", waiting(each)))) for each in ("ErrImagePull", "ImagePullBackOff"))
    assert first.message == second.message
    assert not first.permanent
    assert diagnose(seen(pod("Pending", waiting("InvalidImageName")))).permanent


def test_a_kill_names_the_limit_in_force():
    resizing = pod("Failed", container(oom(), limit="4Gi"))
    resizing["status"]["containerStatuses"][0]["resources"] = {"limits": {"memory": "2Gi"}}
    assert diagnose(seen(resizing)).what == 'Container "main" was OOM-killed on node-7; its limit was 2Gi'


@pytest.mark.parametrize(
    ("row", "confidence"),
    [
        ("Killed, GrowLimit: bare", "Suspected"),
        ("OOMKilled, GrowLimit: lost OOM event", "Confirmed"),
        ("NodeOutOfMemory, RaiseRequest: node Event", "Suspected"),
        ("NodeOutOfMemory, RaiseRequest: agent", "Confirmed"),
        ("NodeLost, GrowLimit: starved", "Suspected"),
    ],
)
def test_confidence(row, confidence):
    assert verdict_of(row).confidence == confidence


def test_only_who_ran_short_is_grown():
    assert verdict_of("OOMKilled, GrowLimit: helper").shortages == (Shortage("upload"),)
    assert verdict_of("EvictedForMemory, RaiseRequest: above its request").shortages == (Shortage("main", 3 * GI),)


def test_the_agent_names_the_victim():
    assert '"bwa" at 1Gi' in verdict_of("OOMKilled, GrowLimit: lost OOM event").what


def test_no_node_fits_gives_the_numbers():
    what = verdict_of("NoNodeFits, Wait: too large").what
    assert all(part in what for part in ("3300M", "node-2", "3221M allocatable", "DaemonSets take 210M"))


@pytest.mark.parametrize(
    ("subject", "cause", "warned"),
    [
        (pod("Succeeded", oom(0)), "Completed", True),
        (pod("Running", RUNNING, metadata=agent_saw("Container")), "Running", True),
        (pod("Succeeded", OK, init=(sidecar(oom()),)), "Completed", True),
        (pod("Failed", oom(1)), "OOMKilled", False),
        (pod("Pending", waiting("PodInitializing"), init=(container(oom(0), "stage"),)), "OOMKilled", False),
    ],
)
def test_accepting_a_zero_exit(subject, cause, warned):
    verdict = diagnose(seen(subject), Options(accept_zero_exit=True))
    assert (verdict.cause, bool(verdict.warnings)) == (cause, warned)


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        (seen({"metadata": {"name": "align-0-1"}}), "Disrupted"),
        (seen(pod("Running", RUNNING)), "Disrupted"),
        (seen(pod("Running", OK, container(RUNNING, "upload"))), "Disrupted"),
        (seen(pod("Pending", waiting("ErrImagePull"))), "Disrupted"),
        (seen(pod("Running", RUNNING), node_is_gone=True), "NodeLost"),
        (seen(pod("Running", RUNNING), node=node(ready="Unknown")), "NodeLost"),
        (seen(pod("Running", oom())), "OOMKilled"),
        (seen(pod("Running", exited(2))), "ApplicationError"),
        (seen(pod("Running", OK)), "Completed"),
    ],
)
def test_a_pod_that_vanished(evidence, cause):
    verdict = diagnose_lost(evidence)
    assert verdict.cause == cause
    assert verdict.remedy is not Remedy.WAIT


@pytest.mark.parametrize(
    ("evidence", "said"),
    [
        (seen(pod("Running", container(RUNNING, last=exited(3)))), "restarted after it exited with code 3"),
        (seen(pod("Pending", waiting("ErrImagePull", "write /var/lib: no space left on device"))), "disk is full"),
        (seen(pod("Pending", {}), event("FailedCreatePodSandBox", "failed to assign an IP address")), "no free IP"),
        (ROWS["OOMAtStart, GrowLimit: start error"][0], "its limit was 2Gi. Raise the memory limit."),
    ],
)
def test_the_message_names_what_is_known(evidence, said):
    assert said in diagnose(evidence).message
