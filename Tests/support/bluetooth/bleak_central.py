"""bleak as a central, on one of the kernel's adapters and through bluetoothd."""

import asyncio
import contextlib
import logging

from bleak import BleakClient, BleakScanner
from bleak.backends.bluezdbus.manager import get_global_bluez_manager
from bleak.exc import BleakError, BleakGATTProtocolError

from ..waiting import PATIENCE_S, wait_until
from .adapter import DEVICE
from .errors import AttError

# It warns of the disconnection that `leave_the_bus` asks for.
logging.getLogger("bleak.backends.bluezdbus.manager").setLevel(logging.ERROR)


class BleakCentral:
    """`client` is bleak's own, for use on the loop. It does not survive a daemon's restart."""

    def __init__(self, loop, bus, adapter):
        self._loop, self._options = loop, {"bluez": {"adapter": adapter.name}}
        self._bus, self._adapter = bus, adapter
        self.address = adapter.address
        self.client = None

    def find(self, condition):
        """Scans until `condition(device, advertisement)` holds, and returns those two."""

        async def scan():
            async with BleakScanner(**self._options) as scanner:
                async for found in scanner.advertisement_data():
                    if condition(*found):
                        return found

        return self._run(scan())

    def connect(self, address):
        async def connecting(device):
            self.client = BleakClient(device, timeout=PATIENCE_S, **self._options)
            await self.client.connect()

        device, _ = self.find(lambda device, _: device.address == address)
        # bluetoothd signals ServicesResolved just before the services. On this slow CPU bleak
        # would look for them in between, so the link is made for it.
        path = self._adapter.device_path(address)
        self._bus.call(path, DEVICE, "Connect")
        wait_until(lambda: self._bus.get(path, DEVICE, "ServicesResolved"), "the services")
        self._bus.objects()
        self._run(connecting(device))
        return self

    def read(self, characteristic):
        return bytes(self._run(self.client.read_gatt_char(characteristic)))

    def write(self, characteristic, value, response=True):
        self._run(self.client.write_gatt_char(characteristic, value, response=response))

    def subscribe(self, characteristic):
        """Returns the growing list of updates."""
        updates = []
        self._run(self.client.start_notify(characteristic, lambda _, v: updates.append(bytes(v))))
        return updates

    def unsubscribe(self, characteristic):
        self._run(self.client.stop_notify(characteristic))

    def disconnect(self):
        self._run(self.client.disconnect())

    def close(self):
        if self.client:
            # bluetoothd would wait two seconds before it disconnects.
            self._adapter.cut_links()
            # The test may have taken the adapter or the daemon away.
            with contextlib.suppress(BleakError, TimeoutError, EOFError):
                self._run(asyncio.wait_for(self.client.disconnect(), 5))

    def _run(self, coroutine):
        try:
            return self._loop.run(coroutine)
        except BleakGATTProtocolError as error:
            raise AttError(int(error.args[0])) from error


async def leave_the_bus():
    """bleak would go on receiving every signal of bluetoothd, at the cost of later tests."""
    with contextlib.suppress(BleakError):
        manager = await get_global_bluez_manager()
        manager._bus.disconnect()
        await manager._bus_watcher_task
