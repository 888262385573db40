"""Inquiry, paging and pairing over BR/EDR."""

import os
import time
from struct import pack

from .hci import (
    ALREADY_CONNECTED,
    AUTHENTICATION_FAILED,
    FEATURES,
    HOST_FEATURES,
    KEY_MISSING,
    NO_PAGE_RESPONSE,
    RSSI,
    UNKNOWN_CONNECTION,
)
from .medium import PROCEDURE, Link, Refused, command, later, procedure

PAGE_TIMEOUT = 5.12


class Classic:
    @command(0x0C13)
    def write_name(self, p):
        self.name = p

    @command(0x0C24)
    def write_class(self, p):
        self.device_class = p

    @command(0x0C52)
    def write_inquiry_data(self, p):
        self.inquiry_data = p[1:]

    @command(0x0C1A)
    def write_scan_enable(self, p):
        self.discoverable, self.pageable = p[0] & 1, p[0] & 2

    @procedure(0x0401)
    def inquire(self, p):
        self.inquiry_end, self.answered = time.monotonic() + 1.28 * p[3], set()

    @command(0x0402)
    def cancel_inquiry(self, p):
        self.inquiry_end = None

    def continue_inquiry(self):
        for other in self.others():
            if other.discoverable and (other, other.inquiry_data) not in self.answered:
                self.answered.add((other, other.inquiry_data))
                self.event(
                    0x2F,
                    b"\1"
                    + other.address
                    + b"\1\0"
                    + other.device_class
                    + pack("<Hb", 0, RSSI)
                    + other.inquiry_data,
                )
        if time.monotonic() >= self.inquiry_end:
            self.inquiry_end = None
            self.event(0x01, b"\0")

    @procedure(0x0419)
    def request_name(self, p):
        other = self.at(p)
        if other and (
            other.pageable or any(link.peer.owner is other for link in self.links.values())
        ):
            later(PROCEDURE, self.event, 0x07, b"\0" + p[:6] + other.name)
        else:
            later(PAGE_TIMEOUT, self.event, 0x07, bytes([NO_PAGE_RESPONSE]) + p[:6] + bytes(248))

    @command(0x041A)
    def cancel_name_request(self, p):
        return p[:6]

    @procedure(0x0405)
    def page(self, p):
        address, other, token = p[:6], self.at(p), object()
        if any(not link.le and link.remote == address for link in self.links.values()):
            raise Refused(ALREADY_CONNECTED)
        self.pages[address] = token
        if other and other.pageable:
            later(PROCEDURE, other.event, 0x04, self.address + self.device_class + b"\1")
        later(
            PAGE_TIMEOUT,
            lambda: self.pages.get(address) is token and self.fail_page(address, NO_PAGE_RESPONSE),
        )

    def fail_page(self, address, status):
        self.pages.pop(address, None)
        later(0, self.event, 0x03, bytes([status, 0, 0]) + address + b"\1\0")

    @command(0x0408)
    def cancel_page(self, p):
        if p not in self.pages:
            raise Refused(UNKNOWN_CONNECTION)
        self.fail_page(p, UNKNOWN_CONNECTION)
        return p

    @procedure(0x0409)
    def accept_page(self, p):
        caller = self.at(p)
        if not caller or not caller.pages.pop(self.address, None):
            raise Refused(UNKNOWN_CONNECTION)
        self.pages.pop(caller.address, None)  # when both called at once, one link answers both
        for end in Link.between(self, caller, le=False):
            end.tell(0x03, b"\0" + end.id + end.remote + b"\1\0")

    @procedure(0x040A)
    def reject_page(self, p):
        if (caller := self.at(p)) and self.address in caller.pages:
            caller.fail_page(self.address, p[6])
        later(0, self.event, 0x03, bytes([p[6], 0, 0]) + p[:6] + b"\1\0")

    @procedure(0x040F)
    def change_packet_type(self, p):
        self.link(p).tell(0x1D, b"\0" + p)

    @procedure(0x041B)
    def read_remote_features(self, p):
        self.link(p).tell(0x0B, b"\0" + p + FEATURES)

    @procedure(0x041C)
    def read_remote_extended_features(self, p):
        self.link(p).tell(0x23, b"\0" + p + b"\1" + (HOST_FEATURES if p[2] else FEATURES))

    @procedure(0x041F)
    def read_clock_offset(self, p):
        self.link(p).tell(0x1C, b"\0" + p + bytes(2))

    # Authentication with a stored key, or simple pairing by numeric comparison or "just works".

    @procedure(0x0411)
    def authenticate(self, p):
        link = self.link(p)
        link.authenticating = True
        if not link.peer.authenticating:
            link.tell(0x17, link.remote)

    @command(0x040B)
    def give_link_key(self, p):
        link = self.link_to(p)
        link.key = p[6:]
        if link.peer.key:
            link.end_authentication(0 if link.key == link.peer.key else AUTHENTICATION_FAILED)
        else:
            link.peer.tell(0x17, self.address)
        return p[:6]

    @command(0x040C)
    def refuse_link_key(self, p):
        link = self.link_to(p)
        if link.peer.key:
            link.end_authentication(KEY_MISSING)
        else:
            link.tell(0x31, link.remote)
        return p[:6]

    @command(0x042B)
    def give_capability(self, p):
        link = self.link_to(p)
        link.capability = p[6:]
        link.peer.tell(0x32, self.address + link.capability)
        if link.peer.capability:
            number = pack("<I", int.from_bytes(os.urandom(4), "little") % 1_000_000)
            for end in link.ends:
                end.tell(0x33, end.remote + number)
        else:
            link.peer.tell(0x31, self.address)
        return p[:6]

    @command(0x0434)
    def refuse_capability(self, p):
        self.link_to(p).end_pairing(p[6])
        return p[:6]

    @command(0x042C)
    def confirm(self, p):
        link = self.link_to(p)
        link.confirmed = link.capability is not None
        if link.confirmed and link.peer.confirmed:
            link.end_pairing(0)
        return p[:6]

    @command(0x042D)
    def deny(self, p):
        self.link_to(p).end_pairing(AUTHENTICATION_FAILED)
        return p[:6]

    @procedure(0x0413)
    def set_encryption(self, p):
        self.link(p).encrypt()
