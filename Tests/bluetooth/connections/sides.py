"""Managers in the test's own process, each with an adapter and a network namespace to itself."""

import contextlib
import itertools
import json
import random

import nigh
from support import PATIENCE_S

SERVICE = "com.example.connections"
# Emulation is slow, and slower on a busy host.
TRANSFER_S = 3 * PATIENCE_S


def content(size):
    return random.Random(size).randbytes(size)


class Side(contextlib.ExitStack):
    """Sockets belong to the namespace of the thread that makes them, so calls enter the host."""

    def __init__(self, host, adapter, **options):
        super().__init__()
        self.host = host
        self.peer = None
        self.seen = []
        self._unclaimed = []
        with host.entered():
            manager = nigh.ConnectionManager(SERVICE, adapter=adapter.name, **options)
        self.manager = self.enter_context(manager)

    def call(self, name, *arguments):
        with self.host.entered():
            return getattr(self.manager, name)(*arguments)

    def expect(self, kind, where=None, /, **fields):
        """The first such event that no earlier call has claimed."""
        with contextlib.suppress(nigh.TimedOutError):
            for event in itertools.chain(self._unclaimed.copy(), self._new_events()):
                is_match = isinstance(event, kind) and fields.items() <= vars(event).items()
                if is_match and (where is None or where(event)):
                    self._unclaimed.remove(event)
                    return event
                if isinstance(event, nigh.Ended):
                    break
        raise AssertionError(f"no {kind.__name__} with {fields} in {self._unclaimed}")

    def count(self, kind):
        return sum(isinstance(event, kind) for event in self.seen)

    def _new_events(self):
        for event in self.manager.events(TRANSFER_S):
            self.seen.append(event)
            if isinstance(event, nigh.Progress):
                self._unclaimed[:] = [e for e in self._unclaimed if type(e) is not nigh.Progress]
            self._unclaimed.append(event)
            yield event


def connect(caller, callee, found):
    """Returns the medium that both sides report."""
    assert caller.call("request", found, "caller")
    # The caller has its code first, or else says why not.
    first = caller.expect(nigh.Verify)
    callee.call("accept", callee.expect(nigh.Request))
    questions = [first, callee.expect(nigh.Verify)]
    assert questions[0].raw_token == questions[1].raw_token
    for side, question in zip((caller, callee), questions, strict=True):
        side.peer = question.peer
        side.call("accept", question)
    (medium,) = {side.expect(nigh.Connected).medium for side in (caller, callee)}
    return medium


def meet(caller, callee):
    callee.call("start_advertising", "callee")
    caller.call("start_discovery")
    found = caller.expect(nigh.PeerFound).peer
    caller.call("stop_discovery")
    return connect(caller, callee, found)


def lay_cable(network, first, second):
    """Returns a function that plugs it in, quickly."""
    network.link(first, second)
    first.ip("link set eth0 down")
    return lambda: first.ip("link set eth0 up")


def received_over_lan(host):
    (link,) = json.loads(host.run("ip", "-json", "-statistics", "link", "show", "eth0"))
    return link["stats64"]["rx"]["bytes"]
