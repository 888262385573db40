"""What nigh sends. The mock checks every frame as it arrives."""

import os
import socket

import pytest
from application import content
from nearby import frames
from nearby.schema import pb

import nigh
from nigh import Disconnected, Reason, Sent, Status

ENDLESS = 2**40


@pytest.fixture
def endless_file(tmp_path):
    path = tmp_path / "endless"
    path.touch()
    os.truncate(path, ENDLESS)
    return path


def await_start(mock, transfer):
    mock.receive_until(lambda: transfer.payload in mock.payloads)
    return mock.payloads[transfer.payload]


@pytest.mark.parametrize("size", [0, 1, 65_537, frames.BYTES_LIMIT])
def test_bytes(app, role, size):
    mock = app.connect(role)
    sent = app.manager.send_bytes(mock.handle, content(size))
    payload = mock.await_payload(sent.payload)
    assert payload.header == pb.PayloadHeader(id=sent.payload, type=frames.BYTES, total_size=size)
    assert payload.data == content(size)
    assert app.expect_result(Sent, mock, Status.OK).done == size


def test_bytes_that_would_not_fit_a_frame_are_refused(app, mock):
    with pytest.raises(nigh.TooLargeError):
        app.manager.send_bytes(mock.handle, bytes(frames.BYTES_LIMIT + 1))
    assert mock.ping() == []


@pytest.mark.parametrize("size", [0, 1, 2**20, 3_000_001])
def test_a_file(app, role, size, tmp_path):
    mock = app.connect(role)
    path = tmp_path / "photo.jpg"
    path.write_bytes(content(size))
    os.utime(path, ns=(0, 1_700_000_000_123_000_000))
    sent = app.manager.send_file(mock.handle, path, folder="album/été")
    payload = mock.await_payload(sent.payload)
    assert payload.header == frames.header(
        frames.FILE,
        size,
        id=sent.payload,
        file_name=b"photo.jpg",
        parent_folder="album/été".encode(),
        modified_millis=1_700_000_000_123,
    )
    assert payload.data == content(size)
    assert app.expect_result(Sent, mock, Status.OK).done == size


@pytest.mark.parametrize(
    ("name", "folder", "on_the_wire"),
    [
        (b"log-12:30.txt", "a:b", b"log-12_30.txt"),
        (b"back\\slash", "a..b/c...", b"back_slash"),
        (b"latin-\xe9", ".:./x", b"latin-"),
    ],
)
def test_names_that_would_make_google_hang_up_are_mended(
    app, mock, tmp_path, name, folder, on_the_wire
):
    path = tmp_path / os.fsdecode(name)
    path.write_bytes(b"x")
    sent = app.manager.send_file(mock.handle, path, folder=folder)
    assert mock.await_payload(sent.payload).header.file_name.startswith(on_the_wire)
    app.expect_result(Sent, mock, Status.OK)


@pytest.mark.parametrize("parts", [[], [b"first", b"second"]], ids=["empty", "live"])
def test_a_stream(app, role, pipe, parts):
    mock = app.connect(role)
    reader, writer = pipe
    sent = app.manager.send_stream(mock.handle, reader)
    for part in parts:
        writer.write(part)
        assert mock.await_frame(frames.PAYLOAD).transfer.chunk.body == part
    writer.close()
    payload = mock.await_payload(sent.payload)
    assert (payload.header.type, payload.data) == (frames.STREAM, b"".join(parts))
    app.expect_result(Sent, mock, Status.OK)


def test_payloads_of_one_kind_keep_their_order(app, mock, tmp_path):
    messages, files = [], []
    for number in range(10):
        path = tmp_path / str(number)
        path.write_bytes(content(300_000 >> number))
        files.append(app.manager.send_file(mock.handle, path).payload)
        messages.append(app.manager.send_bytes(mock.handle, path.read_bytes()).payload)
    for wire_id in messages + files:
        mock.await_payload(wire_id)
        app.expect_result(Sent, mock, Status.OK)
    assert [each for each in mock.payloads if each in messages] == messages
    assert [each for each in mock.payloads if each in files] == files


def test_two_applications_use_ids_that_are_far_apart(start_app):
    # Google's engine keeps one table for all its peers, so IDs counted from 1 would collide.
    first, second = (
        app.manager.send_bytes(app.connect().handle, b"").payload
        for app in (start_app(), start_app())
    )
    assert abs(first - second) > 1_000_000


def test_a_message_overtakes_a_file_and_a_stalled_peer_holds_up_nobody(app, mock, endless_file):
    sent = app.manager.send_file(mock.handle, endless_file)
    await_start(mock, sent)
    app.exchange(app.connect())
    message = app.manager.send_bytes(mock.handle, b"urgent")
    assert mock.await_payload(message.payload).data == b"urgent"
    app.expect_result(Sent, mock, Status.OK)
    sent.cancel()
    mock.await_control()
    app.expect_result(Sent, mock, Status.CANCELED)


def test_canceling_tells_the_peer_in_place_of_the_next_chunk(app, role, endless_file):
    mock = app.connect(role)
    sent = app.manager.send_file(mock.handle, endless_file)
    await_start(mock, sent)
    sent.cancel()
    notice = mock.await_control()
    assert (notice.header.id, notice.control.event) == (sent.payload, frames.PAYLOAD_CANCELED)
    assert mock.ping() == []
    app.expect_result(Sent, mock, Status.CANCELED)


@pytest.mark.parametrize(
    ("event", "status"),
    [(frames.PAYLOAD_CANCELED, Status.CANCELED), (frames.PAYLOAD_ERROR, Status.PEER_FAILED)],
    ids=["cancel", "error"],
)
def test_the_receiver_stops_a_file_and_the_next_one_goes(app, role, endless_file, event, status):
    mock = app.connect(role)
    sent = app.manager.send_file(mock.handle, endless_file)
    following = app.manager.send_file(mock.handle, __file__)
    payload = await_start(mock, sent)
    mock.send(frames.control(payload.header, event))
    mock.await_payload(following.payload)
    assert (payload.whole, mock.controls, mock.ping()) == (False, [], [])
    app.expect_result(Sent, mock, status)
    app.expect_result(Sent, mock, Status.OK)


def test_a_file_that_shrinks_is_an_error_not_a_short_file(app, mock, endless_file):
    payload = await_start(mock, app.manager.send_file(mock.handle, endless_file))
    os.truncate(endless_file, 0)
    assert mock.await_control().control.event == frames.PAYLOAD_ERROR
    assert (payload.whole, mock.ping()) == (False, [])
    app.expect_result(Sent, mock, Status.IO)


def test_a_stream_that_fails_is_an_error_not_an_end(app, mock):
    source, far_end = socket.socketpair()
    with source, far_end:
        # Closing a socket that has unread data resets the other end.
        source.send(b"unread")
        far_end.send(b"start")
        payload = await_start(mock, app.manager.send_stream(mock.handle, source))
    assert mock.await_control().control.event == frames.PAYLOAD_ERROR
    assert (payload.data, payload.whole) == (b"start", False)
    app.expect_result(Sent, mock, Status.IO)


def test_one_recipient_cannot_stop_anothers_copy(app, mock, tmp_path):
    other = app.connect()
    path = tmp_path / "shared"
    path.write_bytes(content(20_000_000))
    sent = app.manager.send_file([mock.handle, other.handle], path)
    mock.send(frames.control(await_start(mock, sent).header, frames.PAYLOAD_CANCELED))
    mock.ping()
    assert other.await_payload(sent.payload).data == path.read_bytes()
    app.expect_result(Sent, other, Status.OK)
    app.expect(Sent, mock)


def test_an_open_payload_fails_before_the_disconnection(app, mock, endless_file):
    await_start(mock, app.manager.send_file(mock.handle, endless_file))
    mock.link.close()
    assert app.expect(Sent | Disconnected, mock).status == Status.NOT_CONNECTED
    assert app.expect(Disconnected, mock).reason == Reason.LOST
