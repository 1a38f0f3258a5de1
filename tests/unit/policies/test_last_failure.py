"""The line that a policy leaves on a Job."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.accounting.last_failure import MAX_LENGTH, Amount, pod_failure, read_last_failure
from memoryaware.api.causes import Cause
from memoryaware.api.quantity import MI
from memoryaware.policies.policies import JobFacts
from unit.diagnosis.pods import exited, oom
from unit.policies.namespace import Namespace, container, job_pod, policy

_EXACTLY = {"cpu": "1", "memory": "100Mi"}
GUARANTEED = {"containers": [container(resources={"requests": _EXACTLY, "limits": _EXACTLY})]}


def line_after(state, in_force=None, retries=6, **spec):
    space = Namespace(in_force, job=JobFacts(retries=retries))
    space.run(job_pod(**spec), state)
    return space.note and space.note.failure.what


def with_reason(state, **fields):
    return {"terminated": state["terminated"] | fields}


@pytest.mark.parametrize(
    ("state", "options", "line"),
    [
        (oom(), {}, "OOMKilled at 100Mi; its next pod gets 200Mi"),
        (oom(), {"retries": 0}, "OOMKilled at 100Mi; its next run gets 200Mi"),
        (oom(), {"in_force": policy("Observe")}, "OOMKilled at 100Mi; Assist would give 200Mi"),
        (oom(), {"in_force": policy(max="100Mi")}, "OOMKilled at 100Mi; not raised: it is at its ceiling"),
        (with_reason(oom(), exitCode=0), {}, "OOMKilled at 100Mi, reported as success; its next run gets 200Mi"),
        (exited(137), {}, "Killed (suspected) at 100Mi; its next pod gets 200Mi"),
        (exited(137), {"in_force": policy(maxGuesses=0)}, "Killed (suspected) at 100Mi; not raised: no guesses left"),
        (
            with_reason(exited(3), message="password=hunter2"),
            {},
            "ApplicationError (exit code 3) at 100Mi; not raised: no sign that memory would help",
        ),
        (
            oom(),
            {"retries": 0, "priority": 9} | GUARANTEED,
            "OOMKilled at 100Mi; a raise could harm others: write 200Mi",
        ),
        (exited(0), {}, None),
    ],
)
def test_it_names_the_cause_the_sizes_and_what_was_done(state, options, line):
    assert line_after(state, **options) == line


@given(st.sampled_from(Cause), st.integers(0, 1 << 22), st.booleans(), st.text(max_size=200), st.booleans())
def test_it_fits_what_kubectl_describe_shows_and_reads_back(cause, size, flag, step, is_past):
    failure = pod_failure(1e9, cause, Amount(size * MI, flag), step, is_suspected=flag, is_false_success=flag)
    failure = failure._replace(is_past=is_past)
    read = read_last_failure(str(failure))
    assert len(str(failure)) <= MAX_LENGTH and str(failure).isprintable()
    assert (read.at, read.is_past, read.is_false_success) == (failure.at, is_past, flag)
    assert read.outranks(failure) and failure.outranks(read)


@pytest.mark.parametrize("annotation", ["", "mine", "2026-01-01 is when", "0001-01-01T00:00:00Z x"])
def test_what_someone_else_wrote_there_is_no_failure(annotation):
    assert read_last_failure(annotation) is None
