"""The Nearby names, and raw mDNS by way of python-zeroconf's codec."""

import base64
import hashlib
import socket

from zeroconf import (
    DNSAddress,
    DNSIncoming,
    DNSOutgoing,
    DNSPointer,
    DNSQuestion,
    DNSService,
    DNSText,
)

from support import PATIENCE_S

from .devices import SERVICE

GROUP = ("224.0.0.251", 5353)
_HASH = hashlib.sha256(SERVICE.encode()).digest()
TYPE = f"_{_HASH[:6].hex().upper()}._tcp"
DOMAIN = f"{TYPE}.local."

_A, _PTR, _TXT, _SRV = 1, 12, 16, 33
_SHARED, _UNIQUE, _RESPONSE = 1, 0x8001, 0x8400


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def instance(endpoint):
    """The instance name of an endpoint in the cluster strategy."""
    return base64url(b"\x22" + endpoint.encode() + _HASH[:3] + b"\0\0")


def announcement(endpoint, port, addresses, ttl=120):
    name, host = f"{instance(endpoint)}.{DOMAIN}", f"{endpoint}.local."
    text = f"n={base64url(endpoint.encode())}".encode()
    message = DNSOutgoing(_RESPONSE)
    for record in (
        DNSPointer(DOMAIN, _PTR, _SHARED, ttl, name),
        DNSService(name, _SRV, _UNIQUE, ttl, 0, 0, port, host),
        DNSText(name, _TXT, _UNIQUE, ttl, bytes([len(text)]) + text),
        *(DNSAddress(host, _A, _UNIQUE, ttl, socket.inet_aton(each)) for each in addresses),
    ):
        message.add_answer_at_time(record, 0)
    return message.packets()[0]


def browse_query():
    query = DNSOutgoing(0)
    query.add_question(DNSQuestion(DOMAIN, _PTR, _SHARED))
    return query.packets()[0]


def udp_socket(host):
    """A socket that multicasts on the host's latest link."""
    with host.entered():
        made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    made.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(host.address))
    made.settimeout(PATIENCE_S)
    return made


def group_socket(host, sharing=socket.SO_REUSEADDR):
    """A socket on port 5353, in the group on the host's latest link."""
    member = udp_socket(host)
    member.setsockopt(socket.SOL_SOCKET, sharing, 1)
    membership = socket.inet_aton(GROUP[0]) + socket.inet_aton(host.address)
    member.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
    member.bind(("", GROUP[1]))
    return member


def next_response(member):
    """The records of the next response that reaches a socket."""
    while not (message := DNSIncoming(member.recv(9000))).is_response():
        pass
    return message.answers()


def addresses_in(records):
    return {
        socket.inet_ntop(socket.AF_INET if record.type == _A else socket.AF_INET6, record.address)
        for record in records
        if isinstance(record, DNSAddress)
    }
