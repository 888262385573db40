"""A peripheral manager, and the events that a test has not yet looked at."""

import nigh
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTService
from support import Inbox

FIXED, DYNAMIC, COMMANDS, BOTH_WRITES, NOTIFIED, INDICATED = (f"AB0{n}" for n in range(1, 7))


class Application(Inbox):
    def __init__(self, manager):
        super().__init__(manager)
        self.service = GATTService(
            "AB00",
            [
                GATTCharacteristic(FIXED, Can.READ, value=b"fixed"),
                GATTCharacteristic(DYNAMIC, Can.READ | Can.WRITE),
                GATTCharacteristic(COMMANDS, Can.WRITE_WITHOUT_RESPONSE),
                GATTCharacteristic(BOTH_WRITES, Can.WRITE | Can.WRITE_WITHOUT_RESPONSE),
                GATTCharacteristic(NOTIFIED, Can.NOTIFY),
                GATTCharacteristic(INDICATED, Can.INDICATE),
            ],
        )

    def await_state(self, name):
        while (status := self.expect(nigh.PeripheralStatus)).state.name != name:
            pass
        return status

    def publish(self, service):
        self.manager.add_service(service)
        return self.expect(nigh.ServiceAdded)

    def advertise(self, local_name="test", **fields):
        self.manager.start_advertising(nigh.AdvertisementData(local_name, **fields))
        return self.expect(nigh.AdvertisingStarted)

    def update(self, uuid, value, centrals=nigh.EVERYONE):
        return self.manager.update_value(self.service[uuid], value, centrals, timeout=0)
