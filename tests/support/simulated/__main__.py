"""python -m support.simulated [COUNT [FIRST_SEED]]"""

import sys
from collections import Counter

from support.simulated.world import run_schedule

count, first = int(sys.argv[1]) if sys.argv[1:] else 10_000, int(sys.argv[2]) if sys.argv[2:] else 0
faults, broken = Counter(), 0
for seed in range(first, first + count):
    try:
        faults += run_schedule(seed)
    except Exception as error:
        broken += 1
        print(f"seed {seed}: {error!r}", flush=True)
print(f"{count:,} schedules, {broken} with a broken promise")
for fault, times in faults.most_common():
    print(f"{times:9,}  {fault}")
sys.exit(bool(broken))
