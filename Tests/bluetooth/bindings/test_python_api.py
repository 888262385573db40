"""What the Python layer adds: objects for ids, and waiting for room."""

import asyncio
import itertools

import pytest

import nigh
from nigh import CharacteristicProperties as Properties
from support import PATIENCE_S, wait_until


def expect(peripheral, kind):
    return next(event for event in peripheral.events(PATIENCE_S) if isinstance(event, kind))


def powered_on(peripheral):
    wait_until(lambda: peripheral.state is nigh.PeripheralState.POWERED_ON, "the adapter")
    return peripheral


def test_an_object_is_in_one_service_at_a_time_and_can_be_added_anew(monkeypatch):
    monkeypatch.setattr("nigh._peripheral_native._REMOVED_SERVICES_KEPT", 1)
    level = nigh.GATTCharacteristic(0x2A19, Properties.NOTIFY)
    first, second = (nigh.GATTService(uuid, [level]) for uuid in (0xAB00, 0xAB01))
    with nigh.PeripheralManager("hci0") as peripheral:
        powered_on(peripheral).add_service(first)
        peripheral.add_service(first)
        with pytest.raises(nigh.InvalidArgumentError, match="2A19 is already in another"):
            peripheral.add_service(second)
        assert peripheral.services == [first]

        peripheral.remove_service(first)
        with pytest.raises(nigh.UnknownIDError):
            peripheral.update_value(level, b"")
        peripheral.add_service(second)
        assert peripheral.update_value(level, b"a").recipients == 0
        added = [expect(peripheral, nigh.ServiceAdded).service for _ in range(3)]
        assert added == [first, first, second]

        for _ in range(3):
            peripheral.remove_all_services()
            peripheral.add_service(first)
        assert (peripheral.services, peripheral.subscribed_centrals(level)) == ([first], [])
        assert len(peripheral._native._objects) == 4  # This one's, and the last removed one's.


def test_restored_services_are_there_as_soon_as_the_manager_is(tmp_path):
    options = {"restore_identifier": "kept", "state_directory": tmp_path}
    level = nigh.GATTCharacteristic(0x2A19, Properties.NOTIFY)
    with nigh.PeripheralManager("hci0", **options) as peripheral:
        powered_on(peripheral).add_service(nigh.GATTService(0xAB00, [level]))
        assert expect(peripheral, nigh.ServiceAdded).ok
    with nigh.PeripheralManager("hci0", **options) as peripheral:
        [service] = peripheral.services
        assert peripheral.update_value(service[0x2A19], b"a").recipients == 0
        assert expect(peripheral, nigh.Restored).services == (service,)


@pytest.mark.long
def test_a_task_waits_for_room_while_another_answers(rig):
    data = nigh.GATTCharacteristic(0xAB01, Properties.INDICATE | Properties.READ)
    values = [b"%d" % number for number in range(400)]

    async def answer(peripheral):
        async for event in peripheral.events():
            if isinstance(event, nigh.ReadRequest):
                peripheral.respond(event, value=b"answered")

    async def main(peripheral, central):
        async with peripheral:
            answering = asyncio.create_task(answer(peripheral))
            updates = await asyncio.to_thread(central.subscribe, "ab01", True)
            await asyncio.to_thread(wait_until, lambda: peripheral.subscribed_centrals(data), "it")
            central.stall()
            with pytest.raises(nigh.QueueFullError):
                for queued in itertools.count():
                    await peripheral.update_value(data, values[queued], timeout=0)
            central.stall(False)
            read = central.start_read("ab01")
            for value in values[queued:]:
                await peripheral.update_value(data, value)
            assert await asyncio.to_thread(read) == b"answered"
            await asyncio.to_thread(wait_until, lambda: len(updates) >= len(values), "updates")
        await answering
        return updates

    central, peripheral = rig.bumble(), powered_on(nigh.AsyncPeripheralManager("hci0"))
    peripheral.add_service(nigh.GATTService(0xAB00, [data]))
    peripheral.start_advertising(nigh.AdvertisementData("tasks"))
    assert expect(peripheral, nigh.AdvertisingStarted).ok
    central.connect(rig.adapters[0].address).discover("ab00")
    assert asyncio.run(main(peripheral, central)) == values
