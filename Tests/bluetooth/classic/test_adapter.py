"""The adapter's name and discoverability are the user's, and the medium outlasts outages."""

import os
import signal
import sys

import pytest

import nigh
from support import wait_until

from . import stranger
from .station import SERVICE, Station, await_settings, device_name

ADVERTISE = """
import nigh, sys
manager = nigh.ConnectionManager(
    sys.argv[1], mediums=nigh.Medium.CLASSIC, adapter="hci0", state_directory=sys.argv[2]
)
manager.start_advertising("doomed")
print(type(next(iter(manager.events()))).__name__, flush=True)
input()
manager.close()
"""


@pytest.mark.parametrize(("alias", "is_discoverable"), [("", False), ("Zoë's desk", True)])
def test_both_are_put_back_by_the_time_the_manager_has_closed(
    rig, tmp_path, alias, is_discoverable
):
    adapter = rig.adapters[0]
    adapter.set("Alias", alias)
    adapter.set("Discoverable", is_discoverable)
    await_settings(adapter, alias or adapter.get("Name"), is_discoverable)
    host = Station(rig, 0, state_directory=tmp_path).advertise()
    await_settings(adapter, device_name(host.endpoint, b"host"), True)
    assert len(list(tmp_path.iterdir())) == 1
    host.manager.close()
    assert list(tmp_path.iterdir()) == []
    await_settings(adapter, alias or adapter.get("Name"), is_discoverable)
    assert adapter.get("DiscoverableTimeout") == 180


@pytest.mark.quick_on("5.82")
def test_after_a_kill_the_next_start_puts_them_back_whatever_its_medium(rig, spawn, tmp_path):
    adapter = rig.adapters[0]
    adapter.set("Alias", "desk")
    doomed = spawn(sys.executable, "-c", ADVERTISE, SERVICE, tmp_path)
    doomed.expect("Advertising")
    borrowed = adapter.get("Alias")
    Station(rig, 0, nigh.Medium.LAN, state_directory=tmp_path).manager.close()
    assert adapter.get("Alias") == borrowed != "desk"

    doomed.signal(signal.SIGKILL)
    doomed.wait()
    Station(rig, 1, nigh.Medium.LAN, state_directory=tmp_path).manager.close()
    assert list(tmp_path.iterdir()) == []
    await_settings(adapter, "desk", False)


@pytest.mark.quick_on("5.66")
def test_closing_does_not_wait_for_a_daemon_that_hangs(rig, spawn, tmp_path):
    child = spawn(sys.executable, "-c", ADVERTISE, SERVICE, tmp_path)
    child.expect("Advertising")
    daemon = rig.daemon.pid
    os.kill(daemon, signal.SIGSTOP)
    try:
        child.write_line("close")
        child.finish()
    finally:
        os.kill(daemon, signal.SIGCONT)
    Station(rig, 0, nigh.Medium.LAN, state_directory=tmp_path).manager.close()
    await_settings(rig.adapters[0], rig.adapters[0].get("Name"), False)


def test_what_a_killed_process_left_is_not_taken_for_the_users(rig):
    adapter = rig.adapters[0]
    adapter.set("Alias", device_name("DEAD", b"old"))
    adapter.set("Discoverable", True)
    Station(rig, 0).advertise().manager.close()
    await_settings(adapter, adapter.get("Name"), False)


def test_advertising_outlasts_the_timeout_and_keeps_a_name_given_meanwhile(rig):
    adapter = rig.adapters[0]
    host = Station(rig, 0).advertise()
    adapter.set("Discoverable", False)
    adapter.set("Alias", "renamed")
    await_settings(adapter, device_name(host.endpoint, b"host"), True)
    host.manager.stop_advertising()
    await_settings(adapter, "renamed", False)


def test_a_damaged_state_file_is_reported_and_nothing_is_touched(rig, tmp_path):
    adapter = rig.adapters[0]
    damaged = tmp_path / f"adapter-{adapter.address.replace(':', '').lower()}.state"
    damaged.write_text("not a state file")
    host = Station(rig, 0, state_directory=tmp_path)
    host.manager.start_advertising("host")
    assert damaged.name in host.expect(nigh.MediumError).message
    host.manager.close()
    assert damaged.read_text() == "not a state file"
    assert (adapter.get("Alias"), adapter.get("Discoverable")) == (adapter.get("Name"), False)


@pytest.mark.quick_on("5.66")
def test_by_default_classic_does_not_advertise(rig):
    host = Station(rig, 0, mediums=None)
    host.manager.start_advertising("host")
    host.expect(nigh.Advertising, lambda event: event.medium == nigh.Medium.BLE)
    assert stranger.inquire(rig.adapters[1]) == {}
    assert host.adapter.get("Alias") == host.adapter.get("Name")


@pytest.mark.long
def test_a_second_advertiser_on_an_adapter_is_told_and_gets_its_turn(rig):
    first, second = Station(rig, 0).advertise(), Station(rig, 0)
    second.manager.start_advertising("second")
    assert "another advertiser" in second.expect(nigh.MediumError).message
    first.manager.close()
    guest = Station(rig, 1).discover()
    guest.connect(second.await_advertising())
    second.manager.close()
    await_settings(second.adapter, second.adapter.get("Name"), False)


def restart(rig):
    rig.daemon.stop()
    yield
    rig.daemon.start()


def crash(rig):
    """The new daemon cannot scan until the old one's inquiry has run out."""
    rig.daemon.kill()
    yield
    rig.daemon.start()


def replug(rig):
    """Each comes back under the other's name."""
    for adapter in rig.adapters[:2]:
        adapter.unplug()
    yield
    for adapter in reversed(rig.adapters[:2]):
        adapter.plug()


def power_cycle(rig):
    for adapter in rig.adapters[:2]:
        adapter.power(False)
    yield
    for adapter in rig.adapters[:2]:
        adapter.power(True)


@pytest.mark.parametrize(
    "outage",
    [restart, replug, *(pytest.param(x, marks=pytest.mark.long) for x in (crash, power_cycle))],
)
@pytest.mark.unplugs
def test_everything_returns_after_an_outage(rig, outage):
    rig.adapters[0].set("Alias", "desk")
    host, guest = Station(rig, 0).advertise(), Station(rig, 1).discover()
    guest.find(host.endpoint)
    for _ in outage(rig):
        guest.expect(nigh.PeerLost)
        for side in (host, guest):
            assert side.expect(nigh.MediumError).status == nigh.Status.UNAVAILABLE
    guest.tell(host, guest.connect(host.await_advertising())[0])
    host.manager.close()
    await_settings(host.adapter, "desk", False)


@pytest.mark.long
def test_the_name_is_put_back_when_a_daemon_that_was_away_returns(rig):
    host = Station(rig, 0).advertise()
    rig.daemon.stop()
    host.expect(nigh.MediumError)
    host.manager.stop_advertising()
    rig.daemon.start()
    wait_until(lambda: host.adapter.get("Alias") == host.adapter.get("Name"), "the old name")
