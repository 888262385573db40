"""Messages, resources and streams, through the Python API and so the C one."""

import os
import threading

import pytest

import nigh
from support import PATIENCE_S, wait_until


@pytest.fixture
def trio(member):
    """Alice, Bob and Carol in one mesh. Alice knows the others as `to_bob` and `to_carol`."""
    alice, bob, carol = member("Alice"), member("Bob"), member("Carol")
    alice.to_bob, _ = alice.bring(bob)
    alice.to_carol, _ = alice.bring(carol)
    return alice, bob, carol


def test_messages_go_to_all_or_to_some(trio):
    alice, bob, carol = trio
    largest = os.urandom(nigh.LIMIT_SESSION_MESSAGE)
    for data, to in [(b"", nigh.EVERYONE), ("f\u00fcr Bob", alice.to_bob), (b"x", [])]:
        assert alice.send(data, to)
    with pytest.raises(TypeError, match="EVERYONE"):
        alice.send(b"for a peer that a lookup missed", None)
    assert alice.send_resource(__file__, to=[]).wait(PATIENCE_S) == []
    assert alice.send(largest)
    for guest, expected in ((bob, [b"", "f\u00fcr Bob".encode()]), (carol, [b""])):
        guest.expect(nigh.Message, data=largest, mode=nigh.SendMode.RELIABLE)
        assert [message.data for message in guest.all(nigh.Message)[:-1]] == expected
        assert guest.all(nigh.Offer) == []
    with pytest.raises(nigh.TooLargeError, match=str(nigh.LIMIT_SESSION_MESSAGE)):
        alice.send(largest + b"!")
    with pytest.raises(nigh.InvalidArgumentError, match="send mode"):
        alice.send(b"", mode=7)


def test_a_peer_that_has_gone_is_no_exception(trio, tmp_path):
    alice, bob, carol = trio
    carol.leave()
    alice.parted("Carol")
    both = [alice.to_bob, alice.to_carol]
    assert not alice.send("to both or neither", both)
    (tmp_path / "file").write_text("content")
    transfer = alice.send_resource(tmp_path / "file", to=both)
    assert bob.open_stream(bob.expect(nigh.Offer)).read() == b"content"
    with pytest.raises(nigh.NotConnectedError):
        transfer.wait(PATIENCE_S)
    assert {each.peer.name: each.ok for each in transfer.results} == {"Bob": True, "Carol": False}
    assert bob.all(nigh.Message) == []
    with pytest.raises(nigh.NotConnectedError, match="no peer"):
        carol.send_resource(tmp_path / "file")


def test_a_resource_is_saved_by_one_and_refused_by_another(trio, tmp_path):
    alice, bob, carol = trio
    (source := tmp_path / "source").write_bytes(os.urandom(12_000_000))
    with source.open("rb") as file:
        transfer = alice.send_resource(file, "r\u00e9sum\u00e9.pdf")
    offer = bob.expect(nigh.Offer, size=12_000_000)
    assert offer.kind is nigh.PayloadKind.FILE
    assert carol.cancel(carol.expect(nigh.Offer))
    assert bob.receive_into_directory(offer, tmp_path)
    [saved] = bob.transfer(offer).wait(PATIENCE_S)
    assert saved.path == tmp_path / "r\u00e9sum\u00e9.pdf"
    assert saved.path.read_bytes() == source.read_bytes()
    wait_until(lambda: transfer.done, "both results")
    statuses = {each.peer.name: each.status for each in transfer.results}
    assert statuses == {"Bob": nigh.Status.OK, "Carol": nigh.Status.CANCELED}
    alice.expect(nigh.Progress, incoming=False)
    bob.expect(nigh.Progress, incoming=True)


def test_a_named_stream_is_offered_before_its_first_byte(trio):
    alice, *guests = trio
    transfer, writer = alice.start_stream("voice")
    offers = [guest.expect(nigh.Offer) for guest in guests]
    assert {(offer.name, offer.kind) for offer in offers} == {("voice", nigh.PayloadKind.STREAM)}
    readers = [guest.open_stream(offer) for guest, offer in zip(guests, offers, strict=True)]
    with writer:
        writer.write(b"live\n")
        assert [reader.readline() for reader in readers] == [b"live\n"] * 2
        writer.write(b"the end")
    assert [reader.read() for reader in readers] == [b"the end"] * 2
    assert [result.done for result in transfer.wait(PATIENCE_S)] == [12, 12]


def test_a_reader_that_stalls_slows_the_sender_and_loses_nothing(member, room):
    alice = member("Alice")
    with nigh.Session(room, "Bob", interfaces="lo") as bob:
        events = bob.events(PATIENCE_S)
        alice.start_advertising()
        bob.invite_address(f"127.0.0.1:{alice.expect(nigh.Advertising).port}")
        bob.accept(next(event for event in events if isinstance(event, nigh.Verify)))
        alice.joined("Bob")

        def message(number):
            return number.to_bytes(4, "big") * 250_000

        sent = 0
        try:
            while alice.send(message(sent), timeout=0.3):
                sent += 1
                assert sent < 1000, "a gigabyte fitted"
        except nigh.QueueFullError:
            threading.Thread(target=alice.send, args=[message(sent)], daemon=True).start()
        messages = (event.data for event in events if isinstance(event, nigh.Message))
        assert all(next(messages) == message(number) for number in range(sent + 1))
        alice.expect(nigh.Ready, name="Bob")
