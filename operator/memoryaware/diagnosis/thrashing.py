"""A container that the node agent sees reading back the pages that its limit pushed out."""

from dataclasses import replace

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import describe_bytes
from memoryaware.diagnosis.reading import Case
from memoryaware.diagnosis.verdict import Remedy, Shortage, Verdict

_ENDED_FOR_SLOWNESS = {Cause.DEADLINE_EXCEEDED: "its deadline passed", Cause.PROBE_FAILED: "it failed its probe"}


def with_thrashing(case: Case, verdict: Verdict) -> Verdict:
    """A pod that runs may still finish, so it has not failed. One that was stopped for being slow has."""
    container = next((each for each in case.workers if each.report and each.report.thrashing_at), None)
    if not (container and container.report and container.report.thrashing_at):
        return verdict
    pushed_out = f"the pages that its limit of {describe_bytes(container.report.thrashing_at)} pushed out"
    thrashing = Verdict(
        Cause.THRASHING,
        Confidence.CONFIRMED,
        Remedy.NONE,
        f"{container.title} is thrashing{case.on_node}: it spends its time reading back {pushed_out}",
        "Raise its memory limit, so that the files that it maps fit.",
        ("The node agent counted major page faults on pages that had just been evicted",),
        container.name,
    )
    if verdict.cause is Cause.RUNNING and container.running:
        return thrashing
    if verdict.cause not in _ENDED_FOR_SLOWNESS or verdict.remedy is Remedy.WAIT:
        return verdict
    return replace(
        thrashing,
        remedy=Remedy.GROW_LIMIT,
        what=f"{container.title} was reading back {pushed_out}{case.on_node} when {_ENDED_FOR_SLOWNESS[verdict.cause]}",
        evidence=thrashing.evidence + verdict.evidence,
        exit_code=container.exit_code,
        shortages=(Shortage(container.name),),
    )
