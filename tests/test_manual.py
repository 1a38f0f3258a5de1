"""All that the manual prints is checked here, or fails for want of a rule. e2e/test_manual.py runs what it can."""

import json
import re
import shlex
from contextlib import suppress
from functools import cache, reduce
from importlib.util import find_spec
from subprocess import CalledProcessError

import click
import pytest
import yaml

from chart.rendering import helm, render
from memoryaware import __version__
from memoryaware.accounting.last_failure import read_last_failure
from memoryaware.api.policy import PolicySpec
from memoryaware.api.report import Report
from memoryaware.api.spec import Spec
from memoryaware.cli.main import cli
from memoryaware.controller.main import main as operator
from memoryaware.replay.traces import parse_trace
from memoryaware.views.batch_job import spec_for
from support import manifests
from support.manual import PAGES, block_commands, blocks_of, span_commands, spans_of, yaml_of
from support.release import CHART
from support.running import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

VALUES = yaml.safe_load((CHART / "values.yaml").read_text())
FOLDERS = ("benchmarks", "charts", "crds", "docs", "examples", "operator", "tests", ".ci", ".github")
# Programs that the tests lack, and the shell's own. Only the paths and versions in their lines are checked.
NOT_CHECKED = {"docker", "oc", "velero", "pip", "pipx", "uv", "uvx", "chmod", "export", "publish-results"}
# Made later, in the traces' repositories, or named because it must not exist.
NOT_HERE = ("dist/", "data/", "sample_data/", "operator/__init__.py")


@each_page
def test_commands_are_accepted(page):
    for command in block_commands(page):
        check_command(*command.words, whole=True)
    for command in span_commands(page):
        check_command(*command.words, whole=False)


def check_command(program, *words, whole):
    for word in words:
        if word.removeprefix("../").split("/")[0] in FOLDERS and "/" in word:
            assert (ROOT / word).exists(), word
        if version := re.search(r"(?:memory-aware-jobs:|image\.tag=)(.+)", word):
            assert version[1] == __version__, word
    match program.removeprefix(".venv/bin/"), *words:
        case "kubectl", "maj", *rest:
            parse(cli, rest, whole)
        case "memoryaware-operator", *rest:
            parse(operator, rest, whole)
        case "kubectl", "krew", *_:
            pass
        case "helm", "install" | "upgrade" | "template", *rest if whole:
            helm(*words, "--help")
            rest = [each for each in rest if each not in ("--reuse-values", "--install")]
            helm("template", *rest, cwd=ROOT)
        case "kubectl" | "helm" as client, *_:
            helm(*words, "--help", program=client)  # an unknown command or flag is refused even so
        case "make", *rest:
            makefile, bench = ((ROOT / each).read_text() for each in ("Makefile", "benchmarks/speed/__main__.py"))
            for name, is_variable, _ in (word.partition("=") for word in rest):
                assert f"$({name})" in makefile or f'"{name}"' in bench if is_variable else f"\n{name}:" in makefile
        case "python", "-m", module, *_:
            found = find_spec(module)
            assert found and (not found.submodule_search_locations or find_spec(f"{module}.__main__")), module
        case "pytest", *rest if "-k" in rest:
            (path,) = (each for each in rest if each.endswith(".py"))
            assert re.search(rf"def test_\w*{rest[rest.index('-k') + 1]}", (ROOT / path).read_text()), words
        case _:
            assert program in NOT_CHECKED, f"no rule for: {program} {shlex.join(words)}"


def parse(command, words, whole):
    with suppress(click.exceptions.Exit, *([] if whole else [click.MissingParameter])):  # Exit is for --help
        if command is not cli:
            command.make_context("", list(words))
        elif words and words[0] not in ("COMMAND", "--help"):
            cli.commands[words[0]].make_context("", list(words[1:]))


@each_page
def test_blocks_are_valid(page):
    for language, text in blocks_of(page):
        match language:
            case "sh" | "console" | "yaml" | "diff":
                pass  # the tests around this one
            case "json":
                Report.model_validate(json.loads(text), extra="forbid")
            case "csv" if text.startswith("process,"):
                assert parse_trace(text).tasks
            case "csv":
                assert page.name == "jobs.md"  # the sheet that e2e/test_manual.py submits
            case "groovy":
                fields = re.search(r"trace.fields = '(.+)'", text)[1].split(",")
                row = {"name": "ALIGN (a)", "status": "COMPLETED", "start": "2026-01-01 00:00:00.000"}
                row |= {"memory": "2 GB", "peak_rss": "1 GB", "realtime": "1m"}
                cells = [row.get(field, "1") for field in fields]
                assert parse_trace("\t".join(fields) + "\n" + "\t".join(cells)).tasks
            case "" if text.startswith("memoryaware.dev/last-failure: "):
                assert read_last_failure(text.partition(": ")[2].strip())
            case _:
                assert "─▶" in text, f"no rule for a block that is no diagram:\n{text}"


@each_page
def test_yaml_is_valid(page):
    for document in yaml_of(page):
        match document:
            case {"kind": "MemoryPolicy", "spec": spec}:
                PolicySpec.model_validate(spec, extra="forbid")
            case {"kind": "Job", "spec": {"managedBy": "memoryaware.dev/operator"}}:
                Spec.model_validate(spec_for(merged(manifests.as_batch_job(manifests.job("true")), document)))
            case {"kind": "Job" | "CronJob", "metadata": {"name": _}}:
                pass  # complete, so e2e/test_manual.py has the API server judge it
            case {"spec": spec} if document.get("kind", "MemoryAwareJob") == "MemoryAwareJob":
                Spec.model_validate(merged(manifests.job("true")["spec"], spec), extra="forbid")
            case {"data": {"resource.customizations.health.memoryaware.dev_MemoryAwareJob": _}}:
                pass  # chart/test_argo_health.py runs it
            case _:
                render(document)  # the chart refuses an unknown key


def merged(base, more):
    if isinstance(base, dict) and isinstance(more, dict):
        return base | {key: merged(base.get(key), value) for key, value in more.items()}
    return more


@each_page
def test_settings_in_the_text_exist(page):
    """As in `agent.brake=true`, `rbac.readLogs` and `memory.heap: Leave`."""
    for span in set(spans_of(page)):
        if not (setting := re.fullmatch(r"(?:--set )?([a-zA-Z.]+)(?:(?:=|: )(.+))?", span)):
            continue
        path, value = setting[1].split("."), setting[2]
        nested = reduce(lambda inner, key: {key: inner}, reversed(path), yaml.safe_load(value or ""))
        if path[0] == "memory" and span != "memory.high":  # that one is the kernel's
            if value:
                Spec.model_validate(merged(manifests.job("true")["spec"], nested), extra="forbid")
            else:
                assert path[-1] in Spec.model_json_schema()["$defs"]["Memory"]["properties"] or span == "memory", span
        elif path[0] in VALUES and value:
            render(merged({"defaultPolicy": {"memory": {"max": "8Gi"}}}, nested))
        elif path[0] in VALUES and len(path) > 1:
            assert path[-1] in reduce(dict.get, path[:-1], VALUES), span


@each_page
def test_paths_in_the_text_exist(page):
    """A path may be given from any folder, as in `jobs/record.py`."""
    for span in spans_of(page):
        is_path = re.fullmatch(r"[\w.-]+(/[\w.-]+)*/?", span) and (
            re.search(r"\.py$|^\w+/$", span) or ("/" in span and span.split("/")[0] in FOLDERS)
        )
        if is_path and span not in NOT_HERE:
            assert any(each.endswith(f"/{span.rstrip('/')}") for each in all_paths()), span


@cache
def all_paths():
    return [str(each) for folder in FOLDERS for each in (ROOT / folder, *(ROOT / folder).rglob("*"))]


@pytest.mark.parametrize(
    "line",
    [
        "kubectl maj status",
        "kubectl maj report --sinse 7d",
        "kubectl get pods --sinse 7d",
        "helm install a charts/memory-aware-jobs --set agent.enable=true",
        "make tests",
        "python -m support.absent",
        "kubectl apply -f examples/absent.yaml",
        "docker push registry.example.com/memory-aware-jobs:0.0.1",
        "frobnicate",
    ],
)
def test_a_wrong_command_is_found(line):
    with pytest.raises((AssertionError, click.UsageError, CalledProcessError)):
        check_command(*line.split(), whole=True)
