"""Reading saved objects, piece by piece."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.cli import documents, text_files
from memoryaware.cli.errors import CliError
from memoryaware.cli.report.progress import ShowProgress
from memoryaware.cli.report.store import KINDS, Store
from memoryaware.cli.text_files import name_of
from memoryaware.views.fields import event_subject, mapping, text

PIECE_BYTES = MI
_WANTED = "Pod, Job or MemoryProfile"


def read_files(
    paths: Sequence[str], encoding: str, namespace: str | None, store: Store, progress: ShowProgress
) -> float:
    """The files are read as one. With a namespace, the objects of others are left out.

    Returns about when they were saved; 0 if they hold no time.
    """
    kinds: set[str] = set()
    latest = 0.0
    for path in paths:
        for body in _objects(path, encoding, progress):
            kinds.add(body["kind"][:40])
            latest = max(latest, documents.latest_time(body))
            is_about_node = text(event_subject(body), "kind") == "Node"
            if namespace is None or text(body, "metadata", "namespace") in ("", namespace) or is_about_node:
                try:
                    store.add(body["kind"], body)
                except ValueError as error:
                    raise CliError(f"{name_of(path)}: a {body['kind'][:40]} is nested too deeply") from error
            elif body["kind"] == "Pod":
                store.add_daemon(body)
    if kinds and kinds.isdisjoint(KINDS):
        raise documents.nothing_found(" with ".join(map(name_of, paths)), _WANTED, kinds)
    return latest and latest + documents.SAVED_AFTER_SECONDS


def _objects(path: str, encoding: str, progress: ShowProgress) -> Iterator[Json]:
    name, is_a_dump = name_of(path), False
    for value in documents.stream(text_files.decode(_pieces(path, progress), name, encoding), name):
        for body in documents.objects_in([value]):
            is_a_dump = True
            yield body
        # `kubectl get` of an empty namespace gives a List with no items, and that is an empty report.
        is_a_dump = is_a_dump or mapping(value).get("items") == []
    if not is_a_dump:
        raise documents.nothing_found(name, _WANTED, ())


def _pieces(path: str, progress: ShowProgress) -> Iterator[bytes]:
    with text_files.opened(path) as file:
        done, size = 0, (path != "-" and Path(path).stat().st_size) or None
        while piece := file.read(PIECE_BYTES):
            done += len(piece)
            progress("Reading the objects", done, size)
            yield piece
