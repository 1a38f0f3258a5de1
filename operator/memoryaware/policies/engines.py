"""How each workflow engine marks its pods, and what its users must set.

To add an engine, add one entry to ENGINES. If it stops or deletes what still runs, add one to `views/lifecycle.py` too.
"""

import base64
import binascii
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.policies.marks import Marks, without_run_id


class Keys(NamedTuple):
    """What an engine's marks say about one pod."""

    workload: tuple[str, ...]
    """Equal for the same kind of work in every run. An empty part means that the marks are missing."""
    run: str
    """Equal for the tasks of one run. Empty if the engine does not say."""
    item: tuple[str, ...] | None = ()
    """Tells a task from its siblings, and if it can, in the same way in every run. None if nothing does."""
    mixed: bool = False
    """The workload's tasks may run different programs, so one says nothing about another."""
    hides_retries: bool = False
    """Nothing on the pod will be the same in its retry."""


@dataclass(frozen=True, slots=True)
class Engine:
    name: str
    keys: Callable[[Marks], Keys | None]
    """None, or a workload with an empty part, for a pod that is not this engine's."""
    retry_setting: str
    """What turns retries on, as the object of "set"."""
    workers: str = ""
    """A pattern for the containers that do the work, unless its `Lifecycle` names them. Empty: all but sidecars."""
    renames_worker: bool = False
    """The worker container has another name in every pod."""
    heap_setting: str = ""
    """What fixes the program's heap, if the engine does. A higher limit then adds room outside the heap only."""
    safe_to_manage: bool = False
    """It judges a Job by the Job's status alone, so we may run the Job's pods."""
    mark: str = ""
    """A word in a label's or annotation's key that `keys` needs, to spare other pods that call. It has no dot, dash or
    slash, which Prometheus replaces."""


def _airflow(marks: Marks) -> Keys | None:
    # The executor's labels are cut to 63 characters, and its annotations are exact.
    dag, task, run, index = (
        marks.annotation(key) or marks.label(key) for key in ("dag_id", "task_id", "run_id", "map_index")
    )
    if not (dag and task):
        return None
    # Under the executor, a pod operator's task has two pods with the same marks: its supervisor and its work.
    return Keys((dag, task, "executor") if marks.label("kubernetes_executor") else (dag, task), run, (index,))


def _argo_node(marks: Marks) -> tuple[str, str] | None:
    """The node's path without the workflow's name and loop items, and its name without the numbers of its tries."""
    workflow = marks.label("workflows.argoproj.io/workflow")
    node = marks.annotation("workflows.argoproj.io/node-name")
    if not (workflow and node):
        return None
    path = re.sub(r"\(\d+(:.*?)?\)(?=$|[.(\[])|\[\d+\]", "", node.removeprefix(workflow))
    return path.strip(".") or "main", re.sub(r"\(\d+\)(?=$|[.\[])", "", node.removeprefix(workflow))


def _argo(marks: Marks) -> Keys | None:
    if (node := _argo_node(marks)) is None:
        return None
    # Argo puts these labels on the Workflow. They reach a pod only if its author copies them.
    template = (
        marks.label("workflows.argoproj.io/workflow-template")
        or marks.label("workflows.argoproj.io/cron-workflow")
        or without_run_id(marks.label("workflows.argoproj.io/workflow"))
    )
    return Keys((template, node[0]), marks.owner_uid, (node[1],))


def _kubeflow(marks: Marks) -> Keys | None:
    if not marks.label("pipelines.kubeflow.org/v2_component") or (node := _argo_node(marks)) is None:
        return None
    pipeline = marks.flag("--pipeline_name") or without_run_id(marks.label("workflows.argoproj.io/workflow"))
    return Keys((pipeline, node[0].removeprefix("root.").removesuffix(".executor")), marks.owner_uid, (node[1],))


def _nextflow(marks: Marks) -> Keys | None:
    process, session, task = (marks.label(f"nextflow.io/{key}") for key in ("processName", "sessionId", "taskName"))
    # "PROCESS (tag)" is cut at 63 characters, and then loses one or two to punctuation. Tags may differ past the cut.
    if len(task) >= 61:
        return Keys((process,), session, tuple(marks.container_names[:1]), hides_retries=True)
    return Keys((process,), session, (task,))


def _snakemake(marks: Marks) -> Keys | None:
    if "snakemake" not in marks.container_names or not (target := marks.flag("--target-jobs")):
        return None
    # Rule names such as "align" are common, so the storage prefix tells workflows apart.
    storage = marks.flag("--default-storage-prefix") or marks.flag("--deploy-sources").rpartition("/")[0]
    return Keys((*filter(None, [storage.rpartition("://")[2]]), target.partition(":")[0]), "", (target,))


_TOIL_WORKER = re.compile(rb"_toil_worker ([!-~]+) [!-~]+ ([\w./-]+)")


def _toil(marks: Marks) -> Keys | None:
    run = marks.label("toil_run")
    if not run:
        return None
    # The argument is a pickle. It is searched as bytes, and never loaded.
    try:
        found = _TOIL_WORKER.search(base64.b64decode(marks.flag("_toil_contained_executor")[:4096]))
    except (binascii.Error, ValueError):
        return None
    if found is None:
        return None
    name, job_id = (each.decode() for each in found.groups())
    # CWL and WDL steps can all carry the name of the class that runs them.
    return Keys((name,), run, (job_id,), mixed=re.fullmatch(r"(CWL|WDL)\w*|\w*WrappingJob|Job", name) is not None)


def _dagster(marks: Marks) -> Keys | None:
    job, op, run = marks.labels("dagster/job", "dagster/op", "dagster/run-id")
    # A pod with no op runs the whole job.
    return Keys((job, op) if op else (job,), run) if run else None


def _prefect(marks: Marks) -> Keys | None:
    run, flow, deployment = marks.labels("prefect.io/flow-run-id", "prefect.io/flow-name", "prefect.io/deployment-name")
    workload = (flow, deployment) if flow and deployment else (marks.label("prefect.io/deployment-id") or flow,)
    return Keys(workload, run) if run else None


def _metaflow(marks: Marks) -> Keys | None:
    flow, step, run, task = (
        marks.annotation(f"metaflow/{key}") for key in ("flow_name", "step_name", "run_id", "task_id")
    )
    # On Argo a task gets its number only inside the pod, and the node's name has the branch of a foreach.
    node = _argo_node(marks)
    # Task numbers are counted out afresh in each run.
    return Keys((flow, step), run, (run, task or (node[1] if node else marks.owner_uid))) if flow else None


def _flyte(marks: Marks) -> Keys | None:
    name = marks.label("task-name")
    if execution := marks.label("execution-id"):
        return Keys((name,), execution, (marks.label("node-id"), marks.variable("FLYTE_K8S_ARRAY_INDEX")))
    run, action = marks.labels("run", "action")
    return Keys((name,), run, (action,)) if run and action else None


def _tekton(marks: Marks) -> Keys | None:
    task_run, pipeline_run = marks.labels("tekton.dev/taskRun", "tekton.dev/pipelineRun")
    if not task_run:
        return None
    pipeline, step, task = marks.labels("tekton.dev/pipeline", "tekton.dev/pipelineTask", "tekton.dev/task")
    if pipeline and step and pipeline_run:
        run = marks.label("tekton.dev/pipelineRunUID") or pipeline_run
        # Pipelines as Code names each run after a file, which many repositories may have.
        as_code = marks.labels("pipelinesascode.tekton.dev/repository", "pipelinesascode.tekton.dev/original-prname")
        # A pipeline that is written inline has its run's name.
        name = without_run_id(pipeline) if pipeline == pipeline_run else pipeline
        return Keys((*as_code, step) if all(as_code) else (name, step), run, (task_run.removeprefix(pipeline_run),))
    return Keys((task or without_run_id(task_run),), marks.label("tekton.dev/taskRunUID") or task_run)


def _spark_app(marks: Marks) -> str:
    return marks.label("sparkoperator.k8s.io/scheduled-app-name") or marks.label("spark-app-name")


def _spark_driver(marks: Marks) -> Keys | None:
    # A resubmission looks like any other run.
    return Keys((_spark_app(marks),), "") if marks.label("spark-role") == "driver" else None


def _spark_executor(marks: Marks) -> Keys | None:
    if marks.label("spark-role") != "executor":
        return None
    profile = marks.label("spark-exec-resourceprofile-id") or "0"
    return Keys((_spark_app(marks), profile), marks.label("spark-app-selector"), None)


def _galaxy(marks: Marks) -> Keys | None:
    job = marks.label("app.galaxyproject.org/job_id")
    tool = marks.annotation("app.galaxyproject.org/tool_id") or marks.label("app.kubernetes.io/name")
    return Keys((tool,), marks.label("app.kubernetes.io/instance"), (job,)) if job else None


def _gitlab(marks: Marks) -> Keys | None:
    project = marks.label("project.runner.gitlab.com/id") or marks.annotation("project.runner.gitlab.com/id")
    name, commit = marks.annotation("job.runner.gitlab.com/name"), marks.annotation("job.runner.gitlab.com/sha")
    return Keys((project, name), commit) if project else None


def _github(marks: Marks) -> Keys | None:
    # A scale set's listener has the label too. Nothing says which job a runner will get, so each counts as a run.
    is_runner = "runner" in marks.container_names
    return Keys((marks.label("actions.github.com/scale-set-name"),), marks.owner_uid) if is_runner else None


def _ray(marks: Marks) -> Keys | None:
    cluster, group = marks.labels("ray.io/cluster", "ray.io/group")
    # A RayJob adds a suffix to its name, which may have one already.
    return Keys((without_run_id(without_run_id(cluster)), group), marks.owner_uid, None) if cluster else None


def _volcano(marks: Marks) -> Keys | None:
    job, part, index = (marks.label(f"volcano.sh/{key}") for key in ("job-name", "task-spec", "task-index"))
    index = index or marks.variable("VC_TASK_INDEX")
    return Keys((_across_runs(job, marks), part), marks.owner_uid, (index,) if index else None) if job else None


def _tes(marks: Marks) -> Keys | None:
    """Funnel's and TESK's executors. Only the ID of their task is on the pod, and it is in the container's name too."""
    found = re.fullmatch(r"([0-9a-v]{20})-\d+|(task-[0-9a-f]{8})-ex-\d+", marks.job_name)
    is_executor = found and any((found[1] or found[2]) in name for name in marks.container_names)
    return _of_job(marks.job_name, marks) if is_executor else None


def _jobset(marks: Marks) -> Keys | None:
    keys = "jobset-name", "replicatedjob-name", "jobset-uid", "job-index"
    name, part, uid, index = (marks.label(f"jobset.sigs.k8s.io/{key}") for key in keys)
    return Keys((_across_runs(name, marks), part), uid, (index, marks.completion_index)) if name else None


def _luigi(marks: Marks) -> Keys | None:
    found = re.fullmatch(r"(.+)-\d{14}-[0-9a-f]{16}", marks.job_name)
    return Keys((found[1],), marks.owner_uid) if found else None


def _of_job(name: str, marks: Marks) -> Keys:
    return Keys((name,), marks.owner_uid, (marks.completion_index,) if marks.completion_index else None)


def _cron_job(marks: Marks) -> Keys | None:
    return _of_job(marks.cron_job_name, marks)


def _across_runs(name: str, marks: Marks) -> str:
    """Jobs with generated names are one workload only if they also run the same program."""
    stem = without_run_id(name)
    return name if stem == name else f"{stem}-{marks.program}"


def _job(marks: Marks) -> Keys | None:
    return _of_job(_across_runs(marks.job_name, marks), marks)


def _memory_aware_job(marks: Marks) -> Keys | None:
    owner = marks.memory_aware_job
    return Keys((owner.name,), owner.uid, (marks.label(names.INDEX_LABEL),)) if owner else None


def _unknown(marks: Marks) -> Keys:
    return Keys((f"{marks.image_name}-{marks.program}",), marks.owner_uid, (marks.environment,))


_BACKOFF_LIMIT = "the Job's backoffLimit to 2 or more"

JOB = Engine("job", _job, _BACKOFF_LIMIT, safe_to_manage=True)
CRON_JOB = Engine("cronjob", _cron_job, _BACKOFF_LIMIT, safe_to_manage=True)
UNKNOWN = Engine("pod", _unknown, "retries in whatever makes this pod")

# The first that recognises a pod wins, so an engine comes before those that it is built on.
ENGINES = (
    Engine("kubeflow", _kubeflow, "set_retry on the task", mark="kubeflow"),
    Engine("metaflow", _metaflow, "@retry on the step", mark="metaflow"),
    Engine("argo", _argo, "a retryStrategy on the template", mark="argoproj"),
    Engine("airflow", _airflow, "retries on the task", "base", mark="dag_id"),
    Engine(
        "nextflow",
        _nextflow,
        "errorStrategy 'retry' and maxRetries on the process",
        renames_worker=True,
        mark="nextflow",
    ),
    Engine("snakemake", _snakemake, "--retries", "snakemake"),
    Engine("toil", _toil, "--retryCount to 2 or more", "runner-container", mark="toil_run"),
    Engine("dagster", _dagster, "a RetryPolicy on the op", "dagster", mark="dagster"),
    Engine("prefect", _prefect, "an automation that reschedules Crashed flow runs", "prefect-job", mark="prefect"),
    Engine("flyte", _flyte, "retries on the task", renames_worker=True, mark="task"),
    Engine("tekton", _tekton, "retries on the pipeline task", mark="tekton"),
    Engine(
        "spark-driver",
        _spark_driver,
        "a restart policy that resubmits it",
        "spark-.*",
        heap_setting="spark.driver.memory",
        mark="spark",
    ),
    Engine(
        "spark-executor",
        _spark_executor,
        "spark.task.maxFailures",
        heap_setting="spark.executor.memory",
        mark="spark",
    ),
    Engine("galaxy", _galaxy, "resubmit on memory_limit_reached", renames_worker=True, mark="galaxyproject"),
    Engine("gitlab", _gitlab, "retry on the job", mark="gitlab"),
    Engine("github", _github, "the job to be run again", mark="github"),
    Engine("ray", _ray, "max_retries on the Ray task", mark="ray"),
    Engine("volcano", _volcano, "a policy that answers PodFailed with RestartJob", mark="volcano"),
    Engine("tes", _tes, "the executor Job's backoffLimit to 2 or more", renames_worker=True),
    Engine("jobset", _jobset, f"{_BACKOFF_LIMIT}, or failurePolicy.maxRestarts", mark="jobset"),
    Engine("luigi", _luigi, "max_retrials"),
    CRON_JOB,
    JOB,
    Engine("memoryawarejob", _memory_aware_job, "memory.max"),
    UNKNOWN,
)
