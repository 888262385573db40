"""A peripheral manager, with what a test needs to play its application."""

import nigh
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTService
from support import Inbox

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


class Application(Inbox):
    def __init__(self, rig, adapter="hci0", **options):
        super().__init__(rig.enter_context(nigh.PeripheralManager(adapter, **options)))
        self.rig = rig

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
