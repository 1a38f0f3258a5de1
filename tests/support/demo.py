"""make demo: three rescues, on a cluster that is gone afterwards."""

import os
import signal
import sys

import testbed
from support import programs
from support.release import installed
from support.running import ROOT
from support.spaces import Space, final_condition
from support.webhook import operator_with_webhook

EXAMPLE = "examples/first-job.yaml"
UNEDITED = "examples/unedited-cronjob.yaml"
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


def show_memory_aware_job(cluster):
    print("\n3. A MemoryAwareJob that needs 200Mi and has 64Mi.")
    show(cluster, "apply", "-f", EXAMPLE)
    status = follow(cluster)
    show(cluster, "get", "pods")
    show(cluster, "get", "maj")
    testbed.wait_for(lambda: "Completed" in cluster.kubectl("events", "--for=maj/first-job").stdout)
    described = cluster.kubectl("describe", "maj", "first-job").stdout
    print("\n$ kubectl describe maj first-job\n  ...\n" + described[described.index("  Summary:") :].rstrip())
    return status["phase"] == "Succeeded" and status["retries"]


def show_cron_job(cluster, space):
    print("\n1. An ordinary CronJob that needs 100Mi and has 64Mi. Kubernetes' own controller retries it, after 10 s.")
    show(cluster, "maj", "enable", "-n", space.name, "--max", "1Gi")
    show(cluster, "apply", "-n", space.name, "-f", UNEDITED)
    show(cluster, "create", "job", "-n", space.name, "monday", "--from=cronjob/export")
    is_rescued = follow_job(cluster, space, space.job("monday", "batch/v1", "Job"))
    show(cluster, "create", "job", "-n", space.name, "tuesday", "--from=cronjob/export")
    tuesday = space.job("tuesday", "batch/v1", "Job")
    return follow_job(cluster, space, tuesday, "SizeLearned") and is_rescued and len(tuesday.pods()) == 1


def show_java_job(cluster, space):
    print("\n2. A real JVM that needs a heap of 180Mi and has -Xmx128m. No higher limit alone would help it.")
    cluster.ensure_image(testbed.JVM)
    job = space.run(programs.job("java", "256Mi", programs.java(180, "-Xmx128m")), unique=False)
    return follow_job(cluster, space, job)


def follow_job(cluster, space, job, expected="Rescued"):
    said = {}

    def ended():
        for event in job.events():
            if event["reason"] != "SuccessfulCreate" and event["message"] not in said:
                said[event["message"]] = event["reason"]
                print(f"  {event['reason']:12} {event['message']}", flush=True)
        return {expected, "Completed"} <= set(said.values()) or "BackoffLimitExceeded" in said.values()

    testbed.wait_for(ended, 150, "the Job to be rescued")
    show(cluster, "get", "pods", "-n", space.name, "-l", f"job-name={job.name}")
    return final_condition(job.status)["type"] == "Complete"


def operator_for(cluster):
    """kind has Docker to build the image. The embedded cluster needs no image: its API server can reach a process."""
    if cluster.embedded:
        return operator_with_webhook(cluster)
    return installed(cluster, "memory-aware-jobs", {"crds": {"enabled": True}, "replicas": 1})


def main():
    os.chdir(ROOT)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with testbed.start(f"demo-{os.getpid()}") as cluster, operator_for(cluster):
        space = Space(cluster, "team-a")
        rescued = [show_cron_job(cluster, space), show_java_job(cluster, space), show_memory_aware_job(cluster)]
    print("\nThe cluster has been removed.")
    if not all(rescued):
        sys.exit("Each job should have run out of memory and then have succeeded.")


if __name__ == "__main__":
    try:
        main()
    except testbed.Unavailable as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
