"""One peer on the LAN and on Bluetooth at once, and the move from one to the other."""

import hashlib

import pytest

import nigh
from nigh import Medium

from .sides import connect, content, lay_cable, meet, received_over_lan

BOTH = Medium.LAN | Medium.BLE
long = pytest.mark.long


def exchange(first, second):
    for sender, receiver in ((first, second), (second, first)):
        sender.manager.send_bytes(sender.peer, b"still here")
        receiver.expect(nigh.Message, data=b"still here")


def heard_on(mediums):
    return lambda event: event.peer.mediums == mediums


@pytest.mark.quick_on("5.66")
def test_a_peer_on_both_is_one_entry_and_is_called_over_the_lan(start, network, hosts):
    network.link(*hosts)
    callee, caller = start(0), start(1)
    callee.call("start_advertising", "callee")
    caller.call("start_discovery")
    found = caller.expect(nigh.PeerEvent, heard_on(BOTH)).peer
    assert found.name == "callee"
    assert connect(caller, callee, found) == Medium.LAN

    hosts[1].ip("link set eth0 down")
    on_ble = caller.expect(nigh.PeerUpdated, heard_on(Medium.BLE)).peer
    assert (on_ble, on_ble.signal_strength) == (found, -50)
    assert caller.count(nigh.PeerLost) == 0

    callee.call("stop_advertising")
    assert caller.expect(nigh.PeerLost).peer == found
    assert (caller.count(nigh.PeerFound), caller.count(nigh.PeerLost)) == (1, 1)


@pytest.mark.parametrize(
    ("medium", "extensions"),
    [
        pytest.param(Medium.BLE, True, marks=pytest.mark.quick_on("5.82")),
        pytest.param(Medium.BLE, False, marks=long),
        pytest.param(Medium.BLE_GATT, True, marks=long),
        pytest.param(Medium.CLASSIC, True, marks=long),
    ],
)
def test_files_that_start_on_bluetooth_end_on_the_lan(
    rig, start, network, hosts, tmp_path, medium, extensions
):
    # At a radio's speed half of it takes over 15 s, however fast this machine is.
    rig.adapters[0].limit_speed()
    size = 4 << 20
    file = tmp_path / "film.bin"
    file.write_bytes(data := content(size))
    plug_in = lay_cable(network, *hosts)
    sides = [start(n, mediums=Medium.LAN | medium, extensions=extensions) for n in (0, 1)]
    assert meet(sides[1], sides[0]) == medium
    sides[0].call("stop_advertising")
    for side in sides:
        side.manager.send_file(side.peer, file)
    for side in sides:
        side.manager.receive_into_directory(side.expect(nigh.Offer), tmp_path)
    for side in sides:
        side.expect(nigh.Progress, lambda event: event.incoming and event.done > 10_000)
        assert side.manager.medium(side.peer) == medium

    plug_in()
    for side in sides:
        side.expect(nigh.MediumChanged, medium=Medium.LAN)
        assert side.count(nigh.Received) == 0
        saved = side.expect(nigh.Received).path.read_bytes()
        assert hashlib.sha256(saved).digest() == hashlib.sha256(data).digest()
        assert side.manager.medium(side.peer) == Medium.LAN
        assert received_over_lan(side.host) > size / 2


@long
def test_bluetooth_may_go_once_the_connection_has_moved(rig, start, network, hosts):
    plug_in = lay_cable(network, *hosts)
    callee, caller = start(0, mediums=BOTH, port=4000), start(1, mediums=BOTH)
    assert meet(caller, callee) == Medium.BLE
    plug_in()
    for side in (caller, callee):
        side.expect(nigh.MediumChanged, medium=Medium.LAN)
    assert "192.0.2.1:4000" in hosts[1].run("ss", "-tnH", "state", "established")
    rig.daemon.stop()
    callee.expect(nigh.MediumError, medium=Medium.BLE)
    exchange(caller, callee)


@long
def test_a_lan_that_drops_calls_falls_back_and_is_moved_to_once_it_works(start, network, hosts):
    network.link(*hosts)
    hosts[0].ip("link set eth0 addrgenmode none", "address flush dev eth0 scope link")
    callee, caller = start(0, mediums=BOTH), start(1, mediums=BOTH)
    callee.call("start_advertising", "callee")
    caller.call("start_discovery")
    found = caller.expect(nigh.PeerEvent, heard_on(BOTH)).peer
    caller.call("stop_discovery")
    hosts[1].ip("neighbour replace 192.0.2.1 lladdr 02:00:00:00:00:99 dev eth0 nud permanent")
    assert connect(caller, callee, found) == Medium.BLE
    exchange(caller, callee)
    assert caller.manager.medium(caller.peer) == Medium.BLE

    hosts[1].ip("neighbour delete 192.0.2.1 dev eth0")
    for side in (caller, callee):
        side.expect(nigh.MediumChanged, medium=Medium.LAN)
    exchange(caller, callee)


@long
@pytest.mark.parametrize("restricted", [0, 1], ids=["host", "joiner"])
def test_an_excluded_interface_is_not_moved_to(start, network, hosts, restricted):
    network.link(*hosts)
    sides = [
        start(n, mediums=BOTH, interfaces="!eth0" if n == restricted else None) for n in (0, 1)
    ]
    assert meet(sides[1], sides[0]) == Medium.BLE
    exchange(*sides)

    network.link(*hosts, name="eth1", subnet="198.51.100")
    for side in sides:
        side.expect(nigh.MediumChanged, medium=Medium.LAN)
    connections = hosts[1].run("ss", "-tnH", "state", "established")
    assert "198.51.100.1:" in connections
    assert "192.0.2." not in connections


@long
def test_by_default_a_classic_peer_is_found_and_the_adapter_keeps_its_name(rig, start):
    before = rig.adapters[1].get("Alias")
    callee, caller = start(0, mediums=Medium.CLASSIC), start(1)
    caller.call("start_advertising", "caller")
    assert meet(caller, callee) == Medium.CLASSIC
    assert (rig.adapters[1].get("Alias"), rig.adapters[1].get("Discoverable")) == (before, False)
