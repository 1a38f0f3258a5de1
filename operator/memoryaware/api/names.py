"""Every name that other programs may depend on: the API group, labels, annotations and variables."""

GROUP = "memoryaware.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
JOB_KIND = "MemoryAwareJob"
PROFILE_KIND = "MemoryProfile"
POLICY_KIND = "MemoryPolicy"

MANAGED_BY = f"{GROUP}/operator"
FINALIZER = f"{GROUP}/tracking"

JOB_NAME_LABEL = f"{GROUP}/job-name"
JOB_UID_LABEL = f"{GROUP}/job-uid"
INDEX_LABEL = f"{GROUP}/index"
ATTEMPT_LABEL = f"{GROUP}/attempt"

# On pods, by the operator.
CAUSE_ANNOTATION = f"{GROUP}/cause"
STOPPED_ANNOTATION = f"{GROUP}/stopped"
GROWABLE_ANNOTATION = f"{GROUP}/growable"
# On pods, by the node agent.
REPORT_ANNOTATION = f"{GROUP}/report"
# On the MemoryAwareJob of a plain Job, as NAME/UID. Unlike the owner reference, it outlives an orphaning delete.
RUNS_JOB_ANNOTATION = f"{GROUP}/runs-job"
# On jobs, by `kubectl maj retry`.
RETRY_OF_ANNOTATION = f"{GROUP}/retry-of"
RESUME_ANNOTATION = f"{GROUP}/resume-from"

# On a namespace whose new pods and Jobs are sent to the webhook.
ADMISSION_LABEL = f"{GROUP}/admission"
ADMISSION_ENABLED = "enabled"
# The same label, on a namespace that the default policy is to leave alone.
ADMISSION_DISABLED = "disabled"
# On the Deployment of an operator that has a default policy. The annotation holds it as JSON.
DEFAULT_POLICY_LABEL = DEFAULT_POLICY_ANNOTATION = f"{GROUP}/default-policy"
# On pods, Jobs and CronJobs, by their owners.
IGNORE_ANNOTATION = f"{GROUP}/ignore"
PROFILE_ANNOTATION = f"{GROUP}/profile"
TASK_ANNOTATION = f"{GROUP}/task"
# The policy's name, on the pods and Jobs that it admitted and on the profiles that it made.
POLICY_LABEL = f"{GROUP}/policy"
# On a pod whose memory a policy changed: the written size, the new one and the reason.
RAISED_ANNOTATION = f"{GROUP}/raised"
# The same, for a pod that a policy grew in place. Its "written" size is the one with which it was admitted.
GROWN_ANNOTATION = f"{GROUP}/grown"
# On a Job that a policy in mode Manage left to Kubernetes: why.
NOT_MANAGED_ANNOTATION = f"{GROUP}/not-managed"
# On Jobs and CronJobs, by the operator.
LAST_FAILURE_ANNOTATION = f"{GROUP}/last-failure"
# On the webhook configuration, while the operator is to keep its caBundle: the Secret from which.
CA_SECRET_ANNOTATION = f"{GROUP}/ca-from-secret"
# On the operator's Lease, for `kubectl maj check`.
SELF_CHECK_ANNOTATION = f"{GROUP}/self-check"
# Like the probe below, but it needs no policy, and fails with the reason if the webhook is not reached.
PING_LABEL = f"{GROUP}/ping"
# On the object that the operator creates in a dry run, to see whether the webhook is called.
PROBE_LABEL = f"{GROUP}/probe"

COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
BATCH_JOB_NAME_LABELS = ("batch.kubernetes.io/job-name", "job-name")
BATCH_JOB_UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")
VELERO_RESTORE_LABEL = "velero.io/restore-name"
KUEUE_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
KUEUE_MANAGED_LABEL = "kueue.x-k8s.io/managed"

VARIABLE_PREFIX = "MEMORYAWARE_"
INDEX_VARIABLE = "JOB_COMPLETION_INDEX"
TASK_VARIABLE = "MEMORYAWARE_TASK"
ATTEMPT_VARIABLE = "MEMORYAWARE_ATTEMPT"
LIMIT_BYTES_VARIABLE = "MEMORYAWARE_LIMIT_BYTES"
LIMIT_MIB_VARIABLE = "MEMORYAWARE_LIMIT_MIB"
HEAP_MIB_VARIABLE = "MEMORYAWARE_HEAP_MIB"
SIZE_VARIABLES = (LIMIT_BYTES_VARIABLE, LIMIT_MIB_VARIABLE, HEAP_MIB_VARIABLE)
