# The generic error. The kernel kills a process at the limit, its parent exits 1, and all that a plain Job
# leaves to read is "command failed". Here the status says that it was memory, where, and at what limit.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: generic-error
spec:
  backoffLimit: 0
  memory:
    max: 512Mi
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              exec 2>/dev/null
              dd if=/dev/zero of=/dev/null bs=100M count=1 || { echo "command failed"; exit 1; }
          resources:
            limits: {memory: 64Mi}
