apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '0'
    memoryaware.dev/cause: OOMKilled
    memoryaware.dev/growable: main,helper
    memoryaware.dev/task: liver
  creationTimestamp: '2026-12-31T00:05:36Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    batch.kubernetes.io/job-completion-index: '0'
    batch.kubernetes.io/job-name: saved
    controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '0'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  name: saved-0-1-44ed2
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  uid: a190e55d-772b-4a44-92cb-45e66a347bb9
spec:
  containers:
  - command:
    - sh
    - -c
    - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
      \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
      \ != 0 ] || exec hog 45\n"
    env:
    - name: JOB_COMPLETION_INDEX
      value: '0'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '33554432'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '32'
    - name: MEMORYAWARE_HEAP_MIB
      value: '24'
    - name: MEMORYAWARE_TASK
      value: liver
    - name: SAMPLE
      value: liver
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-ssj92
      readOnly: true
  - command:
    - sh
    - -c
    - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
    env:
    - name: JOB_COMPLETION_INDEX
      value: '0'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '16777216'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '16'
    - name: MEMORYAWARE_HEAP_MIB
      value: '12'
    - name: MEMORYAWARE_TASK
      value: liver
    - name: SAMPLE
      value: liver
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-ssj92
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
  terminationGracePeriodSeconds: 8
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
  - emptyDir: {}
    name: shared
  - name: kube-api-access-ssj92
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
    lastTransitionTime: '2026-12-31T00:05:40Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://58f95534978a3b5f89ec9c1294e01f9c6ca9a62d1baa38eacdedacf96419171e
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: helper
    ready: false
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://58f95534978a3b5f89ec9c1294e01f9c6ca9a62d1baa38eacdedacf96419171e
        exitCode: 0
        finishedAt: '2026-12-31T00:05:37Z'
        reason: Completed
        startedAt: '2026-12-31T00:05:37Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-ssj92
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://8a9ccd16670ad0e8a9fb0e3f273585b5f23246602395f27f865c84944baa9523
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: main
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
        containerID: containerd://8a9ccd16670ad0e8a9fb0e3f273585b5f23246602395f27f865c84944baa9523
        exitCode: 137
        finishedAt: '2026-12-31T00:05:37Z'
        reason: OOMKilled
        startedAt: '2026-12-31T00:05:37Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-ssj92
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.12
  hostIPs:
  - ip: 10.77.0.12
  observedGeneration: 1
  phase: Failed
  podIP: 10.78.2.2
  podIPs:
  - ip: 10.78.2.2
  qosClass: Burstable
  startTime: '2026-12-31T00:05:36Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '0'
    memoryaware.dev/growable: main,helper
    memoryaware.dev/raised: '{"written":{"main":{"request":"32Mi","limit":"32Mi"}},"new":{"main":{"request":"64Mi","limit":"64Mi"}},"reason":"this
      task was OOMKilled at 48Mi","at":1798675540,"retry":true,"cause":"OOMKilled","tooSmall":{"main":{"request":"32Mi","limit":"32Mi"}}}'
    memoryaware.dev/task: liver
  creationTimestamp: '2026-12-31T00:05:40Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    batch.kubernetes.io/job-completion-index: '0'
    batch.kubernetes.io/job-name: saved
    controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    job-name: saved
    memoryaware.dev/attempt: '2'
    memoryaware.dev/index: '0'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  name: saved-0-2-44ed2
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  uid: 10edf5c8-231b-4253-b6f1-e62510cdc9c7
spec:
  containers:
  - command:
    - sh
    - -c
    - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
      \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
      \ != 0 ] || exec hog 45\n"
    env:
    - name: JOB_COMPLETION_INDEX
      value: '0'
    - name: MEMORYAWARE_ATTEMPT
      value: '2'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '67108864'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '64'
    - name: MEMORYAWARE_HEAP_MIB
      value: '48'
    - name: MEMORYAWARE_TASK
      value: liver
    - name: SAMPLE
      value: liver
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 64Mi
      requests:
        memory: 64Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-d7nfg
      readOnly: true
  - command:
    - sh
    - -c
    - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
    env:
    - name: JOB_COMPLETION_INDEX
      value: '0'
    - name: MEMORYAWARE_ATTEMPT
      value: '2'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '16777216'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '16'
    - name: MEMORYAWARE_HEAP_MIB
      value: '12'
    - name: MEMORYAWARE_TASK
      value: liver
    - name: SAMPLE
      value: liver
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-d7nfg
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
  terminationGracePeriodSeconds: 8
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
  - emptyDir: {}
    name: shared
  - name: kube-api-access-d7nfg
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
    lastTransitionTime: '2026-12-31T00:05:43Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:40Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:40Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:40Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:40Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://da58fff93ada1c067b8edd5bd06f182bbd393bd3dce65cb9a59b20d54951f927
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: helper
    ready: false
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://da58fff93ada1c067b8edd5bd06f182bbd393bd3dce65cb9a59b20d54951f927
        exitCode: 0
        finishedAt: '2026-12-31T00:05:41Z'
        reason: Completed
        startedAt: '2026-12-31T00:05:41Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-d7nfg
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 64Mi
    containerID: containerd://cb7977c66e57d8af5a3061f1fde846ca03f3939af083d2490eea4820133b6ad5
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: main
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
        containerID: containerd://cb7977c66e57d8af5a3061f1fde846ca03f3939af083d2490eea4820133b6ad5
        exitCode: 0
        finishedAt: '2026-12-31T00:05:41Z'
        reason: Completed
        startedAt: '2026-12-31T00:05:40Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-d7nfg
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.12
  hostIPs:
  - ip: 10.77.0.12
  observedGeneration: 1
  phase: Succeeded
  podIP: 10.78.2.4
  podIPs:
  - ip: 10.78.2.4
  qosClass: Burstable
  startTime: '2026-12-31T00:05:40Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '1'
    memoryaware.dev/cause: ApplicationError
    memoryaware.dev/growable: main,helper
    memoryaware.dev/task: lung
  creationTimestamp: '2026-12-31T00:05:36Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    batch.kubernetes.io/job-completion-index: '1'
    batch.kubernetes.io/job-name: saved
    controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '1'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  name: saved-1-1-44ed2
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  uid: 03b05213-d729-4d47-90c3-7f65ee4e24cf
spec:
  containers:
  - command:
    - sh
    - -c
    - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
      \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
      \ != 0 ] || exec hog 45\n"
    env:
    - name: JOB_COMPLETION_INDEX
      value: '1'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '33554432'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '32'
    - name: MEMORYAWARE_HEAP_MIB
      value: '24'
    - name: MEMORYAWARE_TASK
      value: lung
    - name: SAMPLE
      value: lung
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-qvdgj
      readOnly: true
  - command:
    - sh
    - -c
    - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
    env:
    - name: JOB_COMPLETION_INDEX
      value: '1'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '16777216'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '16'
    - name: MEMORYAWARE_HEAP_MIB
      value: '12'
    - name: MEMORYAWARE_TASK
      value: lung
    - name: SAMPLE
      value: lung
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-qvdgj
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
  terminationGracePeriodSeconds: 8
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
  - emptyDir: {}
    name: shared
  - name: kube-api-access-qvdgj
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
    lastTransitionTime: '2026-12-31T00:05:41Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://ce3ff00928ce5ef0f6fa9366ef7dfe25663e3b303495bad3f02888d71d09f990
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: helper
    ready: false
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://ce3ff00928ce5ef0f6fa9366ef7dfe25663e3b303495bad3f02888d71d09f990
        exitCode: 0
        finishedAt: '2026-12-31T00:05:39Z'
        reason: Completed
        startedAt: '2026-12-31T00:05:39Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-qvdgj
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://1b8ff52ba8cccfac8683088b9ecce5abd62c3047a2624fcaf83a624519c0f317
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: main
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
        containerID: containerd://1b8ff52ba8cccfac8683088b9ecce5abd62c3047a2624fcaf83a624519c0f317
        exitCode: 3
        finishedAt: '2026-12-31T00:05:39Z'
        reason: Error
        startedAt: '2026-12-31T00:05:39Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-qvdgj
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.11
  hostIPs:
  - ip: 10.77.0.11
  observedGeneration: 1
  phase: Failed
  podIP: 10.78.1.3
  podIPs:
  - ip: 10.78.1.3
  qosClass: Burstable
  startTime: '2026-12-31T00:05:36Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '2'
    memoryaware.dev/growable: main,helper
    memoryaware.dev/report: '{"containers":{"main":{"peak":33030144,"mapped":1048576,"kills":1,"victim":{"process":"hog","residentBytes":32505856,"scope":"Container"},"throttled":false}},"final":true}'
    memoryaware.dev/stopped: '{"why":"Dead","at":1798675546,"verdict":{"cause":"OOMKilled","confidence":"Confirmed","remedy":"GrowLimit","what":"Container
      \"main\" was OOM-killed on node2; its limit was 32Mi","advice":"Raise its memory limit, or make it use less.","evidence":["Container
      \"main\": reason OOMKilled, exit code 137"],"container":"main","exit_code":137,"shortages":[["main",0]]},"running":["helper"]}'
    memoryaware.dev/task: skin
  creationTimestamp: '2026-12-31T00:05:36Z'
  finalizers:
  - memoryaware.dev/tracking
  generation: 2
  labels:
    batch.kubernetes.io/controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    batch.kubernetes.io/job-completion-index: '2'
    batch.kubernetes.io/job-name: saved
    controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '2'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  name: saved-2-1-44ed2
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  uid: b77fcb1a-e2c3-4ebc-9320-05e57303ca6f
spec:
  activeDeadlineSeconds: 1
  containers:
  - command:
    - sh
    - -c
    - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
      \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
      \ != 0 ] || exec hog 45\n"
    env:
    - name: JOB_COMPLETION_INDEX
      value: '2'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '33554432'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '32'
    - name: MEMORYAWARE_HEAP_MIB
      value: '24'
    - name: MEMORYAWARE_TASK
      value: skin
    - name: SAMPLE
      value: skin
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-2tdtt
      readOnly: true
  - command:
    - sh
    - -c
    - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
    env:
    - name: JOB_COMPLETION_INDEX
      value: '2'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '16777216'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '16'
    - name: MEMORYAWARE_HEAP_MIB
      value: '12'
    - name: MEMORYAWARE_TASK
      value: skin
    - name: SAMPLE
      value: skin
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-2tdtt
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
  terminationGracePeriodSeconds: 8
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
  - emptyDir: {}
    name: shared
  - name: kube-api-access-2tdtt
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
    lastTransitionTime: '2026-12-31T00:05:56Z'
    observedGeneration: 2
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 2
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:45Z'
    observedGeneration: 2
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:45Z'
    observedGeneration: 2
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 2
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://06c3c64b2dcbe9aebc3d6fbaf9d3f7d310720d78993ba5ee3f6bf602d85df78e
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: helper
    ready: false
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://06c3c64b2dcbe9aebc3d6fbaf9d3f7d310720d78993ba5ee3f6bf602d85df78e
        exitCode: 137
        finishedAt: '2026-12-31T00:05:56Z'
        reason: Error
        startedAt: '2026-12-31T00:05:37Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-2tdtt
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://c29a9d197ac0e4e495cdabf939eadca2ba77bb5f509375bfe356126901760d0e
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: main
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
        containerID: containerd://c29a9d197ac0e4e495cdabf939eadca2ba77bb5f509375bfe356126901760d0e
        exitCode: 137
        finishedAt: '2026-12-31T00:05:45Z'
        reason: OOMKilled
        startedAt: '2026-12-31T00:05:37Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-2tdtt
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.12
  hostIPs:
  - ip: 10.77.0.12
  message: Pod was active on the node longer than the specified deadline
  observedGeneration: 2
  phase: Failed
  podIP: 10.78.2.3
  podIPs:
  - ip: 10.78.2.3
  qosClass: Burstable
  reason: DeadlineExceeded
  startTime: '2026-12-31T00:05:36Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '3'
    memoryaware.dev/growable: main,helper
    memoryaware.dev/task: bone
  creationTimestamp: '2026-12-31T00:05:36Z'
  finalizers:
  - memoryaware.dev/tracking
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    batch.kubernetes.io/job-completion-index: '3'
    batch.kubernetes.io/job-name: saved
    controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '3'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  name: saved-3-1-44ed2
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  uid: abdfdc93-249a-4472-be6d-4a8047503615
spec:
  containers:
  - command:
    - sh
    - -c
    - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
      \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
      \ != 0 ] || exec hog 45\n"
    env:
    - name: JOB_COMPLETION_INDEX
      value: '3'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '33554432'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '32'
    - name: MEMORYAWARE_HEAP_MIB
      value: '24'
    - name: MEMORYAWARE_TASK
      value: bone
    - name: SAMPLE
      value: bone
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7s22c
      readOnly: true
  - command:
    - sh
    - -c
    - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
    env:
    - name: JOB_COMPLETION_INDEX
      value: '3'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '16777216'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '16'
    - name: MEMORYAWARE_HEAP_MIB
      value: '12'
    - name: MEMORYAWARE_TASK
      value: bone
    - name: SAMPLE
      value: bone
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7s22c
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
  terminationGracePeriodSeconds: 8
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
  - emptyDir: {}
    name: shared
  - name: kube-api-access-7s22c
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
    lastTransitionTime: '2026-12-31T00:05:39Z'
    observedGeneration: 1
    status: 'True'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:39Z'
    observedGeneration: 1
    status: 'True'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:39Z'
    observedGeneration: 1
    status: 'True'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:36Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://d62c293ed214254e6be1e04d0a11b79864a0d1c51dee6f1318b1992a196b87ec
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: helper
    ready: true
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    restartCount: 0
    started: true
    state:
      running:
        startedAt: '2026-12-31T00:05:39Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7s22c
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://f742b13bde4353c2b44437eff3f7ff947ddf8a9edd0f478998f349f3022fc355
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: main
    ready: true
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    restartCount: 0
    started: true
    state:
      running:
        startedAt: '2026-12-31T00:05:38Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-7s22c
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.11
  hostIPs:
  - ip: 10.77.0.11
  observedGeneration: 1
  phase: Running
  podIP: 10.78.1.2
  podIPs:
  - ip: 10.78.1.2
  qosClass: Burstable
  startTime: '2026-12-31T00:05:36Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '4'
    memoryaware.dev/growable: main,helper
    memoryaware.dev/task: blood
  creationTimestamp: '2026-12-31T00:05:41Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    batch.kubernetes.io/job-completion-index: '4'
    batch.kubernetes.io/job-name: saved
    controller-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '4'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  name: saved-4-1-44ed2
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
  uid: ca46ea41-e439-4d41-a803-f3f3fb5fd8de
spec:
  containers:
  - command:
    - sh
    - -c
    - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
      \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
      \ != 0 ] || exec hog 45\n"
    env:
    - name: JOB_COMPLETION_INDEX
      value: '4'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '41943040'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '40'
    - name: MEMORYAWARE_HEAP_MIB
      value: '30'
    - name: MEMORYAWARE_TASK
      value: blood
    - name: SAMPLE
      value: blood
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 40Mi
      requests:
        memory: 40Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-6l29t
      readOnly: true
  - command:
    - sh
    - -c
    - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
    env:
    - name: JOB_COMPLETION_INDEX
      value: '4'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '16777216'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '16'
    - name: MEMORYAWARE_HEAP_MIB
      value: '12'
    - name: MEMORYAWARE_TASK
      value: blood
    - name: SAMPLE
      value: blood
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-6l29t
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
  terminationGracePeriodSeconds: 8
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
  - emptyDir: {}
    name: shared
  - name: kube-api-access-6l29t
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
    lastTransitionTime: '2026-12-31T00:05:44Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:41Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:41Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:41Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-31T00:05:41Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://285aac67d93738519d45d8ce5521f96e308fe766e03c6e2da4897b0316ae31ad
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: helper
    ready: false
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://285aac67d93738519d45d8ce5521f96e308fe766e03c6e2da4897b0316ae31ad
        exitCode: 0
        finishedAt: '2026-12-31T00:05:42Z'
        reason: Completed
        startedAt: '2026-12-31T00:05:42Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-6l29t
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 40Mi
    containerID: containerd://2f969a31d26a653a900ab41c074ee4e567e528b9b0e20eef83bdda5345a3ea49
    image: localhost/toolbox:1
    imageID: sha256:179d01db3d1fcc62755816c09a6fda347101f1f0bbea35cc69e9fcea96756a37
    lastState: {}
    name: main
    ready: false
    resources:
      limits:
        memory: 40Mi
      requests:
        memory: 40Mi
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://2f969a31d26a653a900ab41c074ee4e567e528b9b0e20eef83bdda5345a3ea49
        exitCode: 0
        finishedAt: '2026-12-31T00:05:42Z'
        reason: Completed
        startedAt: '2026-12-31T00:05:42Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-6l29t
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.11
  hostIPs:
  - ip: 10.77.0.11
  observedGeneration: 1
  phase: Succeeded
  podIP: 10.78.1.4
  podIPs:
  - ip: 10.78.1.4
  qosClass: Burstable
  startTime: '2026-12-31T00:05:41Z'
