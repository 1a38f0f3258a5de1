"""One of our pods on this node: its containers' runs, and the report that they add up to."""

from contextlib import closing, suppress
from pathlib import Path

from memoryaware.agent.brake import Brake
from memoryaware.agent.cgroups import Group, Tree, containers_in
from memoryaware.agent.facts import PodFacts
from memoryaware.agent.oom_log import Kill
from memoryaware.agent.run import Run
from memoryaware.api.report import BRAKE_RENEWAL_SECONDS, ContainerReport, Report

_EAGER_SECONDS = 10
_LAZY_SCAN_SECONDS = 1
_BRAKE_RECORD_SECONDS = 2 * BRAKE_RENEWAL_SECONDS
_NOTHING = ContainerReport()


class TrackedPod:
    def __init__(self, facts: PodFacts, earlier: Report | None, tree: Tree, may_brake: bool, now: float) -> None:
        """`earlier` is the report that the pod already has, from an agent before this one."""
        self.facts = facts
        self.runs: dict[str, Run] = {}
        """By container ID. A cgroup shows before the pod's status names it, so not all of them have a name."""
        self.published = earlier or Report()
        self._tree = tree
        self._may_brake = may_brake and tree.v2 and facts.may_brake
        self._folder: Path | None = None
        self._unnamed: set[str] = set()
        self._names = dict(facts.runs)
        """Container names by ID. The status names only the last two runs of each."""
        self._changed_at = now
        self._scan_at: float | None = now
        self._braked_at: dict[str, int] = {}

    def update(self, facts: PodFacts, now: float) -> None:
        if (facts.runs, facts.settled) != (self.facts.runs, self.facts.settled):
            self._changed_at = self._scan_at = now
        self.facts = facts
        self._names |= facts.runs

    def close(self) -> None:
        """Lift the brakes. One that may still be set stays on record, or no later agent would lift it."""
        self._braked_at.clear()
        for container_id, name in self.facts.runs.items():
            recorded_at = self._brake_recorded_at(name)
            if recorded_at and not self.facts.ended and not self._lift_brake(container_id):
                self._braked_at[name] = recorded_at
        for run in self.runs.values():
            run.detach()

    def _lift_brake(self, container_id: str) -> bool:
        """Whether the brake is now known to be off."""
        run = self.runs.get(container_id)
        if run and run.brake:
            run.brake.release()
            return not run.brake.is_set
        # An agent that has not yet found the pod's cgroup has not taken over its brakes.
        return self._folder is not None

    def _brake_recorded_at(self, name: str) -> int | None:
        """No agent brakes a pod that is not ours, so a record on one was copied or made up."""
        if not (self._tree.v2 and self.facts.may_brake):
            return None
        return self.published.containers.get(name, _NOTHING).braked_at

    def discover(self, now: float) -> None:
        """Open the cgroups of containers that have started."""
        if self._scan_at is None or now < self._scan_at:
            return
        self._folder = self._folder or self._tree.find_pod(self.facts.uid)
        self._scan_at = now if now - self._changed_at < _EAGER_SECONDS else now + _LAZY_SCAN_SECONDS
        if self._folder is None:
            return
        for container_id, folder in containers_in(self._folder).items():
            is_named = container_id in self.facts.runs
            if is_named or container_id not in self._unnamed:
                run = self.runs.setdefault(container_id, Run())
                if run.group is None:
                    run.attach(self._folder / folder, self._tree.v2)
                    run.count_kills(now)
        if self.facts.settled:
            # What has no name by now is the sandbox. If it is a restart, the status will name it and we look again.
            self._scan_at = None
            self._unnamed = self.runs.keys() - self.facts.runs.keys()
            for container_id in self._unnamed:
                self.runs[container_id].detach()

    def note_kill(self, kill: Kill, now: float) -> None:
        self.runs.setdefault(kill.container_id, Run()).note_kill(kill, now)

    def take_last_look(self, now: float) -> None:
        """The pod's cgroup outlasts its containers' by a moment, and remembers their kills and a lone one's peak."""
        self._scan_at = now
        self.discover(now)
        for run in self.runs.values():
            run.sample(now)
            run.count_kills(now)
        if self._folder:
            with suppress(OSError), closing(Group(self._folder, self._tree.v2)) as group:
                self._place_missed_kills(group.kills(), now)
                if len(self.facts.containers) == len(self.facts.runs) == 1:
                    (container_id,) = self.facts.runs
                    self.runs.setdefault(container_id, Run()).usage.raise_peak(group.sample())
        self.close()

    def _place_missed_kills(self, in_pod: int, now: float) -> None:
        """On cgroup v2 the pod counts its containers' kills too. It does not say whose, so only one may be in doubt."""
        known = {name: self._report_on(name).kills for name in self.facts.containers}
        suspects = [
            name for name, kills in known.items() if not kills and (len(known) == 1 or name in self.facts.sigkilled)
        ]
        missed = in_pod - sum(known.values())
        # The current run comes first.
        container_id = next((each for each, name in self.facts.runs.items() if [name] == suspects), None)
        if missed > 0 and container_id:
            self.runs.setdefault(container_id, Run()).note_count(missed, now)

    def steer(self, now: float, epoch: float) -> None:
        """Decide which containers are near their limits, and set or lift their brakes."""
        self._braked_at.clear()
        for container_id, name in self.facts.runs.items():
            if run := self.runs.get(container_id):
                run.judge_nearness(name in self.facts.growable, now)
                if self._may_brake or self._brake_recorded_at(name):
                    with suppress(OSError):  # the cgroup has just gone
                        self._steer_brake(name, run, now, epoch)

    def _steer_brake(self, name: str, run: Run, now: float, epoch: float) -> None:
        if run.group is None:
            return
        recorded_at = self._brake_recorded_at(name)
        run.brake = brake = run.brake or Brake(run.group, inherited=bool(recorded_at))
        can_grow = run.usage.limit and name in self.facts.growable and not run.resize_is_overdue(now)
        wanted = self._may_brake and brake.usable and can_grow
        # The brake is on only while the report has a recent record of it. If we cannot write, no resize will come.
        is_on_record = recorded_at and abs(int(epoch) - recorded_at) < _BRAKE_RECORD_SECONDS
        if not (wanted and is_on_record):
            brake.release()
        elif run.sampled_at == now or not brake.is_set:
            brake.hold_below(run.usage.limit)
        if wanted:
            self._braked_at[name] = int(epoch)
        elif brake.is_set and recorded_at:
            # We cannot lift it. The operator acts once the record is old.
            self._braked_at[name] = recorded_at

    def state(self) -> object:
        """Cheap to compare, and different whenever the report has news that cannot wait."""
        return [
            (
                name,
                run.kills,
                run.victim,
                run.near_limit,
                run.limit_at_kill,
                run.thrashing.limit,
                name in self._braked_at,
                _is_throttled(run),
            )
            for container_id, name in self.facts.runs.items()
            if (run := self.runs.get(container_id))
        ]

    def report(self, final: bool = False) -> Report:
        reports = {name: self._report_on(name) for name in self.facts.containers}
        return Report(containers={name: each for name, each in reports.items() if each != _NOTHING}, final=final)

    def _report_on(self, name: str) -> ContainerReport:
        # The last report stands in for what an earlier agent saw.
        earlier = self.published.containers.get(name, _NOTHING)
        runs = [run for container_id, run in self.runs.items() if self._names.get(container_id) == name]
        return ContainerReport(
            peak=max([earlier.peak or 0, *(run.usage.peak for run in runs)]) or None,
            mapped=max([earlier.mapped or 0, *(run.usage.mapped for run in runs)]) or None,
            kills=max(earlier.kills, sum(run.kills for run in runs)),
            victim=next((run.victim for run in reversed(runs) if run.victim), earlier.victim),
            limit_at_kill=max((run.limit_at_kill for run in runs), default=0) or earlier.limit_at_kill,
            near_limit=max((run.near_limit for run in runs), default=0) or None,
            thrashing_at=(runs and runs[-1].thrashing.limit) or None,
            braked_at=self._braked_at.get(name),
            throttled=any(map(_is_throttled, runs)),
        )


def _is_throttled(run: Run) -> bool:
    return bool(run.brake and run.brake.slows(run.usage.held))
