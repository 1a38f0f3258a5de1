"""The GitHub Actions workflow."""

from support.image import ROOT
from testbed import tools
from testbed.commands import run


def test_the_workflow_passes_actionlint():
    workflows = sorted((ROOT / ".github/workflows").glob("*.yaml"))
    assert workflows
    run(tools.path("actionlint"), *workflows)
