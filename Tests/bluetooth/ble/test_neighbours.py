"""nigh meets nigh, and shares the adapter with others."""

import random
import signal

import pytest

import nigh
from support import wait_until

from .party import BLE, GATT, NIGH, SERVICE, Party

SCAN_ENABLE, INQUIRY, CLASSIC_CONNECT, PAIRING_CHANNEL = 0x2042, 0x0401, 0x0405, 6
BOTH = pytest.mark.parametrize("medium", [BLE, GATT], ids=["l2cap", "gatt"])


def is_linked(adapter):
    return any(device["Connected"] for device in adapter.devices().values())


def start_peripheral(rig, adapter):
    peripheral = rig.enter_context(nigh.PeripheralManager(adapter.name))
    events = peripheral.events(30)
    next(each for each in events if getattr(each, "state", 0) == nigh.PeripheralState.POWERED_ON)
    value = nigh.GATTCharacteristic(0xAC01, nigh.CharacteristicProperties.READ, b"beside")
    peripheral.add_service(nigh.GATTService(0xAC00, [value]))
    peripheral.start_advertising(nigh.AdvertisementData("beside", [0xAC00]))
    assert next(each for each in events if isinstance(each, nigh.AdvertisingStarted)).ok
    return peripheral


def test_only_a_discoverer_scans_and_nobody_pairs_or_leaves_le(rig):
    capture, agent = rig.capture(), rig.agent()
    # Its advertisements then carry flags, which show that it is dual-mode.
    rig.adapters[0].set("Discoverable", True)
    host, guest = Party(rig).advertise(), Party(rig, 1, GATT)
    assert not guest.adapter.get("Discovering")
    peer = guest.discover().find(host.endpoint)
    assert (peer.name, peer.signal_strength) == ("host", -50)
    guest.manager.stop_discovery()
    wait_until(lambda: not guest.adapter.get("Discovering"), "the scan to end")

    there, back = guest.connect(host, peer)
    assert there.medium == back.medium == GATT
    guest.tell(host, peer)
    assert not any(enable[0] for enable in capture.commands(host.adapter, SCAN_ENABLE))
    assert agent.prompts == []
    for adapter in host.adapter, guest.adapter:
        assert (
            capture.commands(adapter, INQUIRY) == capture.commands(adapter, CLASSIC_CONNECT) == []
        )
        assert capture.sent(adapter, PAIRING_CHANNEL) == []


@pytest.mark.long
@BOTH
def test_a_host_stays_findable_and_no_radio_link_is_left(rig, medium):
    host = Party(rig, mediums=medium).advertise()
    first, second = Party(rig, 1).discover(), Party(rig, 2)
    there, back = first.connect(host)
    assert there.medium == back.medium == medium
    peer = second.discover().find(host.endpoint)
    host.tell(first, back.peer)

    first.manager.disconnect(there.peer)
    assert host.expect(nigh.Disconnected).reason == nigh.Reason.LEFT
    second.tell(host, second.connect(host, peer)[0].peer)
    second.manager.close()
    wait_until(lambda: not is_linked(host.adapter), "the radio links to end")


@pytest.mark.long
@BOTH
def test_a_receiver_that_waits_loses_nothing(rig, medium, tmp_path):
    host, guest = Party(rig, mediums=medium).advertise(), Party(rig, 1).discover()
    there, back = guest.connect(host)
    guest.manager.stop_discovery()
    data = random.Random(1).randbytes(600_000 if medium == BLE else 100_000)
    (tmp_path / "data").write_bytes(data)
    guest.manager.send_file(there.peer, tmp_path / "data")
    offer = host.expect(nigh.Offer)
    host.tell(guest, back.peer, data[:50_000])
    host.manager.receive_into_directory(offer, tmp_path)
    assert host.expect(nigh.Received, patience=120).path.read_bytes() == data


@pytest.mark.long
@BOTH
def test_two_peers_that_hear_each_other_at_once_take_turns(rig, medium):
    first, second = (Party(rig, number, medium).advertise() for number in (0, 1))
    first.discover()
    # If both called, neither would advertise for 20 s.
    second.discover().find(first.endpoint, patience=15)
    first.find(second.endpoint, patience=15)


@pytest.mark.long
@BOTH
def test_two_peers_that_dial_each_other_get_one_connection(rig, medium):
    parties = [Party(rig, number, medium).advertise().discover() for number in (0, 1)]
    peers = [
        party.find(other.endpoint) for party, other in zip(parties, parties[::-1], strict=True)
    ]
    for party, peer in zip(parties, peers, strict=True):
        party.manager.request(peer, "party")
    for party in parties:
        while isinstance(question := party.expect(nigh.Question), nigh.Request):
            party.manager.accept(question)
        party.manager.accept(question)
    for party, other, peer in zip(parties, parties[::-1], peers, strict=True):
        party.expect(nigh.Connected, peer=peer)
        party.tell(other, peer)
        assert party.seen(nigh.Connected | nigh.Ended) == []


@pytest.mark.long
@BOTH
def test_services_and_processes_share_an_adapter(rig, spawn, medium):
    name = "ble" if medium == BLE else "ble-gatt"
    options = "--service", SERVICE, "--medium", name, "--adapter", "hci0", "--yes", "--json"
    child = spawn(*NIGH, "receive", "--dir", "/dev/shm", "--name", "child", *options)
    endpoint = child.expect_json(event="advertising")["endpoint"]
    twin = Party(rig, mediums=medium).advertise("twin")
    other = Party(rig, mediums=medium, service="com.example.other").advertise("other")

    guest, stranger = (
        Party(rig, 1).discover(),
        Party(rig, 1, service="com.example.other").discover(),
    )
    peer = guest.find(endpoint)
    to_twin, to_other = guest.connect(twin)[0].peer, stranger.connect(other)[0].peer
    guest.manager.request(peer, "guest")
    assert guest.confirm().code == child.expect_json(event="verify")["code"]
    guest.expect(nigh.Connected, peer=peer, medium=medium)
    guest.manager.send_bytes(peer, b"for the child")
    child.expect_json(event="received", text="for the child")
    guest.tell(twin, to_twin)
    assert guest.seen(nigh.PeerFound) == []

    # The radio link is theirs together, and outlasts the one that made it.
    guest.manager.close()
    child.expect_json(event="disconnected")
    for _ in range(10):
        stranger.tell(other, to_other, bytes(20_000))
    assert stranger.seen(nigh.PeerFound) == []


@pytest.mark.long
def test_a_peripheral_manager_works_beside_it(rig, host, guest):
    peripheral = start_peripheral(rig, host.adapter)
    peer = guest.connect(host)[0].peer
    central = rig.bumble()
    central.listen(lambda reports: any((0x09, b"beside") in each.fields for each in reports))
    central.connect(host.adapter.address).discover("ac00")
    assert central.read("ac01") == b"beside"
    peripheral.close()
    guest.tell(host, peer)
    Party(rig, 2).discover().find(host.endpoint)


@pytest.mark.long
def test_with_no_free_instance_it_says_so_and_starts_when_one_is_freed(rig):
    adapter, others = rig.adapters[0], []
    while adapter.get("SupportedInstances", "org.bluez.LEAdvertisingManager1"):
        others.append(Party(rig, service=f"com.example.{len(others)}").advertise())
    late = Party(rig)
    late.manager.start_advertising("late")
    assert "no room for another advertisement" in late.expect(nigh.MediumError).message
    others[-1].manager.close()
    Party(rig, 1).discover().find(late.await_advertising().endpoint)


@pytest.mark.long
def test_a_peer_that_stops_is_lost_once_and_may_return(host, guest):
    peer = guest.find(host.endpoint)
    host.manager.stop_advertising()
    # Silence would take 25 s.
    guest.expect(nigh.PeerLost, peer=peer, patience=12)
    peer = guest.find(host.advertise("renamed").endpoint)
    assert peer.name == "renamed"
    host.manager.close()
    guest.expect(nigh.PeerLost, peer=peer, patience=12)
    assert guest.seen(nigh.PeerFound | nigh.PeerLost) == []


@pytest.mark.long
def test_a_killed_peer_is_lost_and_a_living_one_is_not(rig, spawn, host, guest):
    living = guest.find(host.endpoint)
    # The killed peer's adapter goes on being heard.
    start_peripheral(rig, rig.adapters[2])
    options = "--service", SERVICE, "--medium", "ble", "--adapter", "hci2", "--json"
    child = spawn(*NIGH, "receive", "--dir", "/dev/shm", *options)
    killed = guest.find(child.expect_json(event="advertising")["endpoint"])
    child.signal(signal.SIGKILL)
    assert guest.expect(nigh.PeerLost, patience=60).peer == killed
    guest.connect(host, living)
    assert guest.seen(nigh.PeerFound | nigh.PeerLost) == []
