"""The server that c/att-central.c expects, on nigh or on bless: gatt_server nigh|bless ADAPTER"""

import asyncio
import socket
import sys
from collections.abc import Iterator
from typing import Any

SERVICE, CHARACTERISTIC = (f"0000be0{n}-0000-1000-8000-00805f9b34fb" for n in (0, 1))
VALUE_SIZE = 20
_SO_SNDBUFFORCE = 32


def _updates(order: bytes) -> Iterator[bytes]:
    count = int.from_bytes(order, "little")
    return (number.to_bytes(VALUE_SIZE, "little") for number in range(count))


def _announce(event: str) -> None:
    print(f'{{"event": "{event}"}}', flush=True)


def _serve_with_nigh(adapter: str) -> None:
    import nigh

    can = nigh.CharacteristicProperties
    characteristic = nigh.GATTCharacteristic(CHARACTERISTIC, can.READ | can.WRITE | can.NOTIFY)
    with nigh.PeripheralManager(adapter) as manager:
        for event in manager.events():
            match event:
                case nigh.ReadRequest():
                    manager.respond(event, value=bytes(VALUE_SIZE))
                case nigh.WriteRequest(value=order):
                    manager.respond(event)
                    for value in _updates(order):
                        manager.update_value(characteristic, value)
                case nigh.PeripheralStatus(state=nigh.PeripheralState.POWERED_ON):
                    manager.add_service(nigh.GATTService(SERVICE, [characteristic]))
                case nigh.ServiceAdded():
                    manager.start_advertising(nigh.AdvertisementData("bench", [SERVICE]))
                case nigh.AdvertisingStarted():
                    _announce("advertising")
                case nigh.Subscribed():
                    _announce("subscribed")


async def _serve_with_bless(adapter: str) -> None:
    from bless import BlessServer, GATTAttributePermissions, GATTCharacteristicProperties

    can, may = GATTCharacteristicProperties, GATTAttributePermissions
    orders: asyncio.Queue[bytes] = asyncio.Queue()
    server: Any = BlessServer("bench", adapter=adapter)
    server.read_request_func = lambda *_, **__: bytearray(VALUE_SIZE)
    server.write_request_func = lambda _, order, **__: orders.put_nowait(order)
    await server.add_new_service(SERVICE)
    properties, permissions = can.read | can.write | can.notify, may.readable | may.writeable
    await server.add_new_characteristic(SERVICE, CHARACTERISTIC, properties, None, permissions)
    server.app.StartNotify = lambda _: _announce("subscribed")
    # Its D-Bus library hangs up when the socket is full. With room for all, it needs no pacing.
    server.bus._sock.setsockopt(socket.SOL_SOCKET, _SO_SNDBUFFORCE, 1 << 28)
    await server.start()
    _announce("advertising")
    characteristic = server.get_characteristic(CHARACTERISTIC)
    while True:
        for value in _updates(await orders.get()):
            characteristic.value = value
            server.update_value(SERVICE, CHARACTERISTIC)


if __name__ == "__main__":
    if sys.argv[1] == "nigh":
        _serve_with_nigh(sys.argv[2])
    else:
        asyncio.run(_serve_with_bless(sys.argv[2]))
