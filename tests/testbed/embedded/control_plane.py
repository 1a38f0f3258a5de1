"""PID 1 of the cluster: makes its network, runs its components and nodes, and takes orders."""

import socket
import subprocess
import sys
import threading
from pathlib import Path

from testbed.api import Api, ApiError
from testbed.commands import run
from testbed.embedded import linux, orders, relay
from testbed.embedded.settings import API_PORT, BRIDGE, GATEWAY, KUBERNETES_SERVICE, SERVICE_RANGE, Settings
from testbed.waiting import wait_for

ETCD = ["etcd", "--data-dir=etcd/data", "--quota-backend-bytes=8000000000"]
API_SERVER = [
    "kube-apiserver",
    f"--advertise-address={GATEWAY}",
    f"--secure-port={API_PORT}",
    f"--service-cluster-ip-range={SERVICE_RANGE}",
    "--allow-privileged",
    "--authorization-mode=Node,RBAC",
    "--client-ca-file=pki/ca.crt",
    "--enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement",
    "--enable-aggregator-routing",  # reach a webhook's Service at its endpoints, as there is no kube-proxy
    "--etcd-servers=http://127.0.0.1:2379",
    "--kubelet-client-certificate=pki/admin.crt",
    "--kubelet-client-key=pki/admin.key",
    "--kubelet-preferred-address-types=InternalIP",
    "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
    "--service-account-key-file=pki/tokens.key",
    "--service-account-signing-key-file=pki/tokens.key",
    "--tls-cert-file=pki/apiserver.crt",
    "--tls-private-key-file=pki/apiserver.key",
]
_AS_SOLE_CLIENT = ["--kubeconfig=kubeconfig-inside", "--leader-elect=false", "--secure-port=0"]
SCHEDULER = ["kube-scheduler", *_AS_SOLE_CLIENT]
CONTROLLER_MANAGER = [
    "kube-controller-manager",
    *_AS_SOLE_CLIENT,
    "--flex-volume-plugin-dir=volume-plugins",  # it would make the default one on the host
    "--node-monitor-grace-period=15s",
    "--node-monitor-period=2s",
    "--root-ca-file=pki/ca.crt",
    "--service-account-private-key-file=pki/tokens.key",
]


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._api = Api(settings.folder / "kubeconfig-inside")
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def start_cluster(self) -> None:
        self.spawn("etcd", ETCD)
        self.spawn("apiserver", API_SERVER)
        for node in self._settings.nodes:
            self.spawn(node.name, self._settings.command("node", node.number))
        self.start_apiserver()
        self.spawn("scheduler", SCHEDULER)
        self.restart_controller_manager(self._settings.controller_qps)

    def spawn(self, name: str, argv: list[str]) -> None:
        """Start a process, unless one of that name is running."""
        if name not in self._processes or self._processes[name].poll() is not None:
            folder = self._settings.folder
            with (folder / "logs" / f"{name}.log").open("ab") as log:
                self._processes[name] = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log)

    def kill(self, name: str) -> None:
        if process := self._processes.pop(name, None):
            process.kill()
            process.wait()

    def start_apiserver(self) -> None:
        self.spawn("apiserver", API_SERVER)
        wait_for(self._apiserver_is_ready, 180, "the API server")

    def restart_controller_manager(self, qps: int) -> None:
        self.kill("controller-manager")
        rate = [f"--kube-api-qps={qps}", f"--kube-api-burst={qps * 3 // 2}"]
        self.spawn("controller-manager", CONTROLLER_MANAGER + rate)

    def _apiserver_is_ready(self) -> bool:
        for name in ("etcd", "apiserver"):
            if self._processes[name].poll() is not None:
                raise RuntimeError(f"{name} has ended")
        try:
            return self._api.get("/readyz") == "ok"
        except (OSError, ApiError):
            return False


def make_network(settings: Settings) -> None:
    """One bridge, and no interface or route that leads anywhere else."""
    for command in (
        "link set lo up",
        f"link add {BRIDGE} type bridge",
        # Left to itself, a bridge changes its address as nodes come and go.
        f"link set {BRIDGE} address 02:00:00:77:00:01",
        f"link set {BRIDGE} up",
        f"address add {GATEWAY}/24 dev {BRIDGE}",
        f"address add {KUBERNETES_SERVICE}/32 dev lo",
        *(f"route add {node.pod_range} via {node.address}" for node in settings.nodes),
    ):
        run(settings.busybox, "ip", *command.split())
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")  # this namespace's own setting


def main(settings: Settings, listener: socket.socket) -> None:
    linux.die_with_parent()
    linux.unshare(linux.NEW_NETWORK | linux.NEW_MOUNTS)
    linux.mount("proc", "/proc")
    (settings.folder / "etcd").mkdir()
    linux.mount("tmpfs", settings.folder / "etcd")
    make_network(settings)
    threading.Thread(target=relay.serve, args=(listener, ("127.0.0.1", API_PORT)), daemon=True).start()

    supervisor = Supervisor(settings)
    handlers = ("start_cluster", "spawn", "kill", "start_apiserver", "restart_controller_manager")
    orders.serve(settings.folder, {name: getattr(supervisor, name) for name in handlers})


if __name__ == "__main__":
    main(Settings.load(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
