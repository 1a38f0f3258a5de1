"""The objects that a report is made from, kept on disk so that their number does not cost memory.

A pod's Events may come long after it, so nothing can be judged until all has been read.
"""

import marshal
import sqlite3
from collections import Counter
from collections.abc import Iterator

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cli.documents import is_older, newest
from memoryaware.diagnosis import reserved_by_node
from memoryaware.policies.identity import opts_out
from memoryaware.policies.policies import JobFacts, job_facts
from memoryaware.views.fields import dig, event_subject, mapping, text

POD, EVENT, NODE, JOB, CRON_JOB = "Pod", "Event", "Node", "Job", "CronJob"
KINDS = (POD, JOB, names.JOB_KIND, names.PROFILE_KIND)
USED_KINDS = frozenset({*KINDS, EVENT, NODE, CRON_JOB, names.POLICY_KIND})
_ROUTINE = frozenset({"Scheduled", "Pulling", "Pulled", "Created", "Started"})


class Store:
    def __init__(self) -> None:
        # An empty name is a temporary file that only this process can open.
        self._database = sqlite3.connect("")
        self._database.executescript(
            "PRAGMA page_size = 32768; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
            "CREATE TABLE objects (kind, namespace, name, uid, body, UNIQUE (kind, namespace, name, uid));"
            "CREATE TABLE events (kind, name, namespace, body);"
            "CREATE INDEX events_by_subject ON events (kind, name);"
        )
        self.counts: Counter[str] = Counter()
        """How many objects of each kind were offered, kept or not."""
        self.nodes: dict[str, Json] = {}
        self.reserved: Counter[str] = Counter()
        """The memory that DaemonSets take, by node."""
        self.jobs: dict[tuple[str, str], JobFacts] = {}
        """What a pod does not say about its Job, by namespace and name."""
        self.opted_out: set[tuple[str, str]] = set()
        """The CronJobs that no policy touches, by namespace and workload."""
        self.eventful_pods: set[str] = set()
        """The names of the pods that have an Event other than those that every pod has."""
        self.services = 0
        """Pods that were left out because they are not batch work."""
        self.manifests = 0
        """Pods that were left out because they have no status."""
        self.has_unscheduled_pod = False
        self.unreadable: set[tuple[str, str]] = set()
        """Each kind and namespace that the user may not list. An empty namespace stands for all."""
        self.has_all_policies = False
        """It is known whether the cluster has a default policy."""
        self._daemons: set[tuple[str, str]] = set()

    def close(self) -> None:
        self._database.close()

    @property
    def policies(self) -> dict[str, dict[str, Json]]:
        """Their specs, by namespace and name."""
        found: dict[str, dict[str, Json]] = {}
        for each in self.objects(names.POLICY_KIND):
            found.setdefault(text(each, "metadata", "namespace"), {})[text(each, "metadata", "name")] = mapping(
                each, "spec"
            )
        return found

    def add(self, kind: str, body: Json) -> None:
        self.counts[kind] += 1
        metadata = mapping(body, "metadata")
        metadata.pop("managedFields", None)
        if kind == EVENT:
            self._add_event(body)
            return
        namespace, name = text(metadata, "namespace"), text(metadata, "name")
        if kind == NODE:
            status = {key: dig(body, "status", key) for key in ("allocatable", "conditions")}
            slim = {key: metadata.get(key) for key in ("name", "labels", "resourceVersion")}
            node = {"metadata": slim, "spec": body.get("spec"), "status": status}
            if name not in self.nodes or not is_older(node, self.nodes[name]):
                self.nodes[name] = node
        elif kind == CRON_JOB:
            if opts_out(mapping(metadata, "annotations")):
                self.opted_out.add((namespace, f"cronjob/{name}"))
        elif kind == POD and not body.get("status"):
            self.manifests += 1
        elif kind == POD and text(body, "spec", "restartPolicy") == "Always":
            self.services += 1
            self.add_daemon(body)
        elif kind in USED_KINDS and (kind != JOB or text(body, "apiVersion") in ("", "batch/v1")):
            if kind == POD and not text(body, "spec", "nodeName") and text(body, "status", "phase") == "Pending":
                self.has_unscheduled_pod = True
            # A profile or a policy that was made again replaces the earlier one.
            uid = "" if kind in (names.PROFILE_KIND, names.POLICY_KIND) else text(metadata, "uid")
            # SQL takes no two NULL names to be equal.
            if self._keep((kind, _key(namespace), _key(name) or None, _key(uid)), body) and kind == JOB:
                self.jobs[namespace, name] = job_facts(body)

    def _keep(self, key: tuple[object, ...], body: Json) -> bool:
        """False if a newer copy is stored."""
        execute, row = self._database.execute, (*key, marshal.dumps(body))
        if not execute("INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?, ?)", row).rowcount:
            (stored,) = execute("SELECT body FROM objects WHERE (kind, namespace, name, uid) = (?, ?, ?, ?)", key)
            if is_older(body, marshal.loads(stored[0])):
                return False
            execute("REPLACE INTO objects VALUES (?, ?, ?, ?, ?)", row)
        return True

    def add_daemon(self, pod: Json) -> None:
        key = text(pod, "metadata", "namespace"), text(pod, "metadata", "name")
        if key not in self._daemons and (reserved := reserved_by_node([pod])):
            self._daemons.add(key)
            self.reserved.update(reserved)

    def _add_event(self, event: Json) -> None:
        subject = event_subject(event)
        kind = text(subject, "kind") or POD
        if kind in (POD, NODE):
            name = text(subject, "name")
            if kind == POD and text(event, "reason") not in _ROUTINE:
                self.eventful_pods.add(name)
            row = (kind, _key(name), _key(text(subject, "namespace")), marshal.dumps(event))
            self._database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)

    def count(self, kind: str) -> int:
        found: int = self._database.execute("SELECT count(*) FROM objects WHERE kind = ?", (kind,)).fetchone()[0]
        return found

    def objects(self, kind: str) -> Iterator[Json]:
        for (body,) in self._database.execute("SELECT body FROM objects WHERE kind = ?", (kind,)):
            yield marshal.loads(body)

    def find(self, kind: str, namespace: str, name: str) -> Json | None:
        query = "SELECT body FROM objects WHERE kind = ? AND namespace = ? AND name = ?"
        found = self._database.execute(query, (kind, _key(namespace), _key(name))).fetchone()
        return marshal.loads(found[0]) if found else None

    def events(self, kind: str, name: str, namespace: str = "") -> list[Json]:
        rows = self._database.execute(
            "SELECT namespace, body FROM events WHERE kind = ? AND name = ?", (kind, _key(name))
        )
        return newest(marshal.loads(body) for found, body in rows if not namespace or found in (b"", _key(namespace)))

    def knows_policies(self, namespace: str) -> bool:
        return self.has_all_policies and self.may_read(names.POLICY_KIND, namespace)

    def may_read(self, kind: str, namespace: str) -> bool:
        return self.unreadable.isdisjoint({(kind, namespace), (kind, "")})


def _key(name: str) -> bytes:
    """As bytes, since a file can hold text that SQLite refuses."""
    return name.encode(errors="replace")
