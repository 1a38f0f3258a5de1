"""OOM kills in the text of the kernel's log. A kill whose cgroup is in any doubt is left out.

The kernel names the victim's cgroup in one line and its size in a later one. It drops the first when kills come fast.

A kill that is left out is still counted if its container's cgroup remains. On cgroup v2 the pod's will do, if the
container is alone in it or the only one that ended with 137.
"""

import re
from typing import Literal, NamedTuple

from memoryaware.agent import paths
from memoryaware.api.report import Victim
from memoryaware.api.text import clean

_LONGEST_LINE = 2048
# Priorities above 7 are other facilities: lines that a program wrote to /dev/kmsg.
_FROM_KERNEL = re.compile(r"<[0-7]>(?:\[ *\d+\.\d+\])?(?:\[ *[TC]\d+\])? ?(.*)", re.ASCII)
# A process chooses its own name, of up to 15 bytes, so each pattern is anchored on both sides of it.
_SUMMARY = re.compile(
    r"oom-kill:constraint=\w+,nodemask=[^=]*(?:,cpuset=[^,]*,mems_allowed=[\d,-]*)?"
    r",(?:global_oom|oom_memcg=(?P<limit>/[^,]*)),task_memcg=(?P<task>/[^,]*)"
    r",task=.{0,64},pid= *(?P<pid>\d{1,10}),uid= *\d+",
    re.ASCII,
)
_KILLED = re.compile(
    r"(?:(?:Memory cgroup out of memory|Out of memory(?: \(oom_kill_allocating_task\))?): )?"
    r"Killed process (?P<pid>\d{1,10}) \((?P<name>.{0,64})\)(?:, UID \d+,)? total-vm:\d+kB"
    r", anon-rss:(?P<anon>\d{1,12})kB, file-rss:(?P<file>\d{1,12})kB"
    r"(?:, shmem-rss:(?P<shmem>\d{1,12})kB)?(?:, UID:.*)?",
    re.ASCII,
)
# Before Linux 5.0. These kernels name no cgroup when the whole machine runs out.
_OLD_SUMMARY = re.compile(r"Task in (?P<task>/\S*) killed as a result of limit of (?P<limit>/\S*)")
_OLD_CHOICE = re.compile(
    r"Memory cgroup out of memory: Kill process (?P<pid>\d{1,10}) \(.{0,64}\) score \d+ or sacrifice child", re.ASCII
)

Scope = Literal["Container", "Pod", "Node"]


class Kill(NamedTuple):
    pod_uid: str
    container_id: str
    pid: int
    victim: Victim
    private_bytes: int
    """The victim's anonymous memory, all of which was charged to its container."""


class _Chosen(NamedTuple):
    owner: paths.Owner
    scope: Scope
    pid: int | None


class Parser:
    """Keeps its place between calls, because a read can fall between the lines of one kill."""

    def __init__(self) -> None:
        self._chosen: _Chosen | None = None

    def feed(self, text: str) -> list[Kill]:
        kills = []
        for line in text.split("\n"):
            from_kernel = _FROM_KERNEL.fullmatch(line[:_LONGEST_LINE])
            if from_kernel and (kill := self._read(from_kernel[1])):
                kills.append(kill)
        return kills

    def _read(self, line: str) -> Kill | None:
        chosen = self._chosen
        if summary := _SUMMARY.fullmatch(line):
            self._chosen = _choose(summary["task"], summary["limit"], int(summary["pid"]))
        elif summary := _OLD_SUMMARY.fullmatch(line):
            self._chosen = _choose(summary["task"], summary["limit"], None)
        elif choice := _OLD_CHOICE.fullmatch(line):
            self._chosen = chosen._replace(pid=int(choice["pid"])) if chosen and chosen.pid is None else None
        elif killed := _KILLED.fullmatch(line):
            self._chosen = None
            # An old kernel may kill a child in its parent's place. Nothing then shows the child's cgroup.
            if chosen and chosen.pid == int(killed["pid"]):
                return _kill(chosen, killed)
        elif " invoked oom-killer: " in line or " or sacrifice child" in line or "Killed process " in line:
            self._chosen = None
        return None


def _choose(task_path: str, limit_path: str | None, pid: int | None) -> _Chosen | None:
    task, limit = paths.parts_of(task_path), paths.parts_of(limit_path or "/")
    owner = paths.owner_of(task)
    if owner is None or task[: len(limit)] != limit:
        return None
    if len(limit) == owner.pod_depth:
        return _Chosen(owner, "Pod", pid)
    return _Chosen(owner, "Container" if len(limit) > owner.pod_depth else "Node", pid)


def _kill(chosen: _Chosen, killed: re.Match[str]) -> Kill:
    anon, file, shmem = (int(killed[part] or 0) * 1024 for part in ("anon", "file", "shmem"))
    victim = Victim(process=clean(killed["name"], 64), resident_bytes=anon + file + shmem, scope=chosen.scope)
    return Kill(chosen.owner.pod_uid, chosen.owner.container_id, int(killed["pid"]), victim, anon)
