"""Updates under the versions of BlueZ that lie between the rig's two."""

import pytest

import nigh
from support import PATIENCE_S, wait_until

from .application import INDICATED, NOTIFIED


def subscribe(bluez, app, uuid, options):
    """Returns the socket that bluetoothd got, if any, and nigh's name for the central."""
    socket = bluez.subscribe(uuid, options)
    if socket:
        socket.settimeout(PATIENCE_S)
    return socket, app.expect(nigh.Subscribed).central


@pytest.mark.parametrize("version", [69, 75])
def test_a_daemon_whose_sockets_reach_everyone_gets_none(world, version):
    bluez, app = world.serving(version)
    assert not app.manager.status.can_update_chosen_centrals
    first_socket, first = subscribe(bluez, app, NOTIFIED, bluez.connect(1))
    second_socket, second = subscribe(bluez, app, NOTIFIED, bluez.connect(2))
    assert first_socket is second_socket is None
    with pytest.raises(nigh.UnsupportedError, match=r"5\.76"):
        app.update(NOTIFIED, b"secret", [first])
    app.update(NOTIFIED, b"both", [first, second])
    bluez.catch_up()
    assert bluez.broadcasts == [b"both"]
    bluez.ask(NOTIFIED, "StopNotify").result()
    assert app.manager.subscribed_centrals(app.service[NOTIFIED]) == []


@pytest.mark.parametrize("version", [66, 82])
def test_an_empty_list_of_centrals_reaches_nobody(world, version):
    bluez, app = world.serving(version)
    socket, _ = subscribe(bluez, app, NOTIFIED, bluez.connect(1))
    assert app.update(NOTIFIED, b"secret", []).recipients == 0
    with pytest.raises(TypeError, match="EVERYONE"):
        app.update(NOTIFIED, b"secret", None)
    assert app.update(NOTIFIED, b"public", nigh.EVERYONE).recipients == 1
    if socket:
        with socket:
            assert socket.recv(99) == b"public"
    else:
        assert wait_until(lambda: bluez.broadcasts, "the update") == [b"public"]


def test_a_subscriber_that_was_never_named_still_counts(world):
    bluez, app = world.serving(66)
    _, named = subscribe(bluez, app, NOTIFIED, bluez.connect(1))
    _, unnamed = subscribe(bluez, app, NOTIFIED, {})
    assert unnamed.address == ""
    with pytest.raises(nigh.UnsupportedError):
        app.update(NOTIFIED, b"secret", [named])


@pytest.mark.parametrize("version", [76, 79])
def test_indications_flow_though_sockets_carry_no_confirmation(world, version):
    bluez, app = world.serving(version)
    socket, central = subscribe(bluez, app, INDICATED, bluez.connect(1))
    with socket:
        for value in (b"1", b"2"):
            app.update(INDICATED, value, [central])
        assert [socket.recv(99), socket.recv(99)] == [b"1", b"2"]
        for value in (b"3", b"4"):
            app.update(INDICATED, value)
        bluez.catch_up()
        assert bluez.broadcasts == [b"3"]
        bluez.ask(INDICATED, "Confirm")
        wait_until(lambda: bluez.broadcasts == [b"3", b"4"], "the second indication")


def test_from_5_80_each_indication_waits_for_a_byte_on_its_socket(world):
    bluez, app = world.serving(80)
    socket, _ = subscribe(bluez, app, INDICATED, bluez.connect(1))
    with socket:
        for value in (b"1", b"2"):
            app.update(INDICATED, value)
        assert socket.recv(99) == b"1"
        socket.setblocking(False)
        with pytest.raises(BlockingIOError):
            socket.recv(99)
        socket.settimeout(PATIENCE_S)
        socket.send(b"\1")
        assert socket.recv(99) == b"2"


def test_updates_lost_with_a_socket_that_was_closed_for_another_are_reported(world):
    bluez, app = world.serving()
    leaver = bluez.connect(2)
    oldest_socket, oldest = subscribe(bluez, app, NOTIFIED, bluez.connect(1))
    leaver_socket, _ = subscribe(bluez, app, NOTIFIED, leaver)
    app.update(NOTIFIED, b"unread", [oldest])
    bluez.set_connected(leaver, False)
    oldest_socket.close()
    leaver_socket.close()
    assert oldest.address in app.expect(nigh.PeripheralError).message
    app.expect(nigh.Unsubscribed)
    assert app.update(NOTIFIED, b"again", [oldest]).recipients == 1
    wait_until(lambda: bluez.broadcasts == [b"again"], "the update")


def test_a_daemon_that_stops_reading_the_bus_fills_the_queue(world):
    bluez, app = world.serving(66)
    subscribe(bluez, app, NOTIFIED, bluez.connect(1))
    bluez.held.add("Ping")
    with pytest.raises(nigh.QueueFullError):
        for count in range(1000):
            app.update(NOTIFIED, b"%d" % count)
    bluez.release()
    app.expect(nigh.ReadyToUpdate)
    wait_until(lambda: bluez.broadcasts == [b"%d" % n for n in range(count)], "every update")
