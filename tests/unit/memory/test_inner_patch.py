"""What a larger heap or /dev/shm changes in a pod's spec. Containers are written at 256Mi."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api.inner import JVM, NODE, SHM, InnerLimit
from memoryaware.api.quantity import MI
from memoryaware.api.spec import Memory
from memoryaware.memory import holds_more_than_sizes, with_inner, without_inner
from memoryaware.views.heaps import heap_flags, in_force
from unit.memory.workloads import size

SHM_MOUNT = {"name": "memoryaware-shm", "mountPath": "/dev/shm"}


def env(**variables):
    return {"env": [{"name": name, "value": value} for name, value in variables.items()]}


def args(*words):
    return {"args": list(words)}


def spec_of(fields, **pod):
    return {"containers": [{"name": "main", **fields}], **pod}


def patched(spec, kind, size_mi, limit=512, by_variable=False, **memory):
    """For an inner limit that was meant for 512Mi, in a pod that gets `limit`."""
    inner = InnerLimit(container="main", kind=kind, size_mi=size_mi, limit_mi=512, by_variable=by_variable)
    before = json.dumps(spec)
    result = with_inner(spec, size(256), size(limit), [inner], Memory(max="8Gi", **memory))
    assert json.dumps(spec) == before
    assert without_inner(*result) == spec
    assert holds_more_than_sizes(result.inner) == (result.spec != spec)
    return result.spec


@pytest.mark.parametrize(
    ("kind", "written", "grown"),
    [
        (JVM, {"command": ["java", "-Xmx128m", "Main"]}, {"command": ["java", "-Xmx256m", "Main"]}),
        (JVM, args("-Xms128m", "-Xmx131072k"), args("-Xms256m", "-Xmx256m")),
        (JVM, args("-Xms32m", "-XX:MaxHeapSize=134217728"), args("-Xms32m", "-XX:MaxHeapSize=256m")),
        (JVM, args("java -Xmx64M A && java -Xmx128M B"), args("java -Xmx128m A && java -Xmx256m B")),
        (JVM, args('gatk --java-options "-Xmx128m" x'), args('gatk --java-options "-Xmx256m" x')),
        (JVM, args("sbt -J-Xmx128m"), args("sbt -J-Xmx256m")),
        (JVM, env(JAVA_OPTS="-Da=b -Xmx128m -ea"), env(JAVA_OPTS="-Da=b -Xmx256m -ea")),
        (JVM, args("-Xmx$(HEAP)m") | env(HEAP="128"), args("-Xmx256m") | env(HEAP="128")),
        (JVM, args("-Dmap.opts=-Xmx9g", "-Xmx128m"), args("-Dmap.opts=-Xmx9g", "-Xmx256m")),
        (
            JVM,
            args("executor") | env(SPARK_EXECUTOR_MEMORY="128m"),
            args("executor") | env(SPARK_EXECUTOR_MEMORY="256m"),
        ),
        (NODE, args("--max-old-space-size=128", "-Xmx1m"), args("--max-old-space-size=256", "-Xmx1m")),
        (NODE, env(NODE_OPTIONS="--max_old_space_size=128"), env(NODE_OPTIONS="--max_old_space_size=256")),
    ],
)
def test_a_flag_that_shows_grows(kind, written, grown):
    assert patched(spec_of(written), kind, 256) == spec_of(grown)


@pytest.mark.parametrize(
    "written",
    [
        args("-Xmx1.5g"),
        args("-Xmx128mb"),
        args("--no-Xmx128m"),
        args("java -Xmx$((SIZE * 2))m"),
        args("SIZE=900; java -Xmx${SIZE}m") | env(SIZE="128"),
        args("-Xmx$(MEMORYAWARE_HEAP_MIB)m") | env(MEMORYAWARE_HEAP_MIB="192", JAVA_TOOL_OPTIONS="-Xmx64m"),
        args("driver") | env(SPARK_EXECUTOR_MEMORY="128m"),
        args("-Xmx300m"),
        args(*["-Xmx128m"] * 17),
    ],
)
def test_what_is_not_understood_or_is_larger_already_stays(written):
    assert patched(spec_of(written), JVM, 256) == spec_of(written)


@pytest.mark.parametrize(("limit", "heap"), [(256, 128), (384, 192), (512, 256), (2048, 256)])
def test_the_heap_comes_from_the_limit_that_the_pod_gets(limit, heap):
    assert patched(spec_of(args("-Xmx128m")), JVM, 256, limit) == spec_of(args(f"-Xmx{heap}m"))


@pytest.mark.parametrize(
    ("kind", "written", "grown"),
    [
        (JVM, {}, env(_JAVA_OPTIONS="-Xms96m -Xmx384m")),
        (JVM, env(_JAVA_OPTIONS="-Da=b"), env(_JAVA_OPTIONS="-Da=b -Xms96m -Xmx384m")),
        (JVM, env(OPTS="-Xms96m -Xmx96m"), env(OPTS="-Xms384m -Xmx384m", _JAVA_OPTIONS="-Xms384m -Xmx384m")),
        (NODE, env(NODE_OPTIONS="-r ./a.js"), env(NODE_OPTIONS="-r ./a.js --max-old-space-size=384")),
    ],
)
def test_a_hidden_flag_is_overruled_by_a_variable(kind, written, grown):
    assert patched(spec_of(written), kind, 384, by_variable=True) == spec_of(grown)


def test_a_hidden_heap_is_not_set_to_less_than_it_may_have_been():
    assert patched(spec_of({}), JVM, 384, limit=300, by_variable=True) == spec_of({})


def test_options_from_a_config_map_or_a_secret_are_kept():
    sources = [
        {"configMapRef": {"name": "a"}},
        {"prefix": "NODE_", "secretRef": {"name": "b"}},
        {"prefix": "OTHER_", "secretRef": {"name": "c"}},
    ]
    (container,) = patched(spec_of({"envFrom": sources}), NODE, 384, by_variable=True)["containers"]
    copy = "MEMORYAWARE_WRITTEN_NODE_OPTIONS"
    assert container["env"] == [
        {"name": copy},
        {"name": copy, "valueFrom": {"configMapKeyRef": {"name": "a", "key": "NODE_OPTIONS", "optional": True}}},
        {"name": copy, "valueFrom": {"secretKeyRef": {"name": "b", "key": "OPTIONS", "optional": True}}},
        {"name": "NODE_OPTIONS", "value": f"$({copy}) --max-old-space-size=384"},
    ]


def test_the_runtimes_dev_shm_is_replaced_for_all_who_share_it():
    own = {"name": "own", "volumeMounts": [{"name": "disk", "mountPath": "/dev/shm/"}]}
    disk = {"name": "disk", "emptyDir": {}}
    spec = {"initContainers": [{"name": "first"}], "containers": [{"name": "main"}, own], "volumes": [disk]}
    assert patched(spec, SHM, 320, limit=400) == {
        "initContainers": [{"name": "first", "volumeMounts": [SHM_MOUNT]}],
        "containers": [{"name": "main", "volumeMounts": [SHM_MOUNT]}, own],
        "volumes": [disk, {"name": "memoryaware-shm", "emptyDir": {"medium": "Memory", "sizeLimit": "208Mi"}}],
    }


def mounted(**source):
    return spec_of({"volumeMounts": [{"name": "v", "mountPath": "/dev/shm"}]}, volumes=[{"name": "v", **source}])


def test_a_memory_volume_gets_a_larger_size_limit():
    written, grown = (mounted(emptyDir={"medium": "Memory", "sizeLimit": each}) for each in ("100Mi", "356Mi"))
    assert patched(written, SHM, 356) == grown


@pytest.mark.parametrize(
    "spec",
    [
        mounted(emptyDir={"medium": "Memory"}),
        mounted(emptyDir={"medium": "Memory", "sizeLimit": "1Gi"}),
        mounted(emptyDir={"sizeLimit": "100Mi"}),
        mounted(hostPath={"path": "/dev/shm"}),
        spec_of({}, hostIPC=True),
        spec_of({}, volumes=[{"name": "memoryaware-shm", "emptyDir": {}}]),
    ],
)
def test_any_other_dev_shm_stays(spec):
    assert patched(spec, SHM, 356) == spec


def test_leave_changes_nothing():
    spec = spec_of(args("-Xmx128m"))
    assert patched(spec, JVM, 256, heap="Leave") == patched(spec, SHM, 320, shm="Leave") == spec


FLAGS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["-Xmx", "-Xms", "-XX:MaxHeapSize=", "--max-old-space-size=", "-Xss", "-Xmn"]),
    st.sampled_from(["0", "8", "64", "128", "200", "4096", "1.5", "$X"]),
    st.sampled_from(["m", "m", "", "", "M", "k", "g", "x"]),
)
WORDS = st.lists(st.one_of(FLAGS, st.sampled_from("   ;\"'\n"), st.text(max_size=4)), max_size=8).map("".join)
LINES = st.one_of(WORDS, st.lists(FLAGS, max_size=4).map(" ".join))
VARIABLES = st.dictionaries(st.sampled_from(["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "NODE_OPTIONS", "OPTS"]), LINES)
A_HEAPS_NUMBER = re.compile(r"(-Xmx|-Xms|-XX:MaxHeapSize=|--max-old-space-size=)\d+[kmgtKMGT]?")


@given(st.lists(LINES, max_size=3), VARIABLES, st.sampled_from([JVM, NODE]), st.integers(1, 512), st.integers(256, 999))
def test_only_the_flags_numbers_change_and_the_runtime_still_starts(words, variables, kind, heap, limit):
    written = args(*words) | env(**variables)
    spec = patched(spec_of(written), kind, heap, limit)
    assert A_HEAPS_NUMBER.sub(r"\1", json.dumps(spec)) == A_HEAPS_NUMBER.sub(r"\1", json.dumps(spec_of(written)))
    before, after = heap_flags(written, kind), heap_flags(spec["containers"][0], kind)
    for old, new in zip(before, after, strict=True):
        assert old.size <= new.size <= max(old.size, limit * MI)
    for old, new in zip(before, after, strict=True):
        assert not old.is_minimum or old.size > in_force(before).size or new.size <= in_force(after).size
