"""A real Prometheus on this machine's loopback, and old data for it."""

import json
import socket
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from testbed import tools
from testbed.commands import run
from testbed.waiting import wait_for


def load(folder: Path, lines: Iterable[str]) -> None:
    """OpenMetrics lines, each series in the order of time. It may be called again, for later times."""
    source = folder / "old"
    with source.open("w") as file:
        file.writelines(lines)
        file.write("# EOF\n")
    # promtool reads the whole file once for each block, so the blocks are long.
    blocks = ["tsdb", "create-blocks-from", "--quiet", "--max-block-duration=500h", "openmetrics"]
    run(tools.path("promtool"), *blocks, source, folder / "data")
    source.unlink()


@contextmanager
def running(folder: Path, *flags: str, config: object = None) -> Iterator[str]:
    """Yields its URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (folder / "config").write_text(json.dumps(config or {}))
    own = ["--config.file=config", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=10y", "--log.level=error"]
    with subprocess.Popen(
        [tools.path("prometheus"), *own, f"--web.listen-address={address}", *flags], cwd=folder
    ) as it:
        try:
            wait_for(lambda: query(f"http://{address}", "vector(1)"), what="Prometheus")
            yield f"http://{address}"
        finally:
            it.kill()


def query(url: str, expression: str) -> list[dict[str, str]]:
    """The labels of each series; none while the server does not answer."""
    try:
        with build_opener(ProxyHandler({})).open(f"{url}/api/v1/query?{urlencode({'query': expression})}") as answer:
            return [each["metric"] for each in json.load(answer)["data"]["result"]]
    except OSError:
        return []
