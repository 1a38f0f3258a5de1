"""`check`: each thing that can be wrong changes its own line, and comes with a fix."""

from dataclasses import replace

import pytest

from memoryaware.api.policy import DefaultPolicy
from memoryaware.api.self_check import SelfCheck
from memoryaware.cli.check.facts import Facts
from memoryaware.cli.check.lines import judge
from memoryaware.cli.installation import Coverage, Operator, Operators
from memoryaware.cluster.webhook_checks import NOT_CONFIGURED

FLAGS = ("--webhook-port=9443", "--webhook-secret=keys")
DEFAULT = DefaultPolicy.model_validate({"memory": {"max": "8Gi"}, "excludeNamespaces": ["ops"]})
NEED_IT = dict.fromkeys(("webhook", "logs", "resizing"), "unknown")


def deployed(*arguments, flags=FLAGS, **fields):
    return {"operators": Operators((Operator("ops", "maj", (*flags, *arguments), **fields),), True)}


def says(**fields):
    return {"self_check": SelfCheck(**{"leader": "a", "webhook": "", **fields})}


def covered(*own, defaults=(), label="enabled", namespace="team"):
    return {"coverage": Coverage(own, defaults, label, namespace), "namespace": namespace}


def own(mode="Assist", **status):
    return {"metadata": {"name": "default"}, "spec": {"mode": mode, "memory": {"max": "1Gi"}}, "status": status}


WELL = Facts(
    version=(1, 33),
    has_crds=True,
    is_led=True,
    log_error="",
    metrics_status=200,
    **deployed(),
    **says(),
    **covered(own()),
)
GONE = {"is_led": None, "self_check": None}
RETIRED = own(conditions=[{"type": "Ready", "status": "False", "reason": "OperatorUninstalled", "message": "Gone."}])
CASES = [
    ({}, {}, ""),
    (covered(defaults=(DEFAULT,), label=""), {}, ""),
    (covered(own(), defaults=(DEFAULT,), label=""), {}, ""),
    (covered(own("Observe"), label=""), {}, ""),
    (says(webhook="i/o timeout") | {"ping": ""}, {}, ""),
    (deployed("--agent") | {"agents": (3, 3), "metrics_status": 404}, {}, ""),
    (
        GONE | {"has_crds": False, "operators": Operators()},
        {"operator": "failed", "peaks": "unknown"} | NEED_IT,
        "Install",
    ),
    (GONE | {"operators": Operators((), True)}, {"operator": "failed", "peaks": "unknown"} | NEED_IT, "Install"),
    (GONE | deployed("--namespace=other"), {"operator": "failed", "peaks": "unknown"} | NEED_IT, "value namespaces"),
    (GONE | deployed(replicas=0), {"operator": "failed"} | NEED_IT, "kubectl scale"),
    (GONE | {"is_led": False, "ping": "no endpoints"}, {"operator": "failed"} | NEED_IT, "kubectl logs"),
    (says(problems=["cannot watch pods: 403"]), {"operator": "failed"}, "kubectl logs"),
    (deployed(replicas=2), {"operator": "limited"}, "kubectl get pods"),
    (deployed(flags=()) | says(webhook=None), {"webhook": "failed"}, "admission.enabled=true"),
    (says(webhook="context deadline exceeded"), {"webhook": "failed"}, "reach port 9443"),
    (says(webhook="context deadline exceeded") | covered(own("Observe")), {"webhook": "limited"}, "hostNetwork"),
    ({"ping": "x509: unknown authority"}, {"webhook": "failed"}, "cannot keep its certificate"),
    ({"ping": "x509: expired"} | deployed(flags=FLAGS[:1]), {"webhook": "failed"}, "Secret must hold"),
    ({"ping": NOT_CONFIGURED}, {"webhook": "failed"}, "Apply the chart again"),
    (deployed("--no-read-logs"), {"logs": "limited"}, "rbac.readLogs=true"),
    (says(denied=["pods/log"]), {"logs": "limited"}, "get on pods/log"),
    ({"log_error": "dial tcp: i/o timeout"}, {"logs": "limited"}, "10250"),
    ({"version": (1, 32)}, {"resizing": "limited"}, "Upgrade to 1.33"),
    (says(denied=["pods/resize"]), {"resizing": "limited"}, "patch on pods/resize"),
    ({"metrics_status": 404}, {"peaks": "limited"}, "Install metrics-server"),
    ({"metrics_status": 503}, {"peaks": "limited"}, "describe apiservice"),
    (deployed("--no-metrics-api"), {"peaks": "limited"}, "metricsApi.enabled=true"),
    (deployed("--agent") | {"agents": (2, 3)}, {"peaks": "limited"}, "daemonset/maj-agent"),
    (covered(), {"policy": "failed"}, "kubectl maj enable -n team"),
    (covered(defaults=(DEFAULT,), label="", namespace="ops"), {"policy": "failed"}, "kubectl maj enable -n ops"),
    (covered(defaults=(DEFAULT,), label="disabled"), {"policy": "failed"}, "memoryaware.dev/admission-"),
    (covered(defaults=(DEFAULT,), label=None), {"policy": "unknown"}, "role view"),
    (covered(own(), label=""), {"policy": "failed"}, "admission=enabled"),
    (covered(own(admission="NamespaceNotLabelled"), defaults=None, label=""), {"policy": "failed"}, "=enabled"),
    (covered(defaults=None), {"policy": "unknown"}, "role view"),
    (GONE | {"operators": Operators()}, {"operator": "unknown", "peaks": "unknown"} | NEED_IT, "role view"),
    (
        GONE | {"operators": Operators()} | covered(RETIRED),
        {"operator": "unknown", "peaks": "unknown", "policy": "failed"} | NEED_IT,
        "Mend the operator",
    ),
    (GONE | {"is_late": True}, {"operator": "unknown"} | NEED_IT, "Try again"),
]


@pytest.mark.parametrize(("changes", "short", "fix"), CASES)
def test_what_falls_short_and_its_fix(changes, short, fix):
    lines = judge(replace(WELL, **changes))
    assert [each.check for each in lines] == ["operator", "webhook", "logs", "resizing", "peaks", "policy"]
    assert {each.check: each.result for each in lines if each.result != "ok"} == short
    assert fix in " ".join(each.fix for each in lines)
    assert all(bool(each.fix) == (each.result != "ok") for each in lines if each.result != "unknown")
