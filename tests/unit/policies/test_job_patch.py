"""Which Jobs a policy in mode Manage takes over."""

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import GI, MI
from memoryaware.api.spec import Spec
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.job_patch import patch_job
from memoryaware.views.batch_job import spec_for
from unit.diagnosis.pods import START
from unit.policies import shapes
from unit.policies.namespace import apply, container, limit_range, pod, policy

ROBOT = "system:serviceaccount:team:robot"
MANAGE = policy("Manage")
RULE = {"action": "FailJob", "onExitCodes": {"containerName": None, "operator": "In", "values": [137]}}


def job(template=None, spec=None, **metadata):
    return {"metadata": {"name": "etl", **metadata}, "spec": {"template": template or pod(), **(spec or {})}}


def owned_by(api_version, kind):
    return job(ownerReferences=[{"apiVersion": api_version, "kind": kind, "name": "nightly", "uid": "1"}])


def restarting(**pod_spec):
    template = pod(container() | {"volumeMounts": [{"name": "state", "mountPath": "/state"}]})
    template["spec"] |= {"restartPolicy": "OnFailure", **pod_spec}
    return job(template)


def admit(body, user="someone", in_force=MANAGE, bounds=None):
    return apply(body, patch_job(body, [in_force], user, bounds or Bounds(), START))


@pytest.mark.parametrize(
    ("body", "user"),
    [
        (job(), "someone"),
        (restarting(volumes=[{"name": "state", "persistentVolumeClaim": {"claimName": "state"}}]), "someone"),
        (job(spec={"completionMode": "Indexed", "completions": 5, "parallelism": 2}), "someone"),
        (
            job(spec={"ttlSecondsAfterFinished": 5, "manualSelector": False, "podFailurePolicy": {"rules": [RULE]}}),
            "someone",
        ),
        (job(name="", generateName="etl-"), "someone"),
        (job(managedFields=[{"manager": "argocd-controller"}]), ROBOT),
        (owned_by("batch/v1", "CronJob"), "system:serviceaccount:kube-system:cronjob-controller"),
        (job(annotations={names.NOT_MANAGED_ANNOTATION: "copied from another Job"}), "someone"),
    ],
)
def test_jobs_by_hand_and_by_cron_jobs_are_managed(body, user):
    admitted = admit(body, user)
    assert admitted["spec"] == body["spec"] | {"managedBy": names.MANAGED_BY}
    assert admitted["metadata"]["labels"] == {names.POLICY_LABEL: "default"}
    memory = Spec.model_validate(spec_for(admitted)).memory
    assert (memory.max, memory.missing_limits, memory.shrink) == (8 * GI, "Leave", "None")
    assert admit(admitted, user) == admitted


@pytest.mark.parametrize(
    ("body", "around", "why"),
    [
        (job(shapes.toil("a", 0, 0, 0)), {}, "toil made it"),
        (job(name="load-20270115083000-0123456789abcdef"), {}, "luigi made it"),
        (job(), {"user": ROBOT}, f"a program made it ({ROBOT})"),
        (owned_by("keda.sh/v1alpha1", "ScaledJob"), {}, "a ScaledJob owns it"),
        (job(labels={names.KUEUE_QUEUE_LABEL: "q"}), {}, "Kueue"),
        (job(pod(container(limit="9Gi"))), {}, "more memory than memory.max"),
        (job(pod(container(limit=None))), {"bounds": Bounds([limit_range(default="9Gi")])}, "more memory than"),
        (restarting(volumes=[{"name": "state", "emptyDir": {}}]), {}, 'its volume "state"'),
        (restarting(volumes=[{"name": "state", "ephemeral": {}}]), {}, 'its volume "state"'),
        (restarting(initContainers=[container() | {"name": "fetch"}]), {}, "run the others again"),
        (job(spec={"completionMode": "Indexed", "completions": 3, "parallelism": 3}), {}, "elastic"),
        (job(spec={"manualSelector": True}), {}, "manualSelector"),
        (job(spec={"gangPolicy": {"minCount": 2}}), {}, "the field spec.gangPolicy,"),
        (job(spec={"indexes": "1"}), {}, "the field spec.indexes,"),
        (job(spec={"podFailurePolicy": {"rules": [RULE | {"name": "x"}]}}), {}, "spec.podFailurePolicy.rules[0].name"),
        (job(spec={"podFailurePolicy": {"rules": [RULE | {"action": "Restart"}]}}), {}, "podFailurePolicy"),
        (job(spec={"completions": 200_000}), {}, "completions"),
        (job(annotations={"memoryaware.dev/factor": "much"}), {}, "memoryaware.dev/factor"),
    ],
)
def test_the_rest_are_left_to_kubernetes_and_say_why(body, around, why):
    admitted = admit(body, **around)
    assert admitted["spec"] == body["spec"]
    assert why in admitted["metadata"]["annotations"][names.NOT_MANAGED_ANNOTATION]


@pytest.mark.parametrize(
    ("body", "in_force"),
    [
        (job(), policy("Assist")),
        (job(), policy("Manage", selector={"matchLabels": {"team": "x"}})),
        (job(spec={"managedBy": "kueue.x-k8s.io/multikueue"}), MANAGE),
        (job(annotations={names.IGNORE_ANNOTATION: "true"}), MANAGE),
        (job(pod(annotations={names.IGNORE_ANNOTATION: "true"})), MANAGE),
    ],
)
def test_these_are_not_touched(body, in_force):
    assert admit(body, in_force=in_force) == body


@pytest.mark.parametrize(("backoff_limit", "disruption_limit"), [(6, 10), (50, 50)])
def test_a_job_survives_as_many_disruptions_as_under_kubernetes(backoff_limit, disruption_limit):
    admitted = admit(job(spec={"backoffLimit": backoff_limit}))
    assert Spec.model_validate(spec_for(admitted)).disruption_limit == disruption_limit


def test_the_policys_settings_reach_the_job_and_its_own_win_but_for_a_higher_cap():
    in_force = policy("Manage", factor=3, step="64Mi", errorPatterns=['no "room"'], growInPlace=False, maxGuesses=0)
    written = {"memoryaware.dev/factor": "1.5", "memoryaware.dev/max": "1Ti"}
    memory = Spec.model_validate(spec_for(admit(job(annotations=written), in_force=in_force))).memory
    assert (memory.max, memory.factor, memory.step) == (8 * GI, 1.5, 64 * MI)
    assert (memory.error_patterns, memory.grow_in_place, memory.max_guesses) == (['no "room"'], False, 0)
    assert memory.profile.startswith("job-etl-")
