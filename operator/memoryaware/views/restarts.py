"""Containers with a restart policy or rules of their own, which Kubernetes has from 1.35."""

from memoryaware.api.size import Role
from memoryaware.views.container import Container
from memoryaware.views.fields import dig, objects, text
from memoryaware.views.pod import Pod


def restarting(pod: Pod) -> list[Container]:
    """The containers that have exited, and that the kubelet will start again whatever the pod's restartPolicy."""
    if pod.ended or pod.terminating:
        return []
    exited = [each for each in pod.containers if each.exit]
    restarts_all = any(_action(each) == "RestartAllContainers" for each in exited)
    if restarts_all or pod.condition_status("AllContainersRestarting") == "True":
        return exited
    return [each for each in exited if each.role is not Role.SIDECAR and _restarts(each)]


def _restarts(container: Container) -> bool:
    policy = container.spec.get("restartPolicy")
    return _action(container) == "Restart" or policy == "Always" or (policy == "OnFailure" and container.failed)


def _action(container: Container) -> str:
    """That of the first rule that its exit code does not rule out."""
    for rule in objects(container.spec, "restartPolicyRules"):
        codes = dig(rule, "exitCodes", "values")
        is_listed = isinstance(codes, list) and container.exit_code in codes
        if text(rule, "exitCodes", "operator") != ("NotIn" if is_listed else "In"):
            return text(rule, "action")
    return ""
