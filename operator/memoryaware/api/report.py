"""What the node agent tells the operator about one pod, as JSON in the pod's `memoryaware.dev/report` annotation.

The agent only reports. The operator decides and resizes, and lists in `memoryaware.dev/growable` (comma-separated) the
containers that it may still grow in place.
"""

from typing import Annotated, Literal

from pydantic import Field, ValidationError

from memoryaware.api.base import Model

MAX_REPORT_BYTES = 16 * 1024
# While a brake is set, the agent renews `braked_at` this often. The operator takes a much older one for a dead agent.
BRAKE_RENEWAL_SECONDS = 20
# A cgroup's limits are rounded down to a page, and no Linux has larger pages than this.
LARGEST_PAGE = 64 * 1024
# A container that uses this much of its limit is reported as near it.
NEAR_SHARE = 0.8

Bytes = Annotated[int, Field(ge=0, lt=1 << 60)]


class Victim(Model):
    """The latest process of a container that the kernel killed, from the kernel's log."""

    process: str = Field(max_length=64)
    resident_bytes: Bytes
    scope: Literal["Container", "Pod", "Node"]
    """Whose limit was hit. `Node` covers the machine and every cgroup above the pod."""


class ContainerReport(Model):
    peak: Bytes | None = None
    """The most memory seen in use, without reclaimable page cache."""
    mapped: Bytes | None = None
    """The most seen in mapped files. The kernel can drop those pages, but a program that needs them then thrashes."""
    kills: int = Field(default=0, ge=0, lt=1 << 60)
    """Processes of this container that the kernel has killed for memory."""
    victim: Victim | None = None
    limit_at_kill: Bytes | None = None
    """The container's limit just before the latest kill. A resize that was under way may have raised it since."""
    near_limit: Bytes | None = None
    """The limit that the container is about to reach. Set only for growable containers."""
    thrashing_at: Bytes | None = None
    """The limit under which it spends its time reading back the pages that this limit pushed out."""
    braked_at: int | None = None
    """While memory.high is set: when the agent last vouched for it, in seconds since the epoch."""
    throttled: bool = False
    """The brake is slowing the container now."""

    @property
    def has_news(self) -> bool:
        """It says more than a peak, so a plan must look into the pod."""
        return bool(self.kills or self.near_limit or self.thrashing_at or self.braked_at)


class Report(Model):
    containers: dict[str, ContainerReport] = Field(default_factory=dict)
    final: bool = False
    """The pod's containers have ended, and no later report will come."""


def read_report(annotation: object) -> Report | None:
    """None if there is no report or it is damaged: the agent's evidence is a help, never a need."""
    if not isinstance(annotation, str) or len(annotation) > MAX_REPORT_BYTES:
        return None
    try:
        return Report.model_validate_json(annotation)
    except ValidationError:
        return None
