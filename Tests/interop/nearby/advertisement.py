"""An advertisement on the LAN, published by python-zeroconf on loopback."""

import base64
import contextlib

from zeroconf import ServiceInfo, Zeroconf

from .link import LOOPBACK
from .ukey2 import sha256

CLUSTER = 2


def _base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


@contextlib.contextmanager
def advertised(service_id, endpoint_id, port, strategy=CLUSTER, info=b"mock"):
    digest = sha256(service_id.encode())
    service_type = f"_{digest[:6].hex().upper()}._tcp.local."
    name = _base64url(bytes([0x20 | strategy]) + endpoint_id + digest[:3] + bytes(2))
    service = ServiceInfo(
        service_type,
        f"{name}.{service_type}",
        port=port,
        properties={"n": _base64url(info)},
        server=f"mock-{port}.local.",
        parsed_addresses=[LOOPBACK],
    )
    with Zeroconf(interfaces=[LOOPBACK]) as zeroconf:
        # Straight into the registry, which answers queries: announcing takes a second or more.
        zeroconf.registry.async_add(service)
        yield
        zeroconf.registry.async_remove(service)
