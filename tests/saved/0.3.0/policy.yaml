apiVersion: memoryaware.dev/v1alpha1
kind: MemoryPolicy
metadata:
  annotations: {}
  creationTimestamp: '2026-12-31T00:09:59Z'
  generation: 2
  name: default
  namespace: saved-policy
  uid: 511d09e9-1e8d-4395-8c6d-c4f66ffdd2a1
spec:
  memory:
    growInPlace: true
    heap: Follow
    learnFromSiblings: true
    max: 512Mi
    maxGuesses: 2
    onZeroExit: Retry
    shm: Follow
    shrink: None
  mode: Assist
  workloads:
  - airflow/dag/transform
status:
  admission: Active
  conditions:
  - lastTransitionTime: '2026-12-31T00:09:59Z'
    message: Failures are explained, and retries and later runs are raised up to 512Mi.
    reason: Assist
    status: 'True'
    type: Ready
  failed: 2
  falseSuccesses: 0
  message: Failures are explained, and retries and later runs are raised up to 512Mi.
  observedGeneration: 2
  outOfMemory: 2
  pods: 2
  raised: 1
  rescued: 0
  workloads: 1
---
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryProfile
metadata:
  creationTimestamp: '2026-12-31T00:10:03Z'
  generation: 2
  labels:
    memoryaware.dev/policy: default
  name: airflow-dag-transform-1b65e4ea
  namespace: saved-policy
  uid: 11672122-55a4-48bd-9b16-26a36a7e61b2
status:
  activity:
    days:
    - added: 32
      causes:
        OOMKilled: 2
      date: '2026-12-31'
      lost: 96
      pods: 2
      reserved: 96
      saved: -32
      seconds: 2
    engine: airflow
    failures:
    - at: 1798675801
      cause: OOMKilled
      message: Container "base" was OOM-killed on node1; its limit was 32Mi. Raise its memory limit, or make it use less.
      pod: transform-qhj98
    - at: 1798675804
      cause: OOMKilled
      message: Container "base" was OOM-killed on node1; its limit was 64Mi. Raise its memory limit, or make it use less.
      pod: transform-dgszq
    firstAt: 1798675801
    lastAt: 1798675804
    workload: airflow/dag/transform
    written:
    - limit: 33554432
      name: base
      request: 33554432
  containers:
  - basis: an earlier run that ran out at 64Mi
    history:
      deaths:
      - afterRuns: 0
        index: 186564579200855
        jobUid: policy
        limitMi: 64
        recovered: false
        work: 6bf858f1
      latestWork: 6bf858f1
      recentRuns: []
      runs: 0
      trustDeathsUntilRuns: 32
    name: base
    recommended: 128Mi
  cursors:
  - jobUid: policy
    nextSequence: 2
  formatVersion: 1
  policy:
    counted:
    - at: 1798675801
      pods: 6b1e9404d6
    - at: 1798675804
      pods: 373bd22024
    countedUntil: 0
    hasSiblings: false
    needs:
    - at: 1798675804
      cause: OOMKilled
      containers:
      - failedLimit: 67108864
        failedRequest: 67108864
        limit: 134217728
        name: base
        request: 134217728
      guesses: 0
      item: bf184d7a31a4
      reason: OOMKilled at 64Mi
      task: a9adf3788f57
      unfinished: 1
    policy: default
    raised: 1
    recentTasks:
    - run: 1470c893
      succeeded: false
      task: a9adf3788f57
    - run: 1470c893
      succeeded: false
      task: a9adf3788f57
    retried: true
    usedAt: 1798675806
  recommended: 128Mi
  runs: 0
  taskDetails: v1:eF7L3Rge8aPhY8SPbAYoAABOrAXy
  tasks: v1:eF7L3Rge8aPBgQEBADUlA4Y=
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: '2026-12-31T00:10:00Z'
  generateName: transform-
  generation: 1
  labels:
    dag_id: dag
    run_id: '1'
    task_id: transform
  name: transform-qhj98
  namespace: saved-policy
  uid: b6a4ba59-1961-4a3b-bd06-dc43add002cd
spec:
  containers:
  - command:
    - sh
    - -c
    - exec dd if=/dev/zero of=/dev/null count=1 bs=112M
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: base
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-9hn5f
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: node1
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 1
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-9hn5f
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:03Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:00Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:02Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:02Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:00Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://014b962fa9c43e2f8e7e1de9ed3aa44efaa2d6c994e9276bc63dc09e6809b14a
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: base
    ready: false
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://014b962fa9c43e2f8e7e1de9ed3aa44efaa2d6c994e9276bc63dc09e6809b14a
        exitCode: 137
        finishedAt: '2026-12-31T00:10:01Z'
        reason: OOMKilled
        startedAt: '2026-12-31T00:10:01Z'
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-9hn5f
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.11
  hostIPs:
  - ip: 10.77.0.11
  observedGeneration: 1
  phase: Failed
  podIP: 10.78.1.5
  podIPs:
  - ip: 10.78.1.5
  qosClass: Burstable
  startTime: '2026-12-31T00:10:00Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    memoryaware.dev/raised: '{"written":{"base":{"request":"32Mi","limit":"32Mi"}},"new":{"base":{"request":"64Mi","limit":"64Mi"}},"reason":"this
      task was OOMKilled at 32Mi","at":1798675803,"retry":true,"cause":"OOMKilled","tooSmall":{"base":{"request":"32Mi","limit":"32Mi"}},"isProven":true}'
  creationTimestamp: '2026-12-31T00:10:03Z'
  generateName: transform-
  generation: 1
  labels:
    dag_id: dag
    memoryaware.dev/policy: default
    run_id: '1'
    task_id: transform
  name: transform-dgszq
  namespace: saved-policy
  uid: 7013eb66-8d49-4bf7-bebf-adf790b45089
spec:
  containers:
  - command:
    - sh
    - -c
    - exec dd if=/dev/zero of=/dev/null count=1 bs=112M
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: base
    resources:
      limits:
        memory: 64Mi
      requests:
        memory: 64Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-4m42z
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: node1
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 1
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-4m42z
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:06Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:03Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:03Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:03Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:03Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 64Mi
    containerID: containerd://6487a8939d924edecb63c26c0b9a0465c5bbd9f5135d84f010b292561fd22e85
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: base
    ready: false
    resources:
      limits:
        memory: 64Mi
      requests:
        memory: 64Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://6487a8939d924edecb63c26c0b9a0465c5bbd9f5135d84f010b292561fd22e85
        exitCode: 137
        finishedAt: '2026-12-31T00:10:04Z'
        reason: OOMKilled
        startedAt: '2026-12-31T00:10:04Z'
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-4m42z
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.11
  hostIPs:
  - ip: 10.77.0.11
  observedGeneration: 1
  phase: Failed
  podIP: 10.78.1.6
  podIPs:
  - ip: 10.78.1.6
  qosClass: Burstable
  startTime: '2026-12-31T00:10:03Z'
