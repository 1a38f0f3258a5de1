"""Logs on standard error: one JSON object a line, or text."""

import logging

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.orjson import OrjsonFormatter


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        job = f"{getattr(record, 'namespace', '')}/{record.job}: " if hasattr(record, "job") else ""
        return f"{self.formatTime(record)} {record.levelname:7} {job}{record.message}"


def configure(level: str, style: str) -> None:
    handler = logging.StreamHandler()
    renamed = {"levelname": "level", "name": "logger", "exc_info": "exception"}
    # kopf adds all its settings to a record.
    hidden = [*RESERVED_ATTRS, "settings"]
    as_json = OrjsonFormatter(
        "%(levelname)s %(name)s %(message)s", rename_fields=renamed, reserved_attrs=hidden, timestamp="time"
    )
    handler.setFormatter(as_json if style == "json" else _Text())
    for number in logging.getLevelNamesMapping().values() if style == "json" else ():
        logging.addLevelName(number, logging.getLevelName(number).lower())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("memoryaware").setLevel(level.upper())
    # kopf reports each handled event at INFO.
    logging.getLogger("kopf").setLevel(logging.DEBUG if level == "debug" else logging.WARNING)
