"""Short ways to write the manifests that tests need."""

from testbed import TOOLBOX

HOLD = "until [ -e /tmp/go ]; do sleep 0.2; done"
FOR_EVER = "exec sleep 3600"
POLITE = "trap 'exit 0' TERM; sleep 3600 & wait"


def container(script, limit="32Mi", request=None, name="main", image=TOOLBOX, **more):
    amounts = {"limits": limit, "requests": request}
    resources = {key: {"memory": amount} for key, amount in amounts.items() if amount}
    return {"name": name, "image": image, "command": ["sh", "-c", script], "resources": resources, **more}


def job(*containers, name="job", cap="1Gi", memory=None, pod=None, **spec):
    """A MemoryAwareJob. A container may be given as just its script."""
    written = [container(each) if isinstance(each, str) else each for each in containers]
    return {
        "apiVersion": "memoryaware.dev/v1alpha1",
        "kind": "MemoryAwareJob",
        "metadata": {"name": name},
        "spec": {
            "memory": {"max": cap, **(memory or {})},
            "template": {"spec": {"terminationGracePeriodSeconds": 1, "containers": written, **(pod or {})}},
            **spec,
        },
    }


def as_batch_job(manifest, adopted=False):
    """The same as a batch/v1 Job: the built-in controller's, or with `adopted`, ours."""
    spec = {key: value for key, value in manifest["spec"].items() if key != "memory"}
    spec["template"] = {**spec["template"], "spec": {"restartPolicy": "Never", **spec["template"]["spec"]}}
    metadata = dict(manifest["metadata"])
    if adopted:
        spec["managedBy"] = "memoryaware.dev/operator"
        metadata["annotations"] = {"memoryaware.dev/max": manifest["spec"]["memory"]["max"]}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def limit_range(**item):
    spec = {"limits": [{"type": "Container", **{key: {"memory": amount} for key, amount in item.items()}}]}
    return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "sizes"}, "spec": spec}
