"""What the kubelet does to a whole pod: refusing it, evicting it, ending it at its deadline."""

import re

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import parse_bytes
from memoryaware.api.text import clean
from memoryaware.diagnosis.reading import Case, quote
from memoryaware.diagnosis.units import one_unit
from memoryaware.diagnosis.verdict import Remedy, Shortage, Verdict
from memoryaware.views.container import requested_memory
from memoryaware.views.fields import condition, integer, status_of, text

_REJECTIONS = ("UnexpectedAdmissionError", "NodeAffinity", "PodOSNotSupported", "TopologyAffinityError")
_REJECTED = re.compile(r"Pod was rejected|The node had condition|Node didn't have enough resource")
_NO_ROOM = re.compile(r"resource: memory, requested: (\d{1,20}), used: (\d{1,20}), capacity: (\d{1,20})", re.ASCII)
_LOW_ON = re.compile(r"low on resource: \[?([\w-]+)")
_OWN_STORAGE = re.compile(
    r"Usage of EmptyDir volume|emptyDir usage exceeds|ephemeral local storage usage|local ephemeral storage limit"
)
_USAGE = re.compile(r"(Container|Pod) (\S+) was using ([\w.]+), (?:request is|which exceeds its request of) ([\w.]*\w)")


def rejection(case: Case) -> Verdict | None:
    if case.phase != "Failed":
        return None
    if not (case.reason.startswith("OutOf") or case.reason in _REJECTIONS or _REJECTED.search(case.message)):
        return None
    detail = quote(case.message.removeprefix("Pod was rejected: ")) or clean(case.reason, 60)
    if numbers := _NO_ROOM.search(case.message):
        sizes = [int(each) for each in numbers.groups()]
        asked, used, capacity = map(one_unit(*sizes), sizes)
        detail = f"it requested {asked}, and other pods held {used} of the node's {capacity}"
    return Verdict(
        Cause.REJECTED,
        Confidence.CONFIRMED,
        Remedy.RERUN,
        f"The kubelet{case.on_node} refused the pod: {detail}",
        "The program is not at fault, and a larger pod would only be harder to place.",
        case.facts,
    )


def deadline(case: Case) -> Verdict | None:
    events = case.events_of("DeadlineExceeded")
    if case.reason != "DeadlineExceeded" and not events:
        return None
    seconds = integer(case.spec, "activeDeadlineSeconds")
    return Verdict(
        Cause.DEADLINE_EXCEEDED,
        Confidence.CONFIRMED,
        Remedy.FIX,
        f"The pod was stopped{case.on_node} at its deadline" + (f" of {seconds}s" if seconds else ""),
        "Raise the pod's activeDeadlineSeconds, or make the work faster.",
        case.facts or (str(events[-1]),),
        exit_code=next((each.exit_code for each in case.failures), None),
    )


def eviction(case: Case) -> Verdict | None:
    """A program that returns 0 on SIGTERM leaves no reason on the pod: only a condition, or only an Event."""
    # Descheduler and Karpenter also write "Evicted" Events, for what is a drain.
    events = [each for each in case.events_of("Evicted") if _is_kubelets(each.message)]
    mark = condition(case.pod, "DisruptionTarget")
    marked = text(mark, "message") if status_of(mark) == "True" else ""
    messages = [each for each in (case.message, marked, *(event.message for event in events)) if _is_kubelets(each)]
    if not messages:
        return None
    message = messages[0]
    evidence = (*case.facts, *map(str, events[-1:])) or (f"Condition DisruptionTarget: {clean(message)}",)
    resource = low[1] if (low := _LOW_ON.search(message)) else ""
    if resource.lower().startswith(("memory", "allocatablememory")):
        return _for_memory(case, messages, evidence)
    if not resource:
        what = f"The pod was evicted{case.on_node} for exceeding its own storage limit: {quote(message)}"
        advice = "More memory would not help. Raise that sizeLimit or ephemeral-storage limit, or write less."
        return Verdict(Cause.EVICTED_FOR_DISK, Confidence.CONFIRMED, Remedy.FIX, what, advice, evidence)
    if resource == "pids":
        cause, short_of = Cause.PROCESS_LIMIT_REACHED, "process IDs"
        advice = "More memory would not help. If it recurs, look for a pod that leaks processes or threads."
    else:
        cause, short_of = Cause.EVICTED_FOR_DISK, "inodes" if "inodes" in resource.lower() else "disk space"
        advice = "More memory would not help. If the pod writes much, request ephemeral-storage or give it a volume."
    what = f"The pod was evicted{case.on_node} because the node ran low on {short_of}"
    return Verdict(cause, Confidence.CONFIRMED, Remedy.RERUN, what, advice, evidence, avoid_node=True)


def _is_kubelets(message: str) -> bool:
    return bool(_LOW_ON.search(message) or _OWN_STORAGE.search(message))


def _usage_above_request(case: Case, messages: list[str]) -> dict[str, tuple[int, int]]:
    """The highest usage reported and the request, by container. The pod as a whole has the empty name."""
    reported = [
        (clean(name, 63) if kind == "Container" else "", parse_bytes(used) or 0, parse_bytes(request) or 0)
        for message in messages
        for kind, name, used, request in _USAGE.findall(message)
    ]
    requests = {each.name: each.request for each in case.containers}
    for event in case.events_of("Evicted"):
        names = text(event.annotations, "offending_containers").split(",")
        amounts = text(event.annotations, "offending_containers_usage").split(",")
        reported += [
            (name, parse_bytes(used) or 0, requests[name])
            for name, used in zip(names, amounts, strict=False)
            if name in requests and text(event.annotations, "starved_resource") in ("", "memory")
        ]
    usage: dict[str, tuple[int, int]] = {}
    for name, used, request in reported:
        if used > max(request, usage.get(name, (0, 0))[0]):
            usage[name] = used, request
    return usage


def _for_memory(case: Case, messages: list[str], evidence: tuple[str, ...]) -> Verdict:
    what = f"The pod was evicted{case.on_node} because the node ran low on memory"
    usage = _usage_above_request(case, messages)
    names = sorted(usage, key=lambda name: usage[name][1] - usage[name][0])
    shortages = tuple(Shortage(name, usage[name][0]) for name in names)
    advice = "Raise the memory request above what it uses: the kubelet evicts by request, not by limit."
    if names:
        used, request = usage[names[0]]
        who = f'container "{names[0]}"' if names[0] else "it"
        show = one_unit(request, used)
        asked = f"a request of {show(request)}" if request else "no request"
        what += f"; {who} was using {show(used)} with {asked}"
    elif case.mains and case.mains[0].spec and not requested_memory(case.spec):
        what += "; it requested no memory, so it was among the first to go"
        shortages = (Shortage(case.mains[0].name),)
    else:
        what += "; it was not reported to be above its request"
        advice = "Other pods probably caused the shortage, so the same size should do on another node."
    return Verdict(
        Cause.EVICTED_FOR_MEMORY,
        Confidence.CONFIRMED,
        Remedy.RAISE_REQUEST if shortages else Remedy.RERUN,
        what,
        advice,
        evidence,
        (shortages[0].container or None) if shortages else None,
        next((each.exit_code for each in case.failures), None),
        shortages,
        avoid_node=True,
    )
