"""The CEL rules with which the API server checks a MemoryAwareJob, so that `kubectl apply` refuses a bad one."""

from pydantic import ConfigDict

from memoryaware.api.base import Json

MAX_TASKS = 100_000
MAX_PARALLELISM = 10_000
MAX_NAME_LENGTH = 63

_IMMUTABLE_FIELDS = (
    "completions",
    "completionMode",
    "indexes",
    "podFailurePolicy",
    "successPolicy",
    "podReplacementPolicy",
)


def rule(expression: str, message: str, **more: str) -> Json:
    return {"rule": expression, "message": message, **more}


def checked_by(*rules: Json) -> ConfigDict:
    """A model's `model_config`."""
    return ConfigDict(json_schema_extra={"x-kubernetes-validations": list(rules)})


_IS_TEXT = "type(self) == string"
_WELL_FORMED = "self.matches('^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$')"

QUANTITY_RULES = [
    rule(
        f"!({_IS_TEXT} && self.matches('^[0-9.]+ ?m$'))",
        "a lower-case m means thousandths of a byte: did you mean Mi, as in 512Mi?",
    ),
    rule(
        f"!({_IS_TEXT} && self.matches('^[0-9.]+ ?[KkMmGgTt]i?[Bb]$'))",
        "sizes take no B: did you mean 16Gi or 16G for 16GB, 512Mi or 512M for 512MB?",
    ),
    rule(
        f"!({_IS_TEXT}) || {_WELL_FORMED} || self.matches('^[0-9.]+ ?(m|[KkMmGgTt]i?[Bb])$')",
        "must be a size such as 512Mi, 1.5Gi or 16G, or a number of bytes",
    ),
    rule(
        f"{_IS_TEXT} ? !{_WELL_FORMED} || !quantity(self).isLessThan(quantity('1Mi')) : self >= 1048576",
        "must be at least 1Mi, and a number with no unit means bytes: did you mean Gi or Mi, as in 16Gi?",
    ),
    rule(
        f"{_IS_TEXT} ? !{_WELL_FORMED} || !quantity(self).isGreaterThan(quantity('1Pi')) : self <= 1125899906842624",
        "must be at most 1Pi",
    ),
]

FACTOR_RULES = [
    rule(
        "self >= 1.1 && self <= 10.0",
        "must be from 1.1 to 10: it multiplies the limit, so 1.5 adds half and 2 doubles it "
        "(to add a fixed amount, use step)",
    )
]

FAILURE_RULE_RULES = [
    rule("has(self.onExitCodes) != has(self.onPodConditions)", "give exactly one of onExitCodes and onPodConditions")
]

EXIT_CODES_RULES = [
    rule("self.operator != 'In' || !(0 in self.values)", "0 is success, and cannot be matched", fieldPath=".values")
]

SUCCESS_RULE_RULES = [
    rule("has(self.succeededIndexes) || has(self.succeededCount)", "give succeededIndexes, succeededCount or both")
]

TEMPLATE_RULES = [rule("self == oldSelf", "is immutable: make a new job to run something else")]

SPEC_RULES = [
    *(
        rule(
            f"has(self.{name}) == has(oldSelf.{name}) && (!has(self.{name}) || self.{name} == oldSelf.{name})",
            "is immutable",
            fieldPath=f".{name}",
        )
        for name in _IMMUTABLE_FIELDS
    ),
    rule(
        "has(self.backoffLimitPerIndex) == has(oldSelf.backoffLimitPerIndex)",
        "can be changed, but not added or removed",
        fieldPath=".backoffLimitPerIndex",
    ),
    rule(
        "has(self.backoffLimitPerIndex) || !has(self.podFailurePolicy) || "
        "self.podFailurePolicy.rules.all(each, each.action != 'FailIndex')",
        "is required with a FailIndex rule, as in a Job",
        fieldPath=".backoffLimitPerIndex",
    ),
    rule(
        "!has(self.tasks) || !has(self.completions)",
        "must be left out with tasks, which already says how many there are",
        fieldPath=".completions",
    ),
    rule(
        "!has(self.indexes) || has(self.completions) || has(self.tasks)",
        "needs completions, the number of tasks that it chooses from",
        fieldPath=".indexes",
    ),
    rule(
        "!has(self.successPolicy) || has(self.completions) || has(self.tasks)",
        "needs completions",
        fieldPath=".successPolicy",
    ),
    rule(
        "self.completionMode != 'Indexed' || has(self.completions) || has(self.tasks) || !has(self.parallelism)",
        "is required with completionMode: Indexed",
        fieldPath=".completions",
    ),
]

_COUNT = "(has(self.spec.tasks) ? size(self.spec.tasks) : has(self.spec.completions) ? self.spec.completions : 1)"
_LAST_INDEX_DIGITS = f"({_COUNT} <= 10 ? 1 : {_COUNT} <= 100 ? 2 : {_COUNT} <= 1000 ? 3 : {_COUNT} <= 10000 ? 4 : 5)"

# Only a write to the status can change the ledger, and such a write cannot change the spec. Asking that first spares
# each one the comparison of up to 10,000 tasks.
_WRITES_LEDGER = (
    "has(self.status) && has(self.status.ledger) && has(oldSelf.status) && has(oldSelf.status.ledger) && "
    "self.status.ledger != oldSelf.status.ledger"
)

OBJECT_RULES = [
    rule(
        f"({_WRITES_LEDGER}) || (has(self.spec.tasks) == has(oldSelf.spec.tasks) && "
        "(!has(self.spec.tasks) || self.spec.tasks == oldSelf.spec.tasks))",
        "is immutable",
        fieldPath=".spec.tasks",
    ),
    rule(
        f"size(self.metadata.name) <= {MAX_NAME_LENGTH}",
        f"metadata.name must be at most {MAX_NAME_LENGTH} characters, since it is a label on its pods: shorten it",
    ),
    rule(
        f"self.spec.completionMode != 'Indexed' || (size(self.metadata.name) + 1 + {_LAST_INDEX_DIGITS} <= "
        f"{MAX_NAME_LENGTH} && !self.metadata.name.contains('.'))",
        f"metadata.name must have no dots and leave room for the index, since with completionMode: Indexed each pod's "
        f"hostname is NAME-INDEX, of at most {MAX_NAME_LENGTH} characters: shorten it",
    ),
]
