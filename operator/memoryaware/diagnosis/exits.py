"""A container that failed by itself, or by its probe, with no OOM kill reported."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import parse_quantity
from memoryaware.api.text import clean
from memoryaware.diagnosis.inner import with_larger_shm
from memoryaware.diagnosis.kills import sigkilled
from memoryaware.diagnosis.log_search import Hit, explanation
from memoryaware.diagnosis.log_tail import Line, LogTail, most_telling, read_tail
from memoryaware.diagnosis.log_verdicts import short_of_stated_need, telling_part, verdict_for
from memoryaware.diagnosis.reading import SIGTERM_EXIT, Case, Event
from memoryaware.diagnosis.signatures import Kind, Signature
from memoryaware.diagnosis.signatures.limits import SHARED_MEMORY_ADVICE
from memoryaware.diagnosis.starting import start_failure
from memoryaware.diagnosis.verdict import SIGKILL_EXIT, Options, Remedy, Verdict
from memoryaware.views.container import Container
from memoryaware.views.fields import mapping
from memoryaware.views.lifecycle import CLOCK_SLACK

# 247 is a Python parent passing on its child's -9.
SIGKILL_CODES = (SIGKILL_EXIT, 247, -9)
SIGBUS_EXIT = 135
_LAST_WORDS = 2
_SIGNALS = {129: "SIGHUP", 130: "SIGINT", 132: "SIGILL", 134: "SIGABRT", 136: "SIGFPE", 139: "SIGSEGV", 143: "SIGTERM"}
_PROBE_KILL = re.compile(r"failed (liveness|startup) probe", re.IGNORECASE)
_PROBE_FAILURE = re.compile(r"(Liveness|Startup) probe (?:failed|errored)")
_GPU_RESOURCE = re.compile(r"gpu|/mig-|/tpu$|/neuron|/gaudi$")
_BUS_ERROR = re.compile(r"Bus error|\bSIGBUS\b", re.IGNORECASE)
_OWN_PATTERN = Signature(
    Kind.VAGUE, "memory.errorPatterns", "Raise its memory limit, or make it use less.", {}, sure=False
)
# KubeRay's submitter prints the log of a job that runs in other pods.
_RAY_SUBMITTER = "ray-job-submitter"
_RAY_JOB = Signature(
    Kind.SERVER,
    "Ray",
    "Look at the RayCluster's head and workers.",
    {},
    "relayed its Ray job's lack of memory",
    sure=False,
)
# A job's own pattern overrules the rest of the catalogue: its author knows the program.
_BEFORE_OWN_PATTERNS = (Kind.DEVICE, Kind.SHARED_MEMORY, Kind.CEILING, Kind.RUNTIME, Kind.SIGKILL)
_READ_FROM_LOGS = (Cause.APPLICATION_ERROR, Cause.KILLED, Cause.RUNTIME_OUT_OF_MEMORY, Cause.SHARED_MEMORY_EXHAUSTED)


def failure(case: Case, options: Options) -> Verdict | None:
    """The first failure that names a cause; one container's plain exit often just follows another's trouble."""
    verdicts = [_failure(case, each, options) for each in case.failures]
    named = (each for each in verdicts if each.cause not in (Cause.APPLICATION_ERROR, Cause.KILLED, Cause.DISRUPTED))
    return next(named, verdicts[0] if verdicts else None)


def _failure(case: Case, container: Container, options: Options) -> Verdict:
    if verdict := start_failure(case, container) or _lost_by_kubelet(case, container):
        return verdict
    if stopped := _stopped_by_kubelet(case, container):
        return stopped
    tail = read_tail(container, case.logs, len(case.containers))
    # A seccomp filter kills with SIGKILL too.
    by_seccomp = container.exit is not None and container.exit.reason == "seccomp killed"
    was_sigkilled = container.exit_code in SIGKILL_CODES and not by_seccomp
    relays = container.name == _RAY_SUBMITTER and not was_sigkilled
    hit = explanation(tail.lines, was_sigkilled, _has_gpu(container))
    stands = hit and (hit.kind is Kind.PROCESSES or (hit.kind in _BEFORE_OWN_PATTERNS and hit.signature.sure))
    if not (was_sigkilled or stands):
        hit = own_pattern(tail, options) or hit
    # The signal says more than a line that only suggests something.
    if hit is None or hit.kind in (Kind.VAGUE, Kind.WORKER_LOST, Kind.CRASH, Kind.ORDINARY):
        if verdict := bus_error(case, container, [] if relays else [line.text for line in tail.lines[:10]]):
            return with_larger_shm(case, container, verdict, options)
        # A runtime that gives up for lack of memory may kill itself, right after it has said so.
        if was_sigkilled and not (hit and hit.kind is Kind.VAGUE and hit.distance < _LAST_WORDS):
            return sigkilled(case, container)
    verdict = verdict_for(case, container, hit, options, tail.lines) if hit else None
    if hit is None or hit.has_rival:
        verdict = verdict or short_of_stated_need(case, container, options, tail.lines)
    if verdict and verdict.more_memory_helps and relays:
        verdict = verdict_for(case, container, Hit(_RAY_JOB, hit.line if hit else tail.lines[0]), options, tail.lines)
    if verdict and not (by_seccomp and verdict.cause is Cause.KILLED):
        return verdict
    return _application_error(case, container, tail, hit)


def _has_gpu(container: Container) -> bool:
    limits = mapping(container.spec, "resources", "limits")
    return any(_GPU_RESOURCE.search(str(name)) and parse_quantity(amount) for name, amount in limits.items())


def own_pattern(tail: LogTail, options: Options) -> Hit | None:
    for pattern in options.error_patterns:
        if pattern and pattern in tail.raw:
            line = next((line for line in tail.lines if pattern in line.text), Line(pattern, 0))
            return Hit(_OWN_PATTERN, line, line.text.find(pattern))
    return None


def bus_error(case: Case, container: Container, last_lines: Sequence[str]) -> Verdict | None:
    if container.exit_code != SIGBUS_EXIT and not any(map(_BUS_ERROR.search, last_lines)):
        return None
    return Verdict(
        Cause.SHARED_MEMORY_EXHAUSTED,
        Confidence.SUSPECTED,
        Remedy.FIX,
        f"{container.title} died of a bus error{case.on_node}, which often means that /dev/shm is full",
        f"{SHARED_MEMORY_ADVICE} Huge pages and truncated mapped files give the same signal.",
        container.facts,
        container.name,
        container.exit_code,
    )


def unread_logs(case: Case, verdict: Verdict) -> list[Container]:
    """The failed containers whose logs could turn a guess into an answer."""
    if verdict.confidence is Confidence.CONFIRMED or verdict.cause not in _READ_FROM_LOGS:
        return []
    return [each for each in case.failures if read_tail(each, case.logs, len(case.containers)).is_partial]


def _lost_by_kubelet(case: Case, container: Container) -> Verdict | None:
    if container.exit and container.exit.is_made_up:
        what = f"{container.title} was lost by the kubelet{case.on_node}, and its exit code 137 is only a placeholder"
        advice = "Nothing points to memory. Look at the node's Events for a restart or an eviction."
        return Verdict(
            Cause.DISRUPTED, Confidence.SUSPECTED, Remedy.RERUN, what, advice, container.facts, container.name
        )
    return None


def _stopped_by_kubelet(case: Case, container: Container) -> Verdict | None:
    """The kubelet sends SIGKILL to a container that it stops, once the grace period is over."""
    end = container.exit
    if end is None or end.code != SIGKILL_EXIT:
        return None
    for event in case.events_of("Killing", "FailedPreStopHook", "ExceededGracePeriod"):
        is_recent = not (end.at and event.last) or -CLOCK_SLACK <= end.at - event.last <= case.view.grace_period + 5
        if is_recent and _concerns(case, event, container):
            what = f"{container.title} was killed{case.on_node} after the kubelet had told it to stop"
            advice = "Nothing points to memory. Look for a deletion, a drain or a probe."
            evidence = (*container.facts, f"Event {clean(event.reason, 60)}")
            return Verdict(
                Cause.DISRUPTED, Confidence.SUSPECTED, Remedy.RERUN, what, advice, evidence, container.name, end.code
            )
    return None


def restart_loop(case: Case) -> Verdict | None:
    """Under restartPolicy Always, a program that finishes is started again, for ever."""
    for each in case.mains:
        if each.waiting == "CrashLoopBackOff" and each.succeeded:
            what = f"{each.title} keeps exiting with code 0{case.on_node}, and is restarted each time"
            advice = "If it is meant to finish, run it as a Job. Otherwise keep its program in the foreground."
            return Verdict(
                Cause.APPLICATION_ERROR, Confidence.CONFIRMED, Remedy.FIX, what, advice, each.facts, each.name, 0
            )
    return None


def _concerns(case: Case, event: Event, container: Container) -> bool:
    return event.is_about(container.name) or (not event.field_path and len(case.containers) == 1)


def probe_kill(case: Case) -> Verdict | None:
    """Nothing in the pod's status mentions a probe, and a program that handles SIGTERM can even return 0."""
    for container in case.workers:
        end = container.exit
        if end is None or (container.succeeded and container.earlier):
            continue
        events = [event for event in case.events if _concerns(case, event, container)]
        kills = [each for each in events if each.reason == "Killing" and _PROBE_KILL.search(each.message)]
        failed = [each for each in events if each.reason == "Unhealthy" and _PROBE_FAILURE.match(each.message)]
        # Under restartPolicy Never, some kubelets only say "Stopping container".
        stops = [each for each in events if each.reason == "Killing" and failed and _follows(each, failed[-1])]
        unexplained = failed and end.code in (SIGKILL_EXIT, SIGTERM_EXIT) and _just_before(case, failed[-1], end.at)
        if not (kills or stops or unexplained):
            continue
        seen = [*failed[-1:], *(kills or stops)[-1:]]
        kind = "startup" if seen[0].message.startswith("Startup") or "startup probe" in seen[0].message else "liveness"
        output = case.excerpt(failed[-1].message.partition(":")[2], 160) if failed else ""
        return Verdict(
            Cause.PROBE_FAILED,
            Confidence.CONFIRMED if kills or stops else Confidence.SUSPECTED,
            Remedy.FIX,
            f"{container.title} was stopped{case.on_node} for failing its {kind} probe" + (output and f": {output}"),
            "Fix the probe, or give it more time with failureThreshold and timeoutSeconds.",
            (*container.facts, *(str(each) for each in seen if case.quotes_logs or each.reason != "Unhealthy")),
            container.name,
            end.code,
        )
    return None


def _follows(stop: Event, failed: Event) -> bool:
    return stop.last is None or failed.last is None or abs(stop.last - failed.last) <= 60


def _just_before(case: Case, failed: Event, ended_at: float | None) -> bool:
    """A startup probe fails many times in a healthy start, so only a failure right before the end counts."""
    if failed.last is None or ended_at is None or not failed.message.startswith("Liveness"):
        return False
    return ended_at - failed.last <= case.view.grace_period + 5


def _application_error(case: Case, container: Container, tail: LogTail, hit: Hit | None) -> Verdict:
    code = container.exit_code
    telling = most_telling(tail.lines)
    if hit and hit.kind is Kind.ORDINARY and hit.has_rival and hit.line != telling:
        hit = None
    line = telling_part(hit) if hit else telling.text if telling else ""
    quoted = case.excerpt(line)
    named = f": its log shows {hit.signature.what}" if hit and hit.kind is Kind.ORDINARY else ""
    how = "failed" if code is None else f"exited with code {code}"
    if code in _SIGNALS:
        how += f" ({_SIGNALS[code]})"
    verdict = Verdict(
        Cause.APPLICATION_ERROR,
        Confidence.SUSPECTED,
        Remedy.FIX,
        f"{container.title} {how}{case.on_node}" + (f": {quoted}" if quoted else named),
        _what_was_seen(case, container, tail),
        (*container.facts, *case.log_evidence(line)),
        container.name,
        code,
    )
    if hit and hit.kind is Kind.ORDINARY and hit.is_certain and not tail.is_partial:
        advice = f"That error is not about memory. {hit.signature.advice}"
        advice += "" if quoted else f" Read it with {_log_command(case, container)}."
        return replace(verdict, confidence=Confidence.CONFIRMED, advice=advice)
    return verdict


def _log_command(case: Case, container: Container) -> str:
    previous = " --previous" if container.waiting else ""
    return f"kubectl logs {clean(case.view.name, 253) or 'POD'} -c {container.name}{previous}"


def _what_was_seen(case: Case, container: Container, tail: LogTail) -> str:
    if container.exit_code is None and tail.was_read:
        return "The end of the log has no wording that is known to mean memory. The pod's status may say more."
    command = _log_command(case, container)
    no_kill = "The kernel reported no OOM kill"
    if not tail.raw.strip():
        if tail.was_read:
            return f"{no_kill}, and its log is empty. Run its command by hand to see why it fails."
        return f"{no_kill}, but its log was not seen, so memory is not ruled out. Read it with {command}."
    if tail.is_partial:
        return (
            f"{no_kill}, but the telling line may be in the part of its log that was not seen. Read it with {command}."
        )
    return f"{no_kill}, and the end of its log has no wording that is known to mean memory. Read it with {command}."
