"""Writing a larger heap or /dev/shm into a pod's spec, and taking it out again."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.inner import JVM, SHM, AppliedLimit, InnerLimit
from memoryaware.api.quantity import MI, format_quantity
from memoryaware.api.size import Size, containers_of
from memoryaware.api.spec import Memory
from memoryaware.memory.inner import room_of, size_within
from memoryaware.views import heaps, shm
from memoryaware.views.fields import objects, text

VOLUME = "memoryaware-shm"
_OUR_OPTIONS = re.compile(r" ?(?:-Xms\d+m -Xmx\d+m|--max-old-space-size=\d+)$")


class Patched(NamedTuple):
    spec: Json
    inner: tuple[AppliedLimit, ...] = ()
    """For the annotation `memoryaware.dev/raised`."""


def with_inner(pod_spec: Json, written: Size, size: Size, inner: Iterable[InnerLimit], memory: Memory) -> Patched:
    """`size` is what the pod really gets, after every ceiling. Nothing is set below what was written."""
    applied = []
    for each in inner:
        container, room = _container(pod_spec, each.container), room_of(size, each.container)
        follows = (memory.shm if each.kind == SHM else memory.heap) == "Follow"
        if not (container and room and follows and each.kind in (SHM, *heaps.STRONGEST_VARIABLE)):
            continue
        wanted = size_within(each, room)
        if each.kind == SHM:
            changed, before = _with_shm(pod_spec, container, wanted)
        else:
            grown, before = _with_heap(container, each, wanted, room, room_of(written, each.container))
            changed = _with_container(pod_spec, grown)
        got = {"container": each.container, "kind": each.kind, "limit_mi": min(room, each.limit_mi)}
        if changed != pod_spec:
            applied.append(AppliedLimit(**got, size_mi=wanted, by_variable=each.by_variable, written=before))
        elif room >= each.limit_mi and each.kind != SHM:
            applied.append(AppliedLimit(**got))
        pod_spec = changed
    return Patched(pod_spec, tuple(applied))


def holds_more_than_sizes(applied: Iterable[AppliedLimit]) -> bool:
    """Whether a pod's patch changes a heap or /dev/shm, which no resize can take back.

    It takes `with_inner(...).inner` for a new pod, or the `inner` of a stored pod's annotation.
    """
    return any(each.size_mi for each in applied)


def without_inner(pod_spec: Json, applied: Sequence[AppliedLimit]) -> Json:
    """The spec as it was written. What someone else has changed since then stays."""
    for each in reversed(applied):
        container = _container(pod_spec, each.container)
        if container and each.size_mi and each.kind == SHM:
            pod_spec = _without_shm(pod_spec, container, each)
        elif container and each.size_mi and each.kind in heaps.STRONGEST_VARIABLE:
            pod_spec = _with_container(pod_spec, _without_heap(container, each))
    return pod_spec


def _with_heap(
    container: Json, inner: InnerLimit, heap: int, room: int, written_room: int
) -> tuple[Json, tuple[str, ...]]:
    """Which of several flags was too small is not known, so all grow alike. -Xms does where it equals one of them."""
    flags = heaps.heap_flags(container, inner.kind)
    last = heaps.in_force(flags)
    # A heap that does not show was full, so it is no larger than the limit that was written.
    if heap * MI <= (last.size if last else written_room * MI) or not (last or inner.by_variable):
        return container, ()
    if last:
        maxima = {each.size for each in flags if not each.is_minimum}
        sizes = (min(each.size * heap // last.size, room) if each.size in maxima else 0 for each in flags)
        values = [
            heaps.spelled(size, inner.kind) if size * MI > each.size else each.value
            for each, size in zip(flags, sizes, strict=True)
        ]
        container = heaps.with_values(container, flags, values)
    if inner.by_variable:
        # The JVM refuses to start if a hidden -Xms is above our -Xmx.
        is_fixed = any(each.is_minimum and last and each.size == last.size for each in flags)
        options = (
            f"-Xms{heap if is_fixed else max(heap // 4, 2)}m -Xmx{heap}m"
            if inner.kind == JVM
            else f"--max-old-space-size={heap}"
        )
        container = _with_options(container, heaps.STRONGEST_VARIABLE[inner.kind], options)
    return container, tuple(each.value for each in flags) if last else ()


def _without_heap(container: Json, applied: AppliedLimit) -> Json:
    last = heaps.in_force(heaps.heap_flags(container, applied.kind))
    if last is None or last.size != applied.size_mi * MI:
        return container
    if applied.by_variable:
        container = _without_options(container, heaps.STRONGEST_VARIABLE[applied.kind])
    flags = heaps.heap_flags(container, applied.kind)
    return heaps.with_values(container, flags, applied.written) if len(flags) == len(applied.written) else container


def _with_options(container: Json, name: str, options: str) -> Json:
    """Added to the end of a variable, wherever its value comes from."""
    env = objects(container, "env")
    own = next((each for each in reversed(env) if each.get("name") == name), None)
    if own and own.get("value"):
        return container | {
            "env": [each | {"value": f"{each['value']} {options}"} if each is own else each for each in env]
        }
    sources = [*_sources_in_env_from(container, name)] if own is None or own.get("valueFrom") else []
    sources += [own["valueFrom"]] if own and own.get("valueFrom") else []
    # The kubelet leaves $(NAME) as it is if nothing defines NAME, and no runtime starts with that. So a copy is made,
    # which is empty at first. Each later entry overwrites it, unless its key is missing.
    copy = _copy_of(name)
    copies = [{"name": copy}, *({"name": copy, "valueFrom": each} for each in sources)] if sources else []
    return container | {"env": [*env, *copies, {"name": name, "value": f"$({copy}) " * bool(copies) + options}]}


def _without_options(container: Json, name: str) -> Json:
    env = [each for each in objects(container, "env") if each.get("name") != _copy_of(name)]
    own = next((each for each in reversed(env) if each.get("name") == name), {})
    rest = _OUR_OPTIONS.sub("", str(own.get("value"))).removeprefix(f"$({_copy_of(name)})")
    kept = [each | {"value": rest} if each is own else each for each in env if rest or each is not own]
    return _with_list(container, "env", kept)


def _copy_of(name: str) -> str:
    return f"MEMORYAWARE_WRITTEN_{name.strip('_')}"


def _sources_in_env_from(container: Json, name: str) -> Iterator[Json]:
    for source in objects(container, "envFrom"):
        key = name.removeprefix(prefix := text(source, "prefix"))
        for kind in ("configMap", "secret"):
            if key and name.startswith(prefix) and (holder := text(source, f"{kind}Ref", "name")):
                yield {f"{kind}KeyRef": {"name": holder, "key": key, "optional": True}}


def _with_shm(pod_spec: Json, container: Json, size: int) -> tuple[Json, tuple[str, ...]]:
    found, limit = shm.shared_memory(pod_spec, container), format_quantity(size * MI)
    if found is None or not 0 < found.size < size * MI:
        return pod_spec, ()
    if found.volume:
        return _with_size_limit(pod_spec, found.volume, limit), (format_quantity(found.size),)
    volumes = objects(pod_spec, "volumes")
    if any(each.get("name") == VOLUME for each in volumes):
        return pod_spec, ()

    def mounted(each: Json) -> Json:
        """A pod's containers share the runtime's /dev/shm, and may rely on that."""
        mounts = [*objects(each, "volumeMounts"), {"name": VOLUME, "mountPath": shm.PATH}]
        return each | {"volumeMounts": mounts} if shm.shared_memory(pod_spec, each) == found else each

    volume = {"name": VOLUME, "emptyDir": {"medium": "Memory", "sizeLimit": limit}}
    return _each_container(pod_spec, mounted) | {"volumes": [*volumes, volume]}, ()


def _without_shm(pod_spec: Json, container: Json, applied: AppliedLimit) -> Json:
    found = shm.shared_memory(pod_spec, container)
    if found is None or found.size != applied.size_mi * MI:
        return pod_spec
    if applied.written:
        return _with_size_limit(pod_spec, found.volume, applied.written[0])

    def without_ours(holder: Json, key: str = "volumeMounts") -> Json:
        return _with_list(holder, key, [each for each in objects(holder, key) if each.get("name") != VOLUME])

    return without_ours(_each_container(pod_spec, without_ours), "volumes")


def _with_size_limit(pod_spec: Json, name: str, limit: str) -> Json:
    volumes = [
        each | {"emptyDir": each["emptyDir"] | {"sizeLimit": limit}} if each.get("name") == name else each
        for each in objects(pod_spec, "volumes")
    ]
    return pod_spec | {"volumes": volumes}


def _with_list(holder: Json, key: str, entries: list[Json]) -> Json:
    return holder | {key: entries} if entries else {name: each for name, each in holder.items() if name != key}


def _container(pod_spec: Json, name: str) -> Json | None:
    return next((each for each, _ in containers_of(pod_spec) if each.get("name") == name), None)


def _with_container(pod_spec: Json, changed: Json) -> Json:
    return _each_container(pod_spec, lambda each: changed if each.get("name") == changed["name"] else each)


def _each_container(pod_spec: Json, change: Callable[[Json], Json]) -> Json:
    keys = (key for key in ("initContainers", "containers") if pod_spec.get(key))
    return pod_spec | {key: [change(each) for each in pod_spec[key]] for key in keys}
