"""Whether a full heap or /dev/shm is one that we can enlarge."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memoryaware.api.inner import NODE, SHM
from memoryaware.api.quantity import MI, describe_bytes
from memoryaware.diagnosis.log_search import NEAR
from memoryaware.diagnosis.log_tail import Line
from memoryaware.diagnosis.reading import Case
from memoryaware.diagnosis.verdict import Full, Options, Remedy, Shortage, Verdict
from memoryaware.views.container import Container
from memoryaware.views.heaps import follows_limit, heap_flags, in_force, written_share
from memoryaware.views.shm import shared_memory

# Node.js prints its last collections as it gives up. The second figure is the heap that it had taken.
_COLLECTION = re.compile(r"Mark-(?:Compact|sweep)[ (a-z)]{1,20}[\d.]{1,12} \((\d{1,9})\.\d\) -> ")


def full_heap(case: Case, container: Container, runtime: str, options: Options) -> Full | None:
    """None if it is to be left, follows the limit by itself, or is not what bounds the program."""
    if not (runtime and options.heap_follows):
        return None
    # With no limit, a heap that does not show may be as large as the node, and our variable would lower it.
    flag, limit = in_force(heap_flags(container.spec, runtime)), container.limit or case.pod_limit
    if flag is None:
        # Any -Xmx in the image beats a percentage.
        share = written_share(container.spec, runtime)
        return Full(runtime, 0, True) if limit and (share or not follows_limit(container.spec, runtime)) else None
    # Had this flag been in force, the kernel would have killed the program first.
    if flag.may_be_unused and 0 < limit <= flag.size:
        return Full(runtime, 0, True)
    # A heap above the limit could outgrow the cap.
    fits = flag.size <= (limit or container.request)
    return Full(runtime, flag.size, flag.may_be_overruled and bool(limit)) if fits else None


def overruled_heap(container: Container, runtime: str, lines: Sequence[Line]) -> str:
    """Advice, if Node.js gave up far below the heap that a variable allows. Growing that would be in vain."""
    flag = in_force(heap_flags(container.spec, runtime)) if runtime == NODE else None
    found = (_COLLECTION.search(line.text) for line in lines if line.distance < NEAR)
    taken = max((int(each[1]) * MI for each in found if each), default=0)
    # A table that doubles needs three times its size, so a heap can be too small when a third of it is in use.
    if not (flag and flag.may_be_overruled and 0 < taken < flag.size / 4):
        return ""
    return (
        f"More memory would not help: it gave up with a heap of {describe_bytes(taken)}, although a variable allows "
        f"{describe_bytes(flag.size)}. Raise the --max-old-space-size that the image's own script passes to node."
    )


def with_larger_shm(case: Case, container: Container, verdict: Verdict, options: Options) -> Verdict:
    """For a full /dev/shm. Its files count against the limit, so that grows too."""
    shm = shared_memory(case.spec, container.spec) if options.shm_follows else None
    if shm is None or not (container.limit or case.pod_limit or container.request):
        return verdict
    full = Full(SHM, shm.size) if shm.size else None
    return replace(verdict, remedy=Remedy.GROW_LIMIT, shortages=(Shortage(container.name),), full=full)
