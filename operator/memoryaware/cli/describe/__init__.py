"""The text of `kubectl describe pod`, as it is pasted into bug reports, turned back into objects."""

from memoryaware.cli.describe.fragments import read_fragments
from memoryaware.cli.describe.partial import with_likely_state
from memoryaware.cli.describe.paste import Paste, read_paste

__all__ = ["Paste", "read_fragments", "read_paste", "with_likely_state"]
