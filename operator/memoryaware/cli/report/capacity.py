"""Whether memory or CPU fills the nodes. Memory that is freed on a node with no core left saves nothing."""

from collections.abc import Iterable, Mapping, Sequence

from memoryaware.api.base import Json
from memoryaware.api.quantity import GI, MI, parse_quantity
from memoryaware.api.size import Role
from memoryaware.cli.report import wording
from memoryaware.cli.report.model import Row
from memoryaware.views.container import container_specs, request_of
from memoryaware.views.fields import dig


def cores_of(pod_spec: Json) -> float:
    """What a pod requests while its work runs."""
    own = (request_of(spec, "cpu") for spec, role in container_specs(pod_spec) if role is not Role.INIT)
    return float(parse_quantity(request_of(pod_spec, "cpu")) or sum(parse_quantity(each) or 0 for each in own))


def allocatable_of(nodes: Iterable[Json]) -> dict[str, float]:
    offers = [dig(each, "status", "allocatable") for each in nodes]
    return {key: float(sum(parse_quantity(dig(each, key)) or 0 for each in offers)) for key in ("cpu", "memory")}


def what_fills_the_nodes(rows: Sequence[Row], allocatable: Mapping[str, float]) -> str:
    """Empty if nothing could be saved. It takes all nodes for one pool, and this work for all that runs there."""
    if not any(row.totals.could_save for row in rows):
        return ""
    known = [row for row in rows if row.cores is not None]
    could_save = sum(row.totals.could_save or 0 for row in known)
    if not (allocatable.get("cpu") and allocatable.get("memory")) or not could_save:
        return "That is an upper bound: the nodes or the pods' CPU requests are not known, and CPU may fill the nodes."
    per_core = allocatable["memory"] / allocatable["cpu"]
    core_seconds = sum((row.cores or 0) * row.totals.seconds for row in known)
    requested = sum(row.held for row in known)
    if not core_seconds:
        return "Memory fills the nodes, since this work requests no CPU. More pods on a node will share its cores."
    ratio = f"this work requests {requested * MI / core_seconds / GI:.1f} GiB a core, and they have {per_core / GI:.1f}"
    # The memory that comes with the cores, whether or not it is requested.
    frees = requested - round(core_seconds * per_core / MI)
    if frees <= 0:
        return f"CPU, not memory, fills the nodes: {ratio}. Lower memory requests will fit no more pods on them."
    if frees < could_save:
        return f"Only {wording.hours(frees)} of them would free nodes, and then CPU fills them: {ratio}."
    return f"Memory fills the nodes, so all of that would free room: {ratio}."
