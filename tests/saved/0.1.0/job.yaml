apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  creationTimestamp: '2026-12-25T09:18:29Z'
  generation: 1
  name: saved
  namespace: saved
  uid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
spec:
  backoffLimitPerIndex: 0
  completionMode: NonIndexed
  completions: 5
  disruptionLimit: 10
  finishedPodsLimit: 1000
  memory:
    growInPlace: true
    initial: 1Gi
    learnFromSiblings: true
    max: 1Gi
    maxGuesses: 2
    missingLimits: Fill
    onZeroExit: Retry
    profile: saved
  parallelism: 4
  pendingTimeoutSeconds: 1200
  suspend: false
  template:
    spec:
      containers:
      - command:
        - sh
        - -c
        - "case $JOB_COMPLETION_INDEX-$MEMORYAWARE_ATTEMPT in\n  1-*) touch /shared/done; exit 3 ;;\n  2-1) until [ -e /tmp/go\
          \ ]; do sleep 1; done; exec hog 90 ;;\n  3-1) exec sleep 3600 ;;\nesac\ntouch /shared/done\n[ $JOB_COMPLETION_INDEX\
          \ != 0 ] || exec hog 45\n"
        image: localhost/toolbox:1
        name: main
        resources:
          limits:
            memory: 32Mi
        volumeMounts:
        - mountPath: /shared
          name: shared
      - command:
        - sh
        - -c
        - trap '' TERM; until [ -e /shared/done ]; do sleep 1; done
        image: localhost/toolbox:1
        name: helper
        resources:
          limits:
            memory: 16Mi
        volumeMounts:
        - mountPath: /shared
          name: shared
      terminationGracePeriodSeconds: 8
      volumes:
      - emptyDir: {}
        name: shared
status:
  active: 2
  attempts:
  - attempt: 1
    cause: ApplicationError
    confidence: Confirmed
    container: main
    evidence:
    - 'Container "main": reason Error, exit code 3'
    exitCode: 3
    finishedAt: '2026-12-25T09:18:32Z'
    index: 1
    limit: 32Mi
    message: 'Container "main" exited with code 3 on node1 (task 1, attempt 1). No retries are left (backoffLimitPerIndex:
      0). Nothing points to memory. Read the container''s log.'
    node: node1
    pod: saved-1-1-c4cc1
    request: 32Mi
    startedAt: '2026-12-25T09:18:30Z'
  - attempt: 1
    cause: OOMKilled
    confidence: Confirmed
    container: main
    evidence:
    - 'Container "main": reason OOMKilled, exit code 137'
    exitCode: 137
    finishedAt: '2026-12-25T09:18:32Z'
    index: 0
    limit: 32Mi
    message: Container "main" was OOM-killed on node2; its limit was 32Mi (task 0, attempt 1). Retrying with 64Mi for "main";
      the cap is 1Gi.
    node: node2
    pod: saved-0-1-c4cc1
    request: 32Mi
    startedAt: '2026-12-25T09:18:29Z'
  - attempt: 1
    cause: Completed
    confidence: Confirmed
    exitCode: 0
    finishedAt: '2026-12-25T09:18:36Z'
    index: 4
    limit: 48Mi
    message: The pod succeeded (task 4, attempt 1).
    node: node1
    pod: saved-4-1-c4cc1
    request: 48Mi
    startedAt: '2026-12-25T09:18:34Z'
  - attempt: 2
    cause: Completed
    confidence: Confirmed
    exitCode: 0
    finishedAt: '2026-12-25T09:18:37Z'
    index: 0
    limit: 80Mi
    message: The pod succeeded (task 0, attempt 2).
    node: node2
    pod: saved-0-2-c4cc1
    request: 80Mi
    startedAt: '2026-12-25T09:18:36Z'
  causes:
  - cause: ApplicationError
    count: 1
    failedIndexes: '1'
    indexes: '1'
  - cause: OOMKilled
    count: 1
    indexes: '0'
  completedIndexes: 0,4
  conditions:
  - lastTransitionTime: '2026-12-25T09:18:30Z'
    message: ''
    reason: Unfinished
    status: 'True'
    type: Reconciling
  displayReason: OOMKilled
  failed: 1
  failedIndexes: '1'
  ledger: v1:eF6cU8GK2zAQvfcrhC7dggh2nNght1JaKN12S3v0BqPYk0SsLAVpnE0a/O8d2c5uQlgIiwweaWbee/NsHTlK/+T5fCoo0vrA50deyi2fx1GWZJN4Np4IrqXHYiWVbhyEAmUq2FOJoNLG0xH/vN1qVUpU1nx1zjouuAPpraHcN2qE6nvoAU+JGryX69D1xRqUyoBjj7ym4JEz2CuEij0r3LDSVsASZg0zFMXsLmhlsWASEeotsvjTiP2yzAE6BZ5JB0zDCtndUpZPdrW6V7XC3+A67jmLunLcKLNmW6sMeoaW1VBbdxixPyArhhsg2kHVR8+0XY94K/gwvO+GHvi6eJDii+WhGMw4XrsRKh8efv5QmpygXRtAPLgdVNSIUHgg1oogJ0k6jrI0Tsl1S65fZsfTOJ3SJ4kE92qpaRAf+IJ34e0aE4oCeAkGi36fH7kORhS14vOEsq9wrTjPpZOzXNwuBK9A4qaHGL45MV+CyRWCG5iijtnuwIUp0TUQQOhNg/RQRWNQ6aE8IX6+Ab0Fd6P6YMtb6i9ypL4lcNvg0u4Lj9Ih/eNtsO1f+HK5abQWeZ733olIJMl0OpnQRKdgIfKTOErHaZZlY+I4BYsFndJaXKCkWRzNZmTkKbgVhXxy9jkoy/nfpiwBKvJQxLQikVOWh6dT3TV0ayW1h3D+sgl092oH7+vsb+pL7/V/TGhXt7mbPOk63sbu7T6fbEwrcLxei9ulLtoP/wEAAP//Y2FiZGQAALpAed0=
  memory: 48Mi-80Mi
  memoryHours:
    lost: '0.000065'
    reserved: '0.000113'
  message: Container "main" was OOM-killed on node2; its limit was 32Mi (task 2, attempt 1). Waiting for the pod to end.
  observedGeneration: 1
  phase: Running
  progress: 2/5
  ready: 1
  reason: OOMKilled
  retries: 1
  startTime: '2026-12-25T09:18:30Z'
  succeeded: 2
  summary:
  - 2 of 5 tasks succeeded, 1 failed, 2 active.
  - 'ApplicationError ended 1 attempt (tasks: 1). Failed for good: 1.'
  - 'Container "main" exited with code 3 on node1 (task 1, attempt 1). No retries are left (backoffLimitPerIndex: 0). Nothing
    points to memory. Read the container''s log.'
  - 'OOMKilled ended 1 attempt (tasks: 0).'
  - Container "main" was OOM-killed on node2; its limit was 32Mi (task 0, attempt 1). Retrying with 64Mi for "main"; the cap
    is 1Gi.
  - Container "main" was OOM-killed on node2; its limit was 32Mi (task 2, attempt 1). Waiting for the pod to end.
  - 'Logs of task 0, attempt 1: kubectl logs saved-0-1-c4cc1 -n saved -c main'
  - 'Every task: kubectl maj status saved -n saved'
