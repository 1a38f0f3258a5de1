"""Reading a cluster, one page at a time. What the user may not list is left out, with a note."""

from collections.abc import Sequence

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import CLUSTER_POLICY_NAME, PolicySpec
from memoryaware.api.text import count_of
from memoryaware.cli.default_policy import read_default_policies
from memoryaware.cli.errors import CliError
from memoryaware.cli.report.progress import ShowProgress
from memoryaware.cli.report.store import CRON_JOB, EVENT, JOB, KINDS, NODE, POD, Store
from memoryaware.cli.session import Session, if_allowed
from memoryaware.cluster import resources
from memoryaware.cluster.errors import ApiError
from memoryaware.views.fields import text

_NAMED_NAMESPACES = 3
_POLICY_FIELDS = frozenset(each.alias for each in PolicySpec.model_fields.values())
# In this order: a pod that ends meanwhile is then missing from the history and from its Job's count, not the reverse.
_NAMESPACED = (
    (names.POLICY_KIND, resources.POLICIES, ""),
    (names.PROFILE_KIND, resources.PROFILES, ""),
    (names.JOB_KIND, resources.MEMORY_AWARE_JOBS, ""),
    (JOB, resources.BATCH_JOBS, ""),
    (CRON_JOB, resources.CRON_JOBS, ""),
    (POD, resources.PODS, "spec.restartPolicy!=Always"),
    (EVENT, resources.EVENTS, "involvedObject.kind=Pod"),
)
_LEFT_OUT = {
    names.POLICY_KIND: ("MemoryPolicies", "the advice may repeat what is already enabled"),
    names.PROFILE_KIND: ("MemoryProfiles", "the 30-day history is left out"),
    names.JOB_KIND: ("MemoryAwareJobs", "their pods are judged without them"),
    JOB: ("Jobs", "those whose pods are gone are left out"),
    CRON_JOB: ("CronJobs", "one that opted out may be shown with its policy's size"),
    POD: ("pods", "they are left out"),
    EVENT: ("Events", "some causes are less certain"),
    NODE: ("nodes", "some causes are less certain"),
}


class ClusterReader:
    def __init__(self, session: Session, store: Store, progress: ShowProgress) -> None:
        self._session, self._store, self._progress = session, store, progress
        self._namespaces: list[str] | None = None
        self._read_something = False
        self.has_operator = True
        """False if its CRDs are not installed."""
        self.notes: list[str] = []

    async def read(self, all_namespaces: bool) -> None:
        store, own = self._store, self._session.namespace
        for kind, resource, fields in _NAMESPACED:
            if all_namespaces and await self._list(kind, resource, None, fields):
                continue
            namespaces = await self._visible_namespaces() if all_namespaces else [own]
            denied = [each for each in namespaces if not await self._list(kind, resource, each, fields)]
            store.unreadable.update((kind, each) for each in denied)
            self._note_denied(kind, denied)
        if not self._read_something:
            where = "any namespace" if all_namespaces else f'namespace "{own}"'
            raise CliError(f"no permission: you may not list pods, Jobs or MemoryProfiles in {where}")
        if self.has_operator:
            await self._add_default_policies(all_namespaces)
        if not await self._list(NODE, resources.NODES, None):
            store.unreadable.add((NODE, ""))
            self._note_denied(NODE, [""])
            return
        if store.counts[POD]:
            await self._list(EVENT, resources.EVENTS, None, "involvedObject.kind=Node")
        if store.has_unscheduled_pod:
            # Every pod of a DaemonSet has this label.
            await self._list(POD, resources.PODS, None, "spec.restartPolicy=Always", "pod-template-generation")

    async def _add_default_policies(self, all_namespaces: bool) -> None:
        """As a policy of each namespace that it covers."""
        client, store = self._session.client, self._store
        defaults = await if_allowed(read_default_policies(client))
        namespaces = await if_allowed(self._namespace_objects()) if defaults else []
        store.has_all_policies = defaults is not None and namespaces is not None
        have_their_own = store.policies
        for each in namespaces or ():
            name, label = text(each, "metadata", "name"), text(each, "metadata", "labels", names.ADMISSION_LABEL)
            default = next((one for one in defaults or () if one.covers(name, label)), None)
            if default and name not in have_their_own and (all_namespaces or name == self._session.namespace):
                spec = {key: value for key, value in default.to_json().items() if key in _POLICY_FIELDS}
                metadata = {"namespace": name, "name": CLUSTER_POLICY_NAME}
                store.add(names.POLICY_KIND, {"metadata": metadata, "spec": spec})

    async def _namespace_objects(self) -> list[Json]:
        return [each async for each in self._session.client.items(resources.NAMESPACES, None)]

    async def _list(
        self, kind: str, resource: resources.Resource, namespace: str | None, fields: str = "", labels: str = ""
    ) -> bool:
        """False if it is forbidden."""
        try:
            async for page in self._session.client.pages(resource, namespace, labels, fields):
                for item in page["items"] or ():
                    self._store.add(kind, item)
                self._progress(f"Reading {_LEFT_OUT[kind][0]}", self._store.counts[kind], None)
        except ApiError as error:
            if error.status == 404 and resource.group == names.GROUP:
                self.has_operator = False
                return True
            if error.status != 403:
                raise
            return False
        self._read_something |= kind in KINDS
        return True

    async def _visible_namespaces(self) -> list[str]:
        if self._namespaces is None:
            found = await if_allowed(self._namespace_objects())
            self._namespaces = [each["metadata"]["name"] for each in found or ()]
            if found is None:
                self._namespaces = [self._session.namespace]
                self.notes.append(
                    "You may not list namespaces, so what you may not list across the cluster was read in "
                    f'"{self._session.namespace}" only.'
                )
        return self._namespaces

    def _note_denied(self, kind: str, namespaces: Sequence[str]) -> None:
        if namespaces:
            what, consequence = _LEFT_OUT[kind]
            where = ", ".join(namespaces[:_NAMED_NAMESPACES])
            if len(namespaces) > _NAMED_NAMESPACES:
                where += f" and {count_of(len(namespaces) - _NAMED_NAMESPACES, 'more namespace')}"
            self.notes.append(f"You may not list {what}{where and f' in {where}'}, so {consequence}.")
