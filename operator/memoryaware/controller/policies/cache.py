"""What every replica knows of policies and their namespaces. The webhook answers from this alone."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import CLUSTER_POLICY_NAME, PolicySpec
from memoryaware.api.policy_record import TaskNeed
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.settings import Settings
from memoryaware.cluster.store import ObjectStore
from memoryaware.controller.informers.profile_store import summary_of
from memoryaware.controller.informers.related import Related
from memoryaware.controller.policies.nodes import LargestNodes
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.identity import opts_out
from memoryaware.policies.needs import merged
from memoryaware.policies.policies import JobFacts, Policy, Subject, job_facts, policy_of, subject_of
from memoryaware.views.fields import mapping, text
from memoryaware.views.pod import Pod
from memoryaware.views.validation import describe_error

log = logging.getLogger(__name__)

# A Job's pods may end after the Job has gone.
_DELETED_JOBS_KEPT = 2000
_UNRECORDED_KEPT = 10_000
UNRECORDED_SECONDS = 600


def job_uid_of(pod: Pod) -> str:
    return next((each.uid for each in pod.owners if each.is_batch_job), "")


class PolicyCache:
    def __init__(self, related: Related, settings: Callable[[], Settings], clock: Callable[[], float]) -> None:
        self.store = ObjectStore(clock=clock)
        self.labelled_namespaces = ObjectStore(_slim_namespace, clock=clock)
        """Those that have the admission label, whatever its value."""
        self.jobs = Jobs()
        self.related, self.default = related, settings().default_policy
        self.nodes = LargestNodes(related.nodes)
        self._settings, self._clock = settings, clock
        self._parsed: dict[str, list[Policy]] = {}
        self._parsed_default: list[Policy] = []
        self._parsed_with: Settings | None = None
        self._subscribers: list[Callable[[str], object]] = []
        self._unrecorded: OrderedDict[tuple[str, str, str], tuple[float, TaskNeed]] = OrderedDict()
        self._expected: dict[tuple[str, str, str], asyncio.Future[Any]] = {}
        self.store.subscribe(self._policy_changed)
        self.labelled_namespaces.subscribe(self._label_changed)
        related.profiles.subscribe(self._profile_changed)

    @property
    def has_policies(self) -> bool:
        return self.default is not None or any(self.store)

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        """It is called with a namespace whose policies may have changed."""
        self._subscribers.append(on_change)

    def admission_label(self, namespace: str) -> str:
        return text(self.labelled_namespaces.get("", namespace), "metadata", "labels", names.ADMISSION_LABEL)

    def covers(self, namespace: str) -> bool:
        return bool(self.policies(namespace))

    def policies(self, namespace: str) -> list[Policy]:
        """Its own, or else the default one."""
        if (settings := self._settings()) is not self._parsed_with:
            self._parsed, self._parsed_with = {}, settings
            self._parsed_default = [policy_of(CLUSTER_POLICY_NAME, self.default, settings)] if self.default else []
        if namespace not in self._parsed:
            bodies = self.store.in_namespace(namespace)
            if not bodies:
                is_covered = self.default and self.default.covers(namespace, self.admission_label(namespace))
                return self._parsed_default if is_covered else []
            self._parsed[namespace] = [policy for body in bodies if (policy := _parse(body, settings))]
        return self._parsed[namespace]

    def subject(self, pod: Pod) -> Subject | None:
        subject = subject_of(pod, self.policies(pod.namespace), self.jobs.get(job_uid_of(pod)), self._clock())
        return subject and subject._replace(profile=self.profile(pod.namespace, subject.identity.profile))

    def profile(self, namespace: str, name: str) -> ProfileStatus:
        """Empty if it is damaged."""
        return self.related.profile(namespace, name)[0] or ProfileStatus()

    def bounds(self, namespace: str) -> Bounds:
        related = self.related
        return Bounds(
            related.limit_ranges.in_namespace(namespace),
            related.quotas.in_namespace(namespace),
            self.nodes.find,
            related.neighbours(namespace),
        )

    def note_need(self, subject: Subject, need: TaskNeed) -> None:
        """Each replica notes this for itself, since a retry can come before the leader has written the profile."""
        key = _task_key(subject)
        self._unrecorded[key] = self._clock(), merged((self.unrecorded_need(subject), need)) or need
        self._unrecorded.move_to_end(key)
        while self._unrecorded and (
            len(self._unrecorded) > _UNRECORDED_KEPT or self._is_old(next(iter(self._unrecorded.values()))[0])
        ):
            self._unrecorded.popitem(last=False)

    def expect_need(self, subject: Subject, reading: asyncio.Future[Any]) -> None:
        """The task has failed, and its log is being read."""
        key = _task_key(subject)
        self._expected[key] = reading
        reading.add_done_callback(lambda _: self._expected.get(key) is reading and self._expected.pop(key))

    async def wait_for_need(self, subject: Subject, seconds: float) -> None:
        if reading := self._expected.get(_task_key(subject)):
            await asyncio.wait([reading], timeout=seconds)

    def unrecorded_need(self, subject: Subject) -> TaskNeed | None:
        noted_at, need = self._unrecorded.get(_task_key(subject), (0, None))
        return None if self._is_old(noted_at) else need

    def _is_old(self, noted_at: float) -> bool:
        """By our own clock, since a node's may differ."""
        return self._clock() - noted_at > UNRECORDED_SECONDS

    def _policy_changed(self, before: Json | None, after: Json | None) -> None:
        # A write to the status changes nothing for us.
        if not (before and after and _spec_version(before) == _spec_version(after)):
            self._changed((after or before or {})["metadata"]["namespace"])

    def _label_changed(self, before: Json | None, after: Json | None) -> None:
        self._changed((after or before or {})["metadata"]["name"])

    def _changed(self, namespace: str) -> None:
        self._parsed.pop(namespace, None)
        for on_change in self._subscribers:
            on_change(namespace)

    def _profile_changed(self, before: Json | None, after: Json | None) -> None:
        """`kubectl maj forget` takes effect at once."""
        if before and after and summary_of(before).has_learned and not summary_of(after).has_learned:
            profile = after["metadata"]["namespace"], after["metadata"]["name"]
            for key in [each for each in self._unrecorded if each[:2] == profile]:
                del self._unrecorded[key]


def _spec_version(policy: Json) -> object:
    return policy.get("spec"), "deletionTimestamp" in policy["metadata"]


def _slim_namespace(body: Json) -> Json:
    return {"metadata": {key: body["metadata"].get(key) for key in ("name", "uid", "resourceVersion", "labels")}}


def _task_key(subject: Subject) -> tuple[str, str, str]:
    return subject.pod.namespace, subject.identity.profile, subject.identity.task


def _parse(body: Json, settings: Settings) -> Policy | None:
    metadata = body["metadata"]
    if "deletionTimestamp" in metadata:
        return None
    try:
        spec = PolicySpec.model_validate(body.get("spec"))
    except ValidationError as error:
        log.warning(
            "MemoryPolicy %s/%s is ignored: %s", metadata["namespace"], metadata["name"], describe_error(error, "spec")
        )
        return None
    return policy_of(metadata["name"], spec, settings)


class Jobs:
    """The few facts that we need of each Job in a namespace that has a policy, by UID."""

    def __init__(self) -> None:
        self._live: dict[str, JobFacts] = {}
        self._deleted: OrderedDict[str, JobFacts] = OrderedDict()
        self._changed = asyncio.Event()
        self._ignored_cron_jobs: set[str] = set()

    def get(self, uid: str) -> JobFacts | None:
        facts = self._live.get(uid) or self._deleted.get(uid)
        return facts and self._with_cron_job(facts)

    def facts_of(self, job: Json) -> JobFacts:
        """Also for one that is still being admitted."""
        return self._with_cron_job(job_facts(job))

    def cron_job_changed(self, cron_job: Json) -> None:
        is_ignored = opts_out(mapping(cron_job, "metadata", "annotations"))
        (self._ignored_cron_jobs.add if is_ignored else self._ignored_cron_jobs.discard)(cron_job["metadata"]["uid"])

    def cron_job_deleted(self, cron_job: Json) -> None:
        self._ignored_cron_jobs.discard(cron_job["metadata"]["uid"])

    def _with_cron_job(self, facts: JobFacts) -> JobFacts:
        return facts._replace(ignored=True) if facts.cron_job_uid in self._ignored_cron_jobs else facts

    def put(self, job: Json) -> JobFacts:
        facts = self._live[job["metadata"]["uid"]] = job_facts(job)
        self._changed.set()
        self._changed.clear()
        return self._with_cron_job(facts)

    def delete(self, uid: str) -> None:
        if facts := self._live.pop(uid, None):
            self._deleted[uid] = facts
            if len(self._deleted) > _DELETED_JOBS_KEPT:
                self._deleted.popitem(last=False)

    async def wait_for(self, uid: str, seconds: float) -> None:
        """A Job's first pod can reach us before the Job does."""
        if uid and not self.get(uid):
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while not self.get(uid):
                        await self._changed.wait()
