"""Links that come and go, address families, VPNs, the choice of interfaces, and sleep."""

import signal
import socket
from pathlib import Path

import pytest

from support import PATIENCE_S, wait_until

from .devices import Device, now, sockets
from .mdns_tools import GROUP, addresses_in, announcement, group_socket, next_response


def sysctl(host, path, value):
    with host.entered():
        Path("/proc/sys/net", path).write_text(str(value))


def called(host):
    """The addresses, without ports, at the far end of the host's TCP connections."""
    return [remote.rpartition(":")[0] for _, remote in sockets(host, "--tcp")]


def test_a_link_that_appears_is_used_within_5_s_and_its_peers_go_with_it(network):
    first, second = network.host(), network.host()
    peer, watcher = Device(first).advertise(), Device(second).discover()
    network.link(first, second)
    linked = now()
    assert watcher.find(peer)["time"] - linked < 5
    first.ip("link delete eth0")
    watcher.wait("PeerLost")
    assert not peer.events("MediumError") + watcher.events("MediumError")


def test_peers_on_each_link_are_found_without_a_default_route(network):
    hub, wired = network.pair()
    phone = network.host()
    network.link(hub, phone, "hotspot0", "198.51.100")
    watcher = Device(hub).discover()
    peers = [Device(wired), Device(phone)]
    for peer in peers:
        peer.call("advertise")
    for peer in peers:
        peer.endpoint = peer.wait("Advertising")["endpoint"]
        watcher.connect(peer)
    assert sorted(called(hub)) == [wired.address, phone.address]


def test_with_a_vpn_and_a_container_bridge_each_link_keeps_to_itself(network):
    laptop, neighbour = network.pair()
    gateway = network.host()
    network.link(laptop, gateway, "vpn0", "198.51.100")
    laptop.ip(
        "link add docker0 type bridge",
        "address add 203.0.113.1/24 dev docker0",
        "link add veth0 master docker0 up type veth peer name veth1",
        "link set veth1 up",
        "link set docker0 up",
        "route add default via 198.51.100.2",
        # As with a VPN that takes the local network's range too.
        "route add 192.0.2.0/25 via 198.51.100.2",
    )
    with group_socket(neighbour) as home, group_socket(gateway) as tunnel:
        device = Device(laptop).advertise().discover()
        assert addresses_in(next_response(home)) == {"192.0.2.1", laptop.link_local("eth0")}
        assert addresses_in(next_response(tunnel)) == {"198.51.100.1", laptop.link_local("vpn0")}
    device.connect(Device(neighbour).advertise())
    assert called(laptop) == [neighbour.address]


def test_an_excluded_interface_is_neither_heard_nor_answered_nor_used(network):
    hub, inside = network.pair()
    outside = network.host()
    network.link(hub, outside, "eth1", "198.51.100")
    outside.ip("route add default via 198.51.100.1")
    stranger = Device(outside, port=4000).discover()
    stranger.call("advertise")
    device = Device(hub, port=4000, interfaces=["eth*", "!eth1"]).advertise().discover()
    stranger.wait("Advertising")
    Device(inside).discover().connect(device)

    for address in ("198.51.100.1", "192.0.2.1"):
        stranger.fail_to_connect(f"{address}:4000")
    device.wait_for_log("eth1 is not among the chosen interfaces")
    assert "chosen interfaces" in device.fail_to_connect("198.51.100.2:4000")["message"]
    assert device.listed() == stranger.listed() == []
    assert len(device.events("Request")) == 1


def test_with_only_loopback_chosen_nothing_touches_the_link(network):
    host, neighbour = network.pair()
    with group_socket(neighbour) as member:
        device = Device(host, interfaces="lo").advertise()
        caller = Device(host, interfaces="lo").discover()
        caller.connect(device)
        assert caller.fail_to_connect(f"{neighbour.address}:4000")["reason"] == "UNREACHABLE"
        member.setblocking(False)
        with pytest.raises(BlockingIOError):
            member.recv(9000)
    listening = [local for local, _ in sockets(host, "--tcp", "--listening")]
    assert listening == [f"127.0.0.1:{device.port}", f"[::1]:{device.port}"]


def test_a_chosen_interface_may_come_later(network):
    first, second = network.host(), network.host()
    device = Device(first, interfaces="wlan0").advertise()
    problem = device.wait("MediumError", status="UNAVAILABLE")
    assert 'matches "wlan0"' in problem["message"] and '"lo"' in problem["message"]
    network.link(first, second, "wlan0")
    Device(second).discover().connect(device)
    assert len(device.events("Advertising")) == 1


def test_a_dead_first_address_costs_under_2_s(network):
    host, neighbour = network.pair()
    caller = Device(host).discover()
    with neighbour.entered():
        server = socket.create_server(("", 4000))
    with server, group_socket(neighbour) as member:
        server.settimeout(PATIENCE_S)
        member.sendto(announcement("DEAD", 4000, ["192.0.2.99", neighbour.address]), GROUP)
        began = caller.call("request", caller.wait("PeerFound")["endpoint"])
        server.accept()[0].close()
        assert now() - began < 2
    assert "192.0.2.99" in host.ip("neighbour show")


def test_ipv6_link_local_alone_works_once_duplicate_detection_ends(network):
    first, second = network.host(), network.host()
    decoy = network.host()
    network.link(second, decoy, "decoy0", None)
    peer, caller = Device(first).advertise(), Device(second).discover()
    for host in (first, second):
        sysctl(host, "ipv6/conf/default/accept_dad", 1)
    network.link(first, second, subnet=None)
    caller.connect(peer)
    assert called(second) == [f"[{first.link_local()}]"]
    Device(second).connect(peer, f"[{first.link_local()}%eth0]:{peer.port}")
    assert not peer.events("MediumError") + caller.events("MediumError")


def test_ipv6_may_be_off(network):
    first, second = network.host(), network.host()
    for host in (first, second):
        sysctl(host, "ipv6/conf/all/disable_ipv6", 1)
    network.link(first, second)
    local = Device(first, interfaces="lo")
    local.call("advertise")
    peer, caller = Device(first).advertise(), Device(second).discover()
    caller.connect(peer)
    local.wait("Advertising")
    assert not [event for each in (peer, caller, local) for event in each.events("MediumError")]


def test_more_links_than_one_socket_may_join_work_and_too_many_are_reported(network):
    hub, last = network.host(), network.host()

    def add_pairs(numbers):
        for number in numbers:
            yield f"link add a{number} up type veth peer name b{number}"
            yield f"link set b{number} up"
            yield f"address add 203.0.113.{number + 1}/32 dev a{number}"

    hub.ip(*add_pairs(range(25)))
    network.link(hub, last)
    device = Device(hub).advertise()
    watcher = Device(last).discover()
    watcher.connect(device)
    assert not device.events("MediumError")

    hub.ip(*add_pairs(range(25, 35)))
    assert "only 64 of" in device.wait("MediumError", status="EXHAUSTED")["message"]
    Device(last).discover().find(device)
    assert len(device.events("Advertising")) == 1


@pytest.mark.parametrize("changes", [0, 3000], ids=["quietly", "past an overflow of netlink"])
def test_a_frozen_device_wakes_with_a_new_address_and_is_back_within_5_s(network, changes):
    laptop, neighbour = network.pair()
    sleeper = Device(laptop, "laptop").advertise().discover()
    sleeper.process.signal(signal.SIGSTOP)
    laptop.ip(
        *(f"link set lo mtu {60000 + number}" for number in range(changes)),
        "link set eth0 down",
        "address flush dev eth0",
    )
    awake = Device(neighbour, "desk").advertise().discover()
    laptop.ip("address add 192.0.2.77/24 dev eth0", "link set eth0 up")
    sleeper.process.signal(signal.SIGCONT)
    woke = now()

    assert sleeper.find(awake)["time"] - woke < 5
    assert awake.find(sleeper)["time"] - woke < 5
    awake.connect(sleeper)
    assert called(neighbour) == ["192.0.2.77"]
    if changes:
        sleeper.wait_for_log("missed some interface changes")


def test_a_link_that_was_down_unnoticed_is_announced_on_again(network):
    laptop, neighbour = network.pair()
    sysctl(laptop, "ipv6/conf/all/disable_ipv6", 1)
    sleeper = Device(laptop).advertise()
    sleeper.process.signal(signal.SIGSTOP)
    laptop.ip("link set eth0 down", "link set eth0 up")
    sleeper.process.signal(signal.SIGCONT)
    wait_until(
        lambda: sum("using the interface eth0" in line for line in sleeper.process.errors) > 1,
        "eth0 to be taken up afresh",
    )
    Device(neighbour).discover().connect(sleeper)
