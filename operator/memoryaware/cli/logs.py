"""`logs`: one attempt's log, or with --follow one task's, from attempt to attempt."""

import asyncio
import re
from dataclasses import dataclass

from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State, Task
from memoryaware.api.names import RETRY_OF_ANNOTATION
from memoryaware.api.size import Role
from memoryaware.api.text import count_of
from memoryaware.cli.errors import CliError
from memoryaware.cli.log_stream import LogOptions, print_log
from memoryaware.cli.record import Record
from memoryaware.cli.selection import indexes_named
from memoryaware.cli.session import Session
from memoryaware.cli.tasks import position_of
from memoryaware.cli.terminal import note
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS
from memoryaware.views.container import Container
from memoryaware.views.fields import text
from memoryaware.views.pod import Pod

_LONGEST_PAUSE_SECONDS = 3


@dataclass(frozen=True)
class Request(LogOptions):
    index: int | None = None
    task: str | None = None
    attempt: int | None = None
    container: str | None = None


async def show_logs(session: Session, argument: str, request: Request) -> None:
    job = Record(await session.job(argument))
    index = _choose_task(job, request)
    if request.follow:
        await _follow(session, job, index, request)
        return
    pods = await _pods_by_attempt(session, job, index)
    # A retry that has not started yet has less to say than the attempt that failed.
    started = [attempt for attempt, pod in pods.items() if any(map(_has_log, pod.containers))]
    attempt = request.attempt or max(started or pods, default=max(1, _attempts_made(job.task(index))))
    if attempt not in pods:
        raise CliError(_why_no_pod(job, index, attempt, pods))
    container = _choose_container(job, pods[attempt], request.container)
    if not _can_read(pods[attempt], container):
        raise CliError(_why_no_log(job, pods[attempt], container))
    await _print_log(session, job, pods[attempt], index, attempt, container, request)


def _attempts_made(task: Task) -> int:
    return task.attempt - (task.state in (State.NEW, State.DUE, State.SKIPPED))


def _choose_task(job: Record, request: Request) -> int:
    if request.task is not None:
        found = indexes_named(job, request.task)
        if len(found) > 1:
            raise CliError(f"--task: {len(found):,} tasks match, such as {job.label(found[0])}: name one")
        return _unless_skipped(job, "--task", found[0])
    if request.index is not None:
        if request.index >= job.task_count:
            raise CliError(f'--index: job "{job.name}" has {count_of(job.task_count, "task")}, counted from 0')
        return _unless_skipped(job, "--index", request.index)
    if not len(job.ledger):
        return int(re.split("[-,]", job.spec.get("indexes") or "0")[0])
    live = job.ledger.mask(lambda task: task.state is State.LIVE).find(1)
    failure = job.ledger.tally.last_failure
    candidates = (
        live if request.follow else -1,
        failure.index if failure else -1,
        *(each.index for each in reversed(job.status.attempts) if each.cause != Cause.COMPLETED),
        live,
        job.ledger.mask(lambda task: task.state is not State.SKIPPED).find(1),
    )
    return next((index for index in candidates if index >= 0), 0)


def _unless_skipped(job: Record, flag: str, index: int) -> int:
    if job.task(index).state is State.SKIPPED:
        earlier = text(job.body, "metadata", "annotations", RETRY_OF_ANNOTATION)
        hint = f': it is a retry of "{earlier}", so look there' if earlier else ""
        raise CliError(f'{flag}: spec.indexes of job "{job.name}" leaves out task {job.label(index)}{hint}')
    return index


async def _pods_by_attempt(session: Session, job: Record, index: int) -> dict[int, Pod]:
    pods = [Pod(each) async for each in session.pods_of(job.body, [index])]
    return {position[1]: pod for pod in pods if (position := position_of(job, pod))}


def _has_log(container: Container) -> bool:
    return bool(container.running or container.exit or container.earlier)


def _can_read(pod: Pod, container: str) -> bool:
    return any(each.name == container and _has_log(each) for each in pod.containers)


def _choose_container(job: Record, pod: Pod, asked: str | None) -> str:
    known = [each.name for each in pod.containers]
    if asked is not None and asked not in known:
        raise CliError(f'--container: the pod has no "{asked[:63]}", only: {", ".join(known)}')
    candidates = (
        asked,
        *(each.container for each in job.status.attempts if each.pod == pod.name),
        *(each.name for each in pod.containers if each.failed and each.role is not Role.SIDECAR),
        text(pod.annotations, "kubectl.kubernetes.io/default-container"),
        pod.mains[0].name,
    )
    return next(name for name in candidates if name and name in known)


def _why_no_pod(job: Record, index: int, attempt: int, pods: dict[int, Pod]) -> str:
    made = max(_attempts_made(job.task(index)), *pods, 0)
    if not made:
        return f"task {job.label(index)} has had no pod: {job.status.message}"
    if attempt > made:
        return f"--attempt: task {job.label(index)} has had {count_of(made, 'attempt')}"
    causes = [each.cause for each in job.status.attempts if (each.index, each.attempt) == (index, attempt)]
    ended = f" ({causes[0]})" if causes else ""
    return (
        f"the pod of task {job.label(index)}, attempt {attempt}{ended} is gone, and its log with it; "
        f"for what is on record: {job.command('status')} --index {index}"
    )


def _why_no_log(job: Record, pod: Pod, container: str) -> str:
    never = "never started" if pod.ended else "has not started"
    return f'container "{container}" {never}, so it has no log; for why: {job.command("explain", pod.name)}'


async def _print_log(
    session: Session, job: Record, pod: Pod, index: int, attempt: int, container: str, request: Request
) -> None:
    note(f"==> task {job.label(index)}, attempt {attempt}: pod {pod.name}, container {container}")
    await print_log(session, pod, container, request)


async def _follow(session: Session, job: Record, index: int, request: Request) -> None:
    attempt = request.attempt or max(1, _attempts_made(job.task(index)))
    pause, told, printed = 0.1, "", False
    while True:
        # The job is read before the pods, so a pod that it knows of and that is missing here is gone for good.
        task, pods = job.task(index), await _pods_by_attempt(session, job, index)
        is_last = job.status.finished or task.state is State.SUCCEEDED or (task.finished and attempt >= task.attempt)
        is_over = is_last or attempt < task.attempt
        pod = pods.get(attempt)
        container = _choose_container(job, pod, request.container) if pod else ""
        if pod and _can_read(pod, container):
            printed |= await _try_log(session, job, pod, index, attempt, container, request)
        elif is_over:
            why = _why_no_log(job, pod, container) if pod else _why_no_pod(job, index, attempt, pods)
            if request.attempt or (not printed and is_last and attempt >= task.attempt):
                raise CliError(why)
            if attempt > _attempts_made(task):
                return
            note(f"note: {why}")
        else:
            if not printed and job.status.reason != told:
                told = job.status.reason
                note(f"Waiting for task {job.label(index)}, attempt {attempt}. {job.status.message}")
            await asyncio.sleep(pause)
            pause, job = min(pause * 1.5, _LONGEST_PAUSE_SECONDS), await _read_again(session, job)
            continue
        if request.attempt:
            return
        attempt, pause = attempt + 1, 0.1


async def _try_log(
    session: Session, job: Record, pod: Pod, index: int, attempt: int, container: str, request: Request
) -> bool:
    """A lost node takes its log along, and the retry is still worth following."""
    try:
        await _print_log(session, job, pod, index, attempt, container, request)
    except ApiError as error:
        if request.attempt or error.status in (401, 403):
            raise
        note(f"warning: the log of attempt {attempt} broke off: {error.message}")
        return False
    return True


async def _read_again(session: Session, job: Record) -> Record:
    body = await session.client.get(MEMORY_AWARE_JOBS, job.namespace, job.name)
    if body is None or body["metadata"]["uid"] != job.body["metadata"]["uid"]:
        raise CliError(f'job "{job.name}" was deleted')
    return job if body["metadata"]["resourceVersion"] == job.body["metadata"]["resourceVersion"] else Record(body)
