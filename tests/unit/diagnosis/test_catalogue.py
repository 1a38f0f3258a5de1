"""Every wording of every signature is run, so a new entry needs no test of its own."""

import re

import pytest

from memoryaware.diagnosis import diagnose
from memoryaware.diagnosis.log_search import compiled, plain_text_of, search
from memoryaware.diagnosis.log_tail import Line
from memoryaware.diagnosis.signatures import CATALOGUE, CONTEXT, Kind
from unit.diagnosis.pods import logged, seen

WORDINGS = [(each, pattern, sample) for each in CATALOGUE for pattern, sample in each.wordings.items()]
# Any kind that is not here is an ApplicationError that is not grown.
OUTCOMES = {
    Kind.DEVICE: ("GPUOutOfMemory", False),
    Kind.SHARED_MEMORY: ("SharedMemoryExhausted", False),
    Kind.PROCESSES: ("ProcessLimitReached", False),
    Kind.VOLUME: ("VolumeFull", False),
    Kind.START: ("StartFailed", False),
    Kind.ARCHITECTURE: ("StartFailed", False),
    Kind.CEILING: ("RuntimeOutOfMemory", False),
    Kind.SETTING: ("RuntimeOutOfMemory", False),
    Kind.SIGKILL: ("Killed", True),
    Kind.WORKER_LOST: ("Killed", True),
    Kind.RUNTIME: ("RuntimeOutOfMemory", True),
    Kind.VAGUE: ("RuntimeOutOfMemory", True),
}
TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\(\?|\{[\d,]*\}|.")


@pytest.mark.parametrize(("signature", "pattern", "sample"), WORDINGS, ids=[sample for _, _, sample in WORDINGS])
def test_a_sample_gives_its_kinds_verdict(signature, pattern, sample):
    assert compiled(pattern).search(sample)
    assert len(plain_text_of(pattern)) >= 1
    assert plain_text_of(pattern) in sample.lower()
    assert [hit.kind for hit in search([Line(sample, 0)])] == [signature.kind]
    verdict = diagnose(seen(logged(f"starting\n{sample}\n")))
    assert (verdict.cause, verdict.more_memory_helps) == OUTCOMES.get(signature.kind, ("ApplicationError", False))


@pytest.mark.parametrize(("signature", "sample"), [(each, line) for each in CONTEXT for line in each.wordings.values()])
def test_context_decides_whose_memory_a_vague_message_means(signature, sample):
    verdict = diagnose(seen(logged(f"{sample}\nwork: out of memory")))
    assert (verdict.cause, verdict.more_memory_helps) == OUTCOMES.get(signature.kind, ("ApplicationError", False))


def test_the_shutdown_of_sparks_master_is_no_lost_worker():
    verdict = diagnose(seen(logged("INFO Master: Telling app of lost worker: worker-1")))
    assert (verdict.cause, verdict.more_memory_helps) == ("ApplicationError", False)


def steps_per_character(pattern):
    """An upper bound on the ways to try one alternative at one position. None if no bound exists."""
    tokens = TOKEN.findall(pattern)
    # For each open group: the costliest alternative so far, and the cost of the current one.
    stack = [[1, 1]]
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token in "*+" or re.fullmatch(r"\\[1-9]|\{\d*,\}", token):
            return None
        if token in ("(", "(?"):
            stack.append([1, 1])
        elif token == ")":
            cost = max(stack.pop())
            stack[-1][1] *= cost
        elif token == "|":
            stack[-1] = [max(stack[-1]), 1]
        elif bounds := re.fullmatch(r"\{(\d+),(\d+)\}", token):
            width = int(bounds[2]) - int(bounds[1]) + 1
            if before == ")" and int(bounds[2]) > 2:
                return None
            # A run of digits or letters ends where the next part begins, so only "." is tried at every length.
            stack[-1][1] *= width if before == "." else 1
    return max(stack[0])


@pytest.mark.parametrize("signature", CATALOGUE + CONTEXT, ids=lambda each: each.tool)
def test_an_entry_is_complete_and_linear(signature):
    assert signature.tool
    assert signature.advice.endswith(".")
    assert signature.wordings
    for pattern in (*signature.wordings, signature.also, signature.unless):
        assert (steps_per_character(pattern) or 10**9) <= 5000, pattern


@pytest.mark.parametrize("pattern", ["a.*b", r"\d+ x", "(?:a{1,9}){1,99}", "a{3,}", r"(a)\1"])
def test_the_check_refuses_patterns_with_no_bound(pattern):
    assert steps_per_character(pattern) is None


@pytest.mark.parametrize(
    ("pattern", "text"),
    [(r"Out of (?:GPU )?memory", "out of "), (r"files? x", "file"), (r"a\.b\d{1,3}", "a.b"), ("one|two", "")],
)
def test_plain_text(pattern, text):
    assert plain_text_of(pattern) == text
