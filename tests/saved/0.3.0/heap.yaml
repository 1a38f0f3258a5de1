apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    memoryaware.dev/last-failure: 'Succeeded since. Earlier: 2026-12-31T00:10:14Z RuntimeOutOfMemory at 256Mi; its next pod
      gets 512Mi'
  creationTimestamp: '2026-12-31T00:10:12Z'
  generation: 1
  name: nightly
  namespace: saved-heap
  uid: 921d179e-69b4-405d-9769-b2eab04b2e91
spec:
  concurrencyPolicy: Allow
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {}
    spec:
      template:
        metadata: {}
        spec:
          containers:
          - command:
            - sh
            - -c
            - "echo 'class Main {\n    public static void main(String[] arguments) {\n        var blocks = new java.util.ArrayList<byte[]>();\n\
              \        while (blocks.size() < 16 * Integer.parseInt(arguments[0])) blocks.add(new byte[1 << 16]);\n      \
              \  System.out.println(\"held \" + blocks.size() / 16 + \" MiB, for \" + System.getProperty(\"team\"));\n   \
              \ }\n}' > /tmp/Main.java; exec java -XX:TieredStopAtLevel=1 -Xmx128m /tmp/Main.java 180"
            image: eclipse-temurin:21-jre
            imagePullPolicy: IfNotPresent
            name: main
            resources:
              limits:
                memory: 256Mi
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Never
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 1
  schedule: 0 2 * * *
  successfulJobsHistoryLimit: 3
  suspend: true
status:
  lastSuccessfulTime: '2026-12-31T00:10:31Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    memoryaware.dev/raised: '{"written":{"main":{"request":"256Mi","limit":"256Mi"}},"new":{"main":{"request":"512Mi","limit":"512Mi"}},"reason":"this
      task was RuntimeOutOfMemory at 256Mi","at":1798675824,"retry":true,"cause":"RuntimeOutOfMemory","tooSmall":{"main":{"request":"256Mi","limit":"256Mi"}},"inner":[{"container":"main","kind":"JVM","sizeMi":256,"limitMi":512,"written":["128m"]}],"isProven":true}'
  creationTimestamp: '2026-12-31T00:10:24Z'
  generateName: nightly-manual-c6b0-
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: 48479a28-a3d5-49db-a0ce-d4a275d36199
    batch.kubernetes.io/job-name: nightly-manual-c6b0
    controller-uid: 48479a28-a3d5-49db-a0ce-d4a275d36199
    job-name: nightly-manual-c6b0
    memoryaware.dev/policy: default
  name: nightly-manual-c6b0-vfrkw
  namespace: saved-heap
  ownerReferences:
  - apiVersion: batch/v1
    blockOwnerDeletion: true
    controller: true
    kind: Job
    name: nightly-manual-c6b0
    uid: 48479a28-a3d5-49db-a0ce-d4a275d36199
  uid: 3ba26c4e-7473-43eb-8271-037ae5d61197
spec:
  containers:
  - command:
    - sh
    - -c
    - "echo 'class Main {\n    public static void main(String[] arguments) {\n        var blocks = new java.util.ArrayList<byte[]>();\n\
      \        while (blocks.size() < 16 * Integer.parseInt(arguments[0])) blocks.add(new byte[1 << 16]);\n        System.out.println(\"\
      held \" + blocks.size() / 16 + \" MiB, for \" + System.getProperty(\"team\"));\n    }\n}' > /tmp/Main.java; exec java\
      \ -XX:TieredStopAtLevel=1 -Xmx256m /tmp/Main.java 180"
    image: eclipse-temurin:21-jre
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 512Mi
      requests:
        memory: 512Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7cqwk
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: node2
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
  - name: kube-api-access-7cqwk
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
    lastTransitionTime: '2026-12-31T00:10:30Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:24Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:29Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:29Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:10:24Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 512Mi
    containerID: containerd://300c5eb6a25e1f20ee48b36c984f894ef4094e7f3d67fc39842bcef9a960d7c0
    image: docker.io/library/eclipse-temurin:21-jre
    imageID: sha256:3071bd7e162d7c2d433084f261aace9f4e3434af9796b6ba154d5979eb740d87
    lastState: {}
    name: main
    ready: false
    resources:
      limits:
        memory: 512Mi
      requests:
        memory: 512Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://300c5eb6a25e1f20ee48b36c984f894ef4094e7f3d67fc39842bcef9a960d7c0
        exitCode: 0
        finishedAt: '2026-12-31T00:10:28Z'
        reason: Completed
        startedAt: '2026-12-31T00:10:25Z'
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7cqwk
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.12
  hostIPs:
  - ip: 10.77.0.12
  observedGeneration: 1
  phase: Succeeded
  podIP: 10.78.2.7
  podIPs:
  - ip: 10.78.2.7
  qosClass: Burstable
  startTime: '2026-12-31T00:10:24Z'
---
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryProfile
metadata:
  creationTimestamp: '2026-12-31T00:10:17Z'
  generation: 2
  labels:
    memoryaware.dev/policy: default
  name: cronjob-nightly-488f05de
  namespace: saved-heap
  uid: f087f6f2-816e-4005-8ffb-d015f30033f9
status:
  activity:
    days:
    - added: 1024
      causes:
        RuntimeOutOfMemory: 1
      date: '2026-12-31'
      lost: 512
      pods: 2
      rescued: 1
      reserved: 2560
      saved: -1024
      seconds: 6
    engine: cronjob
    failures:
    - at: 1798675814
      cause: RuntimeOutOfMemory
      message: Container "main" ran out of JVM heap on node2; its limit was 256Mi. Raise its heap of 128Mi and the limit together.
      pod: nightly-manual-c6b0-lzcnk
    firstAt: 1798675814
    lastAt: 1798675828
    workload: cronjob/nightly
    written:
    - limit: 268435456
      name: main
      request: 268435456
  containers:
  - basis: an earlier run, where 512Mi was enough and 256Mi was not
    history:
      deaths:
      - afterRuns: 0
        index: 110817141136160
        inner:
        - byVariable: false
          container: main
          kind: JVM
          limitMi: 512
          sizeMi: 256
        jobUid: policy
        limitMi: 256
        recovered: true
        work: 553095e9
      latestWork: 553095e9
      recentRuns:
      - limitMi: 512
        seconds: 4
        work: 553095e9
      runs: 1
      trustDeathsUntilRuns: 33
    name: main
    recommended: 512Mi
  cursors:
  - jobUid: policy
    nextSequence: 2
  formatVersion: 1
  policy:
    counted:
    - at: 1798675814
      pods: d2813de244
    - at: 1798675828
      pods: 343e16a453
    countedUntil: 0
    hasSiblings: false
    needs:
    - at: 1798675814
      cause: RuntimeOutOfMemory
      containers:
      - failedLimit: 268435456
        failedRequest: 268435456
        limit: 536870912
        name: main
        request: 536870912
      guesses: 0
      inner:
      - byVariable: false
        container: main
        kind: JVM
        limitMi: 512
        sizeMi: 256
      item: ''
      reason: RuntimeOutOfMemory at 256Mi
      task: 64c9a0551b20
      unfinished: 0
    policy: default
    raised: 1
    recentTasks:
    - run: ffc41bc0
      succeeded: false
      task: 64c9a0551b20
    - run: ffc41bc0
      succeeded: true
      task: 64c9a0551b20
    retried: true
    usedAt: 1798675830
  recommended: 512Mi
  runs: 1
---
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryProfile
metadata:
  creationTimestamp: '2026-12-31T00:10:14Z'
  generation: 2
  name: namespace-quota-demand
  namespace: saved-heap
  uid: 43524fb4-cfab-422a-a264-88e17d521685
status:
  containers: []
  cursors: []
  formatVersion: 1
  quotaDemand:
  - batch: 268435456
    day: 20818
    used:
      team/requests.memory: 536870912
  recommended: ''
  runs: 0
---
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  creationTimestamp: '2026-12-31T00:15:57Z'
  generation: 1
  name: heap
  namespace: saved-heap
  uid: d58fd95e-14fe-4397-8e13-c4df242c970c
spec:
  completionMode: NonIndexed
  disruptionLimit: 10
  finishedPodsLimit: 1000
  memory:
    growInPlace: true
    heap: Follow
    initial: 1Gi
    learnFromSiblings: true
    max: 1Gi
    maxGuesses: 2
    missingLimits: Fill
    onZeroExit: Retry
    shm: Follow
  pendingTimeoutSeconds: 1200
  suspend: false
  template:
    spec:
      containers:
      - command:
        - sh
        - -c
        - "echo 'class Main {\n    public static void main(String[] arguments) {\n        var blocks = new java.util.ArrayList<byte[]>();\n\
          \        while (blocks.size() < 16 * Integer.parseInt(arguments[0])) blocks.add(new byte[1 << 16]);\n        System.out.println(\"\
          held \" + blocks.size() / 16 + \" MiB, for \" + System.getProperty(\"team\"));\n    }\n}' > /tmp/Main.java; exec\
          \ java -XX:TieredStopAtLevel=1 -Xmx128m /tmp/Main.java 180"
        image: eclipse-temurin:21-jre
        name: main
        resources:
          limits:
            memory: 256Mi
      terminationGracePeriodSeconds: 1
status:
  active: 0
  attempts:
  - attempt: 1
    cause: RuntimeOutOfMemory
    confidence: Confirmed
    container: main
    evidence:
    - 'Container "main": reason Error, exit code 1'
    - 'Log: a known message of the JVM'
    exitCode: 1
    finishedAt: '2026-12-31T00:16:03Z'
    index: 0
    limit: 256Mi
    message: Container "main" ran out of JVM heap on node2; its limit was 256Mi (attempt 1). Retrying with 512Mi and a heap
      of 256Mi; the cap is 1Gi.
    nextStep:
      how: ' with 512Mi and a heap of 256Mi; the cap is 1Gi'
      lead: Container "main" ran out of JVM heap on node2; its limit was 256Mi (attempt 1).
    node: node2
    pod: heap-0-1-9797c
    request: 256Mi
    startedAt: '2026-12-31T00:15:57Z'
  causes:
  - cause: RuntimeOutOfMemory
    count: 1
    indexes: '0'
  conditions:
  - lastTransitionTime: '2026-12-31T00:15:57Z'
    message: ''
    reason: Unfinished
    status: 'True'
    type: Reconciling
  displayReason: RuntimeOutOfMemory
  failed: 0
  ledger: v1:eF50UMtqwzAQvPcz9qyDJduy63NPBRPooRdhjBpvQESWgx4tafC/d1WbhkLLIphdzcw+bhB1OAfoOCNk7RW6Gxz1hQpFUzYVb0XFwGP0BjeWjhHnSwzj23U86hQwK16Si2bGQ4qHU4/z4smHr1kY0L/jROSIY8Dj4qZsI3khuWhKycAuIf77TRbBfObOyiVrmVIKZm0csILVpWyb4pGLOxoGqlMMv4hCtlVZV7W8ox/iQDMuH9lfwVNCYIJxeuqvjYgLbHflm/47ok+YvzI+aRuQ7b1pDDrm4iIl6KHbtXA2bqLs+bWHbb/eQCfqfAwzm5izmouVhstLD+vDFwAAAP//YwAAqPN+sw==
  memory: 256Mi
  memoryHours:
    lost: '0.000417'
    reserved: '0.000417'
  message: Container "main" ran out of JVM heap on node2; its limit was 256Mi (attempt 1). Retrying with 512Mi and a heap
    of 256Mi; the cap is 1Gi.
  observedGeneration: 1
  phase: Running
  progress: 0/1
  ready: 0
  reason: RuntimeOutOfMemory
  retries: 1
  startTime: '2026-12-31T00:15:57Z'
  succeeded: 0
  summary:
  - Container "main" ran out of JVM heap on node2; its limit was 256Mi (attempt 1). Retrying with 512Mi and a heap of 256Mi;
    the cap is 1Gi.
  - 'Logs of attempt 1: kubectl logs heap-0-1-9797c -n saved-heap'
