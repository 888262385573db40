"""Bumble as a central: a whole second stack, on a controller that the kernel does not see."""

import asyncio
import socket

from bumble import att, hci, l2cap
from bumble.core import UUID
from bumble.device import Device, DeviceConfiguration, Peer
from bumble.keys import MemoryKeyStore
from bumble.l2cap import LeCreditBasedChannelSpec
from bumble.pairing import PairingConfig, PairingDelegate
from bumble.transport.common import ParserSource

from ..paths import RIG
from ..waiting import PATIENCE_S, wait_until
from .air import Report
from .errors import AttError

_CONNECTABLE, _SCAN_RESPONSE, _LEGACY, _MORE_TO_COME = 0x01, 0x08, 0x10, 0x20


# Bumble formats every packet for a log that is off, which is most of its work.
for _kind in (hci.HCI_Command, hci.HCI_Event, hci.HCI_AclDataPacket, l2cap.L2CAP_PDU, att.ATT_PDU):
    _kind.__str__ = object.__repr__


class _Transport(ParserSource):
    def __init__(self):
        super().__init__()
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.connect(str(RIG / "hci"))
        self.set_reading(True)

    def on_packet(self, packet):
        if self.socket.fileno() >= 0:
            self.socket.send(packet)

    def set_reading(self, is_on):
        loop = asyncio.get_running_loop()
        if is_on:
            loop.add_reader(self.socket, lambda: self.sink.on_packet(self.socket.recv(2048)))
        else:
            loop.remove_reader(self.socket)

    def close(self):
        if self.socket.fileno() >= 0:
            self.set_reading(False)
            self.socket.close()


class BumbleCentral:
    """`device`, `connection` and `peer` are Bumble's own, for use on the loop.

    An attribute is named by its characteristic's UUID, or by Bumble's proxy for it.
    """

    def __init__(self, loop, services=()):
        async def power_on():
            self._transport = _Transport()
            # bluetoothd would spend most of each connection's time browsing these.
            bare = DeviceConfiguration(gap_service_enabled=False, gatt_service_enabled=False)
            self.device = Device.from_config_with_hci(bare, self._transport, self._transport)
            self.device.add_services(services)
            self.device.keystore = MemoryKeyStore()
            self.device.host.on("advertising_report", self._note)
            await self.device.power_on()

        self._loop, self._pieces = loop, b""
        self.reports, self.connection, self.peer = [], None, None
        self._characteristics = {}
        loop.run(power_on())
        self.address = self.device.public_address.to_string(False)

    def listen(self, condition):
        """Scans until `condition(reports)` is true of what it heard, and returns that value."""
        self.reports = []
        self._run(self.device.start_scanning(filter_duplicates=True))
        try:
            return wait_until(lambda: condition(list(self.reports)), "an advertisement")
        except AssertionError as error:
            raise AssertionError(f"{error}; heard {self.reports}") from None
        finally:
            self._run(self.device.stop_scanning())

    def connect(self, address, mtu=None):
        """Connects to a public address. The MTU stays at 23 until one side asks for more."""

        async def connecting():
            target = hci.Address(address, hci.Address.PUBLIC_DEVICE_ADDRESS)
            own = hci.OwnAddressType.PUBLIC
            self.connection = await self.device.connect(target, own_address_type=own)
            self.peer = Peer(self.connection)
            if mtu:
                await self.peer.request_mtu(mtu)

        self._characteristics = {}
        self.device.gatt_server.max_mtu = mtu or att.ATT_DEFAULT_MTU
        self._run(connecting())
        return self

    @property
    def is_connected(self):
        return self.connection in self.device.connections.values()

    def services(self):
        """Discovers the primary services anew."""
        self.peer.gatt_client.services.clear()
        return self._run(self.peer.discover_services())

    def discover(self, uuid):
        """Discovers a primary service and its characteristics, which can then be named."""
        (service,) = self._run(self.peer.discover_service(UUID(uuid)))
        self.learn(service)
        return service

    def learn(self, service):
        found = self._run(self.peer.discover_characteristics(service=service))
        self._characteristics |= {each.uuid.uuid_128_bytes: each for each in found}

    def attribute(self, name):
        return self._characteristics[UUID(name).uuid_128_bytes] if isinstance(name, str) else name

    def descriptors(self, name):
        return self._run(self.peer.discover_descriptors(self.attribute(name)))

    def read(self, name):
        return self.start_read(name)()

    def write(self, name, value, response=True):
        self.start_write(name, value, response)()

    def start_read(self, name):
        """Returns a function that waits for the outcome, as the other `start_` methods do."""
        return self._start(self.peer.read_value(self.attribute(name)))

    def start_write(self, name, value, response=True):
        return self._start(self.peer.write_value(self.attribute(name), value, response))

    def start_request(self, pdu):
        """Sends any ATT request of `bumble.att`."""

        async def requesting():
            response = await self.peer.gatt_client.send_request(pdu)
            if response.op_code == att.Opcode.ATT_ERROR_RESPONSE:
                raise AttError(response.error_code)
            return response

        return self._start(requesting())

    def subscribe(self, name, indicate=False):
        """Returns the growing list of updates."""
        updates = []
        self._run(self.peer.subscribe(self.attribute(name), updates.append, not indicate))
        return updates

    def unsubscribe(self, name):
        self._run(self.peer.unsubscribe(self.attribute(name)))

    def pair(self):
        """Bonds with no keyboard or display. The other side needs an agent: `Rig.agent`."""
        identity = PairingConfig.AddressType.PUBLIC
        settings = PairingConfig(
            mitm=False, delegate=PairingDelegate(), identity_address_type=identity
        )
        self.device.pairing_config_factory = lambda _: settings
        self._run(self.connection.pair())

    def open_channel(self, psm, **settings):
        """Opens an L2CAP channel. Returns it, and the growing list of what it receives."""

        async def opening():
            spec = LeCreditBasedChannelSpec(psm, **settings)
            channel, received = await self.connection.create_l2cap_channel(spec), []
            channel.sink = received.append
            return channel, received

        return self._run(opening())

    def stall(self, is_stalled=True):
        """Stops taking packets from the controller, so that the link backs up."""
        self._loop.call(self._transport.set_reading, not is_stalled)

    def disconnect(self):
        self._run(self.connection.disconnect())

    def close(self):
        """Vanishes, as a device that goes out of range does."""
        self._loop.call(self._transport.close)

    def _start(self, coroutine):
        future = self._loop.start(coroutine)

        def outcome(timeout=PATIENCE_S):
            try:
                return future.result(timeout)
            except att.ATT_Error as error:
                raise AttError(error.error_code) from None

        return outcome

    def _run(self, coroutine):
        return self._start(coroutine)()

    def _note(self, report):
        self._pieces += report.data
        kind = report.event_type
        if not kind & _MORE_TO_COME:
            flags = (bool(kind & bit) for bit in (_SCAN_RESPONSE, _CONNECTABLE, _LEGACY))
            self.reports.append(Report(report.address.to_string(False), self._pieces, *flags))
            self._pieces = b""
