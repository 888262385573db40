"""A Nearby device on Bumble, in either role. It shares no code with nigh, nor any with BlueZ."""

import base64
import itertools

from bumble import hci
from bumble.device import AdvertisingEventProperties, AdvertisingParameters
from bumble.gatt import Characteristic, CharacteristicValue, Service
from bumble.l2cap import LeCreditBasedChannelSpec

from support import wait_until

from . import wire
from .party import SERVICE
from .sockets import Records, Socket, Weave

PSM = 0x91
_addresses = (f"4A:00:00:00:{each >> 8:02X}:{each & 255:02X}" for each in itertools.count(1))


class Caller:
    """Hears an adapter's header, and connects to it."""

    def __init__(self, rig, adapter, mtu=None, service=SERVICE):
        self._service = service
        self._rig, self.central = rig, rig.bumble()
        self.header = self.listen(adapter, lambda data, _: len(data) == 17)[0]
        self.psm = int.from_bytes(self.header[15:])
        self.central.connect(adapter.address, mtu)
        self._packets = None

    def listen(self, adapter, is_wanted):
        """The first wanted service data, and its report. Without `adapter`, from any address."""

        def find(reports):
            own = (each for each in reports if not adapter or each.address == adapter.address)
            pairs = ((wire.service_data(each), each) for each in own)
            return next((pair for pair in pairs if pair[0] and is_wanted(*pair)), None)

        return self.central.listen(find)

    def subscribe(self):
        """Weave before its handshake."""
        if self._packets is None:
            self.central.discover(wire.UUID)
            self._packets = self.central.subscribe(wire.TO_CLIENT, indicate=True)
        return Weave(lambda packet: self.central.write(wire.TO_SERVER, packet), self._packets)

    def open_channel(self):
        """L2CAP before its handshake."""
        channel, _ = self.central.open_channel(self.psm, mtu=512, mps=100)
        return self._rig.call(Records, self._rig, channel)

    def over_weave(self, size=0):
        return self._introduce(self.subscribe().request(size))

    def over_l2cap(self):
        records = self.open_channel()
        records.send(b"\x03")
        assert records.receive() == b"\x17"
        return self._introduce(records)

    def _introduce(self, carrier):
        carrier.send(wire.introduction(self._service))
        return Socket(carrier, self._service)


class Advertiser:
    """Has two slots, of which the first is another service's, and Weave in a second instance."""

    def __init__(self, rig, endpoint="PHON", info=b"phone", psm=0, more_services=()):
        self._rig, self._psm = rig, psm
        self.slots = [
            wire.advertisement("com.example.other", "OTHR", b"other"),
            wire.advertisement(SERVICE, endpoint, info),
        ]
        self.header = wire.header(SERVICE, self.slots, psm)
        self.reads, self.channels, self._packets = [], [], []
        can, may = Characteristic.Properties, Characteristic.Permissions
        slots = [
            Characteristic(wire.slot_uuid(n), can.READ, may.READABLE, self._slot(n)) for n in (0, 1)
        ]
        taking = CharacteristicValue(write=lambda _, packet: self._packets.append(packet))
        to_server = Characteristic(wire.TO_SERVER, can.WRITE, may.WRITEABLE, taking)
        self._to_client = Characteristic(wire.TO_CLIENT, can.INDICATE, may.READABLE, b"")
        services = Service(wire.UUID, slots), Service(wire.UUID, [to_server, self._to_client])
        self.stack = rig.bumble([*services, *more_services])
        self.device = self.stack.device

    def broadcast(self, data=None, *, in_name=False, connectable=True, public=False):
        """Puts service data on the air, by default the header, from a new private address."""
        data = self.header if data is None else data
        if in_name:
            content = wire.structure(wire.UUID_LIST, wire.UUID_ON_AIR)
            content += wire.structure(wire.NAME, base64.urlsafe_b64encode(data).rstrip(b"="))
        else:
            # These flags tell of a dual-mode device.
            content = wire.structure(wire.FLAGS, b"\x1a") if public else b""
            content += wire.structure(wire.SERVICE_DATA, wire.UUID_ON_AIR + data)
        is_legacy = len(content) <= 31
        kind = AdvertisingEventProperties(
            is_connectable=connectable, is_scannable=connectable and is_legacy, is_legacy=is_legacy
        )
        own = hci.OwnAddressType.PUBLIC if public else hci.OwnAddressType.RANDOM
        parameters = AdvertisingParameters(kind, own_address_type=own)
        address = hci.Address(next(_addresses))
        return self._rig.run(
            self.device.create_advertising_set(parameters, address, content, auto_restart=True)
        )

    def stop(self, broadcast):
        broadcast.auto_restart = False
        self._rig.run(broadcast.stop())
        self._rig.run(broadcast.remove())

    def listen_for_channels(self):
        def serve(channel):
            self.channels.append(Records(self._rig, channel))
            # Bumble forgets to, and would refuse the next channel with the same number.
            known = self.device.l2cap_channel_manager.le_coc_channels
            handle, number = channel.connection.handle, channel.destination_cid
            channel.on("close", lambda: known.get(handle, {}).pop(number, None))

        self._rig.call(self.device.create_l2cap_server, LeCreditBasedChannelSpec(self._psm), serve)

    def next_channel(self):
        wait_until(lambda: self.channels, "an L2CAP channel")
        return self.channels.pop(0)

    def accept_l2cap(self):
        records = self.next_channel()
        assert records.receive() == b"\x03"
        records.send(b"\x17")
        return self._be_introduced(records)

    def accept_weave(self, size=100):
        def indicate(packet):
            self._rig.run(self.device.indicate_subscribers(self._to_client, packet))

        return self._be_introduced(Weave(indicate, self._packets).confirm(size))

    def _be_introduced(self, carrier):
        assert carrier.receive() == wire.introduction(SERVICE)
        return Socket(carrier, SERVICE)

    def _slot(self, number):
        return CharacteristicValue(read=lambda _: self.reads.append(number) or self.slots[number])
