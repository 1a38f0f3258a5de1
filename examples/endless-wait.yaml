# The endless wait. A 3.3 GB task waits for ever for a "4 GB" node that offers only 2.8 GB, as the larger node of
# `make cluster` does. The status says NoNodeFits at once, with the numbers, and the job fails after a minute.
# On a cluster with larger nodes, ask for more than the largest has.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: endless-wait
spec:
  pendingTimeoutSeconds: 60
  memory:
    max: 8G
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          command: [echo, it fits after all]
          resources:
            limits: {memory: 3300M}
