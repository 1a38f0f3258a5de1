"""Which pods are stopped or deleted."""

import pytest

from memoryaware.api.tally import Ending
from memoryaware.jobs.decisions import NEVER
from memoryaware.jobs.observe.attempts import Judged, Observed, Stopping
from memoryaware.jobs.rules.termination import decide_surplus, decide_termination
from memoryaware.jobs.stops import Stop, Why
from support.deciding import (
    LIVE,
    NOW,
    context,
    exited,
    ledger,
    pod,
    pods,
    verdict,
)
from support.manifests import container, job

KILL, BUG = verdict("OOMKilled", "GrowLimit"), verdict("ApplicationError", "Fix")
WITH_HELPER = {"containers": [container(""), container("", name="helper")], "terminationGracePeriodSeconds": 20}


@pytest.mark.parametrize(
    ("why", "spec", "ago", "wake_in"),
    [(KILL, {}, 0, 30), (KILL, {}, 30, NEVER), (KILL, WITH_HELPER, 0, NEVER), (BUG, WITH_HELPER, 5, 15)],
)
def test_a_failed_pod_is_stopped_once_it_has_had_time_to_end(why, spec, ago, wake_in):
    view = pod(state=exited(1, ago), age=ago, spec=spec)
    decided = decide_termination(context(), pods(view), Observed(failing=[Judged(view, why)]))
    assert (decided.wake_at - NOW, len(decided.stops)) == (wake_in, wake_in == NEVER)


@pytest.mark.parametrize(
    ("stopped_at", "age", "deleted"), [(NOW - 60, 60, False), (NOW - 61, 61, True), (NOW + 10**6, 61, True)]
)
def test_a_stopped_pod_is_deleted_unless_its_deadline_will_end_it(stopped_at, age, deleted):
    view = pod(age=age, spec={"activeDeadlineSeconds": 1})
    observed = Observed(stopping=[Stopping(view, Stop(Why.DEAD, stopped_at))])
    assert decide_termination(context(), pods(view), observed).deletes == [view] * deleted


@pytest.mark.parametrize(
    ("spec", "tally", "stopping", "stopped"),
    [
        ({"parallelism": 3}, {}, (), []),
        ({"parallelism": 2}, {}, (), [(2, Why.PAUSED)]),
        ({"parallelism": 2}, {}, (0,), []),
        ({"parallelism": 1}, {}, (), [(2, Why.PAUSED), (1, Why.DEAD)]),
        ({"parallelism": 3, "suspend": True}, {}, (1,), [(2, Why.PAUSED), (0, Why.PAUSED)]),
        ({}, {"ending": Ending(succeeded=True, reason="", message="")}, (1, 2), [(0, Why.JOB_ENDED)]),
    ],
)
def test_the_pods_that_have_got_least_far_are_the_surplus(spec, tally, stopping, stopped):
    old, failing, unscheduled = pod(0, age=50), pod(1), pod(2, phase="Pending", age=99)
    known, observed = context(job("", completions=3, **spec)), Observed(failing=[Judged(failing, KILL)])
    stops = decide_surplus(known, ledger(*[LIVE] * 3, **tally), pods(old, failing, unscheduled), observed, stopping)
    assert [(each.pod.index, each.why) for each in stops] == stopped
