apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '0'
    memoryaware.dev/cause: OOMKilled
    memoryaware.dev/growable: main,helper
    memoryaware.dev/stopped: '{"why":"Dead","at":1798190314,"verdict":{"cause":"OOMKilled","confidence":"Confirmed","remedy":"GrowLimit","what":"Container
      \"main\" was OOM-killed on node2; its limit was 32Mi","advice":"Raise its memory limit, or make it use less.","evidence":["Container
      \"main\": reason OOMKilled, exit code 137"],"container":"main","exit_code":137,"shortages":[["main",0]]}}'
  creationTimestamp: '2026-12-25T09:18:29Z'
  generation: 2
  labels:
    batch.kubernetes.io/controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    batch.kubernetes.io/job-completion-index: '0'
    batch.kubernetes.io/job-name: saved
    controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '0'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  name: saved-0-1-c4cc1
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  uid: 7a6f2a24-0f0e-43d8-8583-253d7fa4cfd0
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
      value: '0'
    - name: MEMORYAWARE_ATTEMPT
      value: '1'
    - name: MEMORYAWARE_LIMIT_BYTES
      value: '33554432'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '32'
    - name: MEMORYAWARE_HEAP_MIB
      value: '24'
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-5v7fd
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-5v7fd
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
  - name: kube-api-access-5v7fd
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
    lastTransitionTime: '2026-12-25T09:18:35Z'
    observedGeneration: 2
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:29Z'
    observedGeneration: 2
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:29Z'
    observedGeneration: 2
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:29Z'
    observedGeneration: 2
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:29Z'
    observedGeneration: 2
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://db8df5b37dfb3a88e1bdfe624dff01c862fb06783038269c2c4d144c3d43e563
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://db8df5b37dfb3a88e1bdfe624dff01c862fb06783038269c2c4d144c3d43e563
        exitCode: 0
        finishedAt: '2026-12-25T09:18:32Z'
        reason: Completed
        startedAt: '2026-12-25T09:18:32Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-5v7fd
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://e1bc6bdf156578d1fa38a34203ef6767bf0cf531148ae28ab870fcd17e5c0472
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://e1bc6bdf156578d1fa38a34203ef6767bf0cf531148ae28ab870fcd17e5c0472
        exitCode: 137
        finishedAt: '2026-12-25T09:18:32Z'
        reason: OOMKilled
        startedAt: '2026-12-25T09:18:32Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-5v7fd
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
  startTime: '2026-12-25T09:18:29Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '0'
    memoryaware.dev/growable: main,helper
  creationTimestamp: '2026-12-25T09:18:35Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    batch.kubernetes.io/job-completion-index: '0'
    batch.kubernetes.io/job-name: saved
    controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    job-name: saved
    memoryaware.dev/attempt: '2'
    memoryaware.dev/index: '0'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  name: saved-0-2-c4cc1
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  uid: 1021bb4c-7f00-4d62-81d7-ef4dc8e5c3c6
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 64Mi
      requests:
        memory: 64Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v4j94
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v4j94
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
  - name: kube-api-access-v4j94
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
    lastTransitionTime: '2026-12-25T09:18:39Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:36Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:36Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:36Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:36Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://85485b8b3b69c8862771d5970485838649f95be1e5e3fef55ff89f5688fa8f27
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://85485b8b3b69c8862771d5970485838649f95be1e5e3fef55ff89f5688fa8f27
        exitCode: 0
        finishedAt: '2026-12-25T09:18:37Z'
        reason: Completed
        startedAt: '2026-12-25T09:18:37Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v4j94
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 64Mi
    containerID: containerd://c1250ae98267afc7b23953195359e7508a7edb05d93370993d47173a447eff7d
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://c1250ae98267afc7b23953195359e7508a7edb05d93370993d47173a447eff7d
        exitCode: 0
        finishedAt: '2026-12-25T09:18:37Z'
        reason: Completed
        startedAt: '2026-12-25T09:18:36Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v4j94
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
  startTime: '2026-12-25T09:18:36Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '1'
    memoryaware.dev/cause: ApplicationError
    memoryaware.dev/growable: main,helper
  creationTimestamp: '2026-12-25T09:18:29Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    batch.kubernetes.io/job-completion-index: '1'
    batch.kubernetes.io/job-name: saved
    controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '1'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  name: saved-1-1-c4cc1
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  uid: ef9903e0-223a-46e5-849d-30870103580f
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v2njx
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v2njx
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
  - name: kube-api-access-v2njx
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
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 1
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://4e1d979d1d1d692abe8eeb3666153940d683eb6714717862217a95315dbbdd9c
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://4e1d979d1d1d692abe8eeb3666153940d683eb6714717862217a95315dbbdd9c
        exitCode: 0
        finishedAt: '2026-12-25T09:18:32Z'
        reason: Completed
        startedAt: '2026-12-25T09:18:32Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v2njx
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://af986f8ad1763c677ed1126d801b250cd7197fa344e6c7ccc04021b67096dd26
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://af986f8ad1763c677ed1126d801b250cd7197fa344e6c7ccc04021b67096dd26
        exitCode: 3
        finishedAt: '2026-12-25T09:18:32Z'
        reason: Error
        startedAt: '2026-12-25T09:18:32Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-v2njx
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
  startTime: '2026-12-25T09:18:30Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '2'
    memoryaware.dev/growable: main,helper
    memoryaware.dev/report: '{"containers":{"main":{"peak":33030144,"kills":1,"victim":{"process":"hog","residentBytes":32505856,"scope":"Container"}}},"final":true}'
    memoryaware.dev/stopped: '{"why":"Dead","at":1798190322,"verdict":{"cause":"OOMKilled","confidence":"Confirmed","remedy":"GrowLimit","what":"Container
      \"main\" was OOM-killed on node2; its limit was 32Mi","advice":"Raise its memory limit, or make it use less.","evidence":["Container
      \"main\": reason OOMKilled, exit code 137"],"container":"main","exit_code":137,"shortages":[["main",0]]}}'
  creationTimestamp: '2026-12-25T09:18:30Z'
  finalizers:
  - memoryaware.dev/tracking
  generation: 2
  labels:
    batch.kubernetes.io/controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    batch.kubernetes.io/job-completion-index: '2'
    batch.kubernetes.io/job-name: saved
    controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '2'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  name: saved-2-1-c4cc1
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  uid: 1afbca34-ab9e-405c-96ce-93a4550fe803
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-rjv65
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-rjv65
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
  - name: kube-api-access-rjv65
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
    lastTransitionTime: '2026-12-25T09:18:51Z'
    observedGeneration: 2
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 2
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:41Z'
    observedGeneration: 2
    reason: PodFailed
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:41Z'
    observedGeneration: 2
    reason: PodFailed
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 2
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://d18fb668f1980b3e142292c1698871df805c5d716854478d4c3ebf59a85ccdae
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://d18fb668f1980b3e142292c1698871df805c5d716854478d4c3ebf59a85ccdae
        exitCode: 137
        finishedAt: '2026-12-25T09:18:51Z'
        reason: Error
        startedAt: '2026-12-25T09:18:33Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-rjv65
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://07e2c6b3bff7e89d5c9f913da00a73c073a7523aec47e65c55f93cfe479f979e
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://07e2c6b3bff7e89d5c9f913da00a73c073a7523aec47e65c55f93cfe479f979e
        exitCode: 137
        finishedAt: '2026-12-25T09:18:40Z'
        reason: OOMKilled
        startedAt: '2026-12-25T09:18:32Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-rjv65
      readOnly: true
      recursiveReadOnly: Disabled
  hostIP: 10.77.0.12
  hostIPs:
  - ip: 10.77.0.12
  message: Pod was active on the node longer than the specified deadline
  observedGeneration: 2
  phase: Failed
  podIP: 10.78.2.2
  podIPs:
  - ip: 10.78.2.2
  qosClass: Burstable
  reason: DeadlineExceeded
  startTime: '2026-12-25T09:18:30Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '3'
    memoryaware.dev/growable: main,helper
  creationTimestamp: '2026-12-25T09:18:30Z'
  finalizers:
  - memoryaware.dev/tracking
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    batch.kubernetes.io/job-completion-index: '3'
    batch.kubernetes.io/job-name: saved
    controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '3'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  name: saved-3-1-c4cc1
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  uid: e46e2622-fba4-4a2d-b264-2fc408009dfd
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-hq2n9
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-hq2n9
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
  - name: kube-api-access-hq2n9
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
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    status: 'True'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 1
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    status: 'True'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    status: 'True'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:30Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://dc6f776dab15c84075c228b8b78933de4fdfe3b193b0dea9f5a4b65aaf9fb862
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        startedAt: '2026-12-25T09:18:33Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-hq2n9
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://65c18389befc162eeb9b329cf5687cb87ec16a855df08945283667872536e733
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        startedAt: '2026-12-25T09:18:32Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-hq2n9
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
  startTime: '2026-12-25T09:18:30Z'
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    batch.kubernetes.io/job-completion-index: '4'
    memoryaware.dev/growable: main,helper
  creationTimestamp: '2026-12-25T09:18:34Z'
  generation: 1
  labels:
    batch.kubernetes.io/controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    batch.kubernetes.io/job-completion-index: '4'
    batch.kubernetes.io/job-name: saved
    controller-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    job-name: saved
    memoryaware.dev/attempt: '1'
    memoryaware.dev/index: '4'
    memoryaware.dev/job-name: saved
    memoryaware.dev/job-uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  name: saved-4-1-c4cc1
  namespace: saved
  ownerReferences:
  - apiVersion: memoryaware.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MemoryAwareJob
    name: saved
    uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
  uid: a3eb3a29-e1f1-4b82-adf8-4ed87d6667b8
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
      value: '33554432'
    - name: MEMORYAWARE_LIMIT_MIB
      value: '32'
    - name: MEMORYAWARE_HEAP_MIB
      value: '24'
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        memory: 32Mi
      requests:
        memory: 32Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-cfgzg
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
    image: localhost/toolbox:1
    imagePullPolicy: IfNotPresent
    name: helper
    resources:
      limits:
        memory: 16Mi
      requests:
        memory: 16Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-cfgzg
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
  - name: kube-api-access-cfgzg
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
    lastTransitionTime: '2026-12-25T09:18:37Z'
    observedGeneration: 1
    status: 'False'
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'True'
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    reason: PodCompleted
    status: 'False'
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: '2026-12-25T09:18:34Z'
    observedGeneration: 1
    status: 'True'
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      memory: 16Mi
    containerID: containerd://7924575c850151a11a34e4c63fff5128bec82d58b97aecf4ffa5793d1728ae36
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://7924575c850151a11a34e4c63fff5128bec82d58b97aecf4ffa5793d1728ae36
        exitCode: 0
        finishedAt: '2026-12-25T09:18:36Z'
        reason: Completed
        startedAt: '2026-12-25T09:18:36Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-cfgzg
      readOnly: true
      recursiveReadOnly: Disabled
  - allocatedResources:
      memory: 32Mi
    containerID: containerd://d265f8936a63e0f6ddcfd57e74380051d90da860912dae4a09da078418bf089d
    image: localhost/toolbox:1
    imageID: sha256:8bdb0cba02b65ca8155b68a901008fc537840e2dcb482e8d4cd88c96a38a4d90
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
        containerID: containerd://d265f8936a63e0f6ddcfd57e74380051d90da860912dae4a09da078418bf089d
        exitCode: 0
        finishedAt: '2026-12-25T09:18:35Z'
        reason: Completed
        startedAt: '2026-12-25T09:18:35Z'
    volumeMounts:
    - mountPath: /shared
      name: shared
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-cfgzg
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
  startTime: '2026-12-25T09:18:34Z'
