"""An mDNS socket on one link, for what the library does not tell: the family, and who spoke."""

import contextlib
import socket
import struct

from ..report import MDNS_PORT
from .interfaces import Address, Interface

_GROUPS = {socket.AF_INET: "224.0.0.251", socket.AF_INET6: "ff02::fb"}
_IP_MULTICAST_ALL = 49
_HOP_LIMIT = 255
_MOST_PACKETS = 1000
# "Which kinds of service are there?", which any responder answers (RFC 6763, section 9).
_QUERY = (
    struct.pack("!6H", 0, 0, 1, 0, 0, 0)
    + b"\x09_services\x07_dns-sd\x04_udp\x05local\x00"
    + struct.pack("!2H", 12, 1)
)


class Ear(socket.socket):
    """Bound to the group, as the library's are, so it takes no unicast from avahi."""

    def __init__(self, interface: Interface, address: Address) -> None:
        super().__init__(address.family, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        try:
            self._group = self._join(interface.index, address.host)
            self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            # Sharing in this way is safe only for a tied socket, which takes Linux 5.7.
            with contextlib.suppress(OSError):
                name = socket.if_indextoname(interface.index).encode(errors="surrogateescape")
                self.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, name)
                self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            self.bind(self._group)
        except OSError:
            self.close()
            raise

    def ask(self) -> None:
        self.sendto(_QUERY, self._group)

    def speakers(self) -> set[str]:
        """The sources of the packets that have come. Their content is never read."""
        sources = set()
        with contextlib.suppress(BlockingIOError):
            for _ in range(_MOST_PACKETS):
                sources.add(self.recvfrom(1)[1][0])
        return sources

    def _join(self, index: int, source: str) -> tuple[object, ...]:
        group = _GROUPS[self.family]
        packed = socket.inet_pton(self.family, group)
        if self.family == socket.AF_INET:
            membership = packed + socket.inet_aton(source) + struct.pack("=i", index)
            self.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, membership)
            self.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, _HOP_LIMIT)
            self.setsockopt(socket.IPPROTO_IP, _IP_MULTICAST_ALL, 0)
            self.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
            return group, MDNS_PORT
        membership = packed + struct.pack("=i", index)
        self.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_IF, index)
        self.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, _HOP_LIMIT)
        self.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, membership)
        return group, MDNS_PORT, 0, index
