"""A MemoryAwareJob as the planner sees it: parsed when first needed, and never trusted to be well-formed."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pydantic import ValidationError

from memoryaware.api import ledger_format, names
from memoryaware.api.base import Json
from memoryaware.api.ledger import Ledger
from memoryaware.api.spec import Spec
from memoryaware.api.status import Status
from memoryaware.api.timestamps import parse_time
from memoryaware.views.packed import Packed, TooDeepError
from memoryaware.views.pod import owners_of
from memoryaware.views.validation import describe_error, find_problem

_PARSED = ("raw_spec", "raw_status", "reading", "status", "ledger")


@dataclass(frozen=True)
class Reading:
    """A spec, or what is wrong with it."""

    spec: Spec | None
    problem: str = ""


class _PackedSpec(NamedTuple):
    packed: Packed
    problem: str = ""


class JobView:
    def __init__(self, body: Json) -> None:
        metadata = body["metadata"]
        labels, annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
        self.namespace: str = metadata["namespace"]
        self.name: str = metadata["name"]
        self.uid: str = metadata["uid"]
        self.version = int(metadata["resourceVersion"])
        self.generation: int = metadata.get("generation", 0)
        self.created = parse_time(metadata.get("creationTimestamp")) or 0.0
        self.terminating = "deletionTimestamp" in metadata
        self.queue: str | None = labels.get(names.KUEUE_QUEUE_LABEL)
        self.restored_by: str | None = labels.get(names.VELERO_RESTORE_LABEL)
        self.resume_from: str | None = annotations.get(names.RESUME_ANNOTATION)
        owners = (each for each in owners_of(metadata) if each.is_controller and each.is_batch_job)
        self.batch_job_uid = next((each.uid for each in owners if each.name == self.name), None)
        """That of the plain Job of the same name that owns it now."""
        self.is_taken_over = self.batch_job_uid is not None and names.POLICY_LABEL in labels
        """A policy gave us that Job. Its author never chose our rules, so it keeps those of a Job."""
        made_for, _, uid = annotations.get(names.RUNS_JOB_ANNOTATION, "").partition("/")
        self.made_for_uid: str | None = uid if uid and made_for == self.name else None
        """That of the plain Job for which we made it. That Job may be gone."""
        self.raw_spec = body.get("spec") or {}
        self.raw_status = body.get("status") or {}
        self.phase: str | None = self.raw_status.get("phase")
        self._packed_status: Packed | None = None

    def inherit(self, earlier: "JobView") -> None:
        """Reuse what an earlier version of this job has parsed."""
        parsed = vars(earlier)
        if earlier.generation == self.generation and "_packed_spec" in parsed:
            self._packed_spec = earlier._packed_spec
            if "reading" in parsed:
                self.reading, self.raw_spec = earlier.reading, earlier.raw_spec
        if "ledger" in parsed and earlier.raw_status.get("ledger") == self.raw_status.get("ledger"):
            self.ledger = earlier.ledger

    def pack(self) -> None:
        """Keep the spec and the status only in compressed form. Parsed, they take ten to thirty times the memory."""
        _ = self._packed_spec
        self._packed_status = self._packed_status or Packed(self.raw_status)
        for name in _PARSED:
            vars(self).pop(name, None)

    @property
    def spec_bytes(self) -> int:
        return self._packed_spec.packed.size

    @cached_property
    def _packed_spec(self) -> _PackedSpec:
        try:
            return _PackedSpec(Packed(self.raw_spec))
        except TooDeepError as error:
            # The CRD's schema fixes the depth of every other field.
            return _PackedSpec(Packed(self.raw_spec | {"template": {}}), f"spec.template: {error}")

    @cached_property
    def raw_spec(self) -> Json:
        return self._packed_spec.packed.unpack()

    @cached_property
    def raw_status(self) -> Json:
        return self._packed_status.unpack() if self._packed_status else {}

    @cached_property
    def reading(self) -> Reading:
        if self._packed_spec.problem:
            return Reading(None, self._packed_spec.problem)
        try:
            spec = Spec.model_validate(self.raw_spec)
        except ValidationError as error:
            return Reading(None, describe_error(error, "spec"))
        return Reading(spec, find_problem(spec))

    @cached_property
    def status(self) -> Status:
        try:
            return Status.model_validate(self.raw_status)
        except ValidationError:
            # The tasks' states are in the ledger, and the next plan writes the other fields again.
            return Status(ledger=self.raw_status.get("ledger"))

    @cached_property
    def ledger(self) -> Ledger | None:
        """None before the first plan. Raises DamagedLedgerError."""
        text = self.raw_status.get("ledger")
        return ledger_format.decode(text) if text else None

    @property
    def reference(self) -> Json:
        return {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND, "name": self.name, "uid": self.uid}

    @property
    def _batch_job_reference(self) -> Json:
        return {"apiVersion": "batch/v1", "kind": "Job", "name": self.name, "uid": self.batch_job_uid}

    @property
    def event_subjects(self) -> list[Json]:
        subjects = [self.reference, self._batch_job_reference] if self.batch_job_uid else [self.reference]
        return [each | {"namespace": self.namespace} for each in subjects]

    @property
    def pod_owners(self) -> list[Json]:
        """A plain Job controls its pods itself: Kueue, for one, follows controller references to find their Job."""
        if self.batch_job_uid is None or self.batch_job_uid != self.made_for_uid:
            return [self.reference | {"controller": True, "blockOwnerDeletion": True}]
        return [
            self._batch_job_reference | {"controller": True, "blockOwnerDeletion": True},
            self.reference | {"blockOwnerDeletion": True},
        ]
