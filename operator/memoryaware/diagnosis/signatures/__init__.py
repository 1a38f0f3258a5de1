"""The catalogue of what tools write when they fail. It is data: `log_search` and `log_verdicts` hold the logic.

To add a tool, add one `Signature` to the file for its kind. The tests run its samples and check that its patterns take
linear time. The wordings come from the tools' own messages, as quoted in public bug reports.
"""

from memoryaware.diagnosis.signatures import (
    context,
    devices,
    harmless,
    kills,
    limits,
    memory,
    ordinary,
    servers,
    settings,
)
from memoryaware.diagnosis.signatures.model import Kind, Signature

# The first signature that matches a line claims it, so the specific come before the general.
CATALOGUE: tuple[Signature, ...] = (
    *harmless.SIGNATURES,
    *limits.NOT_STARTED,
    *memory.MISTAKEN_FOR_OTHERS,
    *servers.SIGNATURES,
    *limits.SIGNATURES,
    *devices.SIGNATURES,
    *settings.SIGNATURES,
    *kills.EXPLAINED,
    *memory.RUNTIMES,
    *kills.UNEXPLAINED,
    *memory.VAGUE,
    *ordinary.SIGNATURES,
)
# These are looked for only around a vague message.
CONTEXT: tuple[Signature, ...] = context.SIGNATURES

__all__ = ["CATALOGUE", "CONTEXT", "Kind", "Signature"]
