"""The life of a connection: keep-alives, frames that nigh has no use for, and the end."""

import time

import pytest
from nearby import frames
from nearby.schema import altered, extended, raw_field

import nigh
from nigh import ConnectionFailed, Disconnected, Reason, Status

PLAIN_GOODBYE = frames.disconnection().v1
SAFE_GOODBYE = frames.disconnection(request_safe=True).v1
SAFE_ANSWER = frames.disconnection(request_safe=True, ack_safe=True)


def meet_with_keep_alive(start_app, role, interval_ms, timeout_ms):
    """The values of the side that dials count, so only that side is given them."""
    if role == "server":
        app = start_app(keep_alive=(interval_ms / 1000, timeout_ms / 1000))
        return app, *app.meet(role)
    app = start_app()
    fields = {"keep_alive_interval_millis": interval_ms, "keep_alive_timeout_millis": timeout_ms}
    return app, *app.meet(role, **fields)


def test_keep_alives_are_numbered_from_the_handshake_on(start_app, role):
    app, mock, verify = meet_with_keep_alive(start_app, role, 100, 60_000)
    heard = [mock.receive(), mock.receive()]
    app.manager.accept(verify)
    mock.respond()
    while mock.incoming.sequence < 2:
        heard.append(mock.receive())
    keep_alives = [frame for frame in heard if frame.type != frames.RESPONSE]
    assert keep_alives == [frames.keep_alive(number).v1 for number in range(len(keep_alives))]


def test_a_keep_alive_is_acknowledged_and_an_ack_is_not(app, role):
    def check(mock):
        mock.send(frames.keep_alive(7, ack=True), frames.keep_alive(2**32 - 1))
        assert mock.ping() == [frames.keep_alive(2**32 - 1, ack=True).v1]

    mock, verify = app.meet(role)
    check(mock)
    check(app.accept(mock, verify))


def test_a_keep_alive_in_clear_may_cross_the_switch_to_records(app, role):
    mock = app.connect(role)
    mock.link.send(frames.keep_alive())
    app.exchange(mock)


def test_a_peer_that_answers_keep_alives_outlasts_the_timeout(start_app, role):
    app, mock, verify = meet_with_keep_alive(start_app, role, 100, 1500)
    app.accept(mock, verify)
    for _ in range(18):
        number = mock.await_frame(frames.KEEP_ALIVE).keep_alive.sequence_number
        mock.send(frames.keep_alive(number, ack=True))
    app.exchange(mock)


def test_a_pause_in_reading_stops_neither_keep_alives_nor_the_stream(start_app, tmp_path):
    app, mock, verify = meet_with_keep_alive(start_app, "client", 100, 1500)
    app.accept(mock, verify)
    # Just past what nigh holds for an unanswered offer. The mock is then silent past the timeout.
    mock.send_payload(frames.STREAM, bytes(4 << 20))
    for _ in range(18):
        mock.await_frame(frames.KEEP_ALIVE)
    app.receive(mock, tmp_path)
    assert app.expect_result(nigh.Received, mock, Status.OK).done == 4 << 20


def test_a_silent_peer_times_out(start_app, role):
    app, mock, verify = meet_with_keep_alive(start_app, role, 100, 1000)
    app.accept(mock, verify)
    app.expect_end(mock, Disconnected, Reason.TIMED_OUT)


def test_a_peer_that_falls_silent_over_the_code_times_out(start_app, role):
    app, mock, _ = meet_with_keep_alive(start_app, role, 100, 1000)
    app.expect_end(mock, ConnectionFailed, Reason.TIMED_OUT)


def test_senseless_keep_alive_values_neither_flood_nor_drop_the_peer(app):
    senseless = [(0, 0), (1, None), (None, 1), (5, 5), (9, 1), (-1, -1), (-5, 1), (1, 2**31 - 1)]
    started = time.monotonic()
    mocks = [
        app.finish(
            app.open("client", keep_alive_interval_millis=every, keep_alive_timeout_millis=limit)
        )
        for every, limit in senseless
    ]
    time.sleep(0.6)  # Past the shortest timeout that nigh allows.
    for mock in mocks:
        assert len(mock.ping()) <= (time.monotonic() - started) / 0.1


@pytest.mark.parametrize("kind", [0, 7, 8, 9, 10, 11, 12, 99])
def test_a_frame_of_an_unused_type_is_skipped(app, mock, kind):
    mock.send(frames.unknown(kind))
    assert mock.ping() == []


def test_unknown_fields_in_a_payload_are_skipped(app, mock):
    unknown = raw_field(99, b"?")
    header = extended(frames.header(frames.BYTES, 2), unknown)
    for frame in frames.chunks(header, b"hi"):
        frame.v1.transfer.chunk.MergeFromString(unknown)
        mock.send(extended(altered(frame, v1=extended(frame.v1, unknown)), unknown))
    app.expect(nigh.Message, mock, data=b"hi")


def test_an_upgrade_offer_is_declined_and_encryption_stays_on(app, role):
    mock = app.connect(role)
    bait = app.listener()
    lan_socket = raw_field(1, bytes([127, 0, 0, 1])) + raw_field(2, bait.port)
    may_disable_encryption = raw_field(7, 1)
    path = raw_field(1, frames.WIFI_LAN) + raw_field(3, lan_socket) + may_disable_encryption
    mock.send(frames.upgrade(frames.PATH_AVAILABLE, path))
    assert mock.ping() == [frames.upgrade(frames.UPGRADE_FAILURE, path).v1]
    app.exchange(mock)
    bait.socket.setblocking(False)
    with pytest.raises(BlockingIOError):
        bait.accept()


def test_other_upgrade_steps_are_skipped(app, mock):
    mock.send(*(frames.upgrade(event) for event in range(2, 8)))
    assert mock.ping() == []


@pytest.mark.parametrize(
    "goodbye", [frames.disconnection(), frames.frame(frames.DISCONNECTION)], ids=["full", "bare"]
)
def test_the_peer_leaves(app, role, goodbye):
    mock = app.connect(role)
    mock.send_payload(frames.BYTES, b"last words")
    mock.send(goodbye)
    app.expect(nigh.Message, mock, data=b"last words")
    assert app.expect_end(mock, Disconnected, Reason.LEFT) == []


def test_the_peer_leaves_safely(app, role):
    mock = app.connect(role, safe_to_disconnect_version=1)
    mock.send(frames.disconnection(request_safe=True))
    assert mock.receive() == SAFE_ANSWER.v1
    mock.link.hang_up()
    app.expect_end(mock, Disconnected, Reason.LEFT)


def test_the_peer_leaves_before_deciding(app, role):
    mock, _ = app.meet(role)
    mock.send(frames.disconnection())
    app.expect_end(mock, ConnectionFailed, Reason.LEFT)


def test_nigh_leaves_after_its_queued_messages(app, role):
    mock = app.connect(role)
    sent = app.manager.send_bytes(mock.handle, bytes(frames.BYTES_LIMIT))
    app.manager.disconnect(mock.handle)
    assert app.expect_end(mock, Disconnected, Reason.CLOSED)[-1] == PLAIN_GOODBYE
    assert mock.payloads[sent.payload].whole
    app.expect_result(nigh.Sent, mock, Status.OK)


@pytest.mark.parametrize("version", [1, 6])
def test_nigh_leaves_safely_if_the_peer_can(app, role, version):
    mock = app.connect(role, safe_to_disconnect_version=version)
    app.manager.disconnect(mock.handle)
    assert mock.receive() == SAFE_GOODBYE
    assert app.leftovers(app.connect()) == []
    mock.send(SAFE_ANSWER)
    app.expect_end(mock, Disconnected, Reason.CLOSED)


def test_both_leave_safely_at_once(app, role):
    mock = app.connect(role, safe_to_disconnect_version=1)
    app.manager.disconnect(mock.handle)
    assert mock.receive() == SAFE_GOODBYE
    mock.send(frames.disconnection(request_safe=True), SAFE_ANSWER)
    assert mock.receive() == SAFE_ANSWER.v1
    mock.link.hang_up()
    app.expect_end(mock, Disconnected, Reason.CLOSED)


def test_a_link_that_just_closes_is_lost(app, role):
    mock = app.connect(role)
    mock.link.write(b"\0\0\1\0half a frame")
    mock.link.hang_up()
    app.expect_end(mock, Disconnected, Reason.LOST)
