"""nigh sends to the stand-in for a phone, which holds it to the rules of Galaxy phones too."""

import os

import pytest

import nigh
from interop.nearby import frames, sharing
from interop.nearby.schema import raw_field
from nigh import ShareItemResult, ShareOutcome, ShareText
from system.transfers import random_file

from .commands import tree

UPGRADE_RETRY = 12


@pytest.fixture
def photo(scratch):
    return random_file(scratch / "a.jpg", 300_000)


def expect_arrival(laptop, phone, photo):
    phone.answer_with(sharing.ACCEPT)
    assert phone.collect() == ({photo.name: photo.read_bytes()}, [])
    phone.leave()
    assert not laptop.finish(ShareOutcome.DONE).confirmed


def carries_a_payload(frame):
    return frame.type == frames.PAYLOAD


def test_files_a_folder_and_texts(laptop, scratch):
    """The stand-in demands an empty last chunk, an ID for each item, and the use case."""
    sources = scratch / "sources"
    sizes = {"a.JPG": 1, "b.mp4": 3 << 20, "trip/c.pdf": 65_536, "trip/day 1/\u5199.bin": 524_288}
    for name, size in sizes.items():
        os.utime(random_file(sources / name, size), (0, 1_600_000_000))
    texts = ["\U0001f44b" * 40, "https://example.org/page"]
    paths = [sources / name for name in ("a.JPG", "b.mp4", "trip")]
    phone, _ = laptop.introduced([*paths, *map(ShareText, texts)])

    assert sharing.Info.parse(phone.request.endpoint_info) == sharing.Info("nigh", sharing.LAPTOP)
    offer = phone.introduction
    assert [(file.mime_type, file.type) for file in offer.files] == [
        (b"image/jpeg", sharing.IMAGE),
        (b"video/mp4", sharing.VIDEO),
        (b"application/pdf", sharing.DOCUMENT),
        (b"application/octet-stream", 0),
    ]
    assert [text.type for text in offer.texts] == [sharing.TEXT, sharing.URL]
    assert not any(map(carries_a_payload, phone.ping()))

    phone.answer_with(sharing.ACCEPT)
    assert phone.collect() == (tree(sources), texts)
    times = {phone.payloads[file.payload_id].header.modified_millis for file in offer.files}
    assert times == {1_600_000_000_000}
    phone.leave()
    finished = laptop.finish(ShareOutcome.DONE)
    assert finished.done == sum(item.size for item in [*offer.files, *offer.texts])
    assert (finished.items_done, finished.confirmed) == (6, False)
    assert [(each.ok, each.confirmed) for each in laptop.seen(ShareItemResult)] == [
        (True, False)
    ] * 6


def test_what_a_phone_cannot_take_is_named_and_the_rest_goes(laptop, scratch, photo):
    """One empty file, or one name with a colon, would make it refuse the whole batch."""
    empty, odd = random_file(scratch / "empty", 0), random_file(scratch / "a..b" / "12:30\\", 1)
    phone, _ = laptop.introduced([empty, scratch / "missing", odd.parent, photo])
    phone.answer_with(sharing.ACCEPT)
    assert list(phone.collect()[0].values()) == [odd.read_bytes(), photo.read_bytes()]
    phone.leave()
    assert laptop.finish(ShareOutcome.PARTLY_DONE).items_failed == 2
    failures = [each for each in laptop.seen(ShareItemResult) if not each.ok]
    assert {each.path.name for each in failures} == {"empty", "missing"}


def test_an_empty_file_alone_is_not_offered(laptop, scratch):
    phone, verify = laptop.dial(random_file(scratch / "empty", 0))
    laptop.share.confirm(verify)
    phone.pair()
    phone.hear(sharing.CANCEL)
    phone.leave()
    assert "empty" in laptop.expect(ShareItemResult).message
    assert not laptop.expect(nigh.ShareFinished).ok


@pytest.mark.parametrize("confirms", [True, False])
def test_nothing_is_offered_before_the_sender_confirms(laptop, photo, confirms):
    phone, verify = laptop.dial(photo)
    assert verify.needs_answer
    assert not any(map(carries_a_payload, phone.ping()))
    assert phone.their_response is None
    if confirms:
        laptop.share.confirm(verify)
        phone.pair()
        phone.await_introduction()
        expect_arrival(laptop, phone, photo)
    else:
        laptop.share.decline(verify)
        assert not any(map(carries_a_payload, phone.receive_until_closed()))
        laptop.finish(ShareOutcome.DECLINED)


@pytest.mark.parametrize("confirms", [True, False])
def test_with_the_offer_first_the_content_waits(laptop, photo, confirms):
    phone, verify = laptop.dial([photo, ShareText("a secret")], offer_first=True)
    phone.pair()
    offer = phone.await_introduction()
    assert b"secret" not in offer.SerializeToString()
    phone.answer_with(sharing.ACCEPT)
    assert not any(map(carries_a_payload, phone.ping() + phone.ping()))
    if confirms:
        laptop.share.confirm(verify)
        assert phone.collect() == ({photo.name: photo.read_bytes()}, ["a secret"])
    else:
        laptop.share.decline(verify)
        phone.hear(sharing.CANCEL)
        phone.leave()
        laptop.finish(ShareOutcome.DECLINED)
        assert not {offer.files[0].payload_id, offer.texts[0].payload_id} & phone.payloads.keys()


@pytest.mark.long
@pytest.mark.parametrize("whose", ["sender", "receiver"])
def test_a_person_who_takes_45_s(laptop, photo, whose):
    phone, verify = laptop.dial(photo)
    phone.idle(45 * (whose == "sender"))
    assert phone.their_response is None
    assert laptop.share.confirm(verify)
    phone.pair()
    phone.await_introduction()
    phone.idle(45 * (whose == "receiver"))
    expect_arrival(laptop, phone, photo)


@pytest.mark.parametrize(
    ("status", "outcome"),
    [
        (sharing.REJECT, ShareOutcome.REJECTED),
        (sharing.NO_SPACE, ShareOutcome.NO_SPACE),
        (sharing.UNSUPPORTED, ShareOutcome.UNSUPPORTED),
        (sharing.TIMED_OUT, ShareOutcome.TIMED_OUT),
    ],
)
def test_a_refusal_is_told_apart(laptop, photo, status, outcome):
    phone, _ = laptop.introduced(photo)
    phone.answer_with(status)
    phone.await_goodbye()
    assert laptop.finish(outcome).done == 0
    assert phone.introduction.files[0].payload_id not in phone.payloads


def test_a_phone_that_takes_only_contacts_is_offered_nothing(laptop, photo):
    phone, verify = laptop.dial(photo)
    laptop.share.confirm(verify)
    phone.pair(sharing.FAIL)
    phone.await_goodbye()
    assert "Everyone" in laptop.finish(ShareOutcome.REJECTED).message
    assert phone.frames_heard[-1].type == sharing.KEY_RESULT


@pytest.mark.parametrize("saving_s", [1, pytest.param(20, marks=pytest.mark.long)])
def test_a_receiver_without_the_handshake_is_left_to_hang_up_first(laptop, photo, saving_s):
    """Windows discards a whole file otherwise."""
    phone, _ = laptop.introduced(photo, safe_version=0)
    phone.answer_with(sharing.ACCEPT)
    phone.collect()
    phone.idle(saving_s)
    assert frames.DISCONNECTION not in [frame.type for frame in phone.ping()]
    assert laptop.seen(nigh.ShareFinished) == []
    phone.leave()
    laptop.finish(ShareOutcome.DONE)


def test_a_receiver_may_leave_by_the_handshake(laptop, photo):
    expect_arrival(laptop, laptop.introduced(photo, safe_version=1)[0], photo)


@pytest.mark.long
@pytest.mark.parametrize("safe_version", [0, 1])
def test_a_receiver_that_stays_is_left_in_the_end(laptop, photo, safe_version):
    phone, _ = laptop.introduced(photo, safe_version=safe_version)
    phone.answer_with(sharing.ACCEPT)
    phone.collect()
    assert phone.await_goodbye().request_safe_to_disconnect == bool(safe_version)
    assert not laptop.finish(ShareOutcome.DONE).confirmed


def test_frames_that_nigh_does_not_know_change_nothing(laptop, scratch):
    film = random_file(scratch / "film", 8_000_000)
    phone, _ = laptop.introduced(film)
    phone.tell(raw_field(1, 1) + raw_field(2, raw_field(1, sharing.PROGRESS)))
    phone.answer_with(sharing.ACCEPT)
    phone.await_frame(frames.PAYLOAD)
    phone.send(frames.unknown(UPGRADE_RETRY), frames.unknown(99))
    phone.tell(raw_field(1, 1) + raw_field(2, raw_field(1, 99)))
    assert phone.collect() == ({"film": film.read_bytes()}, [])
    phone.leave()
    laptop.finish(ShareOutcome.DONE)


def test_a_phone_that_fails_a_file_is_believed(laptop, photo):
    """A small file is on its way in full by the time the phone's disk turns out to be full."""
    phone, _ = laptop.introduced(photo)
    phone.answer_with(sharing.ACCEPT)
    header = phone.await_payload(phone.introduction.files[0].payload_id).header
    phone.send(frames.control(header, frames.PAYLOAD_ERROR))
    phone.link.hang_up()
    assert laptop.expect(nigh.ShareFinished).items_done == 0
    assert [result.ok for result in laptop.seen(ShareItemResult)] == [False]
