"""`explain` on a cluster: the pods, and as much of the evidence around them as the caller may read."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.text import count_of
from memoryaware.cli.errors import CliError
from memoryaware.cli.explain import WORKLOAD_POD_LABEL, Finding, Scene, job_uid_of, key_of, render
from memoryaware.cli.explain_refusal import refusal_of
from memoryaware.cli.explain_workload import Historian, Story
from memoryaware.cli.session import Session, Target, if_allowed, is_job_kind, run, slim, split_name
from memoryaware.cli.terminal import note
from memoryaware.cluster.errors import ApiError, NoClusterError
from memoryaware.cluster.pod_logs import read_log_tail
from memoryaware.cluster.resources import (
    BATCH_JOBS,
    EVENTS,
    MEMORY_AWARE_JOBS,
    NODES,
    PODS,
    WORKLOADS,
    Resource,
)
from memoryaware.diagnosis import Capacity, Needs, logs_wanted, needs, reserved_by_node, survey
from memoryaware.diagnosis.capacity import placement_key
from memoryaware.diagnosis.reading import claim_names
from memoryaware.views.fields import text
from memoryaware.views.pod import Pod, owners_of

MAX_PODS = 5000
MAX_LOGS = 200
_LOGS_AT_ONCE = 8
# Up to this many objects are asked for one by one. Beyond it, one list is cheaper.
_FEW = 20
_CRON_JOB_KINDS = ("cj", "cronjob", "cronjobs")
_NAMESPACE_KINDS = ("ns", "namespace", "namespaces")


class Explanation(NamedTuple):
    findings: Sequence[Finding]
    stories: Sequence[Story] = ()
    """One for each Job or CronJob that was named."""

    def to_json(self) -> list[Json]:
        """One entry a pod. The history stands in only for a workload that has no pod left."""
        extras = {pod: story.extras() for story in self.stories for pod in story.pods}
        gone = (entry for story in self.stories if not story.pods for entry in story.to_json())
        return [*(each.to_json() | extras.get(each.pod, {}) for each in self.findings), *gone]

    def render(self, with_namespace: bool) -> Iterator[Text]:
        yield from render(self.findings, with_namespace)
        for position, story in enumerate(self.stories):
            if position or self.findings:
                yield Text()
            yield from story.render()


def explain_cluster(
    target: Target, arguments: Sequence[str], selector: str | None, all_namespaces: bool, log: str | None
) -> Explanation:
    try:
        return run(target, lambda session: explain_pods(session, arguments, selector, all_namespaces, log))
    except CliError as error:
        if isinstance(error.__cause__, NoClusterError):
            raise CliError(f"{error}; a saved pod needs none: give -f FILE") from error
        raise


async def explain_pods(
    session: Session,
    arguments: Sequence[str],
    selector: str | None,
    all_namespaces: bool = False,
    log: str | None = None,
) -> Explanation:
    """With no argument and no selector, the whole namespace."""
    inquiry = _Inquiry(session)
    for argument in arguments:
        await inquiry.add_named(argument)
    if all_namespaces:
        await inquiry.add_if_wrong(None, selector or "")
        if not selector:
            await inquiry.add_refused_jobs(None)
    elif selector is not None:
        if not await inquiry.add_matching(selector):
            raise CliError(f'no pods in namespace "{session.namespace}" match "{selector}"')
    elif not arguments:
        await inquiry.add_named(f"namespace/{session.namespace}")
    findings = await inquiry.findings(log)
    if inquiry.denied:
        note(f"note: judged without {' or '.join(sorted(inquiry.denied))}, which you may not read")
    if not findings and (inquiry.examined or not inquiry.stories):
        note(f"Nothing is wrong with the {count_of(inquiry.examined, 'pod')} found.")
    return Explanation(findings, inquiry.stories)


class _Inquiry:
    def __init__(self, session: Session) -> None:
        self._client, self._namespace = session.client, session.namespace
        self._scene = Scene()
        self._all_nodes: list[Json] | None = None
        self._reserved: dict[str, int] = {}
        self._capacities: dict[str, Capacity] = {}
        # These pods are listed even if nothing is wrong with them.
        self._asked_for: set[tuple[str, str]] = set()
        self._refused: dict[tuple[str, str], Finding] = {}
        self.denied: set[str] = set()
        self.examined = 0
        self.stories: list[Story] = []
        self._historian = Historian(session, self.denied, self._capacity)

    async def add_named(self, argument: str) -> None:
        kind, name = split_name(argument)
        if kind in _CRON_JOB_KINDS:
            self._tell(await self._historian.of_cron_job(name), await self._add_cron_job(name), f'CronJob "{name}"')
        elif kind in _NAMESPACE_KINDS:
            await self.add_if_wrong(name)
            await self.add_refused_jobs(name)
        elif is_job_kind(kind):
            self._tell(await self._historian.of_job(name), await self.add_matching(f"job-name={name}"), f'job "{name}"')
            await self.add_refused_jobs(self._namespace, {name})
        elif kind not in ("", "po", "pod", "pods"):
            raise CliError(f'"{argument}" cannot be explained: give POD, job/NAME, cronjob/NAME or namespace/NAME')
        elif pod := await self._client.get(PODS, self._namespace, name):
            self._add(pod, asked_for=True)
        else:
            raise CliError(f'no pod "{name}" in namespace "{self._namespace}"; for a job\'s pods, give job/NAME')

    def _add(self, pod: Json, asked_for: bool) -> None:
        self._scene.add("Pod", slim(pod))
        if asked_for:
            self._asked_for.add(key_of(pod))
        if len(self._scene.pods) > MAX_PODS:
            raise CliError(f"there are more than {count_of(MAX_PODS, 'pod')} to explain: choose fewer with --selector")

    def _tell(self, story: Story | None, pods: set[str], owner: str) -> None:
        if story:
            self.stories.append(story._replace(pods=frozenset(pods)))
        elif not pods:
            raise CliError(
                f'no pods in namespace "{self._namespace}" belong to {owner}, and no history of it was found; '
                "kubectl maj report has that of every workload"
            )

    async def add_matching(self, selector: str) -> set[str]:
        """Returns their names."""
        found = set()
        async for pod in self._client.items(PODS, self._namespace, selector):
            found.add(pod["metadata"]["name"])
            self._add(pod, asked_for=True)
        return found

    async def add_if_wrong(
        self, namespace: str | None, selector: str = "", keep: Callable[[Json], bool] = bool
    ) -> None:
        """Pods that are plainly well are dropped as they are listed, so a large cluster costs little memory."""
        now = time.time()
        async for pod in self._client.items(PODS, namespace, selector):
            if keep(pod):
                self.examined += 1
                unready = Pod(pod).condition_status("Ready") == "False" and not Pod(pod).ended
                if unready or any(needs(pod, now)) or self._scene.finding(pod, now, None).is_wrong:
                    self._add(pod, asked_for=False)

    async def add_refused_jobs(self, namespace: str | None, only: set[str] | None = None) -> None:
        what = "Events" if namespace == self._namespace else "the Jobs' Events"
        refusals: dict[tuple[str, str], list[Json]] = {}
        for each in await self._list(EVENTS, namespace, "involvedObject.kind=Job,reason=FailedCreate", what):
            key = text(each, "metadata", "namespace"), text(each, "involvedObject", "name")
            if only is None or key[1] in only:
                refusals.setdefault(key, []).append(each)
        for (where, name), events in refusals.items():
            if len(self._refused) >= _FEW:
                return note(f"note: only {_FEW} Jobs whose pods are refused are shown; name a Job to explain it")
            for job in await self._list(BATCH_JOBS, where, f"metadata.name={name}", "Jobs"):
                own = f"involvedObject.kind=Job,involvedObject.name={name}"
                if refusal_of(job, events) and (found := refusal_of(job, await self._list(EVENTS, where, own, what))):
                    self._refused[where, name] = found
        return None

    async def _add_cron_job(self, name: str) -> set[str]:
        """Its Jobs are named after it and their time. Those that were started by hand are found by their owner."""
        owned = {
            job["metadata"]["name"]
            for job in await self._list(BATCH_JOBS, self._namespace, "", "Jobs")
            if any((each.kind, each.name) == ("CronJob", name) for each in owners_of(job["metadata"]))
        }
        scheduled = re.compile(rf"{re.escape(name)}-\d{{8,10}}")
        found = set()

        def belongs(pod: Json) -> bool:
            job = text(pod, "metadata", "labels", "job-name")
            if job in owned or scheduled.fullmatch(job):
                found.add(pod["metadata"]["name"])
            return pod["metadata"]["name"] in found

        await self.add_if_wrong(self._namespace, "job-name", belongs)
        await self.add_refused_jobs(self._namespace, owned)
        return found

    async def findings(self, log: str | None) -> list[Finding]:
        pods, now = [Pod(each) for each in self._scene.pods.values()], time.time()
        need = {pod.uid: needs(pod.body, now) for pod in pods}
        nodes = {pod.node for pod in pods} - {""}
        for namespace in sorted({pod.namespace for pod in pods}):
            await self._add_surroundings(namespace, [pod for pod in pods if pod.namespace == namespace], need)
        await self._add_events("Node", nodes, None, "the nodes' Events")
        await self._add_nodes(nodes)
        if log is None:
            await self._add_logs([pod for pod in pods if need[pod.uid].log])
        else:
            self._scene.add_log(log)
        findings = [
            self._scene.finding(pod.body, now, await self._capacity(pod.spec) if need[pod.uid].capacity else None)
            for pod in pods
        ]
        shown = (each for each in findings if each.is_wrong or (each.namespace, each.pod) in self._asked_for)
        return [*shown, *self._refused.values()]

    async def _add_surroundings(self, namespace: str, pods: list[Pod], need: dict[str, Needs]) -> None:
        await self._add_events("Pod", {pod.name for pod in pods}, namespace, "Events")
        claims = {name for pod in pods if need[pod.uid].claim_events for name in claim_names(pod)}
        await self._add_events("PersistentVolumeClaim", claims, namespace, "Events")
        for name in {text(pod.labels, names.JOB_NAME_LABEL) for pod in pods if job_uid_of(pod.body)} - {""}:
            if job := await if_allowed(self._client.get(MEMORY_AWARE_JOBS, namespace, name)):
                self._scene.add(names.JOB_KIND, job)
        if any(need[pod.uid].workload for pod in pods):
            await self._add_workloads(namespace)

    async def _add_workloads(self, namespace: str) -> None:
        for resource in WORKLOADS:
            try:
                async for workload in self._client.items(resource, namespace, WORKLOAD_POD_LABEL):
                    self._scene.add("Workload", slim(workload))
                return
            except ApiError as error:
                if error.status == 403:
                    self.denied.add("Kueue's Workloads")
                elif error.status != 404:
                    raise

    async def _add_logs(self, pods: list[Pod]) -> None:
        turn = asyncio.Semaphore(_LOGS_AT_ONCE)
        unread: list[str] = []

        async def read(pod: Pod) -> None:
            async with turn:
                for container, previous, _ in logs_wanted(pod.body):
                    try:
                        log = await read_log_tail(self._client, pod.namespace, pod.name, container, previous)
                        self._scene.logs[key_of(pod.body)][container] = log
                    except ApiError as error:
                        if error.status == 403:
                            self.denied.add("logs")
                        else:
                            unread.append(error.message)

        newest = sorted(pods, key=lambda pod: pod.created_at or 0, reverse=True)[:MAX_LOGS]
        await asyncio.gather(*map(read, newest))
        if unread:
            note(f"note: {count_of(len(unread), 'log')} could not be read: {unread[0]}")
        if len(pods) > MAX_LOGS:
            note(f"note: only the logs of the newest {MAX_LOGS} pods were read; name a pod to read its log")

    async def _list(self, resource: Resource, namespace: str | None, fields: str, what: str) -> list[Json]:
        if what not in self.denied:
            try:
                return [slim(each) async for each in self._client.items(resource, namespace, fields=fields)]
            except ApiError as error:
                if error.status != 403:
                    raise
                self.denied.add(what)
        return []

    async def _add_events(self, kind: str, subjects: set[str], namespace: str | None, what: str) -> None:
        of_kind = f"involvedObject.kind={kind}"
        each_one = [f"{of_kind},involvedObject.name={name}" for name in subjects]
        # The API server has no index of Events, so every request scans them all.
        for fields in each_one if len(subjects) <= 2 else [of_kind]:
            for event in await self._list(EVENTS, namespace, fields, what):
                self._scene.add("Event", event)

    async def _nodes(self) -> list[Json]:
        if self._all_nodes is None:
            self._all_nodes = await self._list(NODES, None, "", "nodes")
        return self._all_nodes

    async def _add_nodes(self, wanted: set[str]) -> None:
        if len(wanted) > _FEW:
            found = await self._nodes()
        else:
            found = [
                node for name in wanted for node in await self._list(NODES, None, f"metadata.name={name}", "nodes")
            ]
        for node in found:
            self._scene.add("Node", node)
        if "nodes" not in self.denied:
            self._scene.gone_nodes = wanted - self._scene.nodes.keys()

    async def _capacity(self, spec: Json) -> Capacity | None:
        nodes = await self._nodes()
        if "nodes" in self.denied:
            return None
        shape = placement_key(spec)
        if shape not in self._capacities:
            self._capacities[shape] = await self._survey(spec, nodes)
        return self._capacities[shape]

    async def _survey(self, spec: Json, nodes: list[Json]) -> Capacity:
        """Reads the pods of the largest nodes only, not of the whole cluster."""
        for _ in range(_FEW):
            capacity = survey(spec, nodes, self._reserved)
            if capacity.largest is None or (name := capacity.largest.name) in self._reserved:
                return capacity
            pods = await self._list(PODS, None, f"spec.nodeName={name}", "the DaemonSets' pods")
            self._reserved[name] = reserved_by_node(pods).get(name, 0)
        return survey(spec, nodes, self._reserved, only_measured=True)
