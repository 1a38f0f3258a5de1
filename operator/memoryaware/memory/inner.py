"""How large a heap or /dev/shm gets after it was full.

Each size is kept with the limit that holds it. A pod with a lower limit gets less. One with a higher limit gets no
more, so a kill at the limit adds room only outside the heap.
"""

from collections.abc import Iterable, Sequence

from memoryaware.api.inner import JVM, MAX_INNER_LIMITS, SHM, InnerLimit
from memoryaware.api.quantity import MI
from memoryaware.api.size import Size
from memoryaware.diagnosis import Verdict
from memoryaware.memory.growth import to_mi

# Of the limit, for a heap whose written size is not known.
_HEAP_SHARE = 0.75


def room_of(size: Size, container: str) -> int:
    """The limit that a container runs under, or its request if there is none. In Mi, rounded down."""
    own = size.container(container)
    return (own.limit or size.pod_limit or own.request) // MI if own else 0


def after_full(inner: Sequence[InnerLimit], verdict: Verdict, died: Size, wanted: Size) -> tuple[InnerLimit, ...]:
    """A heap keeps its share of the limit. /dev/shm gets all that the limit gains."""
    full, name = verdict.full, verdict.container or ""
    before, after = room_of(died, name), room_of(wanted, name)
    if full is None or not 0 < before < after:
        return tuple(inner)
    earlier = next((each for each in inner if (each.container, each.kind) == (name, full.kind)), None)
    # A hidden flag shows only by a second failure. Node.js has no variable that is stronger than one that shows.
    may_be_hidden = full.may_be_overruled and (full.kind == JVM or not full.size)
    by_variable = earlier is not None and (earlier.by_variable or may_be_hidden)
    if full.kind == SHM:
        size = to_mi(full.size) + after - before
    else:
        size = full.size * after // before // MI or int(after * (verdict.heap_share or _HEAP_SHARE)) * by_variable
    limit = to_mi(after * MI)
    grown = InnerLimit(
        container=name, kind=full.kind, size_mi=min(size, limit), limit_mi=limit, by_variable=by_variable
    )
    return (*(each for each in inner if each is not earlier), grown)[-MAX_INNER_LIMITS:]


def size_within(inner: InnerLimit, room: int) -> int:
    """Its size in a container that has this much room. In Mi."""
    room = min(room, inner.limit_mi)
    if inner.kind == SHM:
        return max(0, inner.size_mi - (inner.limit_mi - room))
    return inner.size_mi * room // inner.limit_mi


def largest(inner: Iterable[InnerLimit]) -> tuple[InnerLimit, ...]:
    """One of each container and kind. Of equals, the last."""
    by_size = sorted(inner, key=lambda each: each.size_mi)
    return tuple({(each.container, each.kind): each for each in by_size}.values())[-MAX_INNER_LIMITS:]
