"""The one process outside the cluster's namespaces. It outlives the cluster, to clean up after it."""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

from testbed.embedded import cgroups, linux, registry
from testbed.embedded.settings import Settings


def keep(settings: Settings, listener: int) -> None:
    """Run the cluster until we are signalled, its owner ends, or it ends by itself."""
    signalled, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    endings = [signalled]
    if settings.owner:
        endings.append(os.pidfd_open(settings.owner))

    groups = cgroups.for_cluster(settings.folder.name)
    registry.record_cgroups(settings.folder, groups)
    cgroups.create(groups)

    linux.unshare(linux.NEW_PIDS)
    control_plane = subprocess.Popen(settings.command("control_plane", listener), pass_fds=[listener])
    try:
        (settings.folder / "pids").write_text(f"{os.getpid()} {control_plane.pid}")
        select.select([*endings, os.pidfd_open(control_plane.pid)], [], [])
    finally:
        # The kernel ends every process of a PID namespace before it lets us reap the first.
        control_plane.kill()
        control_plane.wait()


if __name__ == "__main__":
    settings = Settings.load(sys.argv[1])
    try:
        with suppress(ProcessLookupError):  # the owner is gone already
            keep(settings, int(sys.argv[2]))
    finally:
        registry.erase(settings.folder)
