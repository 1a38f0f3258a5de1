"""The API reference, from the CRDs."""

import json

_INTRODUCTION = """# API reference

<!-- {notice} -->

`memoryaware.dev/v1alpha1`. All kinds are namespaced; `maj` is short for `memoryawarejob`. `kubectl explain maj.spec`
prints the same descriptions. A *task* is one index, from 0. An *attempt* is one pod of a task, from 1.
A size is written as `512Mi`, `1.5Gi`, `16G` or a number of bytes, from 1Mi to 1Pi.

`memory`, `parallelism`, `suspend`, the limits, the deadlines and the TTL can be changed. The rest is immutable.
[Causes](causes.md) lists the values of `cause` and `reason`; [Jobs](jobs.md#what-pods-get), what pods get.
"""


def _kind_of(schema):
    if "enum" in schema:
        return ", ".join(f"`{each}`" for each in schema["enum"])
    if schema.get("x-kubernetes-int-or-string"):
        return "size"
    if schema["type"] == "array":
        return f"list of {_kind_of(schema['items'])}s"
    return "time" if schema.get("format") == "date-time" else schema["type"]


def _rows(schema, prefix, with_defaults):
    for name, field in schema.get("properties", {}).items():
        default = f"`{json.dumps(field['default']).strip(chr(34))}`" if field.get("default") not in (None, []) else ""
        default = "required" if name in schema.get("required", ()) else default
        cells = [
            f"`{prefix}{name}`",
            _kind_of(field),
            *[default] * with_defaults,
            " ".join(field["description"].split()),
        ]
        yield f"| {' | '.join(cells)} |"
        yield from _rows(field.get("items", field), f"{prefix}{name}{'[]' * ('items' in field)}.", with_defaults)


def reference(definitions, notice):
    lines = [_INTRODUCTION.format(notice=notice)]
    for definition in definitions:
        parts = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        for part in (each for each in ("spec", "status") if parts.get(each, {}).get("properties")):
            columns = ["Field", "Type", *["Default"] * (part == "spec"), "Meaning"]
            lines += [f"## {definition['spec']['names']['kind']} {part}\n", f"| {' | '.join(columns)} |"]
            lines += ["|" + " --- |" * len(columns), *_rows(parts[part], "", part == "spec"), ""]
    return "\n".join(lines)
