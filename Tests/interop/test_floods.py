"""However much a peer sends, memory and descriptors stay bounded and others are served."""

import contextlib
import itertools
import socket

import pytest
from nearby import frames
from nearby.frames import BYTES, FILE, STREAM
from nearby.link import Closed, framed
from nearby.schema import encode, raw_field

MEGABYTE = bytes(1_000_000)


def flood(peer, writes):
    """Writes without ever reading, until the host has had it all, stops reading or hangs up."""
    peer.link.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    peer.link.socket.settimeout(0.5)
    with contextlib.suppress(Closed, TimeoutError):
        for data in writes:
            peer.link.write(data)


def opening(kind, body=b"x", size=10**6 + 1):
    return frames.chunk(frames.header(kind, size), 0, body)


def padded(frame):
    """A frame that needs little memory, unless a view of it keeps the whole alive."""
    return encode(frame) + raw_field(99, MEGABYTE)


def one_stream(chunk_body):
    header = frames.header(STREAM)
    for offset in itertools.count(0, len(chunk_body)):
        yield frames.chunk(header, offset, chunk_body)


def one_message_by_the_byte():
    header = frames.header(BYTES, 10**6)
    return (frames.chunk(header, offset, b"x") for offset in itertools.count())


def again(make):
    return lambda: iter(make, None)


def whole(kind, body, **fields):
    return frames.last_chunk(frames.header(kind, len(body), **fields), 0, body)


# The number of frames, and their source.
FLOODS = {
    "open files": (20_000, again(lambda: opening(FILE))),
    "open files with data": (200, again(lambda: opening(FILE, MEGABYTE))),
    "open messages": (200, again(lambda: opening(BYTES, MEGABYTE))),
    "padded open files": (200, again(lambda: padded(opening(FILE)))),
    "whole files": (200, again(lambda: whole(FILE, MEGABYTE))),
    "long names": (200, again(lambda: whole(FILE, b"", file_name=b"n" * 10**6))),
    "padded upgrade offers": (
        200,
        again(lambda: padded(frames.upgrade(frames.PATH_AVAILABLE, bytes(300)))),
    ),
    "stream": (200, lambda: one_stream(MEGABYTE)),
    "padded stream": (200, lambda: map(padded, one_stream(b"x"))),
    "padded message": (200, lambda: map(padded, one_message_by_the_byte())),
    "messages to echo": (200, again(lambda: whole(BYTES, MEGABYTE))),
    "upgrade offers": (200, again(lambda: frames.upgrade(frames.PATH_AVAILABLE, MEGABYTE))),
}


@pytest.mark.parametrize(("count", "source"), FLOODS.values(), ids=FLOODS)
def test_a_flood_leaves_memory_bounded(host, count, source):
    peer = host.connect()
    flood(peer, (framed(peer.outgoing.seal(each)) for each in itertools.islice(source(), count)))
    host.check_unharmed()


@pytest.mark.parametrize("stage", ["meet", "connect"])
def test_keep_alives_whose_acks_are_never_read_leave_memory_bounded(host, stage):
    flood(getattr(host, stage)(), [framed(frames.keep_alive()) * 10_000] * 200)
    host.check_unharmed()


@pytest.mark.long
@pytest.mark.parametrize(
    "frame",
    [frames.keep_alive(), whole(BYTES, b"", id=0), whole(FILE, b"", file_name=b"/")],
    ids=["keep-alive", "ID 0", "illegal name"],
)
def test_a_million_records_whose_answers_are_never_read_leave_memory_bounded(host, frame):
    peer = host.connect()
    flood(peer, (framed(peer.outgoing.seal(frame)) for _ in range(1_000_000)))
    host.check_unharmed()


def test_accepted_files_that_never_end_leave_descriptors_bounded(saving_host, tmp_path):
    peer = saving_host.connect()
    peer.send(*(opening(FILE) for _ in range(1000)))
    peer.send_payload(BYTES, b"last")
    peer.receive_until(lambda: peer.payloads)
    assert {notice.control.event for notice in peer.controls} == {frames.PAYLOAD_ERROR}
    saving_host.check_unharmed()
    peer.link.close()
    saving_host.check_descriptors_return()
    assert list((tmp_path / "inbox").iterdir()) == []


@pytest.mark.parametrize("stage", ["silent", "requested", "large frame"])
def test_idle_callers_are_bounded_and_do_not_lock_an_honest_one_out(host, stage):
    idle = []
    for _ in range(600):
        idle.append(host.dial())
        with contextlib.suppress(Closed):
            if stage == "requested":
                idle[-1].open()
            elif stage == "large frame":
                idle[-1].link.write(framed(bytes(65_536))[:-1])
    idle.append(host.connect())
    host.check_unharmed()
    for peer in idle:
        peer.link.close()
    host.check_descriptors_return()
