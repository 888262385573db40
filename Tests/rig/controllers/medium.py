"""What all controllers share: time, the table of commands, and links."""

import heapq
import itertools
import os
import re
import time
from struct import pack

ACL_HEADER = 5  # with the byte that gives the kind of packet
PROCEDURE = 0.05  # seconds for an exchange between two link layers
# From a packet's L2CAP channel on: a Connection Request, any identifier and length, and PSM 3.
RFCOMM_CALL = re.compile(rb"\x01\0\x02...\x03\0", re.DOTALL)

controllers, handlers, timers, sequence = [], {}, [], itertools.count()


class Refused(Exception):
    """Carries the status with which a command fails."""


class Clock:
    """Stands still while the controllers work.

    Both ends of a link then hear of a change before either host can act on it, even if the VM
    loses its CPU between the two.
    """

    def __init__(self):
        self.tick()

    def tick(self):
        self.now = time.monotonic()


clock = Clock()


def later(seconds, function, *arguments):
    heapq.heappush(timers, (clock.now + seconds, next(sequence), function, arguments))


def command(opcode):
    """The handler's result follows the status in Command Complete."""
    return lambda function: handlers.setdefault(opcode, (function, True))


def procedure(opcode):
    """The host gets Command Status now and the outcome in later events."""
    return lambda function: handlers.setdefault(opcode, (function, False))


def air_time(size, le):
    """Seconds for a packet and its acknowledgement, at the best that Bluetooth 5.0 allows."""
    if le:
        # On the 2M PHY: 4 us a byte, 11 bytes of framing for each of the two, and two gaps.
        return (size + 2 * 11) * 4e-6 + 2 * 150e-6
    # 3-DH1, 3-DH3 or 3-DH5, and one slot for the answer.
    return (2 if size <= 83 else 4 if size <= 552 else 6) * 625e-6


class Link:
    """One controller's end of a connection. Each end has its own handle."""

    def __init__(self, owner, le):
        self.owner, self.le, self.peer = owner, le, None
        self.handle = next(h for h in itertools.count(1) if h not in owner.links)
        self.id = pack("<H", self.handle)
        self.key = self.capability = None
        self.encrypted = self.confirmed = self.authenticating = False
        self.air_is_free_at = 0
        self.late_event = None
        owner.links[self.handle] = self

    @staticmethod
    def between(first, second, le):
        near, far = Link(first, le), Link(second, le)
        near.peer, far.peer = far, near
        return near, far

    @property
    def ends(self):
        return self, self.peer

    @property
    def remote(self):
        return self.peer.owner.address

    @property
    def is_open(self):
        return self.owner.links.get(self.handle) is self

    def transmit(self, packet):
        if not (self.owner.takes_air_time or self.peer.owner.takes_air_time):
            return self.deliver(packet)
        # The two directions share the air.
        start = max(clock.now, self.air_is_free_at)
        end = start + air_time(len(packet) - ACL_HEADER, self.le)
        self.air_is_free_at = self.peer.air_is_free_at = end
        heapq.heappush(timers, (end, next(sequence), self.deliver, (packet,)))

    def deliver(self, packet):
        if self.peer.is_open:
            self.peer.owner.send(packet, self)
            if self.peer.late_event and RFCOMM_CALL.match(packet, ACL_HEADER + 2):
                self.peer.tell(*self.peer.late_event)
                self.peer.late_event = None
        else:
            self.credit()

    def credit(self):
        if self.is_open:
            self.owner.completed[self.handle] = self.owner.completed.get(self.handle, 0) + 1

    def tell(self, code, payload):
        """Sends an event after a procedure's delay, unless the link has gone by then."""
        later(PROCEDURE, lambda: self.is_open and self.owner.event(code, payload))

    def close(self, reason):
        if self.is_open:
            del self.owner.links[self.handle]
            self.owner.completed.pop(self.handle, None)
            self.owner.event(0x05, b"\0" + self.id + bytes([reason]))

    def encrypt(self):
        for end in self.ends:
            is_refresh = end.encrypted and end.le
            event = (0x30, b"\0" + end.id) if is_refresh else (0x08, b"\0" + end.id + b"\1")
            if end.owner.tells_encryption_late and not end.le:
                end.late_event = event
            else:
                end.tell(*event)
            end.encrypted = True

    def end_authentication(self, status):
        for end in self.ends:
            if end.authenticating:
                end.tell(0x06, bytes([status]) + end.id)
            end.key = end.capability = None
            end.authenticating = end.confirmed = False

    def end_pairing(self, status):
        # Capability 1 is to display and confirm.
        verified = all(end.capability and end.capability[0] == 1 for end in self.ends)
        key = os.urandom(16) + (b"\5" if verified else b"\4")
        for end in self.ends:
            end.tell(0x36, bytes([status]) + end.remote)
            if status == 0:
                end.tell(0x18, end.remote + key)
        self.end_authentication(status)
