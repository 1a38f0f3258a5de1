# A Python program that bounds its own memory, and so ends with a MemoryError instead of being killed.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: python
spec:
  memory:
    max: 1Gi
  template:
    spec:
      containers:
        - name: main
          image: python:3.13-slim
          command:
            - python
            - -c
            - |
              import os, resource
              limit = int(os.environ["MEMORYAWARE_LIMIT_BYTES"])
              resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
              print(len(bytearray(150 << 20)))
          resources:
            limits: {memory: 128Mi}
