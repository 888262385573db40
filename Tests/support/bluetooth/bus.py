"""The tests' own connection to the system bus."""

from dbus_fast import BusType, Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus

from .errors import BusError

PROPERTIES = "org.freedesktop.DBus.Properties"


class Bus:
    """`connection` is dbus-fast's, for use on the loop."""

    def __init__(self, loop):
        async def connect():
            return await MessageBus(bus_type=BusType.SYSTEM, negotiate_unix_fd=True).connect()

        self._loop = loop
        self.connection = loop.run(connect())

    def call(self, path, interface, member, signature="", *body, to="org.bluez"):
        """Returns the first value of the reply, with variants unwrapped."""
        message = Message(to, path, interface, member, signature=signature, body=list(body))
        reply = self._loop.run(self.connection.call(message))
        if reply.message_type == MessageType.ERROR:
            raise BusError(reply.error_name, f"{member} on {path}: {reply.body}")
        return unpack_variants(reply.body[0]) if reply.body else None

    def ask_the_bus(self, member, signature="", *body):
        name = "org.freedesktop.DBus"
        return self.call("/org/freedesktop/DBus", name, member, signature, *body, to=name)

    def get(self, path, interface, name):
        return self.call(path, PROPERTIES, "Get", "ss", interface, name)

    def set(self, path, interface, name, value):
        signature = {bool: "b", int: "u", str: "s"}[type(value)]
        self.call(path, PROPERTIES, "Set", "ssv", interface, name, Variant(signature, value))

    def objects(self):
        """All that bluetoothd exports: properties by name, by interface, by path."""
        return self.call("/", "org.freedesktop.DBus.ObjectManager", "GetManagedObjects")

    def export(self, path, interface):
        self._loop.call(self.connection.export, path, interface)

    def close(self):
        self._loop.call(self.connection.disconnect)
        self._loop.run(self.connection.wait_for_disconnect())
