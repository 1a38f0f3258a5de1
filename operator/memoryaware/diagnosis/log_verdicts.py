"""The verdict that a line of a failed container's log supports."""

from collections.abc import Sequence
from dataclasses import replace

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import describe_bytes
from memoryaware.diagnosis import heap, inner, kills, statements
from memoryaware.diagnosis.allocations import ABSURD_ALLOCATION, OVERFLOWED, failed_allocation
from memoryaware.diagnosis.log_search import NEAR, TOGETHER, Hit
from memoryaware.diagnosis.log_tail import Line
from memoryaware.diagnosis.masking import mask
from memoryaware.diagnosis.other_limits import other_limit
from memoryaware.diagnosis.reading import Case
from memoryaware.diagnosis.signatures import Kind
from memoryaware.diagnosis.starting import wrong_architecture
from memoryaware.diagnosis.units import Unit, one_unit
from memoryaware.diagnosis.verdict import Full, Options, Remedy, Shortage, Verdict
from memoryaware.diagnosis.volumes import full_volume
from memoryaware.views.container import Container
from memoryaware.views.heaps import heap_flags, uses_size_variable, written_share

_NO_HELP = "More memory would not help."
_QUOTED = 160

# The cause of each kind that is never grown, what happened, and what precedes the signature's advice.
_NOT_GROWN = {
    Kind.DEVICE: (Cause.GPU_OUT_OF_MEMORY, "ran out of GPU memory", ""),
    Kind.SHARED_MEMORY: (Cause.SHARED_MEMORY_EXHAUSTED, "ran out of shared memory (/dev/shm)", ""),
    Kind.PROCESSES: (Cause.PROCESS_LIMIT_REACHED, "could not start another process or thread", ""),
    Kind.SERVER: (
        Cause.APPLICATION_ERROR,
        "relayed an error from a server ({tool})",
        "The shortage is the server's, so more memory for this pod would not help.",
    ),
    Kind.OTHER_LIMIT: (Cause.APPLICATION_ERROR, "reached a limit other than memory", _NO_HELP),
    Kind.DELIBERATE_KILL: (Cause.APPLICATION_ERROR, "killed one of its own processes", ""),
    Kind.START: (Cause.START_FAILED, "could not start its program", ""),
}


def verdict_for(case: Case, container: Container, hit: Hit, options: Options, lines: Sequence[Line]) -> Verdict | None:
    """None where the line only shows that the failure is an ordinary one."""
    signature, line = hit.signature, telling_part(hit)
    if hit.kind in (Kind.RUNTIME, Kind.VAGUE, Kind.CEILING, Kind.SETTING):
        return _out_of_memory(case, container, hit, options, lines)
    if hit.kind in (Kind.SIGKILL, Kind.WORKER_LOST):
        lost = signature.advice if hit.kind is Kind.WORKER_LOST else ""
        return kills.sigkilled(case, container, case.excerpt(line, 300), lost_worker_advice=lost)
    if hit.kind is Kind.ARCHITECTURE:
        advice = f"{wrong_architecture(case)} {signature.advice}"
        return _verdict(case, container, hit, Cause.START_FAILED, "could not run a program of its image", advice)
    if hit.kind is Kind.VOLUME:
        full = full_volume(case, container, hit.line.text)
        verdict = _verdict(case, container, hit, Cause.VOLUME_FULL, full.what, f"{_NO_HELP} {full.advice}")
        return verdict if full.is_known else replace(verdict, confidence=Confidence.SUSPECTED)
    if hit.kind not in _NOT_GROWN:
        return None
    cause, what, preface = _NOT_GROWN[hit.kind]
    if hit.kind is Kind.SERVER and not signature.sure:
        what = "seems to have relayed an error from a server"
        preface = "If so, more memory for this pod would not help."
    if hit.kind is Kind.SERVER and signature.what:
        preface = "More memory for this pod would not help."
    what = signature.what or what.format(tool=signature.tool)
    verdict = _verdict(case, container, hit, cause, what, f"{preface} {signature.advice}".strip())
    return inner.with_larger_shm(case, container, verdict, options) if hit.kind is Kind.SHARED_MEMORY else verdict


def telling_part(hit: Hit) -> str:
    """A long line from where it matched, masked first, since a cut secret is no longer recognised."""
    line = hit.line.text
    if hit.at < _QUOTED - 60 or len(line) <= _QUOTED:
        return line
    masked = mask(line)
    start = masked.find(line[hit.at : hit.at + 12])
    return f"...{masked[start - 60 :]}" if start > 60 else line


def _verdict(case: Case, container: Container, hit: Hit, cause: Cause, what: str, advice: str) -> Verdict:
    line = telling_part(hit)
    quoted = case.excerpt(line, _QUOTED)
    return Verdict(
        cause,
        Confidence.CONFIRMED if hit.is_certain else Confidence.SUSPECTED,
        Remedy.FIX,
        f"{container.title} {what}{case.on_node}".rstrip(",") + (quoted and f": {quoted}"),
        advice,
        (*container.facts, *(case.log_evidence(line) or (f"Log: a known message of {hit.signature.tool}",))),
        container.name,
        container.exit_code,
    )


def _out_of_memory(case: Case, container: Container, hit: Hit, options: Options, lines: Sequence[Line]) -> Verdict:
    signature = hit.signature
    wanted = _asked_for(hit, lines) if hit.kind in (Kind.RUNTIME, Kind.VAGUE) else 0
    too_large = wanted > (options.cap or ABSURD_ALLOCATION)
    limit = container.limit or case.pod_limit
    show = one_unit(limit, *((wanted, options.cap or 0) if too_large and wanted < OVERFLOWED else ()))
    if hit.kind in (Kind.RUNTIME, Kind.VAGUE) and (other := other_limit(case, container, hit, lines, wanted)):
        verdict = _verdict(case, container, hit, Cause.RUNTIME_OUT_OF_MEMORY, other.what, other.advice)
        return replace(verdict, confidence=Confidence.SUSPECTED)
    runtime = next(filter(None, map(heap.RUNTIME_OF.get, signature.flags)), "")
    full = inner.full_heap(case, container, runtime, options)
    useless = inner.overruled_heap(container, runtime, lines) or _why_useless(container, hit, full)
    useless = useless or (_too_large(wanted, options.cap, show) if too_large else "")
    if hit.kind is Kind.VAGUE and not useless and (measured := kills.measured_low(case, container, wanted)):
        advice = f"{measured}, so this is probably not its own memory. Look for a server or another limit."
        return _verdict(case, container, hit, Cause.APPLICATION_ERROR, "failed with a message about memory", advice)
    what = signature.what or ("seems to have run out of memory" if hit.kind is Kind.VAGUE else "ran out of memory")
    advice = useless or ("Raise its memory limit." if hit.kind is Kind.SETTING else signature.advice)
    if full and full.size and not useless:
        advice = f"Raise its heap of {describe_bytes(full.size)} and the limit together."
    asked = f"it asked for {describe_bytes(wanted)}" if wanted and not too_large else ""
    quoted = case.excerpt(telling_part(hit), _QUOTED) or asked
    # Only its size, or a program that bounds itself by the limit, ties a refused allocation to the container's limit.
    if signature.by_kernel and not (useless or 0 < limit < wanted or uses_size_variable(container.spec)):
        hit = hit._replace(has_rival=True)
    return replace(
        _verdict(case, container, hit, Cause.RUNTIME_OUT_OF_MEMORY, what, advice),
        what=f"{container.title} {what}{case.on_node}{quoted and f' ({quoted})'}; {case.limit_of(container, show)}",
        remedy=Remedy.FIX if useless else Remedy.GROW_LIMIT,
        shortages=() if useless else (Shortage(container.name, max(wanted, _need(lines, options))),),
        full=None if useless else full,
        heap_share=written_share(container.spec, runtime),
    )


def _asked_for(hit: Hit, lines: Sequence[Line]) -> int:
    """A size in the lines that follow may be another one, so it counts only if it has overflowed."""
    details = (line.text for line in lines if 0 < hit.distance - line.distance <= TOGETHER)
    return failed_allocation(hit.line.text) or OVERFLOWED * any(
        failed_allocation(each) == OVERFLOWED for each in details
    )


def _need(lines: Sequence[Line], options: Options) -> int:
    """What the program said that it needs, as far as it could be given."""
    return min(statements.stated_need(line for line in lines if line.distance < NEAR), options.cap or ABSURD_ALLOCATION)


def short_of_stated_need(case: Case, container: Container, options: Options, lines: Sequence[Line]) -> Verdict | None:
    """For a failure that nothing else explains: the program had said that it needs more than it had."""
    need = statements.stated_need(line for line in lines if line.distance < NEAR)
    limit = container.limit or case.pod_limit
    if not 0 < limit < need < ABSURD_ALLOCATION:
        return None
    show, fits = one_unit(limit, need), need <= (options.cap or need)
    what = f"{container.title} failed{case.on_node} after saying that it needs {show(need)}"
    return Verdict(
        Cause.RUNTIME_OUT_OF_MEMORY,
        Confidence.SUSPECTED,
        Remedy.GROW_LIMIT if fits else Remedy.FIX,
        f"{what}; {case.limit_of(container, show)}",
        f"Raise its memory limit to {show(need)} or more." if fits else "That is above the cap. Raise memory.max.",
        container.facts,
        container.name,
        container.exit_code,
        (Shortage(container.name, need),) if fits else (),
    )


def _why_useless(container: Container, hit: Hit, full: Full | None) -> str:
    signature = hit.signature
    if hit.kind is Kind.CEILING or (
        hit.kind is Kind.SETTING and not heap.follows_limit(container.spec, signature.setting)
    ):
        return signature.advice
    for flag in signature.flags:
        is_followed = flag in heap.RUNTIME_OF and full and heap_flags(container.spec, full.kind)
        if not is_followed and (fixed := heap.fixed_flag(container.spec, flag)):
            instead = heap.INSTEAD.get(flag, "Raise or remove that setting.")
            return f"More memory would not help, because {fixed} fixes what it may use. {instead}"
    return ""


def _too_large(wanted: int, cap: int | None, show: Unit) -> str:
    if wanted >= OVERFLOWED:
        return "More memory would not help: the size that it asked for has overflowed. Check its input for damage."
    asked = f"More memory would not help: it asked for {show(wanted)} at once"
    if cap:
        return f"{asked}, above the cap of {show(cap)}. Check its input, or raise memory.max."
    return f"{asked}. Check its input, and the sizes that it computes."
