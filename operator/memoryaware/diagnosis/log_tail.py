"""The end of a container's log, as lines, with what stack traces and progress bars add set apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memoryaware.views.container import Container
from memoryaware.views.fields import text

# How much of a log's end is looked at, in characters.
MAX_LOG = 512 * 1024
# Stack frames and progress bars aside, this much of it is searched.
MAX_SEARCHED = 64 * 1024
MAX_LINES = 500
_MAX_ROWS = 10_000
_MAX_LINE = 2000
# With FallbackToLogsOnError, the kubelet keeps 80 lines or 2048 bytes, and 12KiB for all containers together.
_KUBELET_LINES, _KUBELET_BYTES, _KUBELET_POD_BYTES = 80, 2048, 12 * 1024

_COLOUR = re.compile(r"\x1b\[[0-?]{0,30}[@-~]")
# What `kubectl logs --timestamps --prefix`, a node's log file and torchrun put before each line.
_PREFIX = re.compile(
    r"(?:\[pod/[^\]]{1,400}\] )?(?:\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d) (?:std(?:out|err) [FP] )?)?"
    r"(?:\[rank\d{1,5}\]: ?)?"
)
_PYTHON_FRAME = re.compile(r'File "[^"]{1,500}", line \d')
_FRAME = re.compile(
    r"at [\w$.<>/\[\]@`:+-]{1,300}(?: \[as \w{1,60}\])? ?\(.{0,500}$|at (?:async |new )?\S{1,500}:\d{1,7}(?::\d{1,7})?$"
    r"|at (?:async|new) |\.\.\. \d{1,6} (?:more|common frames)|from \S{1,500}:\d{1,7}:in "
    r"|(?:frame )?#\d{1,4}:? {1,3}(?:0x|[\w:]{1,200}[(:])|\d{1,4}: {1,8}(?:0x[0-9a-f]{4}|[\w<]{1,80}::)|\[bt\] "
    r"|/\S{1,500}\.(?:go|s):\d{1,7}(?: |$)|[\w./*()-]{1,300}\((?:0x|\{0x|\.\.\.\)|\)$)|goroutine \d{1,9} |created by "
    r"|\S{1,300}\(\S{0,300}\) ?\[0x[0-9a-f]{1,16}\]$|[0-9a-f]{8,16}-[0-9a-f]{8,16} [r-][w-]|[~^]{1,2000}$"
)
_PROGRESS = re.compile(r"\d ?%|\d(?:it/s|s/it)|\bETA\b|\[[=#>. -]{8,200}\]")
_TELLING = re.compile(
    r"error|exception|fatal|fail|panic|denied|not found|can(?:no|')t|could(?: no|n')t|unable|killed|memory|no such"
    r"|invalid|illegal|refused|unsupported|not (?:supported|permitted|allowed)|does not exist|segmentation",
    re.IGNORECASE,
)
# Lines that only say that something failed, such as "make: *** [all] Error 2".
_SUMMARY = re.compile(
    r"exit(?:ed)? (?:with )?(?:code|status)|non-zero|^make(?:\[\d{1,3}\])?: \*\*\*|BUILD FAIL|^npm (?:ERR!|error)"
    r"|Re-run Maven|stack trace|more information|\[Help \d\]|^\W{0,3}(?:ERROR|FAILED)\W{0,3}$"
    r"|core dumped|^Abort(?:ed|ing)\W{0,3}$|(?:see|check) (?:the )?(?:\w{1,10} )?(?:logs?|above)|execution halted",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"^.{0,60}?(?:\b(?:warn(?:ing)?|info|debug|notice|hint|note)\b|[a-z]Warning\b)", re.IGNORECASE)


class Line(NamedTuple):
    text: str
    distance: int
    """How many lines follow it, not counting stack frames and progress bars."""
    frame: str = ""
    """The stack frame just before it: in Python, where the error was raised."""

    @property
    def looks_like_an_error(self) -> bool:
        return bool(_TELLING.search(self.text))


@dataclass(frozen=True, slots=True)
class LogTail:
    lines: list[Line]
    """Last first, since the latest error is the fatal one."""
    raw: str
    was_read: bool
    """It comes from the log itself, and not only from the termination message."""
    is_partial: bool
    """The log itself may say more."""


def read_tail(container: Container, logs: Mapping[str, str], containers_in_pod: int = 1) -> LogTail:
    message = container.exit.message if container.exit else ""
    log = logs.get(container.name)
    if log is not None:
        # A message that the program wrote to its termination file is not in the log.
        raw = log[-MAX_LOG:] if message.strip()[-200:] in log[-MAX_LOG:] else f"{log[-MAX_LOG:]}\n{message}"
        return LogTail(_lines(raw), raw, was_read=True, is_partial=False)
    kept = min(_KUBELET_BYTES, _KUBELET_POD_BYTES // max(containers_in_pod, 1))
    # Bytes that are not UTF-8 are dropped on the way, so a cut message can be a little shorter.
    is_cut = len(message.encode(errors="replace")) >= 0.95 * kept or message.count("\n") >= _KUBELET_LINES - 1
    is_partial = is_cut or not message.strip() or text(container.spec, "terminationMessagePolicy") == "File"
    return LogTail(_lines(message), message, was_read=False, is_partial=is_partial)


def most_telling(lines: Sequence[Line]) -> Line | None:
    """The last error that is neither a summary nor a warning, if there is one."""
    errors = [line for line in lines[:20] if line.looks_like_an_error]
    specific = [line for line in errors if not _SUMMARY.search(line.text)]
    fatal = [line for line in specific if not _ASIDE.match(line.text)]
    return next(iter((*fatal, *specific, *errors, *lines[:1])), None)


def _lines(raw: str) -> list[Line]:
    rows = raw.split("\n")[-_MAX_ROWS:]
    lines: list[Line] = []
    distance = searched = 0
    for position in range(len(rows) - 1, -1, -1):
        if len(lines) >= MAX_LINES or searched >= MAX_SEARCHED:
            break
        frames = [each for each in rows[position].split("\r")[-_MAX_ROWS:] if each.strip()]
        before = _tidy(rows[position - 1]) if position and frames else ""
        for frame in reversed(frames):
            # A progress bar redraws its line after \r. Another process may write its error into any of the frames.
            if _PROGRESS.search(frame[:_MAX_LINE]) and not _TELLING.search(frame) and (lines or len(frames) > 1):
                continue
            line = _tidy(frame)
            # Nextflow puts a value on the line below its heading.
            line = f"{before} {line}" if line.isdecimal() and before.endswith(":") else line
            is_source = frame.startswith("    ") and _PYTHON_FRAME.match(before)
            if not line or is_source or _is_frame(line):
                continue
            lines.append(Line(line, distance, _frame_before(rows, position)))
            searched += len(line)
            if len(lines) >= MAX_LINES or searched >= MAX_SEARCHED:
                break
        distance += bool(lines) and lines[-1].distance == distance
    return lines


def _is_frame(line: str) -> bool:
    # "MemoryError()" has the form of a Go frame.
    return bool(_PYTHON_FRAME.match(line) or (_FRAME.match(line) and not line.endswith("Error()")))


def _frame_before(rows: list[str], position: int) -> str:
    nearby = (row[:_MAX_LINE] for row in reversed(rows[max(position - 3, 0) : position]))
    return next((row for row in nearby if 'File "' in row), "")


def _tidy(row: str) -> str:
    if len(row) > _MAX_LINE:
        # A compiler's command line can be pages long, with the signal at its very end.
        row = f"{row[: _MAX_LINE // 2]} ... {row[-_MAX_LINE // 2 :]}"
    row = _COLOUR.sub("", row) if "\x1b" in row else row
    prefix = _PREFIX.match(row)
    return row[prefix.end() if prefix else 0 :].strip()
