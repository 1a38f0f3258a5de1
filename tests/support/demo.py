"""make demo: the first example, on a cluster that is gone afterwards."""

import os
import signal
import sys

import testbed
from support.running import ROOT, Operator, install_crds
from support.spaces import final_condition

EXAMPLE = "examples/first-job.yaml"
PATH = "/apis/memoryaware.dev/v1alpha1/namespaces/default/memoryawarejobs/first-job"


def show(cluster, *args):
    print(f"\n$ kubectl {' '.join(args)}", flush=True)
    print(cluster.kubectl(*args).stdout.rstrip(), flush=True)


def follow(cluster):
    said = set()

    def finished():
        status = cluster.api.get(PATH)["status"]
        if status["reason"] != "NotSeen" and status["message"] not in said:
            said.add(status["message"])
            print(f"  {status['reason']:10} {status['message']}", flush=True)
        return final_condition(status) and status

    return testbed.wait_for(finished, 150, "the job to finish")


def main():
    os.chdir(ROOT)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with testbed.start(f"demo-{os.getpid()}") as cluster:
        install_crds(cluster)
        with Operator(cluster, cluster.folder / "operator.log"):
            show(cluster, "apply", "-f", EXAMPLE)
            status = follow(cluster)
            show(cluster, "get", "pods")
            show(cluster, "get", "maj")
            testbed.wait_for(lambda: "Completed" in cluster.kubectl("events", "--for=maj/first-job").stdout)
            described = cluster.kubectl("describe", "maj", "first-job").stdout
            print("\n$ kubectl describe maj first-job\n  ...\n" + described[described.index("  Summary:") :].rstrip())
    print("\nThe cluster has been removed.")
    if status["phase"] != "Succeeded" or not status["retries"]:
        sys.exit("The job should have been OOM-killed and then have succeeded.")


if __name__ == "__main__":
    try:
        main()
    except testbed.Unavailable as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
