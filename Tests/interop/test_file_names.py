"""A peer's file name cannot leave the directory, follow a link or replace a file."""

import pytest
from application import tree
from nearby import frames
from nearby.frames import FILE, STREAM

import nigh
from nigh import Received, Status
from support import wait_until


@pytest.fixture
def inbox(tmp_path):
    """Deep inside `tmp_path`, so that a test sees what escapes."""
    path = tmp_path / "home" / "user" / "inbox"
    path.mkdir(parents=True)
    return path


@pytest.fixture
def deliver(app, mock, inbox):
    def send_and_accept(name, folder=None, kind=FILE):
        mock.send_payload(kind, b"new", id=-42, file_name=name, parent_folder=folder)
        app.receive(mock, inbox)
        return app.expect(Received, mock)

    return send_and_accept


ILLEGAL_NAMES = [
    *(b"../up", b"/absolute", b"a/b", b"..\\up", b"c:drive", b".", b".."),
    *(b"nul\0", b"line\nbreak", b"\x1b[2J", b"del\x7f"),
    *(b"\xff", b"overlong\xc0\xaf", b"surrogate\xed\xa0\x80", "slash/\u0301accent".encode()),
]
ILLEGAL_FOLDERS = [
    *(b"..", b"../up", b"a/../../up", b"a\\..\\..", b"a..b", b"c:", "../\u0301".encode()),
    *(b"nul\0", b"line\nbreak", b"\xff"),
]


@pytest.mark.parametrize(
    "names",
    [{"file_name": name} for name in ILLEGAL_NAMES]
    + [{"file_name": b"file", "parent_folder": folder} for folder in ILLEGAL_FOLDERS],
    ids=lambda names: ascii([*names.values()]),
)
def test_an_illegal_name_is_refused_and_logged_with_no_offer(mock, names, caplog):
    header = mock.send_payload(FILE, b"new", **names)
    [notice] = (frame.transfer for frame in mock.ping())
    assert notice.header == frames.header(FILE, 3, id=header.id)
    assert notice.control.event == frames.PAYLOAD_ERROR
    wait_until(lambda: "refused a payload" in caplog.text, "a line in the log")
    assert all(map(str.isprintable, caplog.messages))


@pytest.mark.parametrize(
    ("name", "folder", "saved"),
    [
        (None, None, "42"),
        (b"", b"", "42"),
        ("写真 🎉.jpg".encode(), None, "写真 🎉.jpg"),
        ("c1\x9b bidi\u202e".encode(), None, "c1_ bidi_"),
        (b"a..b", None, "a..b"),
        (b"file", b"/absolute", "absolute/file"),
        (b"file", b"a\\b//c/./", "a/b/c/file"),
        (b".keep", b"a/.b", "a/.b/.keep"),
        (b"n" * 255, None, "n" * 255),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_legal_name_is_saved_beneath_the_directory(deliver, inbox, name, folder, saved):
    assert deliver(name, folder).path == inbox / saved
    assert tree(inbox) == {saved: b"new"}


def test_a_streams_name_is_not_trusted_either(deliver, tmp_path):
    deliver(b"../up", b"..", STREAM)
    assert tree(tmp_path) == {"home/user/inbox/stream-42": b"new"}


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        (b".bashrc", None),
        (b".bashrc", b"."),
        (b".bashrc", b"/"),
        (b"authorized_keys", b".ssh"),
        (b"authorized_keys", b"./.ssh"),
        (b"authorized_keys", b"\\.ssh"),
        (".\u0301accent".encode(), None),
    ],
)
def test_nothing_hidden_appears_at_the_top(deliver, inbox, name, folder):
    assert deliver(name, folder).path.read_bytes() == b"new"
    [entry] = inbox.iterdir()
    assert not entry.name.startswith(".")


@pytest.mark.parametrize("stem", ["n" * 300, "é" * 200, "e" + "\u0301" * 200], ids=len)
def test_a_name_too_long_for_the_disk_is_shortened_twice_over(deliver, inbox, stem):
    paths = [deliver(f"{stem}.txt".encode(), stem.encode()).path for _ in range(2)]
    assert [(path.suffix, path.read_bytes()) for path in paths] == [(".txt", b"new")] * 2
    assert len(tree(inbox)) == 2
    assert all(str(path).isprintable() for path in paths)


@pytest.mark.parametrize(
    "names",
    [{"parent_folder": b"a/" * 65}, {"parent_folder": b"a" * 2049}, {"file_name": b"n" * 2049}],
    ids=["deep folder", "long folder", "long name"],
)
def test_an_enormous_path_is_refused(mock, names):
    mock.send_payload(FILE, b"new", **names)
    assert mock.await_control().control.event == frames.PAYLOAD_ERROR


def test_a_name_that_is_taken_replaces_nothing(deliver, inbox):
    (inbox / "report.pdf").write_bytes(b"old")
    (inbox / "folder").mkdir()
    paths = {deliver(name).path for name in (b"report.pdf", b"report.pdf", b"folder")}
    assert len(paths) == 3
    assert tree(inbox) == {"report.pdf": b"old"} | {path.name: b"new" for path in paths}


def test_a_file_has_no_name_until_whole_and_yields_to_one_made_meanwhile(app, mock, inbox):
    header = frames.header(FILE, 6, file_name=b"file")
    mock.send(frames.chunk(header, 0, b"new"))
    app.receive(mock, inbox)
    app.expect(nigh.Progress, mock, done=3)
    with open(inbox / "file", "xb") as rival:
        rival.write(b"old")
    mock.send(frames.last_chunk(header, 3, b"est"))
    result = app.expect_result(Received, mock, Status.OK)
    assert tree(inbox) == {"file": b"old", result.path.name: b"newest"}


@pytest.mark.parametrize("target_exists", [True, False], ids=["live", "dangling"])
def test_a_link_under_the_files_name_is_not_followed(deliver, inbox, tmp_path, target_exists):
    target = tmp_path / "target"
    if target_exists:
        target.write_bytes(b"old")
    (inbox / "link").symlink_to(target)
    assert deliver(b"link").path.read_bytes() == b"new"
    assert (inbox / "link").is_symlink()
    assert target.read_bytes() == b"old" if target_exists else not target.exists()


@pytest.mark.parametrize("folder", [b"link", b"link/deeper", b"real/link"])
def test_a_link_among_the_folders_is_not_followed(deliver, mock, inbox, tmp_path, folder):
    outside = tmp_path / "outside"
    outside.mkdir()
    (inbox / "real").mkdir()
    for link in ("link", "real/link"):
        (inbox / link).symlink_to(outside)
    assert deliver(b"file", folder).status == Status.IO
    assert mock.await_control().control.event == frames.PAYLOAD_ERROR
    assert list(outside.iterdir()) == []
