"""What nigh makes of a peer's payloads. A bad one fails alone: the connection stays."""

import random

import pytest
from application import tree
from nearby import frames
from nearby.frames import BYTES, FILE, STREAM, chunk, last_chunk
from nearby.schema import altered, extended, pb, raw_field

import nigh
from nigh import Disconnected, Message, Offer, Reason, Received, Status

DATA = random.Random(1).randbytes(2_000_000)


def start_file(app, mock, directory, size=8, kind=FILE):
    """Sends the first four bytes of a payload that the application accepts."""
    header = frames.header(kind, size, file_name=b"file")
    mock.send(chunk(header, 0, b"1234"))
    return header, app.receive(mock, directory)


def expect_notice(mock, header, event=frames.PAYLOAD_ERROR):
    notice = mock.await_control()
    assert notice.control.event == event
    # Echoing an illegal name would make Google's engine hang up.
    assert notice.header == altered(header, file_name=None, parent_folder=None)


@pytest.mark.parametrize("size", [0, 1, frames.BYTES_LIMIT])
def test_bytes(app, role, size):
    mock = app.connect(role)
    mock.send_payload(BYTES, DATA[:size])
    assert app.expect(Message, mock).data == DATA[:size]


def test_bytes_past_the_limit_for_sending_that_googles_engine_lets_through(app, mock):
    mock.send_payload(BYTES, DATA[:1_048_000], chunk_size=1_048_000)
    assert app.expect(Message, mock).data == DATA[:1_048_000]


def test_bytes_in_several_chunks_are_put_together(app, mock):
    mock.send_payload(BYTES, DATA[: frames.BYTES_LIMIT], chunk_size=100_000)
    assert app.expect(Message, mock).data == DATA[: frames.BYTES_LIMIT]


@pytest.mark.parametrize(
    ("size", "chunk_size"), [(0, None), (1000, 1), (2_000_000, None), (2_000_000, 1_000_000)]
)
def test_a_file(app, role, tmp_path, size, chunk_size):
    mock = app.connect(role)
    names = {"file_name": "été.bin".encode(), "parent_folder": b"album/1"}
    mock.send_payload(FILE, DATA[:size], chunk_size, id=-5, modified_millis=1_000_123, **names)
    offer = app.receive(mock, tmp_path)
    assert (offer.kind, offer.wire_id, offer.size) == (nigh.PayloadKind.FILE, -5, size)
    assert (offer.name, offer.folder, offer.modified_ms) == ("été.bin", "album/1", 1_000_123)
    result = app.expect_result(Received, mock, Status.OK)
    assert (result.path, result.done) == (tmp_path / "album/1/été.bin", size)
    assert tree(tmp_path) == {"album/1/été.bin": DATA[:size]}
    assert result.path.stat().st_mtime_ns == 1_000_123_000_000
    assert result.path.stat().st_mode & 0o111 == 0
    assert mock.ping() == []


@pytest.mark.parametrize("millis", [-1, -(2**63), 2**63 - 1])
def test_an_absurd_modification_time_does_no_harm(app, mock, tmp_path, millis):
    mock.send_payload(FILE, b"x", modified_millis=millis)
    app.receive(mock, tmp_path)
    assert app.expect_result(Received, mock, Status.OK).path.read_bytes() == b"x"


def test_a_stream_is_passed_on_as_it_comes(app, role, pipe):
    mock = app.connect(role)
    reader, writer = pipe
    header = frames.header(STREAM)
    mock.send(chunk(header, 0, b"first"))
    offer = app.expect(Offer, mock, kind=nigh.PayloadKind.STREAM, size=None)
    app.manager.receive_into_fd(offer, writer)
    writer.close()
    assert reader.read(100) == b"first"
    mock.send(chunk(header, 5, b"second"), last_chunk(header, 11))
    assert reader.readall() == b"second"
    assert app.expect_result(Received, mock, Status.OK).done == 11


def test_data_in_the_last_chunk_is_kept(app, mock, tmp_path):
    mock.send(last_chunk(frames.header(BYTES, 2), 0, b"hi"))
    app.expect(Message, mock, data=b"hi")
    header, _ = start_file(app, mock, tmp_path)
    mock.send(last_chunk(header, 4, b"5678"))
    assert app.expect_result(Received, mock, Status.OK).path.read_bytes() == b"12345678"


def test_payloads_may_interleave(app, mock, tmp_path):
    contents = {f"{number}.bin": bytes([number]) * 9 for number in range(4)}
    files = [
        frames.chunks(frames.header(FILE, 9, file_name=name.encode()), data, 3)
        for name, data in contents.items()
    ]
    message = frames.chunks(frames.header(BYTES, 9), b"123456789", 3)
    for turn in zip(*files, message, strict=True):
        mock.send(*turn)
    for _ in contents:
        app.receive(mock, tmp_path)
        app.expect_result(Received, mock, Status.OK)
    assert tree(tmp_path) == contents
    app.expect(Message, mock, data=b"123456789")


def test_an_id_belongs_to_one_connection(app, mock, tmp_path):
    header, _ = start_file(app, mock, tmp_path)
    other = app.connect()
    other.send(chunk(header, 4, b"evil"), frames.control(header, frames.PAYLOAD_CANCELED))
    other.send_payload(BYTES, b"same ID", id=header.id)
    app.expect(Message, other, data=b"same ID")
    mock.send(chunk(header, 4, b"5678"), last_chunk(header, 8))
    assert app.expect_result(Received, mock, Status.OK).path.read_bytes() == b"12345678"


def test_an_id_belongs_to_one_direction(app, mock, pipe):
    reader, writer = pipe
    sent = app.manager.send_stream(mock.handle, reader)
    writer.write(b"out")
    mock.await_frame(frames.PAYLOAD)
    mock.send_payload(BYTES, b"in", id=sent.payload)
    app.expect(Message, mock, data=b"in")
    writer.close()
    assert mock.await_payload(sent.payload).data == b"out"
    app.expect_result(nigh.Sent, mock, Status.OK)


@pytest.mark.parametrize(
    ("event", "status"),
    [(frames.PAYLOAD_CANCELED, Status.CANCELED), (frames.PAYLOAD_ERROR, Status.PEER_FAILED)],
    ids=["cancel", "error"],
)
def test_the_sender_stops_a_file(app, role, tmp_path, event, status):
    mock = app.connect(role)
    header, _ = start_file(app, mock, tmp_path)
    mock.send(frames.control(header, event, 4))
    app.expect_result(Received, mock, status)
    assert (mock.ping(), tree(tmp_path)) == ([], {})


@pytest.mark.parametrize("accepted", [False, True], ids=["refused", "canceled"])
def test_the_application_stops_a_file(app, role, tmp_path, accepted):
    mock = app.connect(role)
    header = frames.header(FILE, 8, file_name=b"file")
    mock.send(chunk(header, 0, b"1234"))
    app.manager.cancel(app.receive(mock, tmp_path) if accepted else app.expect(Offer, mock))
    expect_notice(mock, header, frames.PAYLOAD_CANCELED)
    app.expect_result(Received, mock, Status.CANCELED)
    mock.send(chunk(header, 4, b"5678"), last_chunk(header, 8))
    assert (mock.ping(), tree(tmp_path)) == ([], {})


def test_a_destination_that_fails_is_reported_to_the_sender(app, mock):
    header = frames.header(STREAM)
    mock.send(chunk(header, 0, b"1234"))
    with open("/dev/full", "wb") as full:
        app.manager.receive_into_fd(app.expect(Offer, mock), full)
    expect_notice(mock, header)
    app.expect_result(Received, mock, Status.NO_SPACE)


def test_an_offer_that_nobody_answers_times_out(start_app):
    app = start_app(decision_timeout=1.5)
    mock = app.connect()
    header = frames.header(STREAM)
    mock.send(chunk(header, 0, b"1234"))
    assert mock.await_control().header.id == header.id
    app.expect_result(Received, mock, Status.TIMED_OUT)
    app.exchange(mock)


def test_an_open_file_fails_before_the_disconnection_and_leaves_nothing(app, mock, tmp_path):
    start_file(app, mock, tmp_path)
    mock.link.close()
    assert app.expect(Received | Disconnected, mock).status == Status.NOT_CONNECTED
    assert app.expect(Disconnected, mock).reason == Reason.LOST
    assert tree(tmp_path) == {}


def test_a_file_that_is_whole_survives_the_senders_leaving(app, mock, tmp_path):
    mock.send_payload(FILE, DATA, file_name=b"file")
    mock.send(frames.disconnection())
    mock.link.hang_up()
    app.receive(mock, tmp_path)
    assert app.expect(Received | Disconnected, mock).status == Status.OK
    assert app.expect(Disconnected, mock).reason == Reason.LEFT
    assert tree(tmp_path) == {"file": DATA}


BAD_CONTINUATIONS = {
    "gap": lambda header: chunk(header, 5, b"678"),
    "overlap": lambda header: chunk(header, 3, b"45678"),
    "too much": lambda header: chunk(header, 4, b"56789"),
    "too much in the last chunk": lambda header: last_chunk(header, 4, b"56789"),
    "too little": lambda header: last_chunk(header, 4),
    "early end that claims the size": lambda header: last_chunk(header, 8),
}
CHANGED_SIZES = {
    "size grows": lambda header: last_chunk(altered(header, total_size=9), 4, b"56789"),
    "size shrinks": lambda header: last_chunk(altered(header, total_size=4), 4),
}


@pytest.mark.parametrize("fault", BAD_CONTINUATIONS | CHANGED_SIZES)
def test_a_file_whose_chunks_do_not_add_up_fails(app, mock, tmp_path, fault):
    header, _ = start_file(app, mock, tmp_path)
    mock.send((BAD_CONTINUATIONS | CHANGED_SIZES)[fault](header))
    assert mock.await_control().control.event == frames.PAYLOAD_ERROR
    app.expect_result(Received, mock, Status.PROTOCOL)
    assert (mock.ping(), tree(tmp_path)) == ([], {})


@pytest.mark.parametrize("fault", BAD_CONTINUATIONS)
def test_a_message_whose_chunks_do_not_add_up_is_not_delivered(mock, fault):
    header = frames.header(BYTES, 8)
    mock.send(chunk(header, 0, b"1234"), BAD_CONTINUATIONS[fault](header))
    assert mock.await_control().control.event == frames.PAYLOAD_ERROR


@pytest.mark.parametrize("offset", [5, 2**63 - 1])
def test_a_stream_with_a_gap_fails(app, mock, tmp_path, offset):
    header, _ = start_file(app, mock, tmp_path, frames.UNKNOWN_SIZE, STREAM)
    mock.send(chunk(header, offset, b"later"))
    expect_notice(mock, header)
    app.expect_result(Received, mock, Status.PROTOCOL)


def test_starting_an_id_again_fails_the_old_payload_first(app, mock, tmp_path):
    header, old = start_file(app, mock, tmp_path)
    mock.send(*frames.chunks(header, b"abcdefgh"))
    assert app.expect(Received, mock, payload=old.payload).status == Status.PROTOCOL
    app.receive(mock, tmp_path)
    app.expect_result(Received, mock, Status.OK)
    # An error for this ID would stop the new payload at the sender.
    assert (mock.ping(), tree(tmp_path)) == ([], {"file": b"abcdefgh"})


UNTYPED = frames.header(None, 4)
UNUSABLE_HEADERS = {
    "ID 0": frames.header(BYTES, 4, id=0),
    "type 0": frames.header(0, 4),
    "no type": UNTYPED,
    "type 9": extended(UNTYPED, raw_field(2, 9)),
    "message larger than a frame": frames.header(BYTES, frames.FRAME_LIMIT + 1),
    "message of 8 EiB": frames.header(BYTES, 2**63 - 1),
    "file of unknown size": frames.header(FILE, frames.UNKNOWN_SIZE),
    "file of size -2": frames.header(FILE, -2),
    "file with no size": frames.header(FILE, None),
}


@pytest.mark.parametrize("header", UNUSABLE_HEADERS.values(), ids=UNUSABLE_HEADERS)
def test_an_unusable_header_draws_one_error(mock, header):
    mock.send(*frames.chunks(header, b"1234"))
    [notice] = (frame.transfer for frame in mock.ping())
    assert (notice.header.id, notice.control.event) == (header.id, frames.PAYLOAD_ERROR)


def test_a_file_larger_than_the_disk_is_refused_and_takes_no_space(app, mock, tmp_path):
    header, _ = start_file(app, mock, tmp_path, 2**63 - 1)
    expect_notice(mock, header)
    app.expect_result(Received, mock, Status.NO_SPACE)
    assert tree(tmp_path) == {}


def test_frames_about_unknown_payloads_are_skipped(mock):
    header = frames.header(FILE, 8)
    mock.send(
        chunk(header, 4, b"5678"),
        chunk(header, -1, b"5678"),
        last_chunk(header, 8),
        frames.control(header, frames.PAYLOAD_CANCELED),
        frames.control(header, frames.PAYLOAD_ERROR),
    )
    assert mock.ping() == []


def test_acks_and_unknown_events_leave_a_payload_alone(app, mock, tmp_path):
    header, _ = start_file(app, mock, tmp_path)
    mock.send(
        frames.transfer(frames.PAYLOAD_ACK, pb.PayloadHeader(id=header.id)),
        frames.transfer(0, header),
        frames.control(header, 0),
        frames.control(header, frames.OBSOLETE_ACK),
        last_chunk(header, 4, b"5678"),
    )
    app.expect_result(Received, mock, Status.OK)
