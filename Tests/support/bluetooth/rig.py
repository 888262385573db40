"""The VM's Bluetooth, as one test sees it."""

import contextlib
import gc
import importlib
import os
import sys
import warnings

from ..waiting import wait_until
from .adapter import ADAPTER, ADVERTISING, DEVICE, Adapter
from .advertisement import Advertisement
from .agent import Agent
from .bus import Bus
from .capture import Capture
from .daemon import Daemon
from .errors import BusError
from .loop import Loop

_SETTINGS = {"Discoverable": False, "DiscoverableTimeout": 180}
# Ending a link takes 2 to 3 s.
_TIDY_S = 15


class Rig(contextlib.ExitStack):
    """Leaves the stock daemon with its adapters powered, idle and knowing no device.

    `run`, `start` and `call` do work on the asyncio loop that bleak and Bumble use.
    """

    def __init__(self):
        super().__init__()
        self.version = os.environ["RIG_BLUEZ"]
        self._loop = Loop()
        self.callback(self._loop.close)
        self.run, self.start, self.call = self._loop.run, self._loop.start, self._loop.call
        self.bus = Bus(self._loop)
        self.callback(self.bus.close)
        self.adapters = [Adapter(self.bus, n) for n in range(int(os.environ["RIG_ADAPTERS"]))]
        self.daemon = Daemon(self.bus, self.adapters)
        self.callback(self._put_back)
        self._uses_bleak = False
        self._leftovers = None

    def bleak(self, adapter=None):
        """A central on an adapter, by default the second."""
        module = _import("bleak_central")
        if not self._uses_bleak:
            self._uses_bleak = True
            self.callback(lambda: self.run(module.leave_the_bus()))
        return self._own(module.BleakCentral(self._loop, self.bus, adapter or self.adapters[1]))

    def bumble(self, services=()):
        """A central with a new address, which needs no adapter. It serves `services` itself."""
        return self._own(_import("bumble_central").BumbleCentral(self._loop, services))

    def capture(self):
        return self._own(Capture())

    def advertise(self, adapter):
        """Makes the adapter take one LE connection, under the name "rig"."""
        self._own(Advertisement(self.bus, adapter))

    def agent(self):
        return self._own(Agent(self.bus))

    def _own(self, thing):
        return self.enter_context(contextlib.closing(thing))

    def _put_back(self):
        for adapter in self.adapters:
            if not adapter.is_plugged:
                adapter.plug()
            adapter.block(False)
            adapter.cut_links()
            adapter.limit_speed(False)
            adapter.tell_encryption_late(False)
        if not (self.daemon.is_stock and self.daemon.is_running):
            self.daemon.restart()
        try:
            wait_until(self._tidy, "the adapters to be idle", _TIDY_S)
        except (AssertionError, BusError) as error:
            # Its clients have left the bus, so what stays is bluetoothd's own fault. A client that
            # a test left running starts again with the new daemon.
            warnings.warn(f"restarting bluetoothd: {error}, with {self._leftovers}", stacklevel=1)
            self.daemon.restart()
            wait_until(self._tidy, "the adapters of a new daemon to be idle")

    def _tidy(self):
        """Undoes what it finds, and returns whether there was nothing."""
        objects = self._leftovers = self.bus.objects()
        devices = {path: each[DEVICE] for path, each in objects.items() if DEVICE in each}
        for path, device in devices.items():
            # It may have gone with its peer.
            with contextlib.suppress(BusError):
                self.bus.call(device["Adapter"], ADAPTER, "RemoveDevice", "o", path)
        states = [_tidy_adapter(each, objects.get(each.path, {})) for each in self.adapters]
        return all(states) and not devices


def _tidy_adapter(adapter, interfaces):
    if ADVERTISING not in interfaces:
        return False
    found = interfaces[ADAPTER]
    wanted = {"Powered": True, **_SETTINGS, "Alias": found["Name"]}
    changed = [name for name in wanted if found[name] != wanted[name]]
    for name in changed:
        with contextlib.suppress(BusError):
            # An empty alias stands for the system's name.
            adapter.set(name, "" if name == "Alias" else wanted[name])
    return not (changed or found["Discovering"] or interfaces[ADVERTISING]["ActiveInstances"])


def _import(name):
    """Under emulation bleak and Bumble take seconds to load, so only tests that use them pay."""
    name = f"{__package__}.{name}"
    if name not in sys.modules:
        gc.disable()
        importlib.import_module(name)
        gc.freeze()
        gc.enable()
    return sys.modules[name]
