"""One described pod. It is read by its headings and not by its indentation, which pasting often destroys."""

import re
from bisect import bisect_left
from email.utils import parsedate_to_datetime

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.timestamps import format_time
from memoryaware.cli.describe.partial import likely_state
from memoryaware.views.fields import objects, text

_FIELD = re.compile(r"([A-Za-z][\w ./()-]{0,316}):(?: +(.*))?")
_CONTAINER_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,62}:")
_CONTAINER_START = re.compile(r"(?:Container ID|Image|Image ID|Ports?|State|Command|Args|Limits|Requests):|\.\.\.$")
_VOLUME_TYPE = re.compile(r"Type: +\w")
_EXIT_CODE = re.compile(r"Exit Code: +-?\d{1,10}")
_CONDITION = re.compile(r"([\w./-]{1,316}) +(True|False|Unknown)")
_MOUNT = re.compile(r"(/.{0,4096}) from ([\w.-]{1,63}) \((ro|rw)")
_SECTIONS = ("Init Containers", "Containers", "Ephemeral Containers", "Conditions", "Volumes", "Events")
_CONTAINER_HEADINGS = (
    *("Container ID", "Image", "Image ID", "Port", "Ports", "Host Port", "Host Ports", "Command", "Args", "State"),
    *("Last State", "Last Termination State", "Ready", "Restart Count", "Limits", "Requests", "Liveness"),
    *("Readiness", "Startup", "Environment", "Environment Variables", "Environment Variables from", "Mounts"),
    "Volume Mounts",
)
_STATES = {"State": "state", "Last State": "lastState", "Last Termination State": "lastState"}
_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_VOLUME_FIELDS = {"ClaimName": "claimName", "Medium": "medium", "SizeLimit": "sizeLimit"}
# The kubelet keeps at most 80 lines, or 4096 bytes, of a termination message.
_MESSAGE_LINES = 400


class PodReader:
    def __init__(self, lines: list[str]) -> None:
        self.other_lines: list[str] = []
        """Those outside the containers, such as the Events."""
        self.times: list[float] = []
        self.has_node = False
        self._metadata: Json = {"labels": {}, "annotations": {}}
        self._spec: Json = {"initContainers": [], "containers": [], "volumes": [], "nodeSelector": {}}
        self._status: Json = {"initContainerStatuses": [], "containerStatuses": [], "conditions": []}
        self._section = self._heading = ""
        self._container: Json = {}
        self._container_status: Json = {}
        self._state: Json = {}
        self._lines, self._at = lines, 0
        self._exit_code_lines = [number for number, line in enumerate(lines) if _EXIT_CODE.match(line.strip())]
        while self._at < len(lines):
            self._at += 1
            if line := lines[self._at - 1].strip():
                self._read(line)

    @property
    def found_a_pod(self) -> bool:
        return "phase" in self._status or any(each.get("state") or each.get("lastState") for each in self._statuses)

    @property
    def _statuses(self) -> list[Json]:
        return [*self._status["initContainerStatuses"], *self._status["containerStatuses"]]

    def pod(self, name: str, events: list[Json], listed: str = "") -> Json:
        """`listed` is its STATUS in the output of kubectl get pods."""
        if not self._statuses and "reason" not in self._status and (state := likely_state(events, listed)):
            self._status["containerStatuses"].append({"name": "unnamed", "state": state})
        for each in self._statuses:
            if text(each, "state", "waiting", "reason") == "CrashLoopBackOff":
                each.setdefault("lastState", {"terminated": {"reason": "Error"}})
            elif "state" not in each and "lastState" in each:
                # Only the run that failed was pasted.
                each["state"] = each.pop("lastState")
        dates = [text(each, "firstTimestamp") for each in events] + [format_time(each) for each in self.times]
        metadata = self._metadata | {"name": name, "creationTimestamp": min(filter(None, dates), default=None)}
        status = {"phase": self._likely_phase(events)} | self._status
        if metadata.pop("terminating", False):
            metadata["deletionTimestamp"] = "unknown"
        _mark_sidecars(self._spec, status)
        # A part of a description that stops before the limits does not show that there are none.
        ended = {each["name"] for each in self._statuses if _has_ended(each)}
        whole = {
            key: [
                each
                for each in self._spec[key]
                if each["name"] not in ended or _shows_limits(each) or "restartPolicy" in each
            ]
            for key in ("initContainers", "containers")
        }
        return {"kind": "Pod", "metadata": metadata, "spec": self._spec | whole, "status": status}

    def _likely_phase(self, events: list[Json]) -> str:
        """For a pod that is terminating, or of which only a part was pasted."""
        states = [each.get("state") or {} for each in self._statuses]
        codes = [each["terminated"].get("exitCode") for each in states if "terminated" in each]
        if self._status.get("reason") or (not states and any(each["reason"] == "Evicted" for each in events)):
            return "Failed"
        if states and len(codes) == len(states):
            succeeded = "Succeeded" if self._status["containerStatuses"] else "Pending"
            return succeeded if all(code == "0" for code in codes) else "Failed"
        restarted = any(each.get("lastState") for each in self._statuses)
        return "Running" if restarted or any("running" in each for each in states) else "Pending"

    def _next_line(self) -> str:
        return next((each.strip() for each in self._lines[self._at : self._at + 3] if each.strip()), "")

    def _read(self, line: str) -> None:
        field = _FIELD.fullmatch(line)
        key, value = (field[1], field[2] or "") if field else ("", line)
        in_containers = self._section.endswith("Containers")
        if key in _SECTIONS and value in ("", "<none>"):
            self._section, self._heading, self._container = key, "", {}
        elif key in ("QoS Class", "Node-Selectors", "Tolerations"):
            self._section, self._heading = "Other", key
            self._read_pod_line("", value)
        elif self._section != "Volumes" and _CONTAINER_NAME.fullmatch(line) and self._starts_a_container():
            self._begin_container(line[:-1])
        elif key in _STATES or (in_containers and key in _CONTAINER_HEADINGS):
            self._read_heading(key, value)
        elif in_containers and not line.startswith(("Normal ", "Warning ")):
            self._read_container_line(key, value, line)
        else:
            self.other_lines.append(line)
            self._read_outside_containers(key, value, line)

    def _starts_a_container(self) -> bool:
        following = self._next_line()
        return bool(_CONTAINER_START.match(following)) and (following != "..." or self._section.endswith("Containers"))

    def _read_outside_containers(self, key: str, value: str, line: str) -> None:
        if self._section == "Conditions" and (condition := _CONDITION.fullmatch(line)):
            self._status["conditions"].append({"type": condition[1], "status": condition[2]})
        elif self._section == "Volumes":
            self._read_volume_line(key, value)
        elif self._section in ("", "Other"):
            self._read_pod_line(key, value)

    def _read_pod_line(self, key: str, value: str) -> None:
        first = value.partition(" ")[0]
        if key[:1].isupper():
            self._heading = key
        if key == "Namespace":
            self._metadata["namespace"] = first
        elif key == "Node":
            self.has_node = True
            self._spec["nodeName"] = first.partition("/")[0].replace("<none>", "")
        elif key == "Status" and first in _PHASES:
            self._status["phase"] = first
        elif key == "Status" and first == "Terminating":
            self._metadata["terminating"] = True
        elif key in ("Reason", "Message", "NominatedNodeName"):
            self._status[key[0].lower() + key[1:]] = value
        elif key == "Start Time":
            self._status["startTime"] = self._time(value)
        elif self._heading in ("Labels", "Node-Selectors") and "=" in value:
            label, _, content = value.partition("=")
            (self._metadata["labels"] if self._heading == "Labels" else self._spec["nodeSelector"])[label] = content
        elif self._heading == "Annotations" and names.CAUSE_ANNOTATION in (key, first.rstrip(":")):
            # kubectl cuts long annotations short, so only this one can be trusted.
            self._metadata["annotations"][names.CAUSE_ANNOTATION] = value.rpartition(" ")[2]

    def _read_volume_line(self, key: str, value: str) -> None:
        volumes = self._spec["volumes"]
        if key and not value and _VOLUME_TYPE.match(self._next_line()):
            volumes.append({"name": key})
        elif volumes and key == "Type" and value:
            kind = value.partition(" ")[0]
            volumes[-1].setdefault(kind[0].lower() + kind[1:], {})
        elif volumes and key in _VOLUME_FIELDS and value not in ("", "<unset>"):
            for source in volumes[-1].values():
                if isinstance(source, dict):
                    source[_VOLUME_FIELDS[key]] = value

    def _begin_container(self, name: str) -> None:
        self._container, self._container_status, self._heading = {"name": name}, {"name": name}, ""
        if not self._section.endswith("Containers"):
            self._section = "Containers"
        if self._section != "Ephemeral Containers":
            is_init = self._section == "Init Containers"
            self._spec["initContainers" if is_init else "containers"].append(self._container)
            self._status["initContainerStatuses" if is_init else "containerStatuses"].append(self._container_status)

    def _read_heading(self, key: str, value: str) -> None:
        if not self._container or (key == "State" and "state" in self._container_status):
            count = len(self._spec["containers"]) + len(self._spec["initContainers"])
            self._begin_container(f"unnamed-{count + 1}" if count else "unnamed")
        self._heading = key
        if key in _STATES:
            self._state = {}
            self._container_status[_STATES[key]] = {value.partition(" ")[0].lower(): self._state}
        elif key == "Image":
            self._container["image"] = value
        elif key.startswith("Environment"):
            self._container.setdefault("env", [])
        elif key == "Restart Count":
            self._container_status["restartCount"] = value
        elif key in ("Liveness", "Startup"):
            self._container[f"{key.lower()}Probe"] = {"described": value}

    def _read_container_line(self, key: str, value: str, line: str) -> None:
        container = self._container
        if self._heading in _STATES:
            self._read_state_line(key, value)
        elif self._heading in ("Command", "Args"):
            container.setdefault(self._heading.lower(), []).append(line)
        elif self._heading in ("Limits", "Requests") and key:
            container.setdefault("resources", {}).setdefault(self._heading.lower(), {})[key] = value
        elif self._heading.startswith("Environment") and key:
            container.setdefault("env", []).append(
                {"name": key, "value": "" if "<" in value or "(" in value else value}
            )
        elif self._heading.endswith("Mounts") and (mount := _MOUNT.match(line)):
            described = {"mountPath": mount[1], "name": mount[2], "readOnly": mount[3] == "ro"}
            container.setdefault("volumeMounts", []).append(described)

    def _read_state_line(self, key: str, value: str) -> None:
        first = value.partition(" ")[0]
        if key == "Reason":
            self._state["reason"] = first
        elif key == "Exit Code":
            self._state["exitCode"] = first
        elif key in ("Started", "Finished"):
            self._state[f"{key.lower()}At"] = self._time(value)
        elif key == "Message":
            self._state["message"] = "\n".join((value, *self._rest_of_message()))

    def _rest_of_message(self) -> list[str]:
        """A termination message can have any lines, up to the exit code that kubectl prints after it."""
        if "exitCode" in self._state or self._state is self._container_status.get("state", {}).get("waiting"):
            return []
        position = bisect_left(self._exit_code_lines, self._at)
        ends = [each for each in self._exit_code_lines[position : position + 1] if each - self._at < _MESSAGE_LINES]
        start, self._at = self._at, ends[0] if ends else self._at
        return self._lines[start : self._at]

    def _time(self, value: str) -> str | None:
        try:
            moment = parsedate_to_datetime(value[:60])
            seconds = moment.timestamp() if moment.tzinfo else 0
        except (ValueError, OverflowError, TypeError):
            return None
        # A container that never ran is dated in the year 1, or in 1970.
        if not 1e9 < seconds < 1e10:
            return None
        self.times.append(seconds)
        return format_time(seconds)


def _mark_sidecars(pod_spec: Json, status: Json) -> None:
    """kubectl does not print an init container's restartPolicy. One that lasted as long as the work is a sidecar."""
    starts = [_started(each) for each in objects(status, "containerStatuses")]
    began = min(filter(None, starts), default="")
    for spec, each in zip(pod_spec["initContainers"], status["initContainerStatuses"], strict=True):
        ended = text(each, "state", "terminated", "finishedAt")
        if began and ("terminated" not in each.get("state", {}) or ended > began):
            spec["restartPolicy"] = "Always"


def _has_ended(status: Json) -> bool:
    return any("terminated" in status.get(key, {}) for key in ("state", "lastState"))


def _shows_limits(container_spec: Json) -> bool:
    """kubectl prints the environment and the mounts after the limits."""
    return any(key in container_spec for key in ("resources", "env", "volumeMounts"))


def _started(status: Json) -> str:
    return text(status, "state", "running", "startedAt") or text(status, "state", "terminated", "startedAt")
