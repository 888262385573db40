"""One controller: its packets, and the commands that concern links of either kind."""

import collections
import errno
import os
from struct import pack, unpack_from

from .classic import Classic
from .hci import (
    BUFFERS,
    CONSTANTS,
    ENDED_LOCALLY,
    FEATURES,
    HOST_FEATURES,
    LINK_LOST,
    RSSI,
    UNKNOWN_COMMAND,
    UNKNOWN_CONNECTION,
)
from .low_energy import LowEnergy
from .medium import PROCEDURE, Refused, command, controllers, handlers, later, procedure

# The kernel's adapter is off, or the program has closed its socket.
HOST_IS_AWAY = errno.ENXIO, errno.EPIPE, errno.ECONNRESET


class Controller(Classic, LowEnergy):
    """Exchanges one HCI packet with its host in each read or write of `fd`."""

    def __init__(self, index, fd):
        self.index, self.address, self.links = index, bytes([index + 1, 0, 0, 0, 0xAA, 0]), {}
        self.fd, self.backlog = fd, collections.deque()
        self.takes_air_time = self.tells_encryption_late = False
        self.clear()
        controllers.append(self)

    def unplug(self):
        self.clear()
        controllers.remove(self)
        os.close(self.fd)
        self.fd = None

    def lose_links(self):
        for link in list(self.links.values()):
            for end in link.ends:
                end.close(LINK_LOST)

    def clear(self):
        for link in self.links.values():
            later(PROCEDURE, link.peer.close, LINK_LOST)
        self.links, self.completed, self.sets, self.accept_list, self.reported = (
            {},
            {},
            {},
            set(),
            set(),
        )
        self.name, self.device_class, self.inquiry_data, self.random_address = (
            bytes(248),
            bytes(3),
            bytes(240),
            bytes(6),
        )
        self.discoverable = self.pageable = self.scanning = self.active_scan = (
            self.filtered_scan
        ) = self.once = False
        self.initiating = self.inquiry_end = None
        self.pages = {}  # called address -> a token for that attempt

    def send(self, packet, origin=None):
        """Data is credited to its `origin` once the host has it, so a slow host slows its peer."""
        if self.fd is not None:
            self.backlog.append((packet, origin))
            self.flush()

    def flush(self):
        while self.backlog:
            packet, origin = self.backlog[0]
            try:
                os.write(self.fd, packet)
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno not in HOST_IS_AWAY:
                    raise
            self.backlog.popleft()
            if origin:
                origin.credit()

    def report_completed(self):
        while self.completed:
            self.event(0x13, pack("<BHH", 1, *self.completed.popitem()))

    def event(self, code, payload):
        self.send(bytes([4, code, len(payload)]) + payload)

    def others(self):
        return [other for other in controllers if other is not self]

    def at(self, address):
        return next((other for other in self.others() if other.address == address[:6]), None)

    def link(self, parameters):
        if link := self.links.get(unpack_from("<H", parameters)[0]):
            return link
        raise Refused(UNKNOWN_CONNECTION)

    def link_to(self, address):
        for link in self.links.values():
            if not link.le and link.remote == address[:6]:
                return link
        raise Refused(UNKNOWN_CONNECTION)

    def receive(self):
        for _ in range(2 * BUFFERS):
            try:
                packet = os.read(self.fd, 2048)
            except BlockingIOError:
                return
            except ConnectionResetError:
                packet = b""
            if not packet:
                return self.unplug()
            if packet[0] == 1:
                self.execute(unpack_from("<H", packet, 1)[0], packet[4:])
            elif packet[0] == 2 and (link := self.links.get(packet[1] | (packet[2] & 0x0F) << 8)):
                boundary = 0x1000 if packet[2] & 0x30 == 0x10 else 0x2000
                link.transmit(pack("<BH", 2, link.peer.handle | boundary) + packet[3:])

    def execute(self, opcode, parameters):
        function, completes = handlers.get(opcode, (None, opcode in CONSTANTS))
        status, result = 0, CONSTANTS.get(opcode)
        try:
            if function:
                result = function(self, parameters)
            elif result is None:
                print(f"hci{self.index}: unknown command {opcode:#06x}", flush=True)
                raise Refused(UNKNOWN_COMMAND)
        except Refused as refusal:
            # Results open with the handle or address.
            status, result = refusal.args[0], parameters[:6].ljust(8, b"\0")
        if completes:
            self.event(0x0E, pack("<BHB", 1, opcode, status) + (result or b""))
        else:
            self.event(0x0F, pack("<BBH", status, 1, opcode))

    @command(0x0C03)
    def reset(self, p):
        self.clear()

    @command(0x1009)
    def read_address(self, p):
        return self.address

    @command(0x1004)
    def read_extended_features(self, p):
        return bytes([p[0], 1]) + (HOST_FEATURES if p[0] else FEATURES)

    @procedure(0x0406)
    def disconnect(self, p):
        link = self.link(p)
        later(PROCEDURE, link.close, ENDED_LOCALLY)
        later(PROCEDURE, link.peer.close, p[2])

    @procedure(0x041D)
    def read_remote_version(self, p):
        self.link(p).tell(0x0C, b"\0" + p[:2] + pack("<BHH", 9, 0xFFFF, 0))

    @command(0x1405)
    def read_rssi(self, p):
        return self.link(p).id + pack("b", RSSI)

    @command(0x1408)
    def read_key_size(self, p):
        return self.link(p).id + b"\x10"
