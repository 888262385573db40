"""Either side cancels or vanishes, before the answer or in mid-file."""

import os

import pytest

import nigh
from interop.nearby import frames, sharing
from interop.nearby.sharing import File
from nigh import ShareItemResult, ShareOutcome
from system.transfers import GIB, random_file

from .commands import tree
from .laptop import Laptop

OUTCOMES = {
    "nigh cancels": ShareOutcome.CANCELED,
    "phone cancels": ShareOutcome.CANCELED_BY_PEER,
    "phone vanishes": ShareOutcome.LOST,
}
every_ending = pytest.mark.parametrize("ending", OUTCOMES)


@pytest.fixture
def film(scratch):
    """Sparse, and more than any queue holds."""
    os.truncate(random_file(scratch / "film", 1), GIB)
    return scratch / "film"


def end(laptop, phone, event, ending, *open_payloads):
    if ending == "nigh cancels":
        assert laptop.share.cancel(event)
        phone.hear(sharing.CANCEL)
        assert [each.header.id for each in phone.controls] == [each.id for each in open_payloads]
        assert {each.control.event for each in phone.controls} <= {frames.PAYLOAD_CANCELED}
        phone.leave()
    elif ending == "phone cancels":
        phone.cancel(*open_payloads)
        phone.receive_until_closed()
    else:
        phone.link.close()
    finished = laptop.finish(OUTCOMES[ending])
    assert not laptop.share.cancel(event)
    return finished


@pytest.mark.parametrize("ending", ["phone cancels", "phone vanishes"])
def test_a_phones_offer_is_withdrawn(laptop, inbox, ending):
    phone, offer = laptop.offered(File(b"a.jpg", b"photo"))
    end(laptop, phone, offer, ending)
    assert not laptop.share.accept(offer, inbox)


@every_ending
def test_while_receiving_only_whole_files_stay(laptop, inbox, ending):
    files = File(b"whole", b"photo"), File(b"half", bytes(500_000)), File(b"unsent", b"x")
    phone, offer = laptop.accepted(inbox, *files)
    phone.deliver(files[0])
    assert laptop.expect(ShareItemResult).ok
    start = files[1].frames()[:3]
    phone.send(*start)
    phone.ping()
    finished = end(laptop, phone, offer, ending, start[0].v1.transfer.header)
    assert (finished.items_done, finished.items_failed) == (1, 2)
    assert [result.ok for result in laptop.seen(ShareItemResult)] == [False, False]
    assert tree(inbox) == {"whole": b"photo"}


@every_ending
def test_while_nigh_awaits_the_answer(laptop, film, ending):
    phone, verify = laptop.introduced(film)
    assert end(laptop, phone, verify, ending).done == 0


@every_ending
def test_while_sending(laptop, film, ending):
    phone, verify = laptop.introduced(film)
    phone.answer_with(sharing.ACCEPT)
    payload_id = phone.introduction.files[0].payload_id
    phone.receive_until(lambda: payload_id in phone.payloads)
    finished = end(laptop, phone, verify, ending, phone.payloads[payload_id].header)
    assert (finished.items_done, finished.items_failed) == (0, 1)
    assert finished.done < GIB


@pytest.mark.parametrize("canceller", ["sender", "receiver"])
def test_between_two_of_nigh(laptop, film, inbox, canceller):
    """The sender holds the content back, so the transfer cannot end first."""
    with Laptop("receiver") as receiver:
        receiver.share.start_receiving()
        sent = laptop.share.send_to_address(f"127.0.0.1:{receiver.port}", film, offer_first=True)
        offer = receiver.expect(nigh.ShareOffer)
        receiver.share.accept(offer, inbox)
        sides = [(laptop, sent), (receiver, offer)]
        (first, transfer), (second, _) = sides if canceller == "sender" else reversed(sides)
        assert first.share.cancel(transfer)
        first.finish(ShareOutcome.CANCELED)
        second.finish(ShareOutcome.CANCELED_BY_PEER)
    assert list(inbox.iterdir()) == []
