"""python -m speed.pod_views: the CPU time that a restart spends on reading 10,000 running pods into the cache.

To measure another checkout, put its `operator` folder first in PYTHONPATH.
"""

import gc
import time
from pathlib import Path

import orjson
import yaml

from memoryaware.views.job_pod import PodView

SAVED = Path(__file__).parents[2] / "tests/saved/0.2.0/pods.yaml"


def seconds_for(page):
    views, seconds = [], 0.0
    for _ in range(20):
        bodies = orjson.loads(page)
        began = time.process_time()
        views += [PodView(body, 0) for body in bodies]
        seconds += time.process_time() - began
    return seconds


gc.set_threshold(20_000, 20, 20)  # as in the operator
pod = next(each for each in yaml.safe_load_all(SAVED.read_text()) if each["status"]["phase"] == "Running")
print(f"{min(seconds_for(orjson.dumps([pod] * 500)) for _ in range(5)):.2f} CPU-seconds, the least of five runs")
