"""The operator's log lines keep their keys."""

import json
import subprocess
import sys

PROGRAM = """
import logging
from memoryaware.controller.runtime import logs
logs.configure("info", "json")
log = logging.getLogger("memoryaware.it")
log.info("two\\n%s", "lines", extra={"namespace": "a", "job": "b"})
log.error("failed", exc_info=ValueError("why"))
"""


def test_each_record_is_one_line_of_json():
    output = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stderr
    plain, failure = map(json.loads, output.splitlines())
    assert plain.pop("time").endswith("+00:00")
    assert plain == {"level": "info", "logger": "memoryaware.it", "message": "two\nlines", "namespace": "a", "job": "b"}
    assert (failure["level"], failure["exception"]) == ("error", "ValueError: why")
