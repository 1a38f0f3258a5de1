# The retry that never fires. A task ends with 137, or only prints "Killed", and nothing gives it more memory.
# Where the kernel confirms the kill, the task grows until it fits or reaches the cap.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: confirmed-kill
spec:
  memory:
    max: 128Mi
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          # No size is enough for this, so it ends as MemoryCapReached.
          command: [sh, -c, "set -e; tail /dev/zero; echo unreachable"]
          resources:
            limits: {memory: 64Mi}
---
# Where nothing confirms it, the cause is Suspected, and the task grows at most memory.maxGuesses times.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: suspected-kill
spec:
  memory:
    max: 1Gi
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          # Stands in for a kill that the container runtime failed to report.
          command: [sh, -c, '[ "$MEMORYAWARE_LIMIT_MIB" -ge 128 ] || { echo Killed >&2; exit 1; }']
          resources:
            limits: {memory: 64Mi}
