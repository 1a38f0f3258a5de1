# The false success. A child process is OOM-killed, its wrapper returns 0, and a plain Job says "Complete".
# Here the kill is noticed and the task runs again with more. The helper has no limit, so it is given one,
# which counts toward the cap.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: false-success
spec:
  memory:
    max: 512Mi
    initial: 32Mi
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              dd if=/dev/zero of=/dev/null bs=100M count=1
              echo "all done"
          resources:
            limits: {memory: 64Mi}
        - name: helper
          image: busybox:1.37
          command: [echo, helping]
