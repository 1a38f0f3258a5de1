"""`convert`: Jobs and CronJobs in, ours out, or the reverse. What needs no change is passed on as it was typed."""
