"""The line that a managed Job gets, from plans of its MemoryAwareJob."""

import pytest

from memoryaware.jobs.adoption.last_failure import last_failure_of
from memoryaware.views.job import JobView
from support.manifests import container, job
from support.planned import planned


@pytest.mark.parametrize(
    ("spec", "happens", "line"),
    [
        ({}, lambda run: run.end(), None),
        ({}, lambda run: run.oom(), "OOMKilled at 64Mi; retried with 128Mi"),
        ({}, lambda run: (run.oom(), run.end()), "OOMKilled at 64Mi; retried with 128Mi"),
        ({"memory": {"max": "64Mi"}}, lambda run: run.oom(), "OOMKilled at 64Mi; not raised: it is at its ceiling"),
        ({"backoffLimit": 1}, lambda run: run.end(code=3), "ApplicationError (exit code 3) at 64Mi; retried"),
        (
            {"backoffLimit": 0},
            lambda run: run.end(code=3),
            "ApplicationError (exit code 3) at 64Mi; not retried: BackoffLimitExceeded",
        ),
    ],
)
def test_it_names_the_cause_the_sizes_and_what_was_done(spec, happens, line):
    manifest = job(container("true", "64Mi"))
    run = planned(manifest | {"spec": manifest["spec"] | spec})
    happens(run.wait(5))
    failure = last_failure_of(JobView(run.body))
    assert (failure and failure.what) == line
