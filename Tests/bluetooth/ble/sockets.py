"""Weave, L2CAP records and the BLE socket on either, written a second time.

Each is strict about what it receives, and sends whatever it is told.
"""

import itertools
import struct

from interop.nearby.link import Closed, framed
from support import wait_until

from . import wire

REQUEST, CONFIRM, ERROR = range(3)
_CONTROL, _FIRST, _LAST = 0x80, 0x08, 0x04


class _Carrier:
    """`arrived` is a list that another thread appends to."""

    def __init__(self, transmit, arrived):
        self.transmit, self.arrived = transmit, arrived
        self.is_closed = False

    def _next(self):
        wait_until(lambda: self.arrived or self.is_closed, "a packet from nigh")
        if not self.arrived:
            raise Closed
        return bytes(self.arrived.pop(0))

    def expect_close(self):
        """Skips whatever still comes."""
        try:
            while True:
                self.receive()
        except Closed:
            return


class Weave(_Carrier):
    size = 20

    def __init__(self, transmit, arrived):
        super().__init__(transmit, arrived)
        self._sent, self._received = itertools.cycle(range(8)), itertools.cycle(range(8))

    def request(self, size=0):
        self.send_packet(_CONTROL | REQUEST, struct.pack(">HHH", 1, 1, size))
        version, self.size = struct.unpack(">HH", self._control(CONFIRM))
        assert version == 1
        return self

    def confirm(self, limit):
        oldest, newest, size = struct.unpack(">HHH", self._control(REQUEST))
        assert oldest == newest == 1
        self.size = min(size or limit, limit)
        self.send_packet(_CONTROL | CONFIRM, struct.pack(">HH", 1, self.size))
        return self

    def send_packet(self, flags, body=b""):
        self.transmit(bytes([flags | next(self._sent) << 4]) + body)

    def send(self, message):
        starts = range(0, len(message), self.size - 1)
        for start in starts:
            flags = _FIRST * (start == 0) | _LAST * (start == starts[-1])
            self.send_packet(flags, message[start : start + self.size - 1])

    def receive(self):
        message = b""
        while True:
            flags, body = self._packet()
            assert flags & ~_LAST == (0 if message else _FIRST), f"flags {flags:#x}"
            message += body
            if flags & _LAST:
                return message

    def close(self):
        self.send_packet(_CONTROL | ERROR)

    def _packet(self):
        packet = self._next()
        assert len(packet) <= self.size
        assert packet[0] >> 4 & 7 == next(self._received)
        if packet[0] & 0x8F == _CONTROL | ERROR:
            raise Closed
        return packet[0] & 0x8F, packet[1:]

    def _control(self, command):
        flags, body = self._packet()
        assert flags == _CONTROL | command
        return body


class Records(_Carrier):
    """On one of Bumble's L2CAP channels. Make it on Bumble's loop, so that nothing is missed."""

    def __init__(self, rig, channel):
        super().__init__(lambda data: rig.call(channel.write, data), [])
        self.close = lambda: rig.run(channel.disconnect())
        self._stream = b""
        channel.sink = self.arrived.append
        channel.on("close", lambda: setattr(self, "is_closed", True))

    def send(self, record):
        self.transmit(len(record).to_bytes(4) + record)

    def receive(self):
        return self._take(int.from_bytes(self._take(4)))

    def _take(self, count):
        while len(self._stream) < count:
            self._stream += self._next()
        taken, self._stream = self._stream[:count], self._stream[count:]
        return taken


class Socket:
    """Frames on a carrier, as a link of the Python peer in Tests/interop."""

    def __init__(self, carrier, service):
        self.carrier, self._service = carrier, service
        self._hash = wire.service_hash(service)
        self._unacknowledged = []
        self.acknowledged = 0

    def send(self, *messages):
        """Sends a length and its frame as two packets, as Google's older writer does."""
        for data in map(framed, messages):
            for part in data[:4], data[4:]:
                self._unacknowledged.append(3 + len(part))
                self.carrier.send(self._hash + part)

    def receive(self):
        """Wants one frame in each packet, as Google's newer reader does."""
        while (packet := self.carrier.receive()).startswith(wire.CONTROL):
            assert packet == wire.acknowledgement(self._service, self._unacknowledged.pop(0))
            self.acknowledged += 1
        assert packet[:7] == self._hash + (len(packet) - 7).to_bytes(4)
        if isinstance(self.carrier, Records):
            self.carrier.send(wire.acknowledgement(self._service, len(packet) - 7))
        return packet[7:]
