"""A pod that would have run as written still runs, and no pod is preempted or refused for our guess."""

from collections import Counter

import pytest

from memoryaware.policies import pod_patch
from memoryaware.policies.bounds import fit_within
from memoryaware.policies.safe_size import SafeSize
from support.simulated.shared_cluster import SharedCluster


def compare(seeds, **options):
    """The harm that the policy did, and what was seen with it and without."""
    harm, helped, alone = Counter(), Counter(), Counter()
    for seed in seeds:
        without, under_policy = SharedCluster(seed, False).run(), SharedCluster(seed, True, **options).run()
        assert not +without.harm
        under_policy.harm["never ran"] = len(without.ran - under_policy.ran)
        harm.update({(kind, seed): count for kind, count in under_policy.harm.items() if count})
        helped, alone = helped + under_policy.seen, alone + without.seen
    return harm, helped, alone


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 500), marks=pytest.mark.slow)], ids=str)
def test_a_policy_does_no_harm_and_still_helps(seeds):
    harm, helped, alone = compare(seeds)
    assert not harm
    assert helped["successes"] > 1.1 * alone["successes"]
    assert helped["raised requests"] and helped["raised limits alone"] and helped["taken back"]


def test_each_kind_of_harm_is_found_where_a_raise_heeds_only_its_ceilings(monkeypatch):
    def as_in_the_last_release(subject, written, wanted, keeps_limits, rules, bounds, now):
        return SafeSize(*fit_within(written, wanted.size, subject.pod.spec, subject.policy.cap, rules, bounds)[:2])

    monkeypatch.setattr(pod_patch, "safe_size", as_in_the_last_release)
    harm, _, _ = compare(range(25), takes_care=False)
    kinds = {"never ran", "waited", "preempted", "rejected by its node", "refused for quota", "refused by a guardrail"}
    assert {kind for kind, _ in harm} == kinds
