"""Applications on the real library, and the names that they should go by."""

import base64
import hashlib
import uuid

import nigh
from support import Inbox, wait_until

SERVICE = "com.example.classic <&>"
SERVICE_UUID = uuid.UUID(bytes=hashlib.md5(SERVICE.encode()).digest(), version=3)
# Two silent rounds of inquiry after the one that is under way.
LOST_WITHIN_S = 45


def device_name(endpoint, info):
    """For the cluster strategy."""
    service_hash = hashlib.sha256(SERVICE.encode()).digest()[:3]
    name = b"\x22" + endpoint.encode() + service_hash + bytes(7) + bytes([len(info)]) + info
    return base64.urlsafe_b64encode(name).decode().rstrip("=")


def await_settings(adapter, alias, is_discoverable):
    wait_until(
        lambda: (adapter.get("Alias"), adapter.get("Discoverable")) == (alias, is_discoverable),
        f"{adapter.name} to be {alias!r} and {'visible' if is_discoverable else 'hidden'}",
    )


class Station(Inbox):
    def __init__(self, rig, number, mediums=nigh.Medium.CLASSIC, **options):
        self.adapter = rig.adapters[number]
        manager = nigh.ConnectionManager(
            SERVICE, mediums=mediums, adapter=self.adapter.name, interfaces="lo", **options
        )
        super().__init__(rig.enter_context(manager))
        self.endpoint = None

    def advertise(self, info=b"host"):
        self.manager.start_advertising(info)
        return self.await_advertising()

    def await_advertising(self):
        self.endpoint = self.expect(nigh.Advertising).endpoint
        return self

    def discover(self):
        self.manager.start_discovery()
        return self

    def find(self, endpoint, **options):
        return self.expect(nigh.PeerFound, lambda e: e.peer.endpoint == endpoint, **options).peer

    def meet(self, host):
        """Answers both sides of a request that has been made, and returns each side's peer."""
        mine = self.expect(nigh.Verify)
        host.manager.accept(host.expect(nigh.Request))
        questions = mine, host.expect(nigh.Verify)
        assert questions[0].code == questions[1].code
        self.manager.accept(questions[0])
        host.manager.accept(questions[1])
        events = [side.expect(nigh.Connected) for side in (self, host)]
        assert events[1].medium == nigh.Medium.CLASSIC
        return [event.peer for event in events]

    def connect(self, host):
        # As an adapter comes back, a peer may be found, lost and found again.
        while not self.manager.request(self.find(host.endpoint), "guest"):
            pass
        return self.meet(host)

    def tell(self, other, peer, data=b"hello"):
        self.manager.send_bytes(peer, data)
        assert other.expect(nigh.Message).data == data
