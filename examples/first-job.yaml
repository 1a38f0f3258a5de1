# A program that needs about 200 MB, given 64Mi. It is OOM-killed twice, and succeeds with 256Mi.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: first-job
spec:
  memory:
    max: 1Gi
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          command: [dd, if=/dev/zero, of=/dev/null, bs=200M, count=1]
          resources:
            limits: {memory: 64Mi}
