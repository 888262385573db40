"""Once the extension is agreed, whatever is not the next true record ends the connection."""

import pytest
from application import SERVICE
from nearby import frames
from nearby.extension import GCM, Extension
from nearby.gcm import TAG_LENGTH
from nearby.link import framed
from nearby.records import Direction
from nearby.schema import encode

import nigh
from nigh import ConnectionFailed, Disconnected, Reason, Status

WITH_GCM = Extension(SERVICE)
MESSAGE = frames.last_chunk(frames.header(frames.BYTES, 6), 0, b"secret")
RECORD_LENGTH = len(encode(MESSAGE)) + TAG_LENGTH


def changed(change):
    return lambda mock: framed(change(mock.outgoing.seal(MESSAGE)))


def flip(record, position):
    flipped = bytearray(record)
    flipped[position] ^= 1
    return bytes(flipped)


def prefixed(length):
    """Another record follows, so that a longer length has something to take."""
    return lambda mock: (
        length.to_bytes(4, "big")
        + mock.outgoing.seal(MESSAGE)
        + framed(mock.outgoing.seal(MESSAGE))
    )


def reordered(mock):
    first, second = (framed(mock.outgoing.seal(MESSAGE)) for _ in range(2))
    return second + first


def under_nighs_key(mock):
    keys = mock.direction(mock.other_role)
    keys.counter = mock.outgoing.counter
    return framed(keys.seal(MESSAGE))


# Each gives the bytes to write, with their length prefix.
FORGED = {
    "changed first byte": changed(lambda record: flip(record, 0)),
    "changed data": changed(lambda record: flip(record, -TAG_LENGTH - 1)),
    "changed tag": changed(lambda record: flip(record, -1)),
    "short tag": changed(lambda record: record[:-1]),
    "no tag": changed(lambda record: record[:-TAG_LENGTH]),
    "tag alone": changed(lambda record: record[-TAG_LENGTH:]),
    "one byte": changed(lambda record: record[:1]),
    "empty": changed(lambda record: b""),
    "byte added": changed(lambda record: record + b"\0"),
    "shorter length prefix": prefixed(RECORD_LENGTH - 1),
    "longer length prefix": prefixed(RECORD_LENGTH + 1),
    "sealed for another length": lambda mock: framed(mock.outgoing.seal(MESSAGE, 1)),
    "reordered": reordered,
    "under nigh's key": under_nighs_key,
    "in Google's cipher": lambda mock: framed(Direction(mock.secrets, mock.role).seal(MESSAGE)),
}


def expect_forgery(app, mock):
    """nigh gives a forger no answer to learn from."""
    assert app.expect_end(mock, Disconnected, Reason.PROTOCOL_ERROR) == []


@pytest.mark.parametrize("forge", FORGED.values(), ids=FORGED)
def test_a_forged_record(app, role, forge):
    mock = app.connect(role, WITH_GCM)
    mock.link.write(forge(mock))
    expect_forgery(app, mock)


def test_a_replayed_record_is_delivered_once(app, role):
    mock = app.connect(role, WITH_GCM)
    mock.link.send(*[mock.outgoing.seal(MESSAGE)] * 2)
    app.expect(nigh.Message, mock, data=b"secret")
    expect_forgery(app, mock)


def test_a_record_from_another_connection(app, role):
    mock = app.connect(role, WITH_GCM)
    other = app.connect(role, Extension(SERVICE, endpoint_id=b"ELSE"))
    mock.link.send(other.outgoing.seal(MESSAGE))
    expect_forgery(app, mock)


def test_nighs_own_acceptance_reflected_is_not_the_peers(app, role):
    mock, verify = app.meet(role, WITH_GCM)
    app.manager.accept(verify)
    mock.link.send(mock.link.receive())
    app.expect_end(mock, ConnectionFailed, Reason.PROTOCOL_ERROR)


@pytest.mark.parametrize("kept", [0, 2, -1], ids=["before it", "in its length", "in its tag"])
def test_a_file_is_not_kept_if_the_link_is_cut_at_its_last_record(app, role, kept, tmp_path):
    mock = app.connect(role, WITH_GCM)
    data, last = frames.chunks(frames.header(frames.FILE, 4, file_name=b"cut"), b"data")
    mock.send(data)
    app.receive(mock, tmp_path)
    mock.link.write(framed(mock.outgoing.seal(last))[:kept])
    mock.link.hang_up()
    app.expect_result(nigh.Received, mock, Status.NOT_CONNECTED)
    app.expect_end(mock, Disconnected, Reason.LOST)
    assert not (tmp_path / "cut").exists()


def test_a_link_cut_after_nighs_farewell_does_not_pass_for_the_answer(app, role):
    mock = app.connect(role, WITH_GCM, safe_to_disconnect_version=1)
    app.manager.disconnect(mock.handle)
    mock.await_frame(frames.DISCONNECTION)
    mock.link.hang_up()
    app.expect_end(mock, Disconnected, Reason.LOST)


IN_CLEAR = {
    "acceptance": frames.response(),
    "rejection": frames.response(False),
    "alive": frames.keep_alive(),
    "goodbye": frames.disconnection(),
    "payload": MESSAGE,
}
each_agreement = pytest.mark.parametrize("features", [GCM, 0], ids=["GCM", "no feature"])


@each_agreement
@pytest.mark.parametrize("frame", IN_CLEAR.values(), ids=IN_CLEAR)
def test_plaintext_in_place_of_the_first_record(app, role, features, frame):
    mock, verify = app.meet(role, Extension(SERVICE, features))
    app.manager.accept(verify)
    mock.link.send(frame)
    app.expect_end(mock, ConnectionFailed, Reason.PROTOCOL_ERROR)


@each_agreement
def test_plaintext_once_connected(app, role, features):
    mock = app.connect(role, Extension(SERVICE, features))
    mock.link.send(frames.keep_alive())
    expect_forgery(app, mock)


@pytest.mark.parametrize("accepted_by", ["the peer", "nigh"])
def test_a_true_record_of_data_before_both_accept_is_not_delivered(app, role, accepted_by):
    mock, verify = app.meet(role, WITH_GCM)
    if accepted_by == "nigh":
        app.manager.accept(verify)
    else:
        mock.respond()
    mock.send(MESSAGE)
    app.expect_end(mock, ConnectionFailed, Reason.PROTOCOL_ERROR)
