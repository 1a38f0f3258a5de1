"""Replays recorded tasks through `memory`, to show what each setting would have saved.

A replay takes at most 1,000 nodes, refuses a request below 1Mi, and leaves out failed tasks and rows without a peak.
It assumes that:

- Each file starts with no history. A written request is also the limit, and no limit is below 128Mi.
- Peaks are exact, except in the rows `sampled` and `no agent`. A task with no curve holds its peak throughout, and any
  kill comes at its end. No pod is grown in place.
- Tasks start in order, ignore dependencies, and are sized when their turn comes. A node holds 110 of them, or 32 where
  CPUs are not counted.
"""
