"""`retry`: a new job of a finished job's tasks that did not succeed."""

import copy
import hashlib
import re
import sys
from dataclasses import dataclass, field

from memoryaware.api import ledger_format, names
from memoryaware.api.base import Json
from memoryaware.api.causes import MEMORY_CAUSES, Reason
from memoryaware.api.indexes import format_ranges, mask_of, parse_ranges, runs_in
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.named_ledger import NamedLedger
from memoryaware.api.quantity import KI, describe_bytes, parse_bytes
from memoryaware.api.rules import MAX_NAME_LENGTH
from memoryaware.api.size import Size, size_of
from memoryaware.api.status import Phase
from memoryaware.api.tally import Tally
from memoryaware.api.tasks import list_names
from memoryaware.api.text import count_of
from memoryaware.cli import manifests
from memoryaware.cli.errors import CliError
from memoryaware.cli.record import Record
from memoryaware.cli.selection import Selection, causes_in
from memoryaware.cli.session import Session, if_allowed, slim
from memoryaware.cli.templates import JobFile, inherited
from memoryaware.cli.terminal import note, serialize
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import BATCH_JOBS, MEMORY_AWARE_JOBS
from memoryaware.memory.fitting import parts_of, with_part
from memoryaware.memory.growth import with_room_in_pod
from memoryaware.views.fields import mapping, objects
from memoryaware.views.packed import Packed, TooDeepError
from memoryaware.views.pod import owners_of

MAX_ANNOTATION_BYTES = 256 * KI
_NAME_CHARACTERS = 120
# A new template's file may differ in these without a note: the old job decides which tasks there are.
_NOT_SETTINGS = ("template", "tasks", "completions", "indexes", "suspend", "selector", "manualSelector", "managedBy")


@dataclass(frozen=True)
class RetryRequest:
    cap: str | None = None
    name: str | None = None
    selection: Selection = field(default_factory=Selection)
    mended: JobFile | None = None
    """Its template replaces the old one."""


async def retry(session: Session, argument: str, request: RetryRequest, dry_run: bool, output: str | None) -> None:
    old = Record(await session.job(argument))
    manifest = next_job(old, request.cap, request.name, request.selection, request.mended)
    await _keep_queue(session, old, manifest)
    new_name = manifest["metadata"]["name"]
    try:
        made = await session.client.create(MEMORY_AWARE_JOBS, manifest, dry_run)
    except ApiError as error:
        if error.status != 409:
            raise
        hint = f"see {old.command('status', new_name)}, or give another --name"
        raise CliError(f'job "{new_name}" exists already: {hint}') from error
    for line in filter(None, (cap_warning(old, manifest), *remarks(old, manifest, request))):
        note(line)
    if dry_run or output:
        sys.stdout.write(serialize(manifest if dry_run else slim(made), output or "yaml"))
        return
    print(f"{names.JOB_KIND.lower()}.{names.GROUP}/{new_name} created")
    again = _describe(old, _tasks_in(old, manifest))
    note(f"It runs {again} of {old.name} again. To follow it: {old.command('status', new_name)} --watch")


def _is_left(task: Task) -> bool:
    return task.state not in (State.SUCCEEDED, State.SKIPPED)


def _tasks_in(old: Record, manifest: Json) -> list[int]:
    listed = manifest["spec"].get("indexes")
    runs = _ranges(listed, old, "spec.indexes") if listed else [range(old.task_count)]
    return [index for run in runs for index in run]


def _ranges(listed: str, old: Record, path: str) -> list[range]:
    try:
        return parse_ranges(listed, old.task_count)
    except ValueError as error:
        raise CliError(f"{path}: {error}") from error


def _describe(old: Record, indexes: list[int]) -> str:
    named = f" ({list_names(map(old.label, indexes), len(indexes), _NAME_CHARACTERS)})" if old.tasks else ""
    return count_of(len(indexes), "task") + named


def next_job(
    old: Record, cap: str | None, name: str | None, selection: Selection | None = None, mended: JobFile | None = None
) -> Json:
    _check(old)
    again = _choose(old, selection or Selection())
    spec = copy.deepcopy(old.spec)
    if cap is not None:
        spec["memory"]["max"] = cap
    if mended:
        spec["template"] = mended.template
        mended.check(spec)
    elif cap is not None:
        manifests.check_cap(cap, spec["template"]["spec"], f'job "{old.name}"')
    if ("completions" in spec or old.tasks) and (len(old.ledger) or selection):
        spec["indexes"] = format_ranges(runs_in(again))
        _credit_successes(spec, old)
    # The new job runs even if the old one was suspended or paused.
    spec.pop("suspend", None)
    if spec.get("parallelism") == 0:
        spec["parallelism"] = 1
    manifests.detach_template(spec["template"])
    labels, annotations = inherited(old.body, "labels"), inherited(old.body, "annotations")
    annotations[names.RETRY_OF_ANNOTATION] = old.name
    if old.status.ledger:
        written = size_of(spec["template"]["spec"]) if mended else None
        annotations[names.RESUME_ANNOTATION] = _resume_annotation(old, again, annotations, written)
    metadata = {"name": name or _next_name(old), "namespace": old.namespace, "annotations": annotations}
    metadata |= {"labels": labels} if labels else {}
    return {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND, "metadata": metadata, "spec": spec}


def _choose(old: Record, selection: Selection) -> bytes:
    """One byte a task: 1 where it runs again."""
    if selection and old.ledger.tally.work_queue:
        raise CliError(f'job "{old.name}" is a work queue, which is run again whole: its tasks cannot be chosen')
    again = bytearray(old.task_count)
    for index in selection.of(old):
        again[index] = _is_left(old.task(index))
    if selection and not any(again):
        among = f"; their causes are: {causes_in(old)}" if selection.causes else ""
        raise CliError(f'of the tasks that job "{old.name}" ran without success, none matches{among}')
    return bytes(again)


def _check(old: Record) -> None:
    if not old.status.finished:
        raise CliError(
            f'job "{old.name}" has not finished (it is {old.status.phase}); '
            "until it has, raising spec.memory.max runs its capped tasks again"
        )
    try:
        Packed(old.spec)
    except TooDeepError as error:
        raise CliError(f'job "{old.name}": spec.template {error}') from None
    if old.damage:
        raise CliError(f"{old.damage}, so the tasks to run again are not known")
    all_done = old.ledger.tally.work_queue or not any(old.ledger.mask(_is_left))
    if old.status.phase is Phase.SUCCEEDED and all_done:
        raise CliError(f'job "{old.name}" succeeded: there is nothing to retry')
    if len(old.ledger) and not any(old.ledger.mask(_is_left)):
        raise CliError(f'every task of job "{old.name}" succeeded: there is nothing to retry')


def _credit_successes(spec: Json, old: Record) -> None:
    """The new job does not count the old one's successes, so its successPolicy must ask for that many fewer."""
    done, total = old.ledger.mask(lambda task: task.state is State.SUCCEEDED), old.task_count
    for rule in objects(spec, "successPolicy", "rules"):
        listed = rule.get("succeededIndexes")
        named = mask_of(_ranges(listed, old, "spec.successPolicy") if listed else [range(total)], total)
        credit = (int.from_bytes(named) & int.from_bytes(done)).bit_count()
        wanted = (rule.get("succeededCount") or sum(named)) - credit
        if wanted <= 0:
            # It was met, and the user asks for the other tasks all the same.
            del spec["successPolicy"]
            return
        if credit:
            rule["succeededCount"] = wanted


def _resume_annotation(old: Record, again: bytes, annotations: Json, mended: Size | None) -> str:
    """The old ledger; or one with nothing but the sizes, if that does not fit or the template is a `mended` one."""
    taken = sum(len(key.encode()) + len(value.encode()) for key, value in annotations.items())
    room = MAX_ANNOTATION_BYTES - taken - len(names.RESUME_ANNOTATION)
    text = old.status.ledger or ""
    if len(text) > room or mended:
        sizes = NamedLedger(old.ledger.container, Tally()) if isinstance(old.ledger, NamedLedger) else Ledger(Tally())
        sizes.extend(len(old.ledger))
        for index in (index for run in runs_in(again) for index in run):
            task = old.ledger[index]
            sizes[index] = Task(size=_under_new_template(task, mended) if mended else task.size, inner=task.inner)
        text = ledger_format.encode(sizes)
    if len(text) > room:
        raise CliError(
            f'metadata.annotations of job "{old.name}" leave no room for the tasks\' sizes within 256KiB: remove some'
        )
    return text


def _under_new_template(task: Task, written: Size) -> Size | None:
    """The new template's size holds, except where a task that ran out of memory had reached more."""
    if task.size is None or MEMORY_CAUSES.isdisjoint(task.causes):
        return None
    size, reached = written, parts_of(task.size)
    for name, amounts in parts_of(written).items():
        if name in reached and reached[name].reach > amounts.reach:
            size = with_part(size, name, reached[name])
    return None if size == written else with_room_in_pod(size)


def _next_name(old: Record) -> str:
    """Always the same, so that a command which is repeated does not run the tasks twice."""
    base, number = old.name, 1
    earlier = re.fullmatch(r"(.+)-retry-([0-9]{1,9})", old.name)
    if earlier and names.RETRY_OF_ANNOTATION in mapping(old.body, "metadata", "annotations"):
        base, number = earlier[1], int(earlier[2]) + 1
    suffix = f"-retry-{number}"
    room = MAX_NAME_LENGTH - len(suffix)
    if old.spec.get("completionMode") == "Indexed":
        room -= len(f"-{max(old.task_count - 1, 0)}")
    if len(base) > room:
        # Long names tend to differ only at the end, as a CronJob's do.
        base = f"{base[: room - 6].rstrip('-.')}-{hashlib.sha256(base.encode()).hexdigest()[:5]}"
    return base + suffix


def cap_warning(old: Record, manifest: Json) -> str:
    cap = parse_bytes(manifest["spec"]["memory"]["max"]) or 0
    stuck = sum(
        task.reason == Reason.MEMORY_CAP_REACHED and task.too_small is not None and task.too_small.total_limit >= cap
        for task in map(old.task, _tasks_in(old, manifest))
    )
    if not stuck:
        return ""
    return (
        f"warning: {count_of(stuck, 'task')} ran out of memory with {describe_bytes(cap)} or more, "
        "and will get no more this time: a higher --max would give more"
    )


def remarks(old: Record, manifest: Json, request: RetryRequest) -> list[str]:
    """Notes on the tasks and settings that the new job leaves out."""
    lines, again = [], set(_tasks_in(old, manifest))
    if request.selection:
        if left := [index for index in range(old.task_count) if _is_left(old.task(index)) and index not in again]:
            lines.append(f"note: not chosen, and still without success: {_describe(old, left)}")
        if done := [index for index in request.selection.of(old) if index not in again]:
            lines.append(f"note: not run again, having succeeded or been left out before: {_describe(old, done)}")
    if request.mended:
        written, kept = request.mended.body["spec"], manifest["spec"]
        differing = [key for key in written if key not in (*_NOT_SETTINGS, "memory") and written[key] != kept.get(key)]
        memory = mapping(written, "memory").items()
        differing += [f"memory.{key}" for key, value in memory if value != kept["memory"].get(key)]
        if differing:
            lines.append(
                f"note: only spec.template is taken from {request.mended.name}, not its {', '.join(differing[:10])}; "
                f"--max sets the cap, and kubectl edit changes the new job's limits"
            )
    return lines


async def _keep_queue(session: Session, old: Record, manifest: Json) -> None:
    """For an adopted Job, the queue label is on the Job. Without it, the retry would go around Kueue's quota."""
    for owner in owners_of(old.body["metadata"]):
        if owner.is_batch_job:
            job = await if_allowed(session.client.get(BATCH_JOBS, old.namespace, owner.name))
            if queue := mapping(job, "metadata", "labels").get(names.KUEUE_QUEUE_LABEL):
                manifest["metadata"].setdefault("labels", {})[names.KUEUE_QUEUE_LABEL] = queue
