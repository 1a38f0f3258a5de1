"""Each engine's pods, as a function of the kind of work, the run, the task in that run and the try."""

import base64
import pickle
import re

from memoryaware.api import names
from unit.diagnosis.pods import START
from unit.policies.namespace import container, pod


def _job(*parts):
    name = "-".join(map(str, parts))
    return "Job", name, f"uid-{name}"


def _suffix(run):
    return ("bq7zt", "x2m9k", "hh4vd")[run]


def airflow_operator(kind, run, task, attempt):
    labels = {"dag_id": "sales", "task_id": kind, "run_id": f"scheduled__{run}", "map_index": str(task)}
    labels |= {"try_number": str(attempt), "kubernetes_pod_operator": "True"}
    return pod(container("base"), container("airflow-xcom-sidecar", None), labels=labels)


def airflow_executor(kind, run, task, attempt):
    exact = {"dag_id": "sales", "task_id": "x" * 70 + kind, "run_id": f"manual__{run}:00", "map_index": str(task)}
    labels = {key: value[:63] for key, value in exact.items()} | {
        "kubernetes_executor": "True",
        "try_number": str(attempt),
    }
    return pod(container("base"), labels=labels, annotations=exact)


def _argo(run, node, main, **labels):
    workflow = f"genomes-{_suffix(run)}"
    return pod(
        container("wait", None),
        main,
        labels={"workflows.argoproj.io/workflow": workflow, **labels},
        annotations={"workflows.argoproj.io/node-name": workflow + node},
        owner=("Workflow", workflow, f"uid-{run}"),
        initContainers=[container("init", None)],
    )


def argo(kind, run, task, attempt):
    return _argo(run, f"[1].{kind}({task}:sample-{task})({attempt})", container("main"))


def kubeflow(kind, run, task, attempt):
    main = container("main", args=["--pipeline_name", "churn", "--run_id", str(run)])
    node = f".root.loop({task}:{task}).{kind}.executor({attempt})"
    return _argo(run, node, main, **{"pipelines.kubeflow.org/v2_component": "true"})


def nextflow(kind, run, task, attempt):
    name = f"nf-{kind}{run}{task}{attempt}"
    marks = {"processName": kind.upper(), "sessionId": f"uuid-{run}", "taskName": f"{kind.upper()}_{task}"}
    labels = {f"nextflow.io/{key}": value for key, value in marks.items()}
    return pod(container(name, args=["bash", f"/work/{name}/.command.run"]), labels=labels, owner=_job(name))


def nextflow_long(process, tag, attempt=0, **annotations):
    """Nextflow cuts a label at 63 characters, and then replaces what a label may not hold."""
    body = nextflow(re.sub(r"\W", "", tag).lower(), 0, 0, attempt)
    for key, value in (("processName", process), ("taskName", f"{process} ({tag})")):
        body["metadata"]["labels"][f"nextflow.io/{key}"] = re.sub(r"[^\w.-]+", "_", value[:63]).strip("_.-")
    body["metadata"]["annotations"] = annotations
    return body


def snakemake(kind, run, task, attempt):
    script = f"snakemake --deploy-sources s3://lab/src.{run}.tar.xz"
    script += f" && snakemake --target-jobs '{kind}:n={task}' --attempt {attempt}"
    return pod(container("snakemake", args=["-c", script]), owner=_job("snakejob", kind, run, task, attempt))


def toil(kind, run, task, attempt):
    argument = pickle.dumps(
        {"command": f"_toil_worker {kind} file:/jobs kind-{kind}/instance-{run}x{task} --context e30"}
    )
    worker = container("runner-container", command=["_toil_contained_executor", base64.b64encode(argument).decode()])
    return pod(worker, labels={"toil_run": f"toil-{run}"}, owner=_job("toil", run, task, attempt))


def dagster(kind, run, task, attempt):
    labels = {"dagster/job": "sales", "dagster/op": kind, "dagster/run-id": f"run-{run}"}
    return pod(container("dagster"), labels=labels, owner=_job("dagster-step", kind, run, attempt))


def prefect(kind, run, task, attempt):
    marks = {"flow-run-id": f"{kind}-{run}", "flow-name": kind, "deployment-name": "hourly"}
    labels = {f"prefect.io/{key}": value for key, value in marks.items()}
    return pod(container("prefect-job"), labels=labels, owner=_job("brave-newt", run, attempt))


def metaflow(kind, run, task, attempt):
    marks = {"flow_name": "Sales", "step_name": kind, "run_id": str(run), "task_id": str(task), "attempt": str(attempt)}
    annotations = {f"metaflow/{key}": value for key, value in marks.items()}
    return pod(container(kind), annotations=annotations, owner=_job("t", run, task, attempt))


def metaflow_on_argo(kind, run, task, attempt):
    body = _argo(run, f".start-foreach-samples({task}:{task}).{kind}({attempt})", container("main"))
    marks = {"flow_name": "Sales", "step_name": kind, "run_id": f"argo-genomes-{_suffix(run)}", "attempt": str(attempt)}
    body["metadata"]["annotations"] |= {f"metaflow/{key}": value for key, value in marks.items()}
    return body


def _flyte(name, labels, **fields):
    containers = container("logger", None), container(name, **fields)
    return pod(*containers, labels=labels, annotations={"primary_container_name": name})


def flyte_1(kind, run, task, attempt):
    labels = {"execution-id": f"f{run}", "node-id": "n3", "task-name": kind}
    return _flyte(f"f{run}-n3-{attempt}", labels, env=[{"name": "FLYTE_K8S_ARRAY_INDEX", "value": str(task)}])


def flyte_2(kind, run, task, attempt):
    return _flyte(f"r{run}-a{task}-{attempt}", {"run": f"r{run}", "action": f"a{task}", "task-name": kind})


def tekton(kind, run, task, attempt):
    marks = {"pipeline": "release", "pipelineTask": kind, "pipelineRun": f"release-{_suffix(run)}"}
    marks |= {"taskRun": f"release-{_suffix(run)}-{kind}-{task}", "taskRunUID": f"{run}-{task}"}
    steps = container("step-clone", None), container("step-link"), container("sidecar-db", None)
    return pod(*steps, labels={f"tekton.dev/{key}": value for key, value in marks.items()})


def _labelled(body, labels):
    body["metadata"]["labels"] |= labels
    return body


def tekton_inline(kind, run, task, attempt):
    return _labelled(tekton(kind, run, task, attempt), {"tekton.dev/pipeline": f"release-{_suffix(run)}"})


def tekton_as_code(kind, run, task, attempt, repository="shop"):
    marks = {"repository": repository, "original-prname": "release"}
    labels = {f"pipelinesascode.tekton.dev/{key}": value for key, value in marks.items()}
    return _labelled(tekton_inline(kind, run, task, attempt), labels)


def spark_driver(kind, run, task, attempt):
    labels = {"spark-role": "driver", "spark-app-name": kind, "spark-app-selector": f"spark-{run}-{attempt}"}
    return pod(container("spark-kubernetes-driver"), labels=labels)


def spark_executor(kind, run, task, attempt):
    labels = {"spark-role": "executor", "spark-app-name": kind, "spark-app-selector": f"spark-{run}"}
    return pod(container("spark-kubernetes-executor"), labels=labels | {"spark-exec-id": str(attempt)})


def _scheduled(body, kind, run):
    labels = {"sparkoperator.k8s.io/scheduled-app-name": kind, "spark-app-name": f"{kind}-{(START + run) * 10**9}"}
    return _labelled(body, labels)


def scheduled_spark_driver(kind, run, task, attempt):
    return _scheduled(spark_driver(kind, run, task, attempt), kind, run)


def scheduled_spark_executor(kind, run, task, attempt):
    return _scheduled(spark_executor(kind, run, task, attempt), kind, run)


def galaxy(kind, run, task, attempt):
    labels = {"app.kubernetes.io/instance": "lab", "app.galaxyproject.org/job_id": f"{run}{task}"}
    annotations = {"app.galaxyproject.org/tool_id": f"tools/{kind}/2.1"}
    return pod(
        container(f"queue-{attempt}"), labels=labels, annotations=annotations, owner=_job("gxy", run, task, attempt)
    )


def gitlab(kind, run, task, attempt):
    marks = {"name": kind, "sha": str(run) * 40, "id": f"{run}{attempt}"}
    annotations = {f"job.runner.gitlab.com/{key}": value for key, value in marks.items()}
    containers = container("build"), container("helper", None), container("svc-0", None)
    return pod(*containers, labels={"project.runner.gitlab.com/id": "31"}, annotations=annotations)


def github(kind, run, task, attempt):
    runner = container("runner", command=["/home/runner/run.sh"])
    owner = "EphemeralRunner", f"{kind}-runner-{run}{attempt}", f"uid-{kind}-{run}-{attempt}"
    return pod(runner, labels={"actions.github.com/scale-set-name": kind}, owner=owner)


def ray(kind, run, task, attempt):
    cluster = f"train-{_suffix(run)}"
    worker = container(
        "ray-worker", args=[f"ray start --address={cluster}-head-svc.lab.svc.cluster.local:6379 --block"]
    )
    labels = {"ray.io/cluster": cluster, "ray.io/group": kind, "ray.io/node-type": "worker"}
    return pod(worker, container("logs", None), labels=labels, owner=("RayCluster", cluster, f"uid-{run}"))


def volcano(kind, run, task, attempt):
    marks = {"job-name": "train", "task-spec": kind, "task-index": str(task)}
    body = pod(labels={f"volcano.sh/{key}": value for key, value in marks.items()}, owner=_job("train", run))
    body["metadata"]["ownerReferences"][0] |= {"apiVersion": "batch.volcano.sh/v1alpha1", "name": "train"}
    return body


def trainer(run, **annotations):
    name = ("k3f2a9c1d04e", "a77b01c9e5d2")[run]
    marks = {"jobset-name": name, "replicatedjob-name": "node", "jobset-uid": str(run), "job-index": "0"}
    labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in marks.items()}
    return pod(container("node"), labels=labels, annotations=annotations, owner=_job(name, "node", 0))


def funnel(run, **annotations):
    task = f"d3k9q1hrk5ms73a0bc{run}g"
    return pod(container(f"funnel-worker-{task}"), annotations=annotations, owner=_job(task, 0))


def tesk(run, **annotations):
    name = f"task-cb4990f{run}-ex-00"
    return pod(container(name), annotations=annotations, owner=_job(name))


def jobset(kind, run, task, attempt):
    marks = {"jobset-name": "tune", "replicatedjob-name": kind, "jobset-uid": str(run), "job-index": str(task)}
    labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in marks.items()}
    return pod(labels=labels, annotations={names.COMPLETION_INDEX: "0"}, owner=_job("tune", run, task, attempt))


def luigi(kind, run, task, attempt):
    return pod(owner=_job(kind, f"2027011{run}083000", str(run) * 16))


def cron_job(kind, run, task, attempt):
    return pod(owner=_job(kind, START // 60 + run))


def job(kind, run, task, attempt):
    return pod(owner=("Job", kind, f"uid-{run}"))


def indexed_job(kind, run, task, attempt):
    return pod(annotations={names.COMPLETION_INDEX: str(task)}, owner=("Job", kind, f"uid-{run}"))


def generated_job(kind, run, task, attempt):
    return pod(container(command=["etl", kind]), owner=_job("etl", _suffix(run)))


def unknown(kind, run, task, attempt):
    worker = container(command=["etl", kind], env=[{"name": "PART", "value": str(task)}])
    return pod(worker, owner=("Pipeline", "p", f"uid-{run}"))


def annotated(kind, run, task, attempt):
    annotations = {names.PROFILE_ANNOTATION: kind, names.TASK_ANNOTATION: f"part {task}"}
    return pod(container(command=["etl", f"--try={attempt}"]), annotations=annotations)
