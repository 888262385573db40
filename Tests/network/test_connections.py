"""Firewalls, ports, callers from afar, and links that are slow."""

import os
import re
import resource
import socket
from pathlib import Path

from support import wait_until

from .devices import Device, firewall, sockets

NEIGHBOUR_DISCOVERY = "meta l4proto ipv6-icmp accept"


def test_dropped_tcp_times_out_within_10_s_and_one_open_port_is_enough(network):
    host, neighbour = network.pair()
    firewall(host, NEIGHBOUR_DISCOVERY, "udp dport 5353 accept", "tcp dport 4000 accept", "drop")
    blocked, caller = Device(host).advertise(), Device(neighbour).discover()
    began = caller.call("request", caller.find(blocked)["endpoint"])

    allowed = Device(host, "allowed", port=4000).advertise().discover()
    assert allowed.port == 4000
    allowed.find(caller.advertise("caller"))
    caller.connect(allowed)

    failure = caller.wait("ConnectionFailed", endpoint=blocked.endpoint, reason="TIMED_OUT")
    assert failure["time"] - began < 10
    assert f"{host.address}:{blocked.port}" in failure["message"]
    assert "firewall" in failure["message"]


def test_with_multicast_blocked_an_address_connects(network):
    host, neighbour = network.pair()
    firewall(neighbour, "meta l4proto udp drop")
    caller = Device(neighbour).discover()
    peer = Device(host).advertise()
    caller.connect(peer, f" {host.address}:{peer.port}\n")
    assert caller.listed() == []


def test_a_caller_beyond_a_router_needs_a_fixed_port(network):
    host, router = network.pair()
    far = network.host()
    network.link(far, router, "eth1", "198.51.100")
    host.ip("route add default via 192.0.2.2")
    far.ip("route add default via 198.51.100.2")
    router.run("sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
    fixed, caller = Device(host, port=4000), Device(far, interfaces="eth1")
    fixed.call("advertise")
    private = Device(host).advertise()

    caller.fail_to_connect(f"{host.address}:{private.port}")
    refusal = private.wait_for_log(f"refused a connection from {far.address}:")
    assert "fixed port" in refusal
    assert not private.events("Request")
    caller.connect(fixed, f"{host.address}:4000")


def test_a_fixed_port_that_is_taken_is_a_clear_error(network):
    host = network.host()
    device = Device(host, port=4000)
    with host.entered(), socket.create_server(("", 4000)):
        refusal = device.attempt("advertise")
        assert refusal["error"] == "AddressInUseError"
        assert "TCP port 4000" in refusal["message"]
        assert sockets(host, "--udp", "--all") == []
    assert device.advertise().port == 4000


def test_a_stopped_device_holds_no_socket(network):
    host, _ = network.pair()
    device = Device(host).discover()
    device.call("advertise")
    device.call("stop_discovery")
    assert sockets(host, "--tcp", "--listening") and sockets(host, "--udp", "--all")
    device.call("stop_advertising")
    links = [os.readlink(path) for path in Path(f"/proc/{device.process.pid}/fd").iterdir()]
    assert [link for link in links if link.startswith("socket:")] == []


def test_the_listener_waits_out_a_lack_of_descriptors(network):
    host, neighbour = network.pair()
    device, caller = Device(host).advertise(), Device(neighbour)
    pid = device.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    caller.call("request_address", f"{host.address}:{device.port}")
    assert "ulimit" in device.wait("MediumError", status="EXHAUSTED")["message"]

    def is_asleep():
        """A thread that spins is always runnable."""
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return any("(nigh-loop) S" in (task / "stat").read_text() for task in tasks)

    wait_until(lambda: all(is_asleep() for _ in range(100)), "the loop to rest")
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    caller.wait("Connected")
    assert len(device.events("MediumError")) == 1


def test_on_a_slow_link_a_message_overtakes_a_file(network, tmp_path):
    host, neighbour = network.pair()
    host.run("sh", "-c", "tc qdisc add dev eth0 root tbf rate 256kbit burst 4kb latency 100ms")
    (file := tmp_path / "large").write_bytes(bytes(8 << 20))
    sender, receiver = Device(host).discover(), Device(neighbour).advertise()
    sender.connect(receiver)
    sender.call("send_file", str(file))
    receiver.call("receive", receiver.wait("Offer")["payload"], str(tmp_path))
    unsent = []

    def sample():
        unsent.extend(map(int, re.findall(r"notsent:(\d+)", host.run("ss", "--tcp", "--info"))))
        return any(event["done"] > 64 << 10 for event in receiver.events("Progress"))

    wait_until(sample, "the file to get under way")
    # A message cannot overtake what the kernel holds. Unchecked, that is 64 KiB or more.
    assert 0 < max(unsent) < 16 << 10
    sender.call("send", "hello")
    receiver.wait("Message")
    assert not receiver.events("Received")
