"""Writes the files that are made from the models: `make generate`. A test fails if one is stale."""

import json
import re
from pathlib import Path

import yaml

from memoryaware.api.crds import job_definition, policy_definition, profile_definition, schema_of
from memoryaware.api.policy import DefaultPolicy
from support.reference import reference

ROOT = Path(__file__).parents[2]
NOTICE = "Generated from the models in operator/memoryaware/api by `make generate`. Do not edit."
_SIZE = r"^([1-9][0-9]{0,5}(\.[0-9]{1,9})?[MGT]i?|0\.[0-9]?[1-9][0-9]{0,7}[GT]i?)$"
_FACTOR = r"^(1\.[1-9][0-9]*|[2-9](\.[0-9]+)?|10(\.0+)?)$"


class _WithoutAnchors(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def _for_helm(schema):
    """Helm runs no CEL, so what the CRD's rules check is said again in JSON Schema."""
    if schema.get("x-kubernetes-int-or-string"):
        return {"type": "string", "pattern": _SIZE}
    plain = {key: value for key, value in schema.items() if key not in ("description", "default") and key[:2] != "x-"}
    if "items" in plain:
        plain["items"] = _for_helm(plain["items"])
    if "properties" in plain:
        plain["properties"] = {name: _for_helm(each) for name, each in plain["properties"].items()}
        plain["additionalProperties"] = False
    return plain


def default_policy_schema():
    schema = _for_helm(schema_of(DefaultPolicy, ""))
    fields = schema["properties"]
    del fields["namespaces"]  # the chart fills it in
    fields["mode"] = {"enum": [*fields["mode"]["enum"], "", None]}
    # --set gives 1.5 as a string.
    factor = {"type": ["number", "string"], "minimum": 1.1, "maximum": 10, "pattern": _FACTOR}
    fields["memory"]["properties"]["factor"] = factor
    selector = fields["selector"]["properties"]
    requirement = selector["matchExpressions"]["items"]
    selector["matchLabels"]["propertyNames"] = requirement["properties"]["key"]
    requirement["if"] = {"properties": {"operator": {"enum": ["In", "NotIn"]}}}
    requirement["then"] = {"required": ["values"], "properties": {"values": {"minItems": 1}}}
    requirement["else"] = {"properties": {"values": {"maxItems": 0}}}
    return {"description": NOTICE, **schema}


def generated_files():
    definitions = job_definition(), profile_definition(), policy_definition()
    files = {ROOT / "docs/api.md": reference(definitions, NOTICE)}
    for definition in definitions:
        text = f"# {NOTICE}\n" + yaml.dump(definition, Dumper=_WithoutAnchors, sort_keys=False, width=120)
        name = f"{definition['spec']['names']['plural']}.yaml"
        files[ROOT / "crds" / name] = text
        files[ROOT / "charts/memory-aware-jobs/files" / name] = text
    values = ROOT / "charts/memory-aware-jobs/values.schema.json"
    line = f'"defaultPolicy": {json.dumps(default_policy_schema())},'
    files[values] = re.sub('"defaultPolicy": .*', lambda _: line, values.read_text())
    return files


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
