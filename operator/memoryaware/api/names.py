"""Every name that other programs may depend on: the API group, labels, annotations and variables."""

GROUP = "memoryaware.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
JOB_KIND = "MemoryAwareJob"
PROFILE_KIND = "MemoryProfile"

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
# On jobs, by `kubectl maj retry`.
RETRY_OF_ANNOTATION = f"{GROUP}/retry-of"
RESUME_ANNOTATION = f"{GROUP}/resume-from"

COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
BATCH_JOB_NAME_LABELS = ("batch.kubernetes.io/job-name", "job-name")
BATCH_JOB_UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")
KUEUE_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
KUEUE_MANAGED_LABEL = "kueue.x-k8s.io/managed"

ATTEMPT_VARIABLE = "MEMORYAWARE_ATTEMPT"
LIMIT_BYTES_VARIABLE = "MEMORYAWARE_LIMIT_BYTES"
LIMIT_MIB_VARIABLE = "MEMORYAWARE_LIMIT_MIB"
HEAP_MIB_VARIABLE = "MEMORYAWARE_HEAP_MIB"
SIZE_VARIABLES = (LIMIT_BYTES_VARIABLE, LIMIT_MIB_VARIABLE, HEAP_MIB_VARIABLE)
