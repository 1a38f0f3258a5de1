"""The health check that docs/operating.md gives for Argo CD, run by a plain Lua."""

import re

import pytest
import yaml

from chart.rendering import DOCS
from testbed import conda
from testbed.commands import run

pytestmark = pytest.mark.slow  # it fetches Lua


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("{}", "Progressing:"),
        ('{status = {phase = "Pending"}}', "Progressing:"),
        ('{status = {phase = "Running"}}', "Progressing:"),
        ('{status = {phase = "Suspended"}}', "Suspended:"),
        ('{status = {phase = "Succeeded"}}', "Healthy:"),
        ('{status = {phase = "Failed", message = "why"}}', "Degraded:why"),
    ],
)
def test_each_phase_has_its_health(job, expected):
    settings = yaml.safe_load(re.search(r"```yaml\n(data:.*?)```", DOCS, re.DOTALL)[1])["data"]
    check = settings["resource.customizations.health.memoryaware.dev_MemoryAwareJob"]
    program = f"obj = {job}; health = (function() {check} end)(); io.write(health.status, ':', health.message)"
    assert run(conda.environment("lua") / "bin/lua", "-e", program).stdout == expected
