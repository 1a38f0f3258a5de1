apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  creationTimestamp: '2026-12-31T00:05:36Z'
  generation: 1
  name: saved
  namespace: saved
  uid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
spec:
  backoffLimitPerIndex: 0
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
    profile: saved
    shm: Follow
    shrink: None
  parallelism: 4
  pendingTimeoutSeconds: 1200
  suspend: false
  tasks:
  - env:
      SAMPLE: liver
    inputSize: 1
    name: liver
  - env:
      SAMPLE: lung
    inputSize: 2
    name: lung
  - env:
      SAMPLE: skin
    inputSize: 3
    name: skin
  - env:
      SAMPLE: bone
    inputSize: 4
    name: bone
  - env:
      SAMPLE: blood
    inputSize: 5
    memory: 40Mi
    name: blood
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
    cause: OOMKilled
    confidence: Confirmed
    container: main
    evidence:
    - 'Container "main": reason OOMKilled, exit code 137'
    exitCode: 137
    finishedAt: '2026-12-31T00:05:37Z'
    index: 0
    limit: 32Mi
    message: Container "main" was OOM-killed on node2; its limit was 32Mi (task liver, attempt 1). Retried with 64Mi for "main";
      the cap is 1Gi.
    node: node2
    pod: saved-0-1-44ed2
    request: 32Mi
    startedAt: '2026-12-31T00:05:36Z'
    task: liver
  - attempt: 1
    cause: ApplicationError
    confidence: Suspected
    container: main
    evidence:
    - 'Container "main": reason Error, exit code 3'
    exitCode: 3
    finishedAt: '2026-12-31T00:05:39Z'
    index: 1
    limit: 32Mi
    message: 'Container "main" exited with code 3 on node1 (task lung, attempt 1). No retries are left (backoffLimitPerIndex:
      0). The kernel reported no OOM kill, and its log is empty. Run its command by hand to see why it fails.'
    node: node1
    pod: saved-1-1-44ed2
    request: 32Mi
    startedAt: '2026-12-31T00:05:36Z'
    task: lung
  - attempt: 2
    cause: Completed
    confidence: Confirmed
    exitCode: 0
    finishedAt: '2026-12-31T00:05:41Z'
    index: 0
    limit: 80Mi
    message: The pod succeeded (task liver, attempt 2).
    node: node2
    pod: saved-0-2-44ed2
    request: 80Mi
    startedAt: '2026-12-31T00:05:40Z'
    task: liver
  - attempt: 1
    cause: Completed
    confidence: Confirmed
    exitCode: 0
    finishedAt: '2026-12-31T00:05:42Z'
    index: 4
    limit: 56Mi
    message: The pod succeeded (task blood, attempt 1).
    node: node1
    pod: saved-4-1-44ed2
    request: 56Mi
    startedAt: '2026-12-31T00:05:41Z'
    task: blood
  causes:
  - cause: ApplicationError
    count: 1
    failedIndexes: '1'
    failedTasks: lung
    indexes: '1'
    tasks: lung
  - cause: OOMKilled
    count: 1
    indexes: '0'
    tasks: liver
  completedIndexes: 0,4
  conditions:
  - lastTransitionTime: '2026-12-31T00:05:36Z'
    message: ''
    reason: Unfinished
    status: 'True'
    type: Reconciling
  displayReason: OOMKilled
  failed: 1
  failedIndexes: '1'
  failedTasks: lung
  ledger: v1:eF6cVF9v0zAQf+dTnPw0pDA1Sdt0fUMIJMRgCHjLqshJLq1Vx45sZ11X9btzdrN1rIwBSqTYvvv98fmcHXPcri2bTyIaSbll8x2reMfm8ShLs3E8S8YRk9y6ouFC9gZ9glA13lJKRKm9pSX2tuukqLgTWr03RhsWMYPcakWxDwTE+qPHoKVAi9bypUe908pxodDANWtpcM0Ab4XDGjbCraDSNUIKWoGiUQxn3ivIXi0j4M5h2zmIX5/DFw0GnRFogRsEiY2Ds5JXa900l6IV7iuaID+HEaX/WCGs0SiUBOu08XpKw9XVZ1gLKYlb1SCcBamXICx4ne05fOtVWK102/qMcgsr/3UaLCJsVlsKg6+SPWf7iA31sqFOg78wHqzbotwWQ/12jNQ/kTjWIeWknPN470ksmhusCeiwsFhpVRNlOk4v0uQimdFBaTqoX6PJKE6T6eQiiZjlHtyKY/BN6pdFKYVaWm/Dn4L/ml55rNesULniMM93TPp6EgebT6kxHojIs1Bd7wor7jBMN9qs6YinZTObzJqYKvIYPB49D578BryIWI3crQ4mhv4jjiOj3wlvHJrB6yh41zdofE2d6fFli6RCiVTCg1bRKyfkwJem/h44pOgJLmIrlB2av6xcPH1+80dbWZk2PMPZk8r9CXys3BG8eGr7GCLfunelvi2s48YRfu+74c73aa56ugp5nh9aIhr5ZxHl9zulaTzNsiwhP/eDxWJII02jN54lZ9/7qkKs6RCiJIopnD/qdUpk/g1iARuehkuLfv04yRde/FLcICOWwPOv4MN/6AF+esmI8ORfFTafBsQL9I82+j8GKZm3mjrOXjV0SkF4/+onAAAA//9jYGJkZGZAAQ0sTECAKjawAAB+MMp6
  memory: 48Mi-80Mi
  memoryHours:
    lost: '0.000052'
    reserved: '0.000089'
  message: Container "main" was OOM-killed on node2; its limit was 32Mi (task skin, attempt 1). Waiting for the pod to end.
  observedGeneration: 1
  phase: Running
  progress: 2/5
  ready: 1
  reason: OOMKilled
  retries: 1
  startTime: '2026-12-31T00:05:36Z'
  succeeded: 2
  summary:
  - 2 of 5 tasks succeeded, 1 failed, 2 active.
  - 'ApplicationError ended 1 attempt (tasks: lung). Failed for good: lung.'
  - 'Container "main" exited with code 3 on node1 (task lung, attempt 1). No retries are left (backoffLimitPerIndex: 0). The
    kernel reported no OOM kill, and its log is empty. Run its command by hand to see why it fails.'
  - 'OOMKilled ended 1 attempt (tasks: liver).'
  - Container "main" was OOM-killed on node2; its limit was 32Mi (task liver, attempt 1). Retried with 64Mi for "main"; the
    cap is 1Gi.
  - Container "main" was OOM-killed on node2; its limit was 32Mi (task skin, attempt 1). Waiting for the pod to end.
  - 'Logs of task lung, attempt 1: kubectl logs saved-1-1-44ed2 -n saved -c main'
  - 'Every task: kubectl maj status saved -n saved'
