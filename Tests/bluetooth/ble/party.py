"""An application on the real library, in the test's process."""

import contextlib
import itertools
import sys

import nigh
from support import PATIENCE_S

SERVICE = "com.example.ble"
BLE, GATT = nigh.Medium.BLE, nigh.Medium.BLE_GATT
NIGH = sys.executable, "-m", "nigh"


class Party:
    """`unclaimed` holds the events that have come and that no call of `expect` has taken."""

    def __init__(self, rig, adapter=0, mediums=BLE, service=SERVICE, **options):
        self.adapter = rig.adapters[adapter]
        self.manager = rig.enter_context(
            nigh.ConnectionManager(
                service, mediums=mediums, adapter=self.adapter.address, interfaces="lo", **options
            )
        )
        self.unclaimed = []
        self.endpoint = None

    def expect(self, kind, where=lambda _: True, patience=PATIENCE_S, **fields):
        with contextlib.suppress(nigh.TimedOutError):
            for event in itertools.chain(self.unclaimed.copy(), self._new_events(patience)):
                is_alike = isinstance(event, kind) and fields.items() <= vars(event).items()
                if is_alike and where(event):
                    self.unclaimed.remove(event)
                    return event
        raise AssertionError(f"no {kind} with {fields!r:.200} in {self.unclaimed!r:.4000}")

    def seen(self, kind):
        """The unclaimed events of a kind, up to now."""
        with contextlib.suppress(nigh.TimedOutError):
            list(self._new_events(0))
        return [each for each in self.unclaimed if isinstance(each, kind)]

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

    def _new_events(self, patience):
        for event in self.manager.events(patience):
            self.unclaimed.append(event)
            yield event
