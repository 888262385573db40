"""Advertising, scanning and connections over LE, with the extended commands only."""

import time
from struct import pack, unpack_from

from .hci import (
    ADVERTISING_TIMEOUT,
    DISALLOWED,
    KEY_MISSING,
    LE_FEATURES,
    MIC_FAILED,
    RSSI,
    UNKNOWN_CONNECTION,
)
from .medium import PROCEDURE, Link, Refused, command, later, procedure

CONNECTABLE, SCANNABLE, LEGACY = 0x01, 0x02, 0x10


class AdvertisingSet:
    def __init__(self):
        self.properties, self.random, self.random_address = 0, 0, bytes(6)
        self.data = self.response = b""
        self.enabled, self.deadline = False, None


class LowEnergy:
    def advertising_set(self, handle):
        if handle not in self.sets:
            raise Refused(0x42)  # Unknown Advertising Identifier
        return self.sets[handle]

    @command(0x2005)
    def set_random_address(self, p):
        self.random_address = p

    @command(0x2035)
    def set_advertising_address(self, p):
        self.advertising_set(p[0]).random_address = p[1:]

    @command(0x2036)
    def set_advertising_parameters(self, p):
        found = self.sets.setdefault(p[0], AdvertisingSet())
        if found.enabled:
            raise Refused(DISALLOWED)
        found.properties, found.random = p[1], p[10] & 1
        return b"\0"

    def checked_data(self, p):
        if p[1] != 3 or (
            self.advertising_set(p[0]).properties & LEGACY and p[3] > 31
        ):  # 3: in one piece
            raise Refused(0x12)  # Invalid Parameters
        return p[4 : 4 + p[3]]

    @command(0x2037)
    def set_advertising_data(self, p):
        self.advertising_set(p[0]).data = self.checked_data(p)

    @command(0x2038)
    def set_scan_response(self, p):
        self.advertising_set(p[0]).response = self.checked_data(p)

    @command(0x2039)
    def enable_advertising(self, p):
        chosen = [unpack_from("<BH", p, 2 + 4 * i) for i in range(p[1])] or [
            (handle, 0) for handle in self.sets
        ]
        for handle, duration in chosen:
            found = self.advertising_set(handle)
            found.enabled, found.deadline = p[0], duration and time.monotonic() + duration / 100

    @command(0x203C)
    def remove_advertising_set(self, p):
        if self.advertising_set(p[0]).enabled:
            raise Refused(DISALLOWED)
        del self.sets[p[0]]

    @command(0x203D)
    def clear_advertising_sets(self, p):
        self.sets.clear()

    @command(0x2010)
    def clear_accept_list(self, p):
        self.accept_list.clear()

    @command(0x2011)
    def add_to_accept_list(self, p):
        self.accept_list.add(p)

    @command(0x2012)
    def remove_from_accept_list(self, p):
        self.accept_list.discard(p)

    @command(0x2041)
    def set_scan_parameters(self, p):
        self.filtered_scan, self.active_scan = p[1] & 1, p[3]

    @command(0x2042)
    def enable_scan(self, p):
        self.scanning, self.once, self.reported = p[0], p[1], set()

    def advertise(self, handle):
        found = self.sets.get(handle)
        if not found or not found.enabled:
            return
        if found.deadline and time.monotonic() > found.deadline:
            found.enabled = False
            return self.event(0x3E, bytes([0x12, ADVERTISING_TIMEOUT, handle, 0, 0, 0]))
        source = b"\1" + found.random_address if found.random else b"\0" + self.address
        for other in self.others():
            other.hear(source, handle, found)
        for other in self.others():
            if found.properties & CONNECTABLE and other.wants(source):
                found.enabled = False
                return other.connect(self, source, handle)

    def hear(self, source, handle, found):
        if not self.scanning or (self.filtered_scan and source not in self.accept_list):
            return
        report = source, handle, found.data, found.response
        if self.once and report in self.reported:
            return
        self.reported.add(report)
        kind = found.properties & 0x17
        packets = [(kind, found.data)] + [(kind | 0x08, found.response)] * bool(
            self.active_scan and kind & SCANNABLE
        )
        for kind, data in packets:
            radio = (
                pack("<BBBbb9x", 1, 0, 0xFF, 127, RSSI)
                if kind & LEGACY
                else pack("<BBBbb9x", 1, 1, handle, 127, RSSI)
            )
            for start in range(0, len(data) or 1, 229):  # what fits in one event
                piece, more = data[start : start + 229], 0x20 * (start + 229 < len(data))
                self.event(
                    0x3E,
                    pack("<BBH", 0x0D, 1, kind | more)
                    + source
                    + radio
                    + bytes([len(piece)])
                    + piece,
                )

    # Connections.

    @procedure(0x2043)
    def initiate(self, p):
        if self.initiating:
            raise Refused(DISALLOWED)
        self.initiating = p

    @command(0x200E)
    def stop_initiating(self, p):
        if not self.initiating:
            raise Refused(DISALLOWED)
        target, self.initiating = self.initiating[2:9], None
        later(0, self.event, 0x3E, bytes([0x0A, UNKNOWN_CONNECTION, 0, 0, 0]) + target + bytes(19))

    def wants(self, source):
        p = self.initiating
        return p and (source in self.accept_list if p[0] else source == bytes([p[2] & 1]) + p[3:9])

    def connect(self, advertiser, source, handle):
        p, self.initiating = self.initiating, None
        own = b"\1" + self.random_address if p[1] & 1 else b"\0" + self.address
        central, peripheral = Link.between(self, advertiser, le=True)
        for end, role, peer in (central, b"\0", source), (peripheral, b"\1", own):
            end.owner.event(0x3E, b"\x0a\0" + end.id + role + peer + bytes(12) + p[16:22] + b"\0")
        advertiser.event(0x3E, bytes([0x12, 0, handle]) + peripheral.id + b"\0")

    @procedure(0x2016)
    def read_remote_le_features(self, p):
        self.link(p).tell(0x3E, b"\x04\0" + p + LE_FEATURES)

    @procedure(0x2013)
    def update_connection(self, p):
        for end in self.link(p).ends:
            end.tell(0x3E, b"\x03\0" + end.id + p[4:10])

    @procedure(0x2019)
    def start_encryption(self, p):
        link = self.link(p)
        link.key = p[12:]
        link.peer.tell(0x3E, b"\x05" + link.peer.id + p[2:12])

    @command(0x201A)
    def give_long_term_key(self, p):
        link = self.link(p)
        if link.peer.key == p[2:]:
            link.encrypt()
        else:
            for end in link.ends:
                later(PROCEDURE, end.close, MIC_FAILED)
        return link.id

    @command(0x201B)
    def refuse_long_term_key(self, p):
        link = self.link(p)
        link.peer.tell(0x08, bytes([KEY_MISSING]) + link.peer.id + b"\0")
        return link.id
