"""Managers in the test's own process, each with an adapter and a network namespace to itself."""

import contextlib
import json
import random

import nigh
from support import PATIENCE_S, Inbox

SERVICE = "com.example.connections"
# Emulation is slow, and slower on a busy host.
TRANSFER_S = 3 * PATIENCE_S


def content(size):
    return random.Random(size).randbytes(size)


class Side(Inbox, contextlib.ExitStack):
    """Sockets belong to the namespace of the thread that makes them, so calls enter the host."""

    patience = TRANSFER_S
    gives_up_on = nigh.Ended

    def __init__(self, host, adapter, **options):
        contextlib.ExitStack.__init__(self)
        self.host = host
        self.peer = None
        with host.entered():
            manager = nigh.ConnectionManager(SERVICE, adapter=adapter.name, **options)
        super().__init__(self.enter_context(manager))

    def call(self, name, *arguments):
        with self.host.entered():
            return getattr(self.manager, name)(*arguments)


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
