"""A node in a temporary folder: a cgroup tree, a kernel log and a clock, with the agent's core running on them."""

import hashlib
import uuid
from itertools import zip_longest
from pathlib import Path

from memoryaware.agent.cgroups import Tree
from memoryaware.agent.kernel import Kernel
from memoryaware.agent.node import TICK_SECONDS, Node
from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.report import ContainerReport, Report, read_report

MI = 1 << 20
EPOCH = 1_800_000_000
# The pod's cgroup, and its container's within it.
LAYOUTS = {
    "cgroupfs": ("kubepods/burstable/pod{uid}", "{id}"),
    "cgroupfs-guaranteed": ("kubepods/pod{uid}", "{id}"),
    "cgroupfs-crio": ("kubepods/besteffort/pod{uid}", "crio-{id}"),
    "systemd": (
        "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{uid_}.slice",
        "cri-containerd-{id}.scope",
    ),
    "systemd-crio": ("kubepods.slice/kubepods-pod{uid_}.slice", "crio-{id}.scope"),
    "systemd-kind": (
        "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-besteffort.slice"
        "/kubelet-kubepods-besteffort-pod{uid_}.slice",
        "docker-{id}.scope",
    ),
}


def id_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def paths_of(layout: str, uid: str, container_id: str) -> tuple[str, str]:
    pod, container = (each.format(uid=uid, uid_=uid.replace("-", "_"), id=container_id) for each in LAYOUTS[layout])
    return f"/{pod}", f"/{pod}/{container}"


def kill_lines(task: str, limit: str | None, pid: int, name: str = "hog", old: bool = False) -> list[str]:
    """The log of a kill of a process with 100Mi of its own and 1Mi of files. No `limit`: the machine's."""
    opening = f"{name} invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=984"
    prefix = "Memory cgroup out of memory" if limit else "Out of memory"
    killed = f"Killed process {pid} ({name}) total-vm:204800kB, anon-rss:102400kB, file-rss:1024kB, shmem-rss:0kB"
    table = f"[{pid:7}]     0 {pid:5}    51200    25856   249856        0           984 {name}"
    if old:
        where = [f"Task in {task} killed as a result of limit of {limit}"] if limit else []
        return [opening, *where, table, f"{prefix}: Kill process {pid} ({name}) score 1984 or sacrifice child", killed]
    constraint, whose = ("MEMCG", f"oom_memcg={limit}") if limit else ("NONE", "global_oom")
    summary = (
        f"oom-kill:constraint=CONSTRAINT_{constraint},nodemask=(null),cpuset={task.rpartition('/')[2]},mems_allowed=0,"
        f"{whose},task_memcg={task},task={name},pid={pid},uid=0"
    )
    return [opening, table, summary, f"{prefix}: {killed}, UID:0 pgtables:244kB oom_score_adj:984"]


def as_logged(lines: list[str], seconds: float = 12.5) -> str:
    """A newline in a process's name starts a line, which gets a prefix too."""
    return "".join(f"<3>[{seconds:12.6f}] {part}\n" for line in lines for part in line.split("\n"))


class Cgroup:
    def __init__(self, machine: "Machine", path: str, limit: int) -> None:
        self.path, self.folder, self.v2 = path, machine.root / path.lstrip("/"), machine.v2
        self.held = self.cache = self.shared = self.high_water = self.kills = self.refaults = self.faults = 0
        self.limit = limit
        self.folder.mkdir(parents=True)
        if self.v2:
            (self.folder / "memory.high").write_text("max\n")
        self.set()

    def set(self, **amounts: int) -> None:
        vars(self).update(amounts)
        usage, files = self.held + self.shared + self.cache, self.cache + self.shared
        self.high_water = max(self.high_water, usage)
        v1 = {
            "usage_in_bytes": usage,
            "max_usage_in_bytes": self.high_water,
            "limit_in_bytes": self.limit or 9223372036854771712,
            "oom_control": f"oom_kill_disable 0\nunder_oom 0\noom_kill {self.kills}",
            "stat": f"cache {files}\nrss {self.held}\nshmem {self.shared}\ntotal_cache {files}\n"
            f"total_rss {self.held}\ntotal_rss_huge {self.held}\ntotal_shmem {self.shared}",
        }
        v2 = {
            "current": usage,
            "peak": self.high_water,
            "max": self.limit or "max",
            "events": f"low 0\nhigh 0\nmax 7\noom 9\noom_kill {self.kills}\noom_group_kill 0",
            "stat": f"anon {self.held}\nfile {files}\nkernel_stack 0\nshmem {self.shared}\nanon_thp {self.held}\n"
            f"inactive_anon {self.held}\nslab_reclaimable {self.cache // 8}\nslab_unreclaimable 0",
        }
        for files_of_version in (v1, v2):
            files_of_version["stat"] += f"\nworkingset_refault_file {self.refaults}\npgmajfault {self.faults}"
        for name, content in (v2 if self.v2 else v1).items():
            (self.folder / f"memory.{name}").write_text(f"{content}\n")

    @property
    def high(self) -> int:
        text = (self.folder / "memory.high").read_text().strip()
        return 0 if text == "max" else int(text)

    def remove(self) -> None:
        for file in self.folder.iterdir():
            file.write_text("")  # a reader that holds it open must fail too
            file.unlink()
        self.folder.rmdir()


class Pod:
    """It has a sandbox, and by default one running container, `main`, that may grow."""

    def __init__(self, machine: "Machine", name: str, limit: int, containers: tuple[str, ...]) -> None:
        self.machine, self.uid = machine, str(uuid.UUID(id_of(name)[:32]))
        self.cgroup = Cgroup(machine, paths_of(machine.layout, self.uid, "")[0], limit * len(containers))
        self.cgroups = {
            each: Cgroup(machine, paths_of(machine.layout, self.uid, id_of(name + each))[1], limit * bool(each))
            for each in (*containers, "")
        }
        self.main = self.cgroups[containers[0]]
        self.annotations = {names.GROWABLE_ANNOTATION: ",".join(containers)}
        self.statuses = [
            {"name": each, "containerID": f"containerd://{id_of(name + each)}", "state": {"running": {}}}
            for each in containers
        ]
        metadata = {"name": name, "namespace": "work", "uid": self.uid, "finalizers": [names.FINALIZER]}
        self.body: Json = {
            "metadata": metadata | {"annotations": self.annotations, "resourceVersion": "1"},
            "spec": {"containers": [{"name": each} for each in containers]},
            "status": {"phase": "Running", "containerStatuses": self.statuses},
        }
        self.writes: list[Report] = []

    def show(self) -> None:
        self.machine.node.observe(self.body, self.machine.now)

    def end(self, *codes: int) -> None:
        """As on a real node: the containers' cgroups go, then the status says so, and the phase lags."""
        for status, code in zip_longest(self.statuses, codes, fillvalue=0):
            self.cgroups[status["name"]].remove()
            status["state"] = {"terminated": {"exitCode": code}}
        self.show()

    def report(self, container: str = "main") -> ContainerReport:
        report = read_report(self.annotations.get(names.REPORT_ANNOTATION)) or Report()
        return report.containers.get(container, ContainerReport())


class Machine:
    def __init__(self, folder: Path, v2: bool = True, layout: str = "systemd", brake: bool = False) -> None:
        self.mount, self.v2, self.layout = folder / "cgroup", v2, layout
        self.root = self.mount if v2 else self.mount / "memory"
        (self.root / "system.slice/sshd.service").mkdir(parents=True)
        if v2:
            (self.root / "cgroup.controllers").touch()
        self.vmstat = folder / "vmstat"
        self.log, self.kills, self.now, self.api_is_up = "", 0, 100.0, True
        self.pods: dict[str, Pod] = {}
        self._count_kills()
        self.start_agent(brake)

    def start_agent(self, brake: bool = False) -> None:
        """Any earlier agent is gone without a word."""
        self.node = Node(Tree(self.mount), Kernel(lambda: self.log.encode(), self.vmstat), brake)
        for pod in self.pods.values():
            pod.show()

    def add(
        self, name: str = "a", limit: int = 128 * MI, containers: tuple[str, ...] = ("main",), show: bool = True
    ) -> Pod:
        pod = Pod(self, name, limit, containers)
        self.pods[pod.uid] = pod
        if show:
            pod.show()
        return pod

    def kill(self, victim: Cgroup, limit: str | None, logged: bool = True, old: bool = False) -> None:
        victim.set(kills=victim.kills + 1)
        self.kills += 1
        self._count_kills()
        lines = kill_lines(victim.path, limit, 4000 + self.kills, old=old)
        self.log += as_logged(lines if logged else lines[-1:], self.now)

    def _count_kills(self) -> None:
        self.vmstat.write_text(f"pgfault 5\noom_kill {self.kills}\n")

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK_SECONDS)):
            self.now += TICK_SECONDS
            self.node.tick(self.now, EPOCH + self.now)
            self._write(self.node.take_reports(self.now))

    def stop_agent(self) -> None:
        self._write(self.node.shut_down())

    def _write(self, reports: list) -> None:
        for outbox, report in reports:
            if not self.api_is_up:
                outbox.failed(self.now)
                continue
            pod = self.pods[outbox.pod.facts.uid]
            pod.annotations[names.REPORT_ANNOTATION] = report.model_dump_json(by_alias=True, exclude_defaults=True)
            pod.writes.append(report)
            outbox.sent(report, self.now)
            pod.show()
