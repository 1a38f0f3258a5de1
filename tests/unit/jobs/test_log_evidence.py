"""When the planner asks for a log or a claim's Events, and for how long it waits."""

from memoryaware.diagnosis import Evidence, LogRequest
from memoryaware.diagnosis.evidence import LOG_PATIENCE_SECONDS, Sources, gather
from memoryaware.diagnosis.wants import Findings, WantedLogs
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import NOW, logged, unschedulable

SILENT = Pod(logged(""))


def test_no_log_is_read_unless_the_admin_allows_it_and_it_can_help():
    assert isinstance(gather(SILENT, NOW, Sources(NOW)), Evidence)
    assert isinstance(gather(Pod(logged("MemoryError")), NOW, Sources(NOW, reads_logs=True)), Evidence)
    assert isinstance(gather(SILENT, NOW, Sources(NOW, reads_logs=True, unreachable_nodes=["node-7"])), Evidence)


def test_an_unexplained_failure_waits_for_its_log():
    asked = gather(SILENT, NOW, Sources(NOW, reads_logs=True))
    assert asked.wants.logs == {WantedLogs("u1", "align-0-1", (LogRequest("main", False),))}
    found = Findings(logs={"u1": {"main": "MemoryError"}})
    assert gather(SILENT, NOW, Sources(NOW, found, reads_logs=True)).logs == {"main": "MemoryError"}


def test_a_log_that_was_put_off_is_asked_for_again_but_not_for_ever():
    sources = Sources(NOW, Findings(logs={"u1": None}), reads_logs=True)
    again = gather(SILENT, NOW, sources)
    assert (bool(again.wants), again.until) == (False, NOW + 1)
    assert gather(SILENT, NOW - LOG_PATIENCE_SECONDS, sources).logs == {}


def test_an_unbound_claims_events_are_asked_for():
    body = unschedulable("pod has unbound immediate PersistentVolumeClaims")
    body["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "reads"}}]
    assert gather(Pod(body), NOW, Sources(NOW)).wants.claim_events == {"reads"}
