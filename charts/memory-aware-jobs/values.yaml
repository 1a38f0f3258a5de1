# Unknown keys are refused: see values.schema.json. docs/operating.md explains the choices.

image:
  # No image is published. This is the name that `make image` gives; push it to your registry and name it here.
  repository: localhost/memory-aware-jobs
  # Empty means the chart's appVersion.
  tag: dev
  # As in sha256:0123... It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# As in [{name: my-registry}].
imagePullSecrets: []

# The namespaces whose jobs this release runs. Empty means all. They must exist, and no two releases may share one.
namespaces: []
# A ceiling over every job's memory.max, as in 256Gi. Empty means none.
maxMemory: ""
# Requests a second to the API server, at most.
qps: 200
# How long a grown pod that fits no node waits for a sign of a larger one.
autoscalerWaitSeconds: 60
# Quote the telling line of a failed container's log in statuses and Events. The usual forms of passwords and tokens
# are masked, but any other secret in that line reaches all who may read Events.
quoteLogs: false
log:
  # debug, info, warning or error.
  level: info
  # json or text.
  format: json
extraArgs: []
extraEnv: []

crds:
  # Install and upgrade the CRDs. Only one release in a cluster may.
  enabled: true
  # Leave them when the release is uninstalled. Removing a CRD deletes every object of its kind.
  keep: true

# The policy of every namespace that has no MemoryPolicy, also of those made later. It takes a MemoryPolicy's spec.
defaultPolicy:
  # Observe, Assist or Manage. Empty means no default policy.
  mode: ""
  # As in {max: 8Gi}, which Assist and Manage need.
  memory: {}
  # Names, in which * matches anything. kube-*, the release's own and those labelled memoryaware.dev/admission=disabled
  # are always left out.
  excludeNamespaces: []
# The most MemoryProfiles that policies keep. One namespace may have a quarter of them. Raise the memory limit with it.
# A tenth more may stay, so that new work can learn.
maxProfiles: 20000

# The webhook with which a policy raises pods. Only namespaces labelled memoryaware.dev/admission=enabled reach it, and
# those under a defaultPolicy in mode Assist or Manage.
admission:
  # true or false. Left unset, it is on if `namespaces` is empty.
  enabled:
  # The API server must be able to reach this port on the operator's pods.
  port: 9443
  # By default the operator makes and renews its own certificate. For that it may patch one Secret and its own
  # webhook configuration. With existingSecret or certManager it gets neither right.
  # A Secret with tls.crt and tls.key for NAME-webhook.NAMESPACE.svc, which you renew.
  existingSecret: ""
  # The authority of existingSecret, in PEM. Empty means that Secret's ca.crt, which `helm template` cannot read.
  caBundle: ""
  certManager:
    enabled: false
    # As in {kind: ClusterIssuer, name: my-ca}. Empty means a self-signed Issuer.
    issuerRef: {}

rbac:
  # Make the roles and bindings.
  create: true
  # Add jobs, profiles and policies to the built-in roles view, edit and admin.
  aggregate: true
  # Let the operator read nodes, their Events and DaemonSets. Without that, causes are vaguer.
  readNodes: true
  # Let the operator read the end of a container's log, for failures that nothing else explains.
  readLogs: true

serviceAccount:
  create: true
  # Empty means the release's full name.
  name: ""
  annotations: {}

# One replica leads and the others stand by. With admission on, a deleted one works for 2 s more, so that a rollout
# misses no pod.
replicas: 2
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# Serves /healthz, /readyz and /metrics.
healthPort: 8080
# For a control plane that has no route to pods, as on EKS with an overlay network. Each replica then needs a node of
# its own, on which healthPort and admission.port are free.
hostNetwork: false

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Empty means that the replicas prefer different nodes.
affinity: {}
topologySpreadConstraints: []

# These pass the restricted Pod Security level. The image names its own user, 65532.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

uninstall:
  # Run the hooks of `helm uninstall`. One waits for the Jobs that the operator manages, and one then takes its
  # finalizer off the pods that remain.
  releasePods: true
  # How long to wait for those Jobs before refusing to uninstall.
  waitSeconds: 60

metrics:
  # These two need the Prometheus Operator's CRDs. Their labels are for your Prometheus to select them by.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# Without the agent, sample running pods' memory from the metrics API, so that `shrink: Requests` works.
# A cluster without that API loses nothing else.
metricsApi:
  enabled: true

# A DaemonSet that adds the kernel's own evidence, true peaks and growth without a restart.
agent:
  enabled: false
  # On cgroup v2, slow a container near its limit, to buy time for its growth. Read docs/agent.md first.
  brake: false
  # Where SELinux keeps containers from the cgroups or the kernel log, as in {type: spc_t}.
  seLinuxOptions: {}
  resources:
    requests:
      cpu: 20m
      memory: 128Mi
    limits:
      memory: 256Mi
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  # Fargate and virtual nodes run no DaemonSet pods, so a rollout that counted them would never end.
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
              - {key: type, operator: NotIn, values: [virtual-kubelet]}
  priorityClassName: ""

nameOverride: ""
fullnameOverride: ""
# Added to every object.
commonLabels: {}
