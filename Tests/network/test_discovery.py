"""Finding and losing peers, their names, and packets that are not what they should be."""

import random
import re

import pytest

import nigh
from support import PATIENCE_S, wait_until

from .devices import SERVICE, Device, now
from .mdns_tools import GROUP, announcement, group_socket, next_response


def test_a_peer_on_two_links_is_found_once_and_lost_once_within_2_s(network):
    first, second = network.pair()
    network.link(first, second, "eth1", "198.51.100")
    watcher = Device(second).discover()
    peer = Device(first).advertise()
    watcher.find(peer)
    stopped = peer.call("stop_advertising")
    assert watcher.wait("PeerLost")["time"] - stopped < 2

    peer.advertise()
    watcher.wait("PeerFound", count=2)
    assert watcher.listed() == [peer.endpoint]
    watcher.connect(peer)
    peer.process.close_stdin()
    watcher.wait("PeerLost", count=2)
    kinds = [event["event"] for event in watcher.events("PeerFound", "PeerLost")]
    assert kinds == ["PeerFound", "PeerLost"] * 2


def test_a_silent_peer_is_lost_when_its_records_expire(network):
    host, neighbour = network.pair()
    watcher = Device(host).discover()
    with group_socket(neighbour) as member:
        sent = now()
        member.sendto(announcement("GONE", 4000, [neighbour.address], ttl=1), GROUP)
    assert watcher.wait("PeerLost", endpoint="GONE")["time"] - sent >= 1


@pytest.mark.long
def test_a_killed_peer_is_lost_within_two_minutes_and_a_live_one_never(network):
    host, neighbour = network.pair()
    alive, doomed = Device(neighbour, "alive").advertise(), Device(neighbour, "doomed").advertise()
    watcher = Device(host).discover()
    watcher.find(alive), watcher.find(doomed)
    doomed.process.kill()
    killed = now()
    assert watcher.wait("PeerLost", timeout=150)["time"] - killed < 121
    watcher.connect(alive)
    assert [event["endpoint"] for event in watcher.events("PeerLost")] == [doomed.endpoint]


def test_killed_peers_go_early_after_a_failed_call_or_a_restart(network):
    host, neighbour = network.pair()
    called, restarted, namesake = (
        Device(neighbour, name).advertise() for name in ("called", "twin", "twin")
    )
    watcher = Device(host).discover()
    wait_until(lambda: len(watcher.listed()) == 3, "all three")
    called.process.kill()
    restarted.process.kill()
    watcher.call("request", called.endpoint)
    assert watcher.wait("ConnectionFailed")["reason"] == "UNREACHABLE"
    successor = Device(neighbour, "twin").advertise()

    watcher.wait("PeerLost", count=2)
    assert watcher.listed() == sorted([namesake.endpoint, successor.endpoint])


def test_a_name_arrives_intact_and_stays_out_of_the_host_label(network):
    name = "Zoë's 厨房.local 🍳"
    host, neighbour = network.pair()
    with group_socket(neighbour) as member:
        peer = Device(host, name).advertise()
        (label,) = {record.server for record in next_response(member) if hasattr(record, "server")}
    assert re.fullmatch(r"nigh-[0-9a-f]{16}\.local\.", label)
    assert Device(neighbour).discover().find(peer)["name"] == name


def test_malformed_packets_are_dropped(network):
    host, neighbour = network.pair()
    target = Device(host).advertise().discover()
    whole = announcement("CUT1", 4000, [neighbour.address])
    header = bytes.fromhex("0000 8400 0000 0001 0000 0000")
    noise = random.Random(1)
    packets = [
        *(whole[:length] for length in range(len(whole))),
        header + b"\xc0\x0c",
        header + (b"\x3f" + b"a" * 63) * 5 + b"\0",
        header[:4] + b"\xff" * 8,
        whole + bytes(9000),
        *(header + noise.randbytes(noise.randrange(10)) for _ in range(20)),
    ]

    def dropped():
        return sum("dropped an mDNS packet" in line for line in target.process.errors)

    with group_socket(neighbour) as member:
        for count, packet in enumerate(packets, 1):
            member.sendto(packet, GROUP)
            # In batches, so that the socket's queue cannot overflow.
            if count % 25 == 0 or count == len(packets):
                wait_until(lambda count=count: dropped() == count, "the drops")
        member.sendto(announcement("GOOD", 4000, [neighbour.address]), GROUP)
    target.wait("PeerFound")
    assert target.listed() == ["GOOD"]
    Device(neighbour).discover().connect(target)


def test_eight_peers_that_invite_on_sight_connect_once_per_pair(network):
    hosts = [network.host() for _ in range(8)]
    network.bridge(*hosts)
    check_mesh([Device(host, "same name", invites=True) for host in hosts])


def test_two_processes_on_a_host_with_only_loopback_connect_once(network):
    host = network.host()
    check_mesh([Device(host, invites=True), Device(host, invites=True)])


def check_mesh(devices):
    for device in devices:
        device.discover().call("advertise")
    for device in devices:
        device.endpoint = device.wait("Advertising")["endpoint"]
        device.wait("Connected", count=len(devices) - 1)
    for device in devices:
        device.call("send", "hello")
    for device in devices:
        device.wait("Message", count=len(devices) - 1)
        others = [other for other in devices if other is not device]
        connected = sorted(event["endpoint"] for event in device.events("Connected"))
        assert connected == sorted(other.endpoint for other in others)
        assert not device.events("ConnectionFailed", "Disconnected", "PeerLost")
        for other in others:
            (mine,) = device.events("Verify", endpoint=other.endpoint)
            (theirs,) = other.events("Verify", endpoint=device.endpoint)
            assert mine["raw_token"] == theirs["raw_token"]


def test_two_contexts_in_one_process_see_each_other():
    with nigh.ConnectionManager(SERVICE) as first, nigh.ConnectionManager(SERVICE) as second:
        for manager, name in ((first, "first"), (second, "second")):
            manager.start_advertising(name)
            manager.start_discovery()
        for manager, name in ((first, "second"), (second, "first")):
            events = manager.events(PATIENCE_S)
            assert next(e for e in events if isinstance(e, nigh.PeerFound)).peer.name == name
