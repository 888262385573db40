"""A stand-in for bluetoothd, which does what a test tells it and records what nigh does."""

import asyncio
import socket

from dbus_fast import Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus

from support.bluetooth import BusError

HCI0 = "/org/bluez/hci0"
ADAPTER = "org.bluez.Adapter1"
ADVERTISING = "org.bluez.LEAdvertisingManager1"
CHARACTERISTIC = "org.bluez.GattCharacteristic1"
DEVICE = "org.bluez.Device1"
OBJECTS = "org.freedesktop.DBus.ObjectManager"
PROPERTIES = "org.freedesktop.DBus.Properties"


def adapter(version, roles=("central", "peripheral"), is_extended=True, features=None):
    """The interfaces of an adapter under BlueZ 5.`version`."""
    advertising = {"SupportedInstances": Variant("y", 4)}
    if is_extended:
        advertising["SupportedSecondaryChannels"] = Variant("as", ["1M", "2M"])
    if features is not None:
        advertising["SupportedFeatures"] = Variant("as", features)
    return {
        ADAPTER: {
            "Address": Variant("s", "00:AA:00:00:00:01"),
            "Modalias": Variant("s", f"usb:v1D6Bp0246d05{version:02X}"),
            "Powered": Variant("b", True),
            "Roles": Variant("as", list(roles)),
        },
        "org.bluez.GattManager1": {},
        ADVERTISING: advertising,
    }


class Client:
    """A connection to the test's own bus."""

    def __init__(self, loop, address):
        async def connect():
            return await MessageBus(address, negotiate_unix_fd=True).connect()

        self.loop = loop
        self.connection = loop.run(connect())

    def start(self, to, path, interface, member, signature="", *body):
        """Returns a future of the reply's values. A descriptor among them becomes a socket."""
        return self.loop.start(self._call(to, path, interface, member, signature, *body))

    async def _call(self, to, path, interface, member, signature="", *body):
        message = Message(to, path, interface, member, signature=signature, body=list(body))
        reply = await self.connection.call(message)
        if reply.message_type == MessageType.ERROR:
            raise BusError(reply.error_name, *reply.body)
        return [socket.socket(fileno=fd) for fd in reply.unix_fds] or unpack_variants(reply.body)

    def close(self):
        self.loop.call(self.connection.disconnect)


class BlueZ(Client):
    """`refusals` maps a method to the error that it gives, and those in `held` get no answer."""

    def __init__(self, loop, address, interfaces, held=()):
        super().__init__(loop, address)
        self.objects = {HCI0: interfaces} if interfaces else {}
        self.refusals = {}
        self.held = set(held)
        self.calls = []
        self.applications = {}
        self.advertisements = {}
        self.broadcasts = []
        self.client = None
        self._waiting = []
        self._tasks = set()
        loop.call(self.connection.add_message_handler, self._receive)
        loop.run(self.connection.request_name("org.bluez"))

    def release(self, hold_again=False):
        """Answers the calls that were held."""

        async def answer_all():
            waiting, self._waiting = self._waiting, []
            if not hold_again:
                self.held.clear()
            for call in waiting:
                await self._answer(call)

        self.loop.run(answer_all())

    def change(self, path, interface, **values):
        changed = {k: Variant("b" if isinstance(v, bool) else "y", v) for k, v in values.items()}
        self.objects[path][interface].update(changed)
        self._signal(path, PROPERTIES, "PropertiesChanged", "sa{sv}as", interface, changed, [])

    def connect(self, number, mtu=23, is_paired=False):
        """Returns the options that the central's requests carry."""
        address = f"00:BB:00:00:00:{number:02X}"
        path = f"{HCI0}/dev_{address.replace(':', '_')}"
        self.objects[path] = {
            DEVICE: {
                "Address": Variant("s", address),
                "Adapter": Variant("o", HCI0),
                "Connected": Variant("b", True),
                "Paired": Variant("b", is_paired),
            }
        }
        self._signal("/", OBJECTS, "InterfacesAdded", "oa{sa{sv}}", path, self.objects[path])
        return {"device": Variant("o", path), "mtu": Variant("q", mtu)}

    def set_connected(self, central, is_connected):
        self.change(central["device"].value, DEVICE, Connected=is_connected)

    def path_of(self, uuid):
        """Of the characteristic with this 16-bit UUID."""
        (path,) = (
            path
            for objects in self.applications.values()
            for path, interfaces in objects.items()
            if interfaces.get(CHARACTERISTIC, {}).get("UUID", "")[4:8] == uuid.lower()
        )
        return path

    def ask(self, uuid, member, signature="", *body):
        """Calls a characteristic, and returns a future of the reply."""
        return self.start(self.client, self.path_of(uuid), CHARACTERISTIC, member, signature, *body)

    def subscribe(self, uuid, central):
        """As bluetoothd does it. Returns the subscriber's socket, if nigh gave one."""
        try:
            return self.ask(uuid, "AcquireNotify", "a{sv}", central).result()[0]
        except BusError as error:
            assert error.name == "org.bluez.Error.NotSupported"
        self.ask(uuid, "StartNotify").result()
        return None

    def catch_up(self):
        """Returns once nigh has read all that was sent, and all that it sent has come."""
        self.start(self.client, "/", "org.freedesktop.DBus.Peer", "Ping").result()

    def _signal(self, path, interface, member, signature, *body):
        signal = Message.new_signal(path, interface, member, signature, list(body))
        self.loop.call(self.connection.send, signal)

    def _receive(self, message):
        if message.message_type == MessageType.SIGNAL and message.member == "PropertiesChanged":
            self.broadcasts.append(bytes(message.body[1]["Value"].value))
        if message.message_type != MessageType.METHOD_CALL:
            return None
        self.client = message.sender
        self.calls.append(message.member)
        if message.member in self.held:
            self._waiting.append(message)
        else:
            task = asyncio.create_task(self._answer(message))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return True

    async def _answer(self, call):
        reply = Message.new_method_return(call)
        path = call.body[0] if call.body else None
        if refusal := self.refusals.get(call.member):
            reply = Message.new_error(call, refusal, "as the test asked")
        elif call.member == "GetManagedObjects":
            reply = Message.new_method_return(call, "a{oa{sa{sv}}}", [self.objects])
        elif call.member == "RegisterApplication":
            await self._read(self.applications, call, OBJECTS, "GetManagedObjects")
        elif call.member == "RegisterAdvertisement":
            interface = "org.bluez.LEAdvertisement1"
            await self._read(self.advertisements, call, PROPERTIES, "GetAll", "s", interface)
        elif call.member.startswith("Unregister"):
            self.applications.pop(path, None)
            self.advertisements.pop(path, None)
        await self.connection.send(reply)

    async def _read(self, registered, call, *request):
        """Takes the objects that a registration names, unless nigh has given them up."""
        try:
            (registered[call.body[0]],) = await self._call(call.sender, call.body[0], *request)
        except BusError:
            return
