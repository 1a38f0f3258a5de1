"""`explain --log FILE`: a log that the user saved."""

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.cli import text_files
from memoryaware.cli.errors import CliError

# A multiple of four, so that the cut never falls inside a character of UTF-16.
_KEPT_BYTES = 2 * MI


def read_end(path: str, encoding: str) -> str:
    """The end of a file of any size. `-` is standard input."""
    with text_files.opened(path) as file:
        # The first bytes hold the byte-order mark, if there is one.
        start = file.read(4)
        if file.seekable():
            size = file.seek(0, 2)
            file.seek(max(len(start), (size - _KEPT_BYTES) // 4 * 4))
        previous = last = b""
        while piece := file.read(_KEPT_BYTES):
            previous, last = last, piece
    if start.startswith(b"\x1f\x8b"):
        raise CliError(f"--log: {path} is compressed: unpack it first")
    # A program may print any bytes. A saved log must give the same verdict as the one on the cluster.
    return "".join(text_files.decode([start + previous + last], path, encoding, errors="replace"))


def stand_in_pod() -> Json:
    """For a log that comes with no pod: one container that failed, of which nothing else is known."""
    state = {"terminated": {"reason": "Error"}}
    return {"kind": "Pod", "status": {"phase": "Failed", "containerStatuses": [{"name": "unnamed", "state": state}]}}
