"""`explain job/NAME` and `cronjob/NAME`, beyond their pods: what the history says, and what the next run will get."""

import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import NamedTuple

from rich.text import Text

from memoryaware.api import names
from memoryaware.api.activity import RecentFailure
from memoryaware.api.base import Json
from memoryaware.api.causes import MEMORY_CAUSES, Cause
from memoryaware.api.indexes import format_ranges, runs_in
from memoryaware.api.policy import CLUSTER_POLICY_NAME
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import describe_bytes, parse_bytes
from memoryaware.api.quota_demand import DEMAND_PROFILE
from memoryaware.api.settings import Settings
from memoryaware.api.text import clean, count_of
from memoryaware.api.timestamps import format_time, parse_time
from memoryaware.cli import terminal
from memoryaware.cli.installation import Coverage, Operators, find_operators, listed, read_coverage, read_version
from memoryaware.cli.session import Session
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import (
    BATCH_JOBS,
    CRON_JOBS,
    EVENTS,
    LIMIT_RANGES,
    MEMORY_AWARE_JOBS,
    PRIORITY_CLASSES,
    PROFILES,
    QUOTAS,
    Resource,
)
from memoryaware.diagnosis import Capacity, refused_quota_resources
from memoryaware.memory.caution import Neighbours
from memoryaware.memory.profiles import DamagedProfile, read_profile
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.identity import opts_out, profile_name
from memoryaware.policies.job_identity import identify_job
from memoryaware.policies.next_run import MAX_INDEXES, NextRun, next_run, run_of
from memoryaware.policies.policies import Policy, job_facts, policy_of
from memoryaware.views.batch_job import is_ours
from memoryaware.views.fields import condition, mapping, objects, status_of, text

_SIZES_SHOWN = 5
# A CronJob names each Job after its scheduled time.
_RUN_OF_CRON_JOB = re.compile(r"(.+)-\d{8,10}")


class Story(NamedTuple):
    subject: str
    """As in cronjob/nightly."""
    namespace: str
    last_failure: str
    failures: tuple[RecentFailure, ...]
    """Oldest first."""
    next_run: tuple[str, ...]
    pods: frozenset[str] = frozenset()
    """The names of those that are still there."""

    def extras(self) -> Json:
        """For each of its entries in the JSON."""
        return {"lastFailure": self.last_failure or None, "nextRun": " ".join(self.next_run)}

    def to_json(self) -> list[Json]:
        """Like pods' entries. The history does not keep the fields that are null."""
        unknown = dict.fromkeys(("confidence", "container", "exitCode"))
        return [
            {"pod": clean(each.pod), "namespace": self.namespace, "cause": clean(each.cause), **unknown}
            | {"moreMemoryHelps": each.cause in MEMORY_CAUSES, "message": clean(each.message, 500)}
            | {"evidence": [f"From the history: it ended at {format_time(each.at)}"], **self.extras()}
            for each in self.failures
        ]

    def render(self) -> Iterator[Text]:
        yield Text(self.subject, "bold")
        if self.last_failure:
            yield Text(f"  Last failure: {self.last_failure}")
        gone = [each for each in self.failures if each.pod not in self.pods]
        if gone:
            yield Text("  Failed pods that are gone, from the history:")
        for each in gone:
            yield Text.assemble(f"    {format_time(each.at)} {clean(each.pod)}: ", terminal.coloured(each.cause))
            yield Text(f"      {clean(each.message, 500)}")
        if not (self.pods or gone or self.last_failure):
            yield Text("  It has no pods, and no failure is on record.")
        yield from (Text(f"  {'Next run:' if not at else ' ' * 9} {line}") for at, line in enumerate(self.next_run))


class Historian:
    def __init__(
        self, session: Session, denied: set[str], capacity: Callable[[Json], Awaitable[Capacity | None]]
    ) -> None:
        """What may not be read is added to `denied`."""
        self._session, self._denied, self._capacity = session, denied, capacity

    async def of_cron_job(self, name: str) -> Story | None:
        """None if nothing is known of it."""
        cron_job = await self._get(CRON_JOBS, name, "CronJobs")
        job = cron_job and run_of(cron_job)
        return await self._story(f"cronjob/{name}", cron_job, job, cron_job, f"cronjob/{name}", "")

    async def of_job(self, name: str) -> Story | None:
        job = await self._get(BATCH_JOBS, name, "Jobs")
        own = await self._get(MEMORY_AWARE_JOBS, name, "MemoryAwareJobs") if job is None or is_ours(job) else None
        scheduled = None if job or own else _RUN_OF_CRON_JOB.fullmatch(name)
        owner = job_facts(job).cron_job if job else scheduled[1] if scheduled else ""
        cron_job = await self._get(CRON_JOBS, owner, "CronJobs") if owner else None
        following = run_of(cron_job) if cron_job else job or own
        workload = f"cronjob/{owner}" if owner else f"job/{name}"
        story = await self._story(f"job/{name}", job or own, following, cron_job, workload, name)
        attempts = tuple(_attempts_of(own))
        return story._replace(failures=attempts) if story and attempts else story

    async def _story(
        self, subject: str, body: Json | None, job: Json | None, cron_job: Json | None, workload: str, run: str
    ) -> Story | None:
        """`job` is like the next run. `run` names the one Job whose failures are wanted, or is empty for all."""
        name = _profile_of(job) if job else await self._profile_with(run) or profile_name(workload)
        profile = await self._profile(name)
        recorded = profile.activity.failures if profile.activity else ()
        failures = tuple(each for each in recorded if not run or _is_of_job(run, each.job, each.pod))
        if body is None and not failures:
            return None
        if job is None or _sizes_itself(job):
            coming = [_recommendation(name, profile, is_gone=job is None)]
        elif opts_out(mapping(cron_job, "metadata", "annotations")):
            coming = [f"as written: the CronJob has the annotation {names.IGNORE_ANNOTATION}."]
        else:
            coming = await self._next_run(job, {name: profile})
        annotation = clean(text(body, "metadata", "annotations", names.LAST_FAILURE_ANNOTATION))
        return Story(subject, self._session.namespace, annotation, failures, tuple(clean(each, 600) for each in coming))

    async def _next_run(self, job: Json, profiles: Mapping[str, ProfileStatus]) -> list[str]:
        coverage = await read_coverage(self._session)
        if not coverage.is_known or "the history" in self._denied:
            return ["not known, since you may not read the policy or its history."]
        if not coverage.specs:
            return ["as written: no policy covers this namespace."]
        operators = await find_operators(self._session)
        operator = operators.serving(self._session.namespace)
        if operator is None and not operators.saw_all:
            self._denied.add("the operator's settings")
        most = parse_bytes(next(iter(operator.values_of("--max-memory")), None)) if operator else None
        settings = Settings(max_memory=most).for_version(await read_version(self._session))
        policies = [policy_of(name, spec, settings) for name, spec in coverage.specs.items()]
        classes = await self._list(PRIORITY_CLASSES, "PriorityClasses")
        bounds = await self._bounds(mapping(job, "spec", "template", "spec"), classes)
        coming = next_run(job, policies, profiles, bounds, time.time(), classes)
        if coming is None:
            return ["as written: it has opted out, or no policy selects it."]
        return describe_next_run(coming, _obstacle(coming.policy, coverage, operators))

    async def _bounds(self, pod_spec: Json, priority_classes: list[Json]) -> Bounds:
        capacity, quotas = await self._capacity(pod_spec), await self._list(QUOTAS, "quotas")
        refusals = await self._list(EVENTS, "Events", "reason=FailedCreate") if quotas else []
        refused = (resource for each in refusals for resource in refused_quota_resources(text(each, "message")))
        has_spare = quotas and not any(each.endswith("memory") for each in refused)
        demand = (await self._profile(DEMAND_PROFILE)).quota_demand if has_spare else None
        neighbours = Neighbours(min((each.get("value", 0) for each in priority_classes), default=0), demand or ())
        limit_ranges = await self._list(LIMIT_RANGES, "LimitRanges")
        return Bounds(limit_ranges, quotas, lambda _: capacity.largest if capacity else None, neighbours)

    async def _profile_with(self, job: str) -> str:
        """The one that remembers a failed pod of a Job. That of a generated name cannot be worked out from it."""
        for each in await self._list(PROFILES, "the history") if job else ():
            failures = objects(each, "status", "activity", "failures")
            if any(_is_of_job(job, text(one, "job"), text(one, "pod")) for one in failures):
                return text(each, "metadata", "name")
        return ""

    async def _profile(self, name: str) -> ProfileStatus:
        try:
            return read_profile((await self._get(PROFILES, name, "the history") or {}).get("status"))
        except DamagedProfile:
            return ProfileStatus()

    async def _get(self, resource: Resource, name: str, what: str) -> Json | None:
        try:
            return await self._session.client.get(resource, self._session.namespace, name)
        except ApiError as error:
            if error.status != 403:
                raise
            self._denied.add(what)
            return None

    async def _list(self, resource: Resource, what: str, fields: str = "") -> list[Json]:
        found = await listed(self._session, resource, self._session.namespace, fields=fields)
        if found is None:
            self._denied.add(what)
        return found or []


def _is_of_job(name: str, recorded: str | None, pod: str) -> bool:
    """A failure that 0.2.0 stored has only its pod's name: the Job's, perhaps an index or attempt, and a suffix."""
    return recorded == name if recorded else re.fullmatch(rf"{re.escape(name)}(-\d+)*-\w+", pod) is not None


def _sizes_itself(job: Json) -> bool:
    """A MemoryAwareJob, or a Job whose author and not a policy gave it to us."""
    is_taken_over = names.POLICY_LABEL in mapping(job, "metadata", "labels")
    return job.get("kind") == names.JOB_KIND or (is_ours(job) and not is_taken_over)


def _profile_of(job: Json) -> str:
    named = text(job, "metadata", "annotations", names.PROFILE_ANNOTATION) if is_ours(job) else ""
    return named or identify_job(job, job_facts(job).cron_job).profile


def _attempts_of(job: Json | None) -> Iterator[RecentFailure]:
    for each in objects(job, "status", "attempts"):
        if each.get("cause") != Cause.COMPLETED:
            at, message = int(parse_time(each.get("finishedAt")) or 0), clean(text(each, "message"), 400)
            yield RecentFailure(at=at, pod=text(each, "pod"), cause=text(each, "cause"), message=message)


def _recommendation(name: str, profile: ProfileStatus, is_gone: bool) -> str:
    lead = "not known, since it is gone." if is_gone else "sized by its own memory settings."
    bases = "; ".join(each.basis for each in profile.containers if each.basis)
    return f"{lead} MemoryProfile {name} recommends {profile.recommended}: {bases}." if profile.recommended else lead


def _obstacle(policy: Policy, coverage: Coverage, operators: Operators) -> str:
    """Why admission will not do what it would."""
    if not policy.assists:
        return f"{_name_of(policy)} only observes"
    operator = operators.serving(coverage.namespace)
    own = (each for each in coverage.own or () if each["metadata"]["name"] == policy.name)
    is_unready = any(status_of(condition(each, "Ready")) == "False" for each in own)
    is_down = not operator.ready if operator else operators.saw_all and not coverage.own
    if is_unready or is_down or coverage.reaches_webhook is False:
        return "the policy cannot raise pods now (see kubectl maj check)"
    return ""


def _name_of(policy: Policy) -> str:
    return "the default policy" if policy.name == CLUSTER_POLICY_NAME else f"MemoryPolicy {policy.name}"


def describe_next_run(coming: NextRun, obstacle: str = "") -> list[str]:
    written = coming.written.total_limit
    as_written = f"{describe_bytes(written)}, as written" if written else "as written"
    changed = sorted((pair for pair in coming.starts.items() if pair[0].reason), key=lambda pair: -len(pair[1]))
    is_alike = len(coming.starts) == 1
    lines = [
        f"{'' if is_alike else _tasks(indexes)}{start.change or as_written}: {start.reason}."
        for start, indexes in changed
    ]
    if len(lines) > _SIZES_SHOWN:
        lines[_SIZES_SHOWN:] = [f"And {count_of(len(lines) - _SIZES_SHOWN, 'more size')}."]
    if obstacle:
        return [f"{as_written}, since {obstacle}.{' Assist would give:' * bool(lines)}", *lines]
    if len(changed) < len(coming.starts):
        others = f"The other tasks get {as_written}."
        lines.append(others if changed else f"{as_written}: {_name_of(coming.policy)} has nothing to change.")
    return lines + [f"Only the first {MAX_INDEXES:,} tasks were looked at."] * bool(coming.indexes_left_out)


def _tasks(indexes: list[int]) -> str:
    chosen = set(indexes)
    ranges = clean(format_ranges(runs_in(bytes(each in chosen for each in range(max(chosen) + 1)))), 80)
    return f"Task {ranges} gets " if len(indexes) == 1 else f"Tasks {ranges} get "
