"""The main cases on a cgroup v2 node, where the kernel kills all of a container's processes together."""

import pytest

from support.spaces import history, limits

pytestmark = [pytest.mark.slow, pytest.mark.emulated, pytest.mark.timeout(1200)]


def test_the_examples_on_a_cgroup_v2_node(own_cluster):
    space = own_cluster(nodes=())
    node = space.cluster.add_v2_node()
    examples = ("first-job.yaml", "false-success.yaml", "silent-upload-failure.yaml")
    (first,), (false_success,), (upload,) = map(space.apply, examples)

    assert history(first.succeed(600)) == [("OOMKilled", "64Mi"), ("OOMKilled", "128Mi"), ("Completed", "256Mi")]
    assert history(false_success.succeed(600), "cause", "exitCode", "node")[0] == ("OOMKilled", 137, node)
    assert history(upload.succeed(600), "cause", "container")[0] == ("OOMKilled", "uploader")
    assert limits(upload.pods()[-1]) == {"main": "32Mi", "uploader": "64Mi"}
