"""States, authorization, the choice of adapter and the power alert."""

import sys
from pathlib import Path

import pytest

import nigh
from nigh import PeripheralAuthorization, PeripheralState
from support import wait_until

from .application import FIXED, SERVICE, Application, sample_service

CHILD = sys.executable, Path(__file__).with_name("child.py")


@pytest.mark.parametrize(
    ("choice", "number"), [(None, 0), ("hci1", 1), ("HCI2", 2), ("00:aa:00:00:00:02", 1)]
)
def test_the_chosen_adapter_alone_is_used(rig, choice, number):
    app, chosen = Application(rig, choice), rig.adapters[number]
    status = app.await_state("POWERED_ON")
    assert status == app.manager.status
    assert (status.adapter, status.address) == (chosen.name, chosen.address)
    assert status.authorization == app.manager.authorization == PeripheralAuthorization.AUTHORIZED
    assert status.can_update_chosen_centrals == (rig.version == "5.82")
    app.publish(sample_service())
    app.advertise()
    for adapter in rig.adapters:
        assert adapter.advertisements == (SERVICE in adapter.get("UUIDs")) == (adapter is chosen)


def test_a_missing_adapter_is_named_and_no_other_takes_its_place(rig):
    assert "hci7" in Application(rig, "hci7").await_state("UNSUPPORTED").reason


def test_a_malformed_adapter_is_refused(rig):
    with pytest.raises(nigh.InvalidArgumentError, match="adapter"):
        Application(rig, "hci0/../hci1")


def test_with_no_choice_a_powered_adapter_is_preferred(rig):
    rig.adapters[0].power(False)
    assert Application(rig, None).await_state("POWERED_ON").adapter == "hci1"


def test_power_is_followed_and_needed(rig, app):
    alerted = Application(rig, show_power_alert=True).ready()
    rig.adapters[0].power(False)
    assert "hci0" in app.await_state("POWERED_OFF").reason
    assert app.manager.state == PeripheralState.POWERED_OFF
    with pytest.raises(nigh.InvalidStateError, match="off"):
        app.manager.add_service(sample_service())
    with pytest.raises(nigh.InvalidStateError, match="off"):
        app.manager.start_advertising(nigh.AdvertisementData("name"))
    assert "power on" in alerted.expect(nigh.PowerAlert).message
    assert not rig.adapters[0].get("Powered")

    rig.adapters[0].power(True)
    app.ready()
    assert (app.manager.services, app.manager.is_advertising) == ([], False)
    assert app.take(nigh.PowerAlert) == []


@pytest.mark.parametrize("is_blocked_first", [True, False])
def test_the_alert_for_a_blocked_adapter_says_how_to_unblock_it(rig, is_blocked_first):
    adapter = rig.adapters[0]
    if is_blocked_first:
        adapter.block(True)
        wait_until(lambda: not adapter.get("Powered"), "the power to go")
    app = Application(rig, show_power_alert=True)
    if not is_blocked_first:
        app.ready()
        adapter.block(True)
    assert "rfkill unblock" in app.expect(nigh.PowerAlert).message
    adapter.block(False)
    adapter.power(True)
    app.ready()


def test_with_no_daemon_the_state_is_unsupported_until_it_starts(rig):
    rig.daemon.stop()
    app = Application(rig)
    assert "bluetoothd" in app.await_state("UNSUPPORTED").reason
    rig.daemon.start()
    app.ready().publish(sample_service())


def test_with_no_bus_the_state_is_unsupported_from_the_start(rig, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/run/no-such-bus")
    first = Application(rig).expect(nigh.PeripheralStatus)
    assert first.state == PeripheralState.UNSUPPORTED
    assert "bus" in first.reason.lower()


@pytest.mark.long
@pytest.mark.unplugs
def test_with_no_adapter_the_state_is_unsupported_until_one_is_plugged_in(rig):
    for adapter in rig.adapters:
        adapter.unplug()
    wait_until(lambda: rig.adapters[-1].path not in rig.bus.objects(), "bluetoothd to notice")
    app = Application(rig, None)
    assert "adapter" in app.await_state("UNSUPPORTED").reason
    rig.adapters[0].plug()
    app.ready()


@pytest.mark.quick_on("5.66")
def test_a_user_whom_the_bus_policy_denies_is_unauthorized(rig, spawn, unprivileged):
    policy = Path("/usr/share/dbus-1/system.d/zz-deny.conf")
    rule = '<policy user="nobody"><deny send_destination="org.bluez"/></policy>'
    policy.write_text(f"<busconfig>{rule}</busconfig>")
    rig.callback(rig.bus.ask_the_bus, "ReloadConfig")
    rig.callback(policy.unlink)
    rig.bus.ask_the_bus("ReloadConfig")
    status = spawn(*unprivileged, *CHILD).expect_json(event="UNAUTHORIZED")
    assert status["authorization"] == "DENIED"
    assert "policy" in status["reason"]


@pytest.mark.quick_on("5.82")
def test_an_ordinary_user_can_do_all_but_set_the_latency(rig, spawn, unprivileged):
    child = spawn(*unprivileged, *CHILD)
    psm = child.expect_json(event="published")["psm"]
    child.expect_json(event="advertising", ok=True)
    central = rig.bumble().connect(rig.adapters[0].address)
    central.discover("AD00")
    assert central.read("AD01") == b"from the child"
    updates = central.subscribe("AD01")
    refusal = child.expect_json(event="refused", error="PermissionDeniedError")
    assert "CAP_NET_RAW" in refusal["message"]
    channel, received = central.open_channel(psm)
    rig.call(channel.write, b"quiet")
    wait_until(lambda: (updates, received) == ([b"welcome"], [b"QUIET"]), "both answers")
    assert child.errors == []


def test_a_peripheral_never_scans(rig):
    inquiry, legacy_scan, extended_scan, advertise = 0x0401, 0x200C, 0x2042, 0x2039
    capture, adapter = rig.capture(), rig.adapters[0]
    app = Application(rig).ready()
    app.publish(sample_service())
    assert app.connect().read(FIXED) == b"fixed"
    assert capture.commands(adapter, advertise)
    assert capture.commands(adapter, inquiry) == []
    for scan in (legacy_scan, extended_scan):
        assert not any(parameters[0] for parameters in capture.commands(adapter, scan))
    assert not adapter.get("Discoverable")
