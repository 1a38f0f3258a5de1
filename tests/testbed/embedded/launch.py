"""Starting an embedded cluster, and finding one that runs."""

import os
import platform
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from testbed import cache, debian, images, tools
from testbed.cluster import link_clients
from testbed.commands import run
from testbed.embedded import cgroups, credentials, node_config, orders, registry
from testbed.embedded.handle import EmbeddedCluster
from testbed.embedded.settings import Settings
from testbed.waiting import wait_for

_OWN_SCOPE = ["systemd-run", "--scope", "--quiet", "--collect", "--property=Delegate=yes"]


def obstacle() -> str | None:
    need = _unmet_need()
    return need and f"the embedded cluster needs {need}"


def _unmet_need() -> str | None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "Linux on x86_64"
    if os.geteuid():
        return "root"
    if not all(map(shutil.which, ("nsenter", "unshare", "mount"))):
        return "util-linux"
    if run("unshare", "--net", "--mount", "--cgroup", "true", check=False).returncode:
        return "the right to make namespaces"
    # A node has its own of these, which would hide our files from it.
    if any(cache.root().is_relative_to(hidden) for hidden in ("/run", "/var/lib", "/var/log")):
        return "XDG_CACHE_HOME outside /run, /var/lib and /var/log"
    groups = cgroups.own()
    if not groups or not all(os.access(group, os.W_OK) for group in groups.values()):
        return "writable cgroups"
    if cgroups.needs_own_scope() and not Path("/run/systemd/system").exists():
        return "systemd, to get a cgroup of its own on a cgroup v2 host"
    if not debian.has_apt() and not all(map(shutil.which, ("containerd", "busybox"))):
        return "apt, or containerd and a static busybox on PATH"
    return None


def find(name: str) -> EmbeddedCluster | None:
    folder = registry.folder_of(name)
    return EmbeddedCluster(folder) if registry.is_running(folder) and (folder / "orders.sock").exists() else None


def start(name: str, version: str, nodes: Sequence[int], controller_qps: int, owner: int | None) -> EmbeddedCluster:
    _fetch(version)
    settings = Settings(
        folder=registry.folder_of(name),
        kubernetes=tools.kubernetes(version),
        containerd=tools.containerd(),
        busybox=tools.busybox(),
        node_sizes=list(nodes),
        controller_qps=controller_qps,
        owner=owner,
    )
    # Not in the cluster's folder, which a keeper that fails takes with it.
    with tempfile.TemporaryFile("a+") as keeper_log:
        keeper = _start_keeper(settings, version, keeper_log)
        try:
            cluster = wait_for(lambda: find(name) or keeper.poll() is not None, 60, "the cluster's namespaces")
            if not isinstance(cluster, EmbeddedCluster):
                raise RuntimeError("the cluster ended as it started")
            _bring_up(cluster)
        except BaseException as error:
            if isinstance(error, Exception):
                keeper_log.seek(0)
                error.add_note(keeper_log.read() + _log_endings(settings.folder))
            keeper.terminate()
            keeper.wait()
            registry.sweep()
            raise
    threading.Thread(target=keeper.wait, daemon=True).start()  # so that it leaves no zombie
    return cluster


def _fetch(version: str) -> None:
    """Fill the cache from apt and from conda-forge side by side."""
    with ThreadPoolExecutor(1) as pool:
        from_apt = pool.submit(lambda: (tools.containerd(), [images.archive(name) for name in images.ALWAYS_LOADED]))
        tools.kubernetes(version)
        tools.kubectl(version)
        tools.path("helm")
        from_apt.result()


def _start_keeper(settings: Settings, version: str, log: IO[str]) -> subprocess.Popen[bytes]:
    folder = settings.folder
    lock = registry.claim(folder.name)
    try:
        with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
            settings.save()
            (folder / "logs").mkdir()
            link_clients(folder, version)
            credentials.for_control_plane(folder, listener.getsockname()[1])
            for node in settings.nodes:
                config = folder / node.name / "config"
                node_config.write(config, node, seen_at=config, plugins=settings.kubernetes / "lib/cni")
                credentials.for_node(folder, node, config)
            cache.report(f"starting Kubernetes {version} as {folder.name!r}")
            return subprocess.Popen(
                (_OWN_SCOPE if cgroups.needs_own_scope() else []) + settings.command("keeper", listener.fileno()),
                cwd="/",
                env=settings.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock, listener.fileno()],
                start_new_session=True,  # a signal to the caller's process group must not stop the clean-up
            )
    except BaseException:
        registry.erase(folder)
        raise
    finally:
        os.close(lock)


def _bring_up(cluster: EmbeddedCluster) -> None:
    orders.give(cluster.folder, "start_cluster")
    if cluster.nodes:
        sockets = [cluster.folder / node / "lib" / Path(node_config.CONTAINERD_SOCKET).name for node in cluster.nodes]
        wait_for(lambda: all(path.exists() for path in sockets), 60, "containerd")
    for image in images.ALWAYS_LOADED:
        cluster.ensure_image(image)
    cluster.wait_for_controllers()
    accounts = "/api/v1/namespaces/default/serviceaccounts"
    wait_for(lambda: cluster.api.get(accounts)["items"], what="the default service account")
    wait_for(lambda: all(map(cluster.is_ready, cluster.nodes)), 120, "the nodes to be Ready")


def _log_endings(folder: Path) -> str:
    logs = {log.name: log.read_text(errors="replace").splitlines()[-6:] for log in sorted(folder.glob("logs/*"))}
    return "".join(f"\n{name}: {line[:300]}" for name, lines in logs.items() for line in lines)
