"""JSON patches that are sure to apply. The API server refuses an object whose patch does not, whatever we configure."""

from collections.abc import Mapping

from memoryaware.api.base import Json

# The API server's limit on an object's annotations.
_MAX_ANNOTATION_BYTES = 256 * 1024


def set_keys(holder: Json, path: str, field: str, values: Mapping[str, object]) -> list[Json]:
    """Operations that set keys of the map `holder[field]`, or remove those given None. `path` leads to `holder`."""
    present = holder.get(field)
    if not isinstance(present, dict) or not present:
        # The API server may leave an empty map out of the document that it patches.
        whole = {key: value for key, value in values.items() if value is not None}
        return [{"op": "add", "path": f"{path}/{field}", "value": whole}] if whole else []
    operations: list[Json] = []
    for key, value in values.items():
        at = f"{path}/{field}/{key.replace('~', '~0').replace('/', '~1')}"
        if present.get(key) != value:
            operations.append(
                {"op": "remove", "path": at} if value is None else {"op": "add", "path": at, "value": value}
            )
    return operations


def changed_lists(before: Json, after: Json, path: str = "/spec") -> list[Json]:
    """From one pod spec to another with the same containers. A field that differs is replaced whole."""
    operations: list[Json] = []
    for key in (key for key in before | after if before.get(key) != after.get(key)):
        if key in ("initContainers", "containers"):
            for position, (old, new) in enumerate(zip(before[key], after[key], strict=True)):
                operations += changed_lists(old, new, f"{path}/{key}/{position}")
        elif key in after:
            operations.append({"op": "add", "path": f"{path}/{key}", "value": after[key]})
        else:
            operations.append({"op": "remove", "path": f"{path}/{key}"})
    return operations


def has_room(annotations: Json, more: Mapping[str, str | None]) -> bool:
    texts = (f"{key}{value}" for key, value in {**annotations, **more}.items())
    return sum(len(each.encode(errors="replace")) for each in texts) <= _MAX_ANNOTATION_BYTES
