"""What is mounted at a container's /dev/shm."""

from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI, parse_bytes
from memoryaware.views.fields import dig, objects, text

PATH = "/dev/shm"
# Of containerd, CRI-O and Docker alike, whatever the pod's limit.
DEFAULT_SIZE = 64 * MI


class SharedMemory(NamedTuple):
    size: int
    """In bytes. 0 for a volume with no sizeLimit, which is as large as the pod's limit."""
    volume: str = ""
    """Empty for the container runtime's own."""


def shared_memory(pod_spec: Json, container: Json) -> SharedMemory | None:
    """None if it is the node's, or a volume that is not a Memory emptyDir."""
    mounts = objects(container, "volumeMounts")
    names = [text(each, "name") for each in mounts if text(each, "mountPath").rstrip("/") in (PATH, "/dev")]
    if not names:
        return None if pod_spec.get("hostIPC") or not container else SharedMemory(DEFAULT_SIZE)
    volume = next((each for each in objects(pod_spec, "volumes") if [each.get("name")] == names), {})
    if text(volume, "emptyDir", "medium") != "Memory":
        return None
    return SharedMemory(parse_bytes(dig(volume, "emptyDir", "sizeLimit")) or 0, names[0])
