"""Who may connect to whom: strategies, endpoint IDs and simultaneous requests."""

import pytest
from nearby import frames

import nigh
from nigh import ConnectionFailed, Disconnected, Reason, Strategy

LOWEST_NONCE, HIGHEST_NONCE = -(2**31), 2**31 - 1


def assert_refused(app, **request_fields):
    """A refusal is a bare close."""
    assert app.open("client", **request_fields).link.receive_until_closed() == []


@pytest.mark.parametrize("stage", ["meet", "connect"], ids=["pending", "connected"])
@pytest.mark.parametrize(
    ("strategy", "first", "may_take", "may_dial"),
    [
        (Strategy.CLUSTER, "client", True, True),
        (Strategy.CLUSTER, "server", True, True),
        (Strategy.STAR, "client", True, False),
        (Strategy.STAR, "server", False, False),
        (Strategy.POINT_TO_POINT, "client", False, False),
        (Strategy.POINT_TO_POINT, "server", False, False),
    ],
)
def test_the_strategy_decides_on_a_second_peer(
    start_app, stage, strategy, first, may_take, may_dial
):
    app = start_app(strategy)
    getattr(app, stage)(first)
    if may_dial:
        app.exchange(app.connect("server"))
    else:
        with pytest.raises(nigh.StrategyError):
            app.link("server")
    if may_take:
        app.exchange(app.connect("client"))
    else:
        assert_refused(app)


def test_the_slot_is_free_again_once_the_peer_has_left(start_app, role):
    app = start_app(Strategy.POINT_TO_POINT)
    first = app.connect(role)
    first.send(frames.disconnection())
    app.expect_end(first, Disconnected, Reason.LEFT)
    app.exchange(app.connect(role))


def test_a_caller_is_refused_if_advertising_stops_before_its_request(app):
    mock = app.link("client")
    app.exchange(app.connect())  # Callers are taken in order, so the first is in by now.
    app.manager.stop_advertising()
    mock.open()
    assert mock.link.receive_until_closed() == []


def test_a_request_cannot_take_over_a_connected_id(app, mock):
    assert_refused(app, endpoint_id=mock.request.endpoint_id, nonce=HIGHEST_NONCE)
    app.exchange(mock)


def test_a_request_cannot_evict_an_incoming_attempt(app):
    mock, verify = app.meet("client", nonce=LOWEST_NONCE)
    assert_refused(app, endpoint_id=mock.request.endpoint_id, nonce=HIGHEST_NONCE)
    app.exchange(app.accept(mock, verify))


@pytest.fixture(params=[Strategy.CLUSTER, Strategy.POINT_TO_POINT], ids=["cluster", "one-to-one"])
def dialled(request, start_app):
    """An application that has found a mock and sent it a request, and that mock."""
    app = start_app(request.param)
    return app, app.dial_advertised(frames.new_endpoint_id(), request.param)


def cross(app, mock, nonce):
    """The mock's own request, which crosses the application's."""
    return app.open("client", endpoint_id=mock.handle.endpoint.encode(), nonce=nonce)


# Read as unsigned, the lowest nonce would beat every positive one and the highest would lose to
# every negative one. So whichever nigh draws, one of these two tests would fail.
def test_the_lower_nonce_loses(dialled):
    app, mock = dialled
    assert cross(app, mock, LOWEST_NONCE).link.receive_until_closed() == []
    assert app.leftovers(app.finish(mock)) == []


@pytest.mark.parametrize("winner_hangs_up_first", [False, True])
def test_the_higher_nonce_wins_with_one_set_of_events(dialled, winner_hangs_up_first):
    app, mock = dialled
    if winner_hangs_up_first:
        mock.link.hang_up()
    winner = cross(app, mock, HIGHEST_NONCE)
    winner.handle = mock.handle
    winner.shake_hands()
    mock.link.receive_until_closed()
    verify = app.expect(nigh.Verify, winner, code=winner.secrets.code)
    assert app.leftovers(app.accept(winner, verify)) == []


def test_equal_nonces_leave_no_connection(dialled):
    app, mock = dialled
    assert cross(app, mock, mock.request.nonce).link.receive_until_closed() == []
    mock.link.hang_up()
    assert app.expect(ConnectionFailed, mock).reason == Reason.REFUSED
