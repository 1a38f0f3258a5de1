"""Which workload and which task a pod belongs to.

A workload is a kind of work across runs, and a task is one piece of it across retries. Both are within a namespace.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.text import clean
from memoryaware.policies.engines import ENGINES, Engine, Keys
from memoryaware.policies.marks import Marks, digest
from memoryaware.views.lifecycle import lifecycle_of
from memoryaware.views.pod import Pod

MAX_WORKLOAD_LENGTH = 200

_OBJECT_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


class Identity(NamedTuple):
    engine: Engine
    workload: str
    """For people, as in cronjob/nightly or airflow/daily_report/transform."""
    profile: str
    """The name of the workload's MemoryProfile. Group pods by this."""
    task: str
    """A digest that is equal for the tries of one task."""
    workers: tuple[str, ...]
    """The containers that do the work."""
    run: str = ""
    """A digest that is equal for the tasks of one run."""
    item: str = ""
    """A digest of the task's place in its run, such as its index. Empty if a retry cannot be told from a sibling."""
    mixed: bool = False
    """The workload's tasks may run different programs, so one says nothing about another."""
    hides_retries: bool = False
    """Its retry will look like a new task."""
    is_named: bool = False
    """An annotation names its profile."""


def is_batch(pod: Pod) -> bool:
    return pod.restart_policy in ("Never", "OnFailure")


def is_ignored(pod: Pod) -> bool:
    return opts_out(pod.annotations)


def opts_out(annotations: Json) -> bool:
    return str(annotations.get(names.IGNORE_ANNOTATION)).lower() == "true"


def identify(pod: Pod, now: float | None = None, cron_job: str | None = None) -> Identity:
    """Takes any pod. `now` stands in for the creation time of one that is still being admitted.

    `cron_job` names the CronJob that owns the pod's Job, or is empty if none does. Left out, the Job's name decides.
    """
    marks = Marks(pod, now, cron_job)
    engine, keys = _recognise(marks)
    workload = "/".join((engine.name, *keys.workload))
    profile, mixed = profile_name(workload), keys.mixed
    # With the workload in them, the keys stay apart where several workloads name one profile.
    item = "" if keys.item is None else digest(workload, keys.item, length=12)
    task = digest(workload, keys.run, item, length=12)
    if stated := marks.annotation(names.TASK_ANNOTATION):
        task = item = digest(stated, length=12)
    if named := marks.annotation(names.PROFILE_ANNOTATION):
        workload, profile, mixed = named, named if _OBJECT_NAME.fullmatch(named) else profile_name(named), False
    shown = clean(workload, MAX_WORKLOAD_LENGTH)
    workers, hides_retries = _workers(engine, pod, marks), keys.hides_retries and not stated
    return Identity(engine, shown, profile, task, workers, digest(keys.run), item, mixed, hides_retries, bool(named))


@lru_cache(maxsize=256)
def profile_name(workload: str) -> str:
    """A valid object name. The digest keeps apart workloads that differ only in case or punctuation."""
    words = re.sub(r"[^a-z0-9]+", "-", workload.lower())[:54].strip("-")
    return f"{words or 'workload'}-{digest(workload)}"


def _recognise(marks: Marks) -> tuple[Engine, Keys]:
    all_keys = marks.all_keys
    possible = (each for each in ENGINES if each.mark in all_keys)
    return next((engine, keys) for engine in possible if (keys := engine.keys(marks)) and all(keys.workload))


def _workers(engine: Engine, pod: Pod, marks: Marks) -> tuple[str, ...]:
    if lifecycle := lifecycle_of(pod):
        return tuple(lifecycle.workers(pod))
    containers = marks.container_names
    if engine.renames_worker:
        return tuple(containers[:1])
    named = [name for name in containers if re.fullmatch(engine.workers, name)]
    return tuple(named or containers)
