"""A table of thousands of small rows, as one string that fits a resource's status."""

import base64
import struct
import zlib
from collections.abc import Mapping
from functools import lru_cache

KEY_BYTES = 6
_PREFIX = "v1:"


class PackedTable:
    """Rows of numbers under a digest, oldest first. Past `max_rows`, the oldest go."""

    def __init__(self, columns: str, max_rows: int) -> None:
        self._row, self._max_rows = struct.Struct(f"<{KEY_BYTES}s{columns}"), max_rows

    def read(self, text: str | None) -> Mapping[bytes, bytes]:
        return _rows(text, self._row.size, self._max_rows) if text else {}

    def write(self, rows: Mapping[bytes, bytes]) -> str | None:
        data = b"".join(list(rows.values())[-self._max_rows :])
        return _PREFIX + base64.b64encode(zlib.compress(data, 4)).decode() if data else None

    def pack(self, key: bytes, *values: int) -> bytes:
        return self._row.pack(key, *values)

    def unpack(self, row: bytes | None) -> tuple[int, ...]:
        """Empty for a row that is missing."""
        return self._row.unpack(row)[1:] if row else ()


@lru_cache(maxsize=8)
def _rows(text: str, size: int, max_rows: int) -> Mapping[bytes, bytes]:
    """Text that cannot be read counts as empty: all that is lost is a head start."""
    try:
        packed = base64.b64decode(text.removeprefix(_PREFIX), validate=True)
        data = zlib.decompressobj().decompress(packed, max_rows * size)
    except (ValueError, zlib.error):
        return {}
    return {data[at : at + KEY_BYTES]: data[at : at + size] for at in range(0, len(data) - size + 1, size)}
