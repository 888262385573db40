"""An application on the real library, in the test's process."""

import sys

import nigh
from support import Inbox

SERVICE = "com.example.ble"
BLE, GATT = nigh.Medium.BLE, nigh.Medium.BLE_GATT
NIGH = sys.executable, "-m", "nigh"


class Party(Inbox):
    def __init__(self, rig, adapter=0, mediums=BLE, service=SERVICE, **options):
        self.adapter = rig.adapters[adapter]
        manager = nigh.ConnectionManager(
            service, mediums=mediums, adapter=self.adapter.address, interfaces="lo", **options
        )
        super().__init__(rig.enter_context(manager))
        self.endpoint = None

    def advertise(self, info="host"):
        self.manager.start_advertising(info)
        return self.await_advertising()

    def await_advertising(self):
        self.endpoint = self.expect(nigh.Advertising, lambda e: e.medium in BLE | GATT).endpoint
        return self

    def discover(self):
        self.manager.start_discovery()
        return self

    def find(self, endpoint, **options):
        return self.expect(nigh.PeerFound, lambda e: e.peer.endpoint == endpoint, **options).peer

    def confirm(self):
        verify = self.expect(nigh.Verify)
        assert self.manager.accept(verify)
        return verify

    def connect(self, host, peer=None):
        """Returns this side's Connected event, and the host's."""
        assert self.manager.request(peer or self.find(host.endpoint), "guest")
        assert host.manager.accept(host.expect(nigh.Request))
        assert self.confirm().code == host.confirm().code
        return self.expect(nigh.Connected), host.expect(nigh.Connected)

    def tell(self, other, peer, data=b"hello"):
        self.manager.send_bytes(peer, data)
        other.expect(nigh.Message, data=data)
