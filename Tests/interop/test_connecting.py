"""From the request to the connection, with a peer that keeps the rules."""

import itertools

import pytest
from nearby import frames, ukey2
from nearby.schema import altered, encode, extended, pb, raw_field

import nigh
from nigh import ConnectionFailed, Reason

UNKNOWN_FIELDS = raw_field(99, b"\1\2\3") + raw_field(1000, 7)


def start_handshake(app):
    """A mock that has dialled, and nigh's ServerInit, from which it can work out the code."""
    mock = app.open("client")
    mock.link.send(ukey2.wrap(ukey2.CLIENT_INIT, mock.handshake.client_init(b"")))
    return mock, ukey2.unwrap(ukey2.SERVER_INIT, pb.Ukey2ServerInit, mock.link.receive())


def test_both_sides_show_one_code_and_then_talk(app, role):
    mock, verify = app.meet(role)
    assert (verify.code, verify.token) == (mock.secrets.code, mock.secrets.token)
    assert "".join(filter(str.isalnum, verify.fingerprint)).lower() == verify.raw_token[:16].hex()
    assert (verify.incoming, verify.suspect) == (role == "client", False)
    app.exchange(app.accept(mock, verify))


def test_the_request_and_the_response_have_what_phones_look_for(app):
    mock = app.connect("server")
    assert mock.request == pb.ConnectionRequestFrame(
        endpoint_id=app.expect(nigh.Advertising).endpoint.encode(),
        endpoint_name=b"nigh",
        endpoint_info=b"nigh",
        nonce=mock.request.nonce,
        mediums=[frames.WIFI_LAN],
        keep_alive_interval_millis=5000,
        keep_alive_timeout_millis=30_000,
    )
    assert mock.their_response == pb.ConnectionResponseFrame(
        status=0,
        response=frames.ACCEPT,
        os_info={"type": 100},
        multiplex_socket_bitmask=0,
        safe_to_disconnect_version=1,
    )


def test_every_attempt_has_a_fresh_nonce_random_and_key(app):
    mocks = [app.connect("server") for _ in range(3)]
    assert len({mock.request.nonce for mock in mocks}) == 3
    inits = [start_handshake(app)[1] for _ in range(3)]
    assert len({init.random for init in inits}) == 3
    assert len({encode(init.public_key) for init in inits}) == 3


def test_binary_info_is_sent_intact_beside_a_name_that_is_text(app):
    info = b"\xff\0binary"
    mock = app.link("server", info=info)
    mock.open()
    assert mock.request.endpoint_info == info
    app.finish(mock)


@pytest.mark.parametrize(
    ("fields", "info"),
    [
        ({"endpoint_name": b"name", "endpoint_info": b"info"}, b"info"),
        ({"endpoint_info": None, "nonce": None, "mediums": None}, b"mock"),
        ({"endpoint_name": b"\xff\0\x1b[2J", "endpoint_info": None}, b"\xff\0\x1b[2J"),
        ({"endpoint_id": b"ab-1"}, b"mock"),
    ],
    ids=["info wins", "bare", "binary name", "lower-case ID"],
)
def test_takes_every_request_that_googles_engine_takes(app, fields, info):
    mock = app.finish(app.open("client", **fields))
    assert mock.handle.info == info
    assert mock.handle.name.isprintable()


def test_an_acceptance_is_sent_without_waiting_for_the_peers(app, role):
    mock, verify = app.meet(role)
    app.manager.accept(verify)
    assert mock.await_response().response == frames.ACCEPT
    assert mock.handle not in app.manager.connected_peers()
    mock.respond()
    app.expect(nigh.Connected, mock)


def test_the_peers_acceptance_alone_connects_nothing(app, role):
    mock, verify = app.meet(role)
    mock.respond()
    assert mock.ping() == []
    assert mock.handle not in app.manager.connected_peers()
    app.manager.accept(verify)
    app.expect(nigh.Connected, mock)


def test_a_record_may_share_a_segment_with_the_last_response(app, role):
    mock, verify = app.meet(role)
    app.manager.accept(verify)
    mock.await_response()
    message = frames.chunks(frames.header(frames.BYTES, 5), b"early")
    mock.link.send(frames.response(response=None, os_info=None), *map(mock.outgoing.seal, message))
    app.expect(nigh.Connected, mock)
    app.expect(nigh.Message, mock, data=b"early")


def test_frames_may_arrive_a_byte_at_a_time(app, role):
    mock = app.link(role)
    write = mock.link.write
    mock.link.write = lambda data: [write(bytes([byte])) for byte in data]
    mock.open()
    app.finish(mock)


@pytest.mark.parametrize("question", ["request", "verify"])
def test_a_no_reaches_the_peer_that_dialled(app, question):
    mock = app.open("client")
    mock.shake_hands()
    app.manager.reject(app.expect(nigh.Request) if question == "request" else app.ask(mock))
    [last] = app.expect_end(mock, ConnectionFailed, Reason.DECLINED)
    assert (last.response.response, last.response.status) == (frames.REJECT, frames.STATUS_REJECTED)


def test_a_no_reaches_the_peer_that_listened(app):
    mock, verify = app.meet("server")
    mock.respond()
    app.manager.reject(verify)
    assert mock.await_response().response == frames.REJECT
    # The mock does not hang up here, so nigh has to.
    app.expect_end(mock, ConnectionFailed, Reason.DECLINED)


@pytest.mark.parametrize(
    "fields",
    [{}, {"response": None}, {"status": 0}, {"status": 0, "response": 0}],
    ids=["both fields", "status alone", "response wins", "unknown response"],
)
def test_the_peers_no_ends_the_attempt(app, role, fields):
    mock, verify = app.meet(role)
    mock.respond(False, **fields)
    app.expect_end(mock, ConnectionFailed, Reason.REJECTED)
    assert not app.manager.accept(verify)


def test_hanging_up_on_a_request_is_a_refusal(app):
    mock = app.open("server")
    mock.link.close()
    assert app.expect(ConnectionFailed, mock).reason == Reason.REFUSED


def test_unknown_fields_and_frames_in_the_set_up_are_skipped(app, role):
    mock = app.link(role)
    if role == "client":
        mock.request = extended(frames.request().v1.request, UNKNOWN_FIELDS)
        mock.link.send(frames.frame(frames.REQUEST, request=mock.request))
    else:
        mock.open()
    mock.shake_hands(lambda message: extended(message, UNKNOWN_FIELDS))
    mock.send(frames.unknown(99))
    app.exchange(app.accept(mock, app.ask(mock)))


def test_a_second_cipher_may_be_offered(app):
    def offer_both(message):
        if isinstance(message, pb.Ukey2ClientInit):
            other = pb.Ukey2Commitment(cipher=ukey2.CURVE25519_SHA512, hash=bytes(64))
            return altered(message, commitments=[other, *message.commitments])
        return message

    app.finish(app.open("client"), alter=offer_both)


@pytest.mark.parametrize(
    ("bits", "length"),
    [(256, 33), (256, 32), (248, 31), (248, 33)],
    ids=["signed", "unsigned", "short", "padded"],
)
def test_a_coordinate_may_be_written_in_any_of_its_forms(app, role, bits, length):
    candidates = map(ukey2.Handshake, itertools.count(2))
    handshake = next(each for each in candidates if each.point.x.bit_length() == bits)
    handshake.public_key.p256.x = handshake.point.x.to_bytes(length, "big")
    app.finish(app.open(role, handshake))


def test_nighs_coordinates_are_always_signed(app, role):
    # The mock objects to any that is not. Three keys in four have a top bit set.
    for _ in range(10):
        app.exchange(app.connect(role))


def test_a_port_probe_is_silent_and_takes_no_slot(start_app, caplog):
    app = start_app(nigh.Strategy.POINT_TO_POINT)
    for _ in range(20):
        app.link("client").link.close()
    app.link("client")
    mock, verify = app.meet("client")
    assert not verify.suspect
    assert app.leftovers(app.accept(mock, verify)) == []
    assert [line for line in caplog.messages if "caller" in line] == []


@pytest.mark.parametrize(
    ("tries", "hangs_up", "suspect"),
    [(5, True, False), (6, True, True), (16, False, False), (17, False, True)],
)
def test_many_handshakes_dropped_or_held_once_the_code_is_known_make_it_suspect(
    app, tries, hangs_up, suspect
):
    for _ in range(tries):
        mock, _ = start_handshake(app)
        if hangs_up:
            mock.link.hang_up()
    mock, verify = app.meet("client")
    assert verify.suspect == suspect
    app.exchange(app.accept(mock, verify))
