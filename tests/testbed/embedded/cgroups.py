"""The nodes' cgroups, on v1 and v2 hosts. All are below the one that the keeper runs in."""

import errno
import os
import uuid
from contextlib import suppress
from pathlib import Path

from testbed.embedded import linux
from testbed.waiting import wait_for

ROOT = Path("/sys/fs/cgroup")
_V2 = ""  # how /proc/self/cgroup names the v2 hierarchy


def is_v2() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def own() -> dict[str, Path]:
    """This process's cgroup in each hierarchy, by that hierarchy's controllers."""
    memberships = [line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines()]
    mounts = [line.split() for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    found = {}
    for controllers, path in memberships:
        if (controllers == _V2) != is_v2():
            continue
        mount_point = ROOT / controllers.removeprefix("name=")
        # In a container, what is mounted may be only a part of the hierarchy.
        for mounted in (fields[3] for fields in mounts if Path(fields[4]) == mount_point.resolve()):
            if Path(path).is_relative_to(mounted):
                found[controllers] = mount_point / Path(path).relative_to(mounted)
    return found


def needs_own_scope() -> bool:
    """On v2, a cgroup that holds processes cannot give controllers to its children, unless it is the root."""
    return is_v2() and "memory" not in (own()[_V2] / "cgroup.subtree_control").read_text().split()


def for_cluster(name: str) -> dict[str, Path]:
    # The name alone is unique only within one cache folder.
    group = f"maj-testbed-{name}-{uuid.uuid4().hex[:6]}"
    return {controllers: path / group for controllers, path in own().items()}


def create(cluster: dict[str, Path]) -> None:
    if needs_own_scope():
        # We were started alone in a systemd scope, which systemd removes when it is empty.
        _step_aside(cluster[_V2].parent, "keeper")
    for group in cluster.values():
        _make(group)
    if is_v2():
        _delegate(cluster[_V2])


def enter_node(cluster: dict[str, Path], node: str, memory_mib: int) -> None:
    """Move this process into a new cgroup of the node's size, where nothing is swapped out."""
    limit = memory_mib << 20
    limits = {"memory.max": limit, "memory.swap.max": 0, "memory.limit_in_bytes": limit, "memory.swappiness": 0}
    for parent in cluster.values():
        group = parent / node
        _make(group)
        for control, value in limits.items():
            if (group / control).exists():
                (group / control).write_text(str(value))
        (group / "cgroup.procs").write_text("0")


def mount_for_node(cluster: dict[str, Path]) -> None:
    """In new cgroup and mount namespaces, show the node's cgroup as if it were the machine's root."""
    if _V2 in cluster:
        linux.mount("cgroup2", ROOT)
        _step_aside(ROOT, "system")
        return
    linux.mount("tmpfs", ROOT, "mode=755")
    for controllers in cluster:
        mount_point = ROOT / controllers.removeprefix("name=")
        mount_point.mkdir()
        linux.mount("cgroup", mount_point, f"none,{controllers}" if "=" in controllers else controllers)
        if "," in controllers:
            for controller in controllers.split(","):
                (ROOT / controller).symlink_to(controllers)


def remove(cluster: dict[str, Path]) -> None:
    for top in cluster.values():
        for group, _, _ in os.walk(top, topdown=False):
            wait_for(lambda group=group: _removed(Path(group)), 30, f"{group} to empty")


def _removed(group: Path) -> bool:
    try:
        with suppress(FileNotFoundError):
            group.rmdir()
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return False
    return True


def _make(group: Path) -> None:
    group.mkdir(exist_ok=True)
    if not is_v2() and (group / "cpuset.cpus").exists():
        # A v1 cpuset starts with no processors, and takes no process until it has some.
        for control in ("cpuset.cpus", "cpuset.mems"):
            (group / control).write_text((group.parent / control).read_text())
        (group / "cgroup.clone_children").write_text("1")


def _step_aside(group: Path, leaf: str) -> None:
    (group / leaf).mkdir(exist_ok=True)
    (group / leaf / "cgroup.procs").write_text("0")
    _delegate(group)


def _delegate(group: Path) -> None:
    available = (group / "cgroup.controllers").read_text().split()
    (group / "cgroup.subtree_control").write_text(" ".join(f"+{controller}" for controller in available))
