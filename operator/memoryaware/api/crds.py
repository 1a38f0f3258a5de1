"""The CustomResourceDefinitions, made from the models. `make generate` writes them to crds/ and the chart."""

import re

from pydantic import BaseModel

from memoryaware.api import names, rules
from memoryaware.api.base import Json
from memoryaware.api.policy import POLICY_RULES, PolicySpec, PolicyStatus
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.spec import Spec
from memoryaware.api.status import Status


def _structural(schema: Json, definitions: Json) -> Json:
    """Pydantic's JSON Schema in the form that Kubernetes takes: no references, no titles and no nulls."""
    schema = dict(schema)
    if "anyOf" in schema:
        (choice,) = (each for each in schema.pop("anyOf") if each.get("type") != "null")
        schema = {**choice, **schema}
    if "$ref" in schema:
        schema = {**definitions[schema.pop("$ref").rpartition("/")[2]], **schema}
    schema.pop("title", None)
    if schema.get("default", 0) in (None, [], ()):
        del schema["default"]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "description" in schema:
        schema["description"] = re.sub(r"\s+", " ", schema["description"])
    if "properties" in schema:
        schema["properties"] = {name: _structural(each, definitions) for name, each in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _structural(schema["items"], definitions)
    return dict(sorted(schema.items(), key=lambda item: (item[0] != "description", item[0] == "properties", item[0])))


def schema_of(model: type[BaseModel], description: str) -> Json:
    schema = model.model_json_schema(by_alias=True)
    definitions = schema.pop("$defs", {})
    return _structural({**schema, "description": description}, definitions)


def _without_defaults(schema: Json) -> Json:
    """A status is stored as it is written. Defaults would make the operator's copy differ from the server's."""
    schema = {key: value for key, value in schema.items() if key != "default"}
    if "properties" in schema:
        schema["properties"] = {name: _without_defaults(each) for name, each in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _without_defaults(schema["items"])
    return schema


def _column(name: str, path: str, kind: str = "string", **more: int) -> Json:
    return {"name": name, "type": kind, "jsonPath": path, **more}


_AGE = _column("Age", ".metadata.creationTimestamp", "date")


def _definition(kind: str, extra_names: Json, root: Json, version: Json) -> Json:
    plural = extra_names.get("plural", f"{kind.lower()}s")
    standard = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    schema = {"type": "object", **root, "properties": standard | root["properties"]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "plural": plural,
                "singular": kind.lower(),
                **extra_names,
            },
            "versions": [
                {
                    "name": names.VERSION,
                    "served": True,
                    "storage": True,
                    **version,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def job_definition() -> Json:
    unseen = Status()
    status = _without_defaults(schema_of(Status, "What has happened, and why."))
    status["default"] = {
        "phase": unseen.phase.value,
        "reason": unseen.reason,
        "displayReason": unseen.reason,
        "message": unseen.message,
        "observedGeneration": unseen.observed_generation,
    }
    root = {
        "description": "A batch job that names the real cause of each failure and retries with more memory, to a cap.",
        "required": ["spec"],
        "x-kubernetes-validations": rules.OBJECT_RULES,
        "properties": {"spec": schema_of(Spec, "A Job's spec, plus `memory`."), "status": status},
    }
    columns = [
        _column("Status", ".status.phase"),
        _column("Completions", ".status.progress"),
        _column("Failed", ".status.failed", "integer"),
        _column("Retries", ".status.retries", "integer"),
        _column("Memory", ".status.memory"),
        _column("Reason", ".status.displayReason"),
        _AGE,
        _column("Message", ".status.message", priority=1),
    ]
    version = {"subresources": {"status": {}}, "additionalPrinterColumns": columns}
    return _definition(names.JOB_KIND, {"shortNames": ["maj"], "categories": ["all"]}, root, version)


def profile_definition() -> Json:
    root = {
        "description": "The memory that a workload needed on earlier runs. The operator makes it when a job names it "
        "in `memory.profile`. Delete it to forget them.",
        "properties": {"status": _without_defaults(schema_of(ProfileStatus, "What has been learned."))},
    }
    columns = [_column("Recommended", ".status.recommended"), _column("Runs", ".status.runs", "integer"), _AGE]
    return _definition(names.PROFILE_KIND, {}, root, {"additionalPrinterColumns": columns})


def policy_definition() -> Json:
    root = {
        "description": "Explains the failures of a namespace's batch pods, whatever made them, and lets their retries "
        "and later runs start with more memory.",
        "required": ["spec"],
        "x-kubernetes-validations": POLICY_RULES,
        "properties": {
            "spec": schema_of(PolicySpec, "Which pods are helped, and how far."),
            "status": _without_defaults(schema_of(PolicyStatus, "What the policy has seen and done.")),
        },
    }
    columns = [
        _column("Mode", ".spec.mode"),
        _column("Max", ".spec.memory.max"),
        _column("Admission", ".status.admission"),
        _column("Workloads", ".status.workloads", "integer"),
        _column("Failed", ".status.failed", "integer"),
        _column("Raised", ".status.raised", "integer"),
        _column("Rescued", ".status.rescued", "integer"),
        _AGE,
        _column("Message", ".status.message", priority=1),
    ]
    version = {"subresources": {"status": {}}, "additionalPrinterColumns": columns}
    return _definition(names.POLICY_KIND, {"plural": "memorypolicies"}, root, version)
