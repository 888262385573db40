"""A sender gets only what the person accepted onto the disk, and only inside the directory."""

import contextlib

import pytest

import nigh
from interop.nearby import frames, sharing
from interop.nearby.link import Closed
from interop.nearby.sharing import File, Text
from nigh import ShareItemResult, ShareOutcome

from .commands import tree


@pytest.fixture
def inbox(tmp_path):
    """Deep inside `tmp_path`, so that a test sees what escapes."""
    path = tmp_path / "home" / "user" / "inbox"
    path.mkdir(parents=True)
    return path


def test_payloads_that_were_not_offered_are_refused(laptop, inbox):
    offered, extra = File(b"a.jpg", b"offered"), File(b"a.jpg", b"smuggled")
    phone, _ = laptop.accepted(inbox, offered)
    phone.deliver(extra, Text(b"smuggled"))
    assert phone.await_control().header.id == extra.payload_id
    stream = phone.send_payload(frames.STREAM, b"smuggled")
    assert phone.await_control().header.id == stream.id
    phone.deliver(offered)
    phone.await_goodbye()
    laptop.finish(ShareOutcome.DONE)
    assert tree(inbox) == {"a.jpg": b"offered"}
    assert [result.text for result in laptop.seen(ShareItemResult)] == [None]


@pytest.mark.parametrize("first", ["file", "text"])
def test_a_payload_sent_before_the_answer_is_not_kept(laptop, first):
    file, text = File(b"a.jpg", b"early"), Text(b"early")
    phone, _ = laptop.offered(file, text)
    phone.deliver(file if first == "file" else text)
    assert phone.await_answer() == sharing.REJECT
    phone.link.hang_up()
    assert laptop.finish(ShareOutcome.PROTOCOL_ERROR).items_done == 0
    assert not any(result.ok or result.text for result in laptop.seen(ShareItemResult))


def test_a_second_introduction_adds_nothing(laptop, inbox):
    shown, hidden = File(b"a.jpg", b"shown"), File(b"b.sh", b"hidden")
    phone, offer = laptop.offered(shown)
    phone.introduce(shown, hidden)
    phone.ping()
    laptop.share.accept(offer, inbox)
    assert phone.await_answer() == sharing.ACCEPT
    phone.deliver(shown, hidden)
    phone.await_goodbye()
    assert tree(inbox) == {"a.jpg": b"shown"}


def test_a_payload_is_taken_once(laptop, inbox):
    first, second = File(b"a", b"first"), File(b"b", b"second")
    phone, _ = laptop.accepted(inbox, first, second)
    phone.deliver(first)
    assert laptop.expect(ShareItemResult).ok
    phone.deliver(File(b"a", b"again", payload_id=first.payload_id))
    phone.deliver(second)
    phone.await_goodbye()
    assert tree(inbox) == {"a": b"first", "b": b"second"}


TEN = {"size": 10}
FALSE_ITEMS = {
    "larger-file": lambda: File(b"a", bytes(11), offered=TEN),
    "smaller-file": lambda: File(b"a", bytes(9), offered=TEN),
    "file-outgrows-header": lambda: File(b"a", bytes(11), offered=TEN, header={"total_size": 10}),
    "file-ends-early": lambda: File(b"a", bytes(9), offered=TEN, header={"total_size": 10}),
    "endless-file": lambda: File(b"a", bytes(11), offered=TEN, header={"total_size": -1}),
    "stream": lambda: File(b"a", bytes(11), offered=TEN, header={"type": 3, "total_size": -1}),
    "larger-text": lambda: Text(b"x" * 11, offered=TEN),
    "smaller-text": lambda: Text(b"x" * 9, offered=TEN),
}


@pytest.mark.parametrize("fault", FALSE_ITEMS)
def test_a_payload_that_is_not_as_offered_fails(laptop, inbox, fault):
    item = FALSE_ITEMS[fault]()
    phone, _ = laptop.accepted(inbox, item)
    phone.send(*item.frames())
    phone.hear(sharing.CANCEL)
    phone.link.hang_up()
    result = laptop.expect(ShareItemResult)
    assert not result.ok and result.message and not result.text
    finished = laptop.finish(ShareOutcome.PROTOCOL_ERROR)
    assert (finished.items_done, finished.items_failed) == (0, 1)
    assert list(inbox.iterdir()) == []


def test_a_file_in_place_of_a_text_is_not_saved(laptop, inbox):
    text = Text(b"hello")
    phone, _ = laptop.accepted(inbox, text)
    phone.send(*File(b"a.sh", b"hello", payload_id=text.payload_id).frames())
    assert phone.await_control().header.id == text.payload_id
    phone.link.hang_up()
    assert not laptop.expect(nigh.ShareFinished).ok
    assert list(inbox.iterdir()) == []


def test_two_items_with_one_payload_id_are_not_offered(laptop):
    phone = laptop.caller()
    phone.introduce(File(b"a", b"a", payload_id=5), Text(b"b", payload_id=5))
    with contextlib.suppress(Closed):
        assert phone.await_answer() != sharing.ACCEPT
    phone.link.hang_up()
    assert not laptop.expect(nigh.ShareFinished).ok
    assert laptop.seen(nigh.ShareOffer) == []


@pytest.mark.parametrize(
    ("name", "folder"), [(b"autostart.desktop", b".config"), (b"../up", b"../..")]
)
def test_the_name_that_was_shown_counts_and_not_the_headers(laptop, inbox, tmp_path, name, folder):
    file = File(b"a.jpg", b"photo", b"trip", header={"file_name": name, "parent_folder": folder})
    phone, _ = laptop.accepted(inbox, file)
    phone.send(*file.frames())
    assert laptop.expect(ShareItemResult).ok
    assert tree(tmp_path) == {"home/user/inbox/trip/a.jpg": b"photo"}


HOSTILE = [
    *(b"../up", b"../../../up", b"a/../../up", b"..\\up", b"c:drive", b".", b"..", b"", b"/"),
    *(b"nul\0", b"line\nbreak", b"\x1b[2J", b"\xff", b"overlong\xc0\xaf", b"long" * 100),
    *("../\u0301accent".encode(), "photo\u202egpj.exe".encode(), b".nigh-1.part"),
]


@pytest.mark.parametrize("field", ["name", "folder"])
def test_hostile_names_are_made_safe_before_they_are_shown(laptop, inbox, tmp_path, field):
    bare = {"file_name": None, "parent_folder": None}
    files = [
        File(**{"name": b"file", field: hostile}, data=b"%d" % number, header=bare)
        for number, hostile in enumerate([*HOSTILE, bytes(tmp_path / "absolute")])
    ]
    phone, offer = laptop.accepted(inbox, *files, info=sharing.Info("\x1b[2J\n"))
    assert offer.peer.name.isprintable()
    for item in offer.items:
        assert (item.folder + item.name).isprintable(), item
        assert "/" not in item.name and item.name not in ("", ".", ".."), item
        assert not item.folder.startswith("/") and ".." not in item.folder.split("/"), item
    phone.deliver(*files)
    phone.await_goodbye()
    laptop.finish(ShareOutcome.DONE)

    assert len(tree(tmp_path)) == len(tree(inbox)) == len(files)
    for result in laptop.seen(ShareItemResult):
        assert result.path.parent == inbox / result.item.folder
        assert result.path.read_bytes() == files[result.item.index].data


def test_links_in_the_directory_are_not_followed(laptop, inbox, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (inbox / "trip").symlink_to(outside)
    (inbox / "a.jpg").symlink_to(outside / "a.jpg")
    files = File(b"b.jpg", b"b", b"trip"), File(b"a.jpg", b"a")
    phone, _ = laptop.accepted(inbox, *files)
    phone.send(*(frame for file in files for frame in file.frames()))
    results = {each.item.name: each for each in (laptop.expect(ShareItemResult) for _ in files)}
    assert list(outside.iterdir()) == []
    assert results["a.jpg"].path.read_bytes() == b"a"
