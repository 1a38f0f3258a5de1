# The silent upload failure. The work finishes, but the helper that uploads its results is OOM-killed and
# returns 0 all the same. That is no success: the task runs again, and only the helper is given more.
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: silent-upload-failure
spec:
  memory:
    max: 512Mi
  template:
    spec:
      volumes:
        - {name: results, emptyDir: {}}
      containers:
        - name: main
          image: busybox:1.37
          command: [sh, -c, "echo 42 > /results/answer"]
          volumeMounts: [{name: results, mountPath: /results}]
          resources:
            limits: {memory: 32Mi}
        - name: uploader
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              until [ -e /results/answer ]; do sleep 1; done
              dd if=/dev/zero of=/dev/null bs=50M count=1 && echo uploaded
              exit 0
          volumeMounts: [{name: results, mountPath: /results}]
          resources:
            limits: {memory: 32Mi}
