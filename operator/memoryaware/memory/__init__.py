"""Chooses every size, for jobs, policies, the report and the replay. Pure.

`first_size` starts a task, `after_failure` retries it, `grow_in_place` grows its running pod, and `observe` says what
an ended attempt teaches. `profiles.record` stores that, `recall` reads it back, and `sentences` explains it all.
`with_inner` gives a pod the heap and the /dev/shm that go with its size.
"""

from memoryaware.memory.failures import Growth, Step, after_failure
from memoryaware.memory.in_place import grow_in_place, growable
from memoryaware.memory.inner_patch import holds_more_than_sizes, with_inner, without_inner
from memoryaware.memory.learning import Learned, first_size
from memoryaware.memory.observations import Measured, Sampled, measured, observe
from memoryaware.memory.past import Lessons, recall, recall_profile
from memoryaware.memory.task import Sizing, TaskMemory, Work

__all__ = [
    "Growth",
    "Learned",
    "Lessons",
    "Measured",
    "Sampled",
    "Sizing",
    "Step",
    "TaskMemory",
    "Work",
    "after_failure",
    "first_size",
    "grow_in_place",
    "growable",
    "holds_more_than_sizes",
    "measured",
    "observe",
    "recall",
    "recall_profile",
    "with_inner",
    "without_inner",
]
