"""YAML and JSON as they are pasted: under a prompt, in a code fence, with lines left out, or only a pod's status."""

import re
import textwrap

from memoryaware.api.base import Json
from memoryaware.cli import documents
from memoryaware.cli.errors import CliError
from memoryaware.cli.text_files import Source
from memoryaware.views.fields import mapping, objects, text

_BOUNDARY = re.compile(r"^(?:```.*|(?:\S[^\n]{0,200}?)?[$#%>❯] {0,3}(?:kubectl|oc|k) .*)$", re.MULTILINE)  # noqa: RUF001
_LEFT_OUT = re.compile(r"^[ \t]{0,80}[\[(<]?(?:\.{3,9}|…|snip)[\])>]?[ \t]{0,80}$", re.MULTILINE)
_MANIFEST = re.compile(r"^[ \t]{0,80}\"?(?:kind|apiVersion)\"?:", re.MULTILINE)
_OF_A_STATUS = re.compile(r"\b(?:phase|[cC]ontainerStatuses|state|lastState)\"?:")
_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_MOST_PARTS = 50


def read_fragments(source: Source) -> list[Json]:
    """Empty if a manifest in it is broken: the rest alone could give a wrong verdict."""
    found: list[Json] = []
    for part in _BOUNDARY.split(_LEFT_OUT.sub("", source.text), _MOST_PARTS):
        is_manifest = _MANIFEST.search(part)
        if not (is_manifest or _OF_A_STATUS.search(part)):
            continue
        try:
            values = documents.parse(Source(source.name, textwrap.dedent(part)))
        except CliError:
            if is_manifest:
                return []
            continue
        for value in values:
            found += list(documents.objects_in([value])) or _as_pods(value)
    return found


def _as_pods(value: object) -> list[Json]:
    part = mapping(value)
    if isinstance(value, list):
        part = {"containerStatuses": [each for each in objects(value) if _has_state(each)]}
    elif _has_state(part):
        # With no state, only the run that failed was pasted.
        part = {"containerStatuses": [{"name": "unnamed", "state": part.get("lastState"), **part}]}
    body = part if mapping(part, "status") else {"status": part}
    status = mapping(body, "status")
    containers = [*objects(status, "initContainerStatuses"), *objects(status, "containerStatuses")]
    if not (containers or text(status, "phase") in _PHASES):
        return []
    return [{**body, "kind": "Pod"}]


def _has_state(status: Json) -> bool:
    states = (mapping(status, key) for key in ("state", "lastState"))
    return any(mapping(state, kind) for state in states for kind in ("terminated", "waiting", "running"))
