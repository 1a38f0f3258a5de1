# Twelve tasks, each with its own size. Task 7 needs more and grows alone. Task 10 has a bug and is never grown,
# so the job fails, and says which task failed of what. Try: kubectl maj status array
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: array
spec:
  completions: 12
  parallelism: 4
  backoffLimitPerIndex: 0
  memory:
    max: 1Gi
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              case $JOB_COMPLETION_INDEX in
                7) exec dd if=/dev/zero of=/dev/null bs=100M count=1 ;;
                10) echo "sample 10 is missing" >&2; exit 2 ;;
              esac
          resources:
            limits: {memory: 32Mi}
