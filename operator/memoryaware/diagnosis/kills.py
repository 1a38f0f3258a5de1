"""Kills by the kernel: those it owned up to, and bare SIGKILLs."""

from dataclasses import replace

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Role
from memoryaware.api.text import clean, count_of
from memoryaware.diagnosis.reading import Case, Event, quote
from memoryaware.diagnosis.units import one_unit
from memoryaware.diagnosis.verdict import SIGKILL_EXIT, Options, Remedy, Shortage, Verdict
from memoryaware.views.container import Container

# A node's Event names no pod, so only its time ties it to a kill.
SAME_KILL_SECONDS = 15
# A peak below this share of the limit shows that the container was not short of memory.
FAR_BELOW_LIMIT = 0.5
NODE_ADVICE = "Raise its memory request: the kernel picks victims by request, and a higher limit alone does not help."


def deciding_kills(case: Case, options: Options) -> list[Container]:
    return [each for each in case.containers if each.was_oom_killed and _decides(case, each, options)]


def _decides(case: Case, container: Container, options: Options) -> bool:
    if container.role is Role.SIDECAR:
        return not case.work_has_begun and not container.running
    if container.exit is None:
        restarted = container.earlier is not None and container.earlier.reason == "OOMKilled"
        return restarted or case.ended or not options.accept_zero_exit
    if container.failed:
        return True
    if _ran_clean_after_kill(container):
        return False
    # The kubelet never goes past an init container that it marked OOMKilled, whatever its exit code.
    stuck = container.role is Role.INIT and container.exit.reason == "OOMKilled" and not case.work_has_begun
    return stuck or not options.accept_zero_exit


def _ran_clean_after_kill(container: Container) -> bool:
    """It was restarted for the kill, and its last run returned 0 without one."""
    end, earlier = container.exit, container.earlier
    is_clean = bool(end and not end.is_failure and end.reason != "OOMKilled")
    return is_clean and container.role is not Role.SIDECAR and bool(earlier and earlier.reason == "OOMKilled")


def kill_warnings(case: Case, verdict: Verdict) -> tuple[str, ...]:
    """One sentence for each kill that the verdict does not already deal with."""
    covered = {shortage.container for shortage in verdict.shortages}
    killed = (each for each in case.containers if each.was_oom_killed and not _ran_clean_after_kill(each))
    others = [each for each in killed if each.name not in covered]
    return tuple(f"{_what(case, each)}." for each in others[:3])


def oom_killed(case: Case, killed: list[Container]) -> Verdict:
    """The verdict on the first container that the kernel killed. All that need the same remedy get it."""
    verdicts = [_oom_killed(case, each) for each in killed]
    first = next((each for each in verdicts if each.remedy is Remedy.GROW_LIMIT), verdicts[0])
    alike = [each for each in verdicts if each.remedy is first.remedy]
    others = [f'"{each.container}"' for each in alike if each is not first]
    return replace(
        first,
        what=first.what + (f"; also killed: {', '.join(others[:5])}" if others else ""),
        shortages=tuple(shortage for each in alike for shortage in each.shortages),
        evidence=tuple(line for each in alike[:5] for line in each.evidence),
    )


def _oom_killed(case: Case, container: Container) -> Verdict:
    report = container.report
    victim = report.victim if report else None
    evidence = container.facts
    if container.earlier and container.earlier.reason == "OOMKilled":
        evidence += (f'Container "{container.name}": its previous run ended with reason OOMKilled',)
    if report and report.kills:
        whose = f"; the limit that was hit: {victim.scope}" if victim else ""
        evidence += (f"The node agent counted {count_of(report.kills, 'OOM kill')}{whose}",)
    verdict = Verdict(
        Cause.OOM_KILLED,
        Confidence.CONFIRMED,
        Remedy.GROW_LIMIT,
        _what(case, container),
        "Raise its memory limit, or make it use less.",
        evidence,
        container.name,
        container.exit_code,
        (Shortage(container.name),),
    )
    if container.succeeded:
        verdict = replace(verdict, advice="Its output may be incomplete. Raise its memory limit, or make it use less.")
    if victim:
        return _by_node(case, container, verdict) if victim.scope == "Node" else verdict
    if container.spec and not container.limit and not case.pod_limit:
        return _by_node(case, container, verdict)
    if event := _node_oom(case, container):
        return _by_node(case, container, verdict, event)
    return verdict


def _what(case: Case, container: Container) -> str:
    victim = container.report.victim if container.report else None
    at_pod_limit = victim and victim.scope == "Pod" and case.pod_limit
    ceiling = case.pod_limit if at_pod_limit else container.limit or case.pod_limit
    show = one_unit(ceiling, victim.resident_bytes) if victim else describe_bytes
    limit = f"the pod's limit was {show(case.pod_limit)}" if at_pod_limit else case.limit_of(container, show)
    what = f"{container.title} was OOM-killed{case.on_node}; {limit}"
    if victim:
        what += f'; the kernel killed "{clean(victim.process, 64)}" at {show(victim.resident_bytes)}'
    end = container.exit
    if end and end.code not in (SIGKILL_EXIT, None) and (end.reason == "OOMKilled" or not container.earlier):
        what += f"; its main process outlived the kill and returned {end.code}"
    if container.running and not container.earlier:
        what += "; it is still reported as running, and may wait for ever for the killed process"
    return what


def _by_node(case: Case, container: Container, verdict: Verdict, guessed_from: Event | None = None) -> Verdict:
    report = container.report
    victim = report.victim if report else None
    used = max((report.peak or 0) if report else 0, victim.resident_bytes if victim else 0)
    show = one_unit(container.request, container.limit or case.pod_limit, victim.resident_bytes if victim else 0)
    request = f"it requested {show(container.request)}" if container.request else "it requested no memory"
    node = f"node {case.node_name}" if case.node_name else "its node"
    what = f"{container.title} was killed when {node} ran out of memory; {request} and {case.limit_of(container, show)}"
    if victim:
        what += f'; the kernel killed "{clean(victim.process, 64)}" at {show(victim.resident_bytes)}'
    return replace(
        verdict,
        cause=Cause.NODE_OUT_OF_MEMORY,
        confidence=Confidence.SUSPECTED if guessed_from else Confidence.CONFIRMED,
        remedy=Remedy.RAISE_REQUEST,
        what=what,
        advice=NODE_ADVICE,
        evidence=verdict.evidence + ((f"Node {guessed_from}",) if guessed_from else ()),
        shortages=(Shortage(container.name, used),),
        avoid_node=True,
    )


def is_node_oom(event: Event) -> bool:
    """node-problem-detector reports kills at a container's limit too; only the kernel's prefix tells them apart."""
    return event.reason == "SystemOOM" or (event.reason == "OOMKilling" and "Out of memory:" in event.message)


def _node_oom(case: Case, container: Container) -> Event | None:
    end = container.exit or container.earlier
    if end is None or end.at is None:
        return None
    for event in filter(is_node_oom, case.node_events):
        if any(time and abs(time - end.at) <= SAME_KILL_SECONDS for time in (event.first, event.last)):
            return event
    return None


def measured_low(case: Case, container: Container, failed_allocation: int = 0) -> str:
    """The node agent's measurements, as the start of a sentence, if they rule the container's memory out."""
    report, limit = container.report, container.limit or case.pod_limit
    # Before its last report, the agent may not have seen the end.
    if not (report and report.peak and case.view.report and case.view.report.final) or report.kills:
        return ""
    # A pod's limit is shared by all its containers.
    used = report.peak if container.limit else sum(case.view.peaks.values())
    if used + failed_allocation >= FAR_BELOW_LIMIT * limit:
        return ""
    show = one_unit(limit, used)
    return f"The node agent saw no OOM kill and a peak of {show(used)}, far below the limit of {show(limit)}"


def sigkilled(case: Case, container: Container, log_line: str = "", lost_worker_advice: str = "") -> Verdict:
    """A SIGKILL that nothing explains. Runtimes do lose OOM events, so memory is the best guess."""
    if container.exit_code == SIGKILL_EXIT:
        what = f"{container.title} was killed (exit code 137){case.on_node}"
    else:
        lost = "lost a worker" if lost_worker_advice else "lost a process to SIGKILL"
        ended = "" if container.exit_code is None else f" and exited with code {container.exit_code}"
        what = f"{container.title} {lost}{ended}{case.on_node}"
    what += f" ({quote(log_line, 160)})" if log_line else ""
    advice = lost_worker_advice or "If more memory does not help, look for a timeout or a script that kills it."
    verdict = Verdict(
        Cause.KILLED,
        Confidence.SUSPECTED,
        Remedy.GROW_LIMIT,
        f"{what}, possibly for memory; {case.limit_of(container)}",
        advice if container.exit_code is None else f"The kernel reported no OOM kill. {advice}",
        container.facts + ((f"Log: {log_line}",) if log_line else ()),
        container.name,
        container.exit_code,
        (Shortage(container.name),),
    )
    if measured := measured_low(case, container):
        advice = f"{measured}. Look for a timeout, a crash or a script that kills it."
        what = f"{what}, and not for its memory"
        return replace(verdict, remedy=Remedy.FIX, what=what, advice=advice, shortages=())
    event = _node_oom(case, container)
    return _by_node(case, container, verdict, event) if event else verdict
