"""A node that shares the host's kernel: namespaces and a cgroup that look, from inside, like a small machine."""

import os
import re
import socket
import subprocess
import sys
import uuid
from pathlib import Path

from testbed.commands import run
from testbed.embedded import cgroups, linux, node_config, registry
from testbed.embedded.settings import API_PORT, BRIDGE, GATEWAY, Node, Settings
from testbed.waiting import wait_for

# The kubelet sets these for the whole machine, unless it finds them so already.
KERNEL_SETTINGS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
}

# The kubelet of 1.34.3 was seen to panic as it started on a busy machine.
_GO_PANIC = 2


def main(settings: Settings, node: Node) -> None:
    groups = registry.recorded_cgroups(settings.folder)
    cgroups.enter_node(groups, node.name, node.memory_mib)
    linux.unshare(linux.NEW_CGROUP | linux.NEW_MOUNTS | linux.NEW_NETWORK | linux.NEW_HOSTNAME | linux.NEW_IPC)
    socket.sethostname(node.name)
    plug_in(settings, node)
    linux.unmount(cgroups.ROOT)
    linux.mount("sysfs", "/sys")
    cgroups.mount_for_node(groups)

    linux.unshare(linux.NEW_PIDS)
    if os.fork():
        os.wait()
        return
    folder = settings.folder / node.name
    mount_private_folders(folder)
    disguise_machine(folder, node)
    linux.share_mounts()
    supervise(settings, node)


def plug_in(settings: Settings, node: Node) -> None:
    """Join the bridge, in the network namespace of PID 1, by a cable whose far end bears the node's name."""
    for command in (
        "link set lo up",
        "link add eth0 type veth",
        f"link set veth0 name {node.name}",
        f"link set {node.name} netns 1",
        f"address add {node.address}/24 dev eth0",
        "link set eth0 up",
        f"route add default via {GATEWAY}",
    ):
        run(settings.busybox, "ip", *command.split())
    run("nsenter", "--target=1", "--net", settings.busybox, "ip", "link", "set", node.name, "master", BRIDGE, "up")


def mount_private_folders(folder: Path) -> None:
    linux.mount("proc", "/proc")
    linux.mount("tmpfs", "/run")
    for name in ("log", "lib"):
        (folder / name).mkdir()
        linux.bind(folder / name, f"/var/{name}")


def disguise_machine(folder: Path, node: Node) -> None:
    """Cover the files from which the kubelet learns the machine's size, or through which it would change the host."""
    total = f"MemTotal: {node.memory_mib << 10} kB"
    covers = {
        "/proc/meminfo": re.sub("MemTotal:.*", total, Path("/proc/meminfo").read_text()),
        "/etc/machine-id": uuid.uuid4().hex,
        **{f"/proc/sys/{name}": f"{value}\n" for name, value in KERNEL_SETTINGS.items()},
    }
    (folder / "covers").mkdir()
    for target, content in covers.items():
        if Path(target).exists():
            cover = folder / "covers" / Path(target).name
            cover.write_text(content)
            linux.bind(cover, target)


def supervise(settings: Settings, node: Node) -> None:
    """Be the node's init: reap orphans, and start again a daemon that a node-wide OOM has killed, or that crashed."""
    config = settings.folder / node.name / "config"
    daemons: dict[int, subprocess.Popen[bytes]] = {}

    def start(argv: list[str]) -> None:
        with (settings.folder / "logs" / f"{node.name}-{argv[0]}.log").open("ab") as log:
            daemon = subprocess.Popen(argv, stdout=log, stderr=log)
        daemons[daemon.pid] = daemon

    start(node_config.containerd_command(config))
    wait_for(Path(node_config.CONTAINERD_SOCKET).exists, 180, "containerd")
    wait_for(apiserver_listens, 180, "the API server")
    start(node_config.kubelet_command(config, node))
    while True:
        pid, status = os.wait()
        if daemon := daemons.pop(pid, None):
            daemon.returncode = os.waitstatus_to_exitcode(status)
            print(f"{daemon.args[0]} ended with {daemon.returncode}", flush=True)
            if os.WIFSIGNALED(status) or daemon.returncode == _GO_PANIC:
                start(daemon.args)


def apiserver_listens() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((GATEWAY, API_PORT)) == 0


if __name__ == "__main__":
    settings = Settings.load(sys.argv[1])
    main(settings, settings.nodes[int(sys.argv[2]) - 1])
