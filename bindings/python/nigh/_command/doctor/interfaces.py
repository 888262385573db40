"""The network interfaces, through netlink, since `ip` may not be installed."""

import dataclasses
import os
import socket
import struct
from collections.abc import Iterator

# From linux/netlink.h, rtnetlink.h, if.h, if_link.h and if_addr.h.
_MESSAGE, _ATTRIBUTE = struct.Struct("=IHHII"), struct.Struct("=HH")
_LINK, _ADDRESS = struct.Struct("=BxHiII"), struct.Struct("=BBBBi")
_ERROR, _DONE, _GET_LINK, _GET_ADDRESS = 2, 3, 18, 22
_DUMP_REQUEST = 0x301
_UP, _LOOPBACK, _MULTICAST, _LOWER_UP, _DORMANT = 0x1, 0x8, 0x1000, 0x10000, 0x20000
_IFLA_IFNAME, _IFLA_MASTER = 3, 10
_IFA_ADDRESS, _IFA_LOCAL = 1, 2
_TENTATIVE_OR_DUPLICATE = 0x48
_LONGEST_DATAGRAM = 1 << 16


@dataclasses.dataclass(frozen=True)
class Address:
    family: socket.AddressFamily
    host: str
    prefix: int

    def __str__(self) -> str:
        return f"{self.host}/{self.prefix}"


@dataclasses.dataclass(frozen=True)
class Interface:
    index: int
    name: str
    is_loopback: bool
    is_up: bool
    has_carrier: bool
    has_multicast: bool
    is_port: bool
    """Of a bridge or a bond."""
    addresses: list[Address] = dataclasses.field(default_factory=list)


def list_interfaces() -> list[Interface]:
    found: dict[int, Interface] = {}
    for (_, _, index, flags, _), attributes in _dump(_GET_LINK, _LINK):
        found[index] = Interface(
            index,
            attributes[_IFLA_IFNAME].rstrip(b"\0").decode(errors="replace"),
            is_loopback=bool(flags & _LOOPBACK),
            is_up=bool(flags & _UP),
            has_carrier=flags & (_LOWER_UP | _DORMANT) == _LOWER_UP,
            has_multicast=bool(flags & (_MULTICAST | _LOOPBACK)),
            is_port=_IFLA_MASTER in attributes,
        )
    for (family, prefix, flags, _, index), attributes in _dump(_GET_ADDRESS, _ADDRESS):
        # The two differ on a point-to-point link.
        packed = attributes.get(_IFA_LOCAL) or attributes.get(_IFA_ADDRESS)
        is_usable = (
            family in (socket.AF_INET, socket.AF_INET6) and not flags & _TENTATIVE_OR_DUPLICATE
        )
        if packed and is_usable and index in found:
            host = socket.inet_ntop(family, packed)
            # Loopback carries mDNS only between its IPv4 addresses.
            if not found[index].is_loopback or host.startswith("127."):
                found[index].addresses.append(Address(socket.AddressFamily(family), host, prefix))
    return list(found.values())


def _dump(request: int, head: struct.Struct) -> Iterator[tuple[tuple[int, ...], dict[int, bytes]]]:
    """Each object's fixed fields, and its attributes by type."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
        header = _MESSAGE.pack(_MESSAGE.size + head.size, request, _DUMP_REQUEST, 0, 0)
        kernel.send(header + bytes(head.size))
        while True:
            for kind, body in _items(kernel.recv(_LONGEST_DATAGRAM), _MESSAGE):
                if kind == _DONE:
                    return
                if kind == _ERROR:
                    number = -struct.unpack_from("=i", body)[0]
                    raise OSError(number, os.strerror(number))
                yield head.unpack_from(body), dict(_items(body[head.size :], _ATTRIBUTE))


def _items(data: bytes, header: struct.Struct) -> Iterator[tuple[int, bytes]]:
    """Each starts with its length and its type, and is padded to four bytes."""
    while len(data) >= header.size:
        length, kind, *_ = header.unpack_from(data)
        yield kind, data[header.size : length]
        data = data[max(length + 3 & ~3, header.size) :]
