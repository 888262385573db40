"""The state on machines that the rig cannot imitate."""

import os
import signal

import pytest

import nigh
from nigh import PeripheralAuthorization as Authorization
from nigh import PeripheralState as State
from support import run, wait_until

from .bluez import ADAPTER, HCI0


def first_status(world):
    return world.application().expect(nigh.PeripheralStatus)


def test_with_no_bus_the_state_is_unsupported_on_return(world):
    app = world.application()
    status = app.manager.status
    assert (status.state, status.authorization) == (State.UNSUPPORTED, Authorization.NOT_DETERMINED)
    assert "no system bus" in status.reason
    assert app.expect(nigh.PeripheralStatus) == status
    with pytest.raises(nigh.InvalidStateError, match="no system bus"):
        app.manager.add_service(app.service)


def test_with_no_daemon_the_state_is_unsupported_until_it_starts(world):
    world.start_bus()
    app = world.application()
    status = app.expect(nigh.PeripheralStatus)
    assert status.state == State.UNSUPPORTED
    assert "bluetoothd is not running" in status.reason
    world.start_bluez()
    assert app.await_state("POWERED_ON").authorization == Authorization.AUTHORIZED


@pytest.mark.parametrize(
    ("traits", "reason"),
    [({"version": None}, "no Bluetooth adapter"), ({"roles": ["central"]}, "LE peripheral")],
)
def test_with_no_adapter_fit_to_be_a_peripheral_the_state_is_unsupported(world, traits, reason):
    world.start_bluez(**traits)
    status = first_status(world)
    assert (status.state, status.authorization) == (State.UNSUPPORTED, Authorization.AUTHORIZED)
    assert reason in status.reason


def test_a_policy_that_denies_access_makes_it_unauthorized(world):
    world.start_bus('<deny send_destination="org.bluez" send_type="method_call"/>')
    world.start_bluez()
    status = first_status(world)
    assert (status.state, status.authorization) == (State.UNAUTHORIZED, Authorization.DENIED)
    assert "bluetooth group" in status.reason


def test_a_hung_daemon_is_reported_and_used_once_it_answers(world):
    bluez = world.start_bluez(held=["GetManagedObjects"])
    app = world.application()
    assert app.manager.state == State.UNKNOWN
    status = app.expect(nigh.PeripheralStatus)
    assert status.state == State.UNSUPPORTED
    assert "does not answer" in status.reason
    bluez.release()
    app.await_state("POWERED_ON")


def test_closing_returns_though_the_bus_is_frozen(world):
    _, app = world.serving()
    os.kill(world.bus.pid, signal.SIGSTOP)
    app.manager.close()
    assert app.manager.closed


def test_everything_returns_after_the_bus_itself_restarts(world):
    _, app = world.serving()
    assert app.advertise().ok
    world.bus.kill()
    app.await_state("RESETTING")
    assert not app.manager.is_advertising
    bluez = world.start_bluez()
    assert app.expect(nigh.ServiceAdded).ok
    assert app.expect(nigh.AdvertisingStarted).ok
    assert (len(bluez.applications), len(bluez.advertisements)) == (1, 1)


def test_the_power_alert_comes_only_when_asked_for(world):
    bluez = world.start_bluez()
    quiet, alerted = world.application(), world.application(show_power_alert=True)
    for is_powered, state in [(True, "POWERED_ON"), (False, "POWERED_OFF"), (True, "POWERED_ON")]:
        bluez.change(HCI0, ADAPTER, Powered=is_powered)
        quiet.await_state(state)
        alerted.await_state(state)
    assert quiet.unclaimed == []
    (alert,) = alerted.unclaimed
    assert "bluetoothctl power on" in alert.message


def test_a_hardware_switch_makes_it_restricted(world, tmp_path):
    switch = tmp_path / "bluetooth/hci0/rfkill0/hard"
    switch.parent.mkdir(parents=True)
    switch.write_text("1\n")
    # Only the tests' own mount namespace sees this.
    run("mount", "-n", "--bind", tmp_path, "/sys/class")
    world.callback(run, "umount", "-n", "--lazy", "/sys/class")
    bluez, app = world.serving()
    bluez.change(HCI0, ADAPTER, Powered=False)
    status = app.await_state("POWERED_OFF")
    assert status.authorization is Authorization.RESTRICTED
    assert "hardware switch" in status.reason
    switch.write_text("0\n")
    bluez.change(HCI0, ADAPTER, Powered=True)
    assert app.await_state("POWERED_ON").authorization is Authorization.AUTHORIZED


def test_closing_withdraws_everything(world):
    bluez, app = world.serving()
    assert app.advertise().ok
    app.manager.close()
    wait_until(lambda: not bluez.applications and not bluez.advertisements, "the withdrawal")
