"""`kubectl maj suggest`: the report's suggestion for a CronJob or a Job, as a strategic merge patch."""

import sys
from collections.abc import Sequence

from memoryaware.api.base import Json
from memoryaware.api.inner import SHM, InnerLimit
from memoryaware.api.quantity import MI, TI, describe_bytes
from memoryaware.api.size import POD_LEVEL, Size, qos_class, size_of, with_memory
from memoryaware.api.spec import Memory
from memoryaware.api.text import clean
from memoryaware.cli import session, terminal
from memoryaware.cli.errors import CliError
from memoryaware.cli.installation import listed
from memoryaware.cli.report import wording
from memoryaware.cli.report.command import Sources, gather
from memoryaware.cli.report.model import Sizes
from memoryaware.cluster.resources import BATCH_JOBS, CRON_JOBS, LIMIT_RANGES, NODES, QUOTAS
from memoryaware.diagnosis import survey
from memoryaware.memory import with_inner
from memoryaware.memory.ceilings import Ceiling, namespace_rules, node_ceiling
from memoryaware.memory.fitting import Amounts, fit, parts_of, with_part
from memoryaware.policies.job_identity import identify_job
from memoryaware.policies.next_run import run_of
from memoryaware.policies.policies import job_facts
from memoryaware.views.fields import mapping, objects

_KINDS = {
    **dict.fromkeys(("cronjob", "cronjobs", "cj"), ("CronJob", CRON_JOBS)),
    **dict.fromkeys(("job", "jobs"), ("Job", BATCH_JOBS)),
}
_MERGE_KEYS = {**dict.fromkeys(("initContainers", "containers", "env", "volumes"), "name"), "volumeMounts": "mountPath"}
# The defaults: heap and shm follow the limit.
_FOLLOWING = Memory(max=TI)


def run(argument: str, sources: Sources, output: str) -> None:
    word, name = session.split_name(argument)
    if word not in _KINDS:
        raise CliError(
            f'"{argument[:80]}" has no template to patch: give cronjob/NAME or job/NAME. '
            "For other work, write the size that kubectl maj report suggests where its engine sets memory"
        )
    kind, resource = _KINDS[word]

    async def read(cluster: session.Session) -> tuple[Json, list[Ceiling]]:
        if not (body := await cluster.client.get(resource, cluster.namespace, name)):
            raise CliError(f'no {kind} "{name}" in namespace "{cluster.namespace}"')
        job = body if kind == "Job" else run_of(body)
        return job, await _ceilings(cluster, mapping(job, "spec", "template", "spec"))

    job, ceilings = session.run(sources.target, read)
    workload = identify_job(job, job_facts(job).cron_job).workload
    report = gather(sources)
    row = next((each for each in report.rows if each.workload == workload), None)
    if row is None:
        hint = "" if sources.prometheus else "; try --prometheus URL"
        raise CliError(f"no pod of {workload} is left or on record, so there is nothing to go by{hint}")
    spec = mapping(job, "spec", "template", "spec")
    changes, notes = pod_patch(spec, (row.sizes, *row.others), ceilings)
    patch = {"apiVersion": "batch/v1", "kind": kind, "metadata": {"name": name}}
    if changes:
        template = {"spec": {"template": {"spec": changes}}}
        patch |= template if kind == "Job" else {"spec": {"jobTemplate": template}}
    sys.stdout.write(terminal.serialize(patch, output))
    if changes and kind == "Job":
        notes.append("A Job that exists cannot be changed, so apply this to its manifest.")
    for note in (*notes, *report.notes):
        terminal.note(note)


async def _ceilings(cluster: session.Session, spec: Json) -> list[Ceiling]:
    """Those that the user may read."""
    limit_ranges, quotas = [await listed(cluster, each, cluster.namespace) or [] for each in (LIMIT_RANGES, QUOTAS)]
    node = survey(spec, await listed(cluster, NODES, None) or [], {}).largest
    return [
        *namespace_rules(limit_ranges, quotas, spec).ceilings,
        *([node_ceiling(node.name, node.room)] if node else []),
    ]


def pod_patch(spec: Json, containers: Sequence[Sizes], ceilings: Sequence[Ceiling] = ()) -> tuple[Json, list[str]]:
    """For a pod template's spec, with sentences that explain it. It asks for no size that could never start."""
    before = after = size_of(spec)
    written, notes = parts_of(before), []
    inner: list[InnerLimit] = []
    # The pod level goes last, since its request cannot fall below its containers'.
    for each in sorted(containers, key=lambda each: each.container == POD_LEVEL):
        if each.suggested in (None, each.written) or each.container not in written:
            continue
        assert each.suggested
        whose = "The pod" if each.container == POD_LEVEL else f'Container "{clean(each.container)}"'
        if _is_edited(written[each.container], each.written):
            notes.append(f"{whose} is left as it is: its size was changed after its last run.")
        else:
            after = with_part(after, each.container, each.suggested)
            inner += each.inner
            notes.append(
                f"{whose}: {wording.size(each.suggested)} instead of {wording.size(each.written)} ({each.basis})."
            )
    if after == before:
        return {}, notes or [f"There is nothing to change: {_why_not(containers[0])}."]
    fitted = fit(before, after, tuple(ceilings))
    if fitted.ceiling:
        after = fitted.size
        notes.append(f"That is more than {fitted.ceiling}, so the patch stops there. {fitted.ceiling.way_out}")
    grown, applied = with_inner(spec, before, after, inner, _FOLLOWING)
    notes += [_inner_note(each) for each in applied if each.size_mi]
    for key in ("initContainers", "containers"):
        grown = grown | {key: [_sized(each, before, after) for each in objects(grown, key)]}
    patch = _difference(spec, grown)
    if (after.pod_request, after.pod_limit) != (before.pod_request, before.pod_limit):
        patch["resources"] = with_memory(None, after.pod_request, after.pod_limit)
    if qos_class(spec, after) is not qos_class(spec):
        notes.append(f"That makes the pod {qos_class(spec, after)}, no longer {qos_class(spec)}.")
    return patch, notes


def _inner_note(inner: InnerLimit) -> str:
    what = "/dev/shm" if inner.kind == SHM else f"{inner.kind} heap"
    return f'The {what} of "{clean(inner.container)}" was full, and gets {describe_bytes(inner.size_mi * MI)}.'


def _sized(container: Json, before: Size, after: Size) -> Json:
    new = after.container(container["name"])
    if new is None or new == before.container(new.name):
        return container
    return container | {"resources": with_memory(container.get("resources"), new.request, new.limit)}


def _difference(old: Json, new: Json) -> Json:
    """A strategic merge patch, for changes that remove nothing."""
    patch: Json = {}
    for key, value in new.items():
        if value == old.get(key) or value == []:
            continue
        if isinstance(value, dict):
            value = _difference(mapping(old, key), value)
        elif key in _MERGE_KEYS:
            value = _changed_entries(objects(old, key), value, key)
        patch[key] = value
    return patch


def _changed_entries(old: list[Json], new: list[Json], field: str) -> list[Json]:
    key = _MERGE_KEYS[field]
    before = {each[key]: each for each in old}
    changed = [{key: each[key]} | _difference(before.get(each[key], {}), each) for each in new if each not in old]
    # A merge may move entries to the front, and a variable must stay behind those that it refers to.
    return new if field == "env" and "$(" in str(changed) else changed


def _is_edited(template: Amounts, ran_with: Amounts) -> bool:
    """What a template leaves out, admission may have filled in."""
    return any(new and new != old for new, old in zip(template, ran_with, strict=True))


def _why_not(sizes: Sizes) -> str:
    return sizes.basis or "it has not run out of memory, and no use was measured"
