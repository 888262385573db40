"""A private bus, a fake bluetoothd on it, and peripheral managers that use it."""

import contextlib

import pytest

import nigh
from support.bluetooth.loop import Loop

from .application import Application
from .bluez import BlueZ, Client, adapter

CONFIGURATION = """<busconfig>
  <listen>{address}</listen>
  <auth>EXTERNAL</auth>
  <limit name="max_replies_per_connection">4096</limit>
  <policy context="default">
    <allow user="*"/> <allow own="*"/> <allow send_destination="*"/> <allow receive_sender="*"/>
    {rules}
  </policy>
</busconfig>"""


class World(contextlib.ExitStack):
    def __init__(self, spawn, directory):
        super().__init__()
        self.address = f"unix:path={directory}/bus"
        self.bus = None
        self._spawn, self._directory = spawn, directory
        self._loop = Loop()
        self.callback(self._loop.close)

    def start_bus(self, rules=""):
        file = self._directory / "bus.conf"
        file.write_text(CONFIGURATION.format(address=self.address, rules=rules))
        self.bus = self._spawn("dbus-daemon", "--nofork", "--print-address", "--config-file", file)
        self.bus.read_line()

    def start_bluez(self, version=82, held=(), **traits):
        """With a version of None, it has no adapter."""
        if not (self.bus and self.bus.running):
            self.start_bus()
        bluez = BlueZ(self._loop, self.address, version and adapter(version, **traits), held)
        return self.enter_context(contextlib.closing(bluez))

    def stranger(self):
        return self.enter_context(contextlib.closing(Client(self._loop, self.address)))

    def application(self, **options):
        return Application(self.enter_context(nigh.PeripheralManager(**options)))

    def serving(self, version=82, **traits):
        """A bluetoothd, and an application that has published the sample service on it."""
        bluez = self.start_bluez(version, **traits)
        app = self.application()
        app.await_state("POWERED_ON")
        assert app.publish(app.service).ok
        return bluez, app


@pytest.fixture
def world(spawn, scratch, monkeypatch):
    with World(spawn, scratch) as made:
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", made.address)
        yield made
