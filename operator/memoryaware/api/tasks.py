"""`spec.tasks`: tasks with a name, variables and a size of their own.

The API server runs every CEL rule again on each write of the status, so no rule here visits the tasks one by one. What
a pattern cannot say is checked when the spec is read.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

import orjson
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from memoryaware.api import names
from memoryaware.api.base import Model
from memoryaware.api.quantity import KI, MAX_SIZE, MI, parse_bytes
from memoryaware.api.text import clean

MAX_NAMED_TASKS = 10_000
MAX_TASKS_BYTES = 512 * KI
MAX_TASK_NAME_LENGTH = 253
MAX_VARIABLES = 100
# Linux starts no process that has a variable of over 128KiB, and a character takes up to four bytes.
MAX_VALUE_LENGTH = 30_000

SIZE_PATTERN = r"^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$"
_NAME_PATTERN = r"^[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$"
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,252}")


def variable_problem(name: str) -> str:
    """Why a task cannot set this variable. Empty if it can."""
    if not _VARIABLE.fullmatch(name):
        return "is not the name of a variable: use up to 253 letters, digits and _, and do not begin with a digit"
    if name.startswith(names.VARIABLE_PREFIX) or name == names.INDEX_VARIABLE:
        return "is a name that the operator keeps for its own variables"
    return ""


def stored_bytes(written: object) -> int:
    """What counts against MAX_TASKS_BYTES: the list as JSON, without spaces."""
    return len(orjson.dumps(written, default=Model.to_json))


def _to_input_size(value: object) -> int:
    size = parse_bytes(value)
    if size is None or size > MAX_SIZE:
        raise ValueError("must be a size such as 512Mi, 1.5Gi or 16G, or a number of bytes, of at most 1Pi")
    return size


def _to_memory(value: object) -> int:
    size = _to_input_size(value)
    if size < MI:
        raise ValueError(
            "must be at least 1Mi, and a number with no unit means bytes: did you mean Gi or Mi, as in 16Gi?"
        )
    return size


def _checked_name(name: str) -> str:
    if not name.isprintable():
        raise ValueError("must have only printable characters")
    return name


def _checked_env(env: dict[str, str]) -> dict[str, str]:
    for name, value in env.items():
        if problem := variable_problem(name):
            raise ValueError(f'"{clean(name, 60)}" {problem}')
        if "\0" in value:
            raise ValueError(f"{name} holds a NUL character, which no variable can")
    return env


_SIZE_SCHEMA = WithJsonSchema({"x-kubernetes-int-or-string": True, "maxLength": 32, "pattern": SIZE_PATTERN})
_Env = Annotated[
    dict[str, Annotated[str, Field(max_length=MAX_VALUE_LENGTH)]],
    Field(max_length=MAX_VARIABLES),
    AfterValidator(_checked_env),
]


class NamedTask(Model):
    name: Annotated[str, Field(max_length=MAX_TASK_NAME_LENGTH, pattern=_NAME_PATTERN), AfterValidator(_checked_name)]
    """Unique in the job: up to 253 printable characters, with no space at either end. Containers get it as
    MEMORYAWARE_TASK, and a profile remembers what each name needed."""
    env: _Env | None = None
    """Up to 100 variables for each of the template's containers, ahead of its own. Values are plain text: $(NAME) in
    one is not expanded."""
    memory: Annotated[int, BeforeValidator(_to_memory), _SIZE_SCHEMA] | None = None
    """The first container's starting limit, in place of the template's or a learned one. Its request follows in the
    template's ratio."""
    input_size: Annotated[int, BeforeValidator(_to_input_size), _SIZE_SCHEMA] | None = None
    """The size of the task's input, as in 12Gi or a number of bytes. Where earlier tasks show that memory follows it, a
    larger input starts larger."""


def approximate_bytes(tasks: Sequence[NamedTask]) -> int:
    """About `stored_bytes`, from tasks that have been read."""
    variables = (len(name) + len(value) + 8 for task in tasks for name, value in (task.env or {}).items())
    return sum(len(task.name) + 12 + 18 * bool(task.memory) + 20 * bool(task.input_size) for task in tasks) + sum(
        variables
    )


def _within_limit(written: object) -> object:
    if isinstance(written, list) and (size := stored_bytes(written)) > MAX_TASKS_BYTES:
        raise ValueError(f"takes {-(-size // KI):,}KiB as JSON, and the limit is 512KiB: split the job")
    return written


def _with_unique_names(tasks: list[NamedTask]) -> list[NamedTask]:
    first: dict[str, int] = {}
    for index, task in enumerate(tasks):
        if first.setdefault(task.name, index) != index:
            raise ValueError(f'tasks {first[task.name]} and {index} are both named "{clean(task.name, 80)}"')
    return tasks


NamedTasks = Annotated[
    list[NamedTask],
    Field(min_length=1, max_length=MAX_NAMED_TASKS, fail_fast=True),
    BeforeValidator(_within_limit),
    AfterValidator(_with_unique_names),
]


def short_name(name: str, limit: int = 80) -> str:
    """A long name loses its start, since paths differ at their ends."""
    name = clean(name, MAX_TASK_NAME_LENGTH)
    return name if len(name) <= limit else f"...{name[3 - limit :]}"


def list_names(task_names: Iterable[str], count: int, limit: int) -> str:
    """As many of these `count` names as fit in about `limit` characters, and at least one."""
    shown: list[str] = []
    for name in task_names:
        shown.append(short_name(name, min(limit, 80)))
        if len(shown) > 1 and sum(len(each) + 2 for each in shown) > limit + 2:
            shown.pop()
            break
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")
