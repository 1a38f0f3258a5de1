"""`submit`: one job with a task for each row of a sheet."""

import re
import sys
from dataclasses import dataclass

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.quantity import describe_bytes, parse_bytes
from memoryaware.api.spec import Spec
from memoryaware.api.text import count_of
from memoryaware.cli import manifests, text_files
from memoryaware.cli.errors import CliError
from memoryaware.cli.record import Record
from memoryaware.cli.session import Session, slim
from memoryaware.cli.sheets.table import Layout, Table, read_table
from memoryaware.cli.sheets.tasks import Columns, SheetTasks, tasks_of
from memoryaware.cli.status import StatusRequest, show_status
from memoryaware.cli.templates import MAX_FILE_BYTES, JobFile
from memoryaware.cli.terminal import note, serialize
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS

_JOB_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?")
_VARIABLES_SHOWN = 12


@dataclass(frozen=True)
class Overrides:
    """Flags that replace what the file says."""

    name: str | None = None
    namespace: str | None = None
    cap: str | None = None
    parallelism: int | None = None


def build_job(file: str, each: str, layout: Layout, columns: Columns, overrides: Overrides) -> Json:
    """It needs no cluster. Its notes are printed only if the job is good, so that an error is the only line."""
    if file == each == "-":
        raise CliError("-f and --each cannot both read standard input")
    if overrides.cap is not None:
        manifests.parse_cap(overrides.cap)
    # A sheet's code page would garble a manifest in UTF-8.
    source = JobFile(text_files.read_source(file, MAX_FILE_BYTES, advice="save it so; --encoding is for the sheet"))
    manifest = source.manifest(overrides.cap)
    _name_job(source, manifest["metadata"], overrides)
    table = read_table(each, layout)
    sheet = tasks_of(table, columns)
    notes = [_what_was_read(table, sheet), *sheet.notes, *_make_array(source, manifest["spec"], sheet, overrides)]
    spec = source.check(manifest["spec"])
    _check_own_memory(spec, table, sheet)
    if source.other_kinds:
        notes.append(f"Only the job is submitted. Apply the file's {', '.join(source.other_kinds[:5])} yourself.")
    for line in notes:
        note(f"note: {line}")
    return manifest


def _name_job(source: JobFile, metadata: Json, overrides: Overrides) -> None:
    if overrides.name is not None:
        metadata["name"] = overrides.name
    if "name" in metadata:
        metadata.pop("generateName", None)
        if not _JOB_NAME.fullmatch(metadata["name"]):
            field = f"{source.name}: metadata.name" if overrides.name is None else "--name"
            raise CliError(f'{field}: a job\'s name is up to 63 lower-case letters, digits, "-" and "."')
    elif "generateName" not in metadata:
        raise source.error("metadata.name: is required, or give --name")
    if overrides.namespace and metadata.setdefault("namespace", overrides.namespace) != overrides.namespace:
        raise source.error(f'metadata.namespace: is "{metadata["namespace"][:63]}", but -n is "{overrides.namespace}"')


def _what_was_read(table: Table, sheet: SheetTasks) -> str:
    first, last = sheet.tasks[0]["name"], sheet.tasks[-1]["name"]
    span = f"{first} to {last}" if first != last else first
    header = f", below the header on line {table.header.line}" if table.header.line else ""
    variables = [names.TASK_VARIABLE, *sheet.variables]
    listed = ", ".join(variables[:_VARIABLES_SHOWN]) + ", ..." * (len(variables) > _VARIABLES_SHOWN)
    return f"{table.sheet.name} gives {count_of(len(sheet.tasks), 'task')} ({span}){header}. Each gets {listed}."


def _make_array(source: JobFile, spec: Json, sheet: SheetTasks, overrides: Overrides) -> list[str]:
    """Put the tasks into the spec. Returns notes on what that changes."""
    if "indexes" in spec:
        raise source.error("spec.indexes: would leave rows of the sheet out: remove it")
    notes = []
    if spec.pop("tasks", None) or spec.pop("completions", 1) not in (1, len(sheet.tasks)):
        notes.append(f"The sheet's rows replace the tasks of {source.name}.")
    spec.pop("completions", None)
    if overrides.parallelism is not None:
        spec["parallelism"] = overrides.parallelism
    if len(sheet.tasks) > 1:
        if spec.get("parallelism", 1) == 1 and overrides.parallelism is None:
            notes.append("Tasks run one at a time. --parallelism runs more at once.")
        if "backoffLimit" in spec and "backoffLimitPerIndex" not in spec:
            notes.append(
                f"backoffLimit: {spec['backoffLimit']} counts the failures of all tasks together, and then stops them "
                "all. With backoffLimitPerIndex in its place, a bad row fails alone."
            )
        elif "backoffLimitPerIndex" not in spec:
            spec["backoffLimitPerIndex"] = 1
            notes.append("So that a bad row fails alone, after a second try, the job gets backoffLimitPerIndex: 1.")
    spec["tasks"] = sheet.tasks
    return notes


def _check_own_memory(spec: Spec, table: Table, sheet: SheetTasks) -> None:
    cap = spec.memory.max
    for row, task in zip(table.rows, sheet.tasks, strict=True):
        if (parse_bytes(task.get("memory")) or 0) > cap:
            assert sheet.memory_column is not None
            problem = f"{task['memory']} is above the job's cap of {describe_bytes(cap)}: raise it with --max"
            raise table.sheet.error(row.line, problem, sheet.memory_column, table.header.cells[sheet.memory_column])


async def submit(session: Session, manifest: Json, watch: bool, output: str | None) -> int:
    """Returns the exit code."""
    metadata = manifest["metadata"]
    session = Session(session.client, metadata.setdefault("namespace", session.namespace))
    try:
        made = Record(await session.client.create(MEMORY_AWARE_JOBS, manifest))
    except ApiError as error:
        if error.status == 409:
            raise CliError(f'job "{metadata.get("name")}" exists already: give another --name') from error
        if error.status == 404:
            await session.check_installed()
        if 'unknown field "spec.tasks"' in error.message:
            raise CliError("this cluster's operator does not know named tasks: upgrade its chart") from error
        raise
    if not output:
        print(f"{names.JOB_KIND.lower()}.{names.GROUP}/{made.name} created", flush=True)
    if watch:
        return await show_status(session, made.name, StatusRequest(watch=True, output=output))
    if output:
        sys.stdout.write(serialize(slim(made.body), output))
    else:
        note(f"To follow it: {made.command('status')} --watch")
    return 0
