"""What passes between the kernel and its controllers, from the channel that btmon reads."""

import contextlib
import ctypes
import os
import socket
import struct
import tempfile

from ..process import run

AF_BLUETOOTH, BTPROTO_HCI = 31, 1
_EVERY_ADAPTER, _MONITOR_CHANNEL, _SO_RCVBUFFORCE = 0xFFFF, 2, 33
_COMMAND, _EVENT, _DATA_SENT, _DATA_RECEIVED = 2, 3, 4, 5
_BTSNOOP_HEADER = b"btsnoop\0" + struct.pack(">II", 1, 2001)
_BTSNOOP_EPOCH = 0x00E03AB44A676000


class Capture:
    """Holds every packet since it was made. Each query gives them oldest first."""

    def __init__(self):
        self._packets = []
        self._socket = socket.socket(AF_BLUETOOTH, socket.SOCK_RAW, BTPROTO_HCI)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, 1 << 28)
        # Some builds of Python know no Bluetooth address.
        address = struct.pack("<HHH", AF_BLUETOOTH, _EVERY_ADAPTER, _MONITOR_CHANNEL)
        if ctypes.CDLL(None, use_errno=True).bind(self._socket.fileno(), address, len(address)):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def commands(self, adapter, opcode):
        """The parameters of each HCI command with that opcode."""
        start = struct.pack("<H", opcode)
        return [each[3:] for each in self._of(adapter, _COMMAND) if each.startswith(start)]

    def events(self, adapter, code):
        """The parameters of each HCI event with that code."""
        return [each[2:] for each in self._of(adapter, _EVENT) if each[0] == code]

    def sent(self, adapter, channel):
        """The start of each L2CAP frame sent on a channel: 4 is ATT, and 6 is LE pairing."""
        return _frames(self._of(adapter, _DATA_SENT), channel)

    def received(self, adapter, channel):
        return _frames(self._of(adapter, _DATA_RECEIVED), channel)

    def text(self):
        """All of it, as btmon prints it."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(_BTSNOOP_HEADER)
            for kind, index, body in self._all():
                sizes = len(body), len(body)
                file.write(struct.pack(">IIHHIQ", *sizes, index, kind, 0, _BTSNOOP_EPOCH) + body)
            file.flush()
            return run("btmon", "--no-pager", "--color=never", "--read", file.name)

    def close(self):
        self._socket.close()

    def _all(self):
        with contextlib.suppress(BlockingIOError):
            while packet := self._socket.recv(2048):
                self._packets.append((*struct.unpack_from("<HH", packet), packet[6:]))
        return self._packets

    def _of(self, adapter, kind):
        index = int(adapter.name.removeprefix("hci"))
        return [packet[2] for packet in self._all() if packet[:2] == (kind, index)]


def _frames(packets, channel):
    starts = (packet for packet in packets if packet[1] & 0x30 != 0x10)
    return [packet[8:] for packet in starts if struct.unpack_from("<H", packet, 6) == (channel,)]
