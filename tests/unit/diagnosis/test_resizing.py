"""The kubelet's reasons for a pending resize, in its own words."""

import pytest

from memoryaware.diagnosis.resizing import resize_obstacle
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import RUNNING, marked, pod


@pytest.mark.parametrize(
    ("reason", "message", "event", "words"),
    [
        ("Deferred", "Node didn't have enough resource: memory, requested: 9", "NoRoomToGrow", "no room for now"),
        ("Infeasible", "Node didn't have enough capacity: memory, requested: 9", "NoRoomToGrow", "too small"),
        ("Infeasible", "In-place resize of containers with swap is not supported.", "CannotGrowInPlace", "swap"),
        (
            "Infeasible",
            'Resize is infeasible for Guaranteed Pods alongside Memory Manager policy "Static"',
            "CannotGrowInPlace",
            "Memory Manager",
        ),
    ],
)
def test_only_a_lack_of_room_is_blamed_on_the_nodes_room(reason, message, event, words):
    found = resize_obstacle(Pod(pod("Running", RUNNING, conditions=marked(reason, message, kind="PodResizePending"))))
    assert found.reason == event and words in found.what
