"""Recording pods' outcomes in their workload's profile, each once."""

from collections import defaultdict
from collections.abc import Sequence

from memoryaware.accounting.activity import activity_of, merge
from memoryaware.api.policy_record import MAX_RECENT_TASKS, CountedPods, PolicyRecord, RecentTask
from memoryaware.api.profile import ProfileStatus
from memoryaware.memory import profiles
from memoryaware.memory.profiles import Update, cursor_of
from memoryaware.policies.need_list import NeedList
from memoryaware.policies.needs import after_success, is_of_this_run, merged
from memoryaware.policies.outcome import Outcome
from memoryaware.policies.work import shows_siblings

MAX_BATCH = 500
# So many of the latest pods are remembered one by one. Earlier ones are known only by the time at which they ended.
_PODS_REMEMBERED = 1000
_REMEMBERED_SECONDS = 3600
# Stands where a job's UID would in the profile's history.
_SOURCE = "policy"


def was_recorded(profile: ProfileStatus, key: str) -> bool:
    """Among the latest pods. For earlier ones there is only `counted_until`."""
    return profile.policy is not None and any(key in each.pods for each in profile.policy.counted)


def record_outcomes(profile: ProfileStatus, outcomes: Sequence[Outcome], now: float) -> ProfileStatus:
    """At most MAX_BATCH, of one workload. With nothing new, the same object comes back, so a write can be repeated."""
    record = profile.policy or PolicyRecord()
    known = {key for each in record.counted for key in each.pods.split()}
    fresh = list({each.key: each for each in outcomes if each.key not in known}.values())
    if not fresh:
        return profile
    needs = NeedList(record, now)
    for each in fresh:
        record = _add(record, each)
        _update_need(needs, each)
    latest, record = fresh[-1], _count(record, fresh, now)
    observations = [each for outcome in fresh for each in outcome.observations]
    items = [outcome.identity.item for outcome in fresh for _ in outcome.observations]
    work = latest.work._replace(has_siblings=record.has_siblings)
    profile = profiles.record(
        profile, _SOURCE, Update(cursor_of(profile, _SOURCE), observations, work, latest.sizing, items)
    )
    profile = profiles.restated(profile, work, latest.sizing)
    activity = profile.activity
    for each in fresh:
        more = activity_of(each.ended, workload=each.identity.workload, engine=each.identity.engine.name)
        activity = merge(activity, more, now)
    update = {
        "policy": latest.policy,
        "used_at": int(now),
        "raised": record.raised + sum(each.was_raised for each in fresh),
        **needs.to_fields(),
    }
    return profile.model_copy(update={"activity": activity, "policy": record.model_copy(update=update)})


def without_lessons(profile: ProfileStatus) -> ProfileStatus:
    """Only its history for the report, and what keeps a pod or a job from being counted twice."""
    record = profile.policy and PolicyRecord(
        policy=profile.policy.policy,
        used_at=profile.policy.used_at,
        raised=profile.policy.raised,
        has_siblings=profile.policy.has_siblings,
        counted=profile.policy.counted,
        counted_until=profile.policy.counted_until,
    )
    return ProfileStatus(
        cursors=profile.cursors, has_siblings=profile.has_siblings, activity=profile.activity, policy=record
    )


def _add(record: PolicyRecord, outcome: Outcome) -> PolicyRecord:
    identity = outcome.identity
    has_siblings = outcome.work.has_siblings
    if not outcome.job_counts_tasks:
        has_siblings = has_siblings or shows_siblings(record, identity)
    recent = RecentTask(run=identity.run, task=identity.task, succeeded=not outcome.ended.failed)
    update = {
        "has_siblings": has_siblings,
        "recent_tasks": () if has_siblings else (*record.recent_tasks, recent)[-MAX_RECENT_TASKS:],
        "retried": _retried(record, outcome),
    }
    return record.model_copy(update=update)


def _retried(record: PolicyRecord, outcome: Outcome) -> bool | None:
    if outcome.need:
        return False if outcome.ended.false_success else outcome.was_retry or None
    return outcome.was_retry or record.retried


def _update_need(needs: NeedList, outcome: Outcome) -> None:
    identity = outcome.identity
    own = needs.get(identity.task)
    if own and outcome.need and not (outcome.was_retry or is_of_this_run(own, identity, outcome.at)):
        own = None
    if outcome.need is None:
        if own and own.unfinished and not outcome.ended.failed:
            needs.put(after_success(own, outcome.amounts(outcome.ended.size)))
        return
    # What its other containers needed earlier in this run still holds.
    need = merged((own if own and own.unfinished else None, outcome.need)) or outcome.need
    # Where siblings look alike, each first failure is one more pod that will be retried.
    others = own.unfinished - outcome.was_retry if own and not identity.item else 0
    needs.put(need.model_copy(update={"unfinished": max(0, others) + 1}))


def _count(record: PolicyRecord, fresh: Sequence[Outcome], now: float) -> PolicyRecord:
    """The batch itself is always remembered pod by pod."""
    seconds: dict[int, list[str]] = defaultdict(list)
    until, room = record.counted_until, _PODS_REMEMBERED
    for each in reversed(record.counted):
        keys = each.pods.split()
        room -= len(keys)
        if room < 0 or each.at < now - _REMEMBERED_SECONDS:
            until = max(until, min(each.at, int(now)))
        else:
            seconds[each.at] = keys
    for outcome in fresh:
        seconds[outcome.at].append(outcome.key)
    counted = tuple(CountedPods(at=at, pods=" ".join(keys)) for at, keys in sorted(seconds.items()))
    return record.model_copy(update={"counted": counted, "counted_until": until})
