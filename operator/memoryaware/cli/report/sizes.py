"""A workload's written size, its current one, and the size that `memory` suggests from its past."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memoryaware.api.activity import WrittenSize
from memoryaware.api.causes import Cause
from memoryaware.api.profile import History, ProfileStatus
from memoryaware.api.quantity import MI, describe_bytes, parse_bytes
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.spec import Shrink
from memoryaware.api.text import count_of
from memoryaware.cli.report.model import Sizes
from memoryaware.diagnosis import Verdict
from memoryaware.memory import Measured, Sizing, TaskMemory, Work, after_failure, observe, recall
from memoryaware.memory.basis import Advice
from memoryaware.memory.fitting import Amounts, fit, parts_of, request_in_ratio
from memoryaware.memory.history import add_observation
from memoryaware.memory.learning import learned_amounts
from memoryaware.memory.past import PartLessons, past_of
from memoryaware.memory.profiles import for_work
from memoryaware.memory.sentences import describe_basis
from memoryaware.memory.task import RENAMED_WORKER
from memoryaware.policies.policies import Policy

# A history keeps fewer than this, so older outcomes would change nothing.
LATEST_OUTCOMES = 128


class Outcome(NamedTuple):
    """How a pod ended that no profile has recorded."""

    at: float
    run: str
    task: TaskMemory
    verdict: Verdict
    figures: Measured


class Knowledge(NamedTuple):
    histories: Mapping[str, History]
    has_siblings: bool


def learn(outcomes: Sequence[Outcome], newest: Work | None, sizing: Sizing) -> Knowledge:
    """What a policy would have learned from these pods, for the work as its newest pod has it."""
    if all(each.verdict.cause is Cause.COMPLETED and not each.figures.peaks for each in outcomes):
        return Knowledge({}, False)  # successes alone suggest nothing
    latest = sorted(outcomes, key=lambda each: each.at)[-LATEST_OUTCOMES:]
    tasks = {(each.run, each.task.work.number) for each in latest}
    histories: dict[str, History] = {}
    for _, _, task, verdict, figures in latest:
        lessons = recall(task.work, histories) if verdict.more_memory_helps else {}
        for seen in observe(task, verdict, figures, after_failure(task, verdict, lessons, sizing)):
            histories[seen.container] = add_observation(histories.get(seen.container) or History(), seen)
    return Knowledge(for_work(histories, newest) if newest else histories, len(tasks) > len({run for run, _ in tasks}))


def sizes_of(written: Sequence[WrittenSize], learned: Knowledge, sizing: Sizing) -> list[Sizes]:
    """First the container that ran out of memory most often, or else the largest."""
    if not written:
        return []
    largest = max(reversed(written), key=lambda each: each.limit or each.request)
    by_name = {each.name: each for each in written}
    # Some engines give their worker a new name in every pod, and it is remembered under a fixed one.
    known = {key: each for key, each in learned.histories.items() if key in by_name or key == RENAMED_WORKER}
    histories = known or {largest.name: History()}
    ranked = sorted(histories, key=lambda key: _weight(by_name.get(key, largest), histories[key]), reverse=True)
    return [_sizes(by_name.get(key, largest), key, histories[key], learned.has_siblings, sizing) for key in ranked]


def _sizes(container: WrittenSize, key: str, history: History, has_siblings: bool, sizing: Sizing) -> Sizes:
    # Kubernetes takes a missing request for the limit.
    written = Amounts(container.request or container.limit, container.limit)
    suggested, basis = _suggest(history, written, has_siblings, sizing)
    forgotten = history.runs - len(history.recent_runs)
    return Sizes(
        container.name,
        key,
        written,
        written,
        suggested if basis else None,
        basis,
        tuple(run.peak_mi or 0 for run in history.recent_runs),
        tuple(run.limit_mi for run in history.recent_runs),
        tuple((max(0, death.after_runs - forgotten), death.limit_mi) for death in history.deaths),
        past_of(history, history.latest_work).inner if suggested.reach > written.reach else (),
    )


def under_policy(sizes: Sizes, stored: Knowledge, policy: Policy) -> Sizes:
    """With the size that the policy would give the next pod, before quotas and nodes have their say."""
    if sizes.key not in stored.histories or not policy.memory.learn_from_siblings:
        return sizes
    sizing, written = Sizing(policy.memory, policy.spec.memory.shrink), sizes.written
    wanted = _learned(stored.histories[sizes.key], written, stored.has_siblings, sizing)[0]
    return sizes._replace(current=parts_of(fit(_size(written), _size(wanted), (policy.cap,)).size)[""])


def as_recommended(sizes: Sizes, profile: ProfileStatus) -> Sizes:
    """With the size that the profile last worked out, for when the settings behind it are not at hand."""
    stored = next((each for each in profile.containers if each.name == sizes.key), None)
    if stored is None or not (reach := parse_bytes(stored.recommended)):
        return sizes
    limit = sizes.written.limit and reach
    in_ratio = request_in_ratio(sizes.written, limit) if limit else reach
    return sizes._replace(current=Amounts(parse_bytes(stored.recommended_request) or in_ratio, limit))


def _size(amounts: Amounts) -> Size:
    return Size((ContainerSize("", Role.MAIN, *amounts),))


def _learned(history: History, written: Amounts, has_siblings: bool, sizing: Sizing) -> tuple[Amounts, Advice | None]:
    work = Work(_size(written), frozenset(), frozenset(), has_siblings=has_siblings)
    return learned_amounts(PartLessons(past_of(history, history.latest_work)), written, work, sizing)


def _weight(container: WrittenSize, history: History) -> tuple[int, int]:
    return len(history.deaths) + len(history.evictions or ()), container.limit or container.request


def _suggest(history: History, written: Amounts, has_siblings: bool, sizing: Sizing) -> tuple[Amounts, str]:
    """What the policy would give. If that is the written size, what one that may lower the request would give."""
    if not (history.deaths or history.evictions or any(run.peak_mi for run in history.recent_runs)):
        return written, ""
    for shrink in (sizing.shrink, Shrink.REQUESTS):
        amounts, basis = _learned(history, written, has_siblings, replace(sizing, shrink=shrink))
        if basis:
            return amounts, describe_basis(basis)
    past = past_of(history, history.latest_work)
    killed = [each.limit_mi * MI for each in past.recent_deaths if each.limit_mi * MI >= written.limit]
    if killed:
        # A few large tasks raise no others, but a report must not stay silent about them.
        return (
            written,
            f"new tasks start as written, but {count_of(len(killed), 'task')} ran out at {describe_bytes(max(killed))}",
        )
    return written, "its peaks fit the written size" if past.measured else ""
