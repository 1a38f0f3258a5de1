apiVersion: memoryaware.dev/v1alpha1
kind: MemoryProfile
metadata:
  creationTimestamp: '2026-12-25T09:18:35Z'
  generation: 3
  name: saved
  namespace: saved
  uid: c237d82c-48f5-4aec-aed8-190fb0f462e3
status:
  containers:
  - basis: 2 runs, 64Mi was enough and 32Mi was not
    history:
      deaths:
      - afterRuns: 0
        index: 0
        jobUid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
        limitMi: 32
        recovered: true
      recentRuns:
      - limitMi: 32
        seconds: 2
      - limitMi: 64
        seconds: 1
      runs: 2
      trustDeathsUntilRuns: 32
    name: main
    recommended: 64Mi
  - basis: 2 runs, 16Mi was enough
    history:
      deaths: []
      recentRuns:
      - limitMi: 16
        seconds: 2
      - limitMi: 16
        seconds: 1
      runs: 2
      trustDeathsUntilRuns: 0
    name: helper
    recommended: 16Mi
  cursors:
  - jobUid: 8d445998-9b4f-46fb-bd56-bca921e9ead3
    nextSequence: 5
  formatVersion: 1
  recommended: main=64Mi,helper=16Mi
  runs: 2
