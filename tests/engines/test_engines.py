"""Real engines, with retries on and otherwise unchanged: a task that needs 3.5 times its limit is rescued.

Run them with `make test-engines`.

They differ from production in these ways:

- Airflow runs by `airflow dags test`, with no scheduler or API server.
- Toil has a job store in a folder, a small `--defaultMemory`, an empty metrics API, and no look-up of the image.
- Dagster runs by `dagster job execute`, with SQLite and no daemon.
- Snakemake has its storage in a folder, and its `pip install` in each pod does nothing.
- Spark, in test_spark.py, runs in client mode, with our own script to start an executor. The case of a Python worker
  uses the agent.
"""

import pytest
import yaml

from engines.environments import load_image
from memoryaware.api import names
from memoryaware.api.quantity import MI
from testbed import TOOLBOX, wait_for

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1200)]


def assert_rescued_and_learned(engine, written, run):
    """`run(number)` runs the workflow once."""
    first = run(1)
    assert first[0] == written
    assert first[1:] == pytest.approx([2 * written, 4 * written], abs=4 * MI)  # sizes are rounded up to whole MiB
    profiles = f"/apis/{names.API_VERSION}/namespaces/{engine.space.name}/memoryprofiles"
    policy = f"/apis/{names.API_VERSION}/namespaces/{engine.space.name}/memorypolicies/default"
    wait_for(lambda: engine.space.api.get(policy)["status"].get("rescued") == 1, what="the policy to count the rescue")
    (second,) = run(2)
    assert 3.5 * written <= second <= first[-1]
    (profile,) = engine.space.api.get(profiles)["items"]
    assert profile["metadata"]["name"].startswith(engine.name)


def test_airflows_pod_operator(engine):
    airflow = engine("airflow")
    airflow.workflow("airflow_dag.py")
    airflow.env |= {
        "IMAGE": TOOLBOX,
        "AIRFLOW_HOME": airflow.folder / "airflow",
        "AIRFLOW__CORE__DAGS_FOLDER": airflow.folder,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "SCARF_ANALYTICS": "false",
    }
    airflow.run("airflow", "db", "migrate")
    assert_rescued_and_learned(airflow, 64 * MI, lambda _: airflow.run("airflow", "dags", "test", "daily_report"))


def test_toil(engine):
    toil = engine("toil")
    _prepare_cluster_for_toil(toil.space)
    toil.env |= {"TOIL_APPLIANCE_SELF": load_image(toil.space.cluster, "toil"), "TOIL_HISTORY": "False"}
    options = [
        *("--batchSystem=kubernetes", "--kubernetesOwner=test", "--retryCount=3", "--publishWorkflowMetrics=no"),
        *(f"--kubernetesHostPath={toil.folder}", f"--workDir={toil.folder}", "--disableCaching"),
        f"--coordinationDir={toil.folder}",
        # Toil itself raises a failed job to this. At its default of 2Gi, we would have nothing to do.
        *("--defaultMemory=16Mi", "--defaultDisk=16Mi"),
    ]
    workflow = toil.workflow("toil_workflow.py")

    def run(number):
        return toil.run("python", workflow, f"file:{toil.folder}/store-{number}", *options)

    assert_rescued_and_learned(toil, 528 * MI, run)


def _prepare_cluster_for_toil(space):
    """Toil needs what real clusters have: a metrics API, here an empty one, and /run/lock on the node."""
    version = {"name": "v1beta1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    metrics = {
        "metadata": {
            "name": "pods.metrics.k8s.io",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": "metrics.k8s.io",
            "scope": "Namespaced",
            "names": {"plural": "pods", "kind": "PodMetrics"},
            "versions": [version],
        },
    }
    space.api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", metrics)
    mount = {"name": "lock", "mountPath": "/lock"}
    spec = {
        "restartPolicy": "Never",
        "volumes": [{"name": "lock", "hostPath": {"path": "/run/lock", "type": "DirectoryOrCreate"}}],
        "containers": [{"name": "main", "image": TOOLBOX, "command": ["true"], "volumeMounts": [mount]}],
    }
    pods = "/api/v1/namespaces/default/pods"
    space.api.create(pods, {"metadata": {"name": "lock"}, "spec": spec})
    wait_for(lambda: space.api.get(f"{pods}/lock")["status"]["phase"] == "Succeeded", what="/run/lock")


def test_dagsters_step_executor(engine):
    dagster = engine("dagster")
    home = str(dagster.folder)
    dagster.env["DAGSTER_HOME"] = home
    launcher = {
        "job_image": load_image(dagster.space.cluster, "dagster"),
        "image_pull_policy": "Never",
        "job_namespace": dagster.space.name,
        "service_account_name": "default",
        "instance_config_map": "unused",
        "dagster_home": home,
        "load_incluster_config": False,
        "kubeconfig_file": str(dagster.env["KUBECONFIG"]),
        "volumes": [{"name": "home", "hostPath": {"path": home}}],
        "volume_mounts": [{"name": "home", "mountPath": home}],
    }
    instance = {
        "telemetry": {"enabled": False},
        "run_launcher": {"module": "dagster_k8s", "class": "K8sRunLauncher", "config": launcher},
    }
    (dagster.folder / "dagster.yaml").write_text(yaml.safe_dump(instance))
    job = dagster.workflow("dagster_job.py")
    assert_rescued_and_learned(dagster, 256 * MI, lambda _: dagster.run("dagster", "job", "execute", "-f", job))


def test_snakemake(engine):
    snakemake = engine("snakemake")
    storage = snakemake.folder / "storage"
    storage.mkdir()
    _claim_folder(snakemake.space, "storage", storage)
    snakemake.workflow("Snakefile")
    options = [
        *("--executor=kubernetes", "--jobs=1", "--retries=3", "--forceall", "--seconds-between-status-checks=2"),
        f"--container-image={load_image(snakemake.space.cluster, 'snakemake')}",
        *("--default-storage-provider=fs", f"--default-storage-prefix={storage}"),
        *(f"--kubernetes-namespace={snakemake.space.name}", f"--kubernetes-persistent-volumes=storage:{storage}"),
    ]
    assert_rescued_and_learned(snakemake, 256 * 10**6, lambda _: snakemake.run("snakemake", *options))
    assert (storage / "aligned.txt").read_text() == "796000000\n"


def _claim_folder(space, name, folder):
    common = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    volume = common | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": str(folder)}}
    space.api.create("/api/v1/persistentvolumes", {"metadata": {"name": name}, "spec": volume})
    claim = common | {"volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}
    space.api.create(space.path("v1", "PersistentVolumeClaim"), {"metadata": {"name": name}, "spec": claim})
