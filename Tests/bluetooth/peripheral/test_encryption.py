"""Attributes that need encryption, bonded centrals, and pairing that nobody asked for."""

import logging

import pytest

import nigh
from nigh import AttributePermissions as May
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTDescriptor, GATTService
from support import wait_until
from support.bluetooth import AttError

from .application import DYNAMIC, FIXED, NOTIFIED, SERVICE, Application, sample_service

PAIRING_CHANNEL = 6
NEEDS_PAIRING = "0x05|0x0f"


def test_protected_attributes_open_only_after_pairing(rig, app):
    hint = GATTDescriptor(0x2901, b"hint", May.READ_ENCRYPTION_REQUIRED)
    secret = GATTCharacteristic(0xA001, Can.READ, b"secret", May.READ_ENCRYPTION_REQUIRED, [hint])
    switch = GATTCharacteristic(0xA002, Can.WRITE, permissions=May.WRITE_ENCRYPTION_REQUIRED)
    feed = GATTCharacteristic(0xA003, Can.NOTIFY_ENCRYPTION_REQUIRED)
    alarm = GATTCharacteristic(0xA004, Can.INDICATE_ENCRYPTION_REQUIRED)
    app.publish(GATTService(0xA000, [secret, switch, feed, alarm]))
    central = app.connect("A000")
    (descriptor,) = central.descriptors("A001")
    for attempt in (
        lambda: central.read("A001"),
        lambda: central.read(descriptor),
        lambda: central.write("A002", b"on"),
        lambda: central.subscribe("A003"),
        lambda: central.subscribe("A004"),
    ):
        with pytest.raises(AttError, match=NEEDS_PAIRING):
            attempt()
    central.write("A002", b"by command", response=False)
    assert app.take((nigh.ATTRequest, nigh.Subscribed)) == []

    rig.agent()
    central.pair()
    assert (central.read("A001"), central.read(descriptor)) == (b"secret", b"hint")
    writing = central.start_write("A002", b"on")
    request = app.expect(nigh.WriteRequest)
    assert request.value == b"on"
    app.manager.respond(request)
    writing()
    for characteristic in (feed, alarm):
        updates, _ = app.subscribe(central, characteristic.uuid)
        app.manager.update_value(characteristic, b"news")
        wait_until(lambda updates=updates: updates == [b"news"], "the update")


def bond_and_leave(rig, app):
    """A bonded subscriber that has disconnected."""
    rig.agent()
    central = app.connect()
    central.pair()
    app.subscribe(central)
    central.disconnect()
    app.expect(nigh.Unsubscribed)
    return central


def come_back(rig, app, central):
    app.connect(service=None, central=central)
    rig.run(central.connection.encrypt())
    central.discover(SERVICE)
    return central.subscribe(NOTIFIED)


def test_a_bonded_central_is_a_subscriber_again_when_it_returns(rig, app, service):
    central = bond_and_leave(rig, app)
    assert app.manager.update_value(service[NOTIFIED], b"while away").recipients == 0
    updates = come_back(rig, app, central)
    assert app.expect(nigh.Subscribed).central.address == central.address
    assert app.manager.update_value(service[NOTIFIED], b"welcome back").recipients == 1
    wait_until(lambda: updates, "the update")
    assert updates == [b"welcome back"]


@pytest.mark.long
def test_a_bonded_central_that_returns_hears_nothing_meant_for_another(rig, app, service):
    bonded = bond_and_leave(rig, app)
    chosen_updates, chosen = app.subscribe(app.connect())
    overheard = come_back(rig, app, bonded)
    app.expect(nigh.Subscribed)
    try:
        app.manager.update_value(service[NOTIFIED], b"private", [chosen])
        expected = [b"private", b"public"]
    except nigh.UnsupportedError:
        assert rig.version == "5.66"
        expected = [b"public"]
    app.manager.update_value(service[NOTIFIED], b"public")
    wait_until(lambda: b"public" in overheard and b"public" in chosen_updates, "the updates")
    assert (overheard, chosen_updates) == ([b"public"], expected)


def phone(rig):
    """Like an iPhone, it lets only a paired device read its battery."""
    rig.bumble().close()
    from bumble.gatt import Characteristic, Service

    permissions = Characteristic.READABLE | Characteristic.READ_REQUIRES_AUTHENTICATION
    level = Characteristic("2A19", Characteristic.Properties.READ, permissions, b"\x50")
    return rig.bumble([Service("180F", [level])])


def use_open_attributes(app, central):
    assert app.connect(central=central).read(FIXED) == b"fixed"
    writing = central.start_write(DYNAMIC, b"x")
    app.manager.respond(app.expect(nigh.WriteRequest))
    writing()
    app.subscribe(central)


def test_open_attributes_never_ask_for_pairing(rig, app, service):
    capture, agent = rig.capture(), rig.agent()
    use_open_attributes(app, rig.bumble())
    assert (capture.sent(rig.adapters[0], PAIRING_CHANNEL), agent.prompts) == ([], [])


def test_the_prompt_that_the_battery_plugin_causes_is_explained(rig, app, service, caplog):
    caplog.set_level(logging.INFO, "nigh")
    capture = rig.capture()
    app.connect(service=None, central=phone(rig))
    wait_until(lambda: capture.sent(rig.adapters[0], PAIRING_CHANNEL), "bluetoothd to ask")
    wait_until(lambda: "ReverseServiceDiscovery" in caplog.text, "the explanation")
    assert "battery" in caplog.text


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "configuration"),
    [(["--noplugin=battery"], None), ([], "[General]\nReverseServiceDiscovery = false\n")],
)
def test_either_remedy_stops_that_prompt(rig, arguments, configuration):
    rig.daemon.restart(*arguments, configuration=configuration)
    capture, app = rig.capture(), Application(rig).ready()
    app.publish(sample_service())
    use_open_attributes(app, phone(rig))
    assert capture.sent(rig.adapters[0], PAIRING_CHANNEL) == []
