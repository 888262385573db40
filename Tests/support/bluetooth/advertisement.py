"""An advertisement that only lets centrals connect."""

from dbus_fast import PropertyAccess
from dbus_fast.annotations import DBusBool, DBusStr
from dbus_fast.service import ServiceInterface, dbus_property

from .adapter import ADVERTISING

_read_only = dbus_property(PropertyAccess.READ)


class Advertisement(ServiceInterface):
    def __init__(self, bus, adapter):
        super().__init__("org.bluez.LEAdvertisement1")
        self._bus, self._manager = bus, (adapter.path, ADVERTISING)
        self._path = f"/advertisement/{adapter.name}"
        bus.export(self._path, self)
        bus.call(*self._manager, "RegisterAdvertisement", "oa{sv}", self._path, {})

    def close(self):
        self._bus.call(*self._manager, "UnregisterAdvertisement", "o", self._path)

    @_read_only
    def Type(self) -> DBusStr:
        return "peripheral"

    @_read_only
    def LocalName(self) -> DBusStr:
        return "rig"

    @_read_only
    def Discoverable(self) -> DBusBool:
        return True
