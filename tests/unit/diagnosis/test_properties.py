import copy
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.diagnosis import (
    Options,
    Remedy,
    diagnose,
    diagnose_lost,
    diagnose_refusal,
    needs,
    reserved_by_node,
    survey,
)
from unit.diagnosis.pods import NOW, container, exited, logged, node, oom, pod, seen
from unit.diagnosis.situations import ROWS

JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner, max_size=2),
    max_leaves=3,
)
EVIDENCE = st.sampled_from([evidence for evidence, _, _ in ROWS.values()])
LOOK_ALIKES = ("CUDA out of memory", "insufficient shared memory (shm)", "unable to create native thread")
MEMORY_WORDS = ("MemoryError", "Killed", "java.lang.OutOfMemoryError: Java heap space", "out of memory")


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@st.composite
def damaged(draw):
    evidence = draw(EVIDENCE)
    parts = copy.deepcopy([evidence.pod, list(evidence.events), evidence.node or node(), list(evidence.node_events)])
    for holder, key in draw(st.lists(st.sampled_from(list(slots(parts))), min_size=1, max_size=6)):
        if isinstance(holder, dict) and draw(st.booleans()):
            holder.pop(key, None)
        else:
            holder[key] = draw(JUNK)
    return replace(evidence, pod=parts[0], events=parts[1], node=parts[2], node_events=parts[3])


@settings(max_examples=600)
@given(damaged(), st.booleans())
def test_nothing_raises_whatever_is_missing_or_mistyped(evidence, accept):
    verdict = diagnose(evidence, Options(accept_zero_exit=accept))
    assert verdict.message.isprintable()
    assert bool(verdict.shortages) == verdict.more_memory_helps
    assert diagnose_lost(evidence).remedy is not Remedy.WAIT
    needs(evidence.pod, NOW)
    spec = evidence.pod.get("spec") if isinstance(evidence.pod, dict) else None
    survey(spec, [evidence.node], reserved_by_node([evidence.pod]))


@given(st.integers(0, 599), st.text())
def test_no_refusal_raises(status, message):
    diagnose_refusal(status, message)


@given(st.sampled_from(LOOK_ALIKES), st.lists(st.sampled_from(MEMORY_WORDS) | st.text(max_size=40)), st.data())
def test_look_alikes_never_grow(line, others, data):
    log = "\n".join(data.draw(st.permutations([line, *others])))
    code = data.draw(st.sampled_from([1, 134, 137, 139]))
    assert not diagnose(seen(logged(log, code)), Options(error_patterns=["memory"])).more_memory_helps


@given(st.sampled_from(["OutOfmemory", "DeadlineExceeded", "Terminated", "Preempting"]), st.sampled_from(MEMORY_WORDS))
def test_a_stop_by_the_kubelet_never_grows(reason, log):
    assert not diagnose(seen(pod("Failed", exited(137, log=log), reason=reason))).more_memory_helps


@given(EVIDENCE, st.sampled_from([oom(0), oom(), exited(1)]))
def test_a_killed_or_failed_container_is_never_a_success(evidence, state):
    subject, helper = copy.deepcopy(evidence.pod), container(state, "helper")
    subject["spec"]["containers"].append(helper["spec"])
    subject["status"]["containerStatuses"].append(helper["status"])
    for judge in (diagnose, diagnose_lost):
        assert judge(replace(evidence, pod=subject)).cause != "Completed"
