apiVersion: v2
name: memory-aware-jobs
description: Batch jobs that name the real cause of a failure and retry with more memory
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
keywords: [batch, jobs, memory, oom, operator]
