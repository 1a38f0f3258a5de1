"""Nights of CronJobs on a cluster that others use too, with or without a policy. A seed decides all of it.

It has a scheduler with priorities, a quota, a guardrail, a LimitRange and an operator that crashes. The policy's
decisions are the real ones. Sizes are in Mi.
"""

import random
from collections import Counter
from dataclasses import dataclass, replace

from memoryaware.api.quantity import MI
from memoryaware.api.size import spec_with_size
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import Evidence, NodeRoom, diagnose, survey
from memoryaware.memory.caution import TAKE_BACK_SECONDS, Neighbours
from memoryaware.memory.quotas import with_demand
from memoryaware.policies import guardrails
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.pod_patch import patch_pod
from memoryaware.policies.policies import JobFacts
from memoryaware.policies.take_back import due_at, take_back, waits_with_raised_request
from memoryaware.views.pod import Pod
from support.planned import node
from unit.diagnosis.pods import START, exited, oom
from unit.policies.namespace import Namespace, apply, container, job_pod, limit_range, mi, policy, quota

TICK, NIGHT, NIGHTS, RETRIES = 10, 3600, 5, 3
# A killed leader's Lease lasts 15 s.
CRASH_SECONDS = 20
HEAP_FULL = "java.lang.OutOfMemoryError: Java heap space"
DENIAL = "ValidatingAdmissionPolicy 'cap' with binding 'cap' denied request"


@dataclass
class Work:
    name: str
    written: int
    tasks: int
    priority: int
    node_name: str
    is_guaranteed: bool
    starts_after: int


@dataclass(eq=False)
class Attempt:
    work: Work
    night: int
    index: int
    need: int
    number: int = 1
    body: dict | None = None
    node: str = ""
    ends_at: float = 0
    waited_with_room: int = 0
    request: float = 0
    created_at: int = 0

    @property
    def extra(self):
        """What it holds because a first attempt was raised."""
        return self.request - self.work.written if self.number == 1 else 0


class SharedCluster:
    def __init__(self, seed, has_policy, takes_care=True):
        """Without `takes_care`, no size is dry-run and none is taken back."""
        dice = self._dice = random.Random(seed)
        self._seed, self._takes_care = seed, takes_care
        self.nodes = {f"node-{number}": dice.choice([1024, 2048, 4096]) for number in range(dice.randint(1, 3))}
        # Another team's pods, which never end.
        self.others = {name: dice.choice([0, size // 2, size - 600]) for name, size in self.nodes.items()}
        self.works = [self._work(f"work{number}") for number in range(dice.randint(2, 4))]
        whole = sum(each.written * each.tasks for each in self.works)
        self.quota = dice.choice([None, whole, whole + 256, 2 * whole, 8 * whole])
        self.guardrail = dice.choice([None, None, 600])
        self.crashes = [dice.randrange(0, 200, TICK) for _ in range(NIGHTS)]
        in_force = replace(policy("Assist" if has_policy else "Observe"), can_resize_down=dice.random() < 0.75)
        self.space = Namespace(in_force)
        self.ratio = dice.choice([None, None, 1.5, 4])
        self.with_heap = {each.name for each in self.works if dice.random() < 0.3}
        self.live, self.demand, self._needed = [], (), []
        self.ran, self.harm, self.seen = set(), Counter(), Counter()

    def _work(self, name):
        dice = self._dice
        pinned = dice.choice([*self.nodes]) if dice.random() < 0.2 else ""
        written, priority = dice.choice([128, 256, 512]), dice.choice([0, 0, 1000])
        return Work(
            name, written, dice.choice([1, 1, 3]), priority, pinned, dice.random() < 0.3, dice.choice([0, 0, 30])
        )

    def run(self):
        for night in range(NIGHTS):
            self._night(night)
        return self

    def _night(self, night):
        dice, began = random.Random(f"{self._seed} {night}"), START + night * 86400
        due = [
            (began + work.starts_after, Attempt(work, night, index, work.written * (3 if dice.random() < 0.3 else 1)))
            for work in self.works
            for index in range(work.tasks)
        ]
        self._needed.append(0)
        self.live = []
        for now in range(began, began + NIGHT, TICK):
            due += self._end_pods(now)
            # A refused pod is tried again after as long as the night has lasted.
            refused = [each for at, each in due if at <= now and not self._create(each, now)]
            due = [each for each in due if each[0] > now] + [(2 * now - began + TICK, each) for each in refused]
            for attempt in [each for each in self.live if not each.node]:
                self._schedule(attempt, now)
            if self._takes_care and not 0 <= now - began - self.crashes[night] < CRASH_SECONDS:
                for attempt in self.live:
                    self._take_back(attempt, now)
            if not (due or self.live):
                break

    def _subject(self, attempt, body, now):
        work = attempt.work
        self.space.now, self.space.job = now, JobFacts(work.name, retries=RETRIES, tasks=work.tasks, at_once=work.tasks)
        return self.space.subject(body)

    def _admit(self, attempt, now):
        work, main = attempt.work, container(limit=f"{attempt.work.written}Mi")
        for each in main["resources"].values() if work.is_guaranteed else ():
            each["cpu"] = "1"
        main |= {"args": ["java", f"-Xmx{work.written // 2}m"]} if work.name in self.with_heap else {}
        placed = {"priority": work.priority} | ({"nodeName": work.node_name} if work.node_name else {})
        body = job_pod(f"{work.name}-{attempt.night}", attempt.index, work.name, main, **placed)
        quotas = [quota("requests.memory", f"{self.quota}Mi", int(self._used() * MI))] if self.quota else []
        largest = NodeRoom("n", self.nodes.get(work.node_name, max(self.nodes.values())) * MI, 0)
        limit_ranges = [limit_range(maxLimitRequestRatio=str(self.ratio))] if self.ratio else []
        bounds = Bounds(limit_ranges, quotas, lambda _: largest, Neighbours(0, self.demand))
        subject = self._subject(attempt, body, now)
        patch = patch_pod(subject, None, bounds, now)
        if patch.sizes and self._takes_care and (ceiling := self._dry_run(*patch.sizes)):
            patch = patch_pod(subject, None, replace(bounds, refusals=(ceiling,)), now)
        body = apply(body, patch.operations)
        body["metadata"]["creationTimestamp"] = format_time(now)
        return body

    def _dry_run(self, written, size):
        steps, refusal = guardrails.search(written, size), None
        try:
            while True:
                trial, _ = steps.send(refusal)
                refusal = DENIAL if self.guardrail and trial.total_limit > self.guardrail * MI else None
        except StopIteration as done:
            return done.value

    def _breaks_ratio(self, request, limit):
        return bool(self.ratio) and limit > request * self.ratio

    def _used(self):
        return sum(each.request for each in self.live)

    def _create(self, attempt, now):
        attempt.body = self._admit(attempt, now)
        attempt.request, attempt.created_at = mi(attempt.body)[0], now
        if (self.guardrail and mi(attempt.body)[1] > self.guardrail) or self._breaks_ratio(*mi(attempt.body)):
            self.harm["refused by a guardrail"] += 1
            return False
        everyone = [*self.live, attempt]
        needed = sum(each.request - each.extra for each in everyone)
        if self.quota and self._used() + attempt.request > self.quota:
            if needed <= min(self.quota, max(self._needed[-8:-1], default=0)):
                self.harm["refused for quota"] += 1
            return False
        self.live, self._needed[-1] = everyone, max(self._needed[-1], needed)
        batch = sum(each.work.written for each in self.live) * MI
        used = self._used() - sum(each.extra for each in self.live)
        self.demand = with_demand(self.demand, {"team/requests.memory": int(used * MI)}, batch, now)
        self.seen["raised requests"] += attempt.extra > 0
        self.seen["raised limits alone"] += attempt.number == 1 and mi(attempt.body)[1] > attempt.request
        return True

    def _free(self, name):
        return self.nodes[name] - self.others[name] - sum(each.request for each in self.live if each.node == name)

    def _schedule(self, attempt, now):
        work = attempt.work
        names = [work.node_name] if work.node_name else sorted(self.nodes, key=self._free, reverse=True)
        chosen = next((name for name in names if self._free(name) >= attempt.request), None)
        written_fits = any(self._free(name) >= work.written for name in names)
        if not chosen and work.priority and not work.node_name:
            # The other team's pod comes back as soon as there is room again.
            chosen = next((name for name in names if self._free(name) + self.others[name] >= attempt.request), None)
            self.harm["preempted"] += bool(chosen and attempt.extra > 0)
        if chosen:
            attempt.node, attempt.ends_at = chosen, now + 60
            self.ran |= {(work.name, attempt.night, attempt.index)} if attempt.number == 1 else set()
        elif work.node_name and attempt.extra > 0:
            self.harm["rejected by its node"] += written_fits
            self.live.remove(attempt)
        elif attempt.extra > 0 and written_fits:
            attempt.waited_with_room += TICK
            self.harm["waited"] += attempt.waited_with_room == TAKE_BACK_SECONDS + CRASH_SECONDS + 2 * TICK
        elif attempt.number > 1 and now > attempt.created_at + 200:
            self.live.remove(attempt)  # its Job's deadline

    def _take_back(self, attempt, now):
        if (
            attempt.node
            or now - attempt.created_at < TAKE_BACK_SECONDS - TICK
            or not waits_with_raised_request(self._subject(attempt, attempt.body, now), now)
        ):
            return
        said = f"0/{len(self.nodes)} nodes are available: {len(self.nodes)} Insufficient memory."
        unscheduled = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": said}
        body = attempt.body | {"status": {"phase": "Pending", "conditions": [unscheduled]}}
        capacity = survey(body["spec"], [node(name, f"{size}Mi") for name, size in self.nodes.items()], {})
        subject, since = self._subject(attempt, body, now), Pod(body).created_at
        is_due = now >= due_at(subject, diagnose(Evidence(body, now, capacity=capacity)), since, now)
        if is_due and (smaller := take_back(subject, capacity.largest, since, now)):
            assert subject.policy.can_resize_down, "this cluster cannot resize"
            if self._breaks_ratio(smaller.size.total_request, smaller.size.total_limit):
                return
            attempt.body["spec"] = spec_with_size(attempt.body["spec"], smaller.size)
            attempt.request = mi(attempt.body)[0]
            self.seen["taken back"] += 1

    def _end_pods(self, now):
        """Returns the retries."""
        retries = []
        for attempt in [each for each in self.live if each.node and each.ends_at <= now]:
            self.live.remove(attempt)
            is_killed = mi(attempt.body)[1] < attempt.need
            self._subject(attempt, attempt.body, now)
            death = exited(1, log=HEAP_FULL) if attempt.work.name in self.with_heap else oom()
            self.space.record(self.space.ended(attempt.body, death if is_killed else exited(0)))
            self.seen["successes"] += not is_killed
            if is_killed and attempt.number <= RETRIES:
                retry = Attempt(attempt.work, attempt.night, attempt.index, attempt.need, attempt.number + 1)
                retries.append((now + TICK, retry))
        return retries
