"""The operator's flags, as far as decisions depend on them."""

from dataclasses import dataclass, replace

from memoryaware.api.policy import DefaultPolicy

FIRST_VERSION_THAT_RESIZES = (1, 33)
_FIRST_VERSION_THAT_LOWERS_LIMITS = (1, 34)


@dataclass(frozen=True)
class Settings:
    max_memory: int | None = None
    autoscaler_wait: int = 60
    expects_agent: bool = False
    samples_use: bool = False
    """Running pods' memory is sampled from the metrics API."""
    can_resize: bool = True
    can_resize_down: bool = True
    reads_logs: bool = False
    quote_logs: bool = False
    default_policy: DefaultPolicy | None = None
    max_profiles: int = 20_000
    """Of those that policies make, in all namespaces."""
    batch: int = 100
    """The most writes of one kind in one plan, so that a large job cannot hold up its own retries."""

    def for_version(self, kubernetes: tuple[int, ...]) -> "Settings":
        return replace(
            self,
            can_resize=kubernetes >= FIRST_VERSION_THAT_RESIZES,
            can_resize_down=kubernetes >= _FIRST_VERSION_THAT_LOWERS_LIMITS,
        )
