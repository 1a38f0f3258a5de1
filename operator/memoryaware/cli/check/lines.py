"""Judging a cluster: one line for each thing that help depends on, with its fix."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from rich.text import Text

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import Admission, Mode, PolicySpec
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.settings import FIRST_VERSION_THAT_RESIZES
from memoryaware.api.text import clean
from memoryaware.cli.check.facts import LEASE_WAIT_SECONDS, Facts
from memoryaware.cli.installation import Operator
from memoryaware.cluster.webhook_checks import NOT_CONFIGURED
from memoryaware.views.fields import condition, text

_INSTALL = "Install the memory-aware-jobs chart."
_APPLY_AGAIN = "Apply the chart again, with helm upgrade or a sync."
_NEEDS_OPERATOR = "Cannot tell without a working operator."


class Result(StrEnum):
    OK = "ok"
    LIMITED = "limited"
    """Help works, with less."""
    FAILED = "failed"
    UNKNOWN = "unknown"


class Answer(NamedTuple):
    result: Result
    message: str
    fix: str = ""


class Line(NamedTuple):
    check: str
    result: Result
    message: str
    fix: str

    def to_json(self) -> Json:
        return self._asdict() | {"fix": self.fix or None}


def judge(facts: Facts) -> list[Line]:
    checks = {
        "operator": _operator,
        "webhook": _webhook,
        "logs": _logs,
        "resizing": _resizing,
        "peaks": _peaks,
        "policy": _policy,
    }
    answers = {name: check(facts) for name, check in checks.items()}
    return [Line(name, each.result, clean(each.message, 600), clean(each.fix, 600)) for name, each in answers.items()]


def render(lines: Iterable[Line]) -> Iterator[Text]:
    styles = {Result.OK: "green", Result.LIMITED: "yellow", Result.FAILED: "red", Result.UNKNOWN: "dim"}
    for line in lines:
        yield Text.assemble(f"{line.check:<10}", (f"{line.result:<9}", styles[line.result]), line.message)
        if line.fix:
            yield Text(f"{'':<19}Fix: {line.fix}")


def _unseen(facts: Facts, what: str) -> Answer:
    if facts.is_late:
        return Answer(Result.UNKNOWN, f"Could not read {what} in time.", "Try again.")
    return Answer(Result.UNKNOWN, f"You may not read {what}.", "Run this with the role view for the whole cluster.")


def _without_self_check(facts: Facts) -> Answer:
    if _operator(facts).result is Result.FAILED:
        return Answer(Result.UNKNOWN, _NEEDS_OPERATOR)
    if facts.is_led:
        return Answer(Result.UNKNOWN, "The operator has not checked itself yet.", "Try again, or upgrade it.")
    return _unseen(facts, "the operator's Lease" if facts.operator else "the operator's Deployment")


def _operator(facts: Facts) -> Answer:
    operator = facts.operator
    if facts.has_crds is False:
        return Answer(Result.FAILED, "It is not installed: the cluster lacks its CRDs.", _INSTALL)
    if operator is None and facts.ping == "":
        return Answer(Result.OK, "It answers through its webhook.")
    if operator is None and not facts.operators.saw_all:
        return _unseen(facts, "the operator's Deployment")
    if operator is None and facts.operators.found:
        return Answer(Result.FAILED, f'None serves "{facts.namespace}".', "Add it to the chart's value namespaces.")
    if operator is None:
        return Answer(Result.FAILED, "It is not installed: no Deployment runs it.", _INSTALL)
    return _deployed(facts, operator)


def _deployed(facts: Facts, operator: Operator) -> Answer:
    name, scope = f"{operator.namespace}/{operator.name}", f"-n {operator.namespace} deployment/{operator.name}"
    replicas = f"{operator.ready} of {operator.replicas} replicas are ready"
    look = f"Read kubectl logs {scope}, and kubectl get pods -n {operator.namespace}."
    if not operator.replicas:
        return Answer(Result.FAILED, f"{name} is scaled to 0.", f"kubectl scale {scope} --replicas=2")
    if facts.is_led is False:
        return Answer(Result.FAILED, f"No replica of {name} led within {LEASE_WAIT_SECONDS} s; {replicas}.", look)
    if facts.self_check and facts.self_check.problems:
        return Answer(Result.FAILED, f"{name} runs, but {facts.self_check.problems[0]}.", look)
    if facts.is_led is None and not operator.ready:
        return Answer(Result.FAILED, f"{name} does not run: {replicas}.", look)
    if facts.is_led is None:
        unseen = _unseen(facts, "its Lease")
        return unseen._replace(message=f"{name}: {replicas}. {unseen.message}")
    message = " ".join(filter(None, (name, operator.version, f"leads, and {replicas}.")))
    return Answer(Result.OK, message) if operator.ready >= operator.replicas else Answer(Result.LIMITED, message, look)


def _webhook(facts: Facts) -> Answer:
    operator, coverage = facts.operator, facts.coverage
    # Only a policy that raises pods needs it.
    only_observes = coverage.specs and all(each.mode is Mode.OBSERVE for each in coverage.specs.values())
    short = Result.LIMITED if only_observes else Result.FAILED
    if operator and not operator.values_of("--webhook-port"):
        return Answer(short, "It is turned off, so no policy raises a pod.", "Set the chart's admission.enabled=true.")
    why = facts.ping if facts.ping is not None or not facts.self_check else facts.self_check.webhook
    if why == "":
        return Answer(Result.OK, "The API server reaches it.")
    if why is None or _operator(facts).result is Result.FAILED:
        return _without_self_check(facts)
    return Answer(short, f"The API server does not reach it, so no policy raises a pod: {why}", _way_in(why, operator))


def _way_in(why: str, operator: Operator | None) -> str:
    if why == NOT_CONFIGURED or "not found" in why:
        return _APPLY_AGAIN
    if "x509" in why or "tls:" in why:
        if operator and operator.values_of("--webhook-secret"):
            return f"The operator cannot keep its certificate, and its log says why. {_APPLY_AGAIN}"
        return "The webhook's Secret must hold a certificate for its Service, signed by the caBundle."
    if "no endpoints" in why:
        return "The webhook's Service finds no ready replica: check the operator's pods and the Service's selector."
    port = next(iter(operator.values_of("--webhook-port") if operator else ()), "admission.port")
    return (
        f"Let the control plane reach port {port} of the operator's pods, through any firewall or NetworkPolicy. "
        "On a private GKE cluster set admission.port=10250; on EKS with an overlay network, hostNetwork=true."
    )


def _logs(facts: Facts) -> Answer:
    lost = "so a cause that only a log shows is missed"
    if facts.operator and "--no-read-logs" in facts.operator.arguments:
        return Answer(Result.LIMITED, f"Reading logs is turned off, {lost}.", "Set the chart's rbac.readLogs=true.")
    if facts.self_check is None:
        return _without_self_check(facts)
    if "pods/log" in facts.self_check.denied:
        return Answer(Result.LIMITED, f"The operator may not read logs, {lost}.", "Grant it get on pods/log.")
    if facts.log_error:
        message = f"The API server cannot fetch a log, {lost}: {facts.log_error}"
        return Answer(Result.LIMITED, message, "Let the control plane reach the kubelets, usually on port 10250.")
    untried = "; you may not, so none was fetched" * (facts.log_error is None)
    return Answer(Result.OK, f"The operator may read logs{untried}.")


def _resizing(facts: Facts) -> Answer:
    version, lost = ".".join(map(str, facts.version)), "so pods get more memory only when they are created"
    if facts.version < FIRST_VERSION_THAT_RESIZES:
        wanted = ".".join(map(str, FIRST_VERSION_THAT_RESIZES))
        return Answer(Result.LIMITED, f"Kubernetes {version} cannot resize a pod, {lost}.", f"Upgrade to {wanted}.")
    if facts.self_check is None:
        return _without_self_check(facts)
    if "pods/resize" in facts.self_check.denied:
        return Answer(Result.LIMITED, f"The operator may not resize pods, {lost}.", "Grant it patch on pods/resize.")
    return Answer(Result.OK, f"Kubernetes {version} can resize pods, and the operator may.")


def _peaks(facts: Facts) -> Answer:
    operator, lost = facts.operator, "so sizes follow failures alone"
    if operator is None:
        return _without_self_check(facts)
    if "--agent" in operator.arguments:
        if facts.agents is None:
            return _unseen(facts, "the node agent's DaemonSet")
        ready, wanted = facts.agents
        message = f"From the node agent, which is ready on {ready} of {wanted} nodes."
        look = f"Read kubectl describe -n {operator.namespace} daemonset/{operator.name}-agent, and its pods' logs."
        return Answer(Result.OK, message) if 0 < wanted <= ready else Answer(Result.LIMITED, message, look)
    agent = "or set the chart's agent.enabled=true"
    if "--no-metrics-api" in operator.arguments:
        return Answer(Result.LIMITED, f"None are measured, {lost}.", f"Set metricsApi.enabled=true, {agent}.")
    if facts.metrics_status is None:
        return _unseen(facts, "the metrics API")
    if facts.metrics_status == 404:
        return Answer(
            Result.LIMITED, f"There is no agent and no metrics API, {lost}.", f"Install metrics-server, {agent}."
        )
    if facts.metrics_status != 200:
        message = f"The metrics API answers {facts.metrics_status}, {lost}."
        return Answer(Result.LIMITED, message, f"Read kubectl describe apiservice v1beta1.metrics.k8s.io, {agent}.")
    return Answer(Result.OK, "Sampled from the metrics API, which can miss a short peak.")


def _policy(facts: Facts) -> Answer:
    coverage, namespace = facts.coverage, facts.namespace
    enable = f"kubectl maj enable -n {namespace} --max 8Gi"
    if coverage.own is None:
        return _unseen(facts, f'the MemoryPolicies of "{namespace}"')
    if not coverage.is_known:
        unseen = _unseen(facts, "whether the cluster has a default policy")
        return unseen._replace(message=f'"{namespace}" has no MemoryPolicy. {unseen.message}')
    if not coverage.specs:
        if any(each.covers(namespace) for each in coverage.defaults or ()) and not coverage.own:
            unlabel = f"kubectl label namespace {namespace} {names.ADMISSION_LABEL}-"
            return Answer(Result.FAILED, f'"{namespace}" has opted out of the default policy.', unlabel)
        left_out = ": the default policy leaves it out" if coverage.defaults and not coverage.own else ""
        return Answer(Result.FAILED, f'No policy covers "{namespace}"{left_out}.', enable)
    named = "; ".join(
        f"{f'MemoryPolicy {name}' if coverage.own else 'the default policy'} ({_summary(spec)})"
        for name, spec in coverage.specs.items()
    )
    covered = f'"{namespace}" is covered by {named}'
    if not coverage.own and coverage.label is None:
        unseen = _unseen(facts, f'the labels of "{namespace}"')
        return unseen._replace(message=f"{covered}, unless it has opted out. {unseen.message}")
    reaches = coverage.reaches_webhook
    if reaches is None:
        reaches = all(text(each, "status", "admission") != Admission.NOT_LABELLED for each in coverage.own)
    if not reaches and any(each.mode is not Mode.OBSERVE for each in coverage.specs.values()):
        label = f"kubectl label --overwrite namespace {namespace} {names.ADMISSION_LABEL}={names.ADMISSION_ENABLED}"
        return Answer(Result.FAILED, f"{covered}, but its pods are not sent to the webhook.", label)
    for ready in (condition(each, "Ready") for each in coverage.own):
        # Where a leader was seen, the lines above cover every reason but CannotWatch.
        if ready.get("status") == "False" and (ready.get("reason") == "CannotWatch" or not facts.is_led):
            return Answer(Result.FAILED, f"{covered}, which is not ready: {ready.get('message')}", "Mend the operator.")
    return Answer(Result.OK, f"{covered}.")


def _summary(spec: PolicySpec) -> str:
    cap = f" up to {describe_bytes(spec.memory.max)}" if spec.memory.max and spec.mode is not Mode.OBSERVE else ""
    workloads = f", only {', '.join(spec.workloads)}" if spec.workloads else ""
    return f"{spec.mode}{cap}{workloads}{', only selected pods' * bool(spec.selector)}"
