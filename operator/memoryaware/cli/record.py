"""A job as the commands read it."""

from functools import cached_property

from pydantic import ValidationError

from memoryaware.api import ledger_format
from memoryaware.api.base import Json
from memoryaware.api.ledger import Ledger, Task
from memoryaware.api.quantity import parse_bytes
from memoryaware.api.status import Status
from memoryaware.api.tally import Tally
from memoryaware.api.tasks import short_name
from memoryaware.cli.errors import CliError
from memoryaware.views.fields import objects
from memoryaware.views.validation import describe_error


def status_of(job: Json) -> Status:
    try:
        return Status.model_validate(job.get("status") or {})
    except ValidationError as error:
        raise CliError(f'job "{job["metadata"]["name"]}": {describe_error(error, "status")}') from error


class Record:
    def __init__(self, body: Json) -> None:
        self.body = body
        self.name: str = body["metadata"]["name"]
        self.namespace: str = body["metadata"]["namespace"]
        self.spec: Json = body["spec"]
        self.tasks = objects(self.spec, "tasks")
        """Empty unless they are named."""
        self.status = status_of(body)
        self.ledger = Ledger(Tally())
        """Empty until the operator has seen the job, and if it is damaged."""
        self.damage = ""
        try:
            if self.status.ledger:
                self.ledger = ledger_format.decode(self.status.ledger)
        except ledger_format.DamagedLedgerError as error:
            self.damage = f'status.ledger of job "{self.name}" cannot be read, as {error}'

    @property
    def cap(self) -> int:
        """In force: an admin's ceiling may lie below memory.max."""
        return self.ledger.tally.cap or parse_bytes(self.spec["memory"]["max"]) or 0

    @property
    def task_count(self) -> int:
        completions, parallelism = self.spec.get("completions"), self.spec.get("parallelism", 1)
        written: int = parallelism if completions is None else completions
        return len(self.ledger) or len(self.tasks) or written

    def task(self, index: int) -> Task:
        return self.ledger[index] if index < len(self.ledger) else Task()

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        return {task["name"]: index for index, task in enumerate(self.tasks)}

    def name_of(self, index: int) -> str | None:
        return self.tasks[index]["name"] if 0 <= index < len(self.tasks) else None

    def label(self, index: int) -> str:
        """What people call a task: its name, or else its index."""
        return short_name(self.name_of(index) or str(index))

    def command(self, verb: str, name: str = "") -> str:
        """A `kubectl maj` command for this job that the reader can paste."""
        namespace = "" if self.namespace == "default" else f" -n {self.namespace}"
        return f"kubectl maj {verb} {name or self.name}{namespace}"
