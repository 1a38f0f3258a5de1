"""Real programs under a policy, with the node agent. One release serves all of these tests."""

import copy
from types import SimpleNamespace

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI, parse_bytes
from support import programs
from support.policies import PolicySpace, limit_of, raised, serving, task_pod
from testbed import wait_for
from unit.agent.sites import is_ready, report_on

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
FILLS_SHM = {"image": programs.IMAGE, "command": ["dd", "if=/dev/zero", "of=/dev/shm/batch", "bs=1M", "count=99"]}
SHM_VOLUME = {"volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}]}
SHM_MOUNT = {"volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}]}


@pytest.fixture(scope="module")
def site(embedded, crds):
    programs.load_images(embedded)
    spaces = {each: PolicySpace(embedded, each) for each in ("follow", "retry", "leave", "lower")}
    with serving(embedded, list(spaces.values()), agent={"enabled": True}) as release:
        spaces["follow"].enable(max="1Gi")
        # For counting retries. A runtime that is the first to read its own files may come near enough to be grown.
        spaces["retry"].enable(max="1Gi", growInPlace=False)
        spaces["leave"].enable(heap="Leave", shm="Leave", growInPlace=False)
        spaces["lower"].enable(max="1Gi", shrink="RequestsAndLimits")
        wait_for(lambda: is_ready(release), 300, "the agent to be ready")
        yield SimpleNamespace(**spaces)


def in_a_script(space, name, line):
    """A pod's fields for a command line that it does not show, as with an image's own entrypoint."""
    space.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"start": line}})
    return {
        "pod": {"volumes": [{"name": "script", "configMap": {"name": name}}]},
        "volumeMounts": [{"name": "script", "mountPath": "/script"}],
        "command": ["sh", "/script/start"],
    }


def tries(space, pod, most):
    """Until one succeeds. Each comes with what was said of it."""
    ended = []
    while len(ended) < most:
        done = space.run_pod(pod)
        succeeded = done["status"]["phase"] == "Succeeded"
        ended.append((done, space.wait_for_event(done, "Rescued" if succeeded else "RuntimeOutOfMemory")))
        if succeeded:
            break
    return ended


def log_of(space, pod):
    return space.api.get(space.path("v1", "Pod", pod["metadata"]["name"]) + "/log")


@pytest.mark.parametrize("options", [{"_JAVA_OPTIONS": "-Dteam=genomics"}, {"OTHER": "1"}], ids=["kept", "none"])
def test_a_jvms_hidden_flag_is_overruled_and_options_from_env_from_are_kept(site, options):
    space, name = site.retry, f"hidden-{len(str(options))}"
    space.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": options})
    java = programs.java(150, "-Xms96m -Xmx96m")
    fields = java | in_a_script(space, name, java["command"][2]) | {"envFrom": [{"secretRef": {"name": name}}]}
    pods = [pod for pod, _ in tries(space, task_pod(name, "", "256Mi", **fields), 3)]
    assert [limit_of(each) for each in pods] == ["256Mi", "512Mi", "1Gi"]
    assert f"held 150 MiB, for {'genomics' if '_JAVA_OPTIONS' in options else 'null'}" in log_of(space, pods[-1])
    space.wait_until_raised(task_pod(name, "", "256Mi", run="2", **fields), "1Gi")
    tomorrow = space.run_pod(task_pod(name, "", "256Mi", run="2", **fields))
    assert (tomorrow["status"]["phase"], raised(tomorrow)["inner"][0]["sizeMi"]) == ("Succeeded", 768)


def test_nodes_flag_follows_in_a_variable(site):
    env = [{"name": "NODE_OPTIONS", "value": "--max-old-space-size=96 --no-warnings"}]
    *_, (last, said) = tries(site.retry, task_pod("node", "", "256Mi", env=env, **programs.node(150)), 2)
    assert last["spec"]["containers"][0]["env"][0]["value"] == "--max-old-space-size=192 --no-warnings"
    assert said == "The task succeeded with 512Mi instead of 256Mi and a heap of 192Mi."


def test_a_heap_that_was_grown_in_vain_is_not_grown_again_and_the_advice_works(site):
    space = site.retry

    def pod(heap):
        line = f"exec node --max-old-space-size={heap} -e '{programs.JAVASCRIPT}' 100"
        fields = in_a_script(space, f"vain-{heap}", line)
        return task_pod("vain", "", "160Mi", image=programs.IMAGE, **fields)

    ended = tries(space, pod(32), 4)
    assert [limit_of(each) for each, _ in ended] == ["160Mi", "320Mi", "640Mi", "640Mi"]
    assert "Raise the --max-old-space-size that the image's own script passes" in ended[-1][1]
    assert space.run_pod(pod(200))["status"]["phase"] == "Succeeded"


@pytest.mark.parametrize(
    ("written", "advice", "followed"),
    [
        (programs.java(130, "-Xmx96m"), "Raise that flag and the limit together", programs.java(130, "-Xmx192m")),
        (programs.java(130, "-Xmx96m"), "-XX:MaxRAMPercentage=75", programs.java(130, "-XX:MaxRAMPercentage=75")),
        (
            programs.java(1, "-XX:MaxMetaspaceSize=2m"),
            "-XX:MaxMetaspaceSize",
            programs.java(1, "-XX:MaxMetaspaceSize=64m"),
        ),
        (
            programs.node(130, "--max-old-space-size=64"),
            "Raise that flag and the limit together",
            programs.node(130, "--max-old-space-size=192"),
        ),
        (FILLS_SHM, "an emptyDir with medium: Memory", FILLS_SHM | SHM_MOUNT | {"pod": SHM_VOLUME}),
    ],
    ids=["xmx", "percentage", "metaspace", "node", "shm"],
)
def test_under_leave_the_advice_works_when_it_is_followed(site, request, written, advice, followed):
    space, name = site.leave, request.node.callspec.id
    failed = space.run_pod(task_pod(name, "", "320Mi", **written))
    assert advice in wait_for(lambda: " ".join(space.events(failed).values()), 90, "an Event")
    mended = space.run_pod(task_pod(name, "", "640Mi" if "limit" in advice else "320Mi", **followed))
    assert (mended["status"]["phase"], raised(mended)) == ("Succeeded", None)


@pytest.mark.kubernetes(33)
def test_a_thrashing_program_is_named_and_grown_until_it_finishes(site):
    job = site.follow.run(programs.mapped_file("thrashes", "64Mi", 90, 2_000_000))
    assert "its limit of 64Mi pushed out" in site.follow.wait_for_event(job.get(), "Thrashing")
    job.succeed(200)
    assert [limit_of(each) for each in job.pods()] == ["128Mi"]


@pytest.mark.kubernetes(33)
def test_a_killed_child_grows_the_pod_at_once_and_its_hang_is_named(site):
    space, source = site.follow, "import multiprocessing; multiprocessing.Pool(1).apply(eval, ['len(b\"x\" * 2**29)'])"
    job = space.run(programs.job("hangs", "64Mi", programs.python(source)))
    assert "may wait for ever" in space.wait_for_event(job.get(), "OOMKilled")
    assert "128Mi instead of 64Mi" in space.wait_for_event(job.get(), "GrownInPlace")
    explained = space.kubectl("maj", "explain", f"job/{job.name}").stdout
    assert "OOMKilled" in explained and "Running (Confirmed)" not in explained


def test_a_lowered_limit_still_holds_a_mapped_file(site):
    space = site.lower
    written = programs.mapped_file("index", "1Gi", 200, 3_000_000)["spec"]["template"]["spec"]

    def run(number):
        pod = task_pod("index", run=str(number))
        pod["spec"] = copy.deepcopy(written)
        pod["spec"]["containers"][0]["name"] = "base"
        return pod

    # A limit is lowered from the eighth peak on, and successes are recorded in batches.
    ended = (space.run_pod(run(number)) for number in range(24))
    lowered = next((each for each in ended if limit_of(each) != "1Gi"), None)
    assert lowered, space.api.get(space.path(names.API_VERSION, names.PROFILE_KIND))["items"][0]["status"]["containers"]
    report = report_on(lowered)["containers"]["base"]
    assert lowered["status"]["phase"] == "Succeeded" and 400 * MI < parse_bytes(limit_of(lowered)) < 1024 * MI
    assert report["peak"] < 190 * MI < report["mapped"] and "thrashingAt" not in report
