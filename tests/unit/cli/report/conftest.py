"""`report -f` on objects that a test makes."""

import json

import pytest


@pytest.fixture
def printed(maj):
    def run(objects, *flags):
        result = maj("report", "-f", "-", *flags, stdin=json.dumps({"kind": "List", "items": list(objects)}))
        assert result.code == 0, result.err
        return result.out

    return run


@pytest.fixture
def rows(printed):
    """By workload, in the report's order."""
    return lambda objects, *flags: {row["workload"]: row for row in json.loads(printed(objects, "-o", "json", *flags))}
