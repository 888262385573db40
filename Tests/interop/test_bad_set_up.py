"""A bad request or handshake ends that attempt alone.

The application hears of its own attempts. It never hears of a caller that fails this early.
"""

import pytest
from nearby import frames, ukey2
from nearby.link import framed
from nearby.schema import altered, encode, pb, raw_field
from nearby.ukey2 import CLIENT_FINISHED, CLIENT_INIT, SERVER_INIT, wrap

import nigh
from nigh import ConnectionFailed, Reason
from support import wait_until

SET_UP_FRAME_LIMIT = 65_536
FIELD_PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
GARBAGE = b"\xff\xff\xff"


def expect_failure(app, mock, reason):
    mock.link.close()
    assert app.expect(ConnectionFailed, mock).reason == reason


BAD_OPENINGS = {
    "another protocol": b"GET / HTTP/1.1\r\n\r\n",
    "a length past the limit": (SET_UP_FRAME_LIMIT + 1).to_bytes(4, "big"),
    "a negative length": b"\xff\xff\xff\xff",
    "an empty frame": framed(b""),
    "not a protobuf": framed(GARBAGE),
    "no body": framed(frames.frame(frames.REQUEST)),
    "no ID": framed(frames.request(endpoint_id=None)),
    "an empty ID": framed(frames.request(endpoint_id=b"")),
    "no name": framed(frames.request(endpoint_name=None, endpoint_info=None)),
    "too much info": framed(frames.request(endpoint_info=bytes(nigh.LIMIT_REQUEST_INFO + 1))),
    "a response": framed(frames.response()),
    "a payload": framed(frames.last_chunk(frames.header(frames.BYTES, 2), 0, b"hi")),
    "no request": framed(wrap(CLIENT_INIT, ukey2.Handshake().client_init(b""))),
}


@pytest.mark.parametrize("opening", BAD_OPENINGS.values(), ids=BAD_OPENINGS)
def test_a_bad_opening_is_hung_up_on_and_logged(app, opening, caplog):
    mock = app.link("client")
    mock.link.write(opening)
    assert mock.link.receive_until_closed() == []
    wait_until(lambda: "dropped a caller" in caplog.text, "a line in the log")
    assert "in time" not in caplog.text


def changed(**fields):
    return lambda kind, init: wrap(kind, altered(init, **fields))


# Each is a function of the good message, and the alert that Google's library answers with.
# For a wrong type that is the Java one's: the C++ one says BAD_MESSAGE.
BAD_INITS = {
    "not a protobuf": (lambda kind, init: GARBAGE, ukey2.BAD_MESSAGE),
    "out of order": (lambda kind, init: wrap(CLIENT_FINISHED, init), ukey2.BAD_TYPE),
    "unknown type": (
        lambda kind, init: raw_field(1, 9) + raw_field(2, encode(init)),
        ukey2.BAD_TYPE,
    ),
    "repeated type": (lambda kind, init: wrap(kind, init) + raw_field(1, kind), ukey2.BAD_MESSAGE),
    "data appended": (
        lambda kind, init: wrap(kind, init) + raw_field(2, encode(init)),
        ukey2.BAD_MESSAGE,
    ),
    "data prefixed": (
        lambda kind, init: raw_field(2, encode(init)) + wrap(kind, init),
        ukey2.BAD_MESSAGE,
    ),
    "no data": (lambda kind, init: raw_field(1, kind), ukey2.BAD_DATA),
    "bad data": (lambda kind, init: wrap(kind, GARBAGE), ukey2.BAD_DATA),
    "no version": (changed(version=None), ukey2.BAD_VERSION),
    "version 2": (changed(version=2), ukey2.BAD_VERSION),
    "no random": (changed(random=None), ukey2.BAD_RANDOM),
    "short random": (changed(random=bytes(31)), ukey2.BAD_RANDOM),
    "long random": (changed(random=bytes(33)), ukey2.BAD_RANDOM),
}
BAD_CLIENT_INITS = BAD_INITS | {
    "no commitment": (changed(commitments=None), ukey2.BAD_CIPHER),
    "no hash": (changed(commitments=[{"cipher": 100}]), ukey2.BAD_CIPHER),
    "other cipher": (changed(commitments=[{"cipher": 200, "hash": bytes(64)}]), ukey2.BAD_CIPHER),
    "no next protocol": (changed(next_protocol=None), ukey2.BAD_NEXT_PROTOCOL),
    "other next protocol": (changed(next_protocol=b"AES_256_GCM_SIV"), ukey2.BAD_NEXT_PROTOCOL),
}


def bad_keys():
    point = ukey2.Handshake(2).point
    x, y = ukey2.signed_bytes(point.x), ukey2.signed_bytes(point.y)
    return {
        "no key": None,
        "no key type": ukey2.public_key(x, y, kind=None),
        "no point": pb.GenericPublicKey(type=1),
        "no y": ukey2.public_key(x, None),
        "empty x": ukey2.public_key(b"", y),
        "off the curve": ukey2.public_key(x, ukey2.signed_bytes(point.y + 1)),
        "infinity": ukey2.public_key(b"\0", b"\0"),
        "past the field": ukey2.public_key(ukey2.signed_bytes(point.x + FIELD_PRIME), y),
        "33 bytes with no zero": ukey2.public_key(b"\1" + point.x.to_bytes(32, "big"), y),
        "34 bytes": ukey2.public_key(point.x.to_bytes(34, "big"), y),
    }


BAD_KEYS = bad_keys()
BAD_SERVER_INITS = {
    **BAD_INITS,
    "no cipher": (changed(cipher=None), ukey2.BAD_CIPHER),
    "other cipher": (changed(cipher=200), ukey2.BAD_CIPHER),
    **{name: (changed(public_key=key), ukey2.BAD_KEY) for name, key in BAD_KEYS.items()},
}


@pytest.mark.parametrize(("spoil", "alert"), BAD_CLIENT_INITS.values(), ids=BAD_CLIENT_INITS)
def test_a_bad_client_init_draws_its_alert(app, spoil, alert):
    mock = app.open("client")
    mock.link.send(spoil(CLIENT_INIT, mock.handshake.client_init(b"")))
    app.expect_alert(mock, alert)


@pytest.mark.parametrize(("spoil", "alert"), BAD_SERVER_INITS.values(), ids=BAD_SERVER_INITS)
def test_a_bad_server_init_draws_its_alert(app, spoil, alert):
    mock = app.open("server")
    mock.link.receive()
    mock.link.send(spoil(SERVER_INIT, mock.handshake.server_init()))
    app.expect_alert(mock, alert)


def finished(key):
    return wrap(CLIENT_FINISHED, pb.Ukey2ClientFinished(public_key=key))


GOOD_KEY = ukey2.Handshake(2).public_key
BAD_FINISHES = {
    "not a protobuf": GARBAGE,
    "out of order": wrap(CLIENT_INIT, pb.Ukey2ClientFinished(public_key=GOOD_KEY)),
    "repeated data": raw_field(2, b"") + finished(GOOD_KEY),
    **{name: finished(key) for name, key in BAD_KEYS.items()},
}


@pytest.mark.parametrize(
    ("promised", "sent"),
    [(finished(ukey2.Handshake(3).public_key), finished(GOOD_KEY))]
    + [(each, each) for each in BAD_FINISHES.values()],
    ids=["wrong commitment", *BAD_FINISHES],
)
def test_a_bad_client_finished_is_hung_up_on(app, promised, sent):
    mock = app.open("client")
    mock.link.send(wrap(CLIENT_INIT, mock.handshake.client_init(promised)))
    mock.link.receive()
    mock.link.send(sent)
    assert mock.link.receive_until_closed() == []


def test_an_alert_ends_the_attempt_and_its_text_stays_harmless(app):
    mock = app.open("server")
    mock.link.send(wrap(ukey2.ALERT, pb.Ukey2Alert(type=ukey2.BAD_VERSION, text=b"\x1b[2J\n\xff")))
    mock.link.receive_until_closed()
    failure = app.expect(ConnectionFailed, mock, reason=Reason.PROTOCOL_ERROR)
    assert failure.message.isprintable()


def test_a_large_frame_is_refused_by_its_length_alone_until_both_accept(app, role):
    mock, _ = app.meet(role)
    mock.link.write((SET_UP_FRAME_LIMIT + 1).to_bytes(4, "big"))
    app.expect_end(mock, ConnectionFailed, Reason.PROTOCOL_ERROR)


@pytest.mark.parametrize("sealed", [True, False], ids=["sealed", "in clear"])
@pytest.mark.parametrize("accepted_by", ["nobody", "the peer", "nigh"])
def test_data_before_both_accept_is_never_delivered(app, role, accepted_by, sealed):
    mock, verify = app.meet(role)
    if accepted_by == "the peer":
        mock.respond()
    elif accepted_by == "nigh":
        app.manager.accept(verify)
    message = frames.last_chunk(frames.header(frames.BYTES, 5), 0, b"early")
    mock.link.send(mock.outgoing.seal(message) if sealed else message)
    app.expect_end(mock, ConnectionFailed, Reason.PROTOCOL_ERROR)


def test_a_peer_that_never_decides_times_out_however_alive(start_app, role):
    app = start_app(decision_timeout=1)
    mock, verify = app.meet(role)
    app.manager.accept(verify)

    def is_told_goodbye():
        mock.send(frames.keep_alive())
        return mock.receive().type == frames.DISCONNECTION

    wait_until(is_told_goodbye, "the end of the attempt")
    mock.link.hang_up()
    app.expect_end(mock, ConnectionFailed, Reason.TIMED_OUT)


def test_a_server_that_stalls_runs_into_the_requests_timeout(app):
    mock = app.link("server", timeout=0.3)
    mock.link.receive_until_closed()
    expect_failure(app, mock, Reason.TIMED_OUT)


@pytest.mark.long
def test_a_stall_at_any_step_of_the_handshake_is_cut_off(start_app):
    app = start_app()
    silent, halfway = app.link("client"), app.link("client")
    halfway.link.write(framed(frames.request())[:-1])
    requested, initiated, server = app.open("client"), app.open("client"), app.open("server")
    initiated.link.send(wrap(CLIENT_INIT, initiated.handshake.client_init(b"")))
    stalled = [silent, halfway, requested, initiated, server]
    assert [len(mock.link.receive_until_closed()) for mock in stalled] == [0, 0, 0, 1, 1]
    expect_failure(app, server, Reason.TIMED_OUT)
    assert app.leftovers(app.connect()) == []
