"""Signs that a program which reports a lack of memory was stopped by something other than its container's limit.

That limit refuses no allocation: the kernel kills instead. A refusal comes from a limit of the program's own, which may
or may not follow the container's, or from the node.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memoryaware.api.quantity import GI, KI, describe_bytes
from memoryaware.diagnosis import heap, statements
from memoryaware.diagnosis.log_search import NEAR, TOGETHER, Hit
from memoryaware.diagnosis.log_tail import Line
from memoryaware.diagnosis.reading import Case
from memoryaware.diagnosis.signatures import Kind
from memoryaware.diagnosis.units import one_unit
from memoryaware.views.container import Container
from memoryaware.views.fields import MAX_TEXT, strings

# Thread stacks, guard pages and a heap's single steps are no larger.
_SMALL_MAPPING = 256 * KI
# Below this, a small mapping can well be the last straw.
_ROOMY_LIMIT = GI
# A program that sizes itself by its container gets further than this share of the limit.
_USE_SHARE = 0.6
# The JVM takes a quarter of the limit by default, and follows it.
_HEAP_SHARE = 0.2
_MAPPING = re.compile(r"\bm?map\b|mprotect|commit_memory", re.IGNORECASE)
_SPADES = re.compile(r"spades(?:\.py)?\b", re.IGNORECASE)


class OtherLimit(NamedTuple):
    what: str
    advice: str


def other_limit(case: Case, container: Container, hit: Hit, lines: Sequence[Line], wanted: int) -> OtherLimit | None:
    limit = container.limit or case.pod_limit
    around = [line for line in lines if abs(line.distance - hit.distance) <= TOGETHER]
    if 0 < wanted <= _SMALL_MAPPING and not 0 < limit < _ROOMY_LIMIT and _MAPPING.search(hit.line.text):
        return OtherLimit(
            "could not add a memory mapping",
            f"So small a mapping ({describe_bytes(wanted)}) usually fails at vm.max_map_count or at ulimit -v, "
            "which more memory does not lift. Map fewer files, start fewer threads, or raise that setting.",
        )
    used = statements.stated_use(around)
    if used and used + wanted < _USE_SHARE * limit:
        return OtherLimit(
            f"was refused memory while it held only {one_unit(limit, used)(used)}",
            "More memory would not help. Raise the program's own memory option, or ulimit -v.",
        )
    return _own_option(case, container, hit, lines, around, limit)


def _own_option(
    case: Case, container: Container, hit: Hit, lines: Sequence[Line], around: Sequence[Line], limit: int
) -> OtherLimit | None:
    words = " ".join((*strings(container.spec, "command"), *strings(container.spec, "args")))[: 8 * MAX_TEXT]
    named = statements.named_option(around)
    # SPAdes enforces its option with setrlimit, so its allocator fails without naming it.
    spades = _SPADES.search(words)
    options = [named] if named else ["--memory", "-m"] if spades else []
    for option in options:
        written = words[spades.end() :] if spades and not named else words
        if re.search(rf"(?<!\S){re.escape(option)}[ =]?['\"]?\d", written):
            advice = f"More memory would not help, because its command fixes {option}. Raise both."
            return OtherLimit("reached a memory setting of its own", advice)
    # A runtime's heap has rules of its own, unless the program names the option that sizes it.
    if (hit.kind is Kind.RUNTIME and not named) or heap.follows_limit(container.spec, named):
        return None
    most = statements.stated_maximum(line for line in lines if line.distance < NEAR)
    if 0 < most < _HEAP_SHARE * limit:
        option = case.excerpt(named) or "the program's own memory setting"
        what = f"reached its own maximum of {one_unit(limit, most)(most)}"
        return OtherLimit(what, f"More memory would not help until {option} is raised.")
    return None
