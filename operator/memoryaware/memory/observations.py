"""What an ended attempt teaches."""

from collections.abc import Mapping
from typing import NamedTuple

from memoryaware.api.activity import AGENT, METRICS
from memoryaware.api.causes import MEMORY_CAUSES, Cause
from memoryaware.api.inner import InnerLimit
from memoryaware.api.profile import Observation
from memoryaware.api.size import POD_LEVEL, Size
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.memory.failures import Growth, Step
from memoryaware.memory.fitting import parts_of
from memoryaware.memory.task import TaskMemory
from memoryaware.views.pod import Pod
from memoryaware.views.raised import size_at_start

# How often metrics-server, as its chart installs it, has a new figure.
SAMPLE_EVERY_SECONDS = 15


class Sampled(NamedTuple):
    """What looking at a pod's use now and then has shown. It misses spikes, so it may set a request and no limit."""

    peaks: Mapping[str, int]
    """The largest sample of each container, in bytes."""
    seconds: float
    """How much of the pod's run the samples stand for."""
    source: str = METRICS


class Measured(NamedTuple):
    """An attempt's figures. Sizes are in bytes, by container."""

    seconds: int
    peaks: Mapping[str, int]
    mapped: Mapping[str, int]
    """Only the agent measures this. Without it, a stored peak never lowers a limit."""
    started_with: Size | None = None
    """Its size before any growth in place."""
    peaks_from: str = AGENT


def sampled_peaks(sampled: Sampled | None, seconds: float) -> Mapping[str, int]:
    """Empty for a task that went unseen for most of its run: it must not be taken for a small one."""
    return sampled.peaks if sampled and 2 * sampled.seconds >= max(seconds, 1) else {}


def peaks_of(pod: Pod, seconds: int, sampled: Sampled | None) -> tuple[Mapping[str, int], str]:
    """By container, and where they come from. The agent's go first."""
    if pod.peaks or sampled is None:
        return pod.peaks, AGENT
    return sampled_peaks(sampled, pod.main_seconds or seconds), sampled.source


def measured(pod: Pod, seconds: int, sampled: Sampled | None = None) -> Measured:
    reports = pod.report.containers.items() if pod.report else ()
    mapped = {name: each.mapped for name, each in reports if each.mapped is not None}
    peaks, source = peaks_of(pod, seconds, sampled)
    return Measured(seconds, peaks, mapped, size_at_start(pod), source)


def observe(task: TaskMemory, verdict: Verdict, figures: Measured, growth: Growth | None = None) -> list[Observation]:
    """`task.current` is the attempt's size at its end. `growth` is what followed, if it failed."""
    if verdict.cause is Cause.COMPLETED:
        # A success in spite of a kill does not show which size is enough.
        return [] if verdict.warnings else _of_success(task, figures)
    if growth is None or not (growth.ran_short or growth.step is Step.TRY_FAILED) or verdict.cause is Cause.NODE_LOST:
        return _of_our_variables(task) if verdict.remedy is Remedy.FIX and verdict.cause not in MEMORY_CAUSES else []
    short = [(part, each) for part, each in _of_parts(task, figures).items() if part in growth.shortages]
    changes: list[tuple[Observation, Mapping[str, object]]]
    if verdict.remedy is Remedy.RAISE_REQUEST:
        changes = [(each, {"evicted": True, "peak": growth.shortages[part] or each.peak}) for part, each in short]
    else:
        killed = {"killed": True, "guesses": growth.task.guesses}
        changes = [
            (each, killed | {"needed": growth.shortages[part] or None, "inner": _inner_of(growth.task, part)})
            for part, each in short
        ]
    # Only a limit keeps count of its guesses, so a request learns from certain causes alone.
    return [
        each.model_copy(update=new) for each, new in changes if not growth.is_guess or ("killed" in new and each.limit)
    ]


def _of_our_variables(task: TaskMemory) -> list[Observation]:
    """A variable that sets a heap replaces the image's own value, without which a program may not start."""
    parts = {
        each.container if each.container in task.work.learned_parts() else POD_LEVEL
        for each in task.inner
        if each.by_variable
    }
    return [
        Observation(index=task.work.number, container=task.work.key_of(part), limit=0, failed_with_variable=True)
        for part in sorted(parts)
    ]


def _inner_of(task: TaskMemory, part: str) -> tuple[InnerLimit, ...] | None:
    return task.work.remembered(each for each in task.inner if part in (each.container, POD_LEVEL))


def _of_success(task: TaskMemory, figures: Measured) -> list[Observation]:
    started, too_small = parts_of(figures.started_with or task.current), parts_of(task.too_small or task.current)
    observations = []
    for part, seen in _of_parts(task, figures).items():
        at_start = started[part].limit if part in started else seen.limit
        if (
            at_start < seen.limit
            and seen.peak
            and seen.peak + (seen.mapped or 0) <= at_start
            and figures.peaks_from == AGENT
        ):
            # It was grown as a precaution, and would have fitted.
            seen = seen.model_copy(update={"limit": at_start})
        elif at_start < seen.limit:
            observations.append(seen.model_copy(update={"limit": at_start, "killed": True, "peak": None}))
        is_rescued = part in too_small and too_small[part].limit < seen.limit
        # A variable may have been dropped after an earlier attempt, and has now worked.
        inner = _inner_of(task, part) if any(each.by_variable for each in task.inner) else None
        observations.append(seen.model_copy(update={"rescued": True, "inner": inner}) if is_rescued else seen)
    return observations


def _of_parts(task: TaskMemory, figures: Measured) -> dict[str, Observation]:
    work, size = task.work, task.current
    peaks, mapped, amounts = dict(figures.peaks), dict(figures.mapped), parts_of(size)
    if POD_LEVEL in amounts:
        peaks[POD_LEVEL] = size.at_once(lambda each: figures.peaks.get(each.name, 0))
        mapped |= {POD_LEVEL: sum(mapped.values())} if mapped else {}
    return {
        part: Observation(
            index=work.number,
            container=work.key_of(part),
            request=amounts[part].request,
            limit=amounts[part].limit,
            peak=peaks.get(part) or None,
            mapped=mapped.get(part),
            seconds=figures.seconds,
            input_size=work.input_size,
            has_own_memory=work.has_own_memory(part),
            work=work.digest(part, written),
        )
        for part, written in work.learned_parts().items()
        if part in amounts
    }
