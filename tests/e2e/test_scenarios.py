"""Two days at work, from end to end. With -s they print what the user would read."""

import json

import pytest
import yaml

from support.manifests import as_batch_job, container, job
from support.spaces import history
from testbed import JVM, wait_for

pytestmark = pytest.mark.slow


def show(space, *args):
    text = space.kubectl(*args, check=False).stdout
    print(f"\n$ kubectl {' '.join(args)}\n{text[max(0, text.find('  Summary:')) :]}")
    return text


@pytest.mark.timeout(900)
def test_an_array_in_which_some_tasks_leak_some_have_bugs_and_a_node_is_drained(own_cluster):
    space = own_cluster()
    script = """case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in
      3-1|4-1|5-1|6-1) trap 'exit 0' TERM; sleep 3600 & wait ;;
      50-*|150-*) exec hog 200 ;;
      33-*|133-*) echo "KeyError: 'sample'" >&2; exit 1 ;;
      7-*) exec hog 45 ;;
    esac"""
    running = space.run(
        job(
            script,
            name="align",
            cap="128Mi",
            completions=160,
            parallelism=20,
            backoffLimitPerIndex=1,
            finishedPodsLimit=30,
        )
    )
    running.wait(lambda status: status.get("succeeded", 0) > 30)
    for node in space.cluster.nodes:
        space.kubectl("drain", node, "--timeout=120s")
        space.kubectl("uncordon", node)

    status = running.fail(timeout=700)
    assert (status["succeeded"], status["failedIndexes"]) == (156, "33,50,133,150")
    failed = {each["cause"]: each.get("failedIndexes") for each in status["causes"]}
    assert failed == {"OOMKilled": "50,150", "ApplicationError": "33,133", "Disrupted": None}
    wait_for(lambda: len(running.pods()) == 30, what="pruning")
    show(space, "get", "maj")
    assert "KeyError" in show(space, "describe", "maj", running.name)
    show(space, "maj", "status", running.name)
    retry = space.kubectl("maj", "retry", running.name, "--max=1Gi", "-o", "json").stdout
    assert space.job(json.loads(retry)["metadata"]["name"]).fail()["failedIndexes"] == "33,133"


def test_a_nightly_jvm_cronjob_under_a_limit_range_and_a_quota(own_space):
    space = own_space()
    space.cluster.ensure_image(JVM)
    space.add_limit_range(default="200Mi", max="600Mi")
    space.add_quota({"limits.memory": "1Gi"})
    program = "class Main { public static void main(String[] a) { var b = new byte[Integer.parseInt(a[0]) << 20]; } }"
    heap = [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx$(MEMORYAWARE_HEAP_MIB)m"}]

    def night(number, input_mib):
        main = container(
            f"echo '{program}' > /tmp/Main.java; exec java /tmp/Main.java {input_mib}", None, image=JVM, env=heap
        )
        spec = {
            "schedule": "0 3 * * *",
            "jobTemplate": {"metadata": {"annotations": {"memoryaware.dev/profile": "etl"}}},
        }
        spec["jobTemplate"]["spec"] = as_batch_job(job(main))["spec"]
        plain = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "etl"}, "spec": spec}
        converted = space.cluster.kubectl("maj", "convert", "-f", "-", "--max=4Gi", input=yaml.safe_dump(plain)).stdout
        space.kubectl("apply", "-f", "-", input=converted)
        space.kubectl("create", "job", f"etl-{number}", "--from=cronjob/etl")
        space.job(f"etl-{number}", "batch/v1", "Job").finish(timeout=240)
        show(space, "describe", "maj", f"etl-{number}")
        return space.job(f"etl-{number}").status

    assert history(night(1, 170)) == [("RuntimeOutOfMemory", "200Mi"), ("Completed", "400Mi")]
    assert history(night(2, 170)) == [("Completed", "400Mi")]
    status = night(3, 900)
    assert history(status) == [("RuntimeOutOfMemory", "400Mi"), ("RuntimeOutOfMemory", "600Mi")]
    assert 'LimitRange "sizes"' in status["message"]
    show(space, "get", "jobs,maj,memoryprofiles")
