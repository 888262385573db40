"""Bluetooth goes away and returns, with no call from the application."""

import pytest

import nigh

from .party import BLE, GATT, Party

LAN = nigh.Medium.LAN


def restart(rig):
    rig.daemon.stop()
    return rig.daemon.start


def crash(rig):
    rig.daemon.kill()
    return rig.daemon.start


def replug(rig):
    for adapter in rig.adapters[:2]:
        adapter.unplug()
    return lambda: [adapter.plug() for adapter in rig.adapters[:2]]


def power_off(rig):
    for adapter in rig.adapters[:2]:
        adapter.power(False)
    return lambda: [adapter.power(True) for adapter in rig.adapters[:2]]


def heard_on(mediums):
    return lambda event: event.peer.mediums == mediums


@pytest.mark.parametrize(
    "outage",
    [restart, *(pytest.param(each, marks=pytest.mark.long) for each in (crash, replug, power_off))],
)
@pytest.mark.unplugs
def test_everything_returns_while_the_lan_carries_on(rig, outage):
    host, guest = Party(rig, 0, LAN | BLE).advertise(), Party(rig, 1, LAN | BLE).discover()
    peer = guest.expect(nigh.PeerFound | nigh.PeerUpdated, heard_on(LAN | BLE)).peer
    assert guest.connect(host, peer)[0].medium == LAN
    guest.unclaimed.clear()

    recover = outage(rig)
    for party in host, guest:
        party.expect(nigh.MediumError, medium=BLE, status=nigh.Status.UNAVAILABLE)
    guest.expect(nigh.PeerUpdated, heard_on(LAN))
    guest.tell(host, peer)

    recover()
    host.await_advertising()
    guest.expect(nigh.PeerUpdated, heard_on(LAN | BLE))
    guest.tell(host, peer)
    assert guest.seen(nigh.PeerFound | nigh.PeerLost | nigh.Ended) == []


@pytest.mark.long
@pytest.mark.parametrize("medium", [BLE, GATT], ids=["l2cap", "gatt"])
@pytest.mark.parametrize("outage", [restart, replug])
@pytest.mark.unplugs
def test_a_lost_link_is_reported_and_can_be_made_again(rig, guest, medium, outage):
    host = Party(rig, mediums=medium).advertise()
    there, back = guest.connect(host)
    recover = outage(rig)
    guest.expect(nigh.Disconnected, peer=there.peer, reason=nigh.Reason.LOST)
    host.expect(nigh.Disconnected, peer=back.peer, reason=nigh.Reason.LOST)
    guest.expect(nigh.PeerLost)

    recover()
    there, _ = guest.connect(host.await_advertising())
    assert there.medium == medium
    guest.tell(host, there.peer)


@pytest.mark.long
def test_it_starts_once_the_adapter_is_switched_on(rig):
    recover = power_off(rig)
    host, guest = Party(rig), Party(rig, 1).discover()
    host.manager.start_advertising("host")
    for party in host, guest:
        assert party.adapter.name in party.expect(nigh.MediumError).message
    recover()
    guest.find(host.await_advertising().endpoint)


@pytest.mark.long
@pytest.mark.parametrize("medium", [BLE, GATT], ids=["l2cap", "gatt"])
def test_going_out_of_range_ends_the_connection_on_both_sides(rig, guest, medium):
    host = Party(rig, mediums=medium).advertise()
    there, _ = guest.connect(host)
    host.adapter.cut_links()
    for party in host, guest:
        party.expect(nigh.Disconnected, reason=nigh.Reason.LOST, patience=15)
    guest.tell(host, guest.connect(host, there.peer)[0].peer)
