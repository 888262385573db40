"""nigh with python-zeroconf and avahi, and on a port 5353 that others use too."""

import queue
import signal
import socket

import pytest
from zeroconf import ServiceBrowser, ServiceInfo, ServiceStateChange, Zeroconf

from support import PATIENCE_S, wait_until

from .devices import Device, firewall
from .mdns_tools import (
    DOMAIN,
    GROUP,
    TYPE,
    addresses_in,
    base64url,
    browse_query,
    group_socket,
    instance,
    next_response,
    udp_socket,
)

# The kernel picks among sockets that share a port by the sender's port.
SENDERS = 20

BUS_CONFIG = """<busconfig>
  <listen>unix:path={socket}</listen>
  <policy context="default">
    <allow user="*"/> <allow own="*"/> <allow send_destination="*"/> <allow receive_sender="*"/>
  </policy>
</busconfig>"""

# Its own /run, and a password file that makes root the user "avahi", which it insists on having.
RUN_AVAHI = """
    mount -n -t tmpfs tmpfs /run
    mount -n --bind "$1/passwd" /etc/passwd
    mount -n --bind "$1/group" /etc/group
    exec avahi-daemon --file="$1/avahi.conf" --no-drop-root --no-chroot --no-rlimits
"""


def start_avahi(host, directory):
    """Runs avahi-daemon on a bus of its own, and returns the environment that leads to it."""
    for name, text in {
        "bus.conf": BUS_CONFIG.format(socket=directory / "bus"),
        "avahi.conf": "[server]\nhost-name=avahi-host\n",
        "passwd": "avahi:x:0:0::/:/bin/false\n",
        "group": "avahi:x:0:\n",
    }.items():
        (directory / name).write_text(text)
    bus = host.spawn(
        "dbus-daemon", "--nofork", "--print-address", f"--config-file={directory}/bus.conf"
    )
    env = {"DBUS_SYSTEM_BUS_ADDRESS": bus.read_line()}
    daemon = host.spawn("unshare", "--mount", "sh", "-ec", RUN_AVAHI, "sh", directory, env=env)
    wait_until(lambda: "Server startup complete" in "".join(daemon.errors), "avahi to start")
    return env


@pytest.fixture
def beside_zeroconf(network):
    """A host, its neighbour, and python-zeroconf there."""
    host, neighbour = network.pair()
    with neighbour.entered():
        zeroconf = Zeroconf(interfaces=[neighbour.address])
    with zeroconf:
        yield host, neighbour, zeroconf


def test_zeroconf_sees_nigh_come_and_go(beside_zeroconf):
    host, _, zeroconf = beside_zeroconf
    device = Device(host, "kitchen").advertise()
    changes = queue.Queue()
    ServiceBrowser(
        zeroconf, DOMAIN, [lambda name, state_change, **_: changes.put((name, state_change))]
    )
    name = f"{instance(device.endpoint)}.{DOMAIN}"
    assert changes.get(timeout=PATIENCE_S) == (name, ServiceStateChange.Added)

    info = zeroconf.get_service_info(DOMAIN, name, timeout=PATIENCE_S * 1000)
    assert info.port == device.port
    assert info.decoded_properties == {"n": base64url(b"kitchen"), "IPv4": host.address}
    assert set(info.parsed_addresses()) == {host.address, host.link_local()}

    device.call("stop_advertising")
    while changes.get(timeout=PATIENCE_S) != (name, ServiceStateChange.Removed):
        pass


def zeroconf_service(info):
    return ServiceInfo(
        DOMAIN,
        f"{instance('ZC01')}.{DOMAIN}",
        port=4000,
        properties={"n": base64url(info)},
        server="phone.local.",
        parsed_addresses=["192.0.2.2"],
    )


def test_nigh_finds_what_zeroconf_published_earlier(beside_zeroconf):
    host, _, zeroconf = beside_zeroconf
    zeroconf.register_service(zeroconf_service(b"\0\xff"), cooperating_responders=True)
    assert Device(host).discover().wait("PeerFound", endpoint="ZC01")["info"] == "00ff"


def test_nigh_follows_zeroconfs_announcements(beside_zeroconf):
    host, neighbour, zeroconf = beside_zeroconf
    # zeroconf sends a delayed answer even if its records have changed meanwhile.
    firewall(neighbour, "drop")
    device = Device(host).discover()
    zeroconf.register_service(zeroconf_service(b"first"), cooperating_responders=True)
    zeroconf.update_service(zeroconf_service(b"second"))
    zeroconf.unregister_service(zeroconf_service(b"second"))
    device.wait("PeerLost", count=2)
    for kind in ("PeerFound", "PeerLost"):
        assert [event["name"] for event in device.events(kind)] == ["first", "second"]


def test_avahi_and_nigh_see_each_other_on_one_host_and_across_a_link(network, tmp_path):
    host, neighbour = network.pair()
    env = start_avahi(host, tmp_path)
    text = f"n={base64url(b'from avahi')}"
    publisher = host.spawn("avahi-publish", "-s", instance("AV01"), TYPE, 4000, text, env=env)
    browser = host.spawn("stdbuf", "-oL", "avahi-browse", "-rpk", TYPE, env=env)
    near, far = Device(host, "near").advertise(), Device(neighbour, "far").advertise()

    def browsed(sign, device):
        rows = (line.split(";") for line in browser.lines)
        return [row for row in rows if row[:4] == [sign, "eth0", "IPv4", instance(device.endpoint)]]

    for device, name in ((near, b"near"), (far, b"far")):
        row = wait_until(lambda device=device: browsed("=", device), "avahi to resolve nigh")[0]
        assert row[8] == str(device.port)
        assert f'"n={base64url(name)}"' in row[9]
        device.discover().wait("PeerFound", endpoint="AV01", name="from avahi")
    near.connect(far)

    far.call("stop_advertising")
    publisher.signal(signal.SIGINT)
    wait_until(lambda: browsed("-", far), "avahi to lose nigh")
    for device in (near, far):
        device.wait("PeerLost", endpoint="AV01")
        assert not device.events("MediumError")


@pytest.mark.parametrize("sharing", ["SO_REUSEADDR", "SO_REUSEPORT"])
def test_unicast_to_port_5353_stays_with_the_systems_responder(network, sharing):
    host, neighbour = network.pair()
    with group_socket(host, getattr(socket, sharing)) as responder:
        device = Device(host).discover()
        for _ in range(SENDERS):
            with udp_socket(neighbour) as sender:
                sender.sendto(b"unicast", (host.address, 5353))
            while responder.recv(9000) != b"unicast":
                pass
    assert not device.events("MediumError")


def test_an_ordinary_resolver_is_answered_whatever_its_port(network):
    host, neighbour = network.pair()
    Device(host).advertise()
    for _ in range(SENDERS):
        with udp_socket(neighbour) as resolver:
            resolver.sendto(browse_query(), GROUP)
            assert host.address in addresses_in(next_response(resolver))


def test_an_exclusive_holder_of_5353_is_reported_and_outlasted(network):
    host, neighbour = network.pair()
    with host.entered():
        holder = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    with holder:
        holder.bind(("::", 5353))
        device = Device(host)
        refusal = device.attempt("discover")
        assert refusal["error"] == "AddressInUseError"
        assert "UDP port 5353" in refusal["message"]
        problem = device.advertise().wait("MediumError", status="ADDRESS_IN_USE")
        assert problem["message"] == refusal["message"]
        caller = Device(neighbour).discover()
        caller.connect(device, f"{host.address}:{device.port}")
    caller.find(device)
    assert len(device.events("MediumError")) == 1
