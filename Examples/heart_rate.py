"""A Bluetooth LE heart rate monitor that any phone can read: heart_rate.py [ADAPTER]"""

import asyncio
import random
import sys

import nigh

measurement = nigh.GATTCharacteristic(0x2A37, nigh.CharacteristicProperties.NOTIFY)
location = nigh.GATTCharacteristic(0x2A38, nigh.CharacteristicProperties.READ, b"\x01")  # Chest.
control_point = nigh.GATTCharacteristic(0x2A39, nigh.CharacteristicProperties.WRITE)
service = nigh.GATTService(0x180D, [measurement, location, control_point])


async def beat(peripheral: nigh.AsyncPeripheralManager) -> None:
    while True:
        await peripheral.update_value(measurement, bytes([0, random.randint(60, 80)]))
        await asyncio.sleep(1)


async def main(adapter: str | None) -> None:
    async with nigh.AsyncPeripheralManager(adapter) as peripheral:
        beating = None
        async for event in peripheral.events():
            match event:
                case nigh.PeripheralStatus(nigh.PeripheralState.POWERED_ON) if not beating:
                    peripheral.add_service(service)
                    peripheral.start_advertising(nigh.AdvertisementData("nigh heart", [0x180D]))
                    beating = asyncio.create_task(beat(peripheral))
                case nigh.PeripheralStatus(nigh.PeripheralState.UNSUPPORTED) if not beating:
                    sys.exit(event.reason)
                case nigh.PeripheralStatus(reason=why) | nigh.PeripheralResult(message=why) if why:
                    print(why, file=sys.stderr)
                case nigh.AdvertisingStarted():
                    print("advertising as nigh heart", flush=True)
                case nigh.WriteRequest(value=value):
                    peripheral.respond(event, nigh.ATTError.SUCCESS if value == b"\x01" else 0x80)


try:
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else None))
except (KeyboardInterrupt, nigh.NighError) as error:
    sys.exit(str(error) or 0)
