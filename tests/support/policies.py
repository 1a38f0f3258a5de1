"""Namespaces with a MemoryPolicy, and the unedited Jobs and pods that run in them."""

import json
import sys
import uuid
from contextlib import contextmanager

from memoryaware.api import names
from support import manifests
from support.release import installed
from support.spaces import Space, limits
from testbed import wait_for

LABELLED = {names.ADMISSION_LABEL: names.ADMISSION_ENABLED}
TAKE = "dd if=/dev/zero of=/dev/null count=1 bs={}M"
# 3.5 times the limit of 32Mi.
GREEDY = f"exec {TAKE.format(112)}"


class PolicySpace(Space):
    def __init__(self, cluster, purpose="policy", labels=LABELLED):
        super().__init__(cluster, f"{purpose}-{uuid.uuid4().hex[:6]}", labels)

    def policy_path(self, name="default"):
        return f"/apis/{names.API_VERSION}/namespaces/{self.name}/memorypolicies/{name}"

    def enable(self, mode="Assist", name="default", selector=None, admission=None, **memory):
        """Apply a policy, and wait until its status says that it works, or else shows `admission`."""
        spec = {"mode": mode, "memory": {"max": "512Mi", **memory}, **({"selector": selector} if selector else {})}
        policy = {"apiVersion": names.API_VERSION, "kind": names.POLICY_KIND, "metadata": {"name": name}, "spec": spec}
        self.kubectl("apply", "-f", "-", input=json.dumps(policy))
        return self.wait_for_admission(admission or ("NotNeeded" if mode == "Observe" else "Active"), name)

    def wait_for_admission(self, admission, name="default"):
        def current():
            policy = self.api.get(self.policy_path(name))
            status = policy.get("status", {})
            is_current = status.get("observedGeneration") == policy["metadata"]["generation"]
            is_watching = is_current and status["conditions"][0]["reason"] != "CannotWatch"
            return is_watching and status["admission"] == admission and status

        return wait_for(current, 120, f"the policy's admission to be {admission}")

    def policy_status(self, name="default"):
        return self.api.get(self.policy_path(name)).get("status", {})

    def profile(self, workload):
        """The status of a workload's profile; empty until there is one."""
        profiles = self.api.get(self.path(names.API_VERSION, names.PROFILE_KIND))["items"]
        found = (each["status"] for each in profiles if each["status"].get("activity", {}).get("workload") == workload)
        return next(found, {})

    def counted(self, workload):
        return sum(day["pods"] for day in self.profile(workload).get("activity", {}).get("days", ()))

    def admit(self, pod):
        """What the API server would make of it."""
        return self.api.create(self.path("v1", "Pod"), pod, dryRun="All")

    def run_pod(self, pod):
        """Create it, and return it once it has ended."""
        path = self.path("v1", "Pod", self.create(pod)["metadata"]["name"])
        return wait_for(lambda: (now := self.api.get(path))["status"]["phase"] in ("Succeeded", "Failed") and now, 120)

    def events(self, about):
        """Their messages, by reason."""
        found = self.api.get(self.path("v1", "Event"), fieldSelector=f"involvedObject.uid={about['metadata']['uid']}")
        return {
            each["reason"]: each["message"] for each in found["items"] if each["source"] == {"component": "memoryaware"}
        }

    def wait_for_event(self, about, reason):
        __tracebackhide__ = True
        try:
            return wait_for(lambda: self.events(about).get(reason), 90, f"an Event {reason}")
        except AssertionError as error:
            raise AssertionError(f"{error}; there are: {self.events(about)}") from None

    def wait_until_raised(self, pod, limit):
        """Until several dry runs in a row agree, so that every replica does."""
        wait_for(lambda: all(limit_of(self.admit(pod)) == limit for _ in range(3)), what=f"a limit of {limit}")


@contextmanager
def serving(cluster, spaces, **values):
    """The chart with admission, for these namespaces."""
    values = {
        "namespaces": [each.name for each in spaces],
        "admission": {"enabled": True},
        "replicas": 1,
        "rbac": {"aggregate": False},
        "resources": {"requests": {"memory": "128Mi", "cpu": "300m"}},
        "uninstall": {"releasePods": False},
        **values,
    }
    with installed(cluster, spaces[0].name, values) as release:
        try:
            yield release
            assert "Traceback" not in release.logs()
        finally:
            print(release.logs("agent"), file=sys.stderr)
            for space in spaces:
                space.tidy()
                space.wait_until_released()


def plain_job(name, script=GREEDY, limit="32Mi", restart="Never", pod=None, **spec):
    written = manifests.job(manifests.container(script, limit), name=name, pod=pod, **spec)
    job = manifests.as_batch_job(written)
    job["spec"]["template"]["spec"]["restartPolicy"] = restart
    return job


def cron_job(name, *args, **options):
    """Suspended, so that a test starts each run."""
    spec = {
        "schedule": "* * * * *",
        "suspend": True,
        "jobTemplate": {"spec": plain_job(name, *args, **options)["spec"]},
    }
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec}


def run_now(space, cron_job_name):
    name = f"{cron_job_name}-manual-{uuid.uuid4().hex[:4]}"
    space.kubectl("create", "job", name, f"--from=cronjob/{cron_job_name}")
    return space.job(name, "batch/v1", "Job")


def next_run_of(space, cron_job_name):
    name = f"{cron_job_name}-manual-{uuid.uuid4().hex[:4]}"
    made = space.kubectl("create", "job", name, f"--from=cronjob/{cron_job_name}", "--dry-run=client", "-ojson")
    return json.loads(made.stdout)


def run_taught(space, manifest, limit, index=None):
    """A learned size needs our dry run, and the pod runs as written if that is slow. So the dry run comes first."""
    running = space.run(manifest | {"spec": manifest["spec"] | {"suspend": True}}, unique=False)
    made = running.get()
    pod = {"apiVersion": "v1", "kind": "Pod", **made["spec"]["template"]}
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": running.name, "uid": made["metadata"]["uid"]}
    pod["metadata"] |= {"generateName": f"{running.name}-", "ownerReferences": [owner | {"controller": True}]}
    if index is not None:
        pod["metadata"]["annotations"] = {names.COMPLETION_INDEX: str(index)}
    space.wait_until_raised(pod, limit)
    running.change(suspend=False)
    return running


def task_pod(workload, script=GREEDY, limit="32Mi", run="1", pod=None, annotations=None, **container):
    """A bare pod with the labels of Airflow's pod operator. Each call gives one more try of the same task."""
    metadata = {
        "generateName": f"{workload}-",
        "labels": {"dag_id": "dag", "task_id": workload, "run_id": run},
        "annotations": annotations or {},
    }
    containers = [manifests.container(script, limit, name="base", **container)]
    spec = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": containers, **(pod or {})}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def limit_of(pod):
    return next(iter(limits(pod).values()))


def sizes(job, index=None):
    """The limits of a Job's pods, oldest first."""
    pods = sorted(job.pods(), key=lambda pod: pod["metadata"]["creationTimestamp"])
    return [
        limit_of(pod)
        for pod in pods
        if index is None or pod["metadata"]["labels"][names.COMPLETION_INDEX] == str(index)
    ]


def raised(pod):
    return json.loads(pod["metadata"].get("annotations", {}).get(names.RAISED_ANNOTATION, "null"))
