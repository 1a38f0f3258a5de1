"""Events are written by anyone, so lookups trust none of their fields to be there."""

import asyncio
import time

from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related


def test_an_event_about_a_claim_with_no_name_is_passed_over():
    nameless, named = {"involvedObject": {}}, {"involvedObject": {"name": "reads"}}

    class Events:
        async def items(self, *_, **__):
            yield nameless
            yield named

    lookups = Lookups(Events(), Related(time.time), time.time)
    assert asyncio.run(lookups.claim_events("default", ["reads"])) == {"reads": [named]}
