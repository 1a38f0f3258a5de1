"""The reconciler of MemoryAwareJobs. It carries out what `jobs.plan` decides."""
