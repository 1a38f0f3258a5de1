"""The kernel log's formats, and that no kill is ever pinned on the wrong container."""

import random
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.agent.kernel import Kernel
from memoryaware.agent.oom_log import Parser
from unit.agent.machine import LAYOUTS, MI, as_logged, id_of, kill_lines, paths_of

UID, ID = "0a1b2c3d-1111-2222-3333-444455556666", id_of("a")
POD, TASK = paths_of("cgroupfs", UID, ID)
OTHER_POD, OTHER_TASK = paths_of("cgroupfs", str(uuid.UUID(int=7)), id_of("b"))


def parse(lines):
    return Parser().feed(as_logged(lines))


@pytest.mark.parametrize("old", [False, True], ids=["current", "old"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_kill_names_its_process_and_whose_limit_it_was(layout, old):
    pod, task = paths_of(layout, UID, ID)
    for limit, scope in ((task, "Container"), (pod, "Pod"), (pod.rpartition("/")[0], "Node")):
        (kill,) = parse(kill_lines(task, limit, 77, "samtools", old))
        assert (kill.pod_uid, kill.container_id, kill.private_bytes) == (UID, ID, 100 * MI)
        assert (kill.victim.process, kill.victim.resident_bytes, kill.victim.scope) == ("samtools", 101 * MI, scope)


def test_the_whole_machine_running_out():
    assert parse(kill_lines(TASK, None, 77))[0].victim.scope == "Node"
    assert not parse(kill_lines(TASK, None, 77, old=True)), "an old kernel does not say whose process it was"


@pytest.mark.parametrize(
    "killed",
    [
        "Killed process 77 (hog) total-vm:9kB, anon-rss:4kB, file-rss:0kB",
        "Killed process 77 (hog), UID 0, total-vm:9kB, anon-rss:4kB, file-rss:0kB, shmem-rss:0kB",
        "Memory cgroup out of memory: Killed process 77 (hog) total-vm:9kB, anon-rss:4kB, file-rss:0kB, shmem-rss:0kB",
    ],
)
@pytest.mark.parametrize("prefix", ["<3>", "<3>[    1.000000] ", "<3>[    1.000000][   T77] "])
def test_other_spellings(killed, prefix):
    lines = [*kill_lines(TASK, TASK, 77, old=True)[:-1], killed]
    (kill,) = Parser().feed("".join(f"{prefix}{line}\n" for line in lines))
    assert kill.victim.resident_bytes == 4096


def test_a_cgroup_below_the_container_is_the_containers_whatever_it_is_called():
    inner = TASK + OTHER_TASK
    (kill,) = parse(kill_lines(inner, inner, 77))
    assert (kill.pod_uid, kill.victim.scope) == (UID, "Container")
    forged = f"{TASK}/x,task_memcg={OTHER_TASK}"
    assert not parse(kill_lines(forged, forged, 77))


def test_a_group_kill_names_the_process_that_was_chosen():
    rest = [f"Tasks in {TASK} are going to be killed due to memory.oom.group set", kill_lines(TASK, TASK, 70, "sh")[-1]]
    assert [kill.victim.process for kill in parse(kill_lines(TASK, TASK, 77) + rest)] == ["hog"]


@pytest.mark.parametrize("old", [False, True], ids=["current", "old"])
def test_a_kill_without_its_header_does_not_borrow_the_one_before(old):
    spared = kill_lines(TASK, TASK, 77, old=old)[:-1]  # it was exiting anyway
    assert not parse(spared + kill_lines(OTHER_TASK, OTHER_TASK, 78, old=old)[-2 if old else -1 :])


def test_lines_that_a_program_wrote_are_ignored():
    assert not Parser().feed(as_logged(kill_lines(TASK, TASK, 77)).replace("<3>", "<11>"))


def test_processes_outside_pods_are_ignored():
    assert not parse(kill_lines("/system.slice/sshd.service", None, 77))
    assert not parse(kill_lines(f"{POD}/crio-conmon-{ID}.scope", POD, 77))


NAMES = ["hog", "a b", "x,pid=1,uid=0", ",task_memcg=/", ") total-vm:1kB", "a\nKilled proces", "\x1b[2J", "é\\", ""]


@pytest.mark.parametrize("seed", range(20))
def test_fuzzed_logs_never_pin_a_kill_on_another_container(seed):
    """Kills with odd names, amid noise, rate-limited, cut short, and read in pieces."""
    chance = random.Random(seed)
    truth, lines, intact = {}, [], set()
    old = seed % 2 == 0
    for pid in range(1000, 1300):
        uid, container = str(uuid.UUID(int=chance.getrandbits(128))), id_of(str(pid))
        pod, task = paths_of(chance.choice(list(LAYOUTS)), uid, container)
        limit, scope = chance.choice([(task, "Container"), (pod, "Pod"), ("/" + pod.split("/")[1], "Node")])
        name = chance.choice(NAMES)
        kill = kill_lines(task, limit, pid, name, old)
        truth[pid] = (uid, container, scope)
        damage = chance.choice(["none", "none", "rate-limited", "spared", "cut"])
        if damage == "rate-limited":
            kill = kill[-2 if old else -1 :]
        elif damage == "spared":
            kill = kill[:-1]
        elif damage == "cut":
            at = chance.randrange(len(kill))
            kill[at] = kill[at][: chance.randrange(len(kill[at]))]
        elif "\n" not in name:
            intact.add(pid)
        for line in kill:
            lines += [line, *(chance.randbytes(40).decode("latin-1") for _ in range(chance.randrange(2)))]
    parser, found = Parser(), []
    while lines:
        count = chance.randrange(1, 9)
        found += parser.feed(as_logged(lines[:count]))
        del lines[:count]
    assert all((kill.pod_uid, kill.container_id) == truth[kill.pid][:2] for kill in found)
    # An old kernel's line that is cut at a slash reads as a whole one about a higher cgroup.
    assert all(kill.victim.scope == truth[kill.pid][2] for kill in found if kill.pid in intact or not old)
    assert all(kill.victim.process.isprintable() for kill in found)
    assert intact <= {kill.pid for kill in found}


@given(st.data(), st.booleans())
def test_any_text_spliced_into_a_kill_is_survived(data, old):
    text = as_logged(kill_lines(TASK, POD, 77, old=old))
    start = data.draw(st.integers(0, len(text)))
    splice = data.draw(st.text() | st.integers(0, 10**40).map(str))
    assert len(Parser().feed(text[:start] + splice + text[start + data.draw(st.integers(0, 30)) :])) <= 1


def test_the_log_is_read_only_after_a_kill_and_each_kill_is_given_once(tmp_path):
    vmstat, log, reads = tmp_path / "vmstat", [""], []
    vmstat.write_text("x 1\noom_kill 0\n")
    kernel = Kernel(lambda: reads.append(1) or log[0].encode(), vmstat)
    kernel.poll(0), kernel.poll(1), reads.clear()
    assert kernel.poll(2) is None and not reads

    vmstat.write_text("x 1\noom_kill 1\n")
    log[0] = as_logged(kill_lines(TASK, TASK, 77)[:-1])
    assert kernel.poll(3) == []
    log[0] = as_logged(kill_lines(TASK, TASK, 77))
    assert [kill.pid for kill in kernel.poll(4)] == [77]

    vmstat.write_text("x 1\noom_kill 2\n")
    log[0] += as_logged(kill_lines(TASK, TASK, 78), 13)
    assert [kill.pid for kill in kernel.poll(5)] == [78]

    vmstat.write_text("x 1\noom_kill 9\n")
    log[0] = as_logged(kill_lines(TASK, TASK, 85), 14)  # the ring has wrapped
    assert [kill.pid for kill in kernel.poll(6)] == [85]


def test_a_kernel_with_no_count_of_kills_is_polled(tmp_path):
    log = [""]
    kernel = Kernel(lambda: log[0].encode(), tmp_path / "absent")
    kernel.poll(0)
    log[0] = as_logged(kill_lines(TASK, TASK, 77, old=True))
    assert kernel.poll(1.1)


def test_a_log_that_may_not_be_read_is_complained_of_once(tmp_path, caplog):
    def refuse():
        raise PermissionError(1, "Operation not permitted")

    kernel = Kernel(refuse, tmp_path / "absent")
    assert kernel.poll(0) == kernel.poll(2) == []
    assert caplog.text.count("cannot read the kernel's log") == 1
