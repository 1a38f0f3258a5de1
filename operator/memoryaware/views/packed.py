"""JSON that is kept compressed, and parsed again when it is needed."""

import zlib

import lz4.block
import orjson

from memoryaware.api.base import Json

MAX_DEPTH = 100
"""A real pod template is under 20 levels deep. orjson and pydantic give up at 255, and Python's own code near 300."""

_ORJSON_DEPTH = 254


class TooDeepError(ValueError):
    pass


class Packed:
    __slots__ = ("_compressed", "size")

    def __init__(self, value: Json) -> None:
        """Raises TooDeepError."""
        # With this padding, orjson's limit on depth becomes ours, and no slow walk in Python is needed.
        padding = _ORJSON_DEPTH - MAX_DEPTH
        padded: object = value
        for _ in range(padding):
            padded = [padded]
        try:
            text = orjson.dumps(padded)[padding:-padding]
        except orjson.JSONEncodeError:
            raise TooDeepError(f"is nested more than {MAX_DEPTH} levels deep") from None
        self.size = len(text)
        """In bytes, as JSON."""
        # Unlike pods, these are few and may be large, so zlib's smaller result is worth its time.
        self._compressed = zlib.compress(text, 1)

    def unpack(self) -> Json:
        value: Json = orjson.loads(zlib.decompress(self._compressed))
        return value


def without_managed_fields(body: Json) -> Json:
    """They are large and may be nested to any depth. An update that leaves them out keeps them as they are."""
    return body | {"metadata": {key: value for key, value in body["metadata"].items() if key != "managedFields"}}


def pack_pod(body: Json) -> bytes:
    """Bare bytes, since there may be tens of thousands. A pod's schema bounds its depth."""
    return compress(orjson.dumps(without_managed_fields(body)))


def compress(text: bytes) -> bytes:
    """Every pod event comes through here, and zlib would double the cost of each. Nothing is stored in this format."""
    packed: bytes = lz4.block.compress(text)
    return packed


def unpack(packed: bytes) -> Json:
    value: Json = orjson.loads(lz4.block.decompress(packed))
    return value
