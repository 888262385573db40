"""`nigh demo`"""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import TypeVar

import nigh

from .common import deadline_after, next_event
from .exits import Exit, Failure
from .options import Options
from .report import Report

E = TypeVar("E", bound=nigh.Event)

_MESSAGE = "Hello from alice!"
_FILE_NAME = "sample.bin"
_FILE_BYTES = 8_000_000
_PATIENCE_SECONDS = 30


class _Side:
    def __init__(self, service: str, report: Report) -> None:
        self.manager = nigh.AsyncConnectionManager(
            service, interfaces=["lo"], mediums=nigh.Medium.LAN
        )
        self._report = report

    async def expect(self, kind: type[E]) -> E:
        deadline = deadline_after(_PATIENCE_SECONDS)
        while event := await next_event(self.manager, deadline):
            match event:
                case nigh.Result(ok=False, message=message):
                    raise Failure(message)
                case _ if isinstance(event, kind):
                    return event
                case nigh.Ended(message=message):
                    raise Failure(message)
                case nigh.Progress():
                    self._report.event(event, _FILE_NAME)
        raise Failure(f"no {kind.__name__} event came. Is the loopback interface up?")


async def demo(_: Options, report: Report) -> Exit:
    # A service of its own keeps this run from meeting another.
    service = f"nigh.demo.{os.urandom(8).hex()}"
    alice, bob = _Side(service, report), _Side(service, report)
    with tempfile.TemporaryDirectory(prefix="nigh-demo-") as directory:
        async with alice.manager, bob.manager:
            peer = await _meet(alice, bob, report)
            await _exchange(alice, bob, peer, Path(directory), report)
            alice.manager.disconnect(peer)
            report.event(await alice.expect(nigh.Disconnected))
    return Exit.DONE


async def _meet(alice: _Side, bob: _Side, report: Report) -> nigh.Peer:
    report.note("Two peers, on loopback only: bob advertises, and alice looks for him.")
    bob.manager.start_advertising("bob")
    alice.manager.start_discovery()
    found = await alice.expect(nigh.PeerFound)
    report.event(found)

    alice.manager.request(found.peer, "alice")
    bob.manager.accept(await bob.expect(nigh.Request))
    hers, his = await alice.expect(nigh.Verify), await bob.expect(nigh.Verify)
    report.event(hers)
    if hers.code != his.code:
        raise Failure(f"the codes differ: {hers.code} and {his.code}")
    report.note(f"bob sees {his.code} too, so both accept.")
    report.note("")
    alice.manager.accept(hers)
    bob.manager.accept(his)
    report.event(await alice.expect(nigh.Connected))
    return found.peer


async def _exchange(
    alice: _Side, bob: _Side, peer: nigh.Peer, directory: Path, report: Report
) -> None:
    await alice.manager.send_bytes(peer, _MESSAGE)
    message = await bob.expect(nigh.Message)
    report.event(message)
    if message.data != _MESSAGE.encode():
        raise Failure("the message arrived changed")

    original = directory / _FILE_NAME
    original.write_bytes(os.urandom(_FILE_BYTES))
    (inbox := directory / "bob").mkdir()
    await alice.manager.send_file(peer, original)
    bob.manager.receive_into_directory(await bob.expect(nigh.Offer), inbox)
    received = await bob.expect(nigh.Received)
    report.event(received)
    if not received.path or _sha256(received.path) != _sha256(original):
        raise Failure("the file arrived changed: its SHA-256 differs")
    report.note(f"Its SHA-256 matches: {_sha256(original)[:32]}...")


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
