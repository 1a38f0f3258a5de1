"""A job's tasks and attempts, from its ledger, its status and the pods that are left."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause
from memoryaware.api.indexes import format_ranges
from memoryaware.api.ledger import State, Task
from memoryaware.api.quantity import format_quantity
from memoryaware.cli.explain import verdict_on
from memoryaware.cli.record import Record
from memoryaware.cli.session import Session
from memoryaware.diagnosis import Evidence, Remedy
from memoryaware.jobs.observe.ended import Ended
from memoryaware.views.job_pod import position_in
from memoryaware.views.pod import Pod

# In the order in which they are shown.
STATES = ("Failed", "Retrying", "Active", "Stopped", "Succeeded", "NotStarted")
# For more tasks than this, the screen has no room for what their pods would add.
MAX_TASKS_IN_DETAIL = 100


class Standing(NamedTuple):
    """Where a task stands."""

    state: str
    attempts: int
    limit: int
    """Of its live or latest pod, all containers together; 0 if not known."""
    causes: tuple[Cause, ...]
    reason: str
    container: str
    exit_code: int | None

    @property
    def cause(self) -> Cause | None:
        return self.causes[-1] if self.causes and self.state != "Succeeded" else None


class Group(NamedTuple):
    """Tasks that stand alike."""

    standings: list[Standing]
    indexes: list[int]

    def ranges(self, limit: int | None = None) -> str:
        return format_ranges(_runs(self.indexes), limit)


def _runs(indexes: Sequence[int]) -> Iterator[range]:
    start = 0
    for position, index in enumerate(indexes, 1):
        if position == len(indexes) or indexes[position] != index + 1:
            yield range(indexes[start], index + 1)
            start = position


def standing_of(task: Task, job_has_ended: bool) -> Standing:
    size, attempts = task.last_size, task.attempt
    state = "Active" if task.state is State.LIVE else task.state.value
    if task.state in (State.NEW, State.DUE):
        attempts -= 1
        state = "NotStarted" if not attempts else "Stopped" if job_has_ended else "Retrying"
    limit = size.total_limit if size else 0
    return Standing(state, attempts, limit, task.causes, task.reason, task.container, task.exit_code)


def group_tasks(job: Record, chosen: Iterable[int], key: Callable[[Standing], Hashable] = tuple) -> list[Group]:
    """`chosen` must ascend. Tasks that spec.indexes leaves out are left out here too."""
    groups: defaultdict[Hashable, Group] = defaultdict(lambda: Group([], []))
    group_of: dict[Task, Group] = {}
    for index in chosen:
        task = job.ledger[index]
        if task.state is State.SKIPPED:
            continue
        group = group_of.get(task)
        if group is None:
            standing = standing_of(task, job.status.finished)
            group = group_of[task] = groups[key(standing)]
            group.standings.append(standing)
        group.indexes.append(index)
    return sorted(groups.values(), key=lambda group: (STATES.index(group.standings[0].state), group.indexes[0]))


def position_of(job: Record, pod: Pod) -> tuple[int, int] | None:
    """Its task and attempt. None for a pod that only bears the job's labels, such as a copy."""
    return position_in(pod.name, job.name, job.body["metadata"]["uid"])


def known_attempts(job: Record, of_pods: Iterable[Json] = ()) -> list[Json]:
    """In the form of status.attempts, by task and attempt. What the status says of an attempt comes first."""
    recorded = (each.to_json() for each in job.status.attempts)
    attempts = {(each["index"], each["attempt"]): each for each in (*of_pods, *recorded)}
    for (index, _), attempt in attempts.items():
        if name := job.name_of(index):
            attempt["task"] = name
    return [attempts[position] for position in sorted(attempts)]


async def attempts_in_pods(session: Session, job: Record, chosen: Sequence[int]) -> list[Json]:
    """The attempts whose pods are left. Pods are judged as they come, since thousands would fill the memory."""
    if not chosen:
        return []
    pods = session.pods_of(job.body, chosen if len(chosen) <= MAX_TASKS_IN_DETAIL else ())
    return [attempt async for pod in pods if (attempt := attempt_of(job, Pod(pod), time.time()))]


def attempt_of(job: Record, pod: Pod, now: float) -> Json | None:
    if (position := position_of(job, pod)) is None:
        return None
    verdict = verdict_on(Evidence(pod.body, now), job.body)
    ended = Ended(*position, pod, pod.size, verdict, pod.finished_at(now))
    entry = ended.entry(verdict.message).to_json()
    is_live = verdict.remedy in (Remedy.NONE, Remedy.WAIT) and verdict.cause is not Cause.COMPLETED
    if is_live and not pod.ended:
        del entry["finishedAt"]
    return entry


def report(job: Record, chosen: Iterable[int], attempts: list[Json]) -> Json:
    """All that is known, for programs."""
    status = job.status.to_json()
    shown = ("phase", "reason", "cause", "message", "active", "succeeded", "failed", "retries", "memory")
    return {
        "name": job.name,
        "namespace": job.namespace,
        **{key: status.get(key) for key in (*shown, "memoryHours", "learned", "startTime", "completionTime")},
        "cap": format_quantity(job.cap),
        "attemptsByCause": {each.cause: each.count for each in job.status.causes},
        "tasks": [_group_entry(job, group) for group in group_tasks(job, chosen)],
        "attempts": attempts,
    }


def _group_entry(job: Record, group: Group) -> Json:
    standing = group.standings[0]
    return {
        "indexes": group.ranges(),
        **({"names": [job.name_of(index) for index in group.indexes]} if job.tasks else {}),
        "count": len(group.indexes),
        "state": standing.state,
        "attempts": standing.attempts,
        "limit": format_quantity(standing.limit) if standing.limit else None,
        "cause": standing.cause,
        "causes": standing.causes,
        "reason": standing.reason or None,
        "container": standing.container or None,
        "exitCode": standing.exit_code,
    }
