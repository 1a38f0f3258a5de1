"""What is kept of a pod whose outcome is known. It is small, since outcomes wait to be written in batches."""

import math
from dataclasses import dataclass

from memoryaware.accounting.cost import EndedPod, ended_pod
from memoryaware.api.policy_record import TaskNeed
from memoryaware.api.profile import Observation
from memoryaware.api.size import Size
from memoryaware.diagnosis import Verdict
from memoryaware.memory import Growth, Sampled, Sizing, Work, measured, observe
from memoryaware.memory.fitting import Amounts, is_above, parts_of
from memoryaware.memory.size_at_death import size_at_death
from memoryaware.policies.identity import Identity
from memoryaware.policies.marks import digest
from memoryaware.policies.needs import growth_after, need_after
from memoryaware.policies.policies import Subject
from memoryaware.policies.work import job_counts_tasks, memory_of, sizing_of
from memoryaware.views.pod import Pod
from memoryaware.views.raised import size_at_start


@dataclass(frozen=True, slots=True)
class Outcome:
    key: str
    at: int
    identity: Identity
    policy: str
    ended: EndedPod
    work: Work
    sizing: Sizing
    observations: tuple[Observation, ...]
    need: TaskNeed | None
    """After a failure, what the next pod needs."""
    growth: Growth | None
    was_retry: bool
    job_counts_tasks: bool = False

    @property
    def was_raised(self) -> bool:
        return is_above(self.ended.size, self.work.written)

    @property
    def may_be_followed_by_new_task(self) -> bool:
        """Then its next pod is raised with care, like a first attempt."""
        return self.work.looks_like_siblings and not (self.need and self.need.is_repeated)

    def amounts(self, size: Size) -> dict[str, Amounts]:
        return {self.work.key_of(part): each for part, each in parts_of(size).items()}


def outcome_key(pod: Pod, restarted_for: str = "") -> str:
    """A pod that restarts its containers can fail many times. Each failure counts apart from the pod's end."""
    return digest(pod.uid, str(restarted_for), length=10)


def restart_key(pod: Pod, verdict: Verdict) -> str:
    """A cause counts once for each size at which it struck."""
    died = size_at_death(pod, verdict)
    is_grown = is_above(died, size_at_start(pod))
    return outcome_key(pod, verdict.cause + f" at {died.total_limit}" * is_grown)


def ended_at(pod: Pod) -> int:
    """The same whenever it is asked."""
    finished = pod.finished_at(math.inf)
    return max(0, int((pod.created_at or 0) if finished == math.inf else finished))


def outcome_of(
    subject: Subject, verdict: Verdict, now: float, restarted: bool = False, sampled: Sampled | None = None
) -> Outcome:
    """`restarted` says that this is a container's failure in a pod that goes on."""
    pod, policy = subject.pod, subject.policy
    task = memory_of(subject, size_at_death(pod, verdict), now)
    ended = ended_pod(pod, verdict, now, written=task.work.written if policy.assists else None, sampled=sampled)
    growth = growth_after(subject, verdict, now) if ended.failed else None
    figures = measured(pod, ended.seconds, sampled)
    if not (ended.failed or pod.ended or (pod.report and pod.report.final)):
        # It was deleted as it ran, and the agent's last word may be a minute old.
        figures = figures._replace(peaks={}, mapped={})
    return Outcome(
        restart_key(pod, verdict) if restarted else outcome_key(pod),
        ended_at(pod),
        subject.identity,
        policy.name,
        ended,
        task.work,
        sizing_of(subject),
        tuple(observe(task, verdict, figures, growth)),
        need_after(subject, verdict, now, growth) if growth else None,
        growth,
        task.too_small is not None,
        job_counts_tasks(subject),
    )
