"""`explain`: verdicts on pods, from the objects around them, wherever those came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import ValidationError
from rich.text import Text

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import MEMORY_CAUSES, Cause, Confidence
from memoryaware.api.quantity import MI
from memoryaware.api.spec import Memory
from memoryaware.api.text import clean, count_of
from memoryaware.api.timestamps import parse_time
from memoryaware.cli import documents, explain_log, terminal, text_files
from memoryaware.cli.describe import Paste, read_fragments, read_paste, with_likely_state
from memoryaware.cli.errors import CliError
from memoryaware.diagnosis import (
    Capacity,
    Evidence,
    Options,
    Remedy,
    Verdict,
    diagnose,
    logs_wanted,
    reserved_by_node,
    survey,
)
from memoryaware.diagnosis.mesh import without_proxies
from memoryaware.diagnosis.reading import claim_names
from memoryaware.jobs.stops import Why, stop_of
from memoryaware.views.fields import event_subject, mapping, objects, text
from memoryaware.views.pod import Pod

MAX_FILE_BYTES = 32 * MI
WORKLOAD_POD_LABEL = "kueue.x-k8s.io/job-uid"
_MAX_EVIDENCE = 20
_IF_A_LOG = "If it is a log, give it to --log"
_GUESSES = (Cause.APPLICATION_ERROR, Cause.KILLED)
_STOPPED_BECAUSE = {
    Why.PAUSED: ", as its job was suspended or its parallelism lowered",
    Why.JOB_ENDED: ", as its job had ended",
}


class Finding(NamedTuple):
    namespace: str
    pod: str
    verdict: Verdict

    @property
    def is_wrong(self) -> bool:
        verdict = self.verdict
        return verdict.remedy is not Remedy.NONE or bool(verdict.warnings or verdict.advice)

    def to_json(self) -> Json:
        verdict = self.verdict
        return {
            "pod": clean(self.pod),
            "namespace": clean(self.namespace) or None,
            "cause": verdict.cause.value,
            "confidence": verdict.confidence.value,
            "container": clean(verdict.container or "") or None,
            "exitCode": verdict.exit_code,
            "moreMemoryHelps": verdict.more_memory_helps,
            "message": clean(verdict.message, terminal.MESSAGE_CHARACTERS),
            "evidence": [clean(each, 500) for each in verdict.evidence[:_MAX_EVIDENCE]],
        }


class Scene:
    """Pods, and the Events, Nodes and jobs that may bear on them."""

    def __init__(self) -> None:
        self.pods: dict[object, Json] = {}
        self.nodes: dict[str, Json] = {}
        self.gone_nodes: set[str] = set()
        self.jobs: dict[str, Json] = {}
        self.workloads: dict[str, Json] = {}
        """Kueue's, by their pod's UID."""
        self.logs: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        """By the pod's namespace and name, then by container."""
        self._events: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)

    def add(self, kind: str, body: Json) -> None:
        name, uid = text(body, "metadata", "name"), text(body, "metadata", "uid")
        if kind == "Pod":
            self.pods[(name, uid) if uid else len(self.pods)] = body
        elif kind == "Node":
            self.nodes[name] = body
        elif kind == names.JOB_KIND and uid:
            self.jobs[uid] = body
        elif kind == "Workload" and (pod_uid := text(body, "metadata", "labels", WORKLOAD_POD_LABEL)):
            self.workloads[pod_uid] = body
        elif kind == "Event":
            subject = event_subject(body)
            self._events[text(subject, "kind") or "Pod", text(subject, "name")].append(body)

    def add_log(self, log: str, pod_name: str = "", container: str = "") -> None:
        """It is that container's, or that of the first to fail. With no name, only one pod may have failed."""
        failed = [each for each in self.pods.values() if logs_wanted(each)]
        named = [each for each in failed if Pod(each).name == pod_name]
        if not named and len(failed) > 1 and not pod_name:
            raise CliError(f"--log is one container's log, but {count_of(len(failed), 'pod')} failed: give one")
        if not failed and not pod_name:
            terminal.note("note: --log is not used, since no container has failed")
        for pod in named or (failed if len(self.pods) == 1 or not pod_name else []):
            self.logs[key_of(pod)][container or logs_wanted(pod)[0].container] = log

    def _events_of(self, kind: str, subjects: Iterable[str], namespace: str) -> list[Json]:
        events = (event for name in subjects for event in self._events[kind, name])
        return [each for each in events if not namespace or text(event_subject(each), "namespace") in ("", namespace)]

    def events_about(self, pod: Pod) -> list[Json]:
        # An Event that names no subject can only be placed if there is one pod.
        subjects = {pod.name, ""} if len(self.pods) == 1 else {pod.name}
        return self._events_of("Pod", sorted(subjects), pod.namespace)

    def finding(self, body: Json, now: float, capacity: Capacity | None) -> Finding:
        pod = Pod(body)
        evidence = Evidence(
            body,
            now,
            events=self.events_about(pod),
            node=self.nodes.get(pod.node) if pod.node else None,
            node_is_gone=pod.node in self.gone_nodes,
            node_events=self._events["Node", pod.node] if pod.node else (),
            capacity=capacity,
            logs=self.logs.get(key_of(body), {}),
            claim_events=self._events_of("PersistentVolumeClaim", claim_names(pod), pod.namespace),
            workload=self.workloads.get(pod.uid),
        )
        return Finding(pod.namespace, pod.name or "(unnamed)", verdict_on(evidence, self.jobs.get(job_uid_of(body))))


def key_of(pod: Json) -> tuple[str, str]:
    return text(pod, "metadata", "namespace"), text(pod, "metadata", "name")


def job_uid_of(pod: Json) -> str:
    return text(pod, "metadata", "labels", names.JOB_UID_LABEL)


def verdict_on(evidence: Evidence, job: Json | None) -> Verdict:
    """What the operator wrote down comes first: stopping a pod overwrites its evidence, and Events expire."""
    annotations = mapping(evidence.pod, "metadata", "annotations")
    stop = stop_of(evidence.pod)
    if stop and stop.why is Why.FINISHED:
        # Stopping a mesh's proxy fails the pod, although its work was done.
        return stop.verdict or diagnose(replace(evidence, pod=without_proxies(Pod(evidence.pod)).body, events=()))
    if stop:
        what = f"The operator stopped the pod{_STOPPED_BECAUSE.get(stop.why, '') if stop.at else ''}"
        verdict = stop.verdict or Verdict(Cause.DISRUPTED, Confidence.CONFIRMED, Remedy.RERUN, what)
        return replace(verdict, evidence=(*verdict.evidence, f"Annotation {names.STOPPED_ANNOTATION}: {stop.why}"))
    verdict, recorded = diagnose(evidence, _options(job)), text(annotations, names.CAUSE_ANNOTATION)
    if recorded == verdict.cause or recorded not in list(Cause):
        return verdict
    # The operator may have had no right to read the log.
    if evidence.logs and recorded in _GUESSES:
        fact = f"The operator recorded {recorded}, and may not have seen the log"
        return replace(verdict, evidence=(*verdict.evidence, fact))
    return Verdict(
        Cause(recorded),
        _recorded_confidence(evidence.pod, job),
        Remedy.GROW_LIMIT if recorded in MEMORY_CAUSES else Remedy.FIX,
        f"The operator recorded {recorded} when the pod ended, from evidence that is not all at hand now",
        f"What is left reads as {verdict.cause}: {verdict.what}.",
        (f"Annotation {names.CAUSE_ANNOTATION}: {recorded}", *verdict.evidence),
        verdict.container,
        verdict.exit_code,
    )


def _recorded_confidence(pod: Json, job: Json | None) -> Confidence:
    entries = (each for each in objects(job, "status", "attempts") if each.get("pod") == text(pod, "metadata", "name"))
    sure = any(each.get("confidence") == Confidence.CONFIRMED for each in entries)
    return Confidence.CONFIRMED if sure else Confidence.SUSPECTED


def _options(job: Json | None) -> Options:
    if job is None:
        return Options()
    try:
        memory = Memory.model_validate(mapping(job, "spec", "memory"))
    except ValidationError:
        return Options()
    return Options.of(memory, memory.max)


def explain_files(paths: Sequence[str], log: str | None = None, encoding: str = "utf-8") -> list[Finding]:
    """The files are read as one, so that a pod and its Events may be saved apart."""
    sources = [text_files.read_source(path, MAX_FILE_BYTES, encoding) for path in paths]
    pastes = [_read(source) for source in sources]
    found = (
        documents.newest(each for paste in pastes for each in paste.objects)
        if sources
        else [explain_log.stand_in_pod()]
    )
    scene = Scene()
    for each in found:
        scene.add(each["kind"], each)
    if not scene.pods:
        error = documents.nothing_found(
            " with ".join(each.name for each in sources), "Pod", [each["kind"] for each in found]
        )
        raise error if found else CliError(f"{error}. {_IF_A_LOG}")
    scene.pods = {key: with_likely_state(pod, scene.events_about(Pod(pod))) for key, pod in scene.pods.items()}
    for pasted in (each for paste in pastes for each in paste.logs if each.pod and each.text):
        scene.add_log(pasted.text, pasted.pod, pasted.container)
    if log is not None:
        scene.add_log(log)
    now = max(_times(found), default=0) + documents.SAVED_AFTER_SECONDS
    reserved = reserved_by_node(scene.pods.values())

    def capacity(pod: Json) -> Capacity | None:
        unplaced = scene.nodes and not text(pod, "spec", "nodeName")
        return survey(mapping(pod, "spec"), scene.nodes.values(), reserved) if unplaced else None

    return [scene.finding(pod, now, capacity(pod)) for pod in scene.pods.values()]


def _read(source: text_files.Source) -> Paste:
    """YAML or JSON, or else the text of kubectl describe, which is sometimes valid YAML too."""
    try:
        found = list(documents.objects_in(documents.parse(source)))
    except CliError as error:
        paste = _read_pasted(source)
        if not paste.objects:
            raise CliError(str(error) if "kind" in source.text else f"{error}. {_IF_A_LOG}") from error
        return paste
    for each in found:
        if each["kind"] == "Pod" and not each.get("status"):
            problem = "has no status, so it is a manifest: once it has run, save it with kubectl get -o yaml"
            raise CliError(f'{source.name}: Pod "{Pod(each).name[:80]}" {problem}')
    return Paste(found) if found else _read_pasted(source)


def _read_pasted(source: text_files.Source) -> Paste:
    paste = read_paste(source.text)
    pods = [each for each in paste.objects if each["kind"] == "Pod"]
    if any(Pod(each).name for each in pods):
        return paste
    fragments = read_fragments(source)
    if not any(each["kind"] == "Pod" for each in fragments):
        return paste
    return Paste(fragments + [each for each in paste.objects if each["kind"] != "Pod"], paste.logs)


def _times(found: list[Json]) -> Iterator[float]:
    waiting: list[object] = list(found)
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            for key, inner in value.items():
                if not isinstance(inner, str):
                    waiting.append(inner)
                # A deletionTimestamp is a deadline, and may lie ahead.
                elif str(key).endswith(("Time", "Timestamp", "At")) and key != "deletionTimestamp":
                    yield parse_time(inner) or 0


def render(findings: Iterable[Finding], with_namespace: bool = False) -> Iterator[Text]:
    for position, finding in enumerate(findings):
        entry, remedy = finding.to_json(), finding.verdict.remedy
        if position:
            yield Text()
        name = f"{entry['namespace']}/{entry['pod']}" if with_namespace and entry["namespace"] else entry["pod"]
        yield Text.assemble((name, "bold"), ": ", terminal.coloured(entry["cause"]), f" ({entry['confidence']})")
        yield Text(f"  {entry['message']}")
        if entry["moreMemoryHelps"]:
            yield Text(f"  More memory {'helps' if entry['confidence'] == Confidence.CONFIRMED else 'may help'}.")
        elif remedy in (Remedy.FIX, Remedy.RERUN):
            sure = entry["confidence"] == Confidence.CONFIRMED
            yield Text("  A higher memory limit does not help." if sure else "  Nothing seen calls for more memory.")
        if entry["evidence"]:
            yield Text("  Evidence:", "dim")
            yield from (Text(f"    - {each}", "dim") for each in entry["evidence"])
