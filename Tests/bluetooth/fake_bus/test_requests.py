"""Requests that the real bluetoothd never makes, or not in such numbers."""

import pytest
from dbus_fast import Variant

import nigh
from nigh import AttributePermissions as May
from nigh import CharacteristicProperties as Can
from support.bluetooth import BusError

from .application import BOTH_WRITES, COMMANDS, DYNAMIC, FIXED, NOTIFIED
from .bluez import CHARACTERISTIC, OBJECTS


def error_of(future):
    """The last part of the error's name."""
    with pytest.raises(BusError) as caught:
        future.result()
    return caught.value.name.rpartition(".")[2]


def assert_still_serves(bluez, app, central):
    answer = bluez.ask(DYNAMIC, "ReadValue", "a{sv}", central)
    app.manager.respond_with_whole_value(app.expect(nigh.ReadRequest), b"alive")
    assert answer.result() == [b"alive"]


def test_only_bluetoothd_may_call(world):
    bluez, app = world.serving()
    stranger, central = world.stranger(), bluez.connect(1)
    (root,) = bluez.applications
    for call in [
        (root, OBJECTS, "GetManagedObjects"),
        (bluez.path_of(FIXED), CHARACTERISTIC, "ReadValue", "a{sv}", central),
        (bluez.path_of(DYNAMIC), CHARACTERISTIC, "WriteValue", "aya{sv}", b"x", central),
        (bluez.path_of(NOTIFIED), CHARACTERISTIC, "AcquireNotify", "a{sv}", central),
    ]:
        assert error_of(stranger.start(bluez.client, *call)) == "AccessDenied"
    assert_still_serves(bluez, app, central)
    assert app.unclaimed == []


def test_malformed_requests_are_refused_unseen(world):
    bluez, app = world.serving()
    central = bluez.connect(1)
    for options, value, error in [
        ({}, b"", "InvalidArguments"),
        ({"device": Variant("i", 1)}, b"", "InvalidArguments"),
        (central | {"offset": Variant("s", "1")}, b"", "InvalidArguments"),
        (central | {"offset": Variant("x", -1)}, b"", "InvalidArguments"),
        (central | {"offset": Variant("x", 2**63 - 1)}, b"x", "InvalidArguments"),
        (central | {"offset": Variant("q", 513)}, b"", "InvalidOffset"),
        (central | {"offset": Variant("q", 512)}, b"x", "InvalidValueLength"),
        (central, bytes(513), "InvalidValueLength"),
    ]:
        assert error_of(bluez.ask(DYNAMIC, "WriteValue", "aya{sv}", value, options)) == error
    assert error_of(bluez.ask(DYNAMIC, "WriteValue", "s", "x")) == "InvalidArgs"
    assert error_of(bluez.ask(FIXED, "WriteValue", "aya{sv}", b"x", central)) == "NotPermitted"
    assert error_of(bluez.ask(FIXED, "StartNotify")) == "UnknownMethod"
    assert_still_serves(bluez, app, central)
    assert app.unclaimed == []


@pytest.mark.parametrize(
    "permissions",
    [May.READABLE | May.WRITEABLE, May.READ_ENCRYPTION_REQUIRED | May.WRITE_ENCRYPTION_REQUIRED],
)
def test_a_permission_without_its_property_opens_nothing(world, permissions):
    """bluetoothd checks nothing, not even encryption, for a value that only notifies."""
    bluez, app = world.serving()
    feed = nigh.GATTCharacteristic("AC01", Can.NOTIFY, permissions=permissions)
    assert app.publish(nigh.GATTService("AC00", [feed])).ok
    central = bluez.connect(1)
    assert error_of(bluez.ask("AC01", "ReadValue", "a{sv}", central)) == "NotPermitted"
    assert error_of(bluez.ask("AC01", "WriteValue", "aya{sv}", b"x", central)) == "NotPermitted"
    assert_still_serves(bluez, app, central)
    assert app.unclaimed == []


def test_any_mtu_gives_a_possible_maximum(world):
    bluez, app = world.serving()
    central = bluez.connect(1)
    for mtu, maximum in [(-(2**63), 20), (100, 97), (0, 20), (2**63 - 1, 512)]:
        bluez.ask(COMMANDS, "WriteValue", "aya{sv}", b"", central | {"mtu": Variant("x", mtu)})
        assert app.expect(nigh.WriteRequest).central.maximum_update_value_length == maximum


@pytest.mark.parametrize(("version", "name"), [(75, "Unlikely"), (76, "ImproperlyConfigured")])
def test_an_error_that_only_newer_daemons_know(world, version, name):
    bluez, app = world.serving(version)
    answer = bluez.ask(DYNAMIC, "WriteValue", "aya{sv}", b"x", bluez.connect(1))
    request = app.expect(nigh.WriteRequest)
    if name == "Unlikely":
        with pytest.raises(nigh.UnsupportedError, match="0xFD"):
            app.manager.respond(request, 0xFD)
    else:
        assert app.manager.respond(request, 0xFD)
    assert error_of(answer) == name


def test_a_write_that_bluetoothd_acknowledged_cannot_be_refused(world):
    bluez, app = world.serving()
    bluez.ask(BOTH_WRITES, "WriteValue", "aya{sv}", b"x", bluez.connect(1)).result()
    request = app.expect(nigh.WriteRequest)
    assert not request.needs_response
    assert app.manager.respond(request)
    with pytest.raises(nigh.UnsupportedError, match="acknowledged"):
        app.manager.respond(request, 0x80)


def test_a_request_ends_when_its_central_leaves(world):
    bluez, app = world.serving()
    central = bluez.connect(1)
    answer = bluez.ask(DYNAMIC, "ReadValue", "a{sv}", central)
    request = app.expect(nigh.ReadRequest)
    bluez.set_connected(central, False)
    bluez.catch_up()
    assert not app.manager.respond(request)
    assert error_of(answer) == "Unlikely"


def test_unanswered_requests_are_bounded(world):
    bluez, app = world.serving()
    central = bluez.connect(1)
    for _ in range(32):
        for _ in range(32):
            bluez.ask(DYNAMIC, "ReadValue", "a{sv}", central)
        bluez.catch_up()
    assert error_of(bluez.ask(DYNAMIC, "ReadValue", "a{sv}", central)) == "Unlikely"
    assert app.expect(nigh.PeripheralError).status == nigh.Status.FULL
    assert len(app.unclaimed) == 1024
    assert bluez.ask(FIXED, "ReadValue", "a{sv}", central).result() == [b"fixed"]
    bluez.set_connected(central, False)
    bluez.catch_up()
    assert not app.manager.respond(app.unclaimed.pop())
    app.unclaimed.clear()
    assert_still_serves(bluez, app, bluez.connect(2))


@pytest.mark.long
def test_a_flood_of_writes_that_nobody_reads_is_bounded_and_reported(world):
    bluez, app = world.serving()
    central = bluez.connect(1)
    accepted = 0
    with pytest.raises(BusError, match="too many"):
        while accepted < 100_000:
            bluez.ask(COMMANDS, "WriteValue", "aya{sv}", b"%d" % accepted, central).result()
            accepted += 1
    assert app.expect(nigh.PeripheralError).status == nigh.Status.FULL
    assert [event.value for event in app.unclaimed] == [b"%d" % n for n in range(accepted)]
    assert_still_serves(bluez, app, central)
