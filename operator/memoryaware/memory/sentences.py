"""The words that explain a size. They are built from values, and never parsed."""

from collections.abc import Iterable

from memoryaware.api.inner import SHM, InnerLimit
from memoryaware.api.profile import MAX_DEATHS
from memoryaware.api.quantity import MI, describe_bytes
from memoryaware.api.size import POD_LEVEL, Size
from memoryaware.api.text import count_of, sentences
from memoryaware.memory.basis import Advice, Ground
from memoryaware.memory.failures import Growth, Step
from memoryaware.memory.fitting import parts_of
from memoryaware.memory.inner import room_of, size_within
from memoryaware.memory.task import Sizing

_CHANGES_NAMED = 4


def describe_basis(advice: Advice) -> str:
    """A phrase that follows "as learned from"."""
    size, other, runs = (
        describe_bytes(advice.size * MI),
        describe_bytes(advice.other * MI),
        count_of(advice.tasks, "run"),
    )
    past = "its last run" if advice.is_by_name else runs
    many = "at least " * (advice.tasks >= MAX_DEATHS) + count_of(advice.tasks, "task")
    phrase = {
        Ground.WORKED: f"an earlier run, where {size} was enough and {other} was not",
        Ground.WORKED_FOR_MANY: f"{many} that ran out at {other}",
        Ground.RAN_OUT: f"an earlier run that ran out at {other}",
        Ground.HAD_ENOUGH: f"its last run, where {other} was enough",
        Ground.LARGEST_PEAK: f"{past}, the largest peak {other}",
        Ground.TYPICAL_PEAK: f"{past}, the typical peak {other}",
        Ground.INPUT_SIZE: f"{runs} and the task's input size",
        Ground.EVICTIONS: count_of(advice.tasks, "eviction"),
    }[advice.ground]
    return phrase + "; memory is only suspected" * advice.is_guess


def describe_change(before: Size, after: Size, *, with_old: bool = False) -> str:
    """As in `4Gi`, or `a request of 1Gi instead of 512Mi for "main"`. Empty if nothing changed."""
    old, new = parts_of(before), parts_of(after)
    changes = []
    for name, amounts in new.items():
        if amounts == old.get(name, amounts):
            continue
        by_limit = amounts.limit != old[name].limit
        earlier, later = (old[name].limit, amounts.limit) if by_limit else (old[name].request, amounts.request)
        instead = f" instead of {describe_bytes(earlier) if earlier else 'none'}" if with_old else ""
        whose = " for the pod" if name == POD_LEVEL else f' for "{name}"' if len(new) > 1 else ""
        changes.append(f"{'' if by_limit else 'a request of '}{describe_bytes(later)}{instead}{whose}")
    return " and ".join(changes[:_CHANGES_NAMED]) + (" and more" if len(changes) > _CHANGES_NAMED else "")


def describe_inner(inner: Iterable[InnerLimit], size: Size) -> str:
    """Follows a size, as in ` and a heap of 128Mi`. Empty if there is none."""
    sizes = ((each.kind, size_within(each, room_of(size, each.container))) for each in inner)
    return "".join(
        f" and {'a /dev/shm' if kind == SHM else 'a heap'} of {describe_bytes(mi * MI)}" for kind, mi in sizes if mi
    )


def describe_certainty(growth: Growth, sizing: Sizing) -> str:
    """How far a failure is believed to be a lack of memory, and what that means for its size. Empty if it is plain."""
    if growth.is_like_earlier_kill:
        return "It is taken for an OOM kill, like an earlier one."
    if growth.step is Step.TRY_FAILED:
        return "Its written size was being tried again, so it goes back to the learned one."
    if not growth.is_guess:
        return ""
    most = sizing.memory.max_guesses
    doubt = "It failed the same way after it was grown, so it is probably not memory." * growth.failed_the_same_way
    if growth.step is Step.GROWN:
        return sentences(doubt, f"Memory is only suspected (guess {growth.task.guesses} of {most}).")
    if growth.step is Step.NO_GUESS_LEFT:
        return sentences(doubt, f"Memory is only suspected, and its guesses are used up (memory.maxGuesses: {most}).")
    return sentences(doubt, "Memory is only suspected, and it has no room to grow.")
