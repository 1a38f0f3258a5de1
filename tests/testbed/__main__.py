"""python -m testbed up | down | env"""

import argparse
import shlex
import sys

import testbed
from testbed import cache
from testbed.cache import report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m testbed", description="Run a Kubernetes cluster for tests.")
    parser.add_argument("action", choices=["up", "down", "env"], help="`env` prints lines for a shell to evaluate")
    parser.add_argument("--name", default="test", help="the cluster's name (default: %(default)s)")
    arguments = parser.parse_args()
    try:
        {"up": up, "down": down, "env": env}[arguments.action](arguments.name)
    except (testbed.Unavailable, testbed.NotRunning, ValueError) as error:
        sys.exit(f"testbed: {error}")


def up(name: str) -> None:
    with cache.locked(f"up-{name}"):  # a cluster can be attached to before it is ready
        try:
            cluster = testbed.attach(name)
        except testbed.NotRunning:
            cluster = testbed.start(name, detach=True)
    report(f"{name} is running; its kubeconfig is {cluster.kubeconfig}")


def down(name: str) -> None:
    try:
        testbed.attach(name).stop()
    except testbed.NotRunning as error:
        report(str(error))


def env(name: str) -> None:
    cluster = testbed.attach(name)
    for variable in ("KUBECONFIG", "KUBECACHEDIR"):
        print(f"export {variable}={shlex.quote(cluster.env[variable])}")
    print(f'export PATH={shlex.quote(cluster.program_folders)}:"$PATH"')


if __name__ == "__main__":
    main()
