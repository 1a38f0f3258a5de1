apiVersion: memoryaware.dev/v1alpha1
kind: MemoryProfile
metadata:
  creationTimestamp: '2026-12-31T00:05:40Z'
  generation: 4
  name: saved
  namespace: saved
  uid: 561a216f-d919-4cfa-bc0f-1f5b7782feff
status:
  activity:
    batches:
    - 44ed2b9f6e:473
    days:
    - added: 32
      causes:
        ApplicationError: 1
        OOMKilled: 1
      date: '2026-12-31'
      lost: 192
      pods: 4
      rescued: 1
      reserved: 328
      saved: -32
      seconds: 6
    engine: memoryawarejob
    failures:
    - at: 1798675537
      cause: OOMKilled
      message: Container "main" was OOM-killed on node2; its limit was 32Mi. Raise its memory limit, or make it use less.
      pod: saved-0-1-44ed2
    - at: 1798675539
      cause: ApplicationError
      message: 'Container "main" exited with code 3 on node1 (task lung, attempt 1). No retries are left (backoffLimitPerIndex:
        0). The kernel reported no OOM kill, and its log is empty. Run its command by hand to see why it fails.'
      pod: saved-1-1-44ed2
    firstAt: 1798675537
    lastAt: 1798675542
    workload: saved
    written:
    - limit: 41943040
      name: main
      request: 41943040
    - limit: 16777216
      name: helper
      request: 16777216
  containers:
  - basis: as written
    history:
      deaths:
      - afterRuns: 0
        index: 0
        inputSize: 1
        jobUid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
        limitMi: 32
        recovered: true
        work: 6bf858f1
      latestWork: 6bf858f1
      recentRuns:
      - inputSize: 1
        limitMi: 64
        seconds: 1
        work: 6bf858f1
      - inputSize: 5
        limitMi: 40
        seconds: 1
        work: 6bf858f1
      runs: 2
      trustDeathsUntilRuns: 33
    name: main
    recommended: 32Mi
  - basis: as written
    history:
      deaths: []
      latestWork: 7b3fa7e8
      recentRuns:
      - inputSize: 1
        limitMi: 16
        seconds: 1
        work: 7b3fa7e8
      - inputSize: 5
        limitMi: 16
        seconds: 1
        work: 7b3fa7e8
      runs: 2
      trustDeathsUntilRuns: 0
    name: helper
    recommended: 16Mi
  cursors:
  - jobUid: f989c5a7-1135-4fb8-81ba-5b3701dbee37
    nextSequence: 5
  formatVersion: 1
  hasSiblings: true
  recommended: main=32Mi,helper=16Mi
  runs: 2
  taskDetails: v1:eF57WnWSpffCx4gf2QwgwMjIsKjo8YEt2+AiQAAAH+YNBQ==
  tasks: v1:eF57WnWSpfeCAgMDgwMDBCwqenxgyzZ1IEsDKgIAw9wIWg==
