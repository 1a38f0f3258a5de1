"""The size that a pod is admitted with."""

import json
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.api import names
from memoryaware.api.policy_record import ContainerNeed, TaskNeed
from memoryaware.api.quantity import MI
from memoryaware.diagnosis import NodeRoom
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.policies import JobFacts, policy_for
from memoryaware.policies.triage import evident_need
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import exited, marked, oom
from unit.policies.namespace import Namespace, container, job_pod, limit_range, mi, pod, policy, quota

HEAP_ERROR = 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space'
GPU_ERROR = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


def of(*containers, **spec):
    return job_pod("run-1", None, "etl", *containers, **spec)


def node(room_mi):
    return lambda _: NodeRoom("big", room_mi * MI, 0)


def retry_of(body, state=None, in_force=None, name=None, **bounds):
    space = Namespace(in_force or policy(factor=4), Bounds(**bounds))
    space.run(body, state or oom(), name)
    return space.admit(body)


@pytest.mark.parametrize(
    ("body", "around", "expected"),
    [
        (of(), {}, (400, 400)),
        (of(container(request="50Mi")), {}, (200, 400)),
        (of(), {"in_force": policy(step="30Mi")}, (130, 130)),
        (of(restartPolicy="OnFailure"), {"in_force": policy()}, (200, 200)),
        (of(), {"in_force": policy("Observe")}, (100, 100)),
        (of(), {"in_force": policy(max="150Mi")}, (150, 150)),
        (of(), {"in_force": policy(max="64Mi", shrink="RequestsAndLimits")}, (100, 100)),
        (of(container("helper", "60Mi"), container()), {"in_force": policy(max="200Mi")}, (140, 140)),
        (of(overhead={"memory": "50Mi"}), {"in_force": policy(max="200Mi")}, (150, 150)),
        (of(container(limit=None, request="100Mi")), {}, (400, 0)),
        (of(), {"limit_ranges": [limit_range(max="250Mi")]}, (250, 250)),
        (of(container("a", "60Mi"), container()), {"limit_ranges": [limit_range("Pod", max="250Mi")]}, (190, 190)),
        (of(), {"quotas": [quota("limits.memory", "1Gi", "800Mi")]}, (224, 224)),
        (of(container(request="50Mi")), {"quotas": [quota("requests.memory", "1Gi", "924Mi")]}, (100, 200)),
        (of(), {"quotas": [quota("memory", "1Gi", "1000Mi")]}, (100, 100)),
        (of(), {"quotas": [quota("memory", "1Gi", "1000Mi", scopes=["Terminating"])]}, (400, 400)),
        (of(), {"quotas": [quota("memory", "1Gi", "1000Mi", scopes=["CrossNamespacePodAffinity"])]}, (100, 100)),
        (of(), {"largest_node": node(300)}, (400, 400)),
        (of(), {"largest_node": node(300), "in_force": replace(policy(factor=4), can_resize_down=False)}, (300, 300)),
        (of(nodeName="big"), {"largest_node": node(300)}, (300, 300)),
        (of(resources={"requests": {"memory": "100Mi"}, "limits": {"memory": "150Mi"}}), {}, (400, 400)),
        (
            of(resources={"requests": {"memory": "100Mi"}}),
            {"limit_ranges": [limit_range(maxLimitRequestRatio=2)]},
            (400, 400),
        ),
        (of(container(limit=None), resources={"limits": {"memory": "150Mi"}}), {}, (0, 0)),
    ],
)
def test_a_retry_is_raised_as_far_as_is_safe(body, around, expected):
    admitted = retry_of(body, **around)
    assert mi(admitted) == expected
    assert admitted["spec"].get("resources", {}).keys() == body["spec"].get("resources", {}).keys()


@pytest.mark.parametrize(
    ("state", "more", "limit"),
    [
        (exited(1), {}, 100),
        (exited(1, log=GPU_ERROR), {}, 100),
        (exited(137), {"conditions": marked("PreemptionByScheduler")}, 100),
        (exited(137), {}, 200),
        (exited(1, log=HEAP_ERROR), {}, 200),
        (oom(0), {}, 200),
    ],
)
def test_only_a_lack_of_memory_raises(state, more, limit):
    space = Namespace()
    space.run(of(), state, **more)
    assert mi(space.admit(of()))[1] == limit


def test_a_suspicion_is_followed_only_so_far_even_across_runs():
    space = Namespace()
    runs = ["a"] * 4 + ["b"] * 2 + ["c"]
    assert [mi(space.run(job_pod(run), exited(137)))[1] for run in runs] == [100, 200, 400, 400, 400, 400, 400]
    assert "guesses are used up" in space.note.message


def test_a_guess_that_fails_the_same_way_is_doubted():
    space, doubted = Namespace(), []
    for _ in range(3):
        space.run(of(), exited(137))
        doubted.append("probably not memory" in space.note.message)
    assert doubted == [False, True, True]


def test_a_bare_137_after_a_confirmed_kill_is_no_guess():
    space = Namespace(policy(maxGuesses=0))
    assert [mi(space.run(of(), state))[1] for state in (oom(), *[exited(137)] * 3)] == [100, 200, 400, 800]
    assert "like an earlier one" in space.note.message and "not memory" not in space.note.message


def test_only_the_container_that_ran_short_is_raised_and_its_other_resources_stay():
    loader = container("load", "50Mi")
    loader["resources"]["limits"]["nvidia.com/gpu"] = "1"
    admitted = retry_of(of(initContainers=[loader]), name="load")
    assert (mi(admitted, "load"), mi(admitted, "main")) == ((200, 200), (100, 100))
    assert admitted["spec"]["initContainers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"


def test_what_the_engine_raised_itself_is_never_lowered():
    space = Namespace()
    space.run(of(), oom())
    assert space.admit(larger := of(container(limit="2Gi"))) == larger


def test_a_second_call_counts_an_injected_container_and_does_not_grow_again():
    space = Namespace(policy(factor=4, max="400Mi"))
    space.run(of(), oom())
    first = space.admit(of())
    assert space.admit(first) == first
    first["spec"]["containers"].insert(0, container("istio-proxy", "64Mi"))
    second = space.admit(first)
    assert mi(second) == (336, 336)
    assert json.loads(second["metadata"]["annotations"][names.RAISED_ANNOTATION])["written"]["main"]["limit"] == "100Mi"


def test_a_copy_of_an_old_raised_pod_runs_as_it_is_written():
    space = Namespace()
    space.run(of(), oom())
    copied = space.admit(of())
    space.profiles, space.now = {}, space.now + 3600
    admitted = space.admit(copied)
    assert mi(admitted) == (200, 200) and names.RAISED_ANNOTATION not in admitted["metadata"]["annotations"]


def test_a_retry_is_raised_before_the_profile_is_written():
    space = Namespace()
    killed = space.ended(of(), oom(), phase="Running")
    assert mi(space.admit(of(), evident_need(space.subject(killed), space.now))) == (200, 200)
    assert evident_need(space.subject(space.ended(of(), exited(137))), space.now) is None


def test_parallel_pods_that_look_alike_grow_once_a_round_and_all_their_retries_are_raised():
    space = Namespace()
    for limit in (100, 200):
        pods = [space.admit(of()) for _ in range(3)]
        assert [mi(each)[1] for each in pods] == [limit] * 3
        space.record(*(space.ended(each, oom()) for each in pods))
    assert [space.attempt(of(), 350) for _ in range(3)] == [400] * 3


def test_a_greedy_index_is_remembered_for_the_next_run_and_many_greedy_ones_raise_all():
    space = Namespace()
    needs = [50, 350, 50, 50, 50]
    assert [space.finish(job_pod("a", index), need) for index, need in enumerate(needs)][1] == [100, 200, 400]
    assert [space.attempt(job_pod("b", index), need) for index, need in enumerate(needs)] == [100, 400, 100, 100, 100]

    space = Namespace()
    tries = [space.finish(job_pod("a", index), 350) for index in range(60)]
    assert tries[:3] == [[100, 200, 400], [100, 400], [100, 400]] and tries[3:] == [[400]] * 57


def test_a_size_that_worked_is_not_gambled_on():
    space = Namespace()
    space.finish(job_pod("first"), 3500)
    assert {space.attempt(job_pod(f"run-{number}"), 3500) for number in range(50)} == {6400}


def test_without_learning_only_retries_are_raised():
    space = Namespace(policy(learnFromSiblings=False))
    assert [space.finish(job_pod(run), 150) for run in "ab"] == [[100, 200]] * 2


@pytest.mark.parametrize(
    ("shrink", "lowers_request", "lowers_limit"),
    [("None", False, False), ("Requests", True, False), ("RequestsAndLimits", True, True)],
)
def test_nothing_is_lowered_unless_shrink_says_so(shrink, lowers_request, lowers_limit):
    space = Namespace(policy(shrink=shrink, agent=True))
    for run in range(9):
        admitted = space.admit(job_pod(f"run-{run}", None, "etl", container(limit="4Gi")))
        report = {"containers": {"main": {"peak": 200 * MI, "mapped": MI}}, "final": True}
        admitted["metadata"]["annotations"][names.REPORT_ANNOTATION] = json.dumps(report)
        space.record(space.ended(admitted, exited(0)))
    request, limit = mi(admitted)
    assert (200 < request < 4096, 200 < limit < 4096) == (lowers_request, lowers_limit) and limit <= 4096


@pytest.mark.parametrize(
    ("body", "job"),
    [
        (pod(restartPolicy="Always"), None),
        (pod(annotations={names.IGNORE_ANNOTATION: "true"}), None),
        (pod(labels={names.JOB_UID_LABEL: "1"}), None),
        (job_pod(), JobFacts(ignored=True)),
    ],
)
def test_these_are_not_a_policys_business(body, job):
    assert Namespace(job=job).subject(body) is None


def test_of_the_policies_that_match_the_first_by_name_applies():
    no_gpu = {
        "matchExpressions": [
            {"key": "gpu", "operator": "DoesNotExist"},
            {"key": "tier", "operator": "NotIn", "values": ["ci"]},
        ]
    }
    policies = [policy(name="c", selector=no_gpu), policy(name="b", selector={"matchLabels": {"team": "x"}})]
    chosen = [policy_for(policies, labels, "job/etl") for labels in ({}, {"team": "x"}, {"gpu": "1"}, {"tier": "ci"})]
    assert [each and each.name for each in chosen] == ["c", "b", None, None]


@pytest.mark.parametrize(
    ("body", "growable"),
    [
        (of(), "main"),
        (of(container(limit="8Gi")), None),
        (of(container(limit=None)), None),
        (of(container(args=["java", "-Xmx64m"])), "main"),
        (of(container(args=["java", "-XX:MaxRAMPercentage=75"])), None),
        (of(container(resizePolicy=[{"resourceName": "memory", "restartPolicy": "RestartContainer"}])), None),
        (pod(labels={"kueue.x-k8s.io/podset": "main"}), None),
    ],
)
def test_the_agent_is_told_what_may_grow(body, growable):
    metadata = Namespace(policy(agent=True)).admit(body)["metadata"]
    assert metadata["labels"][names.POLICY_LABEL] == "default"
    assert metadata["annotations"].get(names.GROWABLE_ANNOTATION) == growable


_bytes = st.integers(1, 1 << 33) | st.integers(1, 2048).map(lambda each: each * MI)
_strings = st.dictionaries(
    st.sampled_from(
        [names.RAISED_ANNOTATION, names.GROWABLE_ANNOTATION, names.POLICY_LABEL, "dag_id", "task_id", "a/~b"]
    ),
    st.text(max_size=8),
)


@st.composite
def _containers(draw, name):
    """As the API server hands one to a webhook: with defaults applied, and empty maps left out."""
    request, limit = sorted((draw(_bytes), draw(_bytes)))
    shape = draw(st.sampled_from(["both", "equal", "request", "zero", "none"]))
    amounts = {"both": (request, limit), "equal": (limit, limit), "request": (request, None), "zero": (0, limit)}
    pairs = zip(("requests", "limits"), amounts.get(shape, (None, None)), strict=True)
    resources = {key: {"memory": str(amount), "cpu": "1"} for key, amount in pairs if amount is not None}
    sidecar = {"restartPolicy": "Always"} if name == "sidecar" else {}
    return {"name": name, **sidecar, **({"resources": resources} if resources or draw(st.booleans()) else {})}


@st.composite
def _pods(draw):
    metadata = {"generateName": "p-"} | {key: value for key in ("labels", "annotations") if (value := draw(_strings))}
    spec = {
        "restartPolicy": "Never",
        "containers": [draw(_containers(name)) for name in "abc"[: draw(st.integers(1, 3))]],
    }
    if inits := draw(st.lists(st.sampled_from(["init", "sidecar"]), unique=True)):
        spec["initContainers"] = [draw(_containers(name)) for name in inits]
    if draw(st.integers(0, 3)) == 0:
        size = Pod({"spec": spec}).size_in_spec
        limit = max(size.total_request, *(each.limit for each in size.containers)) + draw(_bytes)
        spec["resources"] = {"requests": {"memory": str(size.total_request or limit)}, "limits": {"memory": str(limit)}}
    return {"metadata": metadata, "spec": spec}


def _need(amounts):
    containers = [ContainerNeed(name=name, request=min(pair), limit=max(pair)) for name, pair in amounts.items()]
    return TaskNeed(task="t", at=0, reason="OOMKilled", containers=containers, unfinished=1)


_needs = st.dictionaries(
    st.sampled_from(["a", "b", "init", "sidecar", "(pod)"]), st.tuples(_bytes, _bytes), min_size=1
).map(_need)


@settings(max_examples=250)
@given(
    _pods(),
    _needs,
    st.lists(st.none() | _bytes, min_size=6, max_size=6),
    st.sampled_from([None, "1.5", "4"]),
    st.booleans(),
)
def test_any_pod_gets_a_patch_that_applies_and_keeps_it_admissible_or_none(body, need, spare, ratio, agent):
    """Each bound is set `spare` above what the pod needs as written."""
    before = Pod(body).size_in_spec
    written = [before.total_limit, max(each.reach for each in before.containers), before.total_limit]
    written += [before.total_limit, before.total_request, before.total_request]
    cap, each_max, pod_max, limits_left, requests_left, room = (
        1 << 45 if more is None else max(MI, amount + more // 4) for amount, more in zip(written, spare, strict=True)
    )
    ranges = [limit_range(max=each_max), limit_range("Pod", max=pod_max)]
    ranges += [limit_range(maxLimitRequestRatio=ratio)] if ratio else []
    quotas = [quota("limits.memory", limits_left + 7, 7), quota("requests.memory", requests_left + 7, 7)]
    space = Namespace(policy(max=cap, agent=agent), Bounds(ranges, quotas, lambda _: NodeRoom("n", room, 0)))

    admitted = space.admit(body, need)
    after = Pod(admitted).size_in_spec
    assert after.total_limit <= min(cap, pod_max, limits_left)
    assert after.total_request <= min(requests_left, room)
    assert after.pod_limit >= before.pod_limit and bool(after.pod_limit) == bool(before.pod_limit)
    assert before.pod_request <= after.pod_request <= after.pod_limit
    assert not before.pod_limit or after.at_once(lambda each: each.request) <= after.pod_request
    for old, new in zip(before.containers, after.containers, strict=True):
        assert old.request <= new.request <= new.reach <= each_max
        assert new.limit >= old.limit and bool(new.limit) == bool(old.limit)
        if ratio and old.limit <= old.request * Fraction(ratio):
            assert new.limit <= new.request * Fraction(ratio)
        if before.pod_limit:
            assert new.limit <= after.pod_limit
    assert Pod(space.admit(admitted, need)).size_in_spec == after, "a second call changes no size"


@pytest.mark.parametrize(
    "spec",
    [
        {"containers": []},
        {"containers": [container(), container()]},
        {"containers": [container(limit="100Mi", request="200Mi")]},
    ],
)
def test_a_pod_that_is_about_to_be_refused_is_left_for_the_api_server_to_explain(spec):
    body = pod() | {"spec": pod()["spec"] | spec}
    assert Namespace(policy(agent=True)).admit(body, _need({"main": (1 << 31, 1 << 31)})) == body


def test_a_pod_whose_annotations_are_full_is_left_alone():
    body = of()
    body["metadata"]["annotations"]["notes"] = "x" * (256 * 1024 - 20)
    assert retry_of(body) == body
