# A plain CronJob, handed to the operator by managedBy and an annotation. Needs Kubernetes 1.32.
# With the profile, later runs start at the size that earlier ones needed.
# To run it now: kubectl create job nightly-1 --from=cronjob/nightly
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      annotations:
        memoryaware.dev/max: 1Gi
        memoryaware.dev/profile: nightly
    spec:
      managedBy: memoryaware.dev/operator
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.37
              command: [dd, if=/dev/zero, of=/dev/null, bs=100M, count=1]
              resources:
                limits: {memory: 64Mi}
