"""What could be saved, the size that is in force, and the patch that `suggest` makes of it."""

import asyncio
import csv
import io
import json

import pytest

from memoryaware.api import names
from memoryaware.api.inner import InnerLimit
from memoryaware.api.policy import CLUSTER_POLICY_NAME
from memoryaware.api.quantity import GI, MI
from memoryaware.cli import session
from memoryaware.cli.report.model import Sizes
from memoryaware.cli.suggest import pod_patch
from memoryaware.cluster.client import Client
from memoryaware.memory.ceilings import node_ceiling
from memoryaware.memory.fitting import Amounts
from report.objects import HOUR, NOW, cron_run, pod, profile


def runs(name="c", count=10, ending="ok", cpu="1", **options):
    options = {"limit_mi": 8192, "peak_mi": 992, **options}
    pods = [pod(cron_run(name, at), ending, at=at, **options) for at in range(NOW - count * HOUR, NOW, HOUR)]
    for each in pods:
        each["spec"]["containers"][0]["resources"]["requests"]["cpu"] = cpu
    return pods


def under(spec, pods, **options):
    stored = profile(pods, **options)
    stored["status"]["policy"] = {"policy": "p"}
    return [stored, {"kind": names.POLICY_KIND, "metadata": {"namespace": "team-a", "name": "p"}, "spec": spec}]


def part(row, *keys):
    return tuple(row[key] for key in keys)


@pytest.mark.parametrize(
    ("spec", "current", "could_save"),
    [
        ({"mode": "Observe", "memory": {"shrink": "Requests"}}, "8Gi", 70),
        ({"memory": {"max": "16Gi"}}, "8Gi", 70),
        ({"memory": {"max": "16Gi", "shrink": "Requests"}}, "1Gi", 0),
    ],
)
def test_what_a_policy_already_saves_is_not_promised_again(rows, spec, current, could_save):
    row = rows(under(spec, runs()))["cronjob/c"]
    assert part(row, "writtenRequest", "currentRequest", "suggestedRequest") == ("8Gi", current, "1Gi")
    assert part(row, "current", "couldSave") == ("8Gi", could_save)


@pytest.mark.parametrize(
    ("spec", "current"),
    [({"mode": "Observe"}, "8Gi"), ({"memory": {"max": "12Gi"}}, "12Gi"), ({"memory": {"max": "64Gi"}}, "16Gi")],
)
def test_the_current_size_follows_the_policy_and_its_cap_and_the_suggestion_does_not(rows, spec, current):
    row = rows(under(spec, runs(count=1, ending="oom")))["cronjob/c"]
    assert part(row, "written", "current", "suggested") == ("8Gi", current, "16Gi")


@pytest.mark.parametrize("kind", ["CronJob", "Pod"])
def test_work_that_has_opted_out_is_shown_with_its_own_latest_size(rows, kind):
    later = pod(cron_run("c", NOW), at=NOW, seconds=60, limit_mi=10240)
    cron_job = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"namespace": "team-a", "name": "c"}}
    (cron_job if kind == "CronJob" else later)["metadata"]["annotations"] = {names.IGNORE_ANNOTATION: "true"}
    row = rows([*under({"memory": {"max": "64Gi"}}, runs(count=1, ending="oom")), cron_job, later])["cronjob/c"]
    assert part(row, "pods", "written", "current") == (2, "10Gi", "10Gi")


@pytest.mark.parametrize(("label", "current"), [("", "1Gi"), ("disabled", "8Gi")])
def test_the_clusters_default_policy_sets_the_current_size_where_it_applies(maj, monkeypatch, label, current):
    stored, published = profile(runs()), json.dumps({"mode": "Assist", "memory": {"max": "16Gi", "shrink": "Requests"}})
    stored["status"]["policy"] = {"policy": CLUSTER_POLICY_NAME}
    lists = {
        "memoryprofiles": [stored],
        "deployments": [{"metadata": {"annotations": {names.DEFAULT_POLICY_ANNOTATION: published}}}],
        "namespaces": [{"metadata": {"name": "team-a", "labels": {names.ADMISSION_LABEL: label}}}],
    }

    class Lists:
        async def send(self, method, path, *_):
            return {"metadata": {}, "items": lists.get(path.rpartition("/")[2], [])}

    monkeypatch.setattr(session, "run", lambda _, work: asyncio.run(work(session.Session(Client(Lists()), "team-a"))))
    (row,) = json.loads(maj("report", "-o", "json").out)
    assert row["currentRequest"] == current


def test_a_history_from_0_2_0_shows_the_same_saving(rows):
    stored = profile(runs())
    for day in stored["status"]["activity"]["days"]:
        del day["seconds"]
    assert rows([stored])["cronjob/c"]["couldSave"] == 70


def test_work_that_was_not_measured_promises_nothing(rows, printed):
    assert rows(runs(peak_mi=None))["cronjob/c"]["couldSave"] is None
    assert "is not known" in printed(runs(peak_mi=None)).splitlines()[1]


@pytest.mark.parametrize(
    ("cpu", "cores", "words"),
    [
        ("4", "16", "CPU, not memory, fills the nodes: this work requests 2.0 GiB a core, and they have 4.0."),
        ("1", "16", "Only 40.0 of them would free nodes"),
        ("250m", "16", "Memory fills the nodes, so all of that would free room"),
        ("0", "16", "this work requests no CPU"),
        ("1", None, "That is an upper bound"),
    ],
)
def test_it_says_whether_the_saving_can_come(printed, cpu, cores, words):
    node = {"kind": "Node", "metadata": {"name": "n"}, "status": {"allocatable": {"memory": "64Gi", "cpu": cores}}}
    lines = printed([*runs(cpu=cpu), node]).splitlines()
    assert lines[1] == "The suggested requests could save 70.0 GiB-hours, 88% of the 80.0 reserved."
    assert words in lines[2]
    assert lines[-1].strip() == "kubectl maj enable -n team-a --max 32Gi --shrink requests"


def test_by_namespace_adds_up_the_workloads(printed):
    objects = [*runs("a"), *runs("b"), *runs("c", 2, "oom", namespace="team-b", peak_mi=None)]
    found = json.loads(printed(objects, "--by", "namespace", "-o", "json"))
    assert [part(each, "namespace", "workloads", "pods", "causes", "couldSave") for each in found] == [
        ("team-b", 1, 2, {"OOMKilled": 2}, None),
        ("team-a", 2, 20, {}, 140),
    ]
    table = csv.DictReader(io.StringIO(printed(objects, "--by", "namespace", "-o", "csv")))
    assert [each["couldSave"] for each in table] == ["", "140.0"]


def sized(name, **resources):
    return {"name": name, "resources": {key: {"memory": size, "cpu": "1"} for key, size in resources.items()}}


def suggestion(name, request, limit):
    return Sizes(name, name, Amounts(GI, GI), Amounts(GI, GI), Amounts(request * MI, limit * MI), "a reason")


def test_a_patch_has_every_container_that_should_change_and_warns_of_a_lower_class():
    spec = {
        "initContainers": [sized("fetch", limits="1Gi")],
        "containers": [sized(name, limits="1Gi") for name in ("main", "fine")],
    }
    suggestions = [suggestion("fetch", 2048, 2048), suggestion("main", 256, 1024), suggestion("fine", 1024, 1024)]
    patch, notes = pod_patch(spec, [*suggestions, suggestion("injected", 64, 1024)])
    assert patch == {
        "initContainers": [
            {"name": "fetch", "resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "2Gi"}}}
        ],
        "containers": [{"name": "main", "resources": {"requests": {"memory": "256Mi"}}}],
    }
    assert "Burstable" in notes[-1]


@pytest.mark.parametrize(
    ("value", "kept"), [("-Xmx800m", []), ("$(BASE) -Xmx800m", [{"name": "BASE", "value": "-ea"}])]
)
def test_a_full_heap_grows_in_the_patch_which_names_other_variables_only_if_their_order_matters(value, kept):
    variables = [{"name": "BASE", "value": "-ea"}, {"name": "JAVA_TOOL_OPTIONS", "value": value}]
    heap = InnerLimit(container="main", kind="JVM", size_mi=1600, limit_mi=2048)
    spec = {"containers": [sized("main", limits="1Gi") | {"env": variables, "command": ["java"]}]}
    patch, notes = pod_patch(spec, [suggestion("main", 2048, 2048)._replace(inner=(heap,))])
    (container,) = patch["containers"]
    assert container["env"] == [*kept, {"name": "JAVA_TOOL_OPTIONS", "value": value.replace("800", "1600")}]
    assert "command" not in container and "JVM heap" in notes[1]


def test_a_size_that_was_edited_since_is_left_alone():
    patch, (note,) = pod_patch({"containers": [sized("main", limits="4Gi")]}, [suggestion("main", 2048, 2048)])
    assert patch == {} and "changed after its last run" in note


@pytest.mark.parametrize(("node", "request_"), [(128, "80Gi"), (60, "60Gi"), (40, "40Gi")])
def test_a_patch_asks_for_no_more_than_a_node_has(node, request_):
    spec = {"containers": [sized("main", limits="40Gi")]}
    killed = suggestion("main", 81920, 81920)._replace(written=Amounts(40 * GI, 40 * GI))
    patch, notes = pod_patch(spec, [killed], [node_ceiling("big", node * GI)])
    assert patch["containers"][0]["resources"]["requests"]["memory"] == request_
    assert ("largest node" in " ".join(notes)) == (request_ != "80Gi")


def rewritten(ending, **options):
    newest = pod(cron_run("c", NOW), ending, at=NOW, **{"limit_mi": 8192, **options})
    if ending == "ok":
        newest["status"] = {"phase": "Running", "startTime": newest["status"]["startTime"]}
    return newest


@pytest.mark.parametrize("ending", ["ok", "bug"], ids=["running", "failed"])
@pytest.mark.parametrize(
    ("limit_mi", "command", "suggested"), [(8192, None, "1Gi"), (16384, None, None), (8192, "new", None)]
)
def test_old_peaks_say_nothing_of_work_that_was_rewritten(rows, ending, limit_mi, command, suggested):
    newest = rewritten(ending, limit_mi=limit_mi)
    newest["spec"]["containers"][0].update({"command": [command]} if command else {})
    assert rows([*runs(), newest])["cronjob/c"]["suggested"] == suggested


def test_work_without_a_template_is_refused(maj):
    assert "has no template to patch" in maj("suggest", "airflow/dag/task").refusal
