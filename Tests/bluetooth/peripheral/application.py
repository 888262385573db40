"""A peripheral manager, with what a test needs to play its application."""

import contextlib

import nigh
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTService
from support import PATIENCE_S

SERVICE = "6e696768-0000-4000-8000-00000000ab00"
FIXED, DYNAMIC, COMMANDS, NOTIFIED, INDICATED, RELIABLE = (f"AB0{n}" for n in range(1, 7))


def sample_service():
    return GATTService(
        SERVICE,
        [
            GATTCharacteristic(FIXED, Can.READ, value=b"fixed"),
            GATTCharacteristic(DYNAMIC, Can.READ | Can.WRITE | Can.RELIABLE_WRITE),
            GATTCharacteristic(COMMANDS, Can.WRITE_WITHOUT_RESPONSE),
            GATTCharacteristic(NOTIFIED, Can.NOTIFY),
            GATTCharacteristic(INDICATED, Can.INDICATE),
            GATTCharacteristic(RELIABLE, Can.WRITE | Can.RELIABLE_WRITE),
        ],
    )


def pattern(length):
    """Bytes in which a wrong offset shows."""
    return bytes(index % 251 for index in range(length))


class Application:
    """`expect` takes the oldest matching event, and leaves the others for later."""

    def __init__(self, rig, adapter="hci0", **options):
        self.rig = rig
        self.manager = rig.enter_context(nigh.PeripheralManager(adapter, **options))
        self._unread = []

    def expect(self, kind, timeout=PATIENCE_S, **fields):
        events = self.manager.events(timeout)
        while True:
            for index, event in enumerate(self._unread):
                if isinstance(event, kind) and all(getattr(event, k) == fields[k] for k in fields):
                    return self._unread.pop(index)
            try:
                self._unread.append(next(events))
            except TimeoutError:
                what = f"{kind.__name__} with {fields}"
                raise AssertionError(f"no {what} among {self._unread[-20:]}") from None

    def take(self, kind):
        """The events of a kind that have come so far."""
        with contextlib.suppress(TimeoutError):
            for event in self.manager.events(0):
                self._unread.append(event)
        taken = [event for event in self._unread if isinstance(event, kind)]
        self._unread = [event for event in self._unread if not isinstance(event, kind)]
        return taken

    def await_state(self, name):
        """Skips to the next status with that state."""
        while (status := self.expect(nigh.PeripheralStatus)).state.name != name:
            print("passed over", status)
        return status

    def ready(self):
        self.await_state("POWERED_ON")
        return self

    def publish(self, service):
        self.manager.add_service(service)
        result = self.expect(nigh.ServiceAdded, service=service)
        assert result.ok, result
        return service

    def advertise(self, local_name="nigh test", **fields):
        self.take(nigh.AdvertisingStarted)
        self.manager.start_advertising(nigh.AdvertisementData(local_name, **fields))
        result = self.expect(nigh.AdvertisingStarted)
        assert result.ok, result
        return result

    def connect(self, service=SERVICE, mtu=None, central=None):
        """A Bumble central that has discovered the service."""
        if not self.manager.is_advertising:
            self.advertise()
        central = (central or self.rig.bumble()).connect(self.manager.status.address, mtu)
        if service:
            central.discover(service)
        return central

    def subscribe(self, central, uuid=NOTIFIED):
        """Returns the growing list of the central's updates, and nigh's name for the central."""
        updates = central.subscribe(uuid)
        event = self.expect(nigh.Subscribed)
        assert (event.central.address, event.characteristic.uuid) == (central.address, uuid)
        return updates, event.central
