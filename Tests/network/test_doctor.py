"""`nigh doctor` on real links, behind real firewalls."""

import contextlib
import socket
import threading

import pytest
from zeroconf import DNSIncoming

from nigh._command.doctor import firewall as firewalls
from support import wait_until
from support.doctor import DOCTOR, POWERLESS, Diagnosis

from .devices import firewall

GROUP = ("224.0.0.251", 5353)
EMPTY_ANSWER = bytes([0, 0, 0x84]).ljust(12, b"\0")


def doctor(host, *flags, **options):
    return host.spawn(*POWERLESS, *DOCTOR, "--json", *flags, **options)


def mdns_socket(host, address):
    with host.entered():
        made = socket.socket(type=socket.SOCK_DGRAM)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    made.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_LOOP, 0)
    made.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(address))
    membership = socket.inet_aton(GROUP[0]) + socket.inet_aton(address)
    made.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
    made.bind(GROUP)
    return made


def heard(ear):
    packets = []
    with contextlib.suppress(BlockingIOError):
        while True:
            packets.append(ear.recv(9000, socket.MSG_DONTWAIT))
    return packets


@contextlib.contextmanager
def chattering(*mouths):
    """They speak all the time, so that whenever the doctor listens is the right moment."""
    stop = threading.Event()

    def speak():
        while not stop.wait(0.02):
            for mouth in mouths:
                mouth.sendto(EMPTY_ANSWER, GROUP)

    thread = threading.Thread(target=speak)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_sound_lan_passes_without_bluetooth_and_each_unused_link_has_its_cause(network):
    host, neighbour = network.pair()
    link_local = host.link_local()
    host.ip(
        "link add off0 type veth peer name loose0",
        "link set loose0 up",
        "link add br0 type bridge",
        "link add port0 type veth peer name vpn0",
        "link set port0 master br0 up",
        "link set vpn0 multicast off up",
    )
    with mdns_socket(neighbour, neighbour.address) as other, chattering(other):
        found = Diagnosis(doctor(host, "--port", "4123"), 0)
        questions = [each for packet in heard(other) for each in DNSIncoming(packet).questions]
    assert ("_services._dns-sd._udp.local.", 12) in [(each.name, each.type) for each in questions]

    assert {each["interface"]: each["addresses"] for each in found.all("link")} == {
        "lo": ["127.0.0.1/8"],
        "eth0": ["192.0.2.1/24", f"{link_local}/64"],
    }
    assert "down" in found.advice("unused", interfaces=["off0", "br0"])
    assert "not connected" in found.advice("unused", interfaces=["loose0"])
    assert "bridge" in found.advice("unused", interfaces=["port0"])
    assert "no multicast" in found.advice("unused", interfaces=["vpn0"])
    assert "finds itself" in found.advice("multicast", status="ok", families=["ipv4", "ipv6"])
    found.one("neighbors", status="ok", interface="eth0", devices=1)
    found.one("port", status="ok")
    assert "4123/tcp" in found.advice("firewall", status="unknown", ports=["5353/udp", "4123/tcp"])
    assert "no system bus" in found.advice("bluetoothd", status="warning")


def test_each_kind_of_firewall_shows_on_its_own_link(network):
    host, neighbour = network.host(), network.host()
    names = ["open", "closed", "no4", "no6", "mute", "noself"]
    for number, name in enumerate(names):
        network.link(host, neighbour, name, f"10.0.{number}")
        host.link_local(name)
    firewall(
        host,
        "ct state established,related accept",
        "iif lo accept",
        "iif open accept",
        "iif no4 meta nfproto ipv6 accept",
        "iif no6 meta nfproto ipv4 accept",
        "iif noself ip saddr 10.0.5.2 accept",
        "iif noself meta nfproto ipv6 accept",
        "drop",
    )
    output = "chain output { type filter hook output priority 0; oif mute drop; }"
    host.run("nft", f"table inet filter {{ {output}; }}")
    with (
        mdns_socket(neighbour, "10.0.1.2") as shut_out,
        mdns_socket(neighbour, "10.0.5.2") as let_in,
        chattering(shut_out, let_in),
    ):
        found = Diagnosis(doctor(host, "--medium", "lan"), 1)

    assert {e["interface"]: (e["status"], e["families"]) for e in found.all("multicast")} == {
        "lo": ("ok", ["ipv4"]),
        "open": ("ok", ["ipv4", "ipv6"]),
        "closed": ("failed", []),
        "no4": ("failed", ["ipv6"]),
        "no6": ("warning", ["ipv4"]),
        "mute": ("failed", []),
        "noself": ("warning", ["ipv6"]),
    }
    assert "firewall drops it -> sudo" in found.advice("multicast", interface="closed")
    assert "cannot be sent" in found.advice("multicast", interface="mute")
    # That its own multicast came back says nothing of the network.
    assert "could not tell" in found.advice("neighbors", interface="open", status="unknown")
    assert found.all("bluetoothd") == []


def test_ports_that_another_program_holds_are_named(network):
    host, _ = network.pair()
    host.link_local()
    with host.entered():
        udp, tcp = socket.socket(type=socket.SOCK_DGRAM), socket.create_server(("", 4000))
    with udp, tcp:
        udp.bind(("", 5353))
        found = Diagnosis(doctor(host, "--port", "4000"), 1)
    assert "UDP port 5353" in found.advice("mdns", status="failed")
    assert "ss -ulpn" in found.one("mdns")["fix"][0]
    assert "already in use" in found.advice("port", status="failed")
    assert "IPv4" in found.advice("multicast", interface="eth0", status="unknown")
    assert found.all("log") == []


def test_it_sends_nothing_on_a_link_that_was_not_chosen(network):
    host, neighbour = network.pair()
    with mdns_socket(neighbour, neighbour.address) as ear:
        narrowed = doctor(host, env={"NIGH_INTERFACES": "lo", "NIGH_MEDIUMS": "lan,infrared"})
        cut_off = doctor(host, "--interface", "!eth*")
        radio_only = doctor(host, env={"NIGH_MEDIUMS": "ble_gatt"})
        found = Diagnosis(narrowed, 0)
        assert "not chosen" in found.advice("unused", interfaces=["eth0"])
        assert "only loopback" in found.advice("network", status="note")
        assert "infrared" in found.advice("log", status="warning")
        assert "only loopback" in Diagnosis(cut_off, 1).advice("network", status="failed")
        assert Diagnosis(radio_only, 1).checks[0]["check"] == "bluetoothd"
        assert heard(ear) == []


def test_a_person_with_no_network_is_told_so_and_a_links_name_stays_text(network):
    host = network.host()
    host.run("ip", "link", "add", "\x1b[2J[red]x", "type", "bridge")
    process = host.spawn(*DOCTOR, "--interface", "wlan9")
    process.finish(1)
    process.expect(r"^note +unused +\\x1b\[2J\[red\]x: down$")
    process.expect(r"^failed +network +no network interface that matches .wlan9")
    process.expect(r"^ +-> join a network")
    process.expect(r"^warning +bluetoothd")
    process.expect(r"^Failed: 1\. Warnings: \d+\. Could not tell: \d+\.$")


@pytest.mark.parametrize("flags", [("--adapter", "blue"), ("--interface", "a*b")])
def test_a_flag_that_the_library_refuses_is_wrong_usage(spawn, flags):
    process = spawn(*DOCTOR, "--json", *flags)
    process.finish(2)
    assert flags[1] in process.expect_json(event="failed")["error"]


def test_the_command_suits_the_firewall_that_is_on(spawn, tmp_path, monkeypatch):
    monkeypatch.setattr(firewalls, "_UFW_SETTINGS", settings := tmp_path / "ufw.conf")
    settings.write_text("# ENABLED=yes\nENABLED=no\n")
    assert "ufw" not in firewalls.active_firewalls()
    settings.write_text("ENABLED=yes\n")
    (daemon := tmp_path / "firewalld").symlink_to("/bin/sh")
    spawn(daemon, "-c", "read line")
    wait_until(lambda: firewalls.active_firewalls() == ["ufw", "firewalld"], "both to be seen")

    ufw = "sudo ufw allow 5353/udp && sudo ufw allow 99/tcp"
    firewalld = (
        "sudo firewall-cmd --permanent --add-port=5353/udp --add-port=99/tcp"
        " && sudo firewall-cmd --reload"
    )
    for active, fix in [(["ufw"], [ufw]), (["firewalld"], [firewalld]), ([], [ufw, firewalld])]:
        assert firewalls.check_firewall(active, 99).fix == fix
