"""The chart's objects, without a cluster."""

import json
import os
from functools import cache

import yaml

from support.image import ROOT
from support.release import CHART
from testbed import tools
from testbed.commands import run

DOCS = (ROOT / "docs/operating.md").read_text()
MONITORING = {"metrics": {part: {"enabled": True} for part in ("serviceMonitor", "prometheusRule", "dashboard")}}


def helm(*args, program="helm", **options):
    return run(tools.path(program), *args, env={**os.environ, "KUBECONFIG": os.devnull}, **options)


def render(values=None, *, release="memory-aware-jobs", namespace="ops", program="helm"):
    return _render(json.dumps(values or {}), release, namespace, program)


@cache
def _render(values, release, namespace, program):
    text = helm("template", release, CHART, f"--namespace={namespace}", "--values=-", program=program, input=values)
    return [each for each in yaml.load_all(text.stdout, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if each]


def of_kind(objects, *kinds):
    return [each for each in objects if each["kind"] in kinds]


def only(objects, kind):
    (found,) = of_kind(objects, kind)
    return found


def container(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def documented_rows(heading):
    """The cells of each row of the tables under a heading of docs/operating.md, without the header rows."""
    section = DOCS.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| `")]
