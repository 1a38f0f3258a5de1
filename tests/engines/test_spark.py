"""Real Spark on Kubernetes, in client mode. An executor is written with a heap of 480Mi and a limit of 864Mi."""

import pytest
import yaml

from engines.conftest import WORKFLOWS
from engines.environments import load_image
from memoryaware.api import names
from memoryaware.api.quantity import MI
from testbed import wait_for
from unit.agent.sites import is_ready

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1200)]
WRITTEN = 864 * MI


def submit(spark, application):
    cluster = spark.space.cluster
    template = {"containers": [{"name": "spark-kubernetes-executor", "command": ["sh", "-c", _entrypoint()]}]}
    (spark.folder / "executor.yaml").write_text(yaml.safe_dump({"apiVersion": "v1", "kind": "Pod", "spec": template}))
    server = _use_a_token(spark)
    settings = {
        "kubernetes.namespace": spark.space.name,
        "kubernetes.container.image": "localhost/spark:1",
        "kubernetes.executor.podTemplateFile": spark.folder / "executor.yaml",
        "kubernetes.executor.request.cores": "100m",
        "driver.host": cluster.gateway,
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "executor.instances": 1,
        "executor.memory": "480m",
        "ui.enabled": "false",
    }
    spark.env |= {"SPARK_LOCAL_IP": cluster.gateway, "JAVA_HOME": spark.prefix / "lib/jvm"}
    options = [f"--conf=spark.{key}={value}" for key, value in settings.items()]
    return spark.run("spark-submit", f"--master=k8s://{server}", *options, spark.workflow("spark_app.py"), application)


def _use_a_token(spark):
    """Spark's client cannot read the test cluster's kind of key. Returns the API server's address."""
    space, config = spark.space, yaml.safe_load(spark.env["KUBECONFIG"].read_text())
    if "token" not in config["users"][0]["user"]:
        space.kubectl("create", "rolebinding", "spark", "--clusterrole=edit", f"--serviceaccount={space.name}:default")
        config["users"][0]["user"] = {"token": space.kubectl("create", "token", "default").stdout.strip()}
        spark.env["KUBECONFIG"].write_text(yaml.safe_dump(config))
    return config["clusters"][0]["cluster"]["server"]


def _entrypoint():
    return (WORKFLOWS / "spark_executor.sh").read_text().replace("$", "$$")


@pytest.fixture(scope="module")
def image(engine_cluster):
    load_image(engine_cluster, "spark")


def test_an_executor_whose_heap_is_too_small_is_replaced_by_one_with_a_larger_heap(engine, image):
    spark = engine("spark")
    first = submit(spark, "heap")
    assert (first[0], first[-1]) == (WRITTEN, 2 * WRITTEN)
    policy = f"/apis/{names.API_VERSION}/namespaces/{spark.space.name}/memorypolicies/default"
    wait_for(lambda: spark.space.api.get(policy)["status"].get("rescued") == 1, what="the policy to count the rescue")
    assert submit(spark, "heap") == [2 * WRITTEN]


def test_with_the_agent_an_executor_whose_python_worker_is_killed_grows_in_place(engine, image, engine_release):
    engine_release.install(agent={"enabled": True})
    try:
        wait_for(lambda: is_ready(engine_release), 300, "the agent to be ready")
        spark = engine("spark", "spark-python")
        assert submit(spark, "worker") == [WRITTEN]
        events = spark.space.api.get(spark.space.path("v1", "Event"), fieldSelector="reason=GrownInPlace")["items"]
        assert "1728Mi instead of 864Mi" in events[0]["message"]
    finally:
        engine_release.install(agent={"enabled": False})
