"""A namespace and the jobs in it, as a test sees them."""

import itertools
import json
from contextlib import suppress

import yaml

from support.manifests import container, job, limit_range
from support.running import ROOT
from testbed import ApiError, wait_for

_OURS = "memoryaware.dev/v1alpha1"
_numbers = itertools.count(1)


class Space:
    def __init__(self, cluster, name, labels=None):
        self.cluster, self.api, self.name = cluster, cluster.api, name
        self.operator = None
        self._made = []
        self.api.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels or {}}})
        wait_for(lambda: self.find(self.path("v1", "ServiceAccount", "default")), what="the default service account")

    def path(self, api_version, kind, name=""):
        root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        return f"{root}/namespaces/{self.name}/{kind.lower()}s/{name}".rstrip("/")

    def find(self, path):
        try:
            return self.api.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def kubectl(self, *args, **options):
        at = args.index("--") if "--" in args else len(args)
        return self.cluster.kubectl(*args[:at], "--namespace", self.name, *args[at:], **options)

    def let_go(self, pod):
        """End the wait of a script that begins with `manifests.HOLD`. The pod may die before kubectl returns."""
        self.kubectl("exec", pod["metadata"]["name"], "-c", "main", "--", "touch", "/tmp/go", check=False)

    def apply(self, example):
        """Create all that a file in examples/ holds, and return its jobs."""
        made = [self.create(each) for each in yaml.safe_load_all((ROOT / "examples" / example).read_text())]
        return [self.job(each["metadata"]["name"]) for each in made if each["kind"] == "MemoryAwareJob"]

    def create(self, manifest):
        """Any object, under its own name. It is deleted by `tidy`."""
        made = self.api.create(self.path(manifest["apiVersion"], manifest["kind"]), manifest, fieldValidation="Strict")
        self._made.append(self.path(manifest["apiVersion"], manifest["kind"], made["metadata"]["name"]))
        return made

    def run(self, manifest, unique=True):
        """A MemoryAwareJob or a Job, by default under a name that no other test has."""
        metadata = manifest["metadata"]
        if unique:
            manifest = {**manifest, "metadata": {**metadata, "name": f"{metadata['name']}-{next(_numbers)}"}}
        made = self.create(manifest)
        return self.job(made["metadata"]["name"], made["apiVersion"], made["kind"])

    def job(self, name, api_version=_OURS, kind="MemoryAwareJob"):
        return Job(self, name, kind, self.path(api_version, kind, name))

    def pods(self, **selectors):
        return self.api.get(self.path("v1", "Pod"), **selectors)["items"]

    def trial(self, **spec):
        """What admission makes of a plain pod, or its refusal, as text.

        Admission reads its rules from caches, so a rule that was just stored may not hold yet.
        """
        pod = {"metadata": {"name": "trial"}, "spec": {"containers": [container("true", limit=None)], **spec}}
        try:
            return json.dumps(self.api.create(self.path("v1", "Pod"), pod, dryRun="All"))
        except ApiError as error:
            return error.message

    def add_priority_class(self, name, value):
        self.api.create("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": name}, "value": value})
        wait_for(lambda: f'"priority": {value}' in self.trial(priorityClassName=name), what="the PriorityClass")

    def add_limit_range(self, **item):
        self.create(limit_range(**item))
        out_of_range = container("true", limit="1Ti", request="1")
        wait_for(lambda: "per Container is" in self.trial(containers=[out_of_range]), what="the LimitRange")

    def add_quota(self, hard):
        self.create({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": hard}})
        wait_for(lambda: self.api.get(self.path("v1", "ResourceQuota", "team"))["status"].get("used"), what="the quota")
        wait_for(lambda: "status unknown" not in self.trial(), what="admission to know the quota")

    def wait_until_profiles_are_seen(self):
        """Jobs and profiles have separate watches. Once the operator knows a later profile, it knows the rest."""
        name = f"marker-{next(_numbers)}"
        history = {"runs": 40, "recentRuns": [{"limitMi": 128, "peakMi": 8, "seconds": 600}] * 40}
        status = {"runs": 40, "containers": [{"name": "main", "history": history}]}
        self.create({"apiVersion": _OURS, "kind": "MemoryProfile", "metadata": {"name": name}, "status": status})
        probe = job(container("true", "128Mi"), memory={"profile": name})
        wait_for(lambda: self.run(probe).succeed().get("learned"), what="the operator to see the profiles")

    def held_pods(self):
        return [pod for pod in self.pods() if "memoryaware.dev/tracking" in pod["metadata"].get("finalizers", ())]

    def wait_until_released(self):
        wait_for(lambda: not self.held_pods(), what="our finalizers to go")

    def tidy(self):
        while self._made:
            with suppress(ApiError):
                self.api.delete(self._made.pop(), propagationPolicy="Background")


class Job:
    def __init__(self, space, name, kind, path):
        self.space, self.name, self.kind, self.path = space, name, kind, path

    def get(self):
        return self.space.api.get(self.path)

    @property
    def status(self):
        return (self.space.find(self.path) or {}).get("status", {})

    def wait(self, check, what="", timeout=120):
        """Until `check(status)`. Returns that status."""
        __tracebackhide__ = True
        try:
            return wait_for(lambda: check(status := self.status) and status, timeout, what or "the status")
        except AssertionError as error:
            shown = {key: value for key, value in self.status.items() if key != "ledger"}
            raise AssertionError(f"{error}\n{yaml.safe_dump(shown, width=200)}") from None

    def wait_for_reason(self, reason, timeout=120):
        return self.wait(lambda status: status.get("reason") == reason, reason, timeout)

    def finish(self, timeout=120):
        return self.wait(lambda status: final_condition(status), "the job to finish", timeout)

    def succeed(self, timeout=120):
        __tracebackhide__ = True
        status = self.finish(timeout)
        assert final_condition(status)["type"] == "Complete", status.get("summary") or status
        return status

    def fail(self, timeout=120):
        __tracebackhide__ = True
        status = self.finish(timeout)
        assert final_condition(status)["type"] == "Failed", status.get("summary") or status
        return status

    def change(self, **spec):
        return self.space.api.patch(self.path, {"spec": spec})

    def delete(self, policy="Background"):
        self.space.api.delete(self.path, propagationPolicy=policy)

    def pods(self):
        """By task, then by attempt."""

        def position(pod):
            labels = pod["metadata"]["labels"]
            numbers = (int(labels.get(f"memoryaware.dev/{key}", 0)) for key in ("index", "attempt"))
            return *numbers, pod["metadata"]["creationTimestamp"]

        return sorted(self.space.pods(labelSelector=f"job-name={self.name}"), key=position)

    def running_pods(self, count=1, attempt=None):
        """Waits until there are just so many."""

        def running():
            pods = [
                pod
                for pod in self.pods()
                if pod["status"]["phase"] == "Running"
                and "deletionTimestamp" not in pod["metadata"]
                and (attempt is None or pod["metadata"]["labels"]["memoryaware.dev/attempt"] == str(attempt))
            ]
            return pods if len(pods) == count else None

        return wait_for(running, 120, f"{count} running pods of {self.name}")

    def logs(self, pod, container=None):
        path = self.space.path("v1", "Pod", pod if isinstance(pod, str) else pod["metadata"]["name"])
        return self.space.api.get(f"{path}/log", **({"container": container} if container else {}))

    def events(self, reason=None):
        fields = f"involvedObject.name={self.name},involvedObject.kind={self.kind}"
        events = self.space.api.get(self.space.path("v1", "Event"), fieldSelector=fields)["items"]
        return [each for each in events if reason in (None, each["reason"])]

    def wait_for_event(self, reason):
        return wait_for(lambda: self.events(reason), what=f"an Event {reason}")[-1]


def final_condition(status):
    final = (each for each in status.get("conditions", ()) if each["type"] in ("Complete", "Failed"))
    return next((each for each in final if each["status"] == "True"), None)


def history(status, *fields):
    """The recorded attempts, as tuples of these fields: by default cause and limit."""
    return [tuple(each.get(field) for field in fields or ("cause", "limit")) for each in status["attempts"]]


def limits(pod):
    containers = (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])
    return {each["name"]: each["resources"].get("limits", {}).get("memory") for each in containers}
