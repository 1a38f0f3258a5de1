"""Running kopf inside our process."""

import asyncio
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import kopf

from memoryaware.cluster.client import PAGE_SIZE

_kopf_tasks: ContextVar[set["asyncio.Task[Any]"] | None] = ContextVar("kopf_tasks", default=None)


class _EndlessBackoff:
    """kopf stops when its backoffs run out, which a long outage would otherwise bring about."""

    def __iter__(self) -> Iterator[float]:
        return itertools.chain((0.5, 1, 2, 3), itertools.repeat(5))


def default_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    # Otherwise kopf kills the process ten minutes after any restart of its own.
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.exit_timeout = 0.1
    settings.queueing.idle_timeout = 0.1
    settings.networking.request_timeout = 60
    settings.networking.error_backoffs = _EndlessBackoff()
    settings.watching.chunk_size = PAGE_SIZE
    settings.watching.server_timeout, settings.watching.client_timeout = 300, 310
    settings.watching.connect_timeout = 10
    return settings


async def run_kopf(
    registry: kopf.OperatorRegistry,
    settings: kopf.OperatorSettings,
    namespaces: Sequence[str],
    on_start: Callable[[], None],
) -> None:
    """Until kopf gives up. `on_start` is called once kopf has installed its signal handlers.

    `kopf.operator` is no use here: on its way out it cancels every task that was made after it began, ours included.
    """
    with _tracking_tasks() as every_task:
        try:
            roots = await kopf.spawn_tasks(
                registry=registry,
                settings=settings,
                standalone=True,
                # Only peering uses it, but kopf would look up the user's name, which a container may not have.
                identity=cast(Any, "memoryaware"),
                clusterwide=not namespaces,
                namespaces=list(namespaces),
            )
            on_start()
            ended, _ = await asyncio.wait(roots, return_when=asyncio.FIRST_COMPLETED)
        finally:
            # After one watcher's error, kopf leaves the others running.
            for task in every_task:
                task.cancel()
            await asyncio.gather(*every_task, return_exceptions=True)
    for task in ended:
        task.result()


@contextmanager
def _tracking_tasks() -> Iterator[set["asyncio.Task[Any]"]]:
    """The unfinished tasks that were started inside this block, and those that they started in turn."""
    tasks: set[asyncio.Task[Any]] = set()
    asyncio.get_running_loop().set_task_factory(_make_task)
    token = _kopf_tasks.set(tasks)
    try:
        yield tasks
    finally:
        _kopf_tasks.reset(token)


def _make_task(loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> "asyncio.Task[Any]":
    task = asyncio.Task(coroutine, loop=loop, **options)
    if (tasks := _kopf_tasks.get()) is not None:
        tasks.add(task)
        task.add_done_callback(tasks.discard)
    return task
