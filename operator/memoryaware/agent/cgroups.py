"""Finding pods' memory cgroups and reading them, on cgroup v1 and v2."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memoryaware.agent import paths

_DEEPEST_KUBEPODS = 4
_NO_LIMIT = 1 << 60  # v1 has no word for it, only a huge number
_V1_HELD = re.compile(rb"\ntotal_(?:rss|shmem) (\d+)")
# Before Linux 4.12, shared memory shows only on the lists of anonymous pages.
_OLD_V1_HELD = re.compile(rb"\ntotal_(?:active_anon|inactive_anon|unevictable) (\d+)")
_V2_HELD = re.compile(rb"\n(?:anon|shmem|kernel_stack|pagetables|percpu|sock|slab_unreclaimable) (\d+)")
_MAPPED = re.compile(rb"\n(?:total_mapped_file|file_mapped) (\d+)")
_REFAULTS = re.compile(rb"\nworkingset_refault(?:_file)? (\d+)")
_MAJOR_FAULTS = re.compile(rb"\npgmajfault (\d+)")
_UNEVICTABLE = re.compile(rb"\n(?:total_)?unevictable [1-9]")
_KILLS = re.compile(rb"\noom_kill (\d+)")


class Files(NamedTuple):
    usage: str
    limit: str
    high_water: str
    events: str


_V1 = Files("memory.usage_in_bytes", "memory.limit_in_bytes", "memory.max_usage_in_bytes", "memory.oom_control")
_V2 = Files("memory.current", "memory.max", "memory.peak", "memory.events")


class Sample(NamedTuple):
    """In bytes."""

    held: int
    """What the kernel cannot take back without killing: all but unlocked page cache and reclaimable slab."""
    usage: int
    high_water: int
    """The kernel's record of the greatest usage, cache included. 0 on v2 before Linux 5.19."""
    limit: int
    """0 if there is none."""
    mapped: int = 0
    """Pages of files that a process has mapped."""
    refaults: int = 0
    """A count of the pages that were read back after their eviction. 0 on v1 before Linux 5.9."""
    major_faults: int = 0
    """A count of the page faults that waited for the disk."""


class Group:
    """One cgroup. Its files stay open, which makes reads much cheaper. They raise OSError once it is gone."""

    def __init__(self, folder: Path, v2: bool) -> None:
        self.folder = folder
        self._v2 = v2
        self._files = _V2 if v2 else _V1
        self._open: dict[str, int] = {}
        self._has_high_water = True

    def close(self) -> None:
        while self._open:
            os.close(self._open.popitem()[1])

    def usage(self) -> int:
        return self._number(self._files.usage)

    def sample(self) -> Sample:
        # In this order, what is allocated or freed meanwhile is not mistaken for cache.
        high_water, before, stat = self._high_water(), self.usage(), b"\n" + self._read("memory.stat")
        pattern = _V2_HELD if self._v2 else _V1_HELD if b"total_shmem" in stat else _OLD_V1_HELD
        held = sum(map(int, pattern.findall(stat)))
        if pattern is not _OLD_V1_HELD and _UNEVICTABLE.search(stat):
            held += _locked_cache(stat, self._v2)
        counts = (sum(map(int, each.findall(stat))) for each in (_MAPPED, _REFAULTS, _MAJOR_FAULTS))
        return Sample(held, min(before, self.usage()), high_water, self._number(self._files.limit), *counts)

    def kills(self) -> int:
        """Always 0 before Linux 4.13."""
        found = _KILLS.search(self._read(self._files.events))
        return int(found[1]) if found else 0

    def high(self) -> int:
        return self._number("memory.high")

    def set_high(self, amount: int) -> None:
        """The agent's only write to a cgroup. 0 lifts it."""
        # Without O_NONBLOCK, which only recent kernels heed, the writer does the reclaiming.
        descriptor = os.open(self.folder / "memory.high", os.O_WRONLY | os.O_TRUNC | os.O_NONBLOCK)
        try:
            os.write(descriptor, str(amount or "max").encode())
        finally:
            os.close(descriptor)

    def _high_water(self) -> int:
        try:
            return self._number(self._files.high_water) if self._has_high_water else 0
        except FileNotFoundError:
            self._has_high_water = False
            return 0

    def _number(self, name: str) -> int:
        text = self._read(name)
        try:
            number = 0 if text.startswith(b"max") else int(text)
        except ValueError:
            raise OSError(f"{self.folder / name} holds no number") from None
        return number if number < _NO_LIMIT else 0

    def _read(self, name: str) -> bytes:
        descriptor = self._open.get(name)
        if descriptor is None:
            descriptor = self._open[name] = os.open(self.folder / name, os.O_RDONLY)
        return os.pread(descriptor, 8192, 0)


def _locked_cache(stat: bytes, v2: bool) -> int:
    """Page cache that cannot be dropped, as after mlock() on a mapped file.

    `unevictable` alone will not do: it also has locked anonymous and shared memory, which is counted already.
    """

    def field(name: bytes) -> int:
        found = re.search(rb"\n%s%s (\d+)" % (b"" if v2 else b"total_", name), stat)
        return int(found[1]) if found else 0

    files = field(b"file" if v2 else b"cache") - field(b"shmem")
    return max(0, min(field(b"unevictable"), files - field(b"active_file") - field(b"inactive_file")))


class Tree:
    """The node's memory hierarchy, given the folder where its /sys/fs/cgroup is mounted."""

    def __init__(self, mount: Path) -> None:
        self.v2 = (mount / "cgroup.controllers").exists()
        self.root = mount if self.v2 else mount / "memory"
        self._kubepods: list[Path] = []

    @property
    def kubepods(self) -> list[Path]:
        """The kubelet's top cgroup. A node whose driver was changed can have two."""
        level = [self.root]
        for _ in range(_DEEPEST_KUBEPODS):
            if self._kubepods:
                break
            level = [folder / name for folder in level for name in _subfolders(folder)]
            self._kubepods = [each for each in level if each.name.removesuffix(".slice").endswith("kubepods")]
        return self._kubepods

    def find_pod(self, uid: str) -> Path | None:
        return next((folder for folder in self._places_for(uid) if folder.is_dir()), None)

    def _places_for(self, uid: str) -> Iterator[Path]:
        for top in self.kubepods:
            stem = top.name.removesuffix(".slice")
            for qos in ("burstable", "", "besteffort"):
                if stem == top.name:
                    yield top / qos / f"pod{uid}"
                else:
                    parent = top / f"{stem}-{qos}.slice" if qos else top
                    yield parent / f"{parent.stem}-pod{uid.replace('-', '_')}.slice"


def containers_in(pod_folder: Path) -> dict[str, str]:
    """Folder names by container ID. The pod's sandbox is among them."""
    return {found: name for name in _subfolders(pod_folder) if (found := paths.container_id(name))}


def _subfolders(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
