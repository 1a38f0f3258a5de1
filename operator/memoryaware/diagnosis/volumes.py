"""Which of a container's volumes is full."""

import re
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.text import clean
from memoryaware.diagnosis.reading import Case
from memoryaware.views.container import Container
from memoryaware.views.fields import dig, objects, text

_PATH = re.compile(r"(?<![\w.:/~-])(?:file:/{0,2})?(/[^\s'\"`:,;()\[\]<>]{1,500})")
_SOURCE_FILE = re.compile(r"\.(?:py|go|rs|rb|js|c|cc|cpp|h|sh)$|^/(?:usr/(?:local/)?)?s?bin/")
_READ_ONLY = ("configMap", "secret", "projected", "downwardAPI", "image")
_NODE_DISK = "Request ephemeral-storage, or mount a volume there."


class Mount(NamedTuple):
    path: str
    volume: Json

    def __str__(self) -> str:
        return f'"{clean(text(self.volume, "name"), 63)}" at {clean(self.path, 120)}'

    @property
    def advice(self) -> str:
        if claim := text(self.volume, "persistentVolumeClaim", "claimName"):
            return f'Enlarge claim "{clean(claim, 253)}", or delete files from it.'
        in_memory = text(self.volume, "emptyDir", "medium") == "Memory"
        if size := dig(self.volume, "emptyDir", "sizeLimit"):
            counted = " Its files count against the memory limit, which must hold them too." if in_memory else ""
            return f"Raise its sizeLimit of {clean(str(size), 20)}, or write less to it.{counted}"
        if in_memory:
            return "It is held in memory and has no sizeLimit. Put it on disk, or write less to it."
        if "emptyDir" in self.volume:
            return "It is on the node's disk. Request ephemeral-storage, or use a PersistentVolumeClaim."
        return "Make it larger, or write less to it."


class FullVolume(NamedTuple):
    what: str
    advice: str
    is_known: bool


def full_volume(case: Case, container: Container, line: str) -> FullVolume:
    mounts = _writable_mounts(case, container)
    paths = [path for path in _PATH.findall(line) if not _SOURCE_FILE.search(path)]
    # A copy names its source first and its target last.
    for path in reversed(paths):
        holders = [each for each in mounts if f"{path}/".startswith(f"{each.path.rstrip('/')}/")]
        if holders:
            mount = max(holders, key=lambda each: len(each.path))
            return FullVolume(f"filled volume {mount}", mount.advice, is_known=True)
    if not container.spec:
        return FullVolume("ran out of disk space", "Enlarge the volume that it writes to.", is_known=False)
    if paths or not mounts:
        # With no path, it may be /dev/shm, or a kernel table that is reported in the same words.
        return FullVolume("filled its own filesystem, which is the node's disk,", _NODE_DISK, is_known=bool(paths))
    if len(mounts) == 1:
        return FullVolume(f"ran out of disk space, probably in volume {mounts[0]},", mounts[0].advice, is_known=False)
    listed = ", ".join(map(str, mounts[:4])) + (" and others" if len(mounts) > 4 else "")
    advice = "The log does not say which. Enlarge the one that it writes to."
    return FullVolume(f"ran out of disk space in one of its volumes ({listed})", advice, is_known=False)


def _writable_mounts(case: Case, container: Container) -> list[Mount]:
    volumes = {text(each, "name"): each for each in objects(case.spec, "volumes")}
    mounts = [
        Mount(text(each, "mountPath"), volumes.get(text(each, "name"), {"name": text(each, "name")}))
        for each in objects(container.spec, "volumeMounts")
        if text(each, "mountPath") and not each.get("readOnly")
    ]
    return [each for each in mounts if not any(kind in each.volume for kind in _READ_ONLY)]
