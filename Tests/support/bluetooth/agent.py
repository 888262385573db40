"""A pairing agent, standing in for a desktop's prompt."""

from dbus_fast.annotations import DBusObjectPath, DBusStr, DBusUInt32
from dbus_fast.service import ServiceInterface, dbus_method


class Agent(ServiceInterface):
    """Agrees to everything. `prompts` has the path of the device that each question was about."""

    def __init__(self, bus):
        super().__init__("org.bluez.Agent1")
        self.prompts = []
        bus.export("/agent", self)
        manager = "/org/bluez", "org.bluez.AgentManager1"
        bus.call(*manager, "RegisterAgent", "os", "/agent", "DisplayYesNo")
        bus.call(*manager, "RequestDefaultAgent", "o", "/agent")

    @dbus_method()
    def RequestConfirmation(self, device: DBusObjectPath, passkey: DBusUInt32) -> None:
        self.prompts.append(device)

    @dbus_method()
    def RequestAuthorization(self, device: DBusObjectPath) -> None:
        self.prompts.append(device)

    @dbus_method()
    def AuthorizeService(self, device: DBusObjectPath, uuid: DBusStr) -> None:
        self.prompts.append(device)
