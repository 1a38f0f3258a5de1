"""The operator reads logs unless it is told not to, and quotes them only when it is told to."""

import pytest

from chart.rendering import of_kind, render


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ({}, []),
        ({"quoteLogs": None}, []),
        ({"rbac": {"readLogs": False}}, ["--no-read-logs"]),
        ({"quoteLogs": True}, ["--quote-logs"]),
    ],
)
def test_log_values(values, flags):
    objects = render(values)
    (deployment,) = of_kind(objects, "Deployment")
    assert [
        each for each in deployment["spec"]["template"]["spec"]["containers"][0]["args"] if "-logs" in each
    ] == flags
    own = [role for role in of_kind(objects, "ClusterRole") if role["metadata"]["name"].endswith(":jobs")]
    assert any("pods/log" in rule["resources"] for rule in own[0]["rules"]) == ("--no-read-logs" not in flags)
