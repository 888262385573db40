"""A pairing agent, standing in for a desktop's prompt."""

import contextlib

from dbus_fast.annotations import DBusObjectPath, DBusStr, DBusUInt32
from dbus_fast.service import ServiceInterface, dbus_method

from ..waiting import wait_until
from .adapter import ADAPTER
from .errors import BusError

MANAGER = "/org/bluez", "org.bluez.AgentManager1"


class Agent(ServiceInterface):
    """Agrees to everything. `prompts` has the path of the device that each question was about."""

    def __init__(self, bus):
        super().__init__("org.bluez.Agent1")
        self.prompts = []
        bus.export("/agent", self)
        self._bus = bus
        bus.call(*MANAGER, "RegisterAgent", "os", "/agent", "DisplayYesNo")
        bus.call(*MANAGER, "RequestDefaultAgent", "o", "/agent")

    def leave(self):
        self._bus.call(*MANAGER, "UnregisterAgent", "o", "/agent")
        self._await_pairable(False)

    def close(self):
        """The kernel keeps the last agent's claim to a display, and would refuse RFCOMM callers."""
        # It is gone already if it left, or if the daemon was restarted.
        with contextlib.suppress(BusError):
            self.leave()
        self._bus.call(*MANAGER, "RegisterAgent", "os", "/agent", "NoInputNoOutput")
        self._await_pairable(True)
        self.leave()

    def _await_pairable(self, is_pairable):
        def states():
            objects = self._bus.objects().values()
            return {each[ADAPTER]["Pairable"] for each in objects if ADAPTER in each}

        wait_until(lambda: states() == {is_pairable}, "the adapters to follow the agent")

    @dbus_method()
    def RequestConfirmation(self, device: DBusObjectPath, passkey: DBusUInt32) -> None:
        self.prompts.append(device)

    @dbus_method()
    def RequestAuthorization(self, device: DBusObjectPath) -> None:
        self.prompts.append(device)

    @dbus_method()
    def AuthorizeService(self, device: DBusObjectPath, uuid: DBusStr) -> None:
        self.prompts.append(device)
