"""Pods that have a node but cannot start: too little memory, images, configuration, the runtime."""

import re

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import MI, describe_bytes
from memoryaware.api.size import Role
from memoryaware.api.text import clean
from memoryaware.diagnosis.reading import Case, Event, quote
from memoryaware.diagnosis.units import one_unit
from memoryaware.diagnosis.verdict import Remedy, Shortage, Verdict
from memoryaware.views.container import Container
from memoryaware.views.fields import MAX_TEXT, text

# Doubling a limit of 2048 bytes is useless. Runtimes start reliably with this much.
WORKABLE_FLOOR = 32 * MI

_CHECK_START = "Check its command, its image, its mounts and its hooks."
_OTHER_ARCHITECTURE = {"amd64": "arm64"}
_START_REASONS = ("StartError", "ContainerCannotRun")
_CREATE_REASONS = ("CreateContainerError", "RunContainerError")
_IMAGE_REASONS = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
)
_TOO_SMALL = re.compile(
    r"OOM-killed|memory limit (?:could be )?too low|unable to set memory limit|set memory limit \d+ too low"
    r"|memory\.(?:limit_in_bytes|max)\W{0,4}device or resource busy|Minimum memory limit allowed"
    r"|memory limit[^\n]{0,40}(?:too (?:low|small)|(?:should|must) be at least)",
    re.IGNORECASE,
)
# The runtime's init process died without a word. The runtime reports the step at which it missed it.
_MAYBE_TOO_SMALL = re.compile(
    r"init-[pc]: |signal: killed|cannot allocate memory|(?:from|to|sync) (?:pipe|socket)|procReady|bootstrap data"
    r"|container that has stopped|stopped (?:process|container)|did not terminate suc|ttrpc: closed"
    r"|container init caused\W{0,12}(?:unknown|$)|(?:process|container init)[^\n]{0,80}: EOF"
)
# CRI-O reports a program that cannot be run as it creates the container, and containerd as it starts it.
_CANNOT_EXECUTE = re.compile(
    r"executable file [^\n]{0,300}not found|exec format error"
    r"|exec: [^\n]{1,600}: (?:no such file or directory|permission denied|is a directory)"
)
_FULL_TMPFS = re.compile(r"kubernetes\.io~(?:projected|secret|downward-api)/.{0,600}no space left on device")
_FLOOR = re.compile(r"(?:should be at least|peak usage:) (\d{1,15})", re.ASCII)
_IMAGE_HINTS = (
    (re.compile(r"toomanyrequests|rate limit|Too Many Requests"), "the registry is limiting pulls"),
    (re.compile(r"no space left on device"), "the node's disk is full"),
    (re.compile(r"no match for platform|no matching manifest"), "it is not built for this node's platform"),
    (re.compile(r"(?i)unauthorized|denied|forbidden|authoriz|basic auth"), "it is private, or does not exist"),
    (re.compile(r"(?i)not ?found|manifest unknown"), "the registry does not have it"),
    (re.compile(r"dial tcp|no such host|timeout|x509|connection refused"), "the registry cannot be reached"),
)
_NO_ADDRESS = re.compile(
    r"failed to assign an IP|no IP addresses available|no available IP|range is full", re.IGNORECASE
)
_NO_ADDRESS_ADVICE = "The network plugin has no free IP address. Run fewer pods on the node, or enlarge its subnet."
_PART_THAT_FAILED = {
    **dict.fromkeys(("FailedMount", "FailedAttachVolume", "FailedMapVolume"), "volumes"),
    "FailedCreatePodSandBox": "sandbox",
    "FailedCreatePodContainer": "cgroup",
    "FailedPrepareDynamicResources": "devices",
    "NetworkNotReady": "network",
}
_NO_REASON = re.compile(r'Back-off pulling image "[^"]{0,600}"|Error: \w{1,40}')
_NOISE = re.compile(
    r'time="[^"]{0,60}" |\b[0-9a-f]{32,64}\b|^Error: |rpc error: code = \w{1,30} desc = |(?<=\d):\d{4,5}(?=->)'
    r'|(?:Back-off pulling|Failed to (?:pull|inspect|pull and unpack)) image "[^"]{0,600}": (?:ErrImagePull: )?',
    re.IGNORECASE,
)
_MISSING = re.compile(r"not found|non-existent|couldn't find key|hostPath type check failed")


def _is_tiny(case: Case, container: Container) -> bool:
    return 0 < (container.limit or case.pod_limit) < WORKABLE_FLOOR


def _memory_confidence(message: str, tiny: bool) -> Confidence | None:
    if _TOO_SMALL.search(message):
        return Confidence.CONFIRMED
    return Confidence.SUSPECTED if tiny and _MAYBE_TOO_SMALL.search(message) else None


def _sandbox_confidence(event: Event, tiny: list[Container]) -> Confidence | None:
    if event.reason != "FailedMount":
        return _memory_confidence(event.message, bool(tiny))
    # These volumes are in memory, and no larger than the pod's limit.
    return (
        Confidence.SUSPECTED
        if _FULL_TMPFS.search(event.message) and any(0 < each.limit < MI for each in tiny)
        else None
    )


def _failed_events(case: Case, container: Container) -> list[Event]:
    return [each for each in case.events_of("Failed") if each.is_about(container.name) or not each.field_path]


def _start_messages(case: Case, container: Container) -> list[str]:
    if container.exit and container.exit.reason in _START_REASONS:
        own = container.exit.message
    elif container.waiting in _CREATE_REASONS:
        own = container.waiting_message
    else:
        return []
    return [own, *(event.message for event in reversed(_failed_events(case, container)))]


def _too_small(case: Case, short: list[Container], confidence: Confidence, what: str, message: str) -> Verdict:
    floor = max([WORKABLE_FLOOR, *map(int, _FLOOR.findall(message))])
    limit = short[0].limit or case.pod_limit if short else case.pod_limit
    show = one_unit(limit, floor) if limit >= MI else describe_bytes
    advice = f"Raise the memory limit to {show(floor)} or more." if limit < floor else "Raise the memory limit."
    if any(0 < each.limit < MI for each in short):
        advice += ' Check its unit: "512" means bytes and "512m" thousandths of a byte; write "512Mi".'
    return Verdict(
        Cause.OOM_AT_START,
        confidence,
        Remedy.GROW_LIMIT,
        what,
        advice,
        (f"Runtime: {_tail(message, 300)}",),
        short[0].name if short else None,
        short[0].exit_code if short else None,
        tuple(Shortage(each.name, floor) for each in short) or (Shortage("", floor),),
    )


def _tail(message: str, limit: int = 200) -> str:
    """Runtimes wrap an error in layers of prefixes, so its end says most."""
    line = quote(message, MAX_TEXT).removesuffix(": unknown")
    return line if len(line) <= limit else "..." + line[3 - limit :]


def oom_at_start(case: Case) -> Verdict | None:
    for container in case.containers:
        if container.role is Role.SIDECAR and case.work_has_begun:
            continue
        for message in _start_messages(case, container):
            if confidence := _memory_confidence(message, _is_tiny(case, container)):
                what = f"{container.title} had too little memory to start{case.on_node}; {case.limit_of(container)}"
                return _too_small(case, [container], confidence, what, message)
    # An Event outlives the trouble: once anything has run, the sandbox did start.
    if any(each.running or (each.exit and not each.exit.is_made_up) for each in case.containers):
        return None
    if case.phase == "Succeeded" or any(each.waiting in _IMAGE_REASONS for each in case.containers):
        return None
    tiny = [each for each in case.mains if _is_tiny(case, each)]
    for event in (
        *case.events_of("FailedCreatePodSandBox", "FailedCreatePodContainer")[-1:],
        *case.events_of("FailedMount"),
    ):
        if confidence := _sandbox_confidence(event, tiny):
            limit = case.pod_limit or sum(each.limit for each in case.mains)
            what = f"The pod's sandbox had too little memory to start{case.on_node}"
            what += f"; the pod's limit was {describe_bytes(limit)}" if limit else ""
            return _too_small(case, tiny or case.mains[:1], confidence, what, event.message)
    return None


def start_failure(case: Case, container: Container) -> Verdict | None:
    """A container that ended without its program having run."""
    hooks = [each for each in case.events_of("FailedPostStartHook") if each.is_about(container.name)]
    if container.exit and container.exit.reason in _START_REASONS:
        detail = _tail(container.exit.message)
    elif hooks:
        detail = "its postStart hook failed"
    else:
        return None
    return _not_started(case, container, detail, *map(str, hooks[-1:] if case.quotes_logs else ()))


def _unless_it_may_be_memory(detail: str) -> Confidence:
    return Confidence.SUSPECTED if _MAYBE_TOO_SMALL.search(detail) else Confidence.CONFIRMED


def _not_started(case: Case, container: Container, detail: str, *evidence: str) -> Verdict:
    return Verdict(
        Cause.START_FAILED,
        _unless_it_may_be_memory(detail),
        Remedy.FIX,
        f"{container.title} could not be started{case.on_node}" + (detail and f": {detail}"),
        wrong_architecture(case) if "exec format error" in detail else _CHECK_START,
        (*container.facts, *evidence),
        container.name,
        container.exit_code,
    )


def wrong_architecture(case: Case) -> str:
    """Advice for an "exec format error". The API does not say what an image was built for."""
    label = "kubernetes.io/arch"
    known = text(case.node, "status", "nodeInfo", "architecture") or text(case.node, "metadata", "labels", label)
    if node := clean(known or text(case.spec, "nodeSelector", label), 20):
        other = _OTHER_ARCHITECTURE.get(node, "amd64")
        what = f"The node's architecture is {node}, and the program is probably built for another, such as {other}."
        return f"{what} Build the image for {node}, or choose other nodes with the label {label}."
    what = "The program is probably built for another architecture than the node's, such as arm64 and amd64."
    return f"{what} Build the image for both, or choose nodes with the label {label}."


def blocked(case: Case) -> Verdict | None:
    for container in case.containers:
        if container.waiting in _IMAGE_REASONS:
            return _image_unavailable(case, container)
        if container.waiting == "CreateContainerConfigError" or (
            container.waiting in _CREATE_REASONS and not container.exit
        ):
            return _cannot_create(case, container)
    if any(each.running or each.exit for each in case.containers):
        return None
    return _held_up(case)


def _image_unavailable(case: Case, container: Container) -> Verdict:
    # The kubelet alternates between two reasons and messages. The verdict must not.
    said = " ".join((container.waiting_message, *(each.message for each in _failed_events(case, container)[-4:])))
    image = text(container.spec, "image")
    said = said.replace(image, "") if image else said
    hint = next((hint for pattern, hint in _IMAGE_HINTS if pattern.search(said)), "")
    if container.waiting == "InvalidImageName":
        hint = "that is not a valid image name"
    elif container.waiting == "ErrImageNeverPull":
        hint = "it is not on the node, and imagePullPolicy is Never"
    own = _pull_error(case, container)
    hint = f"{hint} ({own})" if hint and own else hint or own
    named = f'image "{clean(image, 200)}"' if image else "its image"
    return Verdict(
        Cause.IMAGE_UNAVAILABLE,
        Confidence.CONFIRMED,
        Remedy.WAIT,
        f"{container.title} cannot get {named}" + (hint and f": {hint}"),
        "Check the image's name and tag, and the pod's imagePullSecrets.",
        (f'Container "{container.name}" waits: {container.waiting} {quote(container.waiting_message, 300)}'.rstrip(),),
        container.name,
        permanent=container.waiting == "InvalidImageName",
    )


def _pull_error(case: Case, container: Container) -> str:
    """The runtime's own reason. While the kubelet backs off, only an Event may still have it."""
    messages = (*(each.message for each in reversed(_failed_events(case, container))), container.waiting_message)
    return next((_stable(each) for each in messages if each and not _NO_REASON.fullmatch(each)), "")


def _stable(message: str) -> str:
    """Without what differs at each of the kubelet's tries, or only wraps the reason."""
    return _tail(_NOISE.sub("", message[:MAX_TEXT]))


def _cannot_create(case: Case, container: Container) -> Verdict:
    messages = (container.waiting_message, *(each.message for each in reversed(_failed_events(case, container))))
    message = next(filter(None, messages), "")
    detail = _stable(message)
    was_refused = container.waiting == "RunContainerError" and "OCI runtime" in message
    if was_refused or (container.waiting in _CREATE_REASONS and _CANNOT_EXECUTE.search(message[:MAX_TEXT])):
        return _not_started(case, container, detail)
    missing = "not found" in message or "couldn't find key" in message
    is_config = container.waiting == "CreateContainerConfigError"
    return Verdict(
        Cause.CONFIG_ERROR,
        _unless_it_may_be_memory(detail),
        Remedy.WAIT,
        f"{container.title} cannot be created" + (detail and f": {detail}"),
        "Create what is missing, and the pod starts by itself." if missing and is_config else "Fix the pod template.",
        (f'Container "{container.name}" waits: {container.waiting}',),
        container.name,
    )


def _held_up(case: Case) -> Verdict | None:
    """Volumes and sandboxes fail only in Events, and a later sign of progress outdates those."""
    events: list[Event] = []
    for event in case.events_of(*_PART_THAT_FAILED, "Pulling", "Pulled", "Created"):
        events = [*events, event] if event.reason in _PART_THAT_FAILED else []
    missing = [each for each in events if each.reason == "FailedMount" and _MISSING.search(each.message)]
    if missing:
        event = min(missing, key=lambda each: each.message)
        what = f"The pod cannot mount a volume: {quote(event.message)}"
        advice = "Create what is missing, and the pod starts by itself."
        return Verdict(Cause.CONFIG_ERROR, Confidence.CONFIRMED, Remedy.WAIT, what, advice, (str(event),))
    if not events:
        return None
    part = _PART_THAT_FAILED[events[-1].reason]
    # A timeout of the whole mount follows the error that caused it.
    specific = [each for each in events if "timed out waiting for the condition" not in each.message] or events
    reason = _stable(specific[-1].message)
    return Verdict(
        Cause.CONFIG_ERROR,
        Confidence.SUSPECTED,
        Remedy.WAIT,
        f"The kubelet{case.on_node} cannot set up the pod's {part}, and keeps trying" + (reason and f": {reason}"),
        _NO_ADDRESS_ADVICE if _NO_ADDRESS.search(events[-1].message) else "It starts by itself once that is mended.",
        (str(events[-1]),),
    )
