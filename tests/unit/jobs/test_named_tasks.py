"""Named tasks under the planner: their pods, their names in the status, and the sizes at which they start."""

import json

import pytest

from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.memory.profiles import record
from support.manifests import container, job, limit_range
from support.planned import START, Planned, planned
from support.simulated.server import merge


def named(*names, **fields):
    return [{"name": name, **fields} for name in names]


def variables(container):
    return [(each["name"], each["value"]) for each in container["env"] if "_LIMIT_" not in each["name"]]


def test_every_container_gets_the_variables_ahead_of_its_own():
    own = container("true", env=[{"name": "OUT", "value": "/out/$(SAMPLE)"}])
    tasks = [{"name": "a $(b)", "env": {"SAMPLE": "007", "NOTE": "$(HOME) $$"}}]
    pod = planned(job(own, pod={"initContainers": [container("true", name="fetch")]}, tasks=tasks)).live[0]
    given = [("MEMORYAWARE_TASK", "a $$(b)"), ("SAMPLE", "007"), ("NOTE", "$$(HOME) $$$$")]
    assert variables(pod["spec"]["containers"][0])[-4:] == [*given, ("OUT", "/out/$(SAMPLE)")]
    assert variables(pod["spec"]["initContainers"][0])[-3:] == given
    assert pod["metadata"]["annotations"]["memoryaware.dev/task"] == "a $(b)"


def test_a_template_that_hides_a_variable_gets_a_warning():
    run = planned(job(container("true", env=[{"name": "S", "value": "test"}]), tasks=named("a", env={"S": "a"})))
    assert [(each.reason, each.warning) for each in run.events] == [("VariableHidden", True)]


def test_names_stand_where_indexes_would():
    run = planned(job("true", tasks=named("liver", "lung", "skin"), parallelism=3, backoffLimitPerIndex=0))
    status = run.oom(0).end(0).end(1).end(2, 3).status
    summary = "\n".join(status["summary"])
    assert (status["failedIndexes"], status["failedTasks"]) == ("2", "skin")
    assert "OOMKilled ended 1 attempt (tasks: liver)." in summary and "Failed for good: skin." in summary
    assert [each["task"] for each in status["attempts"]] == ["liver", "liver", "lung", "skin"]
    assert "(task liver, attempt 1)" in run.events[0].message and "(task skin, attempt 1)" in status["message"]


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        (named("a", "b", "a"), 'spec.tasks: tasks 0 and 2 are both named "a"'),
        (named("a", memory=16), "spec.tasks[0].memory: must be at least 1Mi"),
        (named("a", inputSize=-1), "spec.tasks[0].inputSize: must be a size"),
        (named("a\u202e"), "spec.tasks[0].name: must have only printable"),
        (named("a", env={"A=B": ""}), 'spec.tasks[0].env: "A=B" is not the name of a variable'),
        (named("a", env={"MEMORYAWARE_ATTEMPT": ""}), "keeps for its own variables"),
        (named("a", env={"A": "\0"}), "spec.tasks[0].env: A holds a NUL"),
        (
            named(*map(str, range(600)), env={"A": "v" * 1000}),
            "spec.tasks: takes 604KiB as JSON, and the limit is 512KiB",
        ),
    ],
)
def test_what_the_schema_cannot_refuse_ends_as_invalid_spec(tasks, said):
    run = planned(job("true", tasks=tasks))
    assert (run.status["reason"], run.pods) == ("InvalidSpec", {})
    assert said in run.status["message"]


@pytest.mark.parametrize(
    ("written", "memory", "more", "amounts"),
    [
        (container("true", "100Mi"), "300M", {}, ("300M", "300M")),
        (container("true", "100Mi", "50Mi"), "300Mi", {}, ("150Mi", "300Mi")),
        (container("true", "100Mi"), "20Mi", {}, ("20Mi", "20Mi")),
        (container("true", "100Mi"), "20Mi", {"limit_ranges": [limit_range(min="40Mi")]}, ("40Mi", "40Mi")),
        (container("true", None), "300Mi", {}, ("150Mi", "300Mi")),
    ],
)
def test_own_memory_is_the_first_containers_limit(written, memory, more, amounts):
    run = planned(
        job(written, container("true", "64Mi", name="side"), cap="2Gi", tasks=named("a", memory=memory)), **more
    )
    main, side = (each["resources"] for each in run.live[0]["spec"]["containers"])
    assert (main["requests"]["memory"], main["limits"]["memory"], side["limits"]["memory"]) == (*amounts, "64Mi")
    assert "learned" not in run.status


def test_own_memory_stops_at_the_cap_and_says_so():
    run = planned(job("true", cap="100Mi", tasks=named("a", memory="1Gi")))
    assert (run.limit(), run.events[0].reason) == ("100Mi", "MemoryLowered")


class Batches:
    """Jobs that share a profile. A task runs out of memory if its limit is below its need, in Mi."""

    def __init__(self, **memory):
        self.profile, self.memory, self.count = ProfileStatus(), {"profile": "p", **memory}, 0

    def run(self, needs, fields=lambda name: {}, cap="4Gi", measured=False, parallelism=4):
        """Returns the limits of each task's attempts."""
        tasks = [{"name": name, **fields(name)} for name in needs]
        manifest = job(container("true", "256Mi"), cap=cap, memory=self.memory, tasks=tasks, parallelism=parallelism)
        run = self.last = Planned(manifest, profile=self.profile if self.memory["profile"] else None)
        self.count += 1
        run.body["metadata"]["uid"] = f"batch-{self.count}"
        limits = {name: [] for name in needs}
        while run.settle().live:
            # A task that is too large dies sooner than the others finish.
            sizes = {index: _mi(pod) for index, pod in run.live.items()}
            index = min(sizes, key=lambda each: (sizes[each] >= needs[tasks[each]["name"]], each))
            name = tasks[index]["name"]
            limits[name].append(sizes[index])
            if measured:
                report = json.dumps(
                    {"containers": {"main": {"peak": min(needs[name], sizes[index]) * MI, "mapped": MI}}}
                )
                merge(run.live[index], {"metadata": {"annotations": {"memoryaware.dev/report": report}}})
            run.oom(index) if sizes[index] < needs[name] else run.end(index)
            if update := run.last.profile_update:
                self.profile = run.surroundings["profile"] = record(self.profile, f"batch-{self.count}", update)
        return limits


def _mi(pod):
    limit = pod["spec"]["containers"][0]["resources"]["limits"]["memory"]
    return int(limit[:-2]) * (1024 if limit.endswith("Gi") else 1)


def samples(prefix, count=26, need=200):
    return {f"{prefix}{number}": need for number in range(count)}


LARGE = {"big-1": 900, "big-2": 1500}


@pytest.mark.parametrize("profile", ["p", None])
def test_two_large_samples_inflate_no_small_one(profile):
    limits = Batches(profile=profile, shrink=None).run(LARGE | samples("s"))
    assert (limits.pop("big-1"), limits.pop("big-2")) == ([256, 512, 1024], [256, 512, 1024, 2048])
    assert max(each[0] for each in limits.values()) == 256


def test_a_name_starts_at_what_it_needed_and_new_names_do_not():
    batches = Batches(shrink="None")
    batches.run(LARGE | samples("s"))
    limits = batches.run(samples("s", 5) | samples("new", 5) | LARGE)
    assert (limits.pop("big-1"), limits.pop("big-2")) == ([1024], [2048])
    assert list(limits.values()) == [[256]] * 10
    assert "for task big-2: an earlier run, where 2Gi was enough and 1Gi was not" in batches.last.status["learned"]


def test_when_most_tasks_are_large_new_names_start_large():
    batches = Batches(shrink="None")
    first = batches.run(samples("s", 12, need=400))
    assert first["s11"] == [512]
    assert list(batches.run(samples("s", 12, 400) | samples("new", 2, 400)).values()) == [[512]] * 14


def test_a_name_that_reached_the_cap_starts_above_it_under_a_higher_one():
    batches = Batches()
    assert batches.run({"big": 900}, cap="512Mi") == {"big": [256, 512]}
    assert batches.run({"big": 900}) == {"big": [1024]}


def test_with_peaks_each_name_gets_its_own():
    batches, needs = Batches(shrink="RequestsAndLimits"), {"small": 50, "big": 1100}
    batches.run(needs, measured=True)
    limits = batches.run(needs, measured=True)
    assert len(limits["small"]) == len(limits["big"]) == 1
    assert 50 < limits["small"][0] < 256 and 1100 < limits["big"][0] < 1600


def test_a_name_lowers_no_limit_that_shrink_keeps():
    batches = Batches(shrink="Requests")
    batches.run({"small": 50}, measured=True)
    assert batches.run({"small": 50}, measured=True) == {"small": [256]}
    assert batches.last.pods[0, 1]["spec"]["containers"][0]["resources"]["requests"]["memory"] == "82Mi"


def test_own_memory_comes_before_the_name_and_is_remembered():
    batches = Batches(shrink="None")
    batches.run({"big": 900})
    assert batches.run({"big": 900}, lambda name: {"memory": "950Mi"}) == {"big": [950]}
    assert batches.run({"big": 900, "new": 100}) == {"big": [950], "new": [256]}


def test_tasks_with_their_own_memory_inflate_no_other():
    needs = samples("own", 8, need=1500) | samples("s", 4)
    limits = Batches(shrink="None").run(needs, lambda name: {"memory": "1Gi"} if "own" in name else {})
    assert (limits["own7"], limits["s3"]) == ([1024, 2048], [256])


def test_a_new_name_starts_at_what_its_input_predicts():
    batches = Batches(shrink="RequestsAndLimits")
    needs = {f"s{size}": size for size in range(100, 900, 50)}
    new = {"new-small": 150, "new-large": 2000}

    def input_size(name):
        return {"inputSize": (needs | new)[name] * 10 * MI}

    batches.run(needs, input_size, measured=True)
    limits = batches.run(new, input_size, measured=True)
    assert len(limits["new-small"]) == len(limits["new-large"]) == 1
    assert limits["new-small"][0] < 400 and 2000 <= limits["new-large"][0] < 3000


def test_without_peaks_a_tiny_success_beside_a_large_death_inflates_no_small_input():
    sizes = {"tiny": 2, "large": 700, "small": 16, "huge": 1400}
    run = planned(job("true", tasks=[{"name": name, "inputSize": size} for name, size in sizes.items()], parallelism=2))
    run.oom(1).end(0)
    assert (run.limit(2), run.end(2).limit(3)) == ("32Mi", "32Mi")


def test_tasks_of_different_sizes_share_their_rows():
    tasks = [{"name": f"s{index}", "memory": f"{100 + index}M"} for index in range(60)]
    run = planned(job(container("true", "1Gi", "300Mi"), memory={"factor": 1.3}, tasks=tasks, parallelism=60))
    for index in range(60):
        run.end(index, *((137, "OOMKilled") if index % 2 else ()), settle=False)
    ledger = run.settle().ledger
    assert [count for _, count in ledger.groups()] == [30, 30]
    assert [(ledger[at].too_small or ledger[at].size).total_limit for at in range(60)] == [
        (100 + index) * 10**6 for index in range(60)
    ]
    assert run.status["memory"] == "100M-198Mi"


@pytest.fixture
def long():
    """A job with 100KiB of tasks, whose status was written just now."""
    tasks = named(*map(str, range(10)), env={"A": "v" * 10_000})
    run = planned(job("true", tasks=tasks, parallelism=2))
    run.surroundings["status_written_at"] = START
    return run


def test_a_long_spec_starts_more_tasks_before_it_writes_its_status(long):
    long.end(0).end(2)
    assert (set(long.live), long.status["succeeded"]) == ({1, 3}, 0)
    assert long.pods[0, 1]["metadata"]["finalizers"], "the evidence went before the outcome was recorded"
    assert START < long.last.wake_at < START + 1.1
    assert long.wait(2).status["succeeded"] == 2
    assert not long.pods[0, 1]["metadata"]["finalizers"]


def test_a_failure_or_a_change_is_not_put_off(long):
    assert (long.end(0).oom(1).status["succeeded"], long.limit(1)) == (1, "64Mi")
    assert long.end(2).change(suspend=True).status["succeeded"] == 2


def test_a_false_success_is_retried_when_the_status_is_written(long):
    assert long.oom(0, code=0).status["succeeded"] == 0
    assert (long.wait(2).end(1).limit(0), long.status["succeeded"]) == ("64Mi", 1)


def test_the_switch_to_long_pod_names_is_not_put_off(long):
    long.taken_pod_names.add("taken")
    long.end(0, settle=False)
    assert long.plan().creates and long.ledger.tally.long_pod_names


def test_the_end_is_not_put_off(long):
    while long.live:
        long.end(min(long.live))
    assert (long.status["phase"], long.status["succeeded"], len(long.pods)) == ("Succeeded", 10, 10)


def test_own_memory_counts_as_the_written_size_in_the_history():
    run = planned(job("true", tasks=named("a", memory="500Mi")), keeps_history=True)
    run.start()
    run.now += 10
    (day,) = run.end().last.history_batch.activity.days
    assert (day.reserved, day.saved) == (5000, 0)
