"""One container's log on standard output, whole even if the connection is cut while it is followed."""

import asyncio
import codecs
import re
import sys
from contextlib import aclosing
from dataclasses import dataclass

from memoryaware.cli.session import Session
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PODS
from memoryaware.views.pod import Pod

_PAUSE_SECONDS = 1.0
_TRIES = 5
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_UNFINISHED = re.compile(r"(?:\x1b(?:\[[0-?]{0,32})?|\r)\Z")
_TIME = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[-+]\d\d:\d\d) ")
_TIME_SO_FAR = re.compile(rb"[-+\d:.TZ]{1,35}")


@dataclass(frozen=True)
class LogOptions:
    follow: bool = False
    tail: int = -1
    timestamps: bool = False
    raw: bool = False


class LogFilter:
    """Takes out what a terminal would obey, from pieces that may end anywhere."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""

    def feed(self, piece: bytes, final: bool = False) -> bytes:
        pending = self._held + self._decoder.decode(piece, final)
        unfinished = None if final else _UNFINISHED.search(pending, max(0, len(pending) - 40))
        cut = unfinished.start() if unfinished else len(pending)
        self._held = pending[cut:]
        # A progress bar's steps become lines, so that none can hide another.
        return _CONTROL.sub("", re.sub(r"\r\n?", "\n", pending[:cut])).encode()


class LogPosition:
    """How far a log with timestamps has been read, so that a second stream can go on from there."""

    def __init__(self, keep_times: bool) -> None:
        self._keep_times = keep_times
        self.time = b""
        """Of the latest line."""
        self._read = 0
        """Bytes read of the lines that have this time."""
        self.reopen()

    def reopen(self) -> None:
        """What comes next is a new stream, which begins at or before `time`."""
        self._held, self._line_time, self._at_line_start = b"", b"", True
        self._is_behind, self._read_again = bool(self.time), 0

    def feed(self, piece: bytes) -> bytes:
        """The part of it that is new."""
        pending, self._held = self._held + piece, b""
        fresh = []
        for part in re.findall(rb"[^\n]*\n|[^\n]+", pending):
            if self._at_line_start and _TIME_SO_FAR.fullmatch(part):
                self._held = part
                break
            if self._at_line_start and (stamp := _TIME.match(part)):
                self._line_time = stamp[0].rstrip()
                part = part if self._keep_times else part[stamp.end() :]
            fresh.append(self._new_in(part))
            self._at_line_start = part.endswith(b"\n")
        return b"".join(fresh)

    def _new_in(self, part: bytes) -> bytes:
        if self._is_behind and self._line_time < self.time:
            return b""
        if self._is_behind and self._line_time == self.time:
            known = min(len(part), self._read - self._read_again)
            self._read_again += len(part)
            part = part[known:]
        else:
            self._is_behind = False
        if self._line_time != self.time:
            self.time, self._read = self._line_time, 0
        self._read += len(part)
        return part


async def print_log(session: Session, pod: Pod, container: str, options: LogOptions) -> None:
    text_only, position = LogFilter(), LogPosition(options.timestamps)

    async def read(params: dict[str, str]) -> None:
        path = PODS.path(session.namespace, pod.name, "log")
        position.reopen()
        async with aclosing(session.client.transport.stream(path, params)) as pieces:
            async for piece in pieces:
                fresh = position.feed(piece) if options.follow else piece
                sys.stdout.buffer.write(fresh if options.raw else text_only.feed(fresh))
                sys.stdout.buffer.flush()

    params = {"container": container} | ({"follow": "true"} if options.follow else {})
    params |= {"timestamps": "true"} if options.timestamps or options.follow else {}
    tail = {"tailLines": str(options.tail)} if options.tail >= 0 else {}
    latest: Pod | None = pod
    failures, has_ended_cleanly = 0, False
    # A proxy or the kubelet may end a stream early, so only one that began after the container's end is the last.
    while latest:
        is_last = not (options.follow and _is_running(latest, container))
        try:
            await read(params | ({"sinceTime": position.time.decode()} if position.time else tail))
            failures, has_ended_cleanly = 0, True
        except ApiError as error:
            failures += 1
            if has_ended_cleanly and error.status in (400, 404):
                break  # The container has been removed since its log ended.
            if not options.follow or 0 < error.status < 500 or failures == _TRIES:
                raise
        if is_last and not failures:
            break
        await asyncio.sleep(_PAUSE_SECONDS)
        latest = await _read_again(session, latest)
    sys.stdout.buffer.write(text_only.feed(b"", final=True))


def _is_running(pod: Pod, container: str) -> bool:
    return not pod.ended and any(each.name == container and each.running for each in pod.containers)


async def _read_again(session: Session, pod: Pod) -> Pod | None:
    """None if it is gone. It is listed, since `logs` needs no right to get pods."""
    try:
        page = await anext(session.client.pages(PODS, session.namespace, fields=f"metadata.name={pod.name}"))
    except ApiError as error:
        if 0 < error.status < 500:
            raise
        return pod
    return next(map(Pod, page["items"] or ()), None)
