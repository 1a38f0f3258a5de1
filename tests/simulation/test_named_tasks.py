"""The promises also hold for named tasks, whose jobs start pods while their status is put off."""

import logging

from memoryaware.jobs import plan
from memoryaware.jobs.rules import deferral
from support import manifests
from support.simulated.world import run_schedule


def test_the_promises_hold_while_the_status_is_put_off(monkeypatch, caplog):
    caplog.set_level(logging.ERROR, "memoryaware")
    unnamed, without_status, early_pods = manifests.job, plan._plan_without_status, []

    def named(*containers, completions, **spec):
        sizes = ({}, {"memory": "90Mi", "inputSize": 2}, {"inputSize": 1})
        return unnamed(*containers, tasks=[{"name": f"t{at}", **sizes[at % 3]} for at in range(completions)], **spec)

    def counting(context):
        planned = without_status(context)
        early_pods.extend(planned.creates if planned else ())
        return planned

    monkeypatch.setattr(manifests, "job", named)
    monkeypatch.setattr(plan, "_plan_without_status", counting)
    # These few tasks then wait as long as thousands would.
    monkeypatch.setattr(deferral, "_SMALLEST_BYTES", 1)
    monkeypatch.setattr(deferral, "_BYTES_PER_SECOND_OF_DELAY", 25)
    for seed in range(50):
        run_schedule(seed)
    assert len(early_pods) > 10
