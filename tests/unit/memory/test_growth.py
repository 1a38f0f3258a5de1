"""Growth, ceilings and starting sizes."""

from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from memoryaware.api.quantity import GI, MI, format_quantity, parse_bytes
from memoryaware.api.size import ContainerSize, Role, Size, size_of
from memoryaware.api.spec import Memory
from memoryaware.memory.ceilings import Ceiling, Measure, NamespaceRules, cap_of, namespace_rules
from memoryaware.memory.fitting import fit, is_consistent
from memoryaware.memory.growth import grow_limits, next_amount, parts_to_grow, raise_requests
from memoryaware.memory.initial import starting_size
from support.manifests import container


def rule(**fields):
    return Memory.model_validate({"max": "1Ti", **fields})


@pytest.mark.parametrize(
    ("amount", "fields", "expected"),
    [
        ("2Gi", {}, "4Gi"),
        ("100Mi", {"factor": 1.1}, "110Mi"),
        ("1G", {"factor": 1.5}, "1431Mi"),
        ("2Gi", {"step": "512Mi"}, "2560Mi"),
        ("1Gi", {"step": "4Gi", "factor": 2}, "5Gi"),
        ("8Gi", {"step": "1Gi", "factor": 2}, "16Gi"),
        ("1Mi", {"factor": 1.1}, "2Mi"),
    ],
)
def test_next_amount(amount, fields, expected):
    assert format_quantity(next_amount(parse_bytes(amount), rule(**fields))) == expected


def test_a_pods_total_follows_kubernetes_rule():
    before, after = (container("", size, name=size, restartPolicy="Always") for size in ("10Mi", "20Mi"))
    spec = {"initContainers": [before, container("", "100Mi", name="init"), after], "overhead": {"memory": "1Mi"}}
    assert size_of(spec | {"containers": [container("", "50Mi")]}).total_limit == 111 * MI
    assert size_of(spec | {"containers": [container("", "90Mi")]}).total_limit == 121 * MI


@st.composite
def sizes(draw):
    roles = [
        *draw(st.lists(st.sampled_from([Role.INIT, Role.SIDECAR]), max_size=2)),
        *[Role.MAIN] * draw(st.integers(1, 3)),
    ]
    containers = []
    for number, role in enumerate(roles):
        limit = draw(st.integers(2 * MI, 4 * GI))
        containers.append(ContainerSize(f"c{number}", role, draw(st.just(limit) | st.integers(MI, limit)), limit))
    return Size(tuple(containers))


rules = st.builds(rule, factor=st.none() | st.floats(1.1, 10), step=st.none() | st.integers(MI, GI))


@given(sizes(), rules, st.integers(0, 20 * GI), st.data())
def test_growth_touches_one_container_keeps_its_class_and_ends_exactly_at_the_cap(size, memory, room, data):
    cap, victim = cap_of(size.total_limit + room, None), data.draw(st.sampled_from(size.containers))
    assume(memory.factor or not memory.step or memory.step > 100 * MI)
    while (fitted := fit(size, grow_limits(size, {victim.name: 0}, memory), (cap,))).grew:
        before, size = size, fitted.size
        grown = size.container(victim.name)
        assert size.with_container(before.container(victim.name)) == before
        assert grown.limit > before.container(victim.name).limit and size.total_limit <= cap.amount
        assert (grown.request == grown.limit) == (victim.request == victim.limit)
        assert Fraction(grown.request, grown.limit) >= Fraction(victim.request, victim.limit) * Fraction(99, 100)
    assert (size.total_limit, fitted.ceiling) == (cap.amount, cap)


@given(sizes(), rules, st.lists(st.tuples(st.sampled_from(Measure), st.integers(0, 8 * GI)), max_size=3), st.booleans())
def test_a_fitted_size_is_under_every_ceiling(size, memory, extras, has_pod_level):
    if has_pod_level:
        size = size._replace(pod_request=size.total_request, pod_limit=size.total_limit)
    ceilings = tuple(Ceiling(size.total_limit + extra, measure, "", "") for measure, extra in extras)
    names = frozenset(each.name for each in size.containers)
    wanted = grow_limits(size, parts_to_grow(size, dict.fromkeys(names, 0), names), memory)
    fitted = fit(size, wanted, ceilings)
    assert is_consistent(fitted.size) and all(each.holds(fitted.size) for each in ceilings)
    assert (fitted.size == wanted) == (fitted.ceiling is None)


@pytest.mark.parametrize(
    ("limit", "used", "raised"), [(0, 700, 880), (4096, 700, 880), (800, 700, 800), (4096, 0, 200)]
)
def test_an_eviction_raises_only_the_request(limit, used, raised):
    size = Size((ContainerSize("main", Role.MAIN, 100 * MI, limit * MI),))
    assert raise_requests(size, {"main": used * MI}, rule()).containers[0][2:] == (raised * MI, limit * MI)


@pytest.mark.parametrize(
    ("written", "namespace", "cap", "expected"),
    [
        ((None, None), {}, "16Gi", ("512Mi", "1Gi")),
        ((None, "2Gi"), {}, "16Gi", ("2Gi", "4Gi")),
        ((None, "2Gi"), {}, "3Gi", ("2Gi", "3Gi")),
        ((None, None), {}, "200Mi", ("100Mi", "200Mi")),
        (("64Mi", None), {}, "16Gi", ("64Mi", "64Mi")),
        ((None, None), {"default_limit": 300 * MI, "default_request": 100 * MI}, "16Gi", ("100Mi", "300Mi")),
    ],
)
def test_missing_limits_are_filled(written, namespace, cap, expected):
    size = size_of({"containers": [container("", *written)]})
    (main,) = starting_size(size, None, NamespaceRules(**namespace), cap_of(parse_bytes(cap), None), GI).size.containers
    assert (format_quantity(main.request), format_quantity(main.limit)) == expected


@pytest.mark.parametrize(
    ("scope", "pod", "applies"),
    [
        ({}, {}, True),
        ({"scopes": ["Terminating"]}, {}, False),
        ({"scopes": ["Terminating"]}, {"activeDeadlineSeconds": 5}, True),
        ({"scopes": ["BestEffort"]}, {}, False),
        (
            {
                "scopeSelector": {
                    "matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}]
                }
            },
            {},
            False,
        ),
    ],
)
def test_only_a_quota_whose_scope_holds_the_pod_is_a_ceiling(scope, pod, applies):
    quota = {"metadata": {"name": "team"}, "spec": {"hard": {"limits.memory": "1Gi"}, **scope}}
    assert bool(namespace_rules([], [quota], pod).ceilings) == applies
