"""What the report finds, counts and suggests."""

import copy
import csv
import io

import pytest

from memoryaware.api import names
from memoryaware.api.timestamps import format_time
from report.objects import DAY, HOUR, NOW, cron_run, event, job, pod, profile


def part(row, *keys):
    return tuple(row[key] for key in keys)


def pending(name, limit_mi):
    body = pod(name, limit_mi=limit_mi)
    del body["spec"]["nodeName"]
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    refusal["message"] = "0/1 nodes are available: 1 Insufficient memory."
    return body | {"status": {"phase": "Pending", "conditions": [refusal]}}


NODE = {"kind": "Node", "metadata": {"name": "node-1"}, "status": {"allocatable": {"memory": "8Gi", "cpu": "4"}}}


def test_with_no_operator_it_finds_each_kind_of_trouble_and_puts_the_worst_first(rows):
    nightly = [pod(cron_run("nightly", NOW - day * DAY), "oom", at=NOW - day * DAY) for day in range(3)]
    found = rows(
        [
            *(pod("fine"), pod("buggy", "bug"), job("lost", failed=2, reason="BackoffLimitExceeded")),
            *(pending("huge", 9000), pending("patient", 7000), pod("quiet", "false"), *nightly, NODE),
        ]
    )
    assert [(name, *part(row, "causes", "falseSuccesses", "jobsWithoutEvidence")) for name, row in found.items()] == [
        ("cronjob/nightly", {"OOMKilled": 3}, 0, 0),
        ("job/quiet", {"OOMKilled": 1}, 1, 0),
        ("job/huge", {"NoNodeFits": 1}, 0, 0),
        ("job/buggy", {"ApplicationError": 1}, 0, 0),
        ("job/lost", {}, 0, 1),
        ("job/fine", {}, 0, 0),
        ("job/patient", {}, 0, 0),
    ]
    assert part(found["cronjob/nightly"], "pods", "reserved", "lost", "used", "saved") == (3, 3, 3, None, None)
    assert part(found["job/lost"], "pods", "written", "reserved", "suggested") == (0, "1Gi", None, None)


def test_a_daemon_sets_memory_is_taken_from_the_node_and_services_get_no_row(rows):
    daemon = pod("agent", limit_mi=2048, namespace="kube-system")
    daemon["metadata"]["ownerReferences"][0]["kind"] = "DaemonSet"
    daemon["spec"]["restartPolicy"], daemon["status"]["phase"] = "Always", "Running"
    for flags in ((), ("-n", "team-a")):
        (row,) = rows([pending("big", 7000), NODE, daemon], *flags).values()
        assert row["causes"] == {"NoNodeFits": 1}


def test_an_event_that_comes_after_its_pod_decides_the_cause(rows):
    killed = pod("probed", "killed")
    killed["spec"]["containers"][0]["livenessProbe"] = {"exec": {"command": ["false"]}}
    probe = event(killed, "Killing", "Container main failed liveness probe")
    elsewhere = probe | {"involvedObject": {"kind": "Pod", "name": killed["metadata"]["name"], "namespace": "other"}}
    assert rows([killed, elsewhere])["job/probed"]["causes"] == {"Killed": 1}
    assert part(rows([killed, probe])["job/probed"], "causes", "suggested") == ({"ProbeFailed": 1}, None)


def test_a_success_that_only_an_event_shows_to_be_false_is_found(rows):
    body = pod("full")
    body["spec"]["volumes"].append({"name": "s", "emptyDir": {"sizeLimit": "5Mi"}})
    evicted = event(body, "Evicted", 'Usage of EmptyDir volume "s" exceeds the limit "5Mi". ')
    evicted["firstTimestamp"] = evicted["lastTimestamp"] = format_time(NOW - 2)
    assert part(rows([body, evicted])["job/full"], "causes", "falseSuccesses") == ({"EvictedForDisk": 1}, 1)


@pytest.mark.parametrize(
    ("phase", "state"), [("Succeeded", None), ("Running", {"waiting": {"reason": "CrashLoopBackOff"}})]
)
def test_a_kill_under_on_failure_is_found(rows, phase, state):
    body = pod("restarted")
    body["spec"]["restartPolicy"], body["status"]["phase"] = "OnFailure", phase
    container = body["status"]["containerStatuses"][0]
    killed = pod("restarted", "oom", at=NOW - 600)["status"]["containerStatuses"][0]["state"]
    container |= {"lastState": killed, "restartCount": 1, "state": state or container["state"]}
    assert part(rows([body])["job/restarted"], "pods", "causes", "falseSuccesses") == (1, {"OOMKilled": 1}, 0)


def test_a_pod_whose_container_left_no_time_does_not_run_until_today(rows):
    body = pod("old", "killed", at=NOW - 20 * DAY)
    body["status"]["containerStatuses"][0]["state"]["terminated"] |= {"finishedAt": None}
    assert rows([body, pod("recent")])["job/old"]["reserved"] == 1


@pytest.mark.parametrize(
    ("objects", "gone"),
    [
        ([job("j", failed=2, reason="BackoffLimitExceeded"), pod("j", "oom"), pod("j", "oom", number=1)], 0),
        ([job("j", failed=2, reason="BackoffLimitExceeded"), pod("j", "oom")], 1),
        ([job("j", failed=1), pod("j")], 1),
        ([job("j", reason="DeadlineExceeded")], 1),
        ([job("j")], 0),
        ([job("j", failed=1, reason="BackoffLimitExceeded"), profile([pod("j", "oom", at=NOW - 5)])], 0),
        ([job("j", failed=1, reason="BackoffLimitExceeded", at=NOW - DAY), profile([pod("j")])], 1),
    ],
)
def test_a_jobs_evidence_is_gone_if_neither_a_pod_nor_the_history_has_it(rows, objects, gone):
    assert sum(row["jobsWithoutEvidence"] for row in rows(objects).values()) == gone


def test_a_pod_counts_once_whether_it_is_in_the_history_in_the_cluster_or_both(rows):
    before, gone, both, after = (pod("j", "oom", at=NOW - hours * HOUR) for hours in (4, 3, 2, 1))
    row = rows([before, both, both, after, profile([gone, both])])["job/j"]
    assert part(row, "pods", "causes", "lost", "history") == (4, {"OOMKilled": 4}, 4, True)
    assert [each["pod"] for each in row["lastFailures"]] == [
        each["metadata"]["name"] for each in (before, gone, both, after)
    ]


@pytest.mark.parametrize("dropped", [(), ("added", "seconds")], ids=["today", "as 0.2.0 stored it"])
def test_use_is_shown_where_it_was_measured_and_a_rescue_as_memory_that_was_added(rows, printed, dropped):
    pods = [pod("j", "oom", at=NOW - 2 * HOUR), pod("j", limit_mi=2048, peak_mi=1536)]
    stored = profile(pods, written_mi=1024)
    for key in dropped:
        del stored["status"]["activity"]["days"][0][key]
    row, out = rows([stored])["job/j"], printed([stored])
    assert part(row, "added", "peaksFrom") == (1, "agent")
    assert "1.00 added to work that ran out of memory" in out and "-1.00" not in out and "SAVED" not in out
    assert part(row, "rescued", "reserved", "lost", "measured", "used", "saved") == (1, 3, 1, 2, 1.5, -1)


def test_a_memory_aware_jobs_pods_go_with_its_profile_and_against_its_template(rows):
    own = job("j", limit_mi=512) | {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND}
    own["spec"]["memory"] = {"max": "8Gi", "profile": "shared"}
    retry = pod("j")
    retry["metadata"]["ownerReferences"][0] |= {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND}
    raised = (
        '{"written": {}, "new": {}, "reason": "", "at": 0, "retry": true, "tooSmall": {"main": {"limit": "512Mi"}}}'
    )
    retry["metadata"]["annotations"] = {names.RAISED_ANNOTATION: raised}
    assert part(rows([retry, own])["shared"], "written", "rescued", "saved") == ("512Mi", 1, -0.5)


def runs(*outcomes):
    """Each an ending, a limit and maybe a peak, of a run of its own."""
    return [
        pod(cron_run("c", at), ending, at=at, limit_mi=limit, peak_mi=peak and peak[0])
        for number, (ending, limit, *peak) in enumerate(outcomes)
        for at in [NOW + number * HOUR]
    ]


@pytest.mark.parametrize(
    ("pods", "suggested", "basis"),
    [
        (runs(*[("ok", 8192)] * 20), None, None),
        (runs(("bug", 1024)), None, None),
        (runs(("oom", 1024)), "2Gi", "ran out at 1Gi"),
        (runs(("killed", 1024)), "2Gi", "only suspected"),
        (runs(("oom", 1024), ("ok", 3072), ("oom", 1024)), "2Gi", "ran out at 1Gi"),
        (runs(("oom", 1024), ("ok", 3072)), None, None),
    ],
)
def test_a_suggestion_says_what_it_rests_on_and_is_never_a_guess_downwards(rows, pods, suggested, basis):
    row = rows(pods)["cronjob/c"]
    assert row["suggested"] == suggested
    assert basis in row["basis"] if basis else row["basis"] is None


def test_peaks_suggest_less(rows):
    row = rows(runs(*[("ok", 8192, 1000)] * 20))["cronjob/c"]
    assert 1000 < int(row["suggested"].removesuffix("Mi")) < 1400
    assert "1000Mi" in row["basis"]


def test_since_cuts_pods_exactly_and_a_history_by_whole_days(rows, printed):
    ages = (10 * DAY, 2 * DAY + HOUR, HOUR, 0)
    objects = [pod("live", "oom", at=NOW - age) for age in ages]
    objects += [profile([pod("kept", "oom", at=NOW - age) for age in ages]), profile([pod("old", at=NOW - 9 * DAY)])]
    assert {name: row["pods"] for name, row in rows(objects, "--since", "2d").items()} == {"job/kept": 3, "job/live": 2}
    assert "whole days, back to 2026-09-19" in printed(objects, "--since", "2d")


def test_it_says_how_far_back_it_sees_and_ends_with_the_command_that_would_help(printed):
    out = printed([pod("j", "oom", at=NOW - 3 * DAY, limit_mi=1500), pod("k", namespace="calm")])
    assert "reach back to 2026-09-18 14:13 UTC" in out
    assert "install the memory-aware-jobs chart" in out
    assert out.splitlines()[-1].strip() == "kubectl maj enable -n team-a --max 8Gi"


@pytest.mark.parametrize(
    ("ending", "policy", "flags"),
    [
        ("bug", None, "--mode observe"),
        ("oom", {"mode": "Observe"}, "--mode assist --max 4Gi"),
        ("oom", {"memory": {"max": "1Gi"}}, "--max 4Gi"),
        ("oom", {"memory": {"max": "8Gi"}}, None),
    ],
)
def test_the_advice_follows_the_policy_that_is_there(printed, ending, policy, flags):
    policies = [{"kind": names.POLICY_KIND, "metadata": {"namespace": "team-a"}, "spec": policy}] if policy else []
    commands = [line.strip() for line in printed([pod("j", ending), *policies]).splitlines() if "maj enable" in line]
    assert commands == ([f"kubectl maj enable -n team-a {flags}"] if flags else [])


def test_a_damaged_profile_is_left_out_with_a_note(printed, rows):
    damaged = profile([pod("j", "oom")])
    damaged["status"]["activity"]["days"][0]["pods"] = "many"
    assert "unreadable: 1 MemoryProfile" in printed([damaged, pod("j", "oom")])
    assert rows([damaged, pod("j", "oom")])["job/j"]["pods"] == 1


def test_names_and_messages_stay_text_on_a_terminal_and_in_a_spreadsheet(printed):
    stored = profile([pod("j", "oom", limit_mi=2048)], written_mi=1024)
    stored["status"]["activity"]["workload"] = "=HYPERLINK(1)\x1b[2J"
    stored["status"]["activity"]["failures"][0]["message"] = "@SUM(1)\n\x07x"
    (row,) = csv.DictReader(io.StringIO(printed([stored], "-o", "csv")))
    assert part(row, "workload", "lastFailure", "saved", "used") == ("'=HYPERLINK(1)", "'@SUM(1) x", "-1.0", "")
    out = printed([stored, pod("k", "oom", namespace="a; echo b")])
    assert all(line.isprintable() for line in out.splitlines())
    assert "enable -n a;" not in out


def paths(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield *path, key
        yield from paths(each, (*path, key))


@pytest.mark.parametrize("output", ["table", "html"])
def test_no_mistyped_field_crashes_it(printed, output):
    failed = pod("j", "oom", peak_mi=900)
    samples = [
        failed,
        pending("p", 9000),
        job("j", failed=3, reason="X"),
        profile([failed]),
        event(failed, "Killing", ""),
    ]
    objects = [NODE]
    for sample in samples:
        for path in list(paths(sample))[2:]:
            for wrong in (None, 10**30, "\ud800", [{}], {"a": []}, "0001-01-01T00:00:00Z"):
                broken = holder = copy.deepcopy(sample)
                broken["metadata"]["name"] += f"-{len(objects)}"
                for key in path[:-1]:
                    holder = holder[key]
                holder[path[-1]] = wrong
                objects.append(broken)
    assert "job/j" in printed(objects, "-o", output)
