"""The marks by which a pod can be recognised, whoever made it. One that is missing reads as an empty string."""

import hashlib
import re
from functools import cached_property

from memoryaware.api import names
from memoryaware.memory import without_inner
from memoryaware.views.fields import objects, strings, text
from memoryaware.views.lifecycle import MESH_PROXIES
from memoryaware.views.pod import Owner, Pod
from memoryaware.views.raised import raised_of

# A CronJob names each Job after its scheduled time, in minutes since the epoch.
_CRON_JOB_RUN = re.compile(r"(.+)-(\d{8})")
_MINUTES_IN_A_YEAR = 366 * 24 * 60
_PLAUSIBLE_MINUTES = range(26_000_000, 53_000_000)  # 2019 to 2070
# Only what a machine makes up for each run. A word or a number, as in shop01 or 10023, may name other work.
_RUN_IDS = (
    r"(?!\d+$)[bcdfghjklmnpqrstvwxz2456789]{5}",  # what generateName appends
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",  # a UUID
    r"(?![a-f]*\d*$)[0-9a-f]{7,}",  # a commit, or part of a UUID
    r"20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(t?\d{2,}z?)?",  # a date, with or without a time
    r"(1[5-9]|2[01])\d{8}(\d{3}){0,3}",  # the time since the epoch, in seconds to nanoseconds
)
_RUN_ID = re.compile(f"-({'|'.join(_RUN_IDS)})$")
_SIDECARS = MESH_PROXIES | {"vault-agent", "cloud-sql-proxy", "cloudsql-proxy", "airflow-xcom-sidecar"}
_MAX_COMMAND = 64 * 1024


def digest(*parts: object, length: int = 8) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:length]


def without_run_id(name: str) -> str:
    """A name without a last part that looks generated."""
    return _RUN_ID.sub("", name) or name


class Marks:
    def __init__(self, pod: Pod, now: float | None, cron_job: str | None) -> None:
        self._cron_job = cron_job
        self._pod = pod
        self._created = pod.created_at or now
        # A pod whose heap flag we changed is still the same work.
        raised = raised_of(pod, now or 0)
        containers = objects(without_inner(pod.spec, raised.inner) if raised else pod.spec, "containers")
        self._containers = [each for each in containers if text(each, "name") not in _SIDECARS] or containers
        self._job = next((each for each in pod.owners if each.is_batch_job), None)

    @property
    def all_keys(self) -> str:
        return " ".join(map(str, (*self._pod.labels, *self._pod.annotations)))

    def label(self, key: str) -> str:
        return text(self._pod.labels, key) if key in self._pod.labels else ""

    def labels(self, *keys: str) -> tuple[str, ...]:
        return tuple(map(self.label, keys))

    def annotation(self, key: str) -> str:
        return text(self._pod.annotations, key) if key in self._pod.annotations else ""

    def variable(self, name: str) -> str:
        variables = (each for container in self._containers for each in objects(container, "env"))
        return next((text(each, "value") for each in variables if each.get("name") == name), "")

    def flag(self, name: str) -> str:
        """The word after `name` in a command, also inside a shell script."""
        words = (word for each in self._containers for key in ("command", "args") for word in strings(each, key))
        found = re.search(rf"""{re.escape(name)}[ =]+(?:'([^']*)'|"([^"]*)"|(\S+))""", " ".join(words)[:_MAX_COMMAND])
        return found[found.lastindex or 0] if found else ""

    @property
    def container_names(self) -> list[str]:
        """Without well-known sidecars."""
        return [text(each, "name") for each in self._containers]

    @property
    def job_name(self) -> str:
        return self._pod.job_name

    @property
    def owner_uid(self) -> str:
        if self.job_name:
            return self._job.uid if self._job else self.label(names.BATCH_JOB_UID_LABELS[0])
        return self._pod.owners[0].uid if self._pod.owners else ""

    @property
    def completion_index(self) -> str:
        return self.annotation(names.COMPLETION_INDEX) or self.label(names.COMPLETION_INDEX)

    @property
    def memory_aware_job(self) -> Owner | None:
        return next((each for each in self._pod.owners if each.is_memory_aware_job), None)

    @property
    def cron_job_name(self) -> str:
        """A pod does not name its CronJob. A date or a sample's number at the end of a Job's name must not pass."""
        if self._cron_job is not None:
            return self._cron_job
        found = _CRON_JOB_RUN.fullmatch(self.job_name)
        if found is None:
            return ""
        minutes = int(found[2])
        if self._created is None:
            return found[1] if minutes in _PLAUSIBLE_MINUTES else ""
        return found[1] if abs(minutes - self._created / 60) < _MINUTES_IN_A_YEAR else ""

    @property
    def image_name(self) -> str:
        image = text(self._containers[0], "image") if self._containers else ""
        return re.split("[:@]", image.rpartition("/")[2])[0] or "unnamed"

    @cached_property
    def program(self) -> str:
        """A digest of what the first container runs. Other webhooks may add containers after we saw the pod."""
        first = self._containers[0] if self._containers else {}
        command = strings(first, "command"), strings(first, "args")
        kind = "Job" if self.job_name else next((each.kind for each in self._pod.owners), "")
        # With no command, the environment is all that tells one use of an image from another.
        return digest(kind, text(first, "image").rpartition("/")[2], command, "" if any(command) else self.environment)

    @cached_property
    def environment(self) -> str:
        """A digest of the first container's plain variables."""
        variables = objects(self._containers[0], "env") if self._containers else []
        return digest(sorted((text(each, "name"), text(each, "value")) for each in variables if "value" in each))
