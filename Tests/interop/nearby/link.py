"""Length-prefixed frames on a stream socket, by default TCP on loopback."""

import contextlib
import socket

from support import PATIENCE_S

from .frames import FRAME_LIMIT
from .schema import encode
from .validator import demand

LOOPBACK = "127.0.0.1"


class Closed(Exception):
    """The other side hung up."""


def framed(message):
    data = encode(message)
    return len(data).to_bytes(4, "big") + data


class Link:
    def __init__(self, connection):
        self.socket = connection
        connection.settimeout(PATIENCE_S)
        if connection.family == socket.AF_INET:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @classmethod
    def dial(cls, port, address=LOOPBACK):
        return cls(socket.create_connection((address, port), PATIENCE_S))

    def send(self, *messages):
        """Sends the messages in one write."""
        self.write(b"".join(map(framed, messages)))

    def write(self, data):
        try:
            self.socket.sendall(data)
        except ConnectionError as error:
            raise Closed from error

    def receive(self):
        length = int.from_bytes(self._read(4), "big")
        demand(0 < length <= FRAME_LIMIT, f"a frame must not have {length} bytes")
        return self._read(length)

    def receive_until_closed(self):
        received = []
        try:
            while True:
                received.append(self.receive())
        except Closed:
            return received

    def hang_up(self):
        """Closes, and waits until the other side has noticed. Returns what it still sent."""
        with contextlib.suppress(OSError):  # The other side may have reset it already.
            self.socket.shutdown(socket.SHUT_WR)
        return self.receive_until_closed()

    def close(self):
        self.socket.close()

    def _read(self, count):
        data = bytearray()
        while len(data) < count:
            try:
                part = self.socket.recv(count - len(data))
            except ConnectionError as error:
                raise Closed from error
            if not part:
                raise Closed
            data += part
        return bytes(data)


class Listener:
    def __init__(self, address=LOOPBACK):
        self.socket = socket.create_server((address, 0))
        self.socket.settimeout(PATIENCE_S)
        self.port = self.socket.getsockname()[1]

    def accept(self):
        return Link(self.socket.accept()[0])

    def close(self):
        self.socket.close()
