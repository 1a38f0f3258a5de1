"""The resources that we use, and their paths."""

from typing import NamedTuple
from urllib.parse import quote

from memoryaware.api import names


class Resource(NamedTuple):
    group: str
    version: str
    plural: str
    namespaced: bool = True

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
        root = f"/apis/{self.group}/{self.version}" if self.group else f"/api/{self.version}"
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return "/".join(filter(None, (f"{root}{scope}", self.plural, name and quote(name, safe=""), subresource)))


MEMORY_AWARE_JOBS = Resource(names.GROUP, names.VERSION, "memoryawarejobs")
PROFILES = Resource(names.GROUP, names.VERSION, "memoryprofiles")
POLICIES = Resource(names.GROUP, names.VERSION, "memorypolicies")
NAMESPACES = Resource("", "v1", "namespaces", namespaced=False)
PODS = Resource("", "v1", "pods")
EVENTS = Resource("", "v1", "events")
NODES = Resource("", "v1", "nodes", namespaced=False)
LIMIT_RANGES = Resource("", "v1", "limitranges")
QUOTAS = Resource("", "v1", "resourcequotas")
CLAIMS = Resource("", "v1", "persistentvolumeclaims")
VOLUMES = Resource("", "v1", "persistentvolumes", namespaced=False)
PRIORITY_CLASSES = Resource("scheduling.k8s.io", "v1", "priorityclasses", namespaced=False)
BATCH_JOBS = Resource("batch", "v1", "jobs")
CRON_JOBS = Resource("batch", "v1", "cronjobs")
DEPLOYMENTS = Resource("apps", "v1", "deployments")
DAEMON_SETS = Resource("apps", "v1", "daemonsets")
POD_METRICS = Resource("metrics.k8s.io", "v1beta1", "pods")
# Kueue's, the newest version first.
WORKLOADS = tuple(Resource("kueue.x-k8s.io", version, "workloads") for version in ("v1beta2", "v1beta1"))
LOCAL_QUEUES = tuple(each._replace(plural="localqueues") for each in WORKLOADS)
CLUSTER_QUEUES = tuple(each._replace(plural="clusterqueues", namespaced=False) for each in WORKLOADS)
LEASES = Resource("coordination.k8s.io", "v1", "leases")
OWN_ACCESS_REVIEWS = Resource("authorization.k8s.io", "v1", "selfsubjectaccessreviews", namespaced=False)
SECRETS = Resource("", "v1", "secrets")
WEBHOOK_CONFIGURATIONS = Resource(
    "admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations", namespaced=False
)
