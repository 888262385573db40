"""The manager for asyncio, with both peers on one loop, where any blocking would deadlock."""

import asyncio
import os

import pytest

import nigh
from support import PATIENCE_S

from .helpers import connect


@pytest.fixture
def sides(make):
    alice, bob = make(nigh.AsyncConnectionManager), make(nigh.AsyncConnectionManager)
    return alice, bob, connect(alice, bob)[0]


async def expect(manager, kind):
    async for event in manager.events(PATIENCE_S):
        if isinstance(event, kind):
            return event
    raise AssertionError(f"closed before {kind}")


def test_the_whole_job(service, tmp_path):
    (sample := tmp_path / "sample").write_bytes(content := os.urandom(20_000_000))

    async def receive():
        got = []
        async with nigh.AsyncConnectionManager(service, interfaces="lo") as manager:
            manager.start_advertising()
            async for event in manager.events():
                match event:
                    case nigh.Question():
                        manager.accept(event)
                    case nigh.Message(data=data):
                        got.append(data)
                    case nigh.Offer(kind=nigh.PayloadKind.STREAM):
                        async with manager.open(event) as stream:
                            got.append(await stream.read(1) + await stream.read())
                    case nigh.Offer():
                        manager.receive_into_directory(event, tmp_path, "copy")
                        [result] = await manager.transfer(event)
                        got.append(result.path.read_bytes())
                    case nigh.Disconnected():
                        return got

    async def send():
        async with nigh.AsyncConnectionManager(service, interfaces="lo") as manager:
            manager.start_discovery()
            manager.request((await expect(manager, nigh.PeerFound)).peer)
            manager.accept(await expect(manager, nigh.Verify))
            peer = (await expect(manager, nigh.Connected)).peer
            await manager.send_bytes(peer, "hello")
            await (await manager.send_file(peer, sample))
            with sample.open("rb") as source:
                await (await manager.send_stream(peer, source))
            manager.disconnect(peer)
            return (await expect(manager, nigh.Disconnected)).reason

    async def main():
        return await asyncio.gather(receive(), send())

    assert asyncio.run(main()) == [[b"hello", content, content], nigh.Reason.CLOSED]


def test_waiting_for_room_lets_other_tasks_run(sides):
    alice, bob, peer = sides

    async def send():
        for number in range(100):
            await alice.send_bytes(peer, bytes([number]) * 1_000_000)

    async def main():
        sending = asyncio.create_task(send())
        await expect(alice, nigh.Sent)
        numbers = [(await expect(bob, nigh.Message)).data[0] for _ in range(100)]
        await sending
        return numbers

    assert asyncio.run(main()) == list(range(100))


def test_cancelled_reads_lose_no_event(sides):
    alice, bob, peer = sides

    async def main():
        events, got = bob.events(), []
        for number in range(300):
            await alice.send_bytes(peer, str(number))
        for turn in range(10**6):
            reading = asyncio.ensure_future(anext(events))
            for _ in range(turn % 4):
                await asyncio.sleep(0)
            if not reading.cancel():
                got.append(int(reading.result().data))
            if 299 in got[-1:]:
                break
        return got

    assert asyncio.run(main()) == list(range(300))


def test_closing_wakes_every_task(sides):
    alice, _, peer = sides
    read_end, write_end = os.pipe()

    async def drain():
        return [event async for event in alice.events()]

    async def main():
        waiting = asyncio.gather(
            drain(), await alice.send_stream(peer, read_end), return_exceptions=True
        )
        await asyncio.sleep(0.05)
        await alice.close()
        return await waiting

    with open(read_end), open(write_end, "w"):
        events, error = asyncio.run(main())
    assert (events, type(error)) == ([], nigh.ClosedError)


def test_a_manager_outlives_a_loop(sides):
    alice, bob, peer = sides
    with pytest.raises(nigh.TimedOutError):
        asyncio.run(anext(bob.events(0.01)))
    asyncio.run(alice.send_bytes(peer, "later"))
    assert asyncio.run(expect(bob, nigh.Message)).data == b"later"
