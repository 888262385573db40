"""Quick Share as Python sees it: values, waiting, tasks and closing."""

import asyncio
import functools
import gc
import os
import signal
import socket
import sys
import threading
from pathlib import Path

import pytest

import nigh
from nigh import ShareOutcome, _share_backlog
from nigh._backlog import Backlog
from support import PATIENCE_S, ROOT, run, wait_until

from .helpers import expect, script

CLOSED_PORT = "127.0.0.1:9"


@pytest.fixture
def make(monkeypatch, tmp_path):
    """Makes receiving or idle endpoints in the test's folder, and closes them afterwards."""
    monkeypatch.chdir(tmp_path)
    Path("inbox").mkdir()
    Path("note.txt").write_text("hello")
    made = []

    def make(*identity, kind=nigh.QuickShare, receiving=False):
        with socket.create_server(("", 0)) as probe:
            port = probe.getsockname()[1]
        made.append(share := kind(*identity, port=port, interfaces="lo", mediums=nigh.Medium.LAN))
        share.address = f"127.0.0.1:{port}"
        if receiving:
            share.start_receiving()
        return share

    yield make
    for share in made:
        nigh.QuickShare.close(share)


@pytest.fixture
def sender(make):
    return make("desk")


@pytest.fixture
def receiver(make):
    return make("Küche", nigh.DeviceType.TABLET, receiving=True)


def offer(sender, receiver, items):
    """Returns the sender's transfer and the receiver's offer."""
    transfer = sender.send_to_address(receiver.address, items)
    assert sender.confirm(expect(sender, nigh.ShareVerify))
    return transfer, expect(receiver, nigh.ShareOffer)


def results(share):
    """The results of the items, by name, and the last event."""
    found = {}
    while True:
        event = expect(share, nigh.ShareItemResult | nigh.ShareFinished)
        if isinstance(event, nigh.ShareFinished):
            return found, event
        found[event.item.name] = event


def test_files_folders_and_texts_reach_a_found_device(sender, receiver):
    Path("trip/day 1").mkdir(parents=True)
    Path("trip/day 1/ü.png").write_bytes(content := os.urandom(700_000))
    sender.start_discovery()
    device = expect(sender, nigh.PeerFound).peer
    assert (device.name, device.device_type) == ("Küche", nigh.DeviceType.TABLET)
    assert (device.mediums, device.qr_matched) == (nigh.Medium.LAN, False)

    items = [
        Path("trip"),
        nigh.ShareFile("note.txt", "card", "text/vcard"),
        nigh.ShareText("Grüße\x1b"),
        nigh.ShareText("+1 555 0100", nigh.ItemKind.PHONE),
    ]
    transfer = sender.send(device, iter(items))
    pin = expect(sender, nigh.ShareVerify)
    assert (pin.peer, pin.transfer, pin.incoming) == (device, transfer.id, False)
    assert pin.needs_answer
    assert not expect(receiver, nigh.ShareVerify).needs_answer
    assert sender.confirm(transfer)
    assert expect(receiver, nigh.ShareConnected).cipher is nigh.Cipher.AES_256_GCM

    asked = expect(receiver, nigh.ShareOffer)
    assert (asked.peer.name, asked.incoming, asked.total) == ("desk", True, 700_024)
    assert (asked.code, asked.token, asked.fingerprint) == (pin.code, pin.token, pin.fingerprint)
    assert asked.items[:2] == (
        nigh.ShareItem(0, nigh.ItemKind.FILE, "ü.png", "trip/day 1", 700_000, "image/png"),
        nigh.ShareItem(1, nigh.ItemKind.FILE, "card", "", 5, "text/vcard"),
    )
    assert receiver.accept(asked, "inbox")

    sent = transfer.wait(PATIENCE_S)
    assert (sent.outcome, sent.done, sent.items_done) == (ShareOutcome.DONE, 700_024, 4)
    assert sent.confirmed
    stored, finished = results(receiver)
    assert receiver.transfer(asked).wait(0) is finished
    assert stored["ü.png"].path.samefile("inbox/trip/day 1/ü.png")
    assert stored["ü.png"].path.read_bytes() == content
    texts = {each.text: each.item.kind for each in stored.values() if each.path is None}
    assert texts == {"Grüße\x1b": nigh.ItemKind.TEXT, "+1 555 0100": nigh.ItemKind.PHONE}


def test_an_entry_that_cannot_be_sent_is_named_and_the_rest_goes(sender, receiver):
    transfer = sender.send_to_address(receiver.address, ["missing", b"note.txt"], offer_first=True)
    assert receiver.accept(expect(receiver, nigh.ShareOffer), "inbox")
    assert sender.confirm(transfer)
    items, finished = results(sender)
    assert isinstance(items["missing"].error, nigh.FileError)
    assert items["note.txt"].ok
    assert items["note.txt"].confirmed
    assert finished.outcome is ShareOutcome.PARTLY_DONE
    assert (finished.items_done, finished.items_failed) == (1, 1)
    with pytest.raises(nigh.NighError):
        transfer.wait(0)


def test_a_refusal_raises_from_wait_and_voids_later_answers(sender, receiver):
    transfer, asked = offer(sender, receiver, "note.txt")
    with pytest.raises(nigh.TimedOutError):
        transfer.wait(0)
    assert receiver.decline(asked, nigh.Refusal.NO_SPACE)
    with pytest.raises(nigh.NoSpaceError):
        transfer.wait(PATIENCE_S)
    assert transfer.result.outcome is ShareOutcome.NO_SPACE
    expect(receiver, nigh.ShareFinished)
    late = [receiver.accept(asked, "inbox"), receiver.decline(asked), receiver.cancel(asked)]
    assert [*late, sender.confirm(transfer.id), transfer.cancel()] == [False] * 5


def test_an_answer_to_a_transfer_that_is_ending_is_void_and_no_error(sender, receiver):
    transfer = sender.send_to_address(receiver.address, "note.txt", offer_first=True)
    asked = expect(receiver, nigh.ShareOffer)
    assert sender.cancel(transfer)
    assert not sender.confirm(transfer)
    receiver.cancel(asked)
    assert not receiver.accept(asked, "inbox")
    assert not receiver.decline(asked)


def test_a_transfer_that_ends_before_its_call_returns_still_has_its_result(sender, monkeypatch):
    call = sender._native.call_for_id

    def slow_call(*arguments):
        number = call(*arguments)
        expect(sender, nigh.ShareFinished)
        return number

    monkeypatch.setattr(sender._native, "call_for_id", slow_call)
    transfer = sender.send_to_address(CLOSED_PORT, "note.txt")
    assert transfer.result.outcome is ShareOutcome.UNREACHABLE


@pytest.mark.parametrize(
    ("items", "error", "words"),
    [
        ([], nigh.InvalidArgumentError, "nothing"),
        ("missing", nigh.FileError, "missing"),
        ("a\0b", nigh.InvalidArgumentError, "NUL"),
        (nigh.ShareText("a\0b"), nigh.InvalidArgumentError, "NUL"),
        (nigh.ShareText("\udcff"), nigh.InvalidArgumentError, "UTF-8"),
        (nigh.ShareText("a", nigh.ItemKind.FILE), nigh.InvalidArgumentError, "kind"),
        (nigh.ShareText("a", "url"), TypeError, "nigh.ItemKind"),
        (nigh.ShareText(3), TypeError, "must be a str"),
        (3, TypeError, "expected a path"),
        ([["note.txt"]], TypeError, "expected a path"),
    ],
)
def test_bad_items_are_named(sender, items, error, words):
    with pytest.raises(error, match=words):
        sender.send_to_address(CLOSED_PORT, items)


def test_other_bad_arguments_are_named(sender):
    with pytest.raises(TypeError, match="DeviceType"):
        nigh.QuickShare("a", "phone")
    with pytest.raises(TypeError, match="Refusal"):
        sender.decline(1, "no")
    with pytest.raises(TypeError, match="expected a transfer"):
        sender.confirm("1")
    with pytest.raises(nigh.InvalidArgumentError, match="from 0"):
        sender.cancel(-1)
    with pytest.raises(nigh.UnknownIDError):
        sender.send(nigh.Peer(1), "note.txt")


def test_each_object_has_one_qr_code(sender, make):
    assert sender.qr_code().startswith("https://quickshare.google/qrcode#key=")
    assert sender.qr_code() == sender.qr_code() != make().qr_code()


def test_tasks_send_and_await(make):
    sender = make(kind=nigh.AsyncQuickShare)
    receiver = make(kind=nigh.AsyncQuickShare, receiving=True)

    async def receive():
        async for event in receiver.events(PATIENCE_S):
            if isinstance(event, nigh.ShareOffer):
                receiver.accept(event, "inbox")
                return await receiver.transfer(event)

    async def send():
        async with sender:
            transfer = await sender.send_to_address(receiver.address, "note.txt")
            async for event in sender.events(PATIENCE_S):
                if isinstance(event, nigh.ShareVerify):
                    sender.confirm(event)
                    return await transfer

    async def both():
        return await asyncio.gather(receive(), send())

    assert [each.done for each in asyncio.run(both())] == [5, 5]
    assert Path("inbox/note.txt").read_text() == "hello"
    assert sender.closed


def test_a_cancelled_send_leaves_no_transfer_and_never_holds_up_the_loop(make, receiver):
    sender = make(kind=nigh.AsyncQuickShare)
    entered, released = threading.Event(), threading.Event()

    def slow_listing():
        entered.set()
        assert released.wait(PATIENCE_S)
        yield "note.txt"

    async def main():
        task = asyncio.create_task(sender.send_to_address(receiver.address, slow_listing()))
        await asyncio.to_thread(entered.wait, PATIENCE_S)
        task.cancel()
        await asyncio.wait([task])
        released.set()
        async for event in sender.events(PATIENCE_S):
            if isinstance(event, nigh.ShareFinished):
                return event.outcome

    assert asyncio.run(main()) is ShareOutcome.CANCELED


def test_closing_wakes_a_wait_and_tells_the_peer(sender, receiver):
    transfer, asked = offer(sender, receiver, "note.txt")
    closer = threading.Thread(target=sender.close)
    closer.start()
    with pytest.raises(nigh.ClosedError):
        transfer.wait(PATIENCE_S)
    closer.join()
    assert not expect(receiver, nigh.ShareFinished).ok
    assert not receiver.accept(asked, "inbox")
    for call in (sender.qr_code, functools.partial(sender.send_to_address, CLOSED_PORT, "a")):
        with pytest.raises(nigh.ClosedError):
            call()


def test_a_dropped_object_closes_itself():
    share = nigh.QuickShare(interfaces="lo")
    share.start_receiving()
    dispatcher = share._dispatcher
    del share
    gc.collect()
    wait_until(dispatcher.finished, "the thread to end")


def test_ctrl_c_ends_a_wait_and_the_peer_hears(spawn, receiver):
    source = """
        with nigh.QuickShare(interfaces="lo") as share:
            transfer = share.send_to_address(sys.argv[1], nigh.ShareText("a"), offer_first=True)
            try:
                print("waiting")
                transfer.wait()
            except KeyboardInterrupt:
                print("interrupted")
    """
    process = spawn(*script(source, receiver.address))
    process.expect("waiting")
    expect(receiver, nigh.ShareOffer)
    process.signal(signal.SIGINT)
    process.expect("interrupted")
    process.finish()
    assert not expect(receiver, nigh.ShareFinished).ok


def test_unread_progress_merges_and_unread_texts_count_against_their_sender():
    device, backlog, hand = nigh.ShareDevice(1), Backlog(_share_backlog.share_entry), []
    for transfer, done in [(1, 1), (2, 2), (1, 3)]:
        backlog.append(nigh.ShareProgress(device, transfer, True, done, 9, 0, 1))
    while backlog:
        backlog.take(hand)
    assert [event.done for event in hand] == [3, 2]

    item = nigh.ShareItem(0, nigh.ItemKind.TEXT, "", "", 1 << 20, "")
    text = nigh.ShareItemResult(device, 1, True, nigh.Status.OK, "", item, None, "a" * item.size, 1)
    for _ in range(64):
        assert not backlog.flooded
        backlog.append(text)
    assert backlog.flooded
    assert backlog.write_off_heaviest() == device


def test_the_layer_loads_when_it_is_first_named():
    source = "import sys, nigh; loaded = lambda: 'nigh._share' in sys.modules; "
    source += "print(loaded(), nigh.QuickShare.__name__, loaded())"
    assert run(sys.executable, "-c", source).split() == ["False", "QuickShare", "True"]


def test_the_program_in_the_guide_sends(spawn, receiver, tmp_path):
    guide = (ROOT / "docs/python.md").read_text().partition("## Quick Share")[2]
    source = guide.split("```python\n")[1].split("```")[0].replace("Pixel", "Küche")
    Path("photo.jpg").write_bytes(b"jpeg")
    process = spawn(*script(source), cwd=tmp_path, env={"NIGH_INTERFACES": "lo"})
    process.write_line("y")
    assert receiver.accept(expect(receiver, nigh.ShareOffer), "inbox")
    process.finish()
    assert Path("inbox/photo.jpg").read_bytes() == b"jpeg"
