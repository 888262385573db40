"""Messages, files and streams, with the blocking manager."""

import io
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import nigh
from nigh import _backlog, _dispatch
from support import PATIENCE_S, wait_until

from .helpers import connect, expect, fill, listen

CONTENT = random.Random(1).randbytes(3_000_000)


@pytest.fixture
def sample(tmp_path):
    (path := tmp_path / "sample.bin").write_bytes(CONTENT)
    return path


@pytest.fixture
def inbox(tmp_path):
    (path := tmp_path / "inbox").mkdir()
    return path


@pytest.fixture
def open_stream(pair):
    """A stream from alice that has begun and will not end: its transfer and bob's offer."""
    read_end, write_end = os.pipe()
    os.write(write_end, b"begun")
    yield pair.alice.send_stream(pair.to_bob, read_end), expect(pair.bob, nigh.Offer)
    os.close(read_end)
    os.close(write_end)


def test_messages_of_every_type_and_size_arrive_in_order(pair):
    largest = CONTENT[: nigh.LIMIT_MESSAGE]
    for data in (b"", "héllo", bytearray(b"a\0b"), memoryview(b"abcd")[::2], largest):
        transfer = pair.alice.send_bytes(pair.to_bob, data)
    arrived = [expect(pair.bob, nigh.Message).data for _ in range(5)]
    assert arrived == [b"", "héllo".encode(), b"a\0b", b"ac", largest]
    assert transfer.wait() == [
        nigh.Sent(
            pair.to_bob, transfer.payload, nigh.PayloadKind.BYTES, nigh.Status.OK, len(largest), ""
        )
    ]


def test_what_cannot_be_sent_raises(pair, tmp_path):
    with pytest.raises(nigh.TooLargeError):
        pair.alice.send_bytes(pair.to_bob, bytes(nigh.LIMIT_MESSAGE + 1))
    with pytest.raises(TypeError):
        pair.alice.send_bytes(pair.to_bob, 5)
    with pytest.raises(nigh.FileError, match="absent"):
        pair.alice.send_file(pair.to_bob, tmp_path / "absent")
    with pytest.raises(nigh.InvalidArgumentError, match="BytesIO"):
        pair.alice.send_stream(pair.to_bob, io.BytesIO(b"data"))
    with pytest.raises(nigh.NotConnectedError):
        pair.alice.send_bytes(nigh.Peer(2**60), "to a stranger")


def test_a_file_keeps_its_name_folder_and_time(pair, sample, inbox):
    os.utime(sample, (1_600_000_000, 1_600_000_000))
    sending = pair.alice.send_file(pair.to_bob, sample, "résumé.bin", "a/b")
    offer = expect(pair.bob, nigh.Offer)
    assert (offer.kind, offer.name, offer.folder) == (nigh.PayloadKind.FILE, "résumé.bin", "a/b")
    assert (offer.size, offer.modified_ms) == (len(CONTENT), 1_600_000_000_000)
    assert offer.wire_id == sending.payload
    assert pair.bob.receive_into_directory(offer, inbox)
    [result] = pair.bob.transfer(offer).wait()
    assert result.path == inbox / "a/b/résumé.bin"
    assert result.path.read_bytes() == CONTENT
    assert expect(pair.bob, nigh.Received) == result
    assert sending.wait()[0].done == len(CONTENT)
    assert not sending.cancel()


def test_open_files_serve_at_both_ends(pair, sample, inbox):
    with sample.open("rb") as source:
        pair.alice.send_file(pair.to_bob, source, "named")
    with (inbox / "copy").open("wb") as sink:
        assert pair.bob.receive_into_fd(expect(pair.bob, nigh.Offer), sink)
    result = expect(pair.bob, nigh.Received)
    assert (result.ok, result.path, (inbox / "copy").read_bytes()) == (True, None, CONTENT)


def test_a_stream_reads_as_a_file(pair, sample):
    with sample.open("rb") as source:
        pair.alice.send_stream(pair.to_bob, source)
    offer = expect(pair.bob, nigh.Offer)
    assert (offer.kind, offer.size) == (nigh.PayloadKind.STREAM, None)
    with pair.bob.open(offer) as stream:
        assert stream.readline() == CONTENT[: CONTENT.index(b"\n") + 1]
        assert stream.read() == CONTENT[CONTENT.index(b"\n") + 1 :]


def test_a_stream_that_is_cut_short_raises_at_its_end(pair, open_stream):
    sending, offer = open_stream
    with pair.bob.open(offer) as stream:
        assert stream.read(5) == b"begun"
        progress = expect(pair.bob, nigh.Progress)
        assert progress == nigh.Progress(pair.to_alice, offer.payload, 5, None, incoming=True)
        with pytest.raises(nigh.TimedOutError):
            sending.wait(0.01)
        assert pair.alice.cancel(sending)
        with pytest.raises(nigh.CanceledError):
            stream.read()


@pytest.mark.parametrize(
    "refuse", [lambda bob, offer: bob.cancel(offer), lambda bob, offer: bob.open(offer).close()]
)
def test_refusing_or_closing_early_cancels_the_send(pair, open_stream, refuse):
    sending, offer = open_stream
    refuse(pair.bob, offer)
    with pytest.raises(nigh.CanceledError):
        sending.wait()
    assert expect(pair.bob, nigh.Received).status is nigh.Status.CANCELED


def test_a_peers_timing_raises_nothing(pair, open_stream, inbox):
    _, offer = open_stream
    pair.alice.close()
    expect(pair.bob, nigh.Disconnected)
    assert pair.bob.receive_into_directory(offer, inbox) is False
    assert pair.bob.receive_into_fd(offer, 1) is False
    assert pair.bob.cancel(offer) is False
    assert pair.bob.send_bytes(pair.bob.connected_peers(), "to nobody").wait() == []
    late = pair.bob.send_bytes(pair.to_alice, "too late")
    with pytest.raises(nigh.NotConnectedError):
        late.wait()
    with pair.bob.open(offer) as stream, pytest.raises(nigh.NighError):
        stream.read()
    assert list(inbox.iterdir()) == []


def test_one_to_many_gives_each_peer_its_result(make, tmp_path, inbox):
    (large := tmp_path / "large").write_bytes(CONTENT * 16)
    hub, taker, refuser = make(), make(), make()
    address = listen(hub)
    to_taker, to_refuser = (connect(guest, hub, address)[1] for guest in (taker, refuser))
    sending = hub.send_file([to_taker, to_refuser, to_taker], large)
    assert refuser.cancel(expect(refuser, nigh.Offer))
    taker.receive_into_directory(expect(taker, nigh.Offer), inbox)
    with pytest.raises(nigh.CanceledError):
        sending.wait()
    statuses = {result.peer: result.status for result in sending.results}
    assert statuses == {to_taker: nigh.Status.OK, to_refuser: nigh.Status.CANCELED}
    assert expect(taker, nigh.Received).path.read_bytes() == CONTENT * 16


def test_a_slow_reader_fills_the_senders_queue_and_loses_nothing(pair):
    count = fill(pair.alice, pair.to_bob)
    assert count < 64
    for _ in range(count):
        assert len(expect(pair.bob, nigh.Message).data) == nigh.LIMIT_MESSAGE
    assert expect(pair.alice, nigh.Ready).peer == pair.to_bob


def test_both_sides_can_wait_inside_their_event_loops(pair):
    def flood_then_read(manager, peer):
        manager.send_bytes(peer, "go")
        numbers = []
        for event in manager.events(PATIENCE_S):
            match event:
                case nigh.Message(data=b"go"):
                    for number in range(40):
                        last = manager.send_bytes(peer, bytes([number]) * 1_000_000)
                    last.wait()
                case nigh.Message(data=data):
                    numbers.append(data[0])
            if len(numbers) == 40:
                return numbers

    with ThreadPoolExecutor() as pool:
        sides = pool.map(flood_then_read, (pair.alice, pair.bob), (pair.to_bob, pair.to_alice))
        assert list(sides) == [list(range(40))] * 2


def test_a_peer_that_floods_a_waiting_program_is_dropped(pair, open_stream, monkeypatch, caplog):
    monkeypatch.setattr(_backlog, "LIMIT_BYTES", 4 << 20)
    monkeypatch.setattr(_dispatch, "STALL_SECONDS", 0.2)
    endless, _ = open_stream

    def flood():
        return any(
            pair.bob.send_bytes(pair.to_alice, CONTENT[:500_000]).payload == 0 for _ in range(1000)
        )

    with ThreadPoolExecutor() as pool:
        was_cut_off = pool.submit(flood)
        with pytest.raises(nigh.NighError):
            endless.wait(PATIENCE_S)
        assert endless.done
        assert was_cut_off.result()
    wait_until(lambda: "pile up unread" in caplog.text, "the warning")
    assert expect(pair.alice, nigh.Message).data == CONTENT[:500_000]
