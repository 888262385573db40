"""A bad record ends that connection alone, and delivers nothing."""

import pytest
from nearby import frames
from nearby.records import Direction, record_header
from nearby.schema import altered, encode, pb, raw_field

import nigh
from nigh import Disconnected, Reason

IV = bytes(range(16))
HEADER = record_header(IV)
MESSAGE = frames.last_chunk(frames.header(frames.BYTES, 6), 0, b"secret")


def flipped(position):
    def tamper(keys):
        record = bytearray(keys.seal(MESSAGE))
        record[position] ^= 1
        return bytes(record)

    return tamper


def signed_as(signature):
    def tamper(keys):
        record = pb.SecureMessage.FromString(keys.seal(MESSAGE))
        return altered(record, signature=signature(record.signature))

    return tamper


def headed(**fields):
    return lambda keys: keys.sign(altered(HEADER, **fields), keys.encrypt(keys.number(MESSAGE), IV))


def holding(plain, pad=True):
    return lambda keys: keys.sign(HEADER, keys.encrypt(plain, IV, pad))


def numbered(number):
    return holding(encode(pb.DeviceToDeviceMessage(frame=encode(MESSAGE), sequence_number=number)))


FORGED = {
    "changed IV": flipped(12),
    "changed body": flipped(-40),
    "changed padding": flipped(-51),
    "changed signature": flipped(-1),
    "no signature": signed_as(lambda signature: None),
    "empty signature": signed_as(lambda signature: b""),
    "short signature": signed_as(lambda signature: signature[:16]),
    "long signature": signed_as(lambda signature: signature + b"\0"),
}
# These bear a valid signature, but for the first three.
MALFORMED = {
    "empty": lambda keys: b"",
    "not a protobuf": lambda keys: b"\x0a\xff\xff",
    "cut short": lambda keys: keys.seal(MESSAGE)[:-1],
    "no header": lambda keys: keys.sign(None, bytes(16)),
    "no IV": headed(iv=None),
    "short IV": headed(iv=IV[:15]),
    "long IV": headed(iv=IV + b"\0"),
    "other signature scheme": headed(signature_scheme=2),
    "no encryption": headed(encryption_scheme=1),
    "no metadata": headed(metadata=None),
    "other metadata": headed(metadata={"type": 12, "version": 1}),
    "no body": lambda keys: keys.sign(HEADER, None),
    "empty body": lambda keys: keys.sign(HEADER, b""),
    "ragged body": lambda keys: keys.sign(HEADER, bytes(17)),
    "padding of 0": holding(bytes(16), pad=False),
    "padding of 255": holding(b"\xff" * 16, pad=False),
    "content that is not a protobuf": holding(b"\xff\xff"),
    "frame that is not a protobuf": lambda keys: keys.seal(b"\xff\xff"),
    "no number": numbered(None),
    "number 0": numbered(0),
    "number 2": numbered(2),
    "number -1": numbered(-1),
}
BAD_RECORDS = FORGED | MALFORMED


def expect_protocol_error(app, mock):
    return app.expect_end(mock, Disconnected, Reason.PROTOCOL_ERROR)


@pytest.mark.parametrize("spoil", BAD_RECORDS.values(), ids=BAD_RECORDS)
def test_a_bad_record(app, role, spoil):
    mock = app.connect(role)
    mock.link.send(spoil(mock.outgoing))
    expect_protocol_error(app, mock)


def test_every_forgery_gets_the_same_answer_so_padding_is_no_oracle(app):
    answers = []
    for forge in FORGED.values():
        mock = app.connect()
        mock.link.send(forge(mock.outgoing))
        answers.append(expect_protocol_error(app, mock))
    assert answers == [answers[0]] * len(FORGED)


def test_a_replayed_record_is_delivered_once(app, role):
    mock = app.connect(role)
    mock.link.send(*[mock.outgoing.seal(MESSAGE)] * 2)
    app.expect(nigh.Message, mock, data=b"secret")
    expect_protocol_error(app, mock)


def test_reordered_records(app, role):
    mock = app.connect(role)
    mock.link.send(*reversed([mock.outgoing.seal(MESSAGE) for _ in range(2)]))
    expect_protocol_error(app, mock)


def test_a_record_under_nighs_own_keys(app, role):
    mock = app.connect(role)
    reflected = Direction(mock.secrets, "server" if role == "client" else "client")
    mock.link.send(reflected.seal(MESSAGE))
    expect_protocol_error(app, mock)


def test_a_record_from_another_connection(app, role):
    mock, other = app.connect(role), app.connect(role)
    mock.link.send(other.outgoing.seal(MESSAGE))
    expect_protocol_error(app, mock)


IN_CLEAR = {"payload": MESSAGE, "goodbye": frames.disconnection(), "alive": frames.keep_alive()}


@pytest.mark.parametrize("frame", IN_CLEAR.values(), ids=IN_CLEAR)
def test_plaintext_after_the_first_record(app, role, frame):
    mock = app.connect(role)
    mock.ping()
    mock.link.send(frame)
    expect_protocol_error(app, mock)


def test_a_payload_in_clear_before_the_first_record(app, role):
    mock = app.connect(role)
    mock.link.send(MESSAGE)
    expect_protocol_error(app, mock)


@pytest.mark.parametrize("length", [frames.FRAME_LIMIT + 1, 2**31, 2**32 - 1])
def test_an_oversized_frame_is_refused_by_its_length_alone(app, role, length):
    mock = app.connect(role)
    mock.link.write(length.to_bytes(4, "big"))
    expect_protocol_error(app, mock)


def test_a_frame_of_exactly_the_limit_is_taken(mock):
    record = mock.outgoing.seal(frames.unknown(99))
    room = frames.FRAME_LIMIT - len(record)
    filler = raw_field(15, bytes(room - 4))
    assert len(filler) == room
    mock.link.send(record + filler)
    assert mock.ping() == []


HEADER_OF_8 = frames.header(frames.FILE, 8)
INCOMPLETE = {
    "no body": frames.frame(frames.PAYLOAD),
    "no header": frames.last_chunk(None, 0),
    "no chunk": frames.transfer(frames.DATA, HEADER_OF_8),
    "no control message": frames.transfer(frames.CONTROL, HEADER_OF_8),
}


@pytest.mark.parametrize("frame", INCOMPLETE.values(), ids=INCOMPLETE)
def test_a_payload_frame_with_a_part_missing(app, mock, frame):
    mock.send(frame)
    expect_protocol_error(app, mock)
