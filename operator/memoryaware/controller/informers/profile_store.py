"""Every MemoryProfile, compressed. Parsed, one takes about ten times its JSON, so only those in use are kept so."""

import zlib
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

import orjson

from memoryaware.api.base import Json
from memoryaware.api.profile import ProfileStatus
from memoryaware.cluster.store import ObjectStore
from memoryaware.memory.profiles import DamagedProfile, read_profile
from memoryaware.policies.summary import Summary, summarize
from memoryaware.views.packed import without_managed_fields

_MOST_PARSED_JSON_BYTES = 4 << 20


class _Parsed(NamedTuple):
    profile: ProfileStatus
    json_bytes: int


class ProfileStore(ObjectStore):
    """Its objects have `metadata`. For the rest, use `read` and `summary_of`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__(self._compress, clock=clock)
        self._parsed: OrderedDict[tuple[str, str], _Parsed] = OrderedDict()
        self._parsed_bytes = 0

    def read(self, namespace: str, name: str) -> tuple[ProfileStatus | None, str]:
        """What it has learned, or else why it cannot be used. One that does not exist yet is empty."""
        body, key = self.get(namespace, name), (namespace, name)
        if body is None:
            return ProfileStatus(), ""
        if damage := summary_of(body).damage:
            return None, damage
        if key not in self._parsed:
            data = zlib.decompress(body["compressed"])
            self._remember(key, _Parsed(read_profile(orjson.loads(data)), len(data)))
        self._parsed.move_to_end(key)
        return self._parsed[key].profile, ""

    def _compress(self, body: Json) -> Json:
        metadata = without_managed_fields(body)["metadata"]
        try:
            profile = read_profile(body.get("status"))
        except DamagedProfile as error:
            return {"metadata": metadata, "summary": summarize(body, None, str(error))}
        data = orjson.dumps(body.get("status"))
        self._remember((metadata["namespace"], metadata["name"]), _Parsed(profile, len(data)))
        return {"metadata": metadata, "summary": summarize(body, profile), "compressed": zlib.compress(data, 1)}

    def _remember(self, key: tuple[str, str], parsed: _Parsed) -> None:
        earlier = self._parsed.pop(key, None)
        self._parsed_bytes += parsed.json_bytes - (earlier.json_bytes if earlier else 0)
        while self._parsed and self._parsed_bytes > _MOST_PARSED_JSON_BYTES:
            self._parsed_bytes -= self._parsed.popitem(last=False)[1].json_bytes
        self._parsed[key] = parsed


def summary_of(stored: Json) -> Summary:
    summary: Summary = stored["summary"]
    return summary
