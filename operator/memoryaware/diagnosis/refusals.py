"""The API server's refusal to create a pod."""

import re

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import parse_quantity
from memoryaware.api.text import clean
from memoryaware.diagnosis.reading import quote
from memoryaware.diagnosis.verdict import Remedy, Verdict
from memoryaware.views.fields import MAX_TEXT

_PREFIX = re.compile(r'^pods? "[^"]*" is (?:forbidden|invalid): ', re.IGNORECASE)
_QUOTA = re.compile(r"exceeded quota: ([^,\s]+), requested: (\S+), used: (\S+), limited: (\S+)")
_LIMIT_RANGE = re.compile(r"(?:maximum|minimum) \S+ usage per|limit to request ratio per")
_MISSING = re.compile(
    r"(?i)service ?account.{0,300}not found|no PriorityClass with name|RuntimeClass .{0,300}not found"
)
# A new namespace gets its quota's status and its default service account a moment after it is made.
_PASSING = re.compile(r'status unknown for quota|is being terminated|serviceaccount "default" not found')
_POLICY = re.compile(r"ValidatingAdmissionPolicy '([^']{1,253})'")
# Gatekeeper names its constraint in brackets.
_WEBHOOK = re.compile(r'admission webhook "([^"]{1,253})" denied the request(?:: \[([^]]{1,253})\])?')
_DENIED = re.compile(r"admission webhook .{0,300}denied|ValidatingAdmissionPolicy ")


def _amounts(listed: str) -> dict[str, str]:
    return {name: amount.rstrip(".]") for name, _, amount in (each.partition("=") for each in listed.split(","))}


def refused_quota_resources(message: str) -> frozenset[str]:
    """What a ResourceQuota had too little of, such as `limits.memory` or `count/pods`."""
    match = _QUOTA.search(message[:MAX_TEXT])
    return frozenset(_amounts(match[2])) if match else frozenset()


def is_admission_denial(message: str) -> bool:
    """A webhook or an admission policy said no. They may do so with any status code."""
    return bool(_DENIED.search(message[:MAX_TEXT]))


def refusing_rule(message: str) -> str:
    """Who refused a pod, as the subject of a sentence."""
    if found := _POLICY.search(message[:MAX_TEXT]):
        return f'ValidatingAdmissionPolicy "{clean(found[1], 253)}"'
    if found := _WEBHOOK.search(message[:MAX_TEXT]):
        return f'admission webhook "{clean(found[1], 253)}"' + (f" ({clean(found[2], 63)})" if found[2] else "")
    return "an admission rule"


def diagnose_refusal(status: int, message: str) -> Verdict | None:
    """None for an error that a plain retry may get past."""
    message = message[:MAX_TEXT]
    denied = is_admission_denial(message)
    if not denied and (status not in (400, 403, 413, 422) or _PASSING.search(message)):
        return None
    # The pod's name differs at each attempt, and the verdict must not.
    detail = quote(_PREFIX.sub("", message), 400)
    evidence = (f"The API server answered {status}: {quote(message, 400)}",)

    def refusal(cause: Cause, what: str, advice: str, permanent: bool = False) -> Verdict:
        return Verdict(cause, Confidence.CONFIRMED, Remedy.WAIT, what, advice, evidence, permanent=permanent)

    if quota := _QUOTA.search(message):
        return refusal(*_over_quota(quota))
    if _MISSING.search(message) and not denied:
        return refusal(Cause.CONFIG_ERROR, f"The pod cannot be created: {detail}", "Create what is missing.")
    if status != 403 and not denied:
        return refusal(Cause.CONFIG_ERROR, f"The pod is not valid: {detail}", "Fix the pod template.", permanent=True)
    if _LIMIT_RANGE.search(message):
        what, advice = f"A LimitRange refuses the pod: {detail}", "Change the pod's resources, or the LimitRange."
    elif "failed quota" in message:
        what, advice = f"A ResourceQuota refuses the pod: {detail}", "Set those resources on every container."
    elif "cannot create resource" in message:
        what, advice = f"The operator may not create pods here: {detail}", "Check the operator's RBAC rules."
    else:
        what, advice = f"A policy refuses the pod: {detail}", "Change the pod template, or ask for an exception."
    return refusal(Cause.POLICY_REFUSED, what, advice)


def _over_quota(match: re.Match[str]) -> tuple[Cause, str, str]:
    name, asked, limited = clean(match[1], 253), _amounts(match[2]), _amounts(match[4])

    def listed(resources: list[str]) -> str:
        return clean(", ".join(f"{each} {asked[each]} of the {limited.get(each, '?')} allowed" for each in resources))

    never = [
        resource
        for resource, amount in asked.items()
        if (hard := parse_quantity(limited.get(resource))) is not None and (parse_quantity(amount) or 0) > hard
    ]
    if never:
        what = f'The pod alone exceeds ResourceQuota "{name}": it needs {listed(never)}'
        return Cause.POLICY_REFUSED, what, "Ask for less, or have the quota raised."
    # What is in use changes all the time, so it stays out of the message.
    what = f'The pod waits for room in ResourceQuota "{name}": it needs {listed(list(asked))}'
    return Cause.WAITING_FOR_QUOTA, what, "It starts when other pods of the namespace make room."
