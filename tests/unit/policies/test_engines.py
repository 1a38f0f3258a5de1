"""Every engine, by the shape of its pods."""

import base64
import re

import pytest

from memoryaware.api import names
from memoryaware.policies.engines import ENGINES
from memoryaware.policies.identity import identify
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import START
from unit.policies import shapes
from unit.policies.namespace import Namespace, container, pod

# The shape, its workload, its workers, and whether a run's tasks can be told apart.
TABLE = [
    (shapes.airflow_operator, "airflow/sales/sort", "base", True),
    (shapes.airflow_executor, "airflow/sales/x+sort/executor", "base", True),
    (shapes.argo, "argo/genomes/sort", "main", True),
    (shapes.kubeflow, "kubeflow/churn/loop.sort", "main", True),
    (shapes.nextflow, "nextflow/SORT", "nf-sort000", True),
    (shapes.snakemake, "snakemake/lab/sort", "snakemake", True),
    (shapes.toil, "toil/sort", "runner-container", True),
    (shapes.dagster, "dagster/sales/sort", "dagster", False),
    (shapes.prefect, "prefect/sort/hourly", "prefect-job", False),
    (shapes.metaflow, "metaflow/Sales/sort", "sort", True),
    (shapes.metaflow_on_argo, "metaflow/Sales/sort", "main", True),
    (shapes.flyte_1, "flyte/sort", "f0-n3-0", True),
    (shapes.flyte_2, "flyte/sort", "r0-a0-0", True),
    (shapes.tekton, "tekton/release/sort", "step-clone step-link", True),
    (shapes.spark_driver, "spark-driver/sort", "spark-kubernetes-driver", False),
    (shapes.spark_executor, "spark-executor/sort/0", "spark-kubernetes-executor", False),
    (shapes.tekton_inline, "tekton/release/sort", "step-clone step-link", True),
    (shapes.tekton_as_code, "tekton/shop/release/sort", "step-clone step-link", True),
    (shapes.scheduled_spark_driver, "spark-driver/sort", "spark-kubernetes-driver", False),
    (shapes.scheduled_spark_executor, "spark-executor/sort/0", "spark-kubernetes-executor", False),
    (shapes.github, "github/sort", "runner", False),
    (shapes.ray, "ray/train/sort", "ray-worker", False),
    (shapes.volcano, "volcano/train/sort", "main", True),
    (shapes.galaxy, "galaxy/tools/sort/2.1", "queue-0", True),
    (shapes.gitlab, "gitlab/31/sort", "build", False),
    (shapes.jobset, "jobset/tune/sort", "main", True),
    (shapes.luigi, "luigi/sort", "main", False),
    (shapes.cron_job, "cronjob/sort", "main", False),
    (shapes.job, "job/sort", "main", False),
    (shapes.indexed_job, "job/sort", "main", True),
    (shapes.generated_job, "job/etl-[0-9a-f]{8}", "main", False),
    (shapes.unknown, "pod/etl-[0-9a-f]{8}", "main", True),
    (shapes.annotated, "sort", "main", True),
]
each_shape = pytest.mark.parametrize("shape", [row[0] for row in TABLE])


def of(body, **more):
    return identify(Pod(body), START, **more)


def test_the_table_has_every_engine():
    seen = {of(row[0]("sort", 0, 0, 0)).engine.name for row in TABLE} | {of(shapes.tesk(0)).engine.name}
    assert seen == {each.name for each in ENGINES} - {"memoryawarejob"}


@pytest.mark.parametrize(("shape", "workload", "workers", "_"), TABLE)
def test_the_workload_and_its_workers_are_recognised(shape, workload, workers, _):
    identity = of(shape("sort", 0, 0, 0))
    assert re.fullmatch(workload, identity.workload)
    assert " ".join(identity.workers) == workers
    assert re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", identity.profile)


@each_shape
def test_a_task_is_rescued_and_its_next_run_starts_right_and_other_work_is_left_alone(shape):
    space = Namespace()
    assert space.finish(lambda attempt: shape("sort", 0, 0, attempt), 350) == [100, 200, 400]
    assert space.attempt(shape("index", 0, 0, 0), 50) == 100
    # Galaxy's jobs have no runs: each is a sibling of the others.
    assert space.attempt(shape("sort", 1, 0, 0), 350) == (100 if shape is shapes.galaxy else 400)


@pytest.mark.parametrize("shape", [row[0] for row in TABLE if row[3]])
def test_one_greedy_task_does_not_inflate_its_siblings(shape):
    space = Namespace()
    assert space.attempt(shape("sort", 0, 0, 0), 350) == 100
    assert space.attempt(shape("sort", 0, 1, 0), 50) == 100
    assert space.finish(lambda attempt: shape("sort", 0, 0, attempt + 1), 350) == [200, 400]
    assert [space.attempt(shape("sort", run, task, 0), 50) for run in (0, 1) for task in (2, 3)] == [100] * 4


@pytest.mark.parametrize(
    ("one", "other"),
    [
        # A date or a sample's number is not a CronJob's time.
        (
            pod(container(args=["a"]), owner=("Job", "load-20270115", "1")),
            pod(container(args=["b"]), owner=("Job", "load-20270116", "2")),
        ),
        (pod(container(args=["align"])), pod(container(args=["sort"]))),
        (pod(container(env=[{"name": "TOOL", "value": "a"}])), pod(container(env=[{"name": "TOOL", "value": "b"}]))),
        (pod(labels={"dag_id": "a_b", "task_id": "c"}), pod(labels={"dag_id": "a", "task_id": "b_c"})),
        (shapes.tekton_as_code("sort", 0, 0, 0), shapes.tekton_as_code("sort", 0, 0, 0, repository="blog")),
        (pod(owner=("Job", "shard-1", "1")), pod(owner=("Job", "shard-2", "2"))),
    ],
)
def test_strangers_are_not_merged(one, other):
    assert of(one).profile != of(other).profile


def invoices(suffix, limit="32Mi"):
    return pod(container(limit=limit, command=["bill"]), owner=("Job", f"invoices-{suffix}", suffix))


@pytest.mark.parametrize("written", ["128Mi", "32Mi"])
def test_one_shops_kill_does_not_raise_the_other_shops(written):
    space = Namespace()
    assert space.finish(invoices("shop01", written), 200)[-1] == 256
    assert [space.attempt(invoices(shop), 20) for shop in ("shop02", "shop03")] == [32, 32]


@pytest.mark.parametrize(
    "suffix", ["shop01", "team7", "srr1039508", "10023", "24567", "10000001", "ab12345", "s01e02", "2027q1", "defaced"]
)
def test_a_word_or_a_number_at_the_end_of_a_jobs_name_is_part_of_the_name(suffix):
    assert of(invoices(suffix)).workload == f"job/invoices-{suffix}"


@pytest.mark.parametrize(
    "suffix",
    [
        *("bq7zt", "xkcdq", "3f2a9c1", "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"),
        *("20270115", "20270115083000", "20270115t083000z", "1800000000", "1800000000123"),
    ],
)
def test_runs_with_generated_names_keep_the_profile_that_0_2_0_stored(suffix):
    assert of(invoices(suffix)).profile == "job-invoices-856dd42c-d93b9539"


@pytest.mark.parametrize("shape", [shapes.trainer, shapes.funnel, shapes.tesk])
@pytest.mark.parametrize(("annotations", "next_run"), [({}, 100), ({names.PROFILE_ANNOTATION: "align"}, 400)])
def test_work_with_no_lasting_mark_is_learned_across_runs_only_once_it_is_named(shape, annotations, next_run):
    space = Namespace()
    assert space.finish(shape(0, **annotations), 350) == [100, 200, 400]
    assert space.attempt(shape(1, **annotations), 350) == next_run


@pytest.mark.parametrize("length", [55, 59, 60, 61, 63, 80])
@pytest.mark.parametrize(("is_named", "retry"), [(False, 100), (True, 200)])
def test_samples_that_nextflows_label_cuts_off_are_not_one_task(length, is_named, retry):
    def sample(number, attempt=0):
        annotations = {names.TASK_ANNOTATION: f"sample_{number}"} if is_named else {}
        return shapes.nextflow_long("NFCORE:" + "X" * (length - 7), f"sample_{number}", attempt, **annotations)

    space = Namespace()
    assert [space.attempt(sample(number), need) for number, need in ((1, 50), (2, 150), (3, 50))] == [100] * 3
    assert space.attempt(sample(2, attempt=1), 150) == retry


def test_a_jobs_real_owner_decides_over_its_name():
    assert of(pod(owner=("Job", "tonight", "1")), cron_job="nightly").workload == "cronjob/nightly"
    assert of(shapes.cron_job("sort", 0, 0, 0), cron_job="").engine.name == "job"


def test_a_meshs_proxy_changes_nothing():
    worker = container(command=["etl"])
    assert of(pod(container("istio-proxy"), worker)) == of(pod(worker))


def test_toils_steps_that_share_a_class_name_are_raised_only_on_their_own_retries():
    space = Namespace()
    assert space.finish(lambda attempt: shapes.toil("CWLJob", 0, 0, attempt), 350) == [100, 200, 400]
    assert space.attempt(shapes.toil("CWLJob", 1, 0, 0), 50) == 100


@pytest.mark.parametrize("argument", ["", "not base64!", "é", base64.b64encode(b"cos\nsystem\n(S'x'\ntR.").decode()])
def test_an_argument_that_is_not_toils_falls_back_to_the_job(argument):
    body = pod(
        container(command=["_toil_contained_executor", argument]), labels={"toil_run": "r"}, owner=("Job", "j", "1")
    )
    assert of(body).workload == "job/j"


def test_a_profile_annotation_that_is_no_object_name_still_gives_one():
    identity = of(pod(annotations={names.PROFILE_ANNOTATION: "My \x1b[31mModel/" + "x" * 400}))
    assert identity.workload.startswith("My Model/") and len(identity.workload) <= 200
    assert re.fullmatch(r"[-a-z0-9]{1,63}", identity.profile)
