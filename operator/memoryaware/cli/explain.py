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
from memoryaware.api.text import clean
from memoryaware.api.timestamps import parse_time
from memoryaware.cli import documents, terminal
from memoryaware.diagnosis import Capacity, Evidence, Options, Remedy, Verdict, diagnose, reserved_by_node, survey
from memoryaware.diagnosis.reading import mapping, objects, text
from memoryaware.planning.stops import Why, stop_of

MAX_FILE_BYTES = 32 * MI
_MAX_EVIDENCE = 20
# A file does not say when it was saved. This much after its last timestamp, a phase that lags would have followed.
_SAVED_AFTER_SECONDS = 60
_STOPPED_BECAUSE = {
    Why.PAUSED: ", as its job was suspended or its parallelism lowered",
    Why.JOB_ENDED: ", as its job had ended",
}


class Finding(NamedTuple):
    namespace: str
    pod: str
    verdict: Verdict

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
        self._events: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)

    def add(self, kind: str, body: Json) -> None:
        name, uid = text(body, "metadata", "name"), text(body, "metadata", "uid")
        if kind == "Pod":
            # Saved twice, a pod counts as it was last seen.
            self.pods[(name, uid) if uid else len(self.pods)] = body
        elif kind == "Node":
            self.nodes[name] = body
        elif kind == names.JOB_KIND and uid:
            self.jobs[uid] = body
        elif kind == "Event":
            subject = _subject(body)
            self._events[text(subject, "kind") or "Pod", text(subject, "name")].append(body)

    def finding(self, pod: Json, now: float, capacity: Capacity | None) -> Finding:
        name, namespace = text(pod, "metadata", "name"), text(pod, "metadata", "namespace")
        node = text(pod, "spec", "nodeName")
        # An Event that names no subject can only be placed if there is one pod.
        named = self._events["Pod", name] + (self._events["Pod", ""] if name and len(self.pods) == 1 else [])
        evidence = Evidence(
            pod,
            now,
            events=[each for each in named if not namespace or text(_subject(each), "namespace") in ("", namespace)],
            node=self.nodes.get(node) if node else None,
            node_is_gone=node in self.gone_nodes,
            node_events=self._events["Node", node] if node else (),
            capacity=capacity,
        )
        return Finding(namespace, name or "(unnamed)", verdict_on(evidence, self.jobs.get(job_uid_of(pod))))


def job_uid_of(pod: Json) -> str:
    return text(pod, "metadata", "labels", names.JOB_UID_LABEL)


def _subject(event: Json) -> Json:
    return mapping(event, "involvedObject") or mapping(event, "regarding")


def verdict_on(evidence: Evidence, job: Json | None) -> Verdict:
    """What the operator wrote down comes first: stopping a pod overwrites its evidence, and Events expire."""
    annotations = mapping(evidence.pod, "metadata", "annotations")
    if stop := stop_of({"metadata": {"annotations": annotations}}):
        what = f"The operator stopped the pod{_STOPPED_BECAUSE.get(stop.why, '') if stop.at else ''}"
        verdict = stop.verdict or Verdict(Cause.DISRUPTED, Confidence.CONFIRMED, Remedy.RERUN, what)
        return replace(verdict, evidence=(*verdict.evidence, f"Annotation {names.STOPPED_ANNOTATION}: {stop.why}"))
    verdict, recorded = diagnose(evidence, _options(job)), text(annotations, names.CAUSE_ANNOTATION)
    if recorded == verdict.cause or recorded not in list(Cause):
        return verdict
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
    return Options(memory.error_patterns, memory.on_zero_exit == "Accept", memory.max)


def explain_files(paths: Sequence[str]) -> list[Finding]:
    """The files are read as one, so that a pod and its Events may be saved apart."""
    sources = [documents.read_source(path, MAX_FILE_BYTES) for path in paths]
    found = [each for source in sources for each in documents.objects_in(documents.parse(source))]
    scene = Scene()
    for each in found:
        scene.add(each["kind"], each)
    if not scene.pods:
        raise documents.nothing_found(documents.Source(" with ".join(each.name for each in sources), ""), "Pod", found)
    now = max(_times(found), default=0) + _SAVED_AFTER_SECONDS
    reserved = reserved_by_node(scene.pods.values())

    def capacity(pod: Json) -> Capacity | None:
        unplaced = scene.nodes and not text(pod, "spec", "nodeName")
        return survey(mapping(pod, "spec"), scene.nodes.values(), reserved) if unplaced else None

    return [scene.finding(pod, now, capacity(pod)) for pod in scene.pods.values()]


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


def render(findings: Iterable[Finding]) -> Iterator[Text]:
    for position, finding in enumerate(findings):
        entry, remedy = finding.to_json(), finding.verdict.remedy
        if position:
            yield Text()
        yield Text.assemble(
            (entry["pod"], "bold"), ": ", terminal.coloured(entry["cause"]), f" ({entry['confidence']})"
        )
        yield Text(f"  {entry['message']}")
        if entry["moreMemoryHelps"]:
            yield Text(f"  More memory {'helps' if entry['confidence'] == Confidence.CONFIRMED else 'may help'}.")
        elif remedy in (Remedy.FIX, Remedy.RERUN):
            yield Text("  A higher memory limit does not help.")
        if entry["evidence"]:
            yield Text("  Evidence:", "dim")
            yield from (Text(f"    - {each}", "dim") for each in entry["evidence"])
