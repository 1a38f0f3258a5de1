"""A Job and its CronJob still show the cause when the pods and their Events are gone."""

import json
import re
from types import SimpleNamespace

import pytest

from support.manifests import FOR_EVER
from support.policies import (
    TAKE,
    PolicySpace,
    cron_job,
    next_run_of,
    plain_job,
    raised,
    run_now,
    run_taught,
    serving,
    sizes,
)
from testbed import wait_for


@pytest.fixture
def site(cluster, crds):
    assist, manage = (PolicySpace(cluster, each) for each in ("lasting-assist", "lasting-manage"))
    with serving(cluster, [assist, manage]):
        assist.enable()
        manage.enable("Manage")
        yield SimpleNamespace(assist=assist, manage=manage)


def last_failure(space, kind, name):
    """As `kubectl describe` shows it."""
    found = re.search(r"memoryaware.dev/last-failure:\s+(.*)", space.kubectl("describe", kind, name).stdout)
    return re.sub(r"\S+Z ", "TIME ", found[1]) if found else ""


def test_the_cause_outlasts_pods_and_events(site):
    space, short = site.assist, f"exec {TAKE.format(44)}"
    written = space.create(cron_job("lasting", short, backoffLimit=0))
    site.manage.create(cron_job("lasting", short, backoffLimit=0))
    failed, managed = run_now(space, "lasting"), run_now(site.manage, "lasting")
    dated = space.run(plain_job(f"{'backup-' * 7}db-20270115", short, backoffLimit=0), unique=False)
    late = space.run(plain_job("late", FOR_EVER, activeDeadlineSeconds=3))
    failed.fail()
    line = "TIME OOMKilled at 32Mi; its next run gets 64Mi"
    wait_for(lambda: last_failure(space, "cronjob", "lasting") == line, what="the CronJob's annotation")
    space.kubectl("delete", "pods", f"--selector=job-name={failed.name}")
    for name in (failed.name, "lasting"):
        space.kubectl("delete", "events", f"--field-selector=involvedObject.name={name}")
    assert last_failure(space, "job", failed.name) == line
    assert space.api.get(space.path("batch/v1", "CronJob", "lasting"))["spec"] == written["spec"]

    def explained(*arguments):
        return space.kubectl("maj", "explain", *arguments).stdout

    coming = "64Mi instead of 32Mi: learned from an earlier run that ran out at 32Mi."
    wait_for(lambda: space.counted("cronjob/lasting"), what="the history")
    assert re.search(rf"(?s)from the history:.*: OOMKilled\n.*Next run: {coming}", explained("cronjob/lasting"))
    (entry,) = json.loads(explained(f"job/{failed.name}", "-ojson"))
    assert (entry["cause"], entry["nextRun"]) == ("OOMKilled", coming)
    dated.fail()
    wait_for(lambda: last_failure(space, "job", dated.name), what="the dated Job's annotation")
    space.kubectl("delete", "job", dated.name, "--cascade=foreground")
    wait_for(
        lambda: "OOMKilled" in space.kubectl("maj", "explain", f"job/{dated.name}", check=False).stdout,
        what="the history of a Job whose name ends in a date, and is cut in its pods' names",
    )
    assert "OOMKilled" not in space.kubectl("maj", "explain", "job/backup", check=False).stdout

    again = run_taught(space, next_run_of(space, "lasting"), "64Mi")
    again.succeed()
    assert f"{sizes(again)[0]} instead of 32Mi: {raised(again.pods()[0])['reason']}." == coming
    past = "Succeeded since. Earlier: "
    wait_for(lambda: last_failure(space, "cronjob", "lasting") == past + line, what="it to be past")
    assert last_failure(space, "job", failed.name) == line

    managed.succeed()
    retried = f"{past}TIME OOMKilled at 32Mi; retried with 64Mi"
    for about in (("job", managed.name), ("cronjob", "lasting")):
        wait_for(lambda about=about: last_failure(site.manage, *about) == retried, what=f"the line on {about}")
    assert not managed.events("InvalidSpec")
    late.fail()
    wait_for(lambda: "TIME DeadlineExceeded" in last_failure(space, "job", late.name), what="the Job's deadline")
