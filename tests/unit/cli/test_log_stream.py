"""A followed log is printed whole and once, wherever its connection is cut."""

import asyncio

import pytest

from memoryaware.cli import log_stream
from memoryaware.cli.log_stream import LogOptions, LogPosition, print_log
from memoryaware.cli.session import Session
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.views.pod import Pod

LINES = [(1, b"one\n"), (2, b"2024\n"), (2, b"\n"), (2, b"same time\n"), (3, b"no newline")]
STAMPED = b"".join(b"2024-01-31T10:00:00.00000000%dZ %s" % each for each in LINES)
PLAIN = b"".join(text for _, text in LINES)


@pytest.mark.parametrize("keep_times", [False, True])
def test_a_second_stream_goes_on_at_any_byte(keep_times):
    for cut in range(len(STAMPED) + 1):
        position = LogPosition(keep_times)
        printed = position.feed(STAMPED[:cut])
        position.reopen()
        printed += b"".join(position.feed(STAMPED[at : at + 7]) for at in range(0, len(STAMPED), 7))
        assert printed == (STAMPED if keep_times else PLAIN), cut


def pod(state):
    status = {"containerStatuses": [{"name": "main", "state": state}]}
    return {"metadata": {"name": "p"}, "spec": {"containers": [{"name": "main"}]}, "status": status}


RUNNING, ENDED = pod({"running": {}}), pod({"terminated": {"exitCode": 0}})


class Flaky:
    """Each stream gives the log up to a byte and then ends or fails; the pod is then as given."""

    def __init__(self, *streams):
        self.streams = list(streams)

    async def stream(self, path, params):
        length, error, self.pod = self.streams.pop(0)
        yield STAMPED[:length]
        if error is not None:
            raise ApiError(error, "cut")

    async def send(self, *request):
        return {"metadata": {}, "items": [self.pod]}


def follow(monkeypatch, *streams):
    monkeypatch.setattr(log_stream, "_PAUSE_SECONDS", 0)
    asyncio.run(print_log(Session(Client(Flaky(*streams)), "lab"), Pod(RUNNING), "main", LogOptions(follow=True)))


def test_a_stream_that_ends_before_its_container_is_opened_again(monkeypatch, capsys):
    follow(monkeypatch, (40, None, RUNNING), (80, 0, ENDED), (None, None, ENDED))
    assert capsys.readouterr().out == PLAIN.decode()


def test_a_node_that_stays_away_is_given_up(monkeypatch):
    with pytest.raises(ApiError):
        follow(monkeypatch, *[(0, 500, RUNNING)] * 5)
