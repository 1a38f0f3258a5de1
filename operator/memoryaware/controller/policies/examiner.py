"""Getting a verdict on an observed pod, with whatever further evidence it needs."""

from collections.abc import Callable

from memoryaware.api import names
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.diagnosis import Evidence, Remedy, Verdict, diagnose, diagnose_lost
from memoryaware.diagnosis.evidence import Sources, gather, gather_for_lost
from memoryaware.diagnosis.wants import Findings, Wants
from memoryaware.policies.policies import Subject
from memoryaware.policies.triage import options_of
from memoryaware.views.fields import text
from memoryaware.views.pod import Pod

_SHARED_SECONDS = 20
_LOG_WAIT_SECONDS = 15


class Examiner:
    def __init__(self, lookups: Lookups, related: Related, clock: Callable[[], float]) -> None:
        self._lookups, self._related, self._clock = lookups, related, clock
        self._shared: dict[object, Verdict] = {}
        self._shared_until = 0.0

    async def examine(self, subject: Subject, seen_at: float, is_gone: bool) -> Verdict | float:
        """Or else the time at which to ask again."""
        if self._clock() >= self._shared_until:
            self._shared, self._shared_until = {}, self._clock() + _SHARED_SECONDS
        likeness = _likeness(subject)
        if likeness in self._shared:
            return self._shared[likeness]
        verdict = await self._examine(subject, seen_at, is_gone)
        if likeness and isinstance(verdict, Verdict):
            self._shared[likeness] = verdict
        return verdict

    async def read_pod(self, namespace: str, name: str) -> Pod | None:
        body = await self._lookups.pod(namespace, name)
        return Pod(body) if body else None

    async def _examine(self, subject: Subject, seen_at: float, is_gone: bool) -> Verdict | float:
        pod, related, findings = subject.pod, self._related, Findings()
        expects_agent = subject.policy.has_agent and names.POLICY_LABEL in pod.labels and not is_gone
        is_lost = is_gone and not pod.ended
        while True:
            sources = Sources(
                self._clock(),
                findings,
                related.nodes.by_name(),
                related.unreachable_nodes,
                expects_agent,
                reads_logs=subject.policy.reads_logs,
            )
            found = gather_for_lost(pod, sources) if is_lost else gather(pod, seen_at, sources)
            if isinstance(found, Evidence):
                break
            if not found.wants:
                # The end of a read brings the pod back at once.
                return found.until + _LOG_WAIT_SECONDS * (None in findings.logs.values())
            await self._look_up(pod, found.wants, findings)
        options = options_of(subject.policy)
        verdict = diagnose(found, options)
        is_final = not is_lost and not (pod.ended and verdict.remedy is Remedy.WAIT)
        return verdict if is_final else diagnose_lost(found, options)

    async def _look_up(self, pod: Pod, wants: Wants, findings: Findings) -> None:
        if wants.pod_events:
            findings.pod_events |= await self._lookups.pod_events(pod.namespace, wants.pod_events)
        for node in wants.node_events:
            findings.node_events[node] = await self._lookups.node_events(node)
        for uid in wants.workloads:
            findings.workloads[uid] = await self._lookups.workload(pod.namespace, uid)
        for wanted in wants.logs:
            findings.logs[wanted.uid] = await self._lookups.logs.read(pod.namespace, wanted)
        findings.claim_events |= await self._lookups.claim_events(pod.namespace, wants.claim_events)
        if wants.capacity:
            findings.capacity, findings.surveyed = await self._lookups.capacity(pod.spec, pod.namespace), True


def _likeness(subject: Subject) -> object:
    """Equal for pods of one run that the scheduler turned down in the same words. One verdict serves them all."""
    pod, identity = subject.pod, subject.identity
    said = text(pod.conditions, "PodScheduled", "message")
    if pod.node or pod.ended or pod.terminating or pod.nominated_node or not said:
        return None
    return pod.namespace, identity.profile, identity.run, pod.size, said
