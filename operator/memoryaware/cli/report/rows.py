"""From what was gathered about a workload to its row: the sizes that it has and should have, and what that saves."""

from contextlib import suppress
from functools import lru_cache

from pydantic import ValidationError

from memoryaware.accounting.activity import last_failures
from memoryaware.api import names
from memoryaware.api.policy import Mode, PolicySpec
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.text import clean
from memoryaware.cli.report.model import Row, Sizes
from memoryaware.cli.report.sizes import Knowledge, as_recommended, learn, sizes_of, under_policy
from memoryaware.cli.report.store import Store
from memoryaware.cli.report.workload import Workload
from memoryaware.memory import Sizing
from memoryaware.memory.profiles import DamagedProfile, read_profile
from memoryaware.policies.policies import Policy
from memoryaware.views.fields import dig, mapping, text

_NO_POLICY = Policy("", PolicySpec(mode=Mode.OBSERVE))


class RowMaker:
    def __init__(self, store: Store) -> None:
        self._store, self._policy_specs = store, store.policies
        self.policies = lru_cache(maxsize=256)(self._read_policies)
        self.damaged_profiles: set[str] = set()

    def row(self, namespace: str, profile: str, workload: Workload) -> Row:
        sizes, *others = self._sizes(namespace, profile, workload) or [Sizes()]
        totals = workload.totals
        if any(sizes.peaks_mi):
            now, then = (
                each.request * totals.seconds // MI for each in (sizes.current, sizes.suggested or sizes.current)
            )
            # Neither what is already being saved counts, nor more than the pods did reserve.
            totals.could_save = max(0, min(now, totals.reserved or 0) - then)
        return Row(
            clean(namespace, 253),
            workload.name,
            totals,
            sizes,
            last_failures(workload.failures),
            workload.recorded_to > 0,
            workload.is_memory_aware_job,
            tuple(others),
            workload.peaks_from,
            workload.cores,
        )

    def _sizes(self, namespace: str, name: str, workload: Workload) -> list[Sizes]:
        status = mapping(self._store.find(names.PROFILE_KIND, namespace, name), "status")
        try:
            profile = read_profile({key: status[key] for key in ("formatVersion", "containers") if key in status})
        except DamagedProfile:
            self.damaged_profiles.add(name)
            profile = ProfileStatus()
        last = (each for each in self.policies(namespace) if each.name == text(status, "policy", "policy"))
        policy = workload.policy or next(last, _NO_POLICY)
        # No cap applies to a suggestion, so that one that is too low shows.
        sizing = Sizing(policy.memory, policy.spec.memory.shrink)
        stored = Knowledge(profile.histories, bool(status.get("hasSiblings") or dig(status, "policy", "hasSiblings")))
        # A profile with only unmeasured successes knows less than the pods' peaks do.
        is_telling = any(
            each.deaths or each.evictions or any(run.peak_mi for run in each.recent_runs)
            for each in stored.histories.values()
        )
        has_peaks = any(each.figures.peaks for each in workload.outcomes)
        uses_stored = is_telling or (profile.containers and not has_peaks)
        learned = stored if uses_stored else learn(workload.outcomes, workload.work, sizing)
        found = sizes_of(workload.written, learned, sizing)
        if workload.opted_out_at >= workload.written_at or (namespace, workload.name) in self._store.opted_out:
            return found
        is_policy_hidden = policy is _NO_POLICY and not self._store.knows_policies(namespace)
        if workload.is_memory_aware_job or (is_policy_hidden and workload.was_sized):
            return [as_recommended(each, profile) for each in found]
        return [under_policy(each, stored, policy) for each in found] if policy.assists else found

    def _read_policies(self, namespace: str) -> list[Policy]:
        policies = []
        for name, spec in self._policy_specs.get(namespace, {}).items():
            with suppress(ValidationError):
                policies.append(Policy(name, PolicySpec.model_validate(spec)))
        return policies
