"""Test hosts, each in a network namespace of its own.

    alice, bob = network.host(), network.host()
    network.link(alice, bob)                # eth0: 192.0.2.1 and 192.0.2.2
    receiver = bob.spawn("program", "argument")
    alice.run("ip", "link", "set", "eth0", "down")

A namespace has no name and lasts as long as its processes, so nothing can be left behind.
"""

import contextlib
import ctypes
import json
import os

from .process import Process, Processes, run
from .waiting import wait_until

_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)

# Without duplicate address detection, IPv6 addresses work at once. `cat` ends with its stdin.
_HOLD_NAMESPACE = """
    ip link set lo up
    echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
    echo ready
    exec cat
"""


def _enter(namespace):
    if _libc.setns(namespace.fileno(), _CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Host:
    """A machine that starts with loopback alone. `address` is its latest IPv4 address."""

    def __init__(self):
        self._holder = Process("unshare", "--net", "sh", "-ec", _HOLD_NAMESPACE)
        self._holder.expect("ready")
        self._processes = Processes()
        self.pid = self._holder.pid
        self.address = "127.0.0.1"
        self._namespace = f"/proc/{self.pid}/ns/net"

    def command(self, *command):
        """The words that run `command` on this host."""
        return ["nsenter", f"--net={self._namespace}", "--", *map(str, command)]

    def run(self, *command, **options):
        """As `support.run`, on this host."""
        return run(*self.command(*command), **options)

    def spawn(self, *command, **options):
        """Starts a `Process` on this host. It ends with the host at the latest."""
        return self._processes.spawn(*self.command(*command), **options)

    def ip(self, *commands):
        """Runs `ip` commands, such as "link set eth0 down"."""
        return self.run("ip", "-batch", "-", input="\n".join(commands) + "\n")

    def link_local(self, interface="eth0"):
        """The interface's IPv6 link-local address, once it is usable."""

        def usable():
            query = f"ip -json -6 address show dev {interface} scope link -tentative"
            links = json.loads(self.run(*query.split()))
            found = (entry.get("local") for link in links for entry in link["addr_info"])
            return next(filter(None, found), None)

        return wait_until(usable, f"a link-local address on {interface}")

    @contextlib.contextmanager
    def entered(self):
        """Moves this thread to the host. Sockets and threads made meanwhile stay there."""
        with open("/proc/thread-self/ns/net") as home, open(self._namespace) as there:
            _enter(there)
            try:
                yield self
            finally:
                _enter(home)

    def close(self):
        self._processes.close()
        self._holder.kill()


class Network:
    """Makes hosts and the links between them.

    A link gives its hosts the addresses `subnet`.1/24, `subnet`.2/24 and so on, or only their
    IPv6 link-local ones if `subnet` is None. It adds no default route.
    """

    def __init__(self):
        self._hosts = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while self._hosts:
            self._hosts.pop().close()

    def host(self):
        self._hosts.append(Host())
        return self._hosts[-1]

    def pair(self):
        """Two new hosts with a link between them."""
        hosts = self.host(), self.host()
        self.link(*hosts)
        return hosts

    def link(self, first, second, name="eth0", subnet="192.0.2"):
        """Joins two hosts with a veth pair, called `name` at both ends."""
        first.ip(f"link add {name} type veth peer name {name} netns {second.pid}")
        _bring_up((first, second), name, subnet)

    def bridge(self, *hosts, name="eth0", subnet="192.0.2"):
        """Joins hosts through a switch, and returns it: a host with br0, port1, port2..."""
        switch = self.host()
        switch.ip("link add br0 type bridge mcast_snooping 0", "link set br0 up")
        for number, host in enumerate(hosts, 1):
            switch.ip(
                f"link add port{number} type veth peer name {name} netns {host.pid}",
                f"link set port{number} master br0 up",
            )
        _bring_up(hosts, name, subnet)
        return switch

    def crowd(self, count):
        """New hosts on one switch, with IPv4 alone.

        All namespaces share one neighbour table of 1,024 entries, which a mesh of 32 would
        overflow. Permanent entries do not count towards that.
        """
        hosts = [self.host() for _ in range(count)]
        for host in hosts:
            host.run("sysctl", "net.ipv6.conf.default.disable_ipv6=1")
        self.bridge(*hosts)
        cards = {
            host: json.loads(host.run("ip", "-json", "link", "show", "eth0")) for host in hosts
        }
        for host in hosts:
            host.ip(
                *(
                    f"neighbour replace {other.address} lladdr {card['address']} dev eth0"
                    for other, [card] in cards.items()
                    if other is not host
                )
            )
        return hosts


def _bring_up(hosts, name, subnet):
    for number, host in enumerate(hosts, 1):
        if subnet:
            host.address = f"{subnet}.{number}"
            host.ip(f"address add {host.address}/24 dev {name}")
        host.ip(f"link set {name} up")
    for host in hosts:
        wait_until(lambda host=host: "state UP" in host.ip(f"link show {name}"), f"{name} to be up")
