"""The `enable` commands that would help."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from memoryaware.api.base import Json
from memoryaware.api.policy import CLUSTER_POLICY_NAME, Mode
from memoryaware.api.quantity import GI, format_quantity, parse_bytes
from memoryaware.cli.report.model import Row
from memoryaware.views.fields import dig

MAX_COMMANDS = 10
_SHRINK = "--shrink requests"
# A file can hold any text as a namespace, and these commands are for pasting into a shell.
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


def advise(
    rows: Sequence[Row], policies: Mapping[str, Mapping[str, Json]], has_operator: bool
) -> tuple[str, list[str]]:
    """A sentence, and the commands that follow it, for the worst namespace first."""
    by_namespace: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if not row.is_memory_aware_job and (not row.namespace or _NAMESPACE.fullmatch(row.namespace)):
            by_namespace[row.namespace].append(row)
    raising, lowering = [], []
    for namespace, its in by_namespace.items():
        specs = [*policies.get(namespace, {}).values()]
        if command := _assist(namespace, its, specs):
            raising.append(command)
        elif _could_save(its):
            lowering.append(_shrink(namespace, its, policies.get(namespace, {})))
    commands = raising + lowering
    aims = (
        "have work that runs out of memory come back with more" * bool(raising),
        "lower the requests of work that uses less" * any(each.endswith(_SHRINK) for each in commands),
    )
    purpose = ", and ".join(filter(None, aims))
    if not commands:
        purpose = "keep the cause of each failure for 30 days, without changing any pod"
        commands = [
            _command(namespace, "--mode observe")
            for namespace, its in by_namespace.items()
            if namespace not in policies and not all(row.has_history for row in its)
        ]
    if not commands:
        return "", []
    install = "" if has_operator else "install the memory-aware-jobs chart and "
    which = f" (the worst {MAX_COMMANDS} of {len(commands):,} namespaces)" if len(commands) > MAX_COMMANDS else ""
    return f"To {purpose}, {install}run{which}:", commands[:MAX_COMMANDS]


def _assist(namespace: str, rows: Sequence[Row], policies: Sequence[Json]) -> str:
    # Savings are recorded only under a policy that sets sizes, even if that policy could not be read.
    short = [row for row in rows if row.totals.out_of_memory and (policies or row.totals.saved is None)]
    if not short:
        return ""
    acting = [each for each in policies if each.get("mode") != Mode.OBSERVE]
    cap = max((parse_bytes(dig(each, "memory", "max")) or 0 for each in acting), default=0)
    if acting and all(row.sizes.suggested_amount <= cap for row in short):
        return ""
    mode = "--mode assist " if policies and not acting else ""
    return _command(namespace, f"{mode}--max {_cap_for(short)}" + f" {_SHRINK}" * _could_save(rows))


def _shrink(namespace: str, rows: Sequence[Row], policies: Mapping[str, Json]) -> str:
    # A namespace's first policy of its own takes nothing over from the cluster's.
    if cap := dig(policies, CLUSTER_POLICY_NAME, "memory", "max"):
        return _command(namespace, f"--max {format_quantity(parse_bytes(cap) or GI)} {_SHRINK}")
    is_acting = any(each.get("mode") != Mode.OBSERVE for each in policies.values())
    start = "" if is_acting else f"{'--mode assist ' * bool(policies)}--max {_cap_for(rows)} "
    return _command(namespace, f"{start}{_SHRINK}")


def _could_save(rows: Sequence[Row]) -> bool:
    """Enough to be worth the risk of evictions: a tenth of what is reserved."""
    return 10 * sum(row.totals.could_save or 0 for row in rows) > sum(row.totals.reserved or 0 for row in rows)


def _cap_for(rows: Sequence[Row]) -> str:
    """Room for two doublings, since a kill says only that the need is larger."""
    wanted = max(GI, *(max(4 * row.sizes.written.reach, 2 * row.sizes.suggested_amount) for row in rows))
    return format_quantity(1 << (wanted - 1).bit_length())


def _command(namespace: str, flags: str) -> str:
    return f"kubectl maj enable {namespace and f'-n {namespace} '}{flags}"
