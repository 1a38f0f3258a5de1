# An ordinary CronJob that needs 100Mi and has 64Mi. Alone, it fails every night.
# After `kubectl maj enable --max 1Gi`, its first retry gets 128Mi and succeeds, and the next run starts there.
# To run it now: kubectl create job monday --from=cronjob/export
apiVersion: batch/v1
kind: CronJob
metadata:
  name: export
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.37
              command: [dd, if=/dev/zero, of=/dev/null, bs=100M, count=1]
              resources:
                limits:
                  memory: 64Mi
