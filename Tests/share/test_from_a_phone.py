"""nigh receives from the stand-in for a phone."""

import random

import pytest

import nigh
from interop.nearby import frames, sharing
from interop.nearby.schema import altered, raw_field
from interop.nearby.sharing import File, Text
from nigh import ItemKind, ShareItemResult, ShareOutcome
from system.transfers import random_file

from .commands import tree
from .laptop import Laptop

PHOTO = random.Random(1).randbytes(200_000)
UPGRADE_RETRY = 12


@pytest.mark.parametrize("safe_version", [0, 1])
def test_files_and_texts_of_every_kind(laptop, inbox, safe_version):
    files = [File(b"a.jpg", PHOTO), File("\u5199\u771f.jpg".encode(), b"b", b"trip/day 1")]
    texts = {
        sharing.TEXT: (ItemKind.TEXT, "two\nlines \U0001f44b"),
        sharing.URL: (ItemKind.URL, "https://example.org/?a=b"),
        sharing.ADDRESS: (ItemKind.ADDRESS, "1 Main Street"),
        sharing.PHONE_NUMBER: (ItemKind.PHONE, "+1 555 0100"),
    }
    items = files + [Text(text.encode(), kind) for kind, (_, text) in texts.items()]
    info = sharing.Info("Zo\u00eb's \U0001f4f1", sharing.TABLET, {sharing.VENDOR_RECORD: b"\1"})
    phone, offer = laptop.offered(*items, info=info, safe_version=safe_version)

    assert (offer.peer.name, offer.peer.device_type) == (info.name, nigh.DeviceType.TABLET)
    assert offer.total == sum(len(item.data) for item in items)
    assert [(item.name, item.folder, item.size, item.mime_type) for item in offer.items[:2]] == [
        ("a.jpg", "", len(PHOTO), "image/jpeg"),
        ("\u5199\u771f.jpg", "trip/day 1", 1, "image/jpeg"),
    ]
    phone.ping()
    assert list(inbox.iterdir()) == []
    assert phone.frames_heard[-1].type == sharing.KEY_RESULT

    laptop.share.accept(offer, inbox)
    assert phone.await_answer() == sharing.ACCEPT
    phone.deliver(*items)
    # The phone takes the receiver's leaving for its receipt.
    assert phone.await_goodbye().request_safe_to_disconnect == bool(safe_version)
    assert tree(inbox) == {"a.jpg": PHOTO, "trip/day 1/\u5199\u771f.jpg": b"b"}
    assert laptop.finish(ShareOutcome.DONE).done == offer.total
    results = laptop.seen(ShareItemResult)
    assert {(each.item.kind, each.text) for each in results if not each.path} == {*texts.values()}
    assert len(results) == len(items)


def test_a_text_that_looks_like_a_frame_is_a_text(laptop, inbox):
    text = Text(sharing.frame(sharing.CANCEL).SerializeToString())
    phone, _ = laptop.accepted(inbox, text)
    phone.deliver(text)
    assert laptop.expect(ShareItemResult).text == text.data.decode()


def test_a_nameless_sender_that_claims_to_be_known_is_still_asked_about(laptop):
    phone, offer = laptop.offered(Text(b"hi"), info=sharing.Info(None), result=sharing.SUCCESS)
    assert (offer.peer.name, offer.peer.device_type) == ("", nigh.DeviceType.PHONE)
    laptop.share.decline(offer)
    assert phone.await_answer() == sharing.REJECT


def test_frames_that_nigh_does_not_know_change_nothing(laptop, inbox):
    def chatter():
        phone.send(frames.unknown(UPGRADE_RETRY), frames.unknown(99))
        for kind in (sharing.CERTIFICATES, sharing.PROGRESS, 8, 99):
            phone.tell(raw_field(1, 1) + raw_field(2, raw_field(1, kind)))

    file = File(b"a.jpg", PHOTO)
    phone = laptop.caller()
    chatter()
    phone.introduce(file)
    chatter()
    laptop.share.accept(laptop.offer_of(phone), inbox)
    assert phone.await_answer() == sharing.ACCEPT
    for frame in file.frames():
        chatter()
        phone.send(frame)
    phone.await_goodbye()
    laptop.finish(ShareOutcome.DONE)
    assert tree(inbox) == {"a.jpg": PHOTO}


def test_the_habits_of_other_senders_are_borne(laptop, inbox):
    """No attachment IDs, no names in the header, data in the last chunk, and an early hang-up."""
    bare = {"offered": {"id": None}, "header": {"file_name": None, "parent_folder": None}}
    first, second = File(b"a.jpg", PHOTO, b"trip", **bare), File(b"b.jpg", b"whole", **bare)
    phone, _ = laptop.accepted(inbox, first, second)
    *start, last = first.frames()
    phone.send(*start, frames.last_chunk(second.frames()[0].v1.transfer.header, 0, b"whole"), last)
    phone.link.hang_up()
    laptop.finish(ShareOutcome.DONE)
    assert tree(inbox) == {"trip/a.jpg": PHOTO, "b.jpg": b"whole"}


def test_an_app_comes_as_its_files(laptop, inbox):
    files = File(b"base.apk", PHOTO), File(b"split.apk", b"more")
    app = {
        "name": b"App",
        "size": len(PHOTO) + 4,
        "payload_ids": [file.payload_id for file in files],
        "file_names": [file.name for file in files],
        "file_sizes": [len(file.data) for file in files],
    }
    phone = laptop.caller()
    phone.introduce(apps=[app])
    laptop.share.accept(laptop.offer_of(phone), inbox)
    assert phone.await_answer() == sharing.ACCEPT
    phone.deliver(*files)
    phone.await_goodbye()
    assert tree(inbox) == {"base.apk": PHOTO, "split.apk": b"more"}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"networks": [{"ssid": b"home", "security": 2, "payload_id": 1, "id": 1}]},
        {"streams": [{"description": b"screen", "payload_id": 1}]},
        {"apps": [{"size": 1, "payload_ids": [1, 2], "file_names": [b"a"], "file_sizes": [1]}]},
        {"files": [altered(File(b"a", b"a").metadata(), size=-1)]},
    ],
    ids=["nothing", "wi-fi", "stream", "uneven-app", "negative-size"],
)
def test_an_unsupported_offer_is_refused_as_such(laptop, fields):
    phone = laptop.caller()
    phone.introduce(**fields)
    assert phone.await_answer() == sharing.UNSUPPORTED
    phone.leave()
    laptop.finish(ShareOutcome.UNSUPPORTED)
    assert laptop.seen(nigh.ShareOffer) == []


@pytest.mark.parametrize(
    ("refusal", "status", "outcome"),
    [
        (nigh.Refusal.DECLINED, sharing.REJECT, ShareOutcome.DECLINED),
        (nigh.Refusal.NO_SPACE, sharing.NO_SPACE, ShareOutcome.NO_SPACE),
        (nigh.Refusal.UNSUPPORTED, sharing.UNSUPPORTED, ShareOutcome.UNSUPPORTED),
    ],
)
def test_a_refusal_has_its_status(laptop, refusal, status, outcome):
    phone, offer = laptop.offered(File(b"a.jpg", PHOTO))
    laptop.share.decline(offer, refusal)
    assert phone.await_answer() == status
    phone.leave()
    laptop.finish(outcome)


def test_an_offer_that_nobody_answers_times_out():
    with Laptop(decision_timeout=2) as laptop:
        phone, _ = laptop.offered(File(b"a.jpg", PHOTO))
        assert phone.await_answer() == sharing.TIMED_OUT
        phone.leave()
        laptop.finish(ShareOutcome.TIMED_OUT)


@pytest.mark.parametrize("sizes", [[50_000_000], [2**63 - 1] * 3], ids=["50MB", "overflowing"])
def test_an_offer_too_large_for_the_disk_is_refused(laptop, small_disk, sizes):
    phone = laptop.caller()
    phone.introduce(*(File(b"film", b"", offered={"size": size}) for size in sizes))
    if len(sizes) == 1:
        laptop.share.accept(laptop.offer_of(phone), small_disk)
    assert phone.await_answer() == sharing.NO_SPACE
    phone.leave()
    laptop.finish(ShareOutcome.NO_SPACE)
    assert list(small_disk.iterdir()) == []


def test_a_disk_that_fills_is_not_taken_for_a_delivery(laptop, small_disk):
    file = File(b"film", PHOTO * 5)
    phone, _ = laptop.accepted(small_disk, file)
    filler = random_file(small_disk / "filler", 9_500_000)
    phone.send(*file.frames()[:-1])
    assert phone.await_control().control.event in (frames.PAYLOAD_ERROR, frames.PAYLOAD_CANCELED)
    result = laptop.expect(ShareItemResult)
    assert result.status == nigh.Status.NO_SPACE and "space" in result.message.lower()
    phone.link.hang_up()
    assert not laptop.expect(nigh.ShareFinished).ok
    assert list(small_disk.iterdir()) == [filler]


def test_several_phones_at_once_with_the_same_name_and_payload_id(laptop, inbox):
    files = [File(b"a.jpg", PHOTO + bytes([number]), payload_id=7) for number in range(8)]
    phones = [laptop.accepted(inbox, file)[0] for file in files]
    for turn in zip(*(file.frames() for file in files), strict=True):
        for phone, frame in zip(phones, turn, strict=True):
            phone.send(frame)
    for phone in phones:
        phone.await_goodbye()
    assert len({laptop.finish(ShareOutcome.DONE).transfer for _ in phones}) == len(phones)
    assert sorted(tree(inbox).values()) == [file.data for file in files]


@pytest.mark.long
def test_a_person_who_takes_45_s_to_accept(laptop, inbox):
    file = File(b"a.jpg", PHOTO)
    phone, offer = laptop.offered(file)
    phone.idle(45)
    assert laptop.share.accept(offer, inbox)
    assert phone.await_answer() == sharing.ACCEPT
    phone.deliver(file)
    phone.await_goodbye()
    assert tree(inbox) == {"a.jpg": PHOTO}
