"""Fields of plain API objects. Anything missing or mistyped reads as empty, so no caller has to check."""

from memoryaware.api.base import Json
from memoryaware.api.quantity import parse_bytes

# Twice what the kubelet keeps of a termination message. It bounds the cost of every pattern.
MAX_TEXT = 8192
_SEQUENCES = (list, tuple)


def dig(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


# `mapping`, `objects` and `text` repeat the loop of `dig`: they run a hundred times for each pod, and a call doubles
# their cost.
def mapping(value: object, *path: str) -> Json:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: object, *path: str) -> list[Json]:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return [each for each in value if isinstance(each, dict)] if isinstance(value, _SEQUENCES) else []


def strings(value: object, *path: str) -> list[str]:
    found = dig(value, *path)
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []


def text(value: object, *path: str) -> str:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value[-MAX_TEXT:] if isinstance(value, str) else ""


def integer(value: object, *path: str) -> int | None:
    """Also one that was written in quotes."""
    found = dig(value, *path)
    if isinstance(found, str) and len(found) < 19 and found.isascii() and found.removeprefix("-").isdecimal():
        return int(found)
    return found if type(found) is int and abs(found) < 1 << 63 else None


def memory(value: object, *path: str) -> int:
    return parse_bytes(dig(value, *path, "memory")) or 0


def condition(holder: object, kind: str) -> Json:
    return next((each for each in objects(holder, "status", "conditions") if each.get("type") == kind), {})


def event_subject(event: object) -> Json:
    """For an Event of either API group."""
    return mapping(event, "involvedObject") or mapping(event, "regarding")


def status_of(found: Json) -> str:
    """A condition's status. YAML reads an unquoted True as a boolean."""
    status = found.get("status")
    return str(status) if isinstance(status, str | bool) else ""
