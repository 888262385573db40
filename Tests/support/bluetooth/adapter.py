"""One of the VM's adapters."""

import contextlib
import socket
from pathlib import Path

from ..paths import RIG
from ..waiting import wait_until
from .errors import BusError

ADAPTER = "org.bluez.Adapter1"
ADVERTISING = "org.bluez.LEAdvertisingManager1"
DEVICE = "org.bluez.Device1"
_UNPLUG, _PLUG, _CUT, _SLOW, _INSTANT, _LATE, _PROMPT = range(7)
_SYSFS = Path("/sys/class/bluetooth")
# By number, for the whole boot: the kernel does not always free the name of an adapter that left.
_names = {}


class Adapter:
    """`address` stays the same. `name` may change for good when it is plugged back in."""

    def __init__(self, bus, number):
        self._bus, self._number = bus, number
        self.address = f"00:AA:00:00:00:{number + 1:02X}"
        self.is_plugged = True
        self.was_unplugged = False

    @property
    def name(self):
        return _names.get(self._number, f"hci{self._number}")

    @property
    def path(self):
        return f"/org/bluez/{self.name}"

    def get(self, name, interface=ADAPTER):
        return self._bus.get(self.path, interface, name)

    def set(self, name, value):
        self._bus.set(self.path, ADAPTER, name, value)

    @property
    def advertisements(self):
        """How many are registered, by all programs together."""
        return self.get("ActiveInstances", ADVERTISING)

    def devices(self):
        """The properties of each device that the adapter knows, by address."""
        found = (each[DEVICE] for each in self._bus.objects().values() if DEVICE in each)
        return {device["Address"]: device for device in found if device["Adapter"] == self.path}

    def device_path(self, address):
        return f"{self.path}/dev_{address.replace(':', '_')}"

    def power(self, is_on):
        refusals = set()

        def switch():
            # bluetoothd is busy for a moment after it starts, and after rfkill changes.
            try:
                self.set("Powered", is_on)
            except BusError as error:
                refusals.add(str(error))
            return self.get("Powered") == is_on

        try:
            wait_until(switch, f"{self.name} to be switched {'on' if is_on else 'off'}")
        except AssertionError as error:
            raise AssertionError(f"{error}: {refusals}") from None

    def block(self, is_blocked):
        """Sets the soft rfkill switch, as flight mode does."""
        (switch,) = (_SYSFS / self.name).glob("rfkill*/soft")
        switch.write_text(str(int(is_blocked)))

    def cut_links(self):
        """Ends its links at both ends, as going out of range does."""
        self._tell_controllers(_CUT)

    def limit_speed(self, is_limited=True):
        """Gives its links' data the air time of a perfect radio. It takes none otherwise."""
        self._tell_controllers(_SLOW if is_limited else _INSTANT)

    def tell_encryption_late(self, is_late=True):
        """Lets an RFCOMM call overtake the news that its link is encrypted, as USB can."""
        self._tell_controllers(_LATE if is_late else _PROMPT)

    def unplug(self):
        self.is_plugged, self.was_unplugged = False, True
        self._tell_controllers(_UNPLUG)
        wait_until(lambda: not (_SYSFS / self.name).exists(), f"{self.name} to go")

    def plug(self):
        """Returns when the kernel has the adapter, which is before bluetoothd has powered it."""
        before = set(_adapter_names())
        self.is_plugged = True
        self._tell_controllers(_PLUG)
        (name,) = wait_until(lambda: set(_adapter_names()) - before, "a new adapter")
        _names[self._number] = name

    def wait_until_ready(self):
        def is_ready():
            with contextlib.suppress(BusError):
                return self.get("Powered") and self.advertisements is not None

        wait_until(is_ready, f"bluetoothd to power {self.name}")

    def _tell_controllers(self, action):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as plugs:
            plugs.sendto(bytes([self._number, action]), str(RIG / "plugs"))


def _adapter_names():
    # Links are listed there too, as hci0:1.
    return (path.name for path in _SYSFS.iterdir() if ":" not in path.name)
